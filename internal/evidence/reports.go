package evidence

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/internal/report"
	"exitcheck/openapi"
	"exitcheck/sast"
	"exitcheck/testreport"
)

// Limits on one piece of evidence, over all its artifacts.
const (
	maxBytes       = 1 << 30 // once unzipped
	maxFiles       = 100_000
	maxDescription = 64 << 20
	maxIndex       = 32 << 20 // the lists of files in its zips
)

// extensions tell a format's reports from the rest of an artifact, where the contract gives no "files".
var extensions = map[checks.Format][]string{
	checks.TestReports:    {".xml", ".json", ".jsonl", ".ndjson"},
	checks.Scans:          {".sarif", ".sarif.json", ".json"},
	checks.APIDescription: {".json", ".yaml", ".yml"},
}

// Reports are the parsed reports of one piece of evidence, in the form that is cached.
type Reports struct {
	Missing string            `json:"missing,omitempty"` // why they are not whole or cannot be read
	Files   map[string]string `json:"files,omitempty"`   // digests by name

	Tests       [][]testreport.Test `json:"tests,omitempty"`
	Names       []checks.ReportName `json:"names,omitempty"`
	Scans       []sast.Report       `json:"scans,omitempty"`
	Description map[string][]byte   `json:"description,omitempty"`
	Root        string              `json:"root,omitempty"` // of the description

	Failure *failure `json:"failure,omitempty"` // of the run, if it failed
}

// evidence returns the reports as the conditions read them.
func (r Reports) evidence(origin checks.Origin) checks.Evidence {
	origin.Files = r.Files
	e := checks.Evidence{Missing: r.Missing, Origin: origin, Tests: r.Tests, Reports: r.Names, Scans: r.Scans}
	if r.Root != "" {
		files := fstest.MapFS{}
		for name, data := range r.Description {
			files[name] = &fstest.MapFile{Data: data}
		}
		e.Description = openapi.Description{FS: files, Path: r.Root}
	}
	return e
}

// A parser reads the artifacts of one need.
type parser struct {
	checks.Need
	Reports
	keep  func(file) // if set, is given each report that was read
	bytes int64
	scans sast.Reader
	tests testreport.Reader
}

// parse reads the reports in a need's artifacts.
func parse(need checks.Need, found []artifact, keep func(file)) Reports {
	p := parser{Need: need, Reports: Reports{Files: map[string]string{}}, keep: keep}
	if len(found) < need.Expect {
		var names []string
		for _, a := range found {
			names = append(names, a.name)
		}
		return Reports{Missing: fmt.Sprintf("has %d of the %d artifacts that make it whole: only %s", len(found), need.Expect, someOf(names))}
	}
	for _, a := range found {
		if err := p.read(a); err != nil {
			return Reports{Missing: err.Error(), Files: p.Files}
		}
	}
	return p.Reports
}

// someOf names the first few items, and counts the rest.
func someOf[T any](items []T) string {
	const most = 10
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, report.Code(fmt.Sprint(item)))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(items)-most)
	}
	return strings.Join(names, ", ")
}

// read reads one artifact. Its error continues the name of the evidence.
func (p *parser) read(a artifact) error {
	chosen := p.choose(a)
	if len(chosen) == 0 {
		wanted := "ends in " + strings.Join(extensions[p.Format], ", ")
		if len(p.Evidence.Files) > 0 {
			wanted = "matches " + someOf(p.Evidence.Files)
		}
		return fmt.Errorf("has no file in %s that %s", report.Code(a.name), wanted)
	}
	for _, f := range chosen {
		if p.bytes += f.size; p.bytes > maxBytes {
			return fmt.Errorf("is larger than the limit of %d MiB once unzipped", maxBytes>>20)
		}
	}
	if p.Format == checks.APIDescription {
		return p.describe(a, chosen)
	}

	ran := false
	for _, f := range chosen {
		err := p.consume(a, f, func(r io.Reader) error {
			if p.Format == checks.Scans {
				scan, err := p.scans.Read(r)
				p.Scans = append(p.Scans, scan)
				return err
			}
			list, err := p.tests.Read(r)
			p.Tests, ran = append(p.Tests, list), ran || testreport.AnyRan(list)
			p.Names = append(p.Names, checks.ReportName{Artifact: strings.TrimSuffix(a.name, ".zip"), File: f.name})
			return err
		})
		if err != nil {
			return err
		}
	}
	if p.Format == checks.TestReports && !ran {
		return fmt.Errorf("holds no test in %s, so nothing ran there", report.Code(a.name))
	}
	return nil
}

// choose picks an artifact's reports.
func (p *parser) choose(a artifact) []file {
	if a.bare || len(p.Evidence.Files) == 0 && len(a.files) == 1 {
		return a.files
	}
	wanted := func(f file) bool { return p.Evidence.Files.Match(f.name) }
	if len(p.Evidence.Files) == 0 {
		endings := extensions[p.Format]
		if p.Format == checks.Scans && slices.ContainsFunc(a.files, func(f file) bool { return f.endsIn(endings[:2]) }) {
			endings = endings[:2]
		}
		wanted = func(f file) bool { return f.endsIn(endings) }
	}
	return slices.DeleteFunc(slices.Clone(a.files), func(f file) bool { return !wanted(f) })
}

// consume hands a file to read, and records its digest.
func (p *parser) consume(a artifact, f file, read func(io.Reader) error) error {
	name := change.Quote(path.Join(a.name, f.name))
	if a.bare {
		name = change.Quote(a.name)
	}
	content, err := f.open()
	if err == nil {
		defer content.Close()
		hash := sha256.New()
		if err = read(io.TeeReader(content, hash)); err == nil {
			_, err = io.Copy(hash, content) // a zip's checksum is tested at the end
		}
		f.digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	}
	if err != nil {
		return fmt.Errorf("cannot be read in %s: %s", report.Code(name), report.Code(err.Error()))
	}
	for p.Files[name] != "" && p.Files[name] != f.digest {
		name += "+"
	}
	p.Files[name] = f.digest
	if p.keep != nil {
		p.keep(f)
	}
	return nil
}

var (
	rootKey     = regexp.MustCompile(`(?m)(^|["'])(openapi|swagger)["']?\s*:\s*["']?\d`)
	outerSource = regexp.MustCompile(`\$ref["']?\s*:\s*["']?[^#"'\s]`)
)

func asText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace, and never fail
	return text
}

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
		roots = slices.DeleteFunc(roots, func(name string) bool { return !rootKey.Match(asText(files[name])) })
	}
	if len(roots) != 1 {
		return fmt.Errorf("has %d API descriptions in %s; name the one to compare with `files`", len(roots), report.Code(a.name))
	}
	if outerSource.Match(asText(files[roots[0]])) {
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
