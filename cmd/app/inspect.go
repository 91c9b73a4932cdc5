package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"exitcheck/allowlist"
	"exitcheck/formats/coverage"
	"exitcheck/formats/mutation"
	"exitcheck/formats/testreport"
	"exitcheck/internal/judge/report"
	"exitcheck/openapi"
	"exitcheck/sast"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

type inspectCommand struct {
	File   string `arg:"" help:"A report of tests, coverage or mutants, a SARIF file, a manifest or an API description."`
	Format string `enum:"text,json" default:"text" help:"One of: ${enum}."`
}

func (inspectCommand) Help() string {
	return `Use it to find the test ids, rule ids and dependency names for a contract's patterns, and to learn why a file cannot be read. A manifest is known by its name, and any other file by its content.`
}

// An inspection has one of the lists.
type inspection struct {
	Kind         string                 `json:"kind"`
	Findings     []inspectedFinding     `json:"findings,omitzero"`
	Incomplete   string                 `json:"incomplete,omitempty"`
	Tests        []testreport.Test      `json:"tests,omitzero"`
	Dependencies []allowlist.Dependency `json:"dependencies,omitzero"`
	Operations   []string               `json:"operations,omitzero"`
	Files        []inspectedFile        `json:"files,omitzero"`
	Mutants      []inspectedMutant      `json:"mutants,omitzero"`
}

type inspectedFile struct {
	Path      string `json:"path"`
	Covered   int    `json:"covered"`
	Uncovered int    `json:"uncovered"`
}

type inspectedMutant struct {
	Path    string           `json:"path"`
	Line    int              `json:"line"`
	Outcome mutation.Outcome `json:"outcome"`
}

type inspectedFinding struct {
	Tool       string        `json:"tool"`
	Rule       string        `json:"rule"`
	Severity   sast.Severity `json:"severity"`
	Path       string        `json:"path"`
	Line       int           `json:"line"`
	Suppressed bool          `json:"suppressed"`
	Message    string        `json:"message"`
}

func (c inspectCommand) Run(ctx context.Context, out io.Writer) error {
	found, err := inspect(ctx, c.File)
	switch {
	case err != nil:
		return err
	case c.Format == "json":
		return printJSON(out, found)
	}
	return found.print(out)
}

// signs tell the formats apart. The one that comes first in a file decides, since a
// test's output or a finding's snippet may quote any of the others.
var signs = lazy.Regexp(`(?m)(?P<coverage>` + xmlRoot + `(?:coverage|report)[\s/>]|\A\s*mode: (?:set|count|atomic)\s|^SF:)|` +
	`(?P<mutation>` + xmlRoot + `mutations[\s/>]|"mutants"\s*:\s*\[\s*[{\]]|"thresholds"\s*:\s*\{\s*"(?:high|low)"\s*:\s*\d)|` +
	`(?P<tests>\A\s*<|"Action"\s*:\s*"|"outcome"\s*:\s*"(?:passed|mismatch|observed|cannot_run)"|"cannot_run"\s*:\s*\d|"reportFormat"\s*:\s*"CTRF"|"results"\s*:\s*\{)|(?P<sarif>"runs"\s*:\s*(?:\[|null)|"\$schema"\s*:\s*"[^"]*sarif)|(?P<openapi>(?:^|["'{])(?:openapi|swagger)["']?\s*:|"(?:paths|components|definitions)"\s*:\s*\{|^(?:paths|components|info):)`)

// xmlRoot is what may come before the name of the root element, its prefix included.
const xmlRoot = `\A(?:\s|<\?[^>]*>|<!--(?s:.*?)-->|<!DOCTYPE[^>\[]*(?:\[(?s:.*?)\]\s*)?>)*<(?:[\w.-]+:)?`

// kindByExtension is for a file that has no sign.
var kindByExtension = map[string]string{
	".sarif": "sarif", ".xml": "tests", ".jsonl": "tests", ".trx": "tests", ".info": "coverage", ".lcov": "coverage", ".yaml": "openapi", ".yml": "openapi",
}

// lookAhead is how far into a file a sign is sought.
const lookAhead = 1 << 20

func kindOf(name string, content *bufio.Reader) (string, error) {
	raw, err := content.Peek(lookAhead)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	for i, sign := range signs.FindSubmatch(text.Decode(raw)) {
		if i > 0 && sign != nil {
			return signs.Compiled().SubexpNames()[i], nil
		}
	}
	if kind := kindByExtension[strings.ToLower(filepath.Ext(name))]; kind != "" {
		return kind, nil
	}
	if len(raw) == lookAhead {
		return "openapi", nil // only a description can be this long before it says what it is
	}
	return "", fmt.Errorf("this is not SARIF, JUnit XML, TRX, CTRF, go test -json, OpenAPI or a report of coverage or mutants, and no manifest has its name")
}

