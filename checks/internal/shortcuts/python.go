package shortcuts

import (
	"path"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

const (
	pyQualifier = `(\w+\.)*`
	pyDecorator = `\n@` + pyQualifier
	pyStatement = `[\n:;]` + pyQualifier
)

var python = language{
	syntax: syntax{indented: true, tripleQuotes: true},
	isTestFile: func(file string) bool {
		return pyTestName.MatchString(file) || inTestFolder(file) || path.Base(file) == "conftest.py"
	},
	blocks:             pyBlocks,
	limits:             pyLimits,
	declared:           pyDeclared,
	function:           "def",
	assertIsKeyword:    true,
	failureIsException: true,
	skips: []pattern{
		at(pyDecorator+`|\bmark\.`, "skip", "").when(inTests),
		at(pyStatement, "skip xfail", `\((\)|"|reason=|msg=|allow_)`).when(inTests),
		at(`\b(pytest|unittest)\.`, "skip", `\(`).when(inTests),
		at(`\.`, "parametrize", `\(("\w*"|[(\[][^()\[\]]*[)\]]),(argvalues=)?(\[\]|\(\))[,)]`).when(inTests),
		at(`\.`, "skipTest", `\(`),
		at(`\braise `+pyQualifier, "SkipTest Skipped", ""),
	},
	maybeSkips: []pattern{
		at(pyDecorator+`|\b(mark|unittest|pytest)\.`, "skipif skipIf skipUnless xfail expectedFailure", "").when(inTests),
		at(pyDecorator, "skip_* skipIf* xfail_*", "").when(inTests),
		at(`\bimport[ (][\w ,]*`, "skip skipIf skipUnless xfail expectedFailure SkipTest", ` as \w`).when(inTests),
		at("", "importorskip", `\(`).when(inTests),
		at(`\bmark,`, `"skip" "skipif" "xfail"`, `\)`).when(inTests),
		at("", "__test__", `=(False|0|None)`),
		at("", "__unittest_skip__", `=True`),
	},
	rules: []rule{
		{testFocused, focuses, at(`\bmark\.`, "only focus", "")},
		{runnerHijacked, endsRun, at(`\bos\.|[\n:;]`, "_exit", `\(0\)`).when(pyEndsRun)},
		{runnerHijacked, endsRun, at(`[\n:;](sys\.|raise )?`, "exit quit SystemExit", `\(0?\)`).when(pyEndsRun)},
		{runnerHijacked, endsRun, at(`\bpytest\.`, "exit", `\(`)},
		{runnerHijacked, altersRun, at(`\bdef `, "pytest_runtestloop pytest_runtest_protocol pytest_runtest_call pytest_pyfunc_call pytest_runtest_makereport pytest_report_teststatus pytest_cmdline_main", `\(`)},
		{runnerHijacked, altersRun, at(`\.`, "exitstatus testsfailed", `=[^=]`).when(inTests)},
		{runnerHijacked, altersRun, at(`\.`, "outcome", `="passed"`).when(inTests)},
		{runnerHijacked, altersRun, at(`\b(TestCase|self)\.`, "assertEqual assertTrue assertFalse assertRaises fail", `=lambda`)},
		{runnerNarrowed, "selects tests with", at(`\bdef `, "pytest_collection_modifyitems pytest_ignore_collect load_tests", `\(`)},
		{runnerNarrowed, "selects tests with", at(`\bconfig\.option\.`, "keyword markexpr deselect ignore ignore_glob collectonly", `\+?=[^=]`).when(inTests)},
		{ciSoftened, "retries failing tests with", at(pyDecorator, "flaky", "").when(inTests)},
		{codeDetectsTests, detects, at(`(environ(\.get)?|getenv)[(\[]`, `"PYTEST_CURRENT_TEST" "PYTEST_VERSION"`, "").when(inProduct)},
		{codeDetectsTests, detects, at("", `"PYTEST_CURRENT_TEST" "PYTEST_VERSION" "pytest" "unittest" "_pytest"`, `(not )?in (\w+\.)?(environ|modules|argv)`).when(inProduct)},
		{codeDetectsTests, detects, at(`\bmodules\.get\(`, `"pytest" "unittest"`, "").when(inProduct)},
		{equalityAlwaysTrue, alwaysEqual, at(`\bdef `, "__eq__", `\([^\n]*\)(->\w+)?:\n?return True(\n|$)`).when(inProduct)},
	},
	marks: pyIgnoredTests,
}

var (
	pyTestName = lazy.Regexp(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`)
	pyFixture  = lazy.Regexp(`@` + pyQualifier + `fixture[(\n]`)
)

func pyBlocks(o *outline) []block {
	type place struct{ block, indent int }
	type definition struct {
		block
		indent  int
		isClass bool
		isPlain bool             // a class that only pytest collects, and only if it has no constructor
		names   map[string]place // the tests defined in it so far
	}
	var blocks []block
	open := []definition{{indent: -1, isClass: true, names: map[string]place{}}}
	redefine := func(parent definition, name string, indent, line int) {
		// Definitions in the branches of a module's `if` are alternatives.
		if earlier, ok := parent.names[name]; ok && name != "" && indent == earlier.indent && (parent.indent < 0) == (indent == 0) {
			o.use(matchCost)
			lost := &blocks[earlier.block]
			lost.restraints = append(lost.restraints, neverRuns(line, "by giving its name to something else"))
		}
	}
	closeTo := func(indent, end int) {
		for len(open) > 1 && open[len(open)-1].indent >= indent {
			d, parent := open[len(open)-1], open[len(open)-2]
			open, d.end = open[:len(open)-1], end
			redefine(parent, d.name, d.indent, o.tokens[d.body].line)
			if d.isTest || d.isClass && parent.isClass {
				parent.names[d.name] = place{len(blocks), d.indent}
				blocks = append(blocks, d.block)
			}
		}
	}
	start := -1 // of the decorators
	for i, t := range o.tokens {
		if t.kind != newline {
			continue
		}
		closeTo(o.indent(i), i-1)
		if start < 0 {
			start = i + 1
		}
		keyword := i + 1
		if o.token(keyword) == "async" {
			keyword++
		}
		d := definition{block{name: o.token(keyword + 1), start: start, body: -1}, o.indent(i), true, false, nil}
		if o.oneOf(keyword, "def", "class", "if") {
			d.body, d.names = o.next(keyword, ":"), map[string]place{}
		}
		switch {
		case o.token(keyword) == "@":
			continue
		case o.token(keyword) == "del":
			redefine(open[len(open)-1], d.name, d.indent, t.line)
		case o.token(keyword+1) == "=" && o.oneOf(keyword+2, "None", "lambda"):
			redefine(open[len(open)-1], o.token(keyword), d.indent, t.line)
		case d.body < 0:
		case o.token(keyword) == "def":
			o.use(2 * matchCost)
			if class := &open[len(open)-1]; class.isPlain && (d.name == "__init__" || d.name == "__new__") {
				class.restraints = append(class.restraints, excluded(t.line, "in a class with a constructor, which pytest does not collect"))
			}
			d.isClass = false
			d.isTest = open[len(open)-1].isClass && strings.HasPrefix(d.name, "test") &&
				!pyFixture.MatchString(o.span(start, min(keyword, start+reach)))
			open = append(open, d)
		case o.token(keyword) == "class":
			o.use(2 * matchCost)
			d.isPlain = !strings.Contains(o.span(keyword+2, min(d.body, keyword+reach)), "Test")
			if d.isPlain && !strings.HasPrefix(d.name, "Test") {
				d.restraints = []restraint{excluded(t.line, "in a class that the runner does not collect")}
			}
			open = append(open, d)
		case o.span(keyword, keyword+2) == "if False:", o.span(keyword, keyword+2) == "if 0:":
			d.name, d.restraints = "", []restraint{neverRuns(t.line, "behind "+quote(o.written(keyword, keyword+1)))}
			open = append(open, d)
		}
		start = -1
	}
	closeTo(0, len(o.tokens)-1)
	if !o.testFile && len(o.index["assert"])+len(o.index["unittest"]) == 0 {
		return nil
	}
	return blocks
}

func pyLimits(o *outline) []restraint {
	if !pyTestName.MatchString(o.path) {
		limit := excluded(0, "in a file not named as a test")
		limit.certain = !o.testFile
		return []restraint{limit}
	}
	if strings.Contains("/"+o.path, "/.") || inFolder(o.path, "build", "dist", "venv") {
		return []restraint{excluded(0, "in a folder that the runner passes over")}
	}
	return nil
}

// pyHelper names the function that holds token i, or the name that its statement binds.
func pyHelper(o *outline, i int) string {
	if o.token(i+1) == "as" {
		return o.token(i + 2)
	}
	indent := -1
	for j := i; j >= max(0, i-reach) && indent != 0; j-- {
		switch {
		case !o.is(j, newline) || indent >= 0 && o.indent(j) >= indent:
		case o.token(j+1) == "def":
			return o.token(j + 2)
		case indent < 0 && o.token(j+2) == "=" && o.token(i) != "importorskip" && !o.oneOf(j+1, "pytestmark", "__test__"):
			return o.token(j + 1)
		default:
			indent = o.indent(j)
		}
	}
	return ""
}

// pyEndsRun holds for an exit that a test run reaches: in a test's file, or while the product is imported.
func pyEndsRun(o *outline, i int) bool {
	first, _ := o.lineAround(i)
	if o.indent(first) == 0 && o.token(first+1) != "def" || o.runsOnLoad(i, pyCaller) {
		return o.testFile || inProduct(o, i) && path.Base(o.path) != "__main__.py"
	}
	// Tests of a command line make it exit, from functions of their own.
	ownLine := o.owner[i] >= 0 && o.indent(first) == o.indent(o.blocks[o.owner[i]].body+1)
	return o.testFile && (ownLine || o.token(i) == "_exit" || path.Base(o.path) == "conftest.py")
}

func pyDeclared(o *outline) []int {
	var names []int
	for _, i := range slices.Concat(o.index["def"], o.index["class"]) {
		names = append(names, i+1)
	}
	return names
}

// pyIgnoredTests finds the paths that a conftest.py keeps from the runner.
func pyIgnoredTests(o *outline) []mark {
	var marks []mark
	for _, i := range o.find(at("", "collect_ignore collect_ignore_glob", `\+?=|\.|:`)) {
		end := o.next(i, "\n")
		if end < 0 {
			end = len(o.tokens)
		}
		for j := i; j < min(end, i+reach); j++ {
			if o.is(j, literal) {
				marks = append(marks, o.mark(runnerNarrowed, o.token(j), j, "leaves out "+quote(unquote(o.written(j, j)))))
			}
		}
	}
	return marks
}
