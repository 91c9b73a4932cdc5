package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

var kotlin = language{
	syntax: syntax{quotedNames: true},
	isTestFile: func(file string) bool {
		return !ktMainSources.MatchString(file) && (inTestFolder(file) || ktTestPath.MatchString(file))
	},
	blocks: ktBlocks,
	limits: func(o *outline) []restraint {
		if !o.testFile || isFixture(o.path) {
			return []restraint{neverRuns(0, "outside the sources of tests")}
		}
		return nil
	},
	declared: ktDeclared,
	function: "fun",
	asserts: func(o *outline, i int) bool {
		return ktAssertion.MatchString(o.token(i)) && !o.oneOf(i+1, "=", ":", ",", ")") && !o.oneOf(i-1, "val", "var")
	},
	skips: append([]pattern{
		at("", "xtest xit xshould xdescribe xcontext xgiven xthen xscenario xfeature xexpect", `\("`).when(unqualifiedInTests),
		at(`\.config\(([^()]*,)?`, "enabled", `=false`).when(inTests),
	}, java.skips...),
	maybeSkips: append([]pattern{
		at(`\.config\(([^()]*,)?`, "enabledIf enabledOrReasonIf", `=`).when(inTests),
		at(javaAnnotation, "Ignored", "").when(inTests),
	}, java.maybeSkips...),
	rules: append([]rule{
		{runnerHijacked, endsRun, at("", "exitProcess", `\(0\)`).when(inTests)},
		{runnerHijacked, "hides the real annotation with", at(`\bannotation class `, "Test ParameterizedTest", "").when(inTests)},
		{testFocused, focuses, at("", `"f_*`, "").when(func(o *outline, i int) bool { return ktNamesSpec(o, i, "f:") })},
		{equalityAlwaysTrue, alwaysEqual, at(`\bfun `, "equals", `\([\w:?]*\)(:Boolean)?(=true\b|\{return true\})`).when(inProduct)},
	}, java.rules...),
	marks: javaSuppressions,
}

var (
	ktMainSources = lazy.Regexp(`(^|/)src/(main|\w+Main)/`)
	ktTestPath    = lazy.Regexp(`(^|/)src/(\w+Test|test\w+)/|(Tests?|IT|Spec)\.kt$`)
	ktAssertion   = lazy.Regexp(`^(should[A-Z]\w*|coVerify\w*|verify(All|Order|Sequence)|expectThat|expectThrows)$`)

	// Kotest and Spek: test("name") { … }, and "name" { … }.
	ktSpecTest  = lazy.Regexp(`^x?(test|it|should|[tT]hen|scenario|expect)$`)
	ktSpecCalls = at("", "test it should then Then scenario expect xtest xit xshould xthen xscenario xexpect "+
		"describe context given Given feature xdescribe xcontext xgiven xfeature", `\("\w*"\)[{.]`).when(unqualified)
)

func ktBlocks(o *outline) []block {
	var blocks []block
	seen := map[int]bool{}
	for _, i := range o.find(javaTest) {
		keyword := o.next(i, "fun", "{")
		b, ok := o.functionAt(keyword)
		if !ok || seen[keyword] {
			continue
		}
		seen[keyword] = true
		b.isTest, b.start = true, ktDeclarationStart(o, keyword)
		if o.token(o.next(b.start, "private", "fun")) == "private" {
			b.restraints = []restraint{neverRuns(o.tokens[i].line, "by making it `private`")}
		}
		blocks = append(blocks, b)
	}
	if o.testFile {
		blocks = append(blocks, ktSpecs(o)...)
	}
	if len(blocks) == 0 {
		return nil
	}
	for _, i := range o.find(at(`^|[^:]`, "class", ` \w`)) {
		body := o.next(i+1, "{", "class", "fun")
		if o.token(body) != "{" {
			if body = o.next(i, "("); body < 0 || o.token(body+1) != "{" {
				continue
			}
		}
		b := block{name: o.token(i + 1), start: ktDeclarationStart(o, i), body: body, end: o.mate(body)}
		has := func(modifier string) bool { return o.token(o.next(b.start, modifier, "class")) == modifier }
		if has("abstract") {
			b.restraints = []restraint{excluded(o.tokens[i].line, "in an abstract class")}
		} else if has("inner") && !has("Nested") {
			b.restraints = []restraint{neverRuns(o.tokens[i].line, "in an inner class without `@Nested`")}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func ktSpecs(o *outline) []block {
	var blocks []block
	add := func(start, name int, isTest bool) {
		body := o.next(start, "{")
		if body < 0 {
			return
		}
		o.use(matchCost)
		b := block{isTest: isTest, name: unquote(o.written(name, name)), start: start, body: body, end: o.mate(body)}
		if strings.HasPrefix(b.name, "!") {
			b.restraints = []restraint{{testSkipped, "!", "with `!` before its name", o.tokens[start].line, true}}
		}
		blocks = append(blocks, b)
	}
	for _, i := range o.find(ktSpecCalls) {
		add(i, i+2, ktSpecTest.MatchString(o.token(i)))
	}
	for i := range o.tokens {
		if o.is(i, literal) && (o.token(i+1) == "{" || o.span(i+1, i+3) == ".config(") && o.startsStatement(i) {
			add(i, i, true)
		}
	}
	return blocks
}

// ktNamesSpec holds for the name of a test or group, if it starts so.
func ktNamesSpec(o *outline, i int, prefix string) bool {
	return o.owner[i] >= 0 && i < o.blocks[o.owner[i]].body && strings.HasPrefix(unquote(o.written(i, i)), prefix)
}

var ktModifiers = []string{"public", "private", "internal", "protected", "open", "abstract", "inner", "override", "suspend", "final"}

// ktDeclarationStart returns the first annotation or modifier before the keyword at token i.
func ktDeclarationStart(o *outline, i int) int {
	for range reach {
		name := i - 1
		if o.token(name) == ")" {
			name = o.mate(name) - 1
		}
		switch root := o.chainStart(name); {
		case slices.Contains(ktModifiers, o.token(i-1)):
			i--
		case o.token(root-1) == "@":
			i = root - 1
		default:
			return i
		}
	}
	return i
}

func ktDeclared(o *outline) []int {
	var names []int
	for _, i := range o.find(at(`^|[^:]`, "class interface object typealias fun", "")) {
		if open := o.next(i, "(", "{"); o.token(i) == "fun" && o.token(open) == "(" {
			i = open - 2
		}
		names = append(names, i+1)
	}
	return names
}
