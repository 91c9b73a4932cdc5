package checks

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"exitcheck/change"
	"exitcheck/contract"
)

// content forbids certain text in added lines.
type content struct {
	Paths  contract.Patterns `key:"paths"`
	Forbid []*regexp.Regexp  `key:"forbid"`
}

// contentFacts never hold the text that matched: it is often a secret.
type contentFacts struct {
	Lines    int         `json:"lines"`
	Matches  []lineMatch `json:"matches,omitempty"`
	TooLarge []string    `json:"too_large,omitempty"`
}

type lineMatch struct {
	Path       string `json:"path"`
	Line       int    `json:"line"`
	Expression string `json:"expression"`
}

func (c *content) prepare(d *declaration) error {
	if len(c.Forbid) == 0 {
		return d.Faultf("", `content forbids nothing; give it "forbid", a list of regular expressions`)
	}
	return nil
}

func (c *content) project(ctx context.Context, r *reader) (contentFacts, error) {
	var facts contentFacts
	// A file moved in from elsewhere is not paired with its source, so all its lines are new here.
	edits, err := r.Git.Edits(ctx, r.Base, r.Merged, func(path string) bool { return len(c.Paths) == 0 || c.Paths.Guard(path) })
	edits = slices.DeleteFunc(edits, func(e change.Edit) bool { return e.To == "" || e.Before.ID == e.After.ID })
	for _, f := range r.contents(ctx, edits) {
		if f.tooLarge {
			facts.TooLarge = append(facts.TooLarge, change.Quote(f.To))
			continue
		}
		for _, line := range addedLines(f.old, f.new) {
			facts.Lines++
			for _, expression := range c.Forbid {
				if expression.Match(line.text) {
					facts.Matches = append(facts.Matches, lineMatch{change.Quote(f.To), line.number, expression.String()})
				}
			}
		}
	}
	return facts, err
}

func (c *content) decide(facts contentFacts, _ scene) judgement {
	j := judgement{summary: count(facts.Lines, "added line") + ", none forbidden", findings: tooLarge(facts.TooLarge)}
	for _, match := range facts.Matches {
		j.findings = append(j.findings, Finding{
			Subject: match.Path, Path: match.Path, Line: match.Line,
			Message: "adds a line that matches " + code(match.Expression),
			Fix:     "remove what matches " + code(match.Expression) + ".",
		})
	}
	return j
}

type line struct {
	number int
	text   []byte
}

// addedLines returns the lines that a file has more often than it had. Unlike
// git's diff, it sees through NUL bytes, UTF-16 and a change of line endings.
func addedLines(before, after []byte) []line {
	had := map[string]int{}
	for _, l := range linesOf(before) {
		had[string(l.text)]++
	}
	return slices.DeleteFunc(linesOf(after), func(l line) bool {
		if had[string(l.text)] == 0 {
			return false
		}
		had[string(l.text)]--
		return true
	})
}

func linesOf(data []byte) []line {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace, and never fail
	var lines []line
	for text := range bytes.Lines(data) {
		lines = append(lines, line{len(lines) + 1, bytes.TrimRight(text, "\r\n")})
	}
	return lines
}
