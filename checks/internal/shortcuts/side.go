package shortcuts

import (
	"path"
	"slices"
	"strings"
)

// A side is what the changed source files hold, either before the change or after it.
type side struct {
	tests    []*test
	marks    []mark
	modules  []module
	denials  []mark          // these count when they are lost
	declared map[string]bool // names in the product
	uses     map[string]int  // how often the product has each word
	offers   map[string]bool // the files that declare any
}

func newSide() *side {
	return &side{declared: map[string]bool{}, offers: map[string]bool{}, uses: map[string]int{}}
}

func (s *side) read(o *outline) {
	s.tests = append(s.tests, o.tests()...)
	if isFixture(o.path) {
		return
	}
	s.marks = append(s.marks, o.allMarks()...)
	if o.lifetimes {
		s.modules = append(s.modules, rustModules(o)...)
	}
	if !o.testFile {
		for w, places := range o.index {
			s.uses[w] += len(places)
		}
	}
	for _, i := range o.declared(o) {
		if o.is(i, word) && !inTests(o, i) {
			s.declared[o.token(i)], s.offers[o.path] = true, true
		}
	}
}

// scanSources compares the source files of the base with those of the head.
func scanSources(files []File) []Hit {
	base, head := newSide(), newSide()
	var hits []Hit
	for i, f := range files {
		var was, now *outline
		if lang := languageOf(f.From); lang != nil && f.Before.IsFile() && !isVendored(f.From) {
			was = newOutline(i, f.From, decode(f.Old), lang)
			base.read(was)
		}
		switch lang := languageOf(f.To); {
		case lang != nil && f.After.IsFile() && !isVendored(f.To):
			now = newOutline(i, f.To, decode(f.New), lang)
			now.hasTypeHabit = was != nil && was.typeSuppressions >= habit
			head.read(now)
			head.marks = append(head.marks, now.looseSkipMarks(was)...)
			hits = append(hits, now.generatedHeader(was)...)
		case was != nil && f.To != "":
			for _, t := range was.tests() {
				t.path, t.restraints = f.To, append(t.restraints, neverRuns(0, "in a file that the runner does not read"))
				head.tests = append(head.tests, t)
			}
		}
		if was != nil && now != nil && was.lifetimes {
			base.denials, head.denials = append(base.denials, rustDenials(was)...), append(head.denials, rustDenials(now)...)
		}
		if was != nil {
			base.marks = append(base.marks, was.looseSkipMarks(was)...)
		}
	}
	return slices.Concat(hits, compareTests(files, base, head), compareMarks(base.marks, head.marks),
		compareMarks(head.denials, base.denials), compareModules(files, base.modules, head.modules), undeclaredFiles(files, base, head))
}

// looseSkipMarks returns the skips outside any test that may reach tests which were there before.
func (o *outline) looseSkipMarks(was *outline) []mark {
	shared := path.Base(o.path) == "conftest.py"
	if isFixture(o.path) || was == nil && !shared {
		return nil
	}
	var marks []mark
	for _, i := range o.looseSkips {
		helper := o.helperAround(i)
		isNew := helper != "" && (was == nil || len(was.index[helper]) == 0)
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
