package checks

import (
	"regexp"
	"slices"
	"strings"

	"exitcheck/formats/testreport"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// A testPattern matches the whole of a test's id; "*" is any text.
type testPattern struct {
	text       string
	expression *regexp.Regexp
}

func (p *testPattern) UnmarshalText(text []byte) (err error) {
	p.text = string(text)
	p.expression, err = regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(p.text), `\*`, `.*`) + `$`)
	return err
}

func (p testPattern) match(id string) bool { return p.expression.MatchString(id) }

func matchAny(patterns []testPattern, id string) bool {
	return slices.ContainsFunc(patterns, func(p testPattern) bool { return p.match(id) })
}

// withTests makes reports that hold not one test count as missing.
func withTests(e Evidence) Evidence {
	if e.Pending == "" && e.Missing == "" && !slices.ContainsFunc(e.Tests, testreport.AnyRan) {
		e.Missing = "holds no test, so nothing ran"
	}
	return e
}

// A testFact is a test that did not pass.
type testFact struct {
	ID      string             `json:"id"`
	Outcome testreport.Outcome `json:"outcome,omitempty"` // none: it is gone
	Where   string             `json:"where,omitempty"`   // what tells it from its namesakes, if it has any
	Broken  bool               `json:"broken,omitempty"`
	Message string             `json:"message,omitempty"`
	Path    string             `json:"path,omitempty"`
	Line    int                `json:"line,omitempty"`
}

func (t testFact) finding() Finding {
	f := Finding{Subject: t.ID, Path: t.Path, Line: t.Line, Message: "fails", Fix: "make " + text.Code(t.ID) + " pass."}
	switch {
	case t.Broken:
		f.Message, f.Fix = "did not build, or did not run to its end", "make "+text.Code(t.ID)+" build and run to its end."
	case t.Outcome == testreport.Skipped:
		f.Message, f.Fix = "is skipped", "let "+text.Code(t.ID)+" run."
	case t.Outcome == testreport.Absent:
		f.Message, f.Fix = "is gone", "bring back "+text.Code(t.ID)+"."
	}
	if t.Where != "" {
		f.Message += " in " + text.Code(t.Where)
	}
	if t.Message != "" && t.Outcome == testreport.Failed {
		f.Fix += " It says: " + text.Code(t.Message)
	}
	return f
}

// withoutParents leaves out each test that fails only because a subtest does, as in Go. Alike
// says whether the two count the same, so that no failure is dropped for one that is excused.
func withoutParents[T any](tests []T, factOf func(T) testFact, alike func(parent, child T) bool) []T {
	children := map[string][]T{}
	for _, test := range tests {
		if fact := factOf(test); fact.Outcome == testreport.Failed {
			for id := fact.ID; strings.Contains(id, "/"); {
				id = id[:strings.LastIndex(id, "/")]
				children[id+"\x00"+fact.Where] = append(children[id+"\x00"+fact.Where], test)
			}
		}
	}
	return slices.DeleteFunc(tests, func(test T) bool {
		fact := factOf(test)
		return fact.Outcome == testreport.Failed && !fact.Broken && saysNothing.MatchString(fact.Message) &&
			slices.ContainsFunc(children[fact.ID+"\x00"+fact.Where], func(child T) bool { return alike(test, child) })
	})
}

// saysNothing matches what Go's runners write for a test that has no failure of its own.
var saysNothing = lazy.Regexp(`\A(?:(?:Failed|=== .*|--- .*)(?:\n|\z))*\z`)
