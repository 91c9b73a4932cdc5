package checks

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"exitcheck/change"
	"exitcheck/formats/testreport"
	"exitcheck/text/lazy"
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
		if test.outcome == testreport.Failed {
			found, line := placeOf(*test.Test, byName)
			fact.Path, fact.Line = change.Quote(found), line
		}
		return fact
	}
}

// mention matches a file and a line, as stack traces and compilers write them.
var mention = lazy.Regexp(`([^\s"'():\[\]]+\.\w+)(?::|:line |", line |\()(\d{1,9})\b`)

// placeOf returns where in the repository a test failed. That is the place which the report
// gives, or else one that the message names: the first in a test's file, or else the first.
func placeOf(test testreport.Test, byName func() map[string][]string) (file string, line int) {
	if test.Path != "" {
		named := strings.ReplaceAll(test.Path, `\`, "/")
		if !strings.Contains(named, "/") {
			named = test.Suite + "/" + named
		}
		if file = closest(byName()[path.Base(named)], named); file != "" && test.Line > 0 {
			return file, test.Line
		}
	}
	given := file
	for _, match := range mention.FindAllStringSubmatch(strings.ReplaceAll(test.Message, `\`, "/"), -1) {
		named := path.Clean(match[1])
		// A library's file may have the name of one here, so one path must end with the whole of the other.
		candidates := slices.DeleteFunc(slices.Clone(byName()[path.Base(named)]), func(c string) bool {
			return !strings.HasSuffix("/"+c, "/"+named) && (!strings.HasSuffix(named, "/"+c) || inLibrary.MatchString(named))
		})
		if !strings.Contains(named, "/") {
			named = folderOf(test.Suite) + "/" + named
		}
		found := closest(candidates, named)
		if isTest := found == given || given == "" && usualTests.Match(found); found != "" && (isTest || file == "") {
			file = found
			if line, _ = strconv.Atoi(match[2]); isTest { // nine digits always fit
				break
			}
		}
	}
	return file, line
}

var inLibrary = lazy.Regexp(`(^|/)(node_modules|site-packages|vendor|gems|pkg/mod|\.cargo|rustc)/`)

// folderOf turns a Go package, or a class with its package, into the end of a folder's path.
func folderOf(suite string) string {
	if strings.Contains(suite, "/") {
		return suite
	}
	return path.Dir(strings.ReplaceAll(suite, ".", "/"))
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
