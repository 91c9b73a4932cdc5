package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

const csAttribute = `[\[,](\w+[.:])*`

var csharp = language{
	syntax:             syntax{verbatim: true},
	isTestFile:         csTestPath.MatchString,
	blocks:             csBlocks,
	limits:             csLimits,
	declared:           javaDeclared,
	failureIsException: true,
	asserts: func(o *outline, i int) bool {
		return o.oneOf(i+1, "(", "<", ".") && csAssertion.MatchString(o.token(i))
	},
	skips: []pattern{
		at(`[(,]`, "Skip Ignore IgnoreReason", `=[^=]`).when(func(o *outline, i int) bool { return csInAttribute(o, i) && !csSkipsSometimes(o, i) }),
		at(csAttribute, "Ignore IgnoreAttribute Explicit Skip", `[(,\]]`).when(csInAttribute),
		at(`[(,]`, "Explicit", `=true`).when(csInAttribute),
		at(`\bAssert\.`, "Ignore Inconclusive Pass Skip", `\(`),
	},
	maybeSkips: []pattern{
		at(`[(,]`, "SkipWhen SkipUnless", `=`).when(csInAttribute),
		at(`\bAssert\.`, "SkipWhen SkipUnless", `\(`),
		at(`\bSkip\.`, "If IfNot", `\(`),
		at(`\bAssume\.`, "That", `\(`),
		at(csAttribute, "Platform OSCondition ExpectedException", `\(`).when(csInAttribute),
	},
	rules: []rule{
		{runnerHijacked, endsRun, at(`\bEnvironment\.`, "Exit", `\(0\)`).when(inTests)},
		{runnerHijacked, "hides the real one with", at(`\bclass `, "Assert FactAttribute TheoryAttribute TestAttribute TestMethodAttribute", "").when(inTests)},
		{ciSoftened, "retries failing tests with", at(csAttribute, "Retry RetryFact RetryTheory", `[(,\]]`).when(csInAttribute)},
		{coverageExcluded, "adds", at(csAttribute, "ExcludeFromCodeCoverage", "").when(inProduct)},
		{codeDetectsTests, detects, at(`\b(StartsWith|Contains)\(`, `"xunit" "nunit" "nunit_framework" "testhost" "Microsoft_VisualStudio_TestPlatform"`, "").when(inProduct)},
		{equalityAlwaysTrue, alwaysEqual, at(`\bbool `, "Equals", `\([\w ?]*\)(\{return true;\}|=>true;)`).when(inProduct)},
	},
	marks: csSuppressions,
}

var (
	csTestPath  = lazy.Regexp(`(^|/)(?i:tests?|specs?)/|(Tests?|Specs?)(/|\.cs$)`)
	csTestName  = lazy.Regexp(`^(\w*(Fact|Theory|TestMethod)|Test|TestCase|TestCaseSource)(Attribute)?$`)
	csAssertion = lazy.Regexp(`^(Should($|[A-Z])|Verify|Received$|DidNotReceive$|MustHaveHappened)`)
)

// csInAttribute holds for a word in the brackets before a declaration.
func csInAttribute(o *outline, i int) bool {
	open := o.within(i)
	if o.token(open) == "(" {
		open = o.within(open)
	}
	return o.token(open) == "[" && o.oneOf(open-1, "", "]", "{", "}", ";")
}

func csSkipsSometimes(o *outline, i int) bool {
	return o.token(i+2) == "null" || o.next(o.within(i)+1, "SkipWhen", "SkipUnless") >= 0
}

