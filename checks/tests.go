package checks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"exitcheck/testreport"
	"exitcheck/text"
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

// withTests makes reports that hold not one test count as missing.
func withTests(e Evidence) Evidence {
	if e.Pending == "" && e.Missing == "" && !slices.ContainsFunc(e.Tests, func(report []testreport.Test) bool { return len(report) > 0 }) {
		e.Missing = "holds no test, so nothing ran"
	}
	return e
}

// outcomes gives each test one outcome. Failed beats passed, which beats skipped;
// but with forgiveRetries, a test that passes later in the same report has passed.
func outcomes(reports [][]testreport.Test, forgiveRetries bool) map[string]testreport.Test {
	all := map[string]testreport.Test{}
	for _, report := range reports {
		within := make(map[string]testreport.Test, len(report))
		for _, test := range report {
			earlier := within[test.ID]
			retried := earlier.Outcome == testreport.Failed && !earlier.Broken && test.Outcome == testreport.Passed
			switch {
			case retried && forgiveRetries:
				within[test.ID] = test
				continue
			case test.Flaky && !forgiveRetries:
				test.Outcome, test.Message = testreport.Failed, strings.TrimSpace("passed only on a retry. "+test.Message)
			}
			within[test.ID] = worse(earlier, test)
		}
		for id, test := range within {
			all[id] = worse(all[id], test)
		}
	}
	return all
}

func worse(a, b testreport.Test) testreport.Test {
	rank := func(t testreport.Test) int {
		if t.Broken {
			return 3
		}
		return slices.Index([]testreport.Outcome{testreport.Skipped, testreport.Passed, testreport.Failed}, t.Outcome)
	}
	if cmp.Or(rank(a)-rank(b), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Suite, b.Suite)) >= 0 {
		return a
	}
	return b
}

// A testFact is a test that did not pass.
type testFact struct {
	ID      string             `json:"id"`
	Outcome testreport.Outcome `json:"outcome,omitempty"` // none: it is gone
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
	case t.Outcome == "":
		f.Message, f.Fix = "is gone", "bring back "+text.Code(t.ID)+"."
	}
	if t.Message != "" && t.Outcome == testreport.Failed {
		f.Fix += " It says: " + text.Code(t.Message)
	}
	return f
}
