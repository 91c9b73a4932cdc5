package sast

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/text"
)

// The limits of one file. Nesting is held to 10,000 levels by jsontext.
const (
	maxBytes = 1 << 30  // of text
	maxValue = 32 << 20 // bytes in a string, or in one member of a result or rule
)

// The limits of all the files of one [Reader]. They bound its memory, which does not follow the files' size.
const (
	maxRuns     = 20_000
	maxFindings = 300_000   // each location of a finding or an error counts
	maxEntries  = 1_500_000 // in the lists that are read: results, locations, rules, artifacts
	maxKept     = 128 << 20 // bytes of names, paths and messages
)

// usage is how much of those limits is taken.
type usage struct {
	runs, places, entries int
	copied                int // bytes of text that were taken from the files
	kept                  int // bytes of text in the findings, where a shared text counts each time
}

// A parser walks JSON without building it. After its first error it reads
// nothing more and returns zero values, so that callers check once.
//
// Null reads as an empty value of any type.
type parser struct {
	*usage
	hold     func(int) error // may be nil
	decoder  *jsontext.Decoder
	source   io.Reader
	err      error
	read     int64
	seed     maphash.Seed
	interned [4096]string
	unquoted []byte
}

func newParser(source io.Reader, used *usage) *parser {
	p := &parser{usage: used, source: source, seed: maphash.MakeSeed()}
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
	p.account()
	if p.err != nil {
		return 0, p.err
	}
	n, err := p.source.Read(into)
	p.read += int64(n)
	return n, err
}

func (p *parser) fail(err error) { p.err = cmp.Or(p.err, err) }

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
		p.fail(fmt.Errorf("byte %d: not SARIF 2.1: expected %s at %q", p.decoder.InputOffset(), description, text.Cut(string(p.decoder.StackPointer()), 100)))
	}
	return next == kind
}

func (p *parser) token() bool {
	_, err := p.decoder.ReadToken()
	return p.check(err)
}

// object calls member for each name, which is valid until the next read.
// A value that member does not read is skipped.
func (p *parser) object(member func(name []byte)) {
	if !p.expect('{', "an object") || !p.token() {
		return
	}
	for p.err == nil && p.decoder.PeekKind() != '}' {
		name := p.scalar()
		before := p.decoder.InputOffset()
		if p.err == nil {
			member(name)
		}
		if p.err == nil && p.decoder.InputOffset() == before {
			p.skip()
		}
	}
	p.token()
}

// only reads one member of an object, and skips the rest.
func (p *parser) only(wanted string, read func()) {
	p.object(func(name []byte) {
		if string(name) == wanted {
			read()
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
		p.fail(fmt.Errorf("the scan lists more than the limit of %d results, locations, rules and files: scan with fewer rules", maxEntries))
	}
}

// countPlaces counts a finding or an error once for each of its locations.
func (p *parser) countPlaces(locations int) {
	if p.places += max(locations, 1); p.places > maxFindings {
		p.fail(fmt.Errorf("the scan holds more than the limit of %d findings: scan with fewer rules", maxFindings))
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
func (p *parser) intern(raw []byte) string {
	slot := &p.interned[maphash.Bytes(p.seed, raw)%uint64(len(p.interned))]
	if *slot != string(raw) {
		*slot = strings.ToValidUTF8(string(raw), "\uFFFD")
		p.copied += len(*slot)
		p.keep(0)
	}
	return *slot
}

// keep counts text that a finding holds. Rules, templates and bases let a
// small report stand for a great deal of it.
func (p *parser) keep(size int) {
	if p.kept += size; max(p.kept, p.copied) > maxKept {
		p.fail(fmt.Errorf("the scan's names, paths and messages pass the limit of %d MiB: scan with fewer rules", maxKept>>20))
	}
	p.account()
}

func (p *parser) account() {
	const bytesPerEntry = 200
	if p.hold != nil && p.err == nil {
		p.fail(p.hold(p.entries*bytesPerEntry + max(p.kept, p.copied)))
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
