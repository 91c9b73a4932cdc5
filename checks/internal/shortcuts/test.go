package shortcuts

import (
	"crypto/sha256"
	"iter"
	"slices"
	"strings"
)

// A test is what is kept of one version of a test, to compare with another.
type test struct {
	file        int
	path        string
	line        int
	scope, name string // scope names the block that holds it
	body        string // a digest that layout and comments do not alter
	words       vocabulary
	table       vocabulary // the names and values in the rows that its heading gives it
	restraints  []restraint
	hasSubtests bool
	tally
	expectations map[string]string // a digest of the values in each assertion, by its shape
}

// A tally counts what a test does, its subtests included.
type tally struct {
	actions    int // calls, and names in assertions: zero for a test that does nothing
	assertions int
	weak       int // assertions that nearly any result meets
	escapes    int // ways to end, or to go on, without failing
	cases      int // rows of a table, less the first
}

func (t *tally) add(other tally) {
	t.actions += other.actions
	t.assertions += other.assertions
	t.weak += other.weak
	t.escapes += other.escapes
	t.cases += other.cases
}

func (t *test) runs() bool {
	return !slices.ContainsFunc(t.restraints, func(r restraint) bool { return r.certain })
}

var weakAssertion = lazily(`^(toBeDefined|toBeTruthy|toBeFalsy|toBeCloseTo|anything|assertNotNull|isNotNull|assertIsNotNone|assertAlmostEqual|approx|NotNil|NotEmpty|InDelta|is_ok|is_some)$`)

func (o *outline) isAssertion(i int) bool {
	name := o.token(i)
	switch {
	case o.lacksMatcher(i):
		return false
	case strings.HasPrefix(name, "assert"), strings.HasPrefix(name, "debug_assert"):
		return true
	case o.token(i-1) != ".":
		return o.oneOf(i, "expect", "Expect", "require", "verify", "fail", "panic", "expectTypeOf") && o.oneOf(i+1, "(", ".", "!", "<") &&
			(name != "require" || o.rawBackticks)
	case o.rawBackticks:
		return o.oneOf(i, "Fatal", "Fatalf", "Error", "Errorf", "Fail", "FailNow") && !o.oneOf(i-2, "fmt", "err") || o.oneOf(i, "Equal", "NoError") && o.oneOf(i-2, "s", "suite")
	case o.scripted:
		return o.oneOf(i, "expect", "should") || o.token(i-2) == "t" && !o.oneOf(i, "plan", "test", "after", "teardown", "end", "mock")
	}
	return o.oneOf(i, "raises", "warns", "fail")
}

// lacksMatcher holds for expect(x) and assertThat(x) with nothing after them, which check nothing.
func (o *outline) lacksMatcher(i int) bool {
	if o.token(i+1) != "(" || o.token(o.callEnd(i)+1) == "." {
		return false
	}
	return o.oneOf(i, "expect", "Expect") && o.token(i-1) != "." && !o.indented || o.token(i) == "assertThat" && o.next(i+2, ",") < 0
}

// tableWords returns the words in the heading of a test that takes its cases from a table there.
func (o *outline) tableWords(b block, owned iter.Seq[int]) vocabulary {
	var words []string
	inTable := false
	for i := range owned {
		if i >= b.body {
			break
		}
		inTable = inTable || o.oneOf(i, "parametrize", "expand", "each", "for", "ValueSource", "CsvSource", "case", "test_case")
		if inTable && (o.is(i, word) || o.is(i, literal)) {
			o.use(stringCost)
			words = append(words, o.token(i))
		}
	}
	return o.keepWords(words)
}

