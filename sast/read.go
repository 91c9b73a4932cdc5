package sast

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"exitcheck/text"
)

// Read returns the findings of one SARIF file, in its order. Its texts are as
// the tool wrote them, so mask them before they are shown.
func Read(r io.Reader) (Report, error) { return new(Reader).Read(r) }

// A Reader reads SARIF files that are held in memory together, so its limits
// hold for all of them. The zero Reader is ready to use.
type Reader struct {
	// Hold, if set, is told about how many bytes of memory the reports take so far, as that grows. Its error ends the reading.
	Hold func(bytes int) error

	used usage
}

// Read is like the function [Read].
func (reader *Reader) Read(r io.Reader) (Report, error) {
	p := newParser(transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop)), &reader.used)
	p.hold = reader.Hold
	var report Report
	named := map[string]bool{}
	versioned := false
	p.object(func(name []byte) {
		switch string(name) {
		case "version":
			versioned = true
			if version := p.text(); !strings.HasPrefix(version, "2.1") {
				p.fail(fmt.Errorf("not SARIF 2.1: the version is %q; tell the tool to write SARIF 2.1.0", text.Cut(version, 20)))
			}
		case "runs":
			p.array(func() {
				if tool := readRun(p, &report); !named[tool] {
					named[tool] = true
					report.Tools = append(report.Tools, tool)
				}
			})
		}
	})
	switch {
	case len(report.Tools) > 0:
		checkTrailer(p)
	case versioned:
		p.fail(errors.New("the scan did not run: the SARIF report has no runs"))
	default:
		p.fail(errors.New("not SARIF: it has no version and no runs"))
	}
	if p.err != nil {
		return Report{}, p.err
	}
	return report, nil
}

// checkTrailer lets a summary follow the report, as golangci-lint prints one,
// but not a second report, whose findings would be lost.
func checkTrailer(p *parser) {
	rest, err := io.ReadAll(io.MultiReader(bytes.NewReader(p.decoder.UnreadBuffer()), p))
	p.fail(err)
	if bytes.Contains(rest, []byte(`"runs"`)) || bytes.HasPrefix(bytes.TrimSpace(rest), []byte("{")) {
		p.fail(errors.New("a second SARIF report follows the first: write each to a file of its own"))
	}
}

// A run is what one tool wrote. Its members come in any order, so results
// stay drafts until its end.
type run struct {
	*parser
	id            string // the category, a slash, and what tells one day's run from another's
	driver        component
	extensions    []*component
	artifacts     []artifact
	bases         map[string]artifact
	overrides     []*override
	notifications []notification // that may be errors
	drafts        []*draft
	kinds         table[kind]
	named         table[artifact]      // by results and notifications
	paths         map[*artifact]string // of those artifacts, once asked for
	results       int                  // of any kind

	hasResults, external bool
	failed               bool
	exitCode             int    // of a tool that does not say whether it succeeded
	cause                string // why it failed
}

func newRun(p *parser) *run {
	return &run{parser: p, kinds: table[kind]{}, named: table[artifact]{}, paths: map[*artifact]string{}}
}

// readRun adds a run's findings to the report, and returns its tool.
func readRun(p *parser, report *Report) string {
	if p.runs++; p.runs > maxRuns {
		p.fail(fmt.Errorf("the scan has more than the limit of %d runs", maxRuns))
	}
	r := newRun(p)
	p.object(func(name []byte) {
		switch string(name) {
		case "tool":
			r.readTool()
		case "results":
			r.hasResults = p.array(r.readResult)
		case "invocations":
			p.array(r.readInvocation)
		case "automationDetails":
			p.only("id", func() { r.id = p.text() })
		case "artifacts":
			p.array(r.readArtifact)
		case "originalUriBaseIds":
			r.readBases()
		case "externalPropertyFileReferences":
			p.only("results", func() { p.array(func() { r.external = true; p.skip() }) })
		}
	})
	if p.err == nil {
		r.addTo(report)
	}
	return r.driver.name
}

func (r *run) addTo(report *Report) {
	const longestName, longestCause = 80, 300
	book, fileErrors := newRuleBook(r), r.fileErrors()
	counts := book.count()
	tool := text.Cut(cmp.Or(r.driver.name, "the tool"), longestName)
	failure := func() string {
		return text.Mask(fmt.Sprintf("%s failed: %s", tool, text.Cut(cmp.Or(r.cause, "it gives no cause"), longestCause)))
	}
	switch {
	case r.external:
		r.fail(fmt.Errorf("%s keeps its results in another file: tell it to write them into the report", tool))
	case r.failed && len(r.drafts) == 0:
		r.fail(fmt.Errorf("the scan did not run: %s", failure()))
	case !r.hasResults:
		r.fail(fmt.Errorf("the scan did not run: %s wrote no list of results, not even an empty one", tool))
	case r.exitCode != 0 && r.results == 0:
		r.fail(fmt.Errorf("the scan did not run: %s found nothing, yet ended with exit code %d", tool, r.exitCode))
	case counts.Rules == 0 && r.results == 0 && len(book.byID) > 0:
		r.fail(fmt.Errorf("the scan did not run: every rule of %s is turned off", tool))
	default:
		report.Findings = r.appendFindings(report.Findings, book)
		report.FileErrors, report.Runs = append(report.FileErrors, fileErrors...), append(report.Runs, counts)
		if end := strings.LastIndex(r.id, "/"); end > 0 {
			report.Categories = append(report.Categories, r.driver.name+"/"+r.id[:end])
			r.keep(len(r.driver.name) + end)
		}
		if r.failed && report.Incomplete == "" {
			report.Incomplete = failure()
		}
	}
}
