package shortcuts

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A version is what is kept of one version of a source file, once its tokens are put down.
type version struct {
	path      string
	tests     []*test
	helpers   []*test
	marks     []mark
	modules   []module
	denials   []mark         // these count when they are lost
	declared  []string       // names in the product
	uses      map[string]int // how often the file has each word
	lookups   lookups
	isProduct bool
	generated *Hit // the comment that says that a tool wrote the file
}

// A side is what the changed source files hold, either before the change or after it.
type side struct {
	tests    []*test
	helpers  []*test
	failing  map[string]bool // whether the helper of each name may fail a test
	marks    []mark
	modules  []module
	denials  []mark
	declared map[string]bool
	uses     map[string]int
	offers   map[string]bool // the files that declare any name

	lookups    lookups
	holdsTests map[string]bool // by path
}

func newSide() *side {
	return &side{declared: map[string]bool{}, offers: map[string]bool{}, uses: map[string]int{}, lookups: newLookups(), holdsTests: map[string]bool{}}
}

func (s *side) add(v *version, memory *allowance) {
	if v == nil {
		return
	}
	s.tests, s.marks = append(s.tests, v.tests...), append(s.marks, v.marks...)
	s.helpers = append(s.helpers, v.helpers...)
	s.modules, s.denials = append(s.modules, v.modules...), append(s.denials, v.denials...)
	s.lookups.add(v.lookups)
	s.holdsTests[v.path] = languageOf(v.path) != nil && (!v.isProduct || len(v.tests) > 0)
	for _, name := range v.declared {
		s.declared[name], s.offers[v.path] = true, true
	}
	for w, count := range v.uses {
		if !v.isProduct || s.uses[w] > 0 {
			memory.kept -= wordCost + len(w)
		}
		if v.isProduct {
			s.uses[w] += count
		}
	}
}

// A sourceChange is both sides of the changed source files.
type sourceChange struct {
	files      []File
	repository Repository
	base, head *side
	memory     *allowance
	unread     []Hit // the files that do not fit
	generated  []Hit // those that newly say that a tool wrote them
}

func readSources(files []File, repository Repository) *sourceChange {
	c := &sourceChange{files: files, repository: repository, base: newSide(), head: newSide(), memory: &allowance{}}
	for i, f := range files {
		var was, now *version
		if !c.memory.attempt(func() { was, now = readVersions(i, f, c.memory) }) {
			c.unread = append(c.unread, hit(fileNotRead, f.path(), 0, fmt.Sprintf("needs more than is left of the %d MiB for reading source code", maxMemory>>20)))
			continue
		}
		if now != nil && now.generated != nil && (was == nil || was.generated == nil) {
			c.generated = append(c.generated, *now.generated)
		}
		c.base.add(was, c.memory)
		c.head.add(now, c.memory)
	}
	c.base.resolveHelpers()
	c.head.resolveHelpers()
	return c
}

// scanSources compares the source files of the base with those of the head.
func scanSources(files []File, tooling *comparison) []Hit {
	c := readSources(files, tooling.repository)
	base, head := c.base, c.head
	return slices.Concat(c.unread, c.generated, scanUnreadTests(files), c.compareTests(&filter{comparison: tooling, files: files}), compareHelpers(base, head),
		hitsOf(newMarks(head.denials, base.denials)), compareModules(files, base.modules, head.modules), undeclaredFiles(files, base, head),
		c.scanAnswers(), hitsOf(c.excuseHabits(newMarks(base.marks, head.marks))))
}

// readVersions reads one version of a file and then the other. Each is nil if it is not source code.
func readVersions(file int, f File, memory *allowance) (was, now *version) {
	if lang := languageOf(f.From); lang != nil && f.Before.IsFile() && !isVendored(f.From) {
		was = newOutline(file, f.From, f.Old, lang, memory).version(nil, true)
		memory.putDown()
	}
	if lang := languageOf(f.To); lang != nil && f.After.IsFile() && !isVendored(f.To) {
		now = newOutline(file, f.To, f.New, lang, memory).version(was, false)
		memory.putDown()
	}
	if was != nil && now == nil {
		if was.denials = nil; f.To != "" {
			now = was.unread(f.To, memory)
		}
	}
	return was, now
}

// version keeps what the comparison needs. For the head, was is the version before, if there is one.
func (o *outline) version(was *version, isBase bool) *version {
	v := &version{path: o.path, isProduct: !o.testFile}
	v.tests, v.helpers = o.testsAndHelpers()
	if isFixture(o.path) {
		return v
	}
	v.marks, v.generated = o.allMarks(), o.generatedHeader(was == nil)
	if o.lifetimes {
		v.modules, v.denials = rustModules(o), rustDenials(o)
	}
	o.keep(len(o.index) * wordCost)
	v.uses = make(map[string]int, len(o.index))
	for w, places := range o.index {
		o.keep(len(w))
		v.uses[strings.Clone(w)] = len(places)
	}
	v.lookups = o.findLookups(func(name string) bool { return !isBase && (was == nil || was.uses[name] == 0) })
	if isBase {
		was = v
	}
	v.marks = append(v.marks, o.looseSkipMarks(was)...)
	for _, i := range o.declared(o) {
		if o.is(i, word) && !inTests(o, i) {
			v.declared = append(v.declared, o.keepText(o.token(i)))
		}
	}
	return v
}

// unread returns the version's tests as they are once their file has moved to where no language is read.
func (v *version) unread(to string, memory *allowance) *version {
	moved := &version{path: to}
	for _, was := range v.tests {
		memory.keep(findingCost + len(was.restraints)*matchCost)
		t := *was
		t.path, t.restraints = to, append(slices.Clip(t.restraints), neverRuns(0, "in a file that the runner does not read"))
		moved.tests = append(moved.tests, &t)
	}
	return moved
}

// looseSkipMarks returns the skips outside any test that may reach tests which were there before.
func (o *outline) looseSkipMarks(was *version) []mark {
	if was == nil && path.Base(o.path) != "conftest.py" {
		return nil
	}
	var marks []mark
	for _, i := range o.looseSkips {
		helper := o.helperAround(i)
		isNew := helper != "" && (was == nil || was.uses[helper] == 0)
		// A new helper counts where it is used, unless the runner calls it unasked.
		if isNew && !o.isSetUp(helper) {
			continue
		}
		marks = append(marks, o.mark(testSkipped, o.token(i), i, "skips tests with "+quote(o.lineText(i))))
	}
	return marks
}

func (o *outline) isSetUp(helper string) bool {
	name := strings.ToLower(helper)
	return strings.HasPrefix(name, "setup") || strings.HasPrefix(name, "before") || strings.HasPrefix(name, "pytest_") ||
		len(o.index[helper]) == 1 && len(o.index["autouse"])+len(o.index["Before"])+len(o.index["BeforeEach"])+len(o.index["BeforeAll"]) > 0
}
