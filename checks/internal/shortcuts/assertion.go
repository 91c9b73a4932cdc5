package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

var (
	assertsByName = lazy.Regexp(`^((debug_|prop_)?assert|Assert)|Assert$`)
	// These only look like assertions: a type, a constructor, a group, a skip.
	assertsNothing = lazy.Regexp(`^Assert\w*(Error|Exception|Scope)\b|^\w+\.(New|Pass|Ignore|Inconclusive|Skip\w*|Multiple|EnterMultipleScope|assert\w+|fail)\b`)
	// A comparison whose result nothing uses can only be an assertion.
	comparesByName = lazy.Regexp(`(?i)^(not_?)?((deep|strict|deepStrict)?equals?|ok|true|false|nil|len|empty|zero|contains|(no)?error(is|as)?|throws|rejects|match)$`)
	// The libraries' own assertions, which look at nothing but their arguments.
	plainAssertion = lazy.Regexp(`(?i)^(debug_)?(assert_?)?(to|is|are)?(be)?(not_?)?(ok|true|truthy|false|falsy|that|eq|ne|(deep|strict|deepStrict)?equal(s|to)?|same|null|none|nil|defined|)$`)
	assertsTruth   = lazy.Regexp(`(?i)^(debug_)?(assert)?(to|is)?(be)?(ok|true|truthy|false|falsy|that)$|^(debug_)?assert$`)
	negatingWord   = lazy.Regexp(`(?i)not|false|falsy|null|none|nil|_ne$`)
	weakAssertion  = lazy.Regexp(`^(toBeDefined|toBeTruthy|toBeFalsy|toBeCloseTo|anything|assertNotNull|isNotNull|assertIsNotNone|assertAlmostEqual|approx|` +
		`NotNil|NotEmpty|InDelta|is_ok|is_some|NotNull|IsNotNull|NotBeNull|shouldNotBeNull)$`)
)

// mustBeCalled matches the matchers that check nothing if they are only named.
var mustBeCalled = lazy.Regexp(`^(to[A-Z]|assert_)`)

// isAssertion reports whether the word at token i is one that fails a test.
func (o *outline) isAssertion(i int) bool {
	name, isMember := o.token(i), o.token(i-1) == "."
	switch {
	case name == "throw" || name == "raise" || name == "panic" && o.rawBackticks:
		// Without a condition, this is a stand-in that acts out a failure.
		return strings.Contains(o.span(i, i+4), "Assert") || o.followsCondition(i)
	case name == "assert" && !o.oneOf(i+1, ".", ":", "=", ",", ")"):
		return true
	case o.token(i-1) == o.function && i > 0 || o.lacksMatcher(i):
		return false
	case o.rawBackticks && o.token(i+1) == "." && !o.oneOf(i+3, "(", ".", "["): // a value, such as assert.AnError
		return false
	case o.asserts != nil && o.asserts(o, i):
		return true
	case !o.oneOf(i+1, "(", ".", "!", "<", "{"):
		return isMember && strings.HasPrefix(name, "assert_") && o.oneOf(i+1, "\n", "")
	case assertsByName.MatchString(name):
		return !assertsNothing.MatchString(o.span(i, i+2))
	case o.oneOf(i, "expect", "Expect", "verify", "fail", "panic", "unreachable", "expectTypeOf") && !isMember:
		return true
	}
	return o.token(i+1) == "(" && (isMember && o.oneOf(i, "raises", "warns", "fail") ||
		comparesByName.MatchString(name) && o.token(i+2) != ")" && o.isStatement(i) && !o.isAssertionLibrary(i))
}

// isAssertionLibrary holds for the Equal of assert.Equal, which is counted at its first word, and for the error of log.error.
func (o *outline) isAssertionLibrary(i int) bool {
	root := o.chainStart(i)
	return root < i && (o.isAssertion(root) || idleCall.MatchString(o.token(i-2)) || strings.EqualFold(o.token(i), "error"))
}

// lacksMatcher holds for expect(x), assertThat(x) and x.Should() with nothing after them, which check nothing.
func (o *outline) lacksMatcher(i int) bool {
	if o.token(i+1) != "(" || o.oneOf(o.callEnd(i)+1, ".", "{") {
		return false
	}
	return o.oneOf(i, "expect", "Expect") && o.token(i-1) != "." && !o.indented ||
		o.token(i) == "assertThat" && o.next(i+2, ",") < 0 || o.span(i, i+2) == "Should()"
}

