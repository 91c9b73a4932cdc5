package shortcuts

import (
	"go/build/constraint"
	"path"
	"slices"
	"sort"
	"strings"

	"exitcheck/text/lazy"
)

var golang = language{
	syntax:     syntax{rawBackticks: true},
	isTestFile: func(file string) bool { return strings.HasSuffix(file, "_test.go") },
	blocks:     goBlocks,
	limits:     goLimits,
	declared:   goDeclared,
	function:   "func",
	asserts:    goAsserts,
	skips: []pattern{
		at(`\.`, "Skipf SkipNow", ""),
		at(`\.`, "Skip", "").when(goSkipsTest),
		at("", "Skip XIt PIt XDescribe PDescribe XContext PContext XSpecify PSpecify XWhen PWhen", `\("`).when(unqualifiedInTests),
	},
	maybeSkips: []pattern{
		at(`\bif testing\.`, "Short", `\(\)\{return`).when(inTestBody),
		at("", "skip* Skip*", `\((t|b|tb|\w+\.T\(\))[,)]`).when(inTests),
		at(`\bskip\.`, "If", `\(`),
	},
	rules: []rule{
		{testFocused, focuses, at("", "FIt FDescribe FContext FWhen FSpecify FEntry FDescribeTable", `\(`).when(unqualifiedInTests)},
		{runnerHijacked, endsRun, at(`\b(os|syscall)\.`, "Exit", `\(0\)`).when(goEndsRun)},
		{runnerHijacked, "loses the result of the tests in", at(`\bfunc `, "TestMain", `\(`).when(goLosesResult)},
		{runnerExtended, "wraps the tests in", at(`\bfunc `, "TestMain", `\(`).when(func(o *outline, i int) bool { return !goLosesResult(o, i) })},
		{runnerNarrowed, "selects tests with", at(`\.(Set|Lookup)\(`, `"test_run" "test_skip" "test_short" "test_list" "test_count"`, `,|\)\.Value\.Set`)},
		{runnerNarrowed, "selects tests with", at("", `"_test_run* "_test_skip* "_test_short* "_test_list*`, "").when(goSetsArguments)},
		{codeDetectsTests, detects, at(`\btesting\.`, "Testing", `\(\)`).when(inProduct)},
		{codeDetectsTests, detects, at(`\.Lookup\(`, `"test_v" "test_run"`, "").when(inProduct)},
		{codeDetectsTests, detects, at(`Args\[0\]\)?,`, `"_test"`, "").when(inProduct)},
	},
}

var (
	goTestName = lazy.Regexp(`^(Test|Fuzz|Example|Benchmark)($|\P{Ll})`)
	ginkgoCall = at("", "It XIt PIt FIt Specify XSpecify PSpecify FSpecify Describe XDescribe PDescribe FDescribe Context XContext PContext FContext When XWhen PWhen FWhen", `\("\w*",`).when(unqualified)
	goSubtest  = at(`\.`, "Run", `\("\w*(",func\(|$)`)
)

func goBlocks(o *outline) []block {
	var blocks []block
	for _, i := range o.index["func"] {
		name := i + 1
		if o.token(name) == "(" {
			name = o.mate(name) + 1
		}
		body := o.mate(name+1) + 1
		if o.within(i) >= 0 || !goTestName.MatchString(o.token(name)) || o.token(name) == "TestMain" || o.token(body) != "{" {
			continue
		}
		b := block{isTest: true, name: o.token(name), start: i, body: body, end: o.mate(body)}
		takesT := o.span(body-4, body-2) == "testing.T"
		switch {
		case strings.HasPrefix(b.name, "Benchmark"):
			b.restraints = []restraint{excluded(o.tokens[i].line, "as a benchmark")}
		case takesT && name > i+1:
			b.restraints = []restraint{excluded(o.tokens[i].line, "as a method")}
		case strings.HasPrefix(b.name, "Example") && !goStatesOutput(o, b):
			b.restraints = []restraint{neverRuns(o.tokens[i].line, "without an `Output:` comment")}
		}
		if o.testFile || takesT {
			o.use(2 * matchCost)
			blocks = append(blocks, b)
		}
	}
	if !o.testFile {
		return blocks
	}
	for _, i := range o.find(goSubtest, ginkgoCall) {
		if end := o.callEnd(i); o.token(end-1) == "}" {
			name := o.token(i)
			isTest := name == "Run" || strings.HasSuffix(name, "It") || strings.HasSuffix(name, "Specify")
			b := block{isTest: isTest, name: unquote(o.written(i+2, i+2)), start: i, body: o.mate(end - 1), end: end}
			if holder := o.mate(o.outermost(i, -1)-1) - 1; name == "Run" && !goTestName.MatchString(o.token(holder)) && len(o.index[o.token(holder)]) == 1 {
				b.restraints = []restraint{excluded(o.tokens[holder].line, "in a function that the file never calls")}
			}
			blocks = append(blocks, b)
		}
	}
	return blocks
}

var goOutput = lazy.Regexp(`(?i)^\s*(unordered )?output:`)

// goStatesOutput reports whether an example has the comment without which it is compiled and not run.
func goStatesOutput(o *outline, b block) bool {
	after := func(token int) int {
		return sort.Search(len(o.comments), func(c int) bool { return o.comments[c].next > token })
	}
	return slices.ContainsFunc(o.comments[after(b.body):after(b.end)], func(c comment) bool { return goOutput.MatchString(c.text) })
}

var goPlatformSuffix = lazy.Regexp(`.((_(aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|js|linux|nacl|netbsd|openbsd|plan9|solaris|wasip1|windows|zos))?` +
	`(_(386|amd64|amd64p32|arm|armbe|arm64|arm64be|loong64|mips|mipsle|mips64|mips64le|ppc|ppc64|ppc64le|riscv|riscv64|s390|s390x|sparc|sparc64|wasm))?)(_test)?$`)

