package shortcuts

import (
	"cmp"
	"iter"
	"slices"

	"exitcheck/text/lazy"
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
	owner         []int32         // the innermost block of each token, or -1
	restraints    []restraint     // on every test in the file
	looseSkips    []int           // skips in helpers and set-up code
	inert         []bool          // the tokens that cannot fail a test
	suiteEnds     []int32         // see restOfBlock; nil until asked for
	loaded        map[string]bool // the functions that loading the file runs; nil until asked for
}

var supportPath = lazy.Regexp(`(?i)(^|[/._-])(test(s|ing|utils?|helpers?|kit|support)?|mocks?|noxfile)[/._-]|(^|/)(scripts?|tools|bin)/|\.config\.|(^|/)setup\.py$`)

func newOutline(file int, path string, content []byte, lang *language, memory *allowance) *outline {
	o := &outline{source: lexWithin(memory, scriptsOf(path, decode(content)), lang.syntax), language: lang, file: file, path: path, testFile: lang.isTestFile(path)}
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
	o.owner = make([]int32, len(o.tokens))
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
		o.owner[i] = int32(current)
	}
}

// owned yields the tokens of a block that are in no block inside it.
func (o *outline) owned(b int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := o.blocks[b].start; i <= min(o.blocks[b].end, len(o.tokens)-1); i++ {
			if owner := int(o.owner[i]); owner != b {
				for depth := 0; depth < reach && owner > b && o.blocks[owner].parent > b; depth++ {
					owner = o.blocks[owner].parent
				}
				if owner > b {
					i = max(i, o.blocks[owner].end)
				}
			} else if !yield(i) {
				return
			}
		}
	}
}

func (o *outline) lineText(i int) string { return o.written(o.lineAround(i)) }

// indent measures the indentation that a newline token stands for.
func (s *source) indent(i int) int {
	if !s.is(i, newline) {
		return -1
	}
	return int(s.tokens[i].to - s.tokens[i].from)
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
