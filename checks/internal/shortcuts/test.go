package shortcuts

import (
	"crypto/sha256"
	"iter"
	"maps"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A test is what is kept of one version of a test, to compare with another.
type test struct {
	file         int
	path         string
	line         int
	scope, name  string // scope names the block that holds it
	body         string // a digest that layout and comments do not alter
	words        vocabulary
	table        vocabulary // the names and values in the rows that its heading gives it
	calls        vocabulary // those of its words that it calls, makes or reaches into
	values       vocabulary // the strings and numbers that it gives and expects
	restraints   []restraint
	labels       []string
	hasSubtests  bool
	setsUp       bool // a helper: it makes something for tests to use
	expectsError bool
	tally
	expectations map[string]string // a digest of the values in each assertion, by its shape
}

// A tally counts what a test does, its subtests included.
type tally struct {
	actions    int // calls, and names in assertions: zero for a test that does nothing
	assertions int // that can fail
	inert      int // assertions that cannot
	prints     int
	asserters  []string // the names of the assertions that can fail; "" for a library's
	handoffs   []handoff
	weak       int // assertions that nearly any result meets
	escapes    int // ways to end, or to go on, without failing
	cases      int // rows of a table, less the first
}

func (t *tally) add(other tally) {
	t.actions += other.actions
	t.assertions += other.assertions
	t.inert += other.inert
	t.prints += other.prints
	t.asserters = append(t.asserters, other.asserters...)
	t.handoffs = append(t.handoffs, other.handoffs...)
	t.weak += other.weak
	t.escapes += other.escapes
	t.cases += other.cases
}

func (t *test) has(word string) bool { return t.words.has(word) || t.table.has(word) }

func (t *test) runs() bool {
	return !slices.ContainsFunc(t.restraints, func(r restraint) bool { return r.certain })
}

// tableWords returns the words in the heading of a test that takes its cases from a table there.
func (o *outline) tableWords(b block, owned iter.Seq[int]) vocabulary {
	var words []string
	inTable := false
	for i := range owned {
		if i >= b.body {
			break
		}
		inTable = inTable || o.oneOf(i, "parametrize", "expand", "each", "for", "ValueSource", "CsvSource", "case", "test_case", "InlineData", "TestCase", "DataRow")
		if inTable && (o.is(i, word) || o.is(i, literal)) {
			o.use(stringCost)
			words = append(words, o.token(i))
		}
	}
	return o.keepWords(words)
}

// testsAndHelpers returns the file's tests and its helpers, each in order.
func (o *outline) testsAndHelpers() (tests, helpers []*test) {
	functions := o.helpers()
	all := slices.Concat(functions, slices.DeleteFunc(slices.Clone(o.blocks), func(b block) bool { return !b.isTest }))
	if len(all) == 0 {
		return nil, nil
	}
	o.findInert(all)
	for _, f := range functions {
		o.keep(findingCost)
		h := o.summariseFunction(f)
		h.setsUp = h.setsUp || o.isSetUp(f.name) || strings.Contains(o.span(f.start, min(f.body, f.start+reach)), "()")
		helpers = append(helpers, h)
	}
	if len(all) > len(functions) {
		tests = o.tests()
	}
	return tests, helpers
}

func (o *outline) summariseFunction(f block) *test {
	return o.summarise(f, func(yield func(int) bool) {
		for i := f.start; i <= f.end; i++ {
			if !yield(i) {
				return
			}
		}
	})
}

func (o *outline) tests() []*test {
	all := make([]*test, len(o.blocks))
	var tests []*test
	labelled := o.findLabels()
	ofFile := o.keepRestraints(o.restraints)
	for i, b := range o.blocks {
		t := &test{name: o.keepText(b.name)}
		if b.isTest {
			t = o.summarise(b, o.owned(i))
		}
		inherited, labels := ofFile, labelled[-1]
		if b.parent >= 0 {
			inherited, labels, t.scope = all[b.parent].restraints, all[b.parent].labels, all[b.parent].name
		}
		t.restraints = slices.Concat(o.keepRestraints(b.restraints), inherited[:min(len(inherited), maxRestraints)])
		t.labels = slices.Concat(labelled[i], labels)
		o.keep(findingCost + len(t.labels)*stringCost + len(t.restraints)*matchCost + len(t.scope))
		if all[i] = t; b.isTest {
			tests = append(tests, t)
		}
	}
	for i, b := range slices.Backward(o.blocks) {
		if b.parent >= 0 {
			parent := all[b.parent]
			o.keep(2 * stringCost * (len(all[i].asserters) + len(all[i].handoffs)))
			parent.add(all[i].tally)
			parent.body = digest(parent.body + all[i].body)
			parent.hasSubtests = true
		}
	}
	return tests
}

func (o *outline) keepRestraints(restraints []restraint) []restraint {
	kept := slices.Clone(restraints[:min(len(restraints), maxRestraints)])
	for i, r := range kept {
		o.keep(matchCost + len(r.reason))
		kept[i].key = o.keepText(r.key)
	}
	return kept
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return string(sum[:])
}

func (o *outline) summarise(b block, tokens iter.Seq[int]) *test {
	t := &test{file: o.file, path: o.path, line: o.tokens[b.start].line, name: o.keepText(b.name), expectations: map[string]string{}}
	var body strings.Builder
	words, asserters, handoffs := map[string]bool{}, map[string]bool{}, map[handoff]int{}
	calls, values := map[string]bool{}, map[string]bool{}
	lastCall := 0
	for i := range tokens {
		code := o.token(i)
		if code == "," && o.oneOf(i-1, "}", "]", ")") && o.oneOf(o.mate(i-1)-1, ",", "[", "{") && !o.oneOf(i+1, "}", "]", ")") ||
			i < b.body && o.oneOf(i, "InlineData", "TestCase", "DataRow") {
			t.cases++
		}
		if i <= b.body || o.is(i, newline) || o.oneOf(i, ";", ",", "(", ")", "{", "}") {
			continue
		}
		body.WriteString(code + " ")
		if o.is(i, symbol) {
			continue
		}
		if !words[code] {
			words[code] = true
			o.use(wordCost)
		}
		if !o.is(i, word) || isNumber(code) {
			values[code] = values[code] || !o.isMessage(i)
			continue
		}
		calls[code] = calls[code] || o.isCalled(i) && !printing.MatchString(code)
		if o.token(i+1) == "(" && !idleCall.MatchString(code) && !tidiesUp.MatchString(code) {
			lastCall = i
		}
		o.count(t, i)
		if o.isAssertion(i) {
			if o.countAssertion(t, i) {
				asserters[o.asserter(i)] = true
			}
		} else if h, ok := o.handoffAt(i); ok && !o.inert[i] && !o.isAssertionLibrary(i) {
			handoffs[h] = max(i, o.mate(i+1))
		}
	}
	t.body, t.words = digest(body.String()), o.keepWords(slices.Collect(maps.Keys(words)))
	for name := range asserters {
		t.asserters = append(t.asserters, o.keepText(name))
	}
	for h, end := range handoffs {
		h.name, h.isLast = o.keepText(h.name), end >= lastCall
		t.handoffs = append(t.handoffs, h)
	}
	t.table = o.tableWords(b, tokens)
	t.calls = o.keepSome(t.words, func(w string) bool { return calls[w] })
	t.values = o.keepSome(newVocabulary(slices.Concat(t.words, t.table)), func(w string) bool { return values[w] || t.table.has(w) && (w[0] == '"' || isNumber(w)) })
	return t
}

// isCalled holds for a function that is called, a type that is made, and a class whose member is called.
// An instance of a type is left out, since it has a local name.
func (o *outline) isCalled(i int) bool {
	name := o.token(i)
	return o.oneOf(i+1, "(", "!") && o.token(i+2) != "=" || o.span(i+1, i+2) == "::" || o.token(i-1) == "new" ||
		'A' <= name[0] && name[0] <= 'Z' && (o.oneOf(i+1, "{", ".", "<") || o.token(i-1) == "<") || o.token(i+1) == "{" && o.oneOf(i-1, "&", "=")
}

// isMessage holds for a string that only explains: a docstring, or what a test says when it fails.
func (o *outline) isMessage(i int) bool {
	call := o.within(i) - 1
	return o.is(i, literal) && (o.indented && call < -1 && o.oneOf(i-1, "\n", ",") || o.oneOf(call, "Fatal", "Fatalf", "Errorf", "Logf") || o.span(call-2, call) == "t.Error")
}

// asserter names the function that the assertion at token i calls, if that may be a helper.
func (o *outline) asserter(i int) string {
	if root := o.chainStart(i); o.token(i+1) == "." || root < i && !o.oneOf(root, "self", "this") {
		return ""
	}
	return o.token(i)
}

func (o *outline) count(t *test, i int) {
	code := o.token(i)
	switch {
	case weakAssertion.MatchString(code):
		t.weak++
	case printing.MatchString(code):
		t.prints++
	case o.oneOf(i, "catch", "except", "recover", "catch_unwind", "runCatching", "suppress", "AssertionError", "AssertionFailedError"),
		code == "return" && o.oneOf(i+1, ";", "}", "\n"):
		t.escapes++
	case code == "return" && !o.oneOf(i+1, "expect", "assert"), code == "yield":
		t.setsUp = true
	}
	t.expectsError = t.expectsError || o.oneOf(i+1, "(", "<", "{", ".", ":") && expectsError.MatchString(code) ||
		code == "err" && o.span(i+1, i+3) == "==nil" || code == "Error" && o.oneOf(i-2, "assert", "require")
	if !idleWords[code] {
		t.actions++
	}
}

var tidiesUp = lazy.Regexp(`^_*(?i:tear_?down|clean_?up|close|stop|cancel|restore|reset)`)

var printing = lazy.Regexp(`(?i)^(logf?|e?print(f|ln)?|console|writeline|warn(ing)?|dbg|skipf?)$`)

// countAssertion reports whether the assertion at token i can fail.
func (o *outline) countAssertion(t *test, i int) bool {
	if o.inert[i] || o.alwaysHolds(i) {
		t.inert++
		return false
	}
	t.assertions++
	t.weak += o.alternatives(i)
	shape, values := o.expectation(i)
	if t.expectations[shape] == "" {
		o.keep(matchCost + 2*len(shape))
	}
	t.expectations[shape] = digest(t.expectations[shape] + values)
	return true
}

// idleWords are all that a test needs in order to do nothing, or to assert what is always so.
var idleWords = map[string]bool{
	"pass": true, "return": true, "true": true, "True": true, "None": true, "Ok": true, "_": true, "t": true, "self": true,
	"Log": true, "Parallel": true, "Helper": true, "assert": true, "assertTrue": true, "expect": true, "toBe": true, "toBeTruthy": true,
}

func isNumber(code string) bool { return code != "" && '0' <= code[0] && code[0] <= '9' }
