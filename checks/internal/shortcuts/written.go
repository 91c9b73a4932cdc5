package shortcuts

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Written is a test as its source shows it, in a file that the change adds or edits.
type Written struct {
	Path string
	Line int
	Name string

	New     bool // the base has no test of that name
	Edited  bool // it is new, or its code differs
	CanFail bool // it has an assertion that can fail
	Prints  bool
	Gained  int // assertions that can fail, compared with the base; below zero if it lost some

	scope string
	name  *regexp.Regexp
}

// WrittenTests lists the tests of the changed files, as the head has them. A file that does not fit has none.
func WrittenTests(files []File) []Written {
	base, head, memory := newSide(), newSide(), &allowance{}
	for i, f := range files {
		var was, now *version
		if memory.attempt(func() { was, now = readVersions(i, f, memory) }) {
			base.add(was, memory)
			head.add(now, memory)
		}
	}
	head.resolveHelpers()
	type identity struct{ scope, name string }
	before := map[identity][]*test{}
	for _, t := range base.tests {
		before[identity{t.scope, t.name}] = append(before[identity{t.scope, t.name}], t)
	}
	var all []Written
	for _, t := range head.tests {
		namesakes := before[identity{t.scope, t.name}]
		w := Written{
			Path: t.path, Line: t.line, Name: t.name, scope: t.scope, name: reportedName(t.name),
			New: len(namesakes) == 0, Edited: true, CanFail: head.canFail(t), Prints: t.prints > 0, Gained: t.assertions,
		}
		for i, was := range namesakes {
			if i == 0 || was.file == t.file {
				w.Edited, w.Gained = was.body != t.body || !slices.Equal(was.table, t.table), t.assertions-was.assertions
			}
		}
		all = append(all, w)
	}
	return all
}

// placeholder matches what a runner replaces in the name of a test that has a table.
var placeholder = lazily(`%[a-z#]|\$\{[^}]*\}|\$[\w.]+`)

// reportedName matches a test's name within its id in a report. Go writes underscores for spaces.
func reportedName(name string) *regexp.Regexp {
	parts := placeholder.Split(strings.TrimSpace(name), -1)
	if strings.Join(parts, "") == "" {
		return nil
	}
	for i, part := range parts {
		parts[i] = strings.NewReplacer(" ", "[ _]", `\\`, `\\?`).Replace(regexp.QuoteMeta(part))
	}
	pattern, _ := regexp.Compile(`(?s)(?:^|[ ./:>+])` + strings.Join(parts, ".*") + `($|[/\[(#])`) // a name that cannot be one matches nothing
	return pattern
}

// FindWritten returns the test that a report calls by this id: of those that fit, the innermost and closest.
func FindWritten(tests []Written, id string) (found *Written) {
	var best [3]int
	for i, t := range tests {
		if t.name == nil {
			continue
		}
		at := t.name.FindStringIndex(id)
		if at == nil {
			continue
		}
		score := [3]int{at[1], len(t.Name), 0}
		for _, hint := range []string{t.scope, subject(t.Path), path.Dir(t.Path)} {
			if hint != "" && strings.Contains(id, hint) {
				score[2]++
			}
		}
		if found == nil || slices.Compare(score[:], best[:]) > 0 {
			found, best = &tests[i], score
		}
	}
	return found
}
