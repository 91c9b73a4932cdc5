package checks

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// maxMatches is how many matches are listed. After that, only the first of each file is.
const maxMatches = 1000

// content forbids certain text in added lines.
type content struct {
	Paths  contract.Patterns `key:"paths"`
	Forbid []*regexp.Regexp  `key:"forbid"`
}

// contentFacts never hold the text that matched: it is often a secret.
type contentFacts struct {
	Lines    int         `json:"lines"`
	Matches  []lineMatch `json:"matches,omitempty"`
	Unlisted int         `json:"unlisted,omitempty"`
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
	edits, err := c.edits(ctx, r)
	edits = slices.DeleteFunc(slices.Clone(edits), func(e change.Edit) bool { return e.To == "" || e.Before.ID == e.After.ID })
	for _, f := range r.contents(ctx, edits) {
		if f.tooLarge {
			facts.TooLarge = append(facts.TooLarge, change.Quote(f.To))
			continue
		}
		here := 0
		for number, text := range addedLines(f.old, f.new) {
			facts.Lines++
			for _, expression := range c.Forbid {
				switch {
				case !expression.Match(text):
				case here > 0 && len(facts.Matches) >= maxMatches:
					facts.Unlisted++
				default:
					here++
					facts.Matches = append(facts.Matches, lineMatch{change.Quote(f.To), number, expression.String()})
				}
			}
		}
		if ctx.Err() != nil {
			return facts, ctx.Err()
		}
	}
	return facts, err
}

func (c *content) edits(ctx context.Context, r *reader) ([]change.Edit, error) {
	if len(c.Paths) == 0 {
		return r.editsFrom(ctx, r.Base)
	}
	// A file moved in from elsewhere is not paired with its source, so all its lines are new here.
	return r.Git.Edits(ctx, r.Base, r.Merged, c.Paths.Guard)
}

func (c *content) decide(facts contentFacts, sc scene) judgement {
	j := judgement{summary: text.Count(facts.Lines, "added line") + ", none forbidden", findings: tooLarge(facts.TooLarge)}
	conflicted := sc.conflicted()
	for _, match := range facts.Matches {
		f := Finding{
			Subject: match.Path, Path: match.Path, Line: match.Line,
			Message: "adds a line that matches " + text.Code(match.Expression),
			Fix:     "remove what matches " + text.Code(match.Expression) + ".",
		}
		if conflicted[match.Path] { // the line may be one of git's markers
			f = untilResolved(match.Path)
		}
		j.findings = append(j.findings, f)
	}
	if facts.Unlisted > 0 {
		j.notes = []string{fmt.Sprintf("The files that are named have %s, of %d in all.", text.CountAs(facts.Unlisted, "more match", "more matches"), len(facts.Matches)+facts.Unlisted)}
	}
	return j
}

// addedLines yields, by number, the lines that a file has more often than it had.
// Unlike git's diff, it sees through NUL bytes, UTF-16 and a change of line endings.
func addedLines(before, after []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		had := map[string]int{}
		for _, text := range linesOf(before) {
			had[string(text)]++
		}
		for number, text := range linesOf(after) {
			if had[string(text)] > 0 {
				had[string(text)]--
			} else if !yield(number, text) {
				return
			}
		}
	}
}

func linesOf(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace, and never fail
		number := 0
		for text := range bytes.Lines(decoded) {
			if number++; !yield(number, bytes.TrimRight(text, "\r\n")) {
				return
			}
		}
	}
}
