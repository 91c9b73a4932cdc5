package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

const (
	jsRunner  = `\b(it|test|specify|describe|context|suite|t|tap|QUnit)`
	jsChain   = jsRunner + `(\.\w+)*\??\.`
	jsIndexed = jsRunner + `(\.\w+)*\[`
	jsEnv     = `\benv(\.|\[)`
)

var javascript = language{
	syntax:     syntax{scripted: true},
	isTestFile: func(file string) bool { return jsTestName.MatchString(file) || inTestFolder(file) },
	blocks:     jsBlocks,
	limits:     jsLimits,
	declared:   jsDeclared,
	function:   "function",
	asserts:    jsAsserts,
	skips: []pattern{
		at(jsChain, "skip todo fixme", `[.("]`).when(jsSkipsAlways),
		at(jsChain, "each for", `\(\[\]\)`).when(inTests),
		at(jsIndexed, `"skip" "todo"`, `\]`).when(inTests),
		at("", "xit xtest xspecify xdescribe xcontext", `[.(]`).when(unqualifiedInTests),
		at(`\b(this|ctx|context)\.`, "skip", `\((\)|")`).when(inTests),
		at("", "skip pending", `\((\)|")`).when(unqualifiedInTests),
		at(`[{,]`, "skip todo", `:(true|")`).when(jsIsOption),
	},
	maybeSkips: []pattern{
		at(jsChain, "skip", "").when(func(o *outline, i int) bool { return inTests(o, i) && !jsSkipsAlways(o, i) }),
		at(jsChain, "skipIf runIf failing fails", "").when(inTests),
		at(`\btest\.`, "fail", `\(`).when(inTests),
		at(`[{,]`, "skip fails", `[:,}]`).when(func(o *outline, i int) bool { return jsIsOption(o, i) && o.token(i+2) != "false" }),
	},
	rules: []rule{
		{testFocused, focuses, at(jsChain, "only", "").when(inTests)},
		{testFocused, focuses, at(jsIndexed, `"only"`, `\]`).when(inTests)},
		{testFocused, focuses, at("", "fit fdescribe", `\("|\.each`).when(unqualifiedInTests)},
		{testFocused, focuses, at(`[{,]`, "only", `:true`).when(jsIsOption)},
		{runnerHijacked, endsRun, at(`\bprocess\.`, "exit reallyExit", `\(0?\)`).when(jsEndsRun)},
		{runnerHijacked, altersRun, at(`\bprocess\.`, "exitCode", `=0`).when(inTests)},
		{runnerHijacked, altersRun, at(`\.(on|once)\("(exit|beforeExit)",[^;]*\bprocess\.`, "exitCode exit", `=0|\(0\)`)},
		{runnerHijacked, altersRun, at(`\b(global|globalThis|window)\.`, "expect it test describe assert", `=(async ?)?(\(|function|\w+=>|new Proxy)`)},
		{runnerHijacked, altersRun, at(`\bassert\.`, "ok equal strictEqual deepEqual deepStrictEqual throws", `=[^=]`)},
		{runnerHijacked, altersRun, at(`\bexpect\.extend\(\{`, "toBe toEqual toStrictEqual toThrow", "")},
		{runnerHijacked, altersRun, at(`\b(const|let|var) `, "it test describe expect", `=\([\w.,]*\)=>(\{\}|null|undefined|true)`).when(inTests)},
		{runnerHijacked, altersRun, at(`\b(const|let|var) `, "expect", `=\([\w.,]*\)=>(\(\{|new Proxy)`).when(inTests)},
		{ciSoftened, "retries failing tests with", at(`[{,]`, "retry retries", `:[1-9]`).when(jsIsOption)},
		{ciSoftened, "retries failing tests with", at(`\bjest\.`, "retryTimes", `\([^0]`)},
		{ciSoftened, "retries failing tests with", at(`\bthis\.`, "retries", `\([^0]`).when(inTests)},
		{codeDetectsTests, detects, at(jsEnv, `JEST_WORKER_ID VITEST VITEST_WORKER_ID VITEST_POOL_ID NODE_TEST_CONTEXT "JEST_WORKER_ID" "VITEST"`, "").when(inProduct)},
		{codeDetectsTests, detects, at(`\b(NODE_ENV|MODE)("\])?===?`, `"test"`, "").when(inProduct)},
		{codeDetectsTests, detects, at(`\btypeof `, "jest vi jasmine", `[!=]=`).when(inProduct)},
	},
}

var (
	jsTestName   = lazy.Regexp(`(^|[/._-])(test|spec|cy|test-d|tst)\.[cm]?[jt]sx?$|(^|/)test-[^/]*$|[sS]etupTests?\.|(jest|vitest)[.-]setup\.`)
	jsSuffix     = lazy.Regexp(`[._-](test|spec|cy|test-d|tst)\.[cm]?[jt]sx?$|(^|/)__tests__/`)
	jsRunnerName = lazy.Regexp(`\.(test|spec)\.[cm]?[jt]sx?$`)
	jsTests      = at("", "it test specify xit xtest xspecify fit", `[.(\[]`)
	jsGroups     = at("", "describe context suite xdescribe xcontext fdescribe", `[.(\[]`)
)

