package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"exitcheck/text/lazy"
)

const (
	maxDeclaration = 256
	maxReference   = len("&#x0010FFFF;")
)

var (
	declaration   = lazy.Regexp(`^\s*<\?xml\s[^>]*\?>`)
	encodingLabel = lazy.Regexp(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)["']`)
)

// declaredEncoding returns the encoding that an XML declaration names, or UTF-8.
func declaredEncoding(raw *bufio.Reader) (encoding.Encoding, error) {
	start, err := raw.Peek(maxDeclaration)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	label := encodingLabel.FindSubmatch(start)
	if label == nil {
		return unicode.UTF8, nil
	}
	declared, name := charset.Lookup(string(label[1]))
	switch {
	case declared == nil:
		return nil, fmt.Errorf("line 1: unknown encoding %q: write the report as UTF-8", label[1])
	case strings.HasPrefix(name, "utf-"):
		// .NET declares UTF-16 over UTF-8. In true UTF-16 the label would not have matched.
		return unicode.UTF8, nil
	}
	return declared, nil
}

// legalXML returns the text as encoding/xml will take it: without the
// declaration, which may say XML 1.1, and without forbidden characters.
func legalXML(text *bufio.Reader) io.Reader {
	start, _ := text.Peek(maxDeclaration) // an error comes again with the next read
	found := declaration.Find(start)
	lineBreaks := strings.Repeat("\n", bytes.Count(found, []byte("\n")))
	_, _ = text.Discard(len(found)) // cannot fail for bytes just seen
	return io.MultiReader(strings.NewReader(lineBreaks), transform.NewReader(text, legalizer{}))
}

// A tagMeter holds an element to maxAttributes. encoding/xml would first gather them all, at twenty times their size.
type tagMeter struct {
	*bufio.Reader
	last, prior, quote byte
	inTag, raw         bool // raw: within a comment, CDATA or the like
	attributes         int
}

// nextToken allows for the decoder, which reads a tag's "<" to find the end of the text before it.
func (m *tagMeter) nextToken() { *m = tagMeter{Reader: m.Reader, last: m.last} }

func (m *tagMeter) ReadByte() (byte, error) {
	b, err := m.Reader.ReadByte()
	switch {
	case m.raw:
	case !m.inTag:
		m.raw = m.last == '<' && (b == '!' || b == '?')
		m.inTag = m.last == '<'
	case m.quote != 0:
		if b == m.quote {
			m.quote = 0
		}
	case b == '"' || b == '\'':
		m.quote = b
		if m.attributes++; m.attributes > maxAttributes {
			return 0, fmt.Errorf("an element has more than the limit of %d attributes", maxAttributes)
		}
	}
	m.prior, m.last = m.last, b
	return b, err
}

// A legalizer replaces the characters that tests print and XML forbids, both
// raw and as references such as &#27;.
type legalizer struct{ transform.NopResetter }

// needsLook holds the bytes that may start such a character.
var needsLook = func() (table [256]bool) {
	for b := range table {
		table[b] = b < ' ' && b != '\n' || b == '&' || b == 0xEF
	}
	return table
}()

func (legalizer) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		b, plain := src[read], 0
		for _, b := range src[read:min(len(src), read+len(dst)-written)] {
			if needsLook[b] {
				break
			}
			plain++
		}
		if plain > 0 {
			copy(dst[written:], src[read:read+plain])
			written, read = written+plain, read+plain
			continue
		}
		if !atEOF && len(src)-read < maxReference {
			return written, read, transform.ErrShortSrc
		}
		char, size := nextCharacter(src[read:])
		switch {
		case char < ' ' && char != '\t' && char != '\n' && char != '\r':
			written += utf8.EncodeRune(dst[written:], '␀'+char)
		case char == 0xFFFE || char == 0xFFFF:
			written += utf8.EncodeRune(dst[written:], utf8.RuneError)
		default:
			dst[written] = b
			written, size = written+1, 1
		}
		read += size
	}
	return written, read, nil
}

// nextCharacter decodes a numeric reference, or else one rune.
func nextCharacter(src []byte) (char rune, size int) {
	if digits, ok := bytes.CutPrefix(src[:min(len(src), maxReference)], []byte("&#")); ok {
		digits, _, closed := bytes.Cut(digits, []byte(";"))
		size, base := len("&#;")+len(digits), 10
		if hex, ok := bytes.CutPrefix(digits, []byte("x")); ok {
			digits, base = hex, 16
		}
		if code, err := strconv.ParseUint(string(digits), base, 16); closed && err == nil {
			return rune(code), size
		}
	}
	return utf8.DecodeRune(src)
}
