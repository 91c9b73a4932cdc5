package text

import (
	"slices"
	"testing"

	"exitcheck/text/lazy"
)

// Expressions are compiled when they are first used, so an upgrade of the rule set is tried here.
func TestEveryRuleCanRun(t *testing.T) {
	if n := len(rules().Rules); n < 200 {
		t.Fatalf("only %d rules were read", n)
	}
	for _, r := range rules().Rules {
		expressions := []*lazy.Expression{r.Regex, r.Path}
		for _, a := range r.Allowlists {
			expressions = slices.Concat(expressions, a.Paths, a.Regexes)
		}
		for _, e := range expressions {
			if e != nil {
				e.Compiled()
			}
		}
		if len(r.Keywords) == 0 {
			t.Errorf("%s has no keyword, so it never runs", r.ID)
		}
	}
}
