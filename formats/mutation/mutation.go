// Package mutation reads reports of mutation testing: JSON in Stryker's schema, and the XML of PIT.
//
//	report, err := mutation.Read(file)
//
// The rules:
//
//   - The content tells the format, not the file's name.
//   - A mutant that timed out was killed, and one that no test reaches survived.
//   - Any other is ignored. If it is still to be tested, the report is also Unfinished.
//   - A report that is empty, cut off or of another format is an error.
//   - A report is streamed, and one past a limit is refused.
package mutation

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"exitcheck/formats/internal/stream"
	"exitcheck/formats/reportpath"
	"exitcheck/text"
)

// The limits, for all the reports of a [Reader].
const (
	maxEntries = 1_000_000 // mutants and files
	maxKept    = 128 << 20 // bytes of paths and descriptions
)

// maxDescription is how many bytes are kept of what a mutant changes.
const maxDescription = 200

// A Format is the syntax of a report.
type Format string

// The formats.
const (
	Stryker Format = "stryker"
	PIT     Format = "pit"
)

// A Report says which faults a suite of tests noticed.
type Report struct {
	Format     Format `json:"format"`
	Root       string `json:"root,omitempty"`       // the folder from which relative paths start, if it names one
	Files      []File `json:"files"`                // ordered by path
	Unfinished int    `json:"unfinished,omitempty"` // mutants that are still to be tested
}

// A File is a source file that was mutated.
type File struct {
	Path    string   `json:"path"` // with slashes; for PIT it starts with the package
	Mutants []Mutant `json:"mutants,omitempty"`
}

// A Mutant is one fault that was put into the code. Its texts are as the tool wrote them, so mask them before they are shown.
type Mutant struct {
	Line    int     `json:"line"`            // where it starts
	Place   int     `json:"place,omitempty"` // tells those of one line apart: a column, or the index of an instruction
	Outcome Outcome `json:"outcome"`
	Mutator string  `json:"mutator,omitempty"`
	Change  string  `json:"change,omitempty"` // Stryker's replacement, or PIT's description
}

// An Outcome is what the tests made of a mutant.
type Outcome string

// The outcomes.
const (
	Killed   Outcome = "killed"
	Survived Outcome = "survived"
	Ignored  Outcome = "ignored"
)

// Read returns one report. With an error it returns none.
func Read(r io.Reader) (Report, error) { return new(Reader).Read(r) }

// A Reader reads reports that are held in memory together, and so share the limits.
type Reader struct {
	// Hold, if set, is told about how many bytes of memory the reports take so far, as that grows. Its error ends the reading.
	Hold func(bytes int) error

	entries, kept int
}

// Read returns the next report. With an error it returns none.
func (all *Reader) Read(r io.Reader) (Report, error) {
	content, err := stream.Open(r, "mutation report")
	if err != nil {
		return Report{}, err
	}
	defer content.Close()
	d := draft{used: all, files: map[string]*File{}}
	switch content.First {
	case '<':
		d.Format, err = PIT, d.readPIT(content)
	case '{':
		d.Format, err = Stryker, content.JSON(d.readStryker)
	default:
		err = errFormat
	}
	if err != nil {
		return Report{}, err
	}
	for _, path := range slices.Sorted(maps.Keys(d.files)) {
		d.Files = append(d.Files, *d.files[path])
	}
	return d.Report, nil
}

var errFormat = errors.New("not a mutation report: expected JSON in Stryker's schema, or the XML of PIT")

// A draft is a report that is being read.
type draft struct {
	Report
	used  *Reader
	files map[string]*File
}

func (d *draft) file(written string) (*File, error) {
	path, err := reportpath.Clean(written)
	if f := d.files[path]; f != nil || err != nil {
		return f, err
	}
	d.files[path] = &File{Path: path}
	return d.files[path], d.keep(len(path))
}

func (d *draft) add(f *File, m Mutant, status string) error {
	switch strings.ToLower(strings.ReplaceAll(strings.TrimSpace(status), "_", "")) {
	case "killed", "timeout", "timedout":
		m.Outcome = Killed
	case "survived", "nocoverage":
		m.Outcome = Survived
	case "pending", "notrun", "notstarted", "started":
		m.Outcome = Ignored
		d.Unfinished++
	case "":
		return errors.New("the mutation report is damaged: a mutant has no status")
	default:
		m.Outcome = Ignored
	}
	if m.Line < 1 && m.Outcome != Ignored {
		return errors.New("the mutation report is damaged: a mutant has no line")
	}
	m.Mutator, m.Change = shorten(m.Mutator), shorten(m.Change)
	f.Mutants = append(f.Mutants, m)
	return d.keep(len(m.Mutator) + len(m.Change))
}

func shorten(s string) string {
	return strings.Clone(text.Cut(strings.Join(strings.Fields(s), " "), maxDescription))
}

func (d *draft) keep(size int) error {
	d.used.entries, d.used.kept = d.used.entries+1, d.used.kept+size
	if d.used.entries > maxEntries || d.used.kept > maxKept {
		return fmt.Errorf("the reports pass the limit of %d mutants and files, or %d MiB of their names: mutate only the changed files", maxEntries, maxKept>>20)
	} else if d.used.Hold != nil {
		const bytesPerEntry = 150
		return d.used.Hold(d.used.entries*bytesPerEntry + d.used.kept)
	}
	return nil
}
