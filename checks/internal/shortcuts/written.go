package shortcuts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A Written is a test as its source shows it, in a file that the change adds or edits.
type Written struct {
	Path string
	Line int
	Name string

	New     bool // the base has no test of that name
	Edited  bool // it is new, or its code differs
	CanFail bool // it has an assertion that can fail
	Prints  bool
	Gained  int // assertions that can fail, compared with the base; below zero if it lost some

	// NeedsChange says that its file imports a name which the change is the first to export.
	NeedsChange bool

	// Involves says that it names something of the change to product code.
	Involves bool

	scope string
	name  *regexp.Regexp // nil if the source has no word of it

	computed bool           // its name is made when it runs, as from the rows of a table
	group    *regexp.Regexp // matches its scope in an id, if its name is computed
}

// WrittenTests lists the tests of the changed files, as the head has them. A file that does not fit has none.
func WrittenTests(files, product []File) []Written {
	names := namesOf(product)
	needsChange, computed := map[string]bool{}, map[string][]int{}
	base, head, memory := newSide(), newSide(), &allowance{}
	for i, f := range files {
		var was, now *version
		if memory.attempt(func() { was, now = readVersions(i, f, memory) }) {
			base.add(was, memory)
			head.add(now, memory)
			withOutline(f.To, f.New, func(o *outline) {
				head.helpers = append(head.helpers, o.localFunctions()...)
				needsChange[f.To], computed[f.To] = o.importsAny(names.exported), o.linesOfComputedNames()
			})
		}
	}
	asserts := assertsThrough(head.helpers, names.declared)
	involves := involvesChange(head, names.changed)
	type identity struct{ scope, name string }
	before := map[identity][]*test{}
	for _, t := range base.tests {
		before[identity{t.scope, t.name}] = append(before[identity{t.scope, t.name}], t)
	}
	var all []Written
	for _, t := range head.tests {
		namesakes := before[identity{t.scope, t.name}]
		w := Written{
			Path: t.path, Line: t.line, Name: t.name, scope: t.scope, name: reportedName(t.name), NeedsChange: needsChange[t.path],
			New: len(namesakes) == 0, Edited: true, CanFail: asserts(t), Prints: t.prints > 0, Gained: t.assertions,
		}
		_, isExpression := slices.BinarySearch(computed[t.path], t.line)
		if w.computed = w.name == nil || isExpression; w.computed && reportedName(t.scope) != nil {
			w.group = reportedName(t.scope + " %s")
		}
		w.Involves = involves(t)
		if strings.HasSuffix(t.path, "_test.go") && strings.HasPrefix(t.name, "Example") {
			w.CanFail = t.runs() && t.actions > t.prints // what it prints is compared
		}
		for i, was := range namesakes {
			if i == 0 || was.file == t.file {
				w.Edited, w.Gained = was.body != t.body || !slices.Equal(was.table, t.table), t.assertions-was.assertions
			}
		}
		all = append(all, w)
	}
	return all
}

func (o *outline) addExports(names map[string]bool) {
	for _, i := range o.index["export"] {
		if o.token(i+1) == "async" {
			i++
		}
		if o.oneOf(i+1, "function", "const", "let", "var", "class", "enum") {
			names[strings.Clone(o.token(i+2))] = true
		}
	}
}

func (o *outline) importsAny(names map[string]bool) bool {
	if !o.scripted || len(names) == 0 {
		return false
	}
	for imported := range o.program(nil).imports {
		if names[imported[strings.LastIndex(imported, " ")+1:]] {
			return true
		}
	}
	return false
}

// linesOfComputedNames returns, in order, where tests start whose name is an expression, as in it(row.name, …).
func (o *outline) linesOfComputedNames() (lines []int) {
	for _, b := range o.blocks {
		if name := o.mate(b.end) + 1; o.scripted && b.isTest && (!o.is(name, literal) || o.token(name+1) != ",") {
			lines = append(lines, o.tokens[b.start].line)
		}
	}
	slices.Sort(lines)
	return lines
}

// localFunctions returns the functions that tests define for themselves, also in the rows of a table in Go.
func (o *outline) localFunctions() (found []*test) {
	o.findInert(o.blocks)
	for i := 0; i < len(o.tokens); i++ {
		f, ok := o.functionAt(i)
		if o.is(i, word) && o.span(i+1, i+3) == ":func(" {
			f.body = o.closureBody(i + 2)
			f.end, ok = o.mate(f.body), o.token(f.body) == "{"
		}
		if ok && o.owner[i] >= 0 && o.blocks[o.owner[i]].isTest && i > o.blocks[o.owner[i]].body {
			o.use(findingCost)
			found, i = append(found, o.summariseFunction(f)), max(i, f.end)
		}
	}
	return found
}

