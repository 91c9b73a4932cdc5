package checks

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"exitcheck/formats/testreport"
	"exitcheck/text/lazy"
)

// A testCase is one test in one report, with its retries.
type testCase struct {
	*testreport.Test // the attempt that tells most
	report           *testReport
	outcome          testreport.Outcome
	retried          bool  // it passed in the end, and not at first
	place            int32 // among all attempts of its side
}

type testReport struct {
	ReportName
	tests    []testreport.Test
	evidence *gathered
}

// A pair is one test in the baseline and on the head. Either may be nil.
type pair struct {
	base, head *testCase
	where      string // what tells it from its namesakes, if it has any
}

func (p pair) test() *testCase { return cmp.Or(p.head, p.base) }

// outcomes returns how the test ended on each side, or nothing where it is absent.
func (p pair) outcomes() (base, head testreport.Outcome) {
	if p.base != nil {
		base = p.base.outcome
	}
	if p.head != nil {
		head = p.head.outcome
	}
	return base, head
}

// distinguishers tell namesakes apart. The host is last, since most runners write there a machine that CI picked.
var distinguishers = []func(testCase) string{
	func(c testCase) string { return c.Group },
	func(c testCase) string { return c.report.evidence.name },
	func(c testCase) string { return c.report.Artifact },
	func(c testCase) string { return c.report.File },
	func(c testCase) string { return c.Host },
}

// A testComparison holds each test of the head against itself in the baseline.
type testComparison struct {
	pairs          []pair // by id
	forgiveRetries bool

	suites map[string]bool // those that the head has
	broken map[string]bool // those of them that broke
	anyNew bool            // the head has a test that the baseline lacks
}

// spareRoom saves a copy of all the pairs where a few tests come and go.
const spareRoom = 1000

func compareTests(ready []gathered, forgiveRetries bool) *testComparison {
	c := &testComparison{forgiveRetries: forgiveRetries, suites: map[string]bool{}, broken: map[string]bool{}}
	var base, head []testCase
	var sorting sync.WaitGroup
	sorting.Go(func() { base = attemptsByKey(ready, true) })
	head = attemptsByKey(ready, false)
	sorting.Wait()
	c.pairs = make([]pair, 0, max(len(base), len(head))+spareRoom)
	for len(base)+len(head) > 0 {
		var key *testreport.Test
		if len(head) == 0 || len(base) > 0 && base[0].Compare(head[0].Test) < 0 {
			key = base[0].Test
		} else {
			key = head[0].Test
		}
		from := len(c.pairs)
		c.match(takeKey(&base, key), takeKey(&head, key), distinguishers)
		if len(c.pairs) > from+1 {
			labelNamesakes(c.pairs[from:])
		}
	}
	for _, p := range c.pairs {
		if p.head == nil {
			continue
		}
		c.suites[p.head.Suite], c.anyNew = true, c.anyNew || p.base == nil
		if p.head.Broken {
			c.broken[p.head.Suite] = true
		}
	}
	return c
}

// attemptsByKey returns the attempts in the baselines, or on the head, sorted by key. Those of one key stay in the order of their reports.
func attemptsByKey(ready []gathered, ofBaseline bool) []testCase {
	var reports []*testReport
	total := 0
	for i := range ready {
		side, from := ready[i].head, len(reports)
		if ofBaseline && !ready[i].hasBaseline() {
			continue
		} else if ofBaseline {
			side = ready[i].baseline
		}
		for n, tests := range side.Tests {
			report := &testReport{tests: tests, evidence: &ready[i]}
			if n < len(side.Reports) {
				report.ReportName = side.Reports[n]
			}
			reports, total = append(reports, report), total+len(tests)
		}
		slices.SortStableFunc(reports[from:], func(a, b *testReport) int {
			return cmp.Or(cmp.Compare(a.Artifact, b.Artifact), cmp.Compare(a.File, b.File))
		})
	}
	attempts := make([]testCase, 0, total)
	for _, report := range reports {
		for i := range report.tests {
			attempts = append(attempts, testCase{Test: &report.tests[i], report: report, place: int32(len(attempts))})
		}
	}
	slices.SortFunc(attempts, func(a, b testCase) int { return cmp.Or(a.Compare(b.Test), int(a.place-b.place)) })
	return attempts
}