func jsBlocks(o *outline) []block {
	if !o.testFile && len(o.index["expect"])+len(o.index["assert"]) == 0 {
		return nil
	}
	blocks := append(o.deadBranches(), jsUncalledFunctions(o)...)
	for _, i := range o.find(jsTests) {
		if b, ok := jsCall(o, i); ok {
			b.isTest = o.token(i+2) != "describe" && o.token(i+2) != "step"
			blocks = append(blocks, b)
		}
	}
	for _, i := range o.find(jsGroups) {
		if b, ok := jsCall(o, i); ok && o.span(i-2, i-1) != "test." {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

var jsFunctions = []pattern{
	at("", "function", ` \w+\(`),
	at("", "const let var", ` \w+=(async ?)?(function ?\w*\([^()]*\)|\([^()]*\)=>)\{`),
}

// jsUncalledFunctions returns, as groups, the functions that hold tests and that nothing calls or exports.
func jsUncalledFunctions(o *outline) []block {
	var found []block
	tests := o.find(jsTests)
	for _, i := range o.find(jsFunctions...) {
		before, body := i-1, o.next(i, "{")
		if o.token(before) == "async" {
			before--
		}
		if body < 0 || len(o.index[o.token(i+1)]) > 1 || o.oneOf(before, "export", "default", "return", "(", ",", "=", ":", "!") {
			continue
		}
		if next, _ := slices.BinarySearch(tests, body); next < len(tests) && tests[next] < o.mate(body) {
			reason := excluded(o.tokens[i].line, "in a function that the file never calls")
			found = append(found, block{start: i, body: body, end: o.mate(body), restraints: []restraint{reason}})
		}
	}
	return found
}

// jsCall reads a call such as it.skip.each(rows)("name", () => { … }).
func jsCall(o *outline, start int) (block, bool) {
	open := start + 1
chain:
	for range reach / 10 {
		switch {
		case o.token(open) == ".":
			open += 2
		case o.is(open, literal), o.token(open) == "[",
			o.token(open) == "(" && o.oneOf(open-1, "each", "for", "skipIf", "runIf") && o.token(o.mate(open)+1) != ";":
			open = max(open, o.mate(open)) + 1
		case o.token(open) == "<":
			open = max(open, o.next(open, "("))
		default:
			break chain
		}
	}
	comma := o.next(open+1, ",")
	if o.token(open) != "(" || comma < 0 || o.token(start-1) == "function" || o.token(comma+1) == ")" ||
		!o.is(open+1, literal) && o.token(start-1) == "." || o.is(comma+1, literal) {
		return block{}, false
	}
	b := block{name: unquote(o.written(open+1, comma-1)), start: start, body: comma, end: o.mate(open)}
	if guard := o.span(start-4, start-1); guard == "if(false)" || guard == "if(0)" || strings.HasSuffix(guard, "&&") {
		b.restraints = []restraint{excluded(o.tokens[start].line, "behind a condition")}
	}
	for i := comma; i > 0 && i < b.end; i = o.next(max(i, o.mate(i))+1, "{") {
		if o.oneOf(i-1, ">", ")") && o.token(i) == "{" {
			b.body = i
			break
		}
	}
	return b, true
}

func jsAsserts(o *outline, i int) bool {
	if o.token(i-1) != "." {
		return false
	}
	return o.oneOf(i, "expect", "should") || o.token(i-2) == "t" && o.token(i+1) == "(" &&
		!o.oneOf(i, "plan", "test", "before", "after", "teardown", "end", "mock", "pass", "log", "comment", "diagnostic", "skip", "todo")
}

// jsSkipsAlways tells it.skip("name", …) from test.skip(isWindows, "why").
func jsSkipsAlways(o *outline, i int) bool {
	return inTests(o, i) && (o.token(i+1) == "." || o.token(i+1) == "(" && (o.is(i+2, literal) || o.token(i+2) == ")"))
}

// jsIsOption holds for a key in the options of a test or suite, as in test("name", { skip: true }, …).
func jsIsOption(o *outline, i int) bool {
	object := o.within(i)
	return o.owner[i] >= 0 && i < o.blocks[o.owner[i]].body && o.token(object-1) == "," &&
		o.token(o.within(object)) == "("
}

// jsEndsRun holds for an exit in a test, or one that importing the product reaches.
func jsEndsRun(o *outline, i int) bool {
	return inTests(o, i) || inProduct(o, i) && !strings.HasPrefix(o.text, "#!") && o.runsOnLoad(i, jsCaller)
}

func jsLimits(o *outline) []restraint {
	switch {
	case isFixture(o.path):
		return []restraint{neverRuns(0, "in a folder of fixtures")}
	case inFixtureFolder(o.path) || inFolder(aboveSources(o.path), "dist"):
		return []restraint{excluded(0, "in a folder that runners are often told to pass over")}
	case !o.testFile:
		return []restraint{excluded(0, "in a file that the runner does not look for")}
	case !jsSuffix.MatchString(o.path):
		return []restraint{excluded(0, "in a file not named as a test")}
	}
	return nil
}

func jsDeclared(o *outline) []int {
	var names []int
	for _, i := range o.find(at("", "function class const let var interface type enum", "")) {
		if o.within(i) < 0 {
			names = append(names, i+1)
		}
	}
	for i := range o.tokens {
		after := o.mate(i+1) + 1
		if o.token(after) == ":" && o.oneOf(i-1, "{", "}", ";", "async", "static", "public", "protected", "private") {
			after = o.next(after, "{", ";") // past the type of the result
		}
		method := o.token(i+1) == "(" && o.token(after) == "{" || o.span(i+1, i+2) == "=function"
		if method && !o.oneOf(i, "if", "for", "while", "switch", "catch", "function", "constructor") {
			names = append(names, i)
		}
	}
	return names
}