// tests returns the tests in the file, in order.
func (o *outline) tests() []*test {
	if !slices.ContainsFunc(o.blocks, func(b block) bool { return b.isTest }) {
		return nil
	}
	all := make([]*test, len(o.blocks))
	var tests []*test
	ofFile := o.keepRestraints(o.restraints)
	for i, b := range o.blocks {
		t := o.summarise(b, o.owned(i))
		inherited := ofFile
		if b.parent >= 0 {
			inherited, t.scope = all[b.parent].restraints, all[b.parent].name
		}
		t.restraints = slices.Concat(o.keepRestraints(b.restraints), inherited[:min(len(inherited), maxRestraints)])
		o.keep(findingCost + len(t.restraints)*matchCost + len(t.scope))
		if all[i] = t; b.isTest {
			tests = append(tests, t)
		}
	}
	for i, b := range slices.Backward(o.blocks) {
		if b.parent >= 0 {
			parent := all[b.parent]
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

func (o *outline) summarise(b block, owned iter.Seq[int]) *test {
	t := &test{file: o.file, path: o.path, line: o.tokens[b.start].line, name: o.keepText(b.name), expectations: map[string]string{}}
	if !b.isTest {
		return t
	}
	var body strings.Builder
	var words []string
	seen := map[string]bool{}
	for i := range owned {
		code := o.token(i)
		if code == "," && o.oneOf(i-1, "}", "]", ")") && o.oneOf(o.mate(i-1)-1, ",", "[", "{") && !o.oneOf(i+1, "}", "]", ")") {
			t.cases++
		}
		if i <= b.body || o.is(i, newline) || o.oneOf(i, ";", ",", "(", ")", "{", "}") {
			continue
		}
		body.WriteString(code + " ")
		if o.is(i, symbol) {
			continue
		}
		if !seen[code] {
			seen[code], words = true, append(words, code)
			o.use(wordCost)
		}
		if o.is(i, literal) {
			continue
		}
		switch {
		case o.isAssertion(i):
			t.assertions++
			shape, values := o.expectation(i)
			if t.expectations[shape] == "" {
				o.keep(matchCost + 2*len(shape))
			}
			t.expectations[shape] = digest(t.expectations[shape] + values)
		case weakAssertion.MatchString(code), o.makesTautology(i):
			t.weak++
		case o.oneOf(i, "catch", "except", "recover", "catch_unwind", "suppress", "AssertionError", "AssertionFailedError"), code == "return" && o.oneOf(i+1, ";", "}", "\n"):
			t.escapes++
		}
		if !idleWords[code] && !isNumber(code) {
			t.actions++
		}
	}
	t.body, t.words = digest(body.String()), o.keepWords(words)
	t.table = o.tableWords(b, owned)
	return t
}

// makesTautology holds for the constant in `or True`, `true ||` or `&& false`, which decides the whole condition.
func (o *outline) makesTautology(i int) bool {
	beside := func(operator string) bool { return o.span(i-2, i-1) == operator || o.span(i+1, i+2) == operator }
	switch o.token(i) {
	case "True", "true", "1":
		return o.token(i-1) == "or" || o.token(i+1) == "or" && o.token(i-1) == "assert" || o.token(i) == "true" && beside("||")
	case "false":
		return beside("&&")
	}
	return false
}

// idleWords are all that a test needs in order to do nothing, or to assert what is always so.
var idleWords = map[string]bool{
	"pass": true, "return": true, "true": true, "True": true, "None": true, "Ok": true, "_": true, "t": true, "self": true,
	"Log": true, "Parallel": true, "Helper": true, "assert": true, "assertTrue": true, "expect": true, "toBe": true, "toBeTruthy": true,
}

func isNumber(code string) bool { return code != "" && '0' <= code[0] && code[0] <= '9' }

// expectation splits the assertion at token i into its shape and its values.
func (o *outline) expectation(i int) (shape, values string) {
	first, last := i, i
	for last < i+reach && !o.oneOf(last+1, ";", "\n", "}", "") && (o.tokens[last+1].line == o.tokens[last].line || o.token(last+1) == ".") {
		last = max(last+1, o.mate(last+1))
	}
	// Go states the expectation in the condition above the call that fails the test.
	if open := o.within(i); o.rawBackticks && open == i-3 {
		first, _ = o.lineAround(open)
		last = open
	}
	var shapes, constants strings.Builder
	for j := first; j <= min(last, first+reach/2); j++ {
		switch code := o.token(j); {
		case o.is(j, literal) || isNumber(code) || o.oneOf(j, "true", "false", "True", "False", "not"),
			code == "!" && (o.token(j+1) == "=" || o.oneOf(j-1, "(", "if")):
			constants.WriteString(code + " ")
		case o.is(j, word):
			shapes.WriteString(code + " ")
		}
	}
	return shapes.String(), constants.String()
}
