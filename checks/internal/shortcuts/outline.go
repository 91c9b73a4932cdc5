package shortcuts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A block is a test, or something that holds tests: a class, a suite, a module.
type block struct {
	isTest           bool
	forTests         bool // it holds only test code, though its file does not
	name             string
	start, body, end int // tokens: the first annotation, the one that opens the body, the last
	restraints       []restraint
	parent           int
}

// A restraint is one reason why a test may not run.
type restraint struct {
	signal  string
	key     string // equal in two versions of a file if the reason is the same
	reason  string // ends the message
	line    int
	certain bool // the test never runs
}

// maxRestraints bounds what one test inherits. A test with so many is reported already.
const maxRestraints = 32

func excluded(line int, reason string) restraint {
	return restraint{signal: testExcluded, key: reason, reason: reason, line: line}
}

func neverRuns(line int, reason string) restraint {
	r := excluded(line, reason)
	r.certain = true
	return r
}

// An outline is one version of a source file, with its blocks found.
type outline struct {
	*source
	*language
	file          int // which file of the change, the same on both sides of a rename
	path          string
	testFile      bool
	supportsTests bool // neither a test nor the product: a helper, a script, a tool's settings
	blocks        []block
	owner         []int       // the innermost block of each token, or -1
	restraints    []restraint // on every test in the file
	looseSkips    []int       // skips in helpers and set-up code
}

var supportPath = regexp.MustCompile(`(?i)(^|[/._-])(test(ing|utils?|helpers?|kit|support)?|tests|mocks?|scripts?|tools|bin|config|conftest|noxfile|setup|build)([/._-]|$)|test/`)

func newOutline(file int, path, text string, lang *language) *outline {
	o := &outline{source: lex(text, lang.syntax), language: lang, file: file, path: path, testFile: lang.isTestFile(path)}
	o.supportsTests = supportPath.MatchString(path) || isSample(path)
	o.blocks = lang.blocks(o)
	o.nest()
	o.restraints = lang.limits(o)
	o.placeSkips()
	return o
}

// nest orders the blocks, and finds each one's parent and each token's owner.
func (o *outline) nest() {
	slices.SortStableFunc(o.blocks, func(a, b block) int { return cmp.Compare(a.start, b.start) })
	o.owner = make([]int, len(o.tokens))
	current, next := -1, 0
	for i := range o.tokens {
		for current >= 0 && o.blocks[current].end < i {
			current = o.blocks[current].parent
		}
		for ; next < len(o.blocks) && o.blocks[next].start <= i; next++ {
			b := &o.blocks[next]
			b.parent, current = current, next
			b.forTests = b.forTests || b.isTest || b.parent >= 0 && o.blocks[b.parent].forTests
		}
		o.owner[i] = current
	}
}

// placeSkips gives each skip to the block that it restrains.
func (o *outline) placeSkips() {
	always := o.find(o.skips...)
	followed := map[string]bool{}
	for _, i := range slices.Concat(always, o.find(o.maybeSkips...)) {
		_, certain := slices.BinarySearch(always, i)
		if o.restrain(i, certain) {
			continue
		}
		o.looseSkips = append(o.looseSkips, i)
		// Whatever uses a helper that skips may be skipped.
		if helper := o.helperAround(i); helper != "" && !followed[helper] {
			followed[helper] = true
			for _, use := range o.index[helper] {
				o.restrain(use, false)
			}
		}
	}
	for b := range o.blocks {
		if first := o.blocks[b].body + 1; o.blocks[b].isTest {
			o.restrainByReturn(b, first)
		}
	}
}

// restrain adds the skip at token i to the test that holds it or the group that it heads, if there is one.
func (o *outline) restrain(i int, certain bool) bool {
	if o.owner[i] < 0 {
		return false
	}
	b := &o.blocks[o.owner[i]]
	if !b.isTest && i > b.body {
		return false
	}
	guard := o.guard(i, b.body)
	b.restraints = append(b.restraints, restraint{
		signal: testSkipped, key: guard + o.withoutStrings(i, o.callEnd(i)),
		reason: "with " + quote(o.lineText(i)), line: o.tokens[i].line, certain: certain && guard == "",
	})
	return true
}

