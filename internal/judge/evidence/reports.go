package evidence

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/formats/coverage"
	"exitcheck/formats/mutation"
	"exitcheck/formats/testreport"
	"exitcheck/openapi"
	"exitcheck/sast"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// Limits on one piece of evidence, over all its artifacts.
const (
	MaxBytes       = 1 << 30 // once unzipped
	maxFiles       = 100_000
	maxDescription = 64 << 20
	maxIndex       = 32 << 20 // the lists of files in its zips
)

// extensions tell a format's reports from the rest of an artifact, where the contract gives no "files".
var extensions = map[checks.Format][]string{
	checks.TestReports:    {".xml", ".json", ".jsonl", ".ndjson", ".trx"},
	checks.Scans:          {".sarif", ".sarif.json", ".json"},
	checks.APIDescription: {".json", ".yaml", ".yml"},
	checks.Coverage:       {".info", ".lcov", ".xml", ".out", ".cov", ".coverprofile", "coverage.txt"},
	checks.Mutation:       {".json", ".xml"},
}

// IsTestReport reports whether a file's name is that of a test report.
func IsTestReport(name string) bool { return file{name: name}.endsIn(extensions[checks.TestReports]) }

// Reports are the parsed reports of one piece of evidence, in the form that is cached.
type Reports struct {
	Memory  Memory            `json:"memory,omitempty"`  // first, so that it is known before the rest is decoded
	Missing string            `json:"missing,omitempty"` // why they are not whole or cannot be read
	Files   map[string]string `json:"files,omitempty"`   // digests by name

	Tests       [][]testreport.Test `json:"tests,omitempty"`
	Names       []checks.ReportName `json:"names,omitempty"`
	Scans       []sast.Report       `json:"scans,omitempty"`
	Coverage    []coverage.Report   `json:"coverage,omitempty"`
	Mutation    []mutation.Report   `json:"mutation,omitempty"`
	Description map[string][]byte   `json:"description,omitempty"`
	Root        string              `json:"root,omitempty"` // of the description
}

// Evidence returns the reports as the conditions read them.
func (r Reports) Evidence(origin checks.Origin) checks.Evidence {
	origin.Files = r.Files
	e := checks.Evidence{Missing: r.Missing, Origin: origin, Tests: r.Tests, Reports: r.Names, Scans: r.Scans, Coverage: r.Coverage, Mutation: r.Mutation}
	if r.Root != "" {
		e.Description = openapi.Description{FS: heldFiles(r.Description), Path: r.Root}
	}
	return e
}

// heldFiles serves an API description from memory. Its reader asks only for whole files.
type heldFiles map[string][]byte

