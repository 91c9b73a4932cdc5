// Package coverage reads reports of line coverage: Go profiles, LCOV, Cobertura and JaCoCo.
//
//	report, err := coverage.Read(file)
//
// The rules:
//
//   - The content tells the format, not the file's name.
//   - Lines are counted, and stated totals are not read. Nor are branches.
//   - A line is covered if any record of it has a hit. A Go block stands for all its lines.
//   - A report that is empty, cut off or of another format is an error.
//   - A report is streamed, and one past a limit is refused.
package coverage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"exitcheck/formats/internal/stream"
	"exitcheck/formats/reportpath"
	"exitcheck/text"
)

// The limits, for all the reports of a [Reader].
const (
	maxFiles = 500_000
	maxNames = 64 << 20    // bytes of paths
	maxLines = 50_000_000  // in the source files, up to the last one listed of each
	maxMarks = 500_000_000 // each line of each record
	maxRoots = 1000        // in one report
)

// A Format is the syntax of a report.
type Format string

// The formats.
const (
	Go        Format = "go"
	LCOV      Format = "lcov"
	Cobertura Format = "cobertura"
	JaCoCo    Format = "jacoco"
)

// A Report says which lines a run of tests reached.
type Report struct {
	Format Format   `json:"format"`
	Roots  []string `json:"roots,omitempty"` // the folders from which relative paths start, if it names any
	Files  []File   `json:"files"`           // ordered by path
}

// A File is a source file that was measured.
type File struct {
	// Path has slashes, and is otherwise as written. In a Go profile it starts with an import path, and in JaCoCo with a package.
	Path string `json:"path"`
	// Lines holds the state of each line, from the first to the last that is listed.
	Lines []State `json:"lines,omitempty"`
}

// A State is what is known of a line. Of two records, the greater holds.
type State byte

// The states.
const (
	Unlisted State = iota
	Uncovered
	Covered
)

// Line returns the state of a line. They count from 1.
func (f File) Line(number int) State {
	if number < 1 || number > len(f.Lines) {
		return Unlisted
	}
	return f.Lines[number-1]
}

// Count returns the number of lines in a state.
func (f File) Count(state State) (n int) {
	for _, s := range f.Lines {
		if s == state {
			n++
		}
	}
	return n
}

// Read returns one report. With an error it returns none.
func Read(r io.Reader) (Report, error) { return new(Reader).Read(r) }

// A Reader reads reports that are held in memory together, and so share the limits.
type Reader struct {
	// Hold, if set, is told about how many bytes of memory the reports take so far, as that grows. Its error ends the reading.
	Hold func(bytes int) error

	files, names, lines, marks int
}

func (all *Reader) hold() error {
	const bytesPerFile = 200
	if all.Hold == nil {
		return nil
	}
	return all.Hold(all.files*bytesPerFile + all.names + all.lines)
}

// Read returns the next report. With an error it returns none.
func (all *Reader) Read(r io.Reader) (Report, error) {
	content, err := stream.Open(r, "coverage report")
	if err != nil {
		return Report{}, err
	}
	defer content.Close()
	d := draft{used: all, files: map[string]*File{}}
	switch content.First {
	case '<':
		err = d.readXML(content)
	case 'm':
		err = d.readGo(content)
	case '{', '[':
		err = errors.New("coverage in JSON is not read: tell the tool to write LCOV or Cobertura")
	default:
		err = d.readLCOV(content)
	}
	if err != nil {
		return Report{}, err
	}
	for _, path := range slices.Sorted(maps.Keys(d.files)) {
		d.Files = append(d.Files, *d.files[path])
	}
	return d.Report, nil
}

var errFormat = errors.New("not a coverage report: expected a Go profile, LCOV, Cobertura XML or JaCoCo XML")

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
	d.used.files, d.used.names = d.used.files+1, d.used.names+len(path)
	if d.used.files > maxFiles || d.used.names > maxNames {
		return nil, fmt.Errorf("the reports pass the limit of %d source files or %d MiB of paths: merge the shards in CI, or measure less", maxFiles, maxNames>>20)
	}
	d.files[path] = &File{Path: path}
	return d.files[path], d.used.hold()
}

// mark records the lines from first to last. Line 0 is where some compilers put code of their own.
func (d *draft) mark(f *File, first, last int, state State) error {
	first = max(first, 1)
	if last < first {
		return nil
	}
	more := max(0, last-len(f.Lines))
	d.used.lines, d.used.marks = d.used.lines+more, d.used.marks+last-first+1
	switch {
	case d.used.lines > maxLines:
		return fmt.Errorf("the source files of the reports have more than the limit of %d lines: merge the shards in CI, or measure less", maxLines)
	case d.used.marks > maxMarks:
		return fmt.Errorf("the reports list lines more than the limit of %d times: merge the repeated records in CI", maxMarks)
	}
	f.Lines = append(f.Lines, make([]State, more)...)
	for i := first - 1; i < last; i++ {
		f.Lines[i] = max(f.Lines[i], state)
	}
	return d.used.hold()
}

// markLine records one line, from its number and its count of hits as written.
func (d *draft) markLine(f *File, number, hits []byte) (err error) {
	line, isPlain := plainNumber(number)
	if !isPlain {
		wide, err := strconv.ParseInt(string(bytes.TrimSpace(number)), 10, 32)
		if line = int(wide); err != nil {
			return fmt.Errorf("%q is not the number of a line", text.Cut(string(number), 40))
		}
	}
	state := Uncovered
	if count, isPlain := plainNumber(hits); !isPlain {
		state, err = stateOf(string(bytes.TrimSpace(hits)))
	} else if count > 0 {
		state = Covered
	}
	if err != nil {
		return err
	}
	return d.mark(f, line, line, state)
}

// plainNumber reads up to nine digits. Nearly all numbers are such, and strconv would take a fifth of the time to read a report.
func plainNumber(digits []byte) (n int, ok bool) {
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = 10*n + int(digit-'0')
	}
	return n, len(digits) > 0 && len(digits) <= 9
}

// stateOf takes any number: counts pass 64 bits, and some tools write them as floats.
// One below zero comes from a counter that went wrong, and shows nothing.
func stateOf(hits string) (State, error) {
	count, err := strconv.ParseFloat(hits, 64)
	switch {
	case err != nil:
		return Unlisted, fmt.Errorf("%q is not a count of hits", text.Cut(hits, 40))
	case count > 0:
		return Covered, nil
	}
	return Uncovered, nil
}

// eachLine hands each line that is not blank to read, trimmed.
func eachLine(content *stream.Text, read func([]byte) error) error {
	for number, more := 1, true; more; number++ {
		line, err := content.Line()
		if errors.Is(err, io.EOF) {
			more, err = false, nil
		}
		// Files that were joined may each start with a byte order mark.
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); err == nil && len(line) > 0 {
			err = read(line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}
