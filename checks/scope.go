package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// scope keeps a change to certain paths, and to a certain size.
type scope struct {
	Allow    contract.Patterns `key:"allow"`
	Deny     contract.Patterns `key:"deny"`
	MaxFiles *int              `key:"max_files"`
	MaxLines *int              `key:"max_lines"`
}

// scopeFacts count a rename as one file, and only its edited lines. They are taken only where there is a limit.
type scopeFacts struct {
	Files    int      `json:"files,omitempty"`
	Lines    int      `json:"lines,omitempty"`
	TooLarge []string `json:"too_large,omitempty"`
}

func (s *scope) prepare(d *declaration) error {
	if s.Allow == nil && s.Deny == nil && s.MaxFiles == nil && s.MaxLines == nil {
		return d.Faultf("", `scope limits nothing; give it "allow", "deny", "max_files" or "max_lines"`)
	}
	return nil
}

func (s *scope) project(ctx context.Context, r *reader) (scopeFacts, error) {
	if s.MaxLines == nil && (s.MaxFiles == nil || len(r.changes) <= *s.MaxFiles) {
		return scopeFacts{}, nil
	}
	edits, err := r.editsFrom(ctx, r.Base)
	facts := scopeFacts{Files: len(edits)}
	if err != nil || s.MaxLines == nil {
		return facts, err
	}
	var binary []change.Edit
	for _, edit := range edits {
		for _, hunk := range edit.Hunks {
			facts.Lines += hunk.Added + hunk.Removed
		}
		if edit.Binary && edit.After.IsFile() && edit.Before.ID != edit.After.ID {
			binary = append(binary, edit)
		}
	}
	// One NUL byte in a comment makes git count none of a source file's lines.
	for _, f := range r.contents(ctx, binary) {
		if f.tooLarge {
			facts.TooLarge = append(facts.TooLarge, change.Quote(f.To))
		} else if utf8.Valid(f.new) {
			added := 0
			for range addedLines(f.old, f.new) {
				added++
			}
			removed := lineCount(f.old) - (lineCount(f.new) - added)
			facts.Lines += added + max(removed, 0)
		}
	}
	return facts, nil
}

func lineCount(data []byte) int {
	n := 0
	for range linesOf(data) {
		n++
	}
	return n
}

func (s *scope) decide(facts scopeFacts, sc scene) judgement {
	var j judgement
	touched := map[string]bool{}
	denied := guard(s.Deny)
	for _, f := range sc.Changes {
		pattern, allowed := s.Allow.Find(f.Path)
		switch {
		case len(s.Deny) > 0 && denied(f):
			j.findings = append(j.findings, about(f.Path, "is out of scope", restore(f)+" Denied: "+text.List(s.Deny)+"."))
		case allowed:
			touched[pattern.String()] = true
		case len(s.Allow) > 0:
			j.findings = append(j.findings, about(f.Path, "is out of scope", restore(f)+" Allowed: "+text.List(s.Allow)+"."))
		case s.Allow != nil:
			j.findings = append(j.findings, about(f.Path, "is out of scope: no path is allowed", restore(f)))
		}
	}
	for _, size := range []struct {
		key, noun string
		limit     *int
		n         int
	}{{"max_files", "file", s.MaxFiles, facts.Files}, {"max_lines", "line", s.MaxLines, facts.Lines}} {
		if size.limit != nil && size.n > *size.limit {
			j.findings = append(j.findings, Finding{
				Subject: size.key, Message: fmt.Sprintf("is %d, and the change has %s", *size.limit, text.Count(size.n, size.noun)),
				Fix: fmt.Sprintf("change at most %s, or split the work.", text.Count(*size.limit, size.noun)),
			})
		}
	}
	j.findings = append(j.findings, tooLarge(facts.TooLarge)...)

	patterns := slices.Sorted(maps.Keys(touched))
	for _, pattern := range patterns {
		j.share = append(j.share, "touches "+pattern)
	}
	j.summary = text.Count(len(sc.Changes), "file")
	if len(touched) > 0 {
		j.summary += ", all in " + text.List(patterns)
	}
	return j
}

// tooLarge escalates files, by their quoted paths, that were not read.
func tooLarge(paths []string) []Finding {
	var found []Finding
	for _, path := range paths {
		found = append(found, Finding{
			Status: Escalated, Subject: path, Path: path,
			Message: fmt.Sprintf("was not read: the changed files are past the limit of %d MiB", maxRead>>20),
		})
	}
	return found
}