func (h heldFiles) ReadFile(name string) ([]byte, error) {
	if data, ok := h[name]; ok {
		return data, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (heldFiles) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

// Memory is about how many bytes it takes to read and compare some reports.
type Memory int64

const (
	// memoryStep is the least growth that is told.
	memoryStep = 4 << 10
	// Per byte of a file, a reader may take this much for one long line or tag, and comparing API descriptions this much.
	readingFactor, descriptionFactor = 4, 8
)

// A Watcher is told of the reports that are read. Either function may be nil.
type Watcher struct {
	// Keep is given each report that was read.
	Keep func(digest string, open func() (io.ReadCloser, error))
	// Admit is asked before more memory is taken. Its error ends the reading.
	Admit func(more Memory) error
}

// A parser reads the artifacts of one need.
type parser struct {
	checks.Need
	Reports
	Watcher
	bytes    int64
	scans    sast.Reader
	tests    testreport.Reader
	coverage coverage.Reader
	mutation mutation.Reader
}

// Read parses the reports that a need asks for.
func (o *Artifacts) Read(need checks.Need, watcher Watcher) Reports {
	found := o.opened
	p := parser{Need: need, Reports: Reports{Files: map[string]string{}}, Watcher: watcher}
	p.scans.Hold, p.tests.Hold, p.coverage.Hold, p.mutation.Hold = p.hold, p.hold, p.hold, p.hold
	if len(found) < need.Expect {
		var names []string
		for _, a := range found {
			names = append(names, a.name)
		}
		return Reports{Missing: fmt.Sprintf("has %d of the %d artifacts that are expected: only %s", len(found), need.Expect, text.List(names))}
	}
	if err := p.admit(readingFactor * Memory(o.largest())); err != nil {
		return Reports{Missing: err.Error()}
	}
	for _, a := range found {
		if err := p.read(a); err != nil {
			return Reports{Missing: err.Error(), Files: p.Files}
		}
	}
	return p.Reports
}

func (p *parser) hold(bytes int) error {
	if Memory(bytes) <= p.Memory {
		return nil
	}
	more := Memory(bytes) + memoryStep - p.Memory
	p.Memory += more
	return p.admit(more)
}

func (p *parser) admit(more Memory) error {
	if p.Admit == nil {
		return nil
	}
	return p.Admit(more)
}

// read reads one artifact. Its error continues the name of the evidence.
func (p *parser) read(a artifact) error {
	chosen := p.choose(a)
	if len(chosen) == 0 {
		wanted := "ends in " + strings.Join(extensions[p.Format], ", ")
		if len(p.Need.Files) > 0 {
			wanted = "matches " + text.List(p.Need.Files)
		}
		return fmt.Errorf("has no file in %s that %s", text.Code(a.name), wanted)
	}
	for _, f := range chosen {
		if p.bytes += f.size; p.bytes > MaxBytes {
			return fmt.Errorf("is larger than the limit of %d MiB once unzipped", MaxBytes>>20)
		}
	}
	if p.Format == checks.APIDescription {
		return p.describe(a, chosen)
	}

	ran := false
	for _, f := range chosen {
		err := p.consume(a, f, func(r io.Reader) error {
			if p.Format != checks.Scans {
				p.Names = append(p.Names, checks.ReportName{Artifact: strings.TrimSuffix(a.name, ".zip"), File: f.name})
			}
			switch p.Format {
			case checks.Scans:
				scan, err := p.scans.Read(r)
				p.Scans = append(p.Scans, scan)
				return err
			case checks.Coverage:
				report, err := p.coverage.Read(r)
				p.Coverage = append(p.Coverage, report)
				return err
			case checks.Mutation:
				report, err := p.mutation.Read(r)
				p.Mutation = append(p.Mutation, report)
				return err
			}
			list, err := p.tests.Read(r)
			p.Tests, ran = append(p.Tests, list), ran || testreport.AnyRan(list)
			return err
		})
		if err != nil {
			return err
		}
	}
	if p.Format == checks.TestReports && !ran {
		return fmt.Errorf("holds no test in %s, so nothing ran there", text.Code(a.name))
	}
	return nil
}

// choose picks an artifact's reports.
func (p *parser) choose(a artifact) []file {
	if a.bare || len(p.Need.Files) == 0 && len(a.files) == 1 {
		return a.files
	}
	wanted := func(f file) bool { return p.Need.Files.Match(f.name) }
	if len(p.Need.Files) == 0 {
		endings := extensions[p.Format]
		if p.Format == checks.Scans && slices.ContainsFunc(a.files, func(f file) bool { return f.endsIn(endings[:2]) }) {
			endings = endings[:2]
		}
		// Jest and Vitest write clover.xml beside the report that was asked for.
		wanted = func(f file) bool { return f.endsIn(endings) && !f.endsIn([]string{"clover.xml"}) }
	}
	return slices.DeleteFunc(slices.Clone(a.files), func(f file) bool { return !wanted(f) })
}

// consume hands a file to read, and records its digest.
func (p *parser) consume(a artifact, f file, read func(io.Reader) error) error {
	name := change.Quote(path.Join(a.name, f.name))
	if a.bare {
		name = change.Quote(a.name)
	}
	var digest string
	content, err := f.open()
	if err == nil {
		defer content.Close()
		hash := sha256.New()
		if err = read(io.TeeReader(content, hash)); err == nil {
			_, err = io.Copy(hash, content) // a zip's checksum is tested at the end
		}
		digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	}
	if err != nil {
		return fmt.Errorf("cannot be read in %s: %s", text.Code(name), text.Code(err.Error()))
	}
	for p.Files[name] != "" && p.Files[name] != digest {
		name += "+"
	}
	p.Files[name] = digest
	if p.Keep != nil {
		p.Keep(digest, f.open)
	}
	return nil
}

var (
	rootKey     = lazy.Regexp(`(?m)(^|["'])(openapi|swagger)["']?\s*:\s*["']?\d`)
	outerSource = lazy.Regexp(`\$ref["']?\s*:\s*["']?[^#"'\s]`)
)

// describe reads an API description: one root file, and the others only if it refers to any.
func (p *parser) describe(a artifact, chosen []file) error {
	files, size := map[string][]byte{}, int64(0)
	load := func(list []file) error {
		for _, f := range list {
			if _, done := files[f.name]; done {
				continue
			}
			if size += f.size; size > maxDescription {
				return fmt.Errorf("is larger than the limit of %d MiB for an API description", maxDescription>>20)
			}
			if err := p.hold(int(p.Memory) + descriptionFactor*int(f.size)); err != nil {
				return err
			}
			if err := p.consume(a, f, func(r io.Reader) (err error) { files[f.name], err = io.ReadAll(r); return err }); err != nil {
				return err
			}
		}
		return nil
	}
	if err := load(chosen); err != nil {
		return err
	}
	roots := slices.Sorted(maps.Keys(files))
	if len(roots) > 1 {
		roots = slices.DeleteFunc(roots, func(name string) bool { return !rootKey.Match(text.Decode(files[name])) })
	}
	if len(roots) != 1 {
		return fmt.Errorf("has %d API descriptions in %s; name the one to compare with `files`", len(roots), text.Code(a.name))
	}
	if outerSource.Match(text.Decode(files[roots[0]])) {
		if err := load(slices.DeleteFunc(slices.Clone(a.files), func(f file) bool { return !f.endsIn(extensions[p.Format]) })); err != nil {
			return err
		}
	}
	if p.Root != "" && !maps.EqualFunc(p.Description, files, bytes.Equal) {
		return errors.New("has artifacts with different API descriptions; name one of them with `artifact`")
	}
	p.Description, p.Root = files, roots[0]
	return nil
}
