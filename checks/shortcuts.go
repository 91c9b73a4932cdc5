package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
	"exitcheck/contract"
	"exitcheck/text"
)

func init() { register[shortcutSignals, shortcutFacts]("shortcuts", "Shortcuts") }

// shortcutSignals calls a person when a change weakens what checks it.
type shortcutSignals struct {
	Paths   contract.Patterns `key:"paths"`
	Signals map[string]string `key:"signals" oneof:"escalate warn off"`
}

// shortcutFacts hold each hit with the level that its signal had by default, for a replay to use.
type shortcutFacts struct {
	Hits     []shortcuts.Hit `json:"hits,omitempty"`
	TooLarge []string        `json:"too_large,omitempty"`
	NotRead  map[string]int  `json:"not_read,omitempty"` // how many changed files are in each language that is not read
}

func (s *shortcutSignals) prepare(d *declaration) error {
	return faultsAmong(slices.Sorted(maps.Keys(s.Signals)), func(name string) error {
		if slices.Contains(shortcuts.Names(), name) {
			return nil
		}
		return d.Faultf(name, "unknown signal %q; %s", name, contract.Suggest(name, shortcuts.Names()))
	})
}

func (s *shortcutSignals) describe(d *Description) { d.looksAt(s.Paths) }

func (s *shortcutSignals) project(ctx context.Context, r *reader) (shortcutFacts, error) {
	facts := shortcutFacts{NotRead: map[string]int{}}
	edits, err := r.editsFrom(ctx, r.Base)
	// The whole change is scanned, so that code moved in from elsewhere is not taken for new.
	watched := func(path string) bool { return len(s.Paths) == 0 || s.Paths.Guard(path) }
	movedOut := map[string]bool{}
	for _, edit := range edits {
		movedOut[edit.To] = edit.From != "" && watched(edit.From)
		if language := cmp.Or(shortcuts.UnreadLanguage(edit.To), shortcuts.UnreadLanguage(edit.From)); language != "" && watched(cmp.Or(edit.To, edit.From)) {
			facts.NotRead[language]++
		}
	}
	r.withSources(ctx, func(files []shortcuts.File, tooLarge []string, repository shortcuts.Repository) {
		facts.TooLarge = tooLarge
		facts.Hits = slices.DeleteFunc(shortcuts.Scan(files, repository), func(hit shortcuts.Hit) bool {
			path := change.Unquote(hit.Path)
			return !watched(path) && !movedOut[path]
		})
	})
	return facts, err
}

func (s *shortcutSignals) decide(facts shortcutFacts, _ inputs) assessment {
	j := assessment{summary: "none seen", findings: tooLarge(facts.TooLarge)}
	var unread []string
	for _, language := range slices.Sorted(maps.Keys(facts.NotRead)) {
		unread = append(unread, text.Count(facts.NotRead[language], "changed file")+" in "+language)
	}
	if len(unread) > 0 {
		j.summary = "not read: " + strings.Join(unread, ", ")
		if len(facts.Hits)+len(facts.TooLarge) > 0 {
			j.notes = []string{"Not read: " + strings.Join(unread, ", ") + "."} // findings take the summary's place
		}
	}
	for i := range j.findings {
		j.findings[i].Message = fmt.Sprintf("was not read: the changed source files and settings are past the limit of %d MiB", shortcuts.MaxInput>>20)
	}
	for _, hit := range facts.Hits {
		level, set := s.Signals[hit.Signal]
		if !set {
			level = string(hit.Level)
		}
		f := Finding{Status: Escalated, Subject: hit.Signal, Message: hit.Message, Path: hit.Path, Line: hit.Line, Fix: shortcuts.Fix(hit.Signal)}
		if level == "warn" {
			f.Status = Warned
		}
		if level != "off" {
			j.findings = append(j.findings, f)
		}
	}
	return j
}
