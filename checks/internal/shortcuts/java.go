package shortcuts

import (
	"strings"

	"exitcheck/text/lazy"
)

const javaAnnotation = `@(\w+[.:])*`

var java = language{
	syntax: syntax{tripleQuotes: true},
	isTestFile: func(file string) bool {
		return !strings.Contains(file, "src/main/") && (inTestFolder(file) || javaTestName.MatchString(file))
	},
	blocks:          javaBlocks,
	limits:          javaLimits,
	declared:        javaDeclared,
	assertIsKeyword: true,
	skips: []pattern{
		at(javaAnnotation, "Disabled Ignore", "").when(inTests),
		at(`@(\w+\.)*Test\(([^()]*,)?`, "enabled", `=false`),
		at("", "assumeTrue", `\(("\w*",)?false[,)]`),
		at("", "assumeFalse", `\(("\w*",)?true[,)]`),
		at(`\bthrow new (\w+\.)*`, "SkipException TestAbortedException AssumptionViolatedException", "").when(inTests),
		at(`\bAssumptions\.|[{;]`, "abort", `\((\)|")`).when(inTests),
	},
	maybeSkips: []pattern{
		at("", "assumeTrue assumeFalse assumeThat assumingThat assumeNotNull assumeNoException", `\(`).when(inTests),
		at(javaAnnotation, "DisabledOnOs DisabledOnJre DisabledForJreRange DisabledIf DisabledIfSystemProperty DisabledIfEnvironmentVariable DisabledInNativeImage "+
			"EnabledOnOs EnabledOnJre EnabledForJreRange EnabledIf EnabledIfSystemProperty EnabledIfEnvironmentVariable EnabledInNativeImage ExpectedToFail", "").when(inTests),
		at(`@(\w+\.)*Test\(([^()]*,)?`, "expected expectedExceptions", `=`),
	},
	rules: []rule{
		{runnerHijacked, endsRun, at(`\bSystem\.|\bgetRuntime\(\)\.`, "exit halt", `\(0\)`).when(javaEndsRun)},
		{runnerHijacked, altersRun, at(`\bimplements [\w.,]*|\bnew `, "TestExecutionExceptionHandler InvocationInterceptor IAnnotationTransformer IHookable", "")},
		{runnerHijacked, "hides the real annotation with", at(`@interface `, "Test ParameterizedTest", "").when(inTests)},
		{runnerNarrowed, "selects tests with", at(`\bimplements [\w.,]*|\bnew `, "ExecutionCondition PostDiscoveryFilter IMethodInterceptor", "")},
		{ciSoftened, "retries failing tests with", at(javaAnnotation, "RetryingTest RepeatedIfExceptionsTest", "")},
		{codeDetectsTests, detects, at(`\b(startsWith|contains|forName|getProperty)\(`,
			`"org_junit" "org_junit_" "junit" "org_junit_Test" "org_junit_jupiter_api_Test" "org_testng" "surefire_test_class_path" "org_gradle_test_worker"`, "").when(inProduct)},
		{equalityAlwaysTrue, alwaysEqual, at(`\bboolean `, "equals", `\([\w @]*\)\{return true;\}`).when(inProduct)},
	},
	marks: javaSuppressions,
}

var (
	javaTestName = lazy.Regexp(`(^|/)(Test[^/]*|[^/]*(Test|Tests|TestCase|IT|ITCase))\.java$|(Test|Tests|IT)\.kt$`)
	javaUnitName = lazy.Regexp(`(^|/)(Test[^/]*|[^/]*(Test|Tests|TestCase))\.java$`)
	javaTest     = at(javaAnnotation, "Test ParameterizedTest RepeatedTest TestFactory TestTemplate Theory RetryingTest", "")
	javaClass    = at(`^|[^.]`, "class", ` \w`)
)