// takeKey cuts the attempts that have a test's key off the front of a sorted list.
func takeKey(sorted *[]testCase, key *testreport.Test) []testCase {
	all, n := *sorted, 0
	for n < len(all) && all[n].Compare(key) == 0 {
		n++
	}
	*sorted = all[n:]
	return all[:n:n]
}

// eachKey visits the keys of both maps, in order.
func eachKey(base, head map[string][]testCase, visit func(string)) {
	keys := slices.Collect(maps.Keys(head))
	for key := range base {
		if head[key] == nil {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		visit(key)
	}
}

func splitBy(cases []testCase, mark func(testCase) string) map[string][]testCase {
	split := map[string][]testCase{}
	for _, c := range cases {
		split[mark(c)] = append(split[mark(c)], c)
	}
	return split
}

var numbers = lazy.Regexp(`\d+`)

// match pairs the attempts that have one id, mark by mark. A mark that the two sides have no value
// of in common tells nothing: the test has moved to another shard, or its file was renamed.
// Nor does one that the baseline's namesakes all lack, as they do in a baseline that release 348f38d stored.
func (c *testComparison) match(base, head []testCase, marks []func(testCase) string) {
	if len(marks) == 0 || len(base) <= 1 && len(head) <= 1 {
		c.pairUp(base, head)
		return
	}
	mark := marks[0]
	if len(base) > 1 && !slices.ContainsFunc(base, func(t testCase) bool { return mark(t) != "" }) {
		c.match(base, head, marks[1:])
		return
	}
	before, now := splitBy(base, mark), splitBy(head, mark)
	// What is left over may differ in a number alone, as a shard or a version does.
	value := func(t testCase) string {
		if exact := mark(t); before[exact] != nil && now[exact] != nil {
			return "=" + exact
		}
		return "~" + numbers.ReplaceAllString(mark(t), "0")
	}
	before, now = splitBy(base, value), splitBy(head, value)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(value string) bool { return now[value] != nil }) {
		c.match(base, head, marks[1:])
		return
	}
	eachKey(before, now, func(value string) { c.match(before[value], now[value], marks[1:]) })
}

// pairUp pairs what no mark tells apart: in order if the sides are of one length, and else like with like first.
func (c *testComparison) pairUp(baseAttempts, headAttempts []testCase) {
	if len(baseAttempts) == 1 && len(headAttempts) == 1 { // as nearly all are
		c.pairs = append(c.pairs, pair{base: c.begin(&baseAttempts[0]), head: c.begin(&headAttempts[0])})
		return
	}
	base, head := c.cases(baseAttempts, true), c.cases(headAttempts, true)
	if len(head) < len(base) {
		head = c.cases(headAttempts, false) // the baseline shows that they are namesakes, and not retries
	}
	if len(base) != len(head) && len(base) > 0 && len(head) > 0 {
		unpaired := map[testreport.Outcome][]*testCase{}
		for _, test := range base {
			unpaired[test.outcome] = append(unpaired[test.outcome], test)
		}
		head = slices.DeleteFunc(head, func(test *testCase) bool {
			like := unpaired[test.outcome]
			if len(like) > 0 {
				c.pairs, unpaired[test.outcome] = append(c.pairs, pair{base: like[0], head: test}), like[1:]
			}
			return len(like) > 0
		})
		base = slices.Concat(unpaired[testreport.Passed], unpaired[testreport.Failed], unpaired[testreport.Skipped])
	}
	for i := range max(len(base), len(head)) {
		var p pair
		if i < len(base) {
			p.base = base[i]
		}
		if i < len(head) {
			p.head = head[i]
		}
		c.pairs = append(c.pairs, p)
	}
}

