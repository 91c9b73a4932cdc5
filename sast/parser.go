package sast

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits of one report. Nesting is held to 10,000 levels by jsontext.
const (
	maxBytes    = 1 << 30    // of text
	maxValue    = 64 << 20   // bytes in a string, or in one member of a result or rule
	maxFindings = 2_000_000  // over all runs
	maxEntries  = 10_000_000 // in the lists that are read: results, locations, rules, artifacts
	maxKept     = 512 << 20  // bytes of names, paths and messages, over all findings
)

// A parser walks JSON without building it. After its first error it reads
// nothing more and returns zero values, so that callers check once.
//
// Null reads as an empty value of any type.
type parser struct {
	decoder  *jsontext.Decoder
	source   io.Reader
	err      error
	read     int64
	entries  int
	kept     int
	seed     maphash.Seed
	interned [4096]string
	unquoted []byte
}

func newParser(source io.Reader) *parser {
	p := &parser{source: source, seed: maphash.MakeSeed()}
	p.decoder = jsontext.NewDecoder(p, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return p
}

// Read feeds the decoder, within the limits.
func (p *parser) Read(into []byte) (int, error) {
	switch {
	case p.read > maxBytes:
		p.fail(fmt.Errorf("the SARIF report is larger than the limit of %d GiB: split it", maxBytes>>30))
	case p.read-p.decoder.InputOffset() > maxValue:
		p.fail(fmt.Errorf("a value in the SARIF report is longer than the limit of %d MiB", maxValue>>20))
	}
	if p.err != nil {
		return 0, p.err
	}
	n, err := p.source.Read(into)
	p.read += int64(n)
	return n, err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// check reports whether the decoder's last step worked.
func (p *parser) check(err error) bool {
	if err == nil {
		return p.err == nil
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		err = errors.New("the SARIF report is empty: check that the scan ran and wrote it")
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("byte %d: the SARIF report is cut off: check that the scan finished", p.read)
	case isSyntax && strings.Contains(syntax.Err.Error(), "max depth"):
		err = fmt.Errorf("byte %d: values nest deeper than the limit of 10000", syntax.ByteOffset)
	case isSyntax:
		err = fmt.Errorf("byte %d: not SARIF, since it is not JSON: %w", syntax.ByteOffset, syntax.Err)
	}
	p.fail(err)
	return false
}

// expect reports whether the next value is of the kind. If not, it is consumed.
func (p *parser) expect(kind jsontext.Kind, description string) bool {
	if p.err != nil {
		return false
	}
	next := p.decoder.PeekKind()
	if next != kind && p.token() && next != 'n' {
		p.fail(fmt.Errorf("byte %d: not SARIF 2.1: expected %s at %.100q", p.decoder.InputOffset(), description, p.decoder.StackPointer()))
	}
	return next == kind
}

func (p *parser) token() bool {
	_, err := p.decoder.ReadToken()
	return p.check(err)
}

// object calls member for each name, which is valid until the next read.
// member reads or skips the value.
func (p *parser) object(member func(name []byte)) {
	if !p.expect('{', "an object") || !p.token() {
		return
	}
	for p.err == nil && p.decoder.PeekKind() != '}' {
		if name := p.scalar(); p.err == nil {
			member(name)
		}
	}
	p.token()
}

// only reads one member of an object, and skips the rest.
func (p *parser) only(wanted string, read func()) {
	p.object(func(name []byte) {
		if string(name) == wanted {
			read()
		} else {
			p.skip()
		}
	})
}

// array calls element for each element, and reports whether there was an array.
func (p *parser) array(element func()) bool {
	if !p.expect('[', "an array") || !p.token() {
		return false
	}
	for p.err == nil && p.decoder.PeekKind() != ']' {
		p.countEntry()
		element()
	}
	return p.token()
}

func (p *parser) countEntry() {
	if p.entries++; p.entries > maxEntries {
		p.fail(fmt.Errorf("the SARIF report lists more than the limit of %d entries: split it", maxEntries))
	}
}

// scalar returns a string's content, or the JSON of any other value. It is
// valid until the next read.
func (p *parser) scalar() []byte {
	value, err := p.decoder.ReadValue()
	switch {
	case !p.check(err) || value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	// The only faults left are of encoding, and each becomes U+FFFD.
	p.unquoted, _ = jsontext.AppendUnquote(p.unquoted[:0], value)
	return p.unquoted
}

func (p *parser) text() string { return p.intern(p.scalar()) }

// intern returns a text as valid UTF-8, and shares the strings that results
// repeat. It remembers one for each slot: a table of every distinct message
// would cost more than it saves.
func (p *parser) intern(text []byte) string {
	slot := &p.interned[maphash.Bytes(p.seed, text)%uint64(len(p.interned))]
	if *slot != string(text) {
		*slot = strings.ToValidUTF8(string(text), "\uFFFD")
	}
	return *slot
}

// keep counts text that a finding holds. Rules, templates and bases let a
// small report stand for a great deal of it.
func (p *parser) keep(size int) {
	if p.kept += size; p.kept > maxKept {
		p.fail(fmt.Errorf("the findings' names, paths and messages pass the limit of %d MiB: split the report", maxKept>>20))
	}
}

// none is the index of nothing, in SARIF too.
const none = -1

// number returns none for a value that is not a count.
func (p *parser) number() int32 {
	whole := bytes.TrimSuffix(p.scalar(), []byte(".0")) // as a tool that holds numbers as floats writes it
	n, err := strconv.ParseInt(string(whole), 10, 32)
	if err != nil || n < 0 {
		return none
	}
	return int32(n)
}

func (p *parser) skip() {
	// Reading a value whole is faster, but above a result or rule it may be of any size.
	const resultDepth = 5
	if p.decoder.StackDepth() < resultDepth {
		p.check(p.decoder.SkipValue())
		return
	}
	_, err := p.decoder.ReadValue()
	p.check(err)
}