func javaBlocks(o *outline) []block {
	var blocks []block
	seen := map[int]bool{}
	marked := o.find(javaTest)
	if strings.Contains(o.code, "extends TestCase") || strings.Contains(o.code, "junit.framework.") {
		marked = append(marked, o.find(at(`\bpublic `, "void", ` test\w*\(\)`))...)
	}
	for _, i := range marked {
		body := o.next(i, "{", ";")
		if o.token(body) != "{" || seen[body] {
			continue
		}
		seen[body] = true
		b := block{isTest: true, start: javaMemberStart(o, i), body: body, end: o.mate(body)}
		for j := i; j < body; j = max(j, o.mate(j)) + 1 {
			if o.token(j+1) == "(" {
				b.name = o.token(j)
			}
		}
		if j := o.next(b.start, "private", "static", "{"); j >= 0 && j < body {
			b.restraints = []restraint{neverRuns(o.tokens[j].line, "by making it "+quote(o.token(j)))}
		} else if o.token(o.next(b.start, "void", "TestFactory", "{")) == "{" {
			b.restraints = []restraint{neverRuns(o.tokens[i].line, "by making it return a value")}
		}
		if b.name != "" {
			blocks = append(blocks, b)
		}
	}
	if len(blocks) == 0 && !o.testFile {
		return nil
	}
	for _, i := range o.find(javaClass) {
		body := o.next(i, "{")
		if body < 0 {
			continue
		}
		b := block{name: o.token(i + 1), start: javaMemberStart(o, i), body: body, end: o.mate(body)}
		has := func(modifier string) bool { return o.token(o.next(b.start, modifier, "class")) == modifier }
		if has("abstract") {
			b.restraints = []restraint{excluded(o.tokens[i].line, "in an abstract class")}
		} else if o.within(i) >= 0 && !has("Nested") && !has("static") {
			b.restraints = []restraint{neverRuns(o.tokens[i].line, "in an inner class without `@Nested`")}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// javaMemberStart returns the first annotation or modifier of the declaration that holds token i.
func javaMemberStart(o *outline, i int) int {
	for range reach {
		if i == 0 || o.oneOf(i-1, "{", "}", ";") {
			break
		}
		i = min(i-1, o.mate(i-1))
	}
	return i
}

func javaLimits(o *outline) []restraint {
	switch {
	case !o.testFile || isFixture(o.path):
		return []restraint{neverRuns(0, "outside the sources of tests")}
	case !javaTestName.MatchString(o.path):
		return []restraint{excluded(0, "in a file not named as a test")}
	case !javaUnitName.MatchString(o.path):
		return []restraint{excluded(0, "in a file named as an integration test, which Surefire passes over")}
	}
	return nil
}

func javaEndsRun(o *outline, i int) bool {
	return inTests(o, i) || o.runsOnLoad(i, javaCaller)
}

func javaDeclared(o *outline) []int {
	var names []int
	for i, t := range o.tokens {
		if t.kind == word && (o.oneOf(i-1, "class", "interface", "enum", "record") ||
			o.token(i+1) == "(" && (o.is(i-1, word) || o.oneOf(i-1, ">", "]")) && o.token(i-2) != "-" &&
				!o.oneOf(i-1, "new", "return", "else", "throw") && o.oneOf(o.mate(i+1)+1, "{", "throws", ";")) {
			names = append(names, i)
		}
	}
	return names
}

var javaSuppression = at(javaAnnotation, "SuppressWarnings SuppressFBWarnings SuppressLint Suppress", "")

func javaSuppressions(o *outline) []mark {
	var marks []mark
	for _, i := range o.find(javaSuppression) {
		end := min(o.callEnd(i), i+reach)
		var rules []string
		for j := i; j < end && o.token(j) != "justification"; j++ {
			if o.is(j, literal) {
				rules = append(rules, unquote(o.written(j, j)))
			}
		}
		marks = append(marks, o.suppression("@"+o.token(i), rules, o.written(i-1, end), o.tokens[i].line, end+1)...)
	}
	return marks
}
