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
)

// Read returns the findings of one SARIF file, in its order.
func Read(r io.Reader) (Report, error) {
	p := newParser(transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop)))
	var report Report
	named := map[string]bool{}
	versioned := false
	p.object(func(name []byte) {
		switch string(name) {
		case "version":
			versioned = true
			if version := p.text(); !strings.HasPrefix(version, "2.1") {
				p.fail(fmt.Errorf("not SARIF 2.1: the version is %.20q; tell the tool to write SARIF 2.1.0", version))
			}
		case "runs":
			p.array(func() {
				if tool := readRun(p, &report); !named[tool] {
					named[tool] = true
					report.Tools = append(report.Tools, tool)
				}
			})
		default:
			p.skip()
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
	id         string // the category, a slash, and what tells one day's run from another's
	driver     component
	extensions []component
	artifacts  []artifact
	bases      map[string]artifact
	overrides  []override
	drafts     []*draft
	kinds      table[kind]
	named      table[artifact] // by results
	earlier    int             // findings of earlier runs

	hasResults, external bool
	failed               bool
	cause                string // the first error that the tool reports
}

// An override is a rule's level for one run.
type override struct {
	rule  reference
	level Severity
}

// readRun adds a run's findings to the report, and returns its tool.
func readRun(p *parser, report *Report) string {
	r := run{parser: p, earlier: len(report.Findings)}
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
		default:
			p.skip()
		}
	})
	tool := cmp.Or(r.driver.name, "the tool")
	cause := cmp.Or(r.cause, "it gives no cause")
	switch {
	case p.err != nil:
	case r.external:
		p.fail(fmt.Errorf("%.80q keeps its results in another file: tell it to write them into the report", tool))
	case r.failed && len(r.drafts) == 0:
		p.fail(fmt.Errorf("the scan did not run: %.80q says that it failed: %.300q", tool, cause))
	case !r.hasResults:
		p.fail(fmt.Errorf("the scan did not run: %.80q wrote no list of results, not even an empty one", tool))
	default:
		report.Findings = r.appendFindings(report.Findings)
		if end := strings.LastIndex(r.id, "/"); end > 0 {
			report.Categories = append(report.Categories, r.driver.name+"/"+r.id[:end])
		}
		if r.failed && report.Incomplete == "" {
			report.Incomplete = fmt.Sprintf("%.80s says that it failed: %.300s", tool, cause)
		}
	}
	return r.driver.name
}

func (r *run) readInvocation() {
	r.object(func(name []byte) {
		switch string(name) {
		case "executionSuccessful":
			r.failed = string(r.scalar()) == "false" || r.failed
		case "toolExecutionNotifications", "toolConfigurationNotifications":
			r.array(r.readNotification)
		case "ruleConfigurationOverrides":
			r.array(r.readOverride)
		default:
			r.skip()
		}
	})
}

func (r *run) readNotification() {
	var level Severity
	var said message
	r.object(func(name []byte) {
		switch string(name) {
		case "level":
			level = r.level()
		case "message":
			said = r.readMessage()
		default:
			r.skip()
		}
	})
	if level == High && r.cause == "" {
		r.cause = said.text
	}
}

func (r *run) readOverride() {
	o := override{rule: noReference}
	r.object(func(name []byte) {
		switch string(name) {
		case "descriptor":
			r.readReference(&o.rule)
		case "configuration":
			r.only("level", func() { o.level = r.level() })
		default:
			r.skip()
		}
	})
	r.overrides = append(r.overrides, o)
}