// followsCondition reports whether an `if` governs the statement that starts at token i.
func (o *outline) followsCondition(i int) bool {
	first, _ := o.lineAround(i - 2)
	return o.oneOf(i-1, "{", ")", ":", "\n") && (o.oneOf(first, "if") || o.oneOf(first+1, "if", "elif") ||
		o.token(o.mate(i-2)-1) == "if" || o.token(o.mate(i-1)-1) == "if")
}

// An assertion is a chain of calls such as expect(a).toBe(b), or a keyword and its expression.
type assertion struct {
	verb     string // the last name in the chain
	negated  bool
	operands []stretch
	last     int
}

func (o *outline) assertionAt(i int) assertion {
	a := assertion{verb: o.token(i), last: i}
	if a.verb == "assert" && o.assertIsKeyword {
		a.last = o.statementEnd(i)
		a.operands = o.split(stretch{i + 1, a.last}, ",", ";", ":")[:1]
		return a
	}
chain:
	for j := i + 1; j < i+reach; j = a.last + 1 {
		switch {
		case o.token(j) == "." && o.is(j+1, word):
			a.negated = a.negated != negatingWord.MatchString(a.verb)
			a.verb, a.last = o.token(j+1), j+1
		case o.token(j) == "!" && o.lifetimes:
			a.last = j
		case o.token(j) == "(" && o.tokens[j].line == o.tokens[j-1].line:
			a.last = o.mate(j)
			a.operands = append(a.operands, o.split(stretch{j + 1, a.last - 1}, ",")...)
		default:
			break chain
		}
	}
	a.negated = a.negated != negatingWord.MatchString(a.verb)
	a.operands = slices.DeleteFunc(a.operands, func(s stretch) bool { return s.last < s.first || o.rawBackticks && o.codeOf(s) == "t" })
	return a
}

// alwaysHolds reports whether the assertion at token i passes whatever the code under test does.
func (o *outline) alwaysHolds(i int) bool {
	a := o.assertionAt(i)
	if o.is(a.last, word) && mustBeCalled.MatchString(a.verb) && !o.oneOf(a.last+1, "<", "`") && !o.is(a.last+1, literal) {
		return true
	}
	hasSubject := o.token(i-1) == "." && !o.oneOf(i-2, "self", "this", "t", "s", "Assert", "Assertions")
	if hasSubject || len(a.operands) == 0 || a.last >= i+reach || !plainAssertion.MatchString(a.verb) {
		return false
	}
	first := a.operands[0]
	isConstant := func(s stretch) bool { return o.isConstant(s) || o.truth(s) != unknown }
	switch isThat := strings.HasSuffix(a.verb, "That"); {
	case assertsTruth.MatchString(a.verb) && (!isThat || len(a.operands) == 1):
		if len(a.operands) > 1 && o.is(first.first, literal) {
			first = a.operands[1] // JUnit 4 takes the message first
		}
		return o.truth(first) == truthOf(!a.negated)
	case isThat:
		return o.isConstant(first)
	case len(a.operands) == 1:
		return o.isConstant(first)
	}
	second := a.operands[1]
	if len(a.operands) > 2 && o.is(first.first, literal) && !isConstant(a.operands[2]) {
		first = a.operands[2]
	}
	same := o.isSame(first, second) || o.oneOf(second.first, "true", "false") && isConstant(second) && o.truth(first) == o.truth(second)
	return same && !a.negated || !same && a.negated && o.isConstant(first) && o.isConstant(second)
}

// alternatives counts the ways in which the assertion at token i may be met, beyond the first.
func (o *outline) alternatives(i int) int {
	if open := o.within(i); o.rawBackticks && open == i-3 {
		first, _ := o.lineAround(open)
		return len(o.split(stretch{first, open - 1}, "&&")) - 1
	}
	count := 0
	for _, operand := range o.assertionAt(i).operands {
		count += len(o.split(o.unwrap(operand), "or", "||")) - 1
	}
	return count
}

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