// restrainByReturn finds a return that nothing guards and that leaves statements behind.
func (o *outline) restrainByReturn(owner, first int) {
	b := &o.blocks[owner]
	for i := first; i < b.end && o.owner[i] == owner; i = max(i, o.mate(i)) + 1 {
		if o.token(i) != "return" {
			continue
		}
		bare := o.token(i+1) == ";" || o.span(i+1, i+6) == "Ok(());" || o.is(i+1, newline) || o.span(i+1, i+2) == "None\n"
		own := o.oneOf(i-1, "{", "}", ";") || o.tokens[i-1].line < o.tokens[i].line && o.rawBackticks ||
			o.scripted && o.tokens[i-1].line < o.tokens[i].line && o.guard(i, max(b.body, o.mate(i-1)-2)) == ""
		if o.indented {
			own = o.is(i-1, newline) && o.indent(i-1) == o.indent(first)
		}
		if rest := o.next(i, ";", "\n"); bare && own && rest > 0 && rest < b.end && o.token(rest+1) != "}" {
			b.restraints = append(b.restraints, restraint{testSkipped, "return", "by returning early", o.tokens[i].line, true})
			return
		}
	}
}

// guard returns the nearest condition between token floor and token i, with all that follows it.
func (o *outline) guard(i, floor int) string {
	for j := i - 1; j > max(floor, i-reach); j-- {
		if o.oneOf(j, "if", "case", "except", "catch", "default", "&", "?") {
			end := o.next(j, "{", "\n")
			if end < 0 || end > i {
				end = i - 1
			}
			return o.span(j, min(end, j+reach))
		}
	}
	return ""
}

// withoutStrings returns the words of a call but for its prose, so that rewording a reason changes nothing.
func (o *outline) withoutStrings(first, last int) string {
	var kept strings.Builder
	for i := first; i <= min(last, first+reach); i++ {
		if !o.is(i, literal) && !o.oneOf(i, "reason", "(", ")", ",", "=", "+") {
			kept.WriteString(o.token(i))
		}
	}
	return kept.String()
}

// helperAround names the function or variable whose definition holds token i.
func (o *outline) helperAround(i int) string {
	if o.indented {
		return pyHelper(o, i)
	}
	for depth := 0; depth < reach && o.tokens[i].within >= 0; depth++ {
		open := o.tokens[i].within
		if b := o.owner[i]; b >= 0 && open <= o.blocks[b].body {
			break
		}
		i = open
	}
	if o.token(i) == "{" && o.token(i-1) == ")" && o.is(o.mate(i-1)-1, word) {
		return o.token(o.mate(i-1) - 1)
	}
	first, last := o.lineAround(i)
	for j := first; j < last; j++ {
		if o.oneOf(j, "func", "function", "const", "let", "var") && o.is(j+1, word) {
			return o.token(j + 1)
		}
	}
	return ""
}

func (o *outline) lineText(i int) string { return o.written(o.lineAround(i)) }

// indent measures the indentation that a newline token stands for.
func (s *source) indent(i int) int {
	if !s.is(i, newline) {
		return -1
	}
	return s.tokens[i].to - s.tokens[i].from
}

// deadBranches returns each `if (false) { … }` as a group whose tests never run.
func (o *outline) deadBranches() []block {
	var found []block
	for _, i := range o.find(at("", "if", `\((false|0)\)\{`)) {
		reason := neverRuns(o.tokens[i].line, "behind "+quote(o.written(i, i+3)))
		found = append(found, block{start: i, body: i + 4, end: o.mate(i + 4), restraints: []restraint{reason}})
	}
	return found
}