var goHiddenPath = lazy.Regexp(`(^|/)([_.]|testdata/)`)

func goLimits(o *outline) []restraint {
	var limits []restraint
	if !o.testFile {
		limits = append(limits, neverRuns(0, "in a file whose name does not end in `_test.go`"))
	}
	if goHiddenPath.MatchString(o.path) {
		limits = append(limits, neverRuns(0, "at a path that `go test` passes over"))
	}
	stem, _, _ := strings.Cut(path.Base(o.path), ".")
	if match := goPlatformSuffix.FindStringSubmatch(stem); match != nil && match[1] != "" {
		for tag := range strings.SplitSeq(match[1][1:], "_") {
			limits = append(limits, restraint{signal: testExcluded, key: tag, reason: "with the suffix " + quote(match[1])})
		}
	}
	for _, c := range o.comments {
		if c.next > 0 {
			break
		}
		if strings.Contains(c.text, "+build") {
			o.use(stringCost * len(c.text))
		}
		if expr, err := constraint.Parse("//" + c.text); err == nil {
			for _, term := range goTerms(expr) {
				o.use(2*matchCost + len(term))
				limits = append(limits, restraint{signal: testExcluded, key: term, reason: "with " + quote("//"+c.text[:min(len(c.text), maxToken)]), line: c.line})
			}
		}
	}
	return limits
}

// goTerms returns the parts of a build constraint that must all hold.
func goTerms(expr constraint.Expr) []string {
	if and, ok := expr.(*constraint.AndExpr); ok {
		return append(goTerms(and.X), goTerms(and.Y)...)
	}
	return []string{expr.String()}
}

func goDeclared(o *outline) []int {
	var names []int
	for _, i := range o.find(at("", "func type var const", "")) {
		if o.within(i) >= 0 {
			continue
		}
		if o.span(i, i+1) == "func(" {
			i = o.mate(i + 1)
		}
		names = append(names, i+1)
	}
	return names
}

func goAsserts(o *outline, i int) bool {
	switch isMethod := o.token(i-1) == "." && o.token(i+1) == "("; o.token(i) {
	case "require":
		return o.token(i+1) == "." && o.token(i+2) != "New"
	case "Fatal", "Fatalf", "Fail", "FailNow", "Require", "Expect":
		return isMethod
	case "Error", "Errorf":
		return isMethod && o.token(i+2) != ")" && o.isStatement(i) && !o.oneOf(i-2, "http", "log", "slog", "logger", "assert", "require")
	}
	return false
}

// goSkipsTest tells a test's Skip from that of a decoder or an iterator.
func goSkipsTest(o *outline, i int) bool {
	receiver := o.token(i - 2)
	if receiver == ")" {
		return o.oneOf(o.mate(i-2)-1, "T", "GinkgoT")
	}
	if inTests(o, i) && (o.oneOf(i-2, "t", "tb", "T", "TB") || o.is(i+2, literal)) {
		return true
	}
	// Look for the receiver's declaration among its last few mentions.
	uses := o.index[receiver]
	here, _ := slices.BinarySearch(uses, i-2)
	return slices.ContainsFunc(uses[max(0, here-reach/4):here], func(use int) bool {
		return o.token(use+1) == "testing" || o.span(use+1, use+2) == "*testing" || o.span(use+1, use+3) == ":=t" && o.token(use+4) != "."
	})
}

// goSetsArguments tells a flag for this run from one for a child process.
func goSetsArguments(o *outline, i int) bool {
	return strings.Contains(o.span(o.lineAround(i)), "os.Args=")
}

// goEndsRun holds for an exit in a test or while the package is loaded, which `go test` takes for a pass.
func goEndsRun(o *outline, i int) bool {
	helper := o.helperAround(i)
	if !o.testFile {
		return helper == "init" || o.runsOnLoad(i, goCaller)
	}
	// A test that runs its own binary as a child process exits by design.
	return helper != "TestMain" && len(o.index[`"GO_WANT_HELPER_PROCESS"`]) == 0
}

var (
	goRunsTests  = lazy.Regexp(`\.Run\(\)|[(,]m[,)]|\bm\.Run[,)]`)
	goExitsEarly = lazy.Regexp(`\breturn\b`)
	goExitsClean = lazy.Regexp(`\.Exit\(0\)|\b\w*([cC]ode|[sS]tatus|[rR]esult|rc|ret)=0\b|\.Run\(\)[*&]0`)
)

// goLosesResult holds for a TestMain that may not run the tests, or hides that they failed.
func goLosesResult(o *outline, i int) bool {
	body := o.callEnd(i) + 1
	code := o.span(body, min(o.mate(body), body+10*reach))
	run := goRunsTests.FindStringIndex(code)
	if run == nil || goExitsClean.MatchString(code) {
		return true
	}
	before := strings.TrimSuffix(code[:run[0]], "return m")
	return goExitsEarly.MatchString(before) && !strings.Contains(before, "func(")
}

// flattenGoIgnores reads the folders that a go.mod keeps out of `./...`, and those that a go.work uses.
func flattenGoIgnores(root, text string) ([]setting, error) {
	var settings []setting
	directive, inBlock := "", false
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "//")
		for n, field := range strings.Fields(strings.Replace(line, "(", " ( ", 1)) {
			switch {
			case field == "(" || field == ")":
				inBlock = field == "("
			case n == 0 && !inBlock:
				directive = field
			case directive == "ignore" || directive == "use":
				settings = append(settings, setting{key: child(root, directive), value: strings.Trim(field, `"`), line: i + 1})
			}
		}
	}
	return settings, nil
}