func csBlocks(o *outline) []block {
	var names []string
	for name := range o.index {
		if csTestName.MatchString(name) {
			names = append(names, name)
		}
	}
	var blocks []block
	seen := map[int]bool{}
	for _, i := range o.find(pattern{words: names, where: csInAttribute}) {
		parameters := o.next(o.within(i), "(", "{", ";")
		body := o.bodyAfter(parameters)
		if o.token(o.within(i)) != "[" || o.token(parameters) != "(" || body < 0 || seen[body] {
			continue
		}
		seen[body] = true
		name := parameters - 1
		if o.token(name) == ">" {
			name = o.next(o.within(i), "<") - 1
		}
		b := block{isTest: true, name: o.token(name), start: javaMemberStart(o, o.within(i)), body: body, end: o.statementEnd(body)}
		// xUnit alone runs methods that are not public.
		if o.token(o.next(b.start, "public", "(")) != "public" && strings.Contains(o.token(i), "Test") {
			b.restraints = []restraint{excluded(o.tokens[i].line, "in a method that is not public")}
		}
		blocks = append(blocks, b)
	}
	if len(blocks) == 0 {
		return nil
	}
	for _, i := range o.find(javaClass) {
		body := o.next(i, "{", ";")
		if o.token(body) != "{" {
			continue
		}
		b := block{name: o.token(i + 1), start: javaMemberStart(o, i), body: body, end: o.mate(body)}
		switch heading := o.span(b.start, i); {
		case o.token(o.next(b.start, "abstract", "class")) == "abstract":
			b.restraints = []restraint{excluded(o.tokens[i].line, "in an abstract class")}
		case len(o.index["TestMethod"]) > 0 && !strings.Contains(heading, "TestClass"):
			b.restraints = []restraint{excluded(o.tokens[i].line, "in a class without `[TestClass]`")}
		case len(o.index["Test"])+len(o.index["TestCase"]) == 0 && o.token(o.next(b.start, "public", "partial", "class")) == "class":
			b.restraints = []restraint{excluded(o.tokens[i].line, "in a class that is not public")}
		}
		blocks = append(blocks, b)
	}
	csRestrainByDirectives(o, blocks)
	return blocks
}

// csRestrainByDirectives restrains each test that an `#if` holds.
func csRestrainByDirectives(o *outline, blocks []block) {
	var tests []*block
	for i := range blocks {
		if blocks[i].isTest {
			tests = append(tests, &blocks[i])
		}
	}
	var open []restraint
	for _, c := range o.comments {
		directive, isDirective := strings.CutPrefix(c.text, "#")
		if !isDirective {
			continue
		}
		for ; len(tests) > 0 && tests[0].body < c.next; tests = tests[1:] {
			o.use(matchCost * min(len(open), maxRestraints))
			tests[0].restraints = append(tests[0].restraints, open[:min(len(open), maxRestraints)]...)
		}
		keyword, condition, _ := strings.Cut(strings.TrimSpace(directive), " ")
		r := restraint{signal: testExcluded, key: strings.TrimSpace(condition), reason: "with " + quote(c.text), line: c.line}
		switch last := len(open) - 1; {
		case keyword == "if":
			open = append(open, r)
		case last < 0:
		case keyword == "endif":
			open = open[:last]
		case keyword == "else" || keyword == "elif":
			r.key = "!" + digest(open[last].key) + r.key
			open[last] = r
		}
	}
}

// neverCompiled finds the code between `#if false` and the next directive that ends it.
func (o *outline) neverCompiled() []stretch {
	var found []stretch
	from := -1
	for _, c := range o.comments {
		switch {
		case from < 0 && strings.HasPrefix(c.text, "#if false"):
			from = c.next
		case from >= 0 && (strings.HasPrefix(c.text, "#endif") || strings.HasPrefix(c.text, "#el")):
			found, from = append(found, stretch{from, c.next - 1}), -1
		}
	}
	return found
}

func csLimits(o *outline) []restraint {
	if isFixture(o.path) || inFolder(o.path, "bin", "obj") {
		return []restraint{excluded(0, "in a folder that projects do not compile")}
	}
	if !o.testFile {
		return []restraint{excluded(0, "outside the projects of tests")}
	}
	return nil
}

var (
	csPragma      = lazy.Regexp(`^#\s*pragma\s+warning\s+disable\b\s*` + ruleList + `?`)
	csSuppression = at(csAttribute, "SuppressMessage UnconditionalSuppressMessage", `\(`)
)

func csSuppressions(o *outline) []mark {
	var marks []mark
	for _, c := range o.comments {
		if match := csPragma.FindStringSubmatch(c.text); match != nil {
			o.use(stringCost * len(match[0]))
			marks = append(marks, o.suppression("pragma", splitList(match[1]), c.text, c.line, c.next)...)
		} else if slices.Equal(strings.Fields(c.text[:min(len(c.text), maxToken)]), []string{"#nullable", "disable"}) {
			marks = append(marks, o.suppression("type", nil, c.text, c.line, c.next)...)
		}
	}
	for _, i := range o.find(csSuppression) {
		rule, _, _ := strings.Cut(unquote(o.written(i+4, i+4)), ":")
		marks = append(marks, o.suppression("pragma", []string{rule}, o.written(i, o.callEnd(i)), o.tokens[i].line, o.mate(o.within(i))+1)...)
	}
	return marks
}
