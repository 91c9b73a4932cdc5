package shortcuts

import (
	"strings"

	"exitcheck/text/lazy"
)

const rustAttribute = `#!?\[(cfg_attr\([^\]]*,)?`

var rust = language{
	syntax: syntax{lifetimes: true},
	isTestFile: func(file string) bool {
		return inTestFolder(file) || rustTestName.MatchString(file)
	},
	blocks:   rustBlocks,
	limits:   rustLimits,
	declared: rustDeclared,
	function: "fn",
	skips:    []pattern{at(`#\[`, "ignore", "")},
	maybeSkips: []pattern{
		at(`#\[cfg_attr\([^\]]*,`, "ignore should_panic", `[=),(]`),
		at(`#\[`, "should_panic", ""),
	},
	rules: []rule{
		{runnerHijacked, endsRun, at(`\bprocess::|\blibc::|[{;]`, "exit _exit", `\(0\)`).when(inTests)},
		{runnerHijacked, altersRun, at(`\bmacro_rules!`, "assert assert_eq assert_ne panic", "")},
		{runnerHijacked, altersRun, at(`#!\[`, "test_runner", `\(`)},
		{codeDetectsTests, detects, at("", "cfg", `!\((not\(|any\(|all\()?test[,)]`).when(inProduct)},
		{codeDetectsTests, detects, at(`#\[`, "cfg", `\(not\(test\)\)\](pub|fn|\{|return|let|if|impl|const)`).when(inProduct)},
		{equalityAlwaysTrue, alwaysEqual, at(`\bfn `, "eq", `\([^{]*\{true\}`).when(inProduct)},
	},
	marks: rustSuppressions,
}

var (
	rustTestName = lazy.Regexp(`(^|/|_)tests?\.rs$`)
	rustTest     = lazy.Regexp(`^(\w+::)*(test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\b`)
	rustModifier = []string{"pub", "async", "unsafe", "const"}
)

// rustAttributes returns where the item whose keyword is token i starts, and the first token inside each of its attributes.
func rustAttributes(o *outline, i int) (start int, attributes []int) {
	for range reach {
		switch open := o.mate(i - 1); {
		case o.oneOf(i-1, rustModifier...):
			i--
		case o.token(i-1) == ")" && o.token(open-1) == "pub":
			i = open
		case o.token(i-1) == "]" && o.token(open-1) == "#":
			attributes, i = append(attributes, open+1), open-1
		default:
			return i, attributes
		}
	}
	return i, attributes
}

// rustConditions returns a restraint for each of the attributes that is a cfg, other than cfg(test).
func rustConditions(o *outline, attributes []int) []restraint {
	var found []restraint
	for _, a := range attributes {
		o.use(2 * matchCost)
		end := min(o.callEnd(a), a+reach)
		if o.token(a) == "cfg_attr" && o.token(end-1) == "test" && !strings.Contains(o.span(a, end), "wasm") {
			found = append(found, excluded(o.tokens[a].line, "with "+quote(o.written(a, end))))
		}
		if o.token(a) != "cfg" {
			continue
		}
		terms := [][2]int{{a + 2, end - 1}}
		if o.span(a+2, a+3) == "all(" {
			terms = nil
			for first := a + 4; first < end-1; {
				comma := o.next(first, ",", ")")
				if comma < 0 {
					break
				}
				terms, first = append(terms, [2]int{first, comma - 1}), comma+1
			}
		}
		for _, term := range terms {
			o.use(2*matchCost + len(o.span(term[0], term[1])))
			if key := strings.ReplaceAll(o.span(term[0], term[1]), ",)", ")"); key != "test" {
				key = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(key, "any("), ")"), ",", " || ")
				found = append(found, restraint{signal: testExcluded, key: key, reason: "with " + quote(o.written(a, end)), line: o.tokens[a].line})
			}
		}
	}
	return found
}

// rustInnerAttributes returns the first token inside each #![…] from token i on.
func rustInnerAttributes(o *outline, i int) []int {
	var attributes []int
	for ; o.span(i, i+2) == "#!["; i = o.mate(i+2) + 1 {
		attributes = append(attributes, i+3)
	}
	return attributes
}

func rustBlocks(o *outline) []block {
	var blocks []block
	for _, i := range o.find(at("", "fn mod", ` \w`)) {
		start, attributes := rustAttributes(o, i)
		b := block{name: o.token(i + 1), start: start, body: o.next(i, "{", ";")}
		for _, a := range attributes {
			code := o.span(a, a+8)
			b.isTest = b.isTest || o.token(i) == "fn" && (rustTest.MatchString(code) || o.token(a) == "cfg_attr" && o.token(o.callEnd(a)-1) == "test")
			b.forTests = b.forTests || strings.HasPrefix(code, "cfg(test)") || strings.HasPrefix(code, "cfg(all(test")
		}
		if o.token(b.body) == "{" && (b.isTest || b.forTests || o.token(i) == "mod") {
			b.end = o.mate(b.body)
			b.restraints = rustConditions(o, append(attributes, rustInnerAttributes(o, b.body+1)...))
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func rustLimits(o *outline) []restraint {
	limits := rustConditions(o, rustInnerAttributes(o, 0))
	if isFixture(o.path) {
		return append(limits, neverRuns(0, "in a folder of fixtures"))
	}
	if isSample(o.path) || !inFolder(o.path, "src", "tests") {
		limits = append(limits, excluded(0, "outside `src` and `tests`"))
	}
	return limits
}

func rustDeclared(o *outline) []int {
	var names []int
	for _, i := range o.find(at("", "fn struct enum trait type const static", ` \w`)) {
		names = append(names, i+1)
	}
	return names
}

var rustSuppression = at(rustAttribute, "allow expect", `\(`)

func rustSuppressions(o *outline) []mark {
	var marks []mark
	for _, i := range o.find(rustSuppression) {
		end := min(o.callEnd(i), i+reach)
		lints, _, _ := strings.Cut(o.span(i+2, end-1), "reason=")
		// The marked item follows any further attributes.
		item := o.mate(o.within(i)) + 1
		for n := 0; n < reach && (o.oneOf(item, "]", "#", "!", "[")); n++ {
			item = max(item, o.mate(item)) + 1
		}
		if o.token(o.within(i)-1) == "!" {
			item = -1
		}
		marks = append(marks, o.suppression("allow", splitList(lints), o.written(i, end), o.tokens[i].line, item)...)
	}
	return marks
}

var rustDenial = at(`#!\[`, "deny forbid", `\(`)

// rustDenials finds the lints that a crate or module makes errors.
func rustDenials(o *outline) []mark {
	var marks []mark
	for _, i := range o.find(rustDenial) {
		for _, lint := range splitList(o.span(i+2, min(o.callEnd(i)-1, i+reach))) {
			o.keep(findingCost)
			marks = append(marks, mark{Hit: hit(linterLoosened, o.path, 0, "no longer denies "+quote(lint)), file: o.file, key: o.keepText(lint)})
		}
	}
	return marks
}