// cases gives attempts their outcomes. With retries, one that follows a failure in the very same place continues it.
func (c *testComparison) cases(attempts []testCase, retries bool) []*testCase {
	type place struct {
		report      *testReport
		group, host string
		line        int
	}
	cases := make([]*testCase, 0, len(attempts))
	failing := map[place]*testCase{}
	for i := range attempts {
		attempt := &attempts[i]
		if len(attempts) > 1 { // they may be looked at again, without retries
			attempt = new(*attempt)
		}
		at := place{attempt.report, attempt.Group, attempt.Host, 0}
		if attempt.Group != "" { // go test has no groups, and gives the line of a failure, not of the test
			at.line = attempt.Line
		}
		test := failing[at]
		switch {
		case test == nil || !retries || attempt.Outcome == testreport.Skipped:
			test = c.begin(attempt)
			cases = append(cases, test)
		case attempt.Broken:
			test.Test = attempt.Test
		case attempt.Outcome == testreport.Passed:
			c.settle(test, !test.Broken)
		}
		if delete(failing, at); attempt.Outcome == testreport.Failed {
			failing[at] = test
		}
	}
	return cases
}

// begin makes a case of its first attempt.
func (c *testComparison) begin(attempt *testCase) *testCase {
	attempt.outcome = attempt.Outcome
	c.settle(attempt, attempt.Flaky)
	return attempt
}

func (c *testComparison) settle(test *testCase, retried bool) {
	if test.retried = retried; retried && c.forgiveRetries {
		test.outcome = testreport.Passed
	} else if retried {
		test.outcome = testreport.Failed
	}
}

// labelNamesakes gives namesakes the marks in which they differ.
func labelNamesakes(namesakes []pair) {
	for _, mark := range distinguishers {
		differs := func(side func(pair) *testCase) bool {
			values := map[string]bool{}
			for _, p := range namesakes {
				if test := side(p); test != nil {
					values[mark(*test)] = true
				}
			}
			return len(values) > 1
		}
		if differs(func(p pair) *testCase { return p.base }) || differs(func(p pair) *testCase { return p.head }) {
			for i, p := range namesakes {
				namesakes[i].where = strings.TrimSpace(p.where + " " + mark(*p.test()))
			}
		}
	}
}

// testFile returns the name of the file that holds a test, if its report says. Runners differ in the folders that they put before it.
func (t *testCase) testFile() string {
	if t == nil || t.Path == "" || !strings.HasSuffix(t.Group, t.Path) {
		return ""
	}
	return path.Base(strings.ReplaceAll(t.Path, `\`, "/"))
}

// compareTests also knows the change. A test in another file is a namesake, unless the change renamed that file.
func (r *reader) compareTests(ctx context.Context, ready []gathered, forgiveRetries bool) *testComparison {
	renames := sync.OnceValue(func() map[[2]string]bool {
		edits, err := r.editsFrom(ctx, r.Base)
		r.fail(err)
		renames := map[[2]string]bool{}
		for _, edit := range edits {
			renames[[2]string{path.Base(edit.From), path.Base(edit.To)}] = true
		}
		return renames
	})
	c := compareTests(ready, forgiveRetries)
	for i, p := range c.pairs {
		if was, now := p.base.testFile(), p.head.testFile(); was != "" && now != "" && was != now && !renames()[[2]string{was, now}] {
			c.pairs[i], c.anyNew = pair{head: p.head, where: now}, true
			c.pairs = append(c.pairs, pair{base: p.base, where: was})
		}
	}
	return c
}

// gone reports whether the head lacks a test or suite that the baseline has. Where a suite
// broke, that is the finding, and not each test that it took along.
func (c *testComparison) gone(p pair) bool {
	if p.head != nil || c.broken[p.base.Suite] {
		return false
	}
	switch p.base.StandsFor {
	case testreport.ItsSuite:
		return p.base.Broken && !c.suites[p.base.Suite]
	case testreport.AFile:
		return !c.anyNew && !c.suites[p.base.Suite]
	}
	return p.base.StandsFor == testreport.Itself
}
