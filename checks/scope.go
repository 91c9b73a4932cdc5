package checks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

func init() { register[scope, scopeFacts]("scope", "Scope") }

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

func (s *scope) describe(d *Description) {
	d.ByPath = true
	d.Paths = []PathSetting{{"allow", s.Allow, false, "it allows only new files"}, {"deny", s.Deny, true, "it denies only new files"}}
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
	files, err := r.editedWithin(ctx, nil)
	for _, f := range files {
		switch name := cmp.Or(f.To, f.From); {
		case f.Binary && slices.Contains(documents, strings.ToLower(path.Ext(name))):
		case f.tooLarge:
			facts.TooLarge = append(facts.TooLarge, change.Quote(name))
		default:
			facts.Lines += changedLines(f)
		}
	}
	return facts, err
}

// changedLines counts added and removed lines. Git counts none in a file that has
// a NUL byte, as UTF-16 does, and takes lines that end in carriage returns for one.
func changedLines(f edited) (lines int) {
	for _, hunk := range f.Hunks {
		lines += hunk.Added + hunk.Removed
	}
	if !f.Binary && !hasLoneReturn(f.old) && !hasLoneReturn(f.new) {
		return lines
	}
	// The reading in which the file has the most lines is the right one.
	most, counted := 0, 0
	for _, r := range f.readings() {
		if n := length(linesOf(r.old)) + length(linesOf(r.new)); n > most && (isText(r.old) || isText(r.new)) {
			most, counted = n, length(r.added())+length(r.removed())
		}
	}
	return max(lines, counted)
}

// documents are binary formats that hold runs of text, such as a picture's metadata.
var documents = strings.Fields(".pdf .ai .eps .psd .png .jpg .jpeg .gif .webp .tif .tiff .ttf .otf .mp3 .mp4 .mov")

// isText reports whether data is all UTF-8, or at least one line in twenty is readable. In compressed data, few are.
func isText(data []byte) bool {
	lines, readable := 0, 0
	for l := range linesOf(data) {
		plain := 0
		for _, b := range l.text {
			if ' ' <= b && b <= '~' || b == '\t' {
				plain++
			}
		}
		if lines++; plain >= 4 && 10*plain >= 8*len(l.text) {
			readable++
		}
	}
	return 20*readable > lines || len(data) > 0 && !bytes.ContainsRune(data, utf8.RuneError)
}

func (s *scope) decide(facts scopeFacts, sc inputs) assessment {
	var j assessment
	touched := map[string]bool{}
	denied := touches(s.Deny)
	for _, f := range sc.Changes {
		pattern, allowed := s.Allow.Find(f.Path)
		switch {
		case len(s.Deny) > 0 && denied(f):
			j.findings = append(j.findings, forbiddenChange(f, "is out of scope", "Denied: "+text.List(s.Deny)+"."))
		case allowed:
			touched[pattern.String()] = true
		case len(s.Allow) > 0:
			j.findings = append(j.findings, forbiddenChange(f, "is out of scope", "Allowed: "+text.List(s.Allow)+"."))
		case s.Allow != nil:
			j.findings = append(j.findings, forbiddenChange(f, "is out of scope: no path is allowed", ""))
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
		j.digested = append(j.digested, "touches "+pattern)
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
			Message: fmt.Sprintf("was not read: the limits are %d MiB for all changed files, and %d million lines in one", maxRead>>20, maxLines/1_000_000),
		})
	}
	return found
}
