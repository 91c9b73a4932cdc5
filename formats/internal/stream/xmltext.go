package stream

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"exitcheck/text/lazy"
)

const (
	maxDeclaration = 256
	maxReference   = 32
)

var encodingLabel = lazy.Regexp(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)["']`)

// declaredEncoding returns the encoding that an XML declaration names. UTF-8 needs none.
func declaredEncoding(raw *bufio.Reader) (encoding.Encoding, error) {
	start, err := raw.Peek(maxDeclaration)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	label := encodingLabel.FindSubmatch(start)
	if label == nil {
		return encoding.Nop, nil
	}
	declared, name := charset.Lookup(string(label[1]))
	switch {
	case declared == nil:
		return nil, fmt.Errorf("line 1: unknown encoding %q: write the report as UTF-8", label[1])
	case strings.HasPrefix(name, "utf-"):
		// .NET declares UTF-16 over UTF-8. In true UTF-16 the label would not have matched.
		return encoding.Nop, nil
	}
	return declared, nil
}

// appendText appends what a text stands for. Tests print characters that XML forbids, both raw and as references
// such as &#27;. Those become pictures of themselves, in CDATA too, where any other reference is just text.
func appendText(to, text []byte, cdata bool) ([]byte, error) {
	for {
		plain := 0
		for plain < len(text) && classes[text[plain]]&special == 0 {
			plain++
		}
		if to, text = append(to, text[:plain]...), text[plain:]; len(text) == 0 {
			return to, nil
		}
		char, size := utf8.DecodeRune(text)
		switch char {
		case '\r':
			if char = '\n'; bytes.HasPrefix(text, []byte("\r\n")) {
				size++
			}
		case '&':
			meant, length := reference(text)
			if length == 0 && !cdata {
				return to, malformed(fmt.Sprintf("%.12q starts with an & that is not written as &amp;", text))
			} else if length > 0 && (!cdata || legal(meant) != meant) {
				char, size = meant, length
			}
		}
		to, text = utf8.AppendRune(to, legal(char)), text[size:]
	}
}

func legal(char rune) rune {
	switch {
	case char < ' ' && char != '\t' && char != '\n' && char != '\r':
		return '␀' + char
	case char == 0xFFFE || char == 0xFFFF:
		return utf8.RuneError
	}
	return char
}

// reference decodes the &lt;, &nbsp; or &#60; at the start of a text. The length is 0 if there is none.
func reference(text []byte) (char rune, length int) {
	end := bytes.IndexByte(text[:min(len(text), maxReference)], ';')
	if end < 0 {
		return 0, 0
	}
	name := string(text[1:end])
	digits, isNumber := strings.CutPrefix(name, "#")
	switch meant := xml.HTMLEntity[name]; {
	case name == "apos":
		return '\'', end + 1
	case meant != "":
		char, _ = utf8.DecodeRuneInString(meant)
		return char, end + 1
	case !isNumber:
		return 0, 0
	}
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 32)
	if err != nil || code > utf8.MaxRune {
		return 0, 0
	}
	return rune(code), end + 1
}
