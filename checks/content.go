package checks

import (
	"bytes"
	"context"
	"fmt"
	"regexp"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

func init() { register[content, contentFacts]("content", "Content") }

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
	d.forbidden = c.Forbid
	return nil
}

func (c *content) describe(d *Description) { d.looksAt(c.Paths) }

func (c *content) project(ctx context.Context, r *reader) (contentFacts, error) {
	var facts contentFacts
	files, err := r.editedWithin(ctx, c.Paths)
	for _, f := range files {
		if f.To == "" {
			continue
		} else if f.tooLarge {
			facts.TooLarge = append(facts.TooLarge, change.Quote(f.To))
			continue
		}
		lines, before := 0, len(facts.Matches)
		for _, reading := range f.readings() {
			if lines = max(lines, c.search(&facts, change.Quote(f.To), reading)); len(facts.Matches) > before {
				break
			}
		}
		if facts.Lines += lines; ctx.Err() != nil {
			return facts, ctx.Err()
		}
	}
	return facts, err
}

// search adds one file's matches to the facts, and returns how many lines the file gains.
func (c *content) search(facts *contentFacts, path string, r reading) (lines int) {
	// A line that matched already is not added by being indented. Few lines match, so the old ones are sought only then.
	removed := make([]map[string]int, len(c.Forbid))
	listed := false
	for l := range r.added() {
		lines++
		for i, expression := range c.Forbid {
			if !expression.Match(l.text) {
				continue
			} else if removed[i] == nil {
				removed[i] = removedMatches(r, expression)
			}
			switch trimmed := string(bytes.TrimSpace(l.text)); {
			case removed[i][trimmed] > 0:
				removed[i][trimmed]--
			case listed && len(facts.Matches) >= maxMatches:
				facts.Unlisted++
			default:
				listed, facts.Matches = true, append(facts.Matches, lineMatch{path, l.number, expression.String()})
			}
		}
	}
	return lines
}

// removedMatches counts the removed lines that match, by their text without the white space around it.
func removedMatches(r reading, expression *regexp.Regexp) map[string]int {
	counts := map[string]int{}
	for l := range r.removed() {
		if len(counts) < 100*maxMatches && expression.Match(l.text) {
			counts[string(bytes.TrimSpace(l.text))]++
		}
	}
	return counts
}

func (c *content) decide(facts contentFacts, sc inputs) assessment {
	j := assessment{summary: text.Count(facts.Lines, "added line") + ", none forbidden", findings: tooLarge(facts.TooLarge)}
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
