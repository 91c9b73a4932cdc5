package checks

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"exitcheck/change"
	"exitcheck/formats/testreport"
)

// testFacts returns a function that records a test. Runners name a file from
// wherever they ran, and Go by its base name alone; the record has its path in the
// repository, or no place at all.
func (r *reader) testFacts(ctx context.Context) func(pair) testFact {
	byName := sync.OnceValue(func() map[string][]string {
		paths, err := r.paths(ctx, r.Merged)()
		r.fail(err)
		index := map[string][]string{}
		for _, p := range paths {
			index[path.Base(p)] = append(index[path.Base(p)], p)
		}
		return index
	})
	return func(p pair) testFact {
		if hidden := r.hidden(); hidden.hides(p.test()) {
			return hidden.record(p)
		}
		test := p.head
		if test == nil {
			return testFact{ID: p.base.ID, Where: p.where}
		}
		fact := testFact{ID: test.ID, Where: p.where, Outcome: test.outcome, Broken: test.Broken, Message: test.Message}
		if test.outcome == testreport.Failed && test.retried {
			fact.Message = strings.TrimSpace("passed only on a retry. " + test.Message)
		}
		if test.Path == "" || test.outcome != testreport.Failed {
			return fact
		}
		named := strings.ReplaceAll(test.Path, `\`, "/")
		if !strings.Contains(named, "/") {
			named = test.Suite + "/" + named
		}
		if found := closest(byName()[path.Base(named)], named); found != "" {
			fact.Path, fact.Line = change.Quote(found), test.Line
		}
		return fact
	}
}

// closest returns the one candidate that shares the most last segments with name.
func closest(candidates []string, name string) string {
	segments := strings.Split(name, "/")
	for i := range segments {
		suffix := "/" + strings.Join(segments[i:], "/")
		switch found := slices.DeleteFunc(slices.Clone(candidates), func(c string) bool { return !strings.HasSuffix("/"+c, suffix) }); len(found) {
		case 0:
		case 1:
			return found[0]
		default:
			return ""
		}
	}
	return ""
}