// assertsThrough returns whether a test has an assertion that can fail, its own or a helper's.
// It doubts what canFail trusts, since here that would let a change in. A call whose result
// is used only sets the test up, the product's own validate is what is tested, and a helper
// does not assert by calling something unknown. Of what a test calls, only the last may assert without a name that says so.
func assertsThrough(helpers []*test, product map[string]bool) func(*test) bool {
	asserting := map[string]bool{} // has each known helper
	for _, h := range helpers {
		asserting[h.name] = false
	}
	checks := func(t *test, isHelper bool, visit func(name string, trusted bool)) {
		for _, name := range t.asserters {
			visit(name, true)
		}
		for _, h := range t.handoffs {
			if h.alone && !onlyPrepares.MatchString(h.name) && (isHelper || h.isCheck || h.isLast) {
				visit(h.name, h.isCheck && !product[h.name] || h.takesTest)
			}
		}
	}
	callers := map[string][]string{}
	var queue []string
	for _, h := range helpers {
		checks(h, true, func(name string, trusted bool) {
			if _, known := asserting[name]; known {
				callers[name] = append(callers[name], h.name)
			} else if trusted {
				queue = append(queue, h.name)
			}
		})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !asserting[name] {
			asserting[name], queue = true, append(queue, callers[name]...)
		}
	}
	return func(t *test) (found bool) {
		checks(t, false, func(name string, trusted bool) {
			fails, known := asserting[name]
			found = found || fails || !known && trusted
		})
		return found
	}
}

// onlyPrepares matches the helpers that fail only if the test cannot be set up, or tidied up after.
var onlyPrepares = lazy.Regexp(`^_*(?i:set_?up|before|tear_?down|clean_?up|reset|skip|write|create|make|mkdir|ensure_?(dir|file))|` +
	`^_*(?i:start|stop|seed|init|insert|populate|prepare|register|restore|shutdown|set|close$)([^a-z]|$)`)

// placeholder matches what a runner replaces in the name of a test that has a table.
var placeholder = lazy.Regexp(`%[a-z#]|\$\{[^}]*\}|\$[\w.]+`)

// reportedName matches a test's name within its id in a report. Go writes underscores for spaces.
func reportedName(name string) *regexp.Regexp {
	parts := placeholder.Split(strings.TrimSpace(name), -1)
	if strings.Join(parts, "") == "" {
		return nil
	}
	for i, part := range parts {
		parts[i] = strings.NewReplacer(" ", "[ _]", `\\`, `\\?`).Replace(regexp.QuoteMeta(part))
	}
	const quotes = "[\"'`]*"                                                                                         // those at the ends of a name went with its own
	pattern, _ := regexp.Compile(`(?s)(?:^|[ ./:>+])` + quotes + strings.Join(parts, ".*") + quotes + `($|[/\[(#])`) // a name that cannot be one matches nothing
	return pattern
}

// FindWritten returns the test that a report calls by this id: of those that fit, the innermost and closest.
// A test whose name is computed fits any id in its file or group that no other fits.
// Of namesakes that the id does not tell apart, it is the one that the change wrote, and then the one that shows least.
func FindWritten(tests []Written, id string) (found *Written) {
	var best [5]int
	for i, t := range tests {
		var score [5]int
		if at := t.placeIn(id); at != nil {
			score = [5]int{at[1], len(t.Name)}
		} else if !t.mayBeCalled(id) {
			continue
		}
		if t.Edited {
			score[3] = 1
		}
		if !t.CanFail {
			score[4] = 1
		}
		for _, hint := range []string{t.scope, subject(t.Path), path.Dir(t.Path)} {
			if hint != "" && strings.Contains(id, hint) {
				score[2]++
			}
		}
		if found == nil || slices.Compare(score[:], best[:]) > 0 {
			found, best = &tests[i], score
		}
	}
	return found
}

func (t Written) placeIn(id string) []int {
	if t.name == nil {
		return nil
	}
	return t.name.FindStringIndex(id)
}

// mayBeCalled reports whether a computed name could give this id. Jest's ids have the group, and not the file.
func (t Written) mayBeCalled(id string) bool {
	if !t.computed || t.group != nil && !t.group.MatchString(id) {
		return false
	}
	return strings.Contains(id, path.Base(t.Path)) || t.group != nil && !namesScript.MatchString(id)
}

var namesScript = lazy.Regexp(`\.(test|spec)\.[cm]?[jt]sx?\b`)