func inspect(ctx context.Context, name string) (inspection, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return inspection{}, err
	}
	// A manifest's name may need its folder, as in requirements/dev.txt.
	if short := filepath.Base(filepath.Dir(absolute)) + "/" + filepath.Base(absolute); allowlist.Recognises(short) {
		data, err := readFile(name, maxManifest)
		if err != nil {
			return inspection{}, err
		}
		dependencies, err := allowlist.Read(short, data)
		return inspection{Kind: "manifest", Dependencies: append([]allowlist.Dependency{}, dependencies...)}, err
	}

	file, err := os.Open(name)
	if err != nil {
		return inspection{}, err
	}
	defer file.Close()
	content := bufio.NewReaderSize(file, lookAhead)
	kind, err := kindOf(name, content)
	if kind == "openapi" {
		return inspectDescription(ctx, absolute)
	}
	found := inspection{Kind: kind}
	if err == nil {
		err = found.read(content)
	}
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return found, err
}

// read reads a report of the inspection's kind.
func (found *inspection) read(content io.Reader) error {
	switch found.Kind {
	case "coverage":
		measured, err := coverage.Read(content)
		found.Files = []inspectedFile{}
		for _, f := range measured.Files {
			found.Files = append(found.Files, inspectedFile{f.Path, f.Count(coverage.Covered), f.Count(coverage.Uncovered)})
		}
		return err
	case "mutation":
		mutated, err := mutation.Read(content)
		found.Mutants = []inspectedMutant{}
		for _, f := range mutated.Files {
			for _, m := range f.Mutants {
				found.Mutants = append(found.Mutants, inspectedMutant{f.Path, m.Line, m.Outcome})
			}
		}
		if mutated.Unfinished > 0 {
			found.Incomplete = text.CountAs(mutated.Unfinished, "mutant is", "mutants are") + " still to be tested"
		}
		return err
	case "tests":
		tests, err := testreport.Read(content)
		found.Tests = append([]testreport.Test{}, tests...)
		return err
	default:
		scan, err := sast.Read(content)
		found.Findings, found.Incomplete = []inspectedFinding{}, scan.Incomplete
		for _, f := range scan.Findings {
			found.Findings = append(found.Findings, inspectedFinding{f.Tool, f.Rule, f.Severity, f.Path, f.Line, f.Suppressed, f.Message})
		}
		return err
	}
}

func inspectDescription(ctx context.Context, absolute string) (inspection, error) {
	found, root := inspection{Kind: "openapi"}, repositoryOf(absolute)
	within, err := filepath.Rel(root, absolute)
	if err != nil {
		return found, err
	}
	operations, err := openapi.Operations(ctx, openapi.Description{FS: os.DirFS(root), Path: filepath.ToSlash(within)})
	found.Operations = append([]string{}, operations...)
	return found, err
}

// repositoryOf returns the folder that a file's references may not leave: the root of its repository, or else of its disk.
func repositoryOf(path string) string {
	for {
		folder := filepath.Dir(path)
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil || folder == path {
			return folder
		}
		path = folder
	}
}

func (found inspection) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	rows := 0
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = report.Text(text.Code(cell)).Plain()
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
		rows++
	}
	for _, f := range found.Findings {
		at := f.Path
		if f.Line > 0 {
			at += fmt.Sprintf(":%d", f.Line)
		}
		row(string(f.Severity), f.Rule, at, map[bool]string{true: "suppressed"}[f.Suppressed])
	}
	for _, test := range found.Tests {
		row(test.Outcome.String(), test.ID, map[bool]string{true: "did not build or end"}[test.Broken]+map[bool]string{true: "on a retry"}[test.Flaky])
	}
	for _, d := range found.Dependencies {
		row(d.Ecosystem, d.Name, d.Version)
	}
	for _, operation := range found.Operations {
		row(operation)
	}
	for _, f := range found.Files {
		row(f.Path, fmt.Sprintf("%d covered", f.Covered), fmt.Sprintf("%d uncovered", f.Uncovered))
	}
	for _, m := range found.Mutants {
		row(string(m.Outcome), fmt.Sprintf("%s:%d", m.Path, m.Line))
	}
	nouns := map[string]string{"coverage": "files", "mutation": "mutants", "sarif": "findings", "tests": "tests", "manifest": "dependencies", "openapi": "operations"}
	fmt.Fprintf(table, "%s: %d\n", nouns[found.Kind], rows)
	if found.Incomplete != "" {
		fmt.Fprintln(table, "The scan did not finish, so it cannot count as clean:", report.Visible(found.Incomplete))
	}
	return table.Flush()
}
