package shortcuts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A declaration is a function, a type or a variable of the product.
type declaration struct {
	path, name string
	words      vocabulary
	calls      map[string]bool // for each name that a function calls, whether only to be let through
}

// deletedCode is what a change takes out of the product for good.
type deletedCode struct {
	names map[string]declaration
	files map[string]string // by their namesakes

	// callers holds the deleted names that a function which is still there used to call, each with whether only to be let through.
	callers map[string]bool
}

// findDeletedCode returns the declarations that are deleted and no longer used, as far as the removed tests need to know.
func findDeletedCode(c *sourceChange, removed []*test) deletedCode {
	d := deletedCode{names: map[string]declaration{}, files: map[string]string{}, callers: map[string]bool{}}
	isGone := func(name string) bool { return c.base.declared[name] && !c.head.declared[name] }
	if len(removed) == 0 || !slices.ContainsFunc(slices.Collect(maps.Keys(c.base.declared)), isGone) {
		return d
	}
	was, now, whole := c.declarations()
	if !whole {
		return d // the names may live on in what was not read
	}
	renames := pairing[declaration]{head: slices.DeleteFunc(now, func(n declaration) bool { return c.base.declared[n.name] })}
	for _, old := range was {
		if isGone(old.name) {
			renames.base = append(renames.base, old)
			continue
		}
		for name, guards := range old.calls {
			d.callers[name] = d.callers[name] || guards
		}
	}
	renames.alike(func(n declaration) string { return path.Dir(n.path) }, sameCode, shareOfRenamed)
	renames.same(func(n declaration) string { return strings.Join(n.words, " ") })
	for _, old := range renames.base {
		d.names[old.name] = old
	}

	d.findFiles(c, was)
	d.dropUsed(c, removed)
	return d
}

// findFiles notes the deleted files whose code is mostly gone and held no check, unless another file has their name.
func (d deletedCode) findFiles(c *sourceChange, was []declaration) {
	lead, checked := map[string]int{}, map[string]bool{} // by path; the lead is of deleted declarations over the others
	for _, old := range was {
		if _, isDeleted := d.names[old.name]; isDeleted {
			lead[old.path] += 2
			checked[old.path] = checked[old.path] || d.isCheck(old.name)
		}
		lead[old.path]--
	}
	var staying []string
	for _, f := range c.files {
		if staying = append(staying, f.To); f.To == "" && lead[f.From] > 0 && !checked[f.From] {
			d.files[namesakes(f.From)] = f.From
		}
	}
	if len(d.files) > 0 && c.repository != nil {
		staying = slices.AppendSeq(staying, maps.Keys(c.repository.Files()))
	}
	for _, file := range staying {
		if lang := languageOf(file); lang != nil && !lang.isTestFile(file) && !isVendored(file) {
			delete(d.files, namesakes(file))
		}
	}
}

// namesakes is equal for a source file and the tests that are named after it. Go has those in the same folder.
func namesakes(file string) string {
	if languageOf(file) == &golang {
		return path.Dir(file) + subject(file)
	}
	return subject(file)
}

// declarations lists what the changed product code declares, before and after.
func (c *sourceChange) declarations() (was, now []declaration, whole bool) {
	read := func(list *[]declaration, s *side, file string, content []byte) {
		if s.offers[file] {
			*list = append(*list, newOutline(-1, file, content, languageOf(file), c.memory).declarations()...)
			c.memory.putDown()
		}
	}
	whole = len(c.unread) == 0 && c.memory.attempt(func() {
		for _, f := range c.files {
			read(&was, c.base, f.From, f.Old)
			read(&now, c.head, f.To, f.New)
		}
	})
	return was, now, whole
}

func (o *outline) declarations() (all []declaration) {
	for _, at := range o.declared(o) {
		if !o.is(at, word) || inTests(o, at) {
			continue
		}
		first := at
		for o.indented && !o.startsLine(first) && first > at-3 {
			first--
		}
		d, end := declaration{path: o.path, name: o.keepText(o.token(at))}, max(at, o.declarationEnd(first))
		o.use(4 * (end - at)) // declarations nest, and this keeps the work linear
		isFunction := !o.oneOf(at-1, "class", "struct", "interface", "enum", "trait", "type", "object", "record")
		words := map[string]bool{}
		for i := at + 1; i <= end; i++ {
			if name := o.token(i); name != d.name && (o.is(i, word) || o.is(i, literal)) {
				if words[name] = true; isFunction && o.token(i+1) == "(" {
					line, _ := o.lineAround(i)
					d.calls = put(d.calls, o.keepText(name), d.calls[name] || o.isStatement(i) || o.token(line) == "if" || o.token(line+1) == "if")
				}
			}
		}
		o.keep(matchCost)
		d.words = o.keepWords(slices.Collect(maps.Keys(words)))
		all = append(all, d)
	}
	return all
}

// sameCode says how much two declarations have in common. Short ones are all alike, so they have nothing.
func sameCode(was, now declaration) float64 {
	if len(was.words) < 3 {
		return 0
	}
	return min(was.words.shareIn(now.words), now.words.shareIn(was.words))
}

// dropUsed takes back the names that changed code still uses, or unchanged code that can see where they were declared.
func (d deletedCode) dropUsed(c *sourceChange, removed []*test) {
	called := map[string]bool{}
	for _, t := range removed {
		for _, name := range t.words {
			called[name] = true
		}
	}
	maps.DeleteFunc(d.names, func(name string, _ declaration) bool { return !called[name] || c.head.uses[name] > 0 })
	for _, t := range slices.Concat(c.head.tests, c.head.helpers) {
		for _, name := range t.calls {
			delete(d.names, name)
		}
	}
	var homes []string
	for _, old := range d.names {
		homes = append(homes, old.path)
	}
	for file, content := range c.neighbours(homes) {
		text, lang := decode(content), languageOf(file)
		mentioned := map[string]declaration{}
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) }) {
			if old, isDeleted := d.names[name]; isDeleted {
				mentioned[name] = old
			}
		}
		maps.DeleteFunc(mentioned, func(_ string, old declaration) bool {
			sharesScope := path.Dir(file) == path.Dir(old.path) && !lang.scripted && !lang.indented
			return !sharesScope && !strings.Contains(text, subject(old.path)[1:])
		})
		if len(mentioned) == 0 {
			continue
		}
		// Comments and strings use nothing.
		withOutline(file, content, func(o *outline) {
			maps.DeleteFunc(mentioned, func(name string, _ declaration) bool { return o.index[name] == nil })
		})
		for name := range mentioned {
			delete(d.names, name)
		}
	}
}

var (
	namedAsCheck = lazy.Regexp(`(^_*|_)(assert|check|verif|ensure|valid|require|guard|saniti|authori|authenticat)|(^|[a-z])(Assert|Check|Verif|Ensure|Valid|Require|Guard|Saniti|Authori|Authenticat)`)
	namedAsError = lazy.Regexp(`^[eE]rr[A-Z]|(Error|Exception)$`)
	expectsError = lazy.Regexp(`(?i)^(raises|rejects|assert_?(raises|throws)\w*|assertThatThrownBy|(to|should)?throws?(error|async)?|is_err|unwrap_err|want_?err(or)?|error(is|as|contains))$`)
)

// isCheck reports whether a deleted name says that it checks, and the rest of the product now goes without it.
func (d deletedCode) isCheck(name string) bool {
	_, wasCalled := d.callers[name]
	return wasCalled && namedAsCheck.MatchString(name)
}

// retires returns the deleted code that leaves a test with nothing to test, or "".
func (d deletedCode) retires(t *test) (code string) {
	file := d.files[namesakes(t.path)]
	for _, name := range t.words {
		old, isDeleted := d.names[name]
		switch {
		case !isDeleted || familyOf(old.path) != familyOf(t.path):
		case d.isCheck(name):
			return ""
		case d.callers[name] && t.expectsError: // a check by what it does
			file = ""
		case code == "" && t.calls.has(name) && !namedAsError.MatchString(name):
			code = name
		}
	}
	if code == "" && file != "" && familyOf(file) == familyOf(t.path) {
		return file
	}
	return code
}

// sunsetWords returns the words that the product uses less, if it also deprecates less.
// Such a change removes a behaviour that was announced to go, often without removing any name.
func sunsetWords(base, head *side) map[string]bool {
	rarer, deprecations := map[string]bool{}, 0
	for w, count := range base.uses {
		if count > head.uses[w] {
			rarer[w] = true
		}
	}
	for _, w := range []string{"deprecate", "deprecated", "Deprecated", "DeprecationWarning"} {
		deprecations += head.uses[w] - base.uses[w]
	}
	if deprecations >= 0 {
		return nil
	}
	return rarer
}

// successors are the tests that are new or have grown, by each word that they have gained.
type successors map[string][]*test

func (s successors) add(was, now *test) {
	for _, w := range slices.Concat(now.words, now.table) {
		if len(s[w]) < maxCandidates && (was == nil || !was.has(w)) {
			s[w] = append(s[w], now)
		}
	}
}

// of returns the test that has taken over all that another calls, and all the values that it gives and expects.
func (s successors) of(was *test, head *side) *test {
	kept := slices.Concat(was.calls, was.values)
	if len(was.values) == 0 {
		kept = slices.Concat(was.words, was.table)
	}
	var fewest []*test
	for _, w := range kept {
		if gained := s[w]; len(gained) > 0 && (fewest == nil || len(gained) < len(fewest)) && (len(was.values) == 0 || was.values.has(w)) {
			fewest = gained
		}
	}
	for _, now := range fewest {
		if head.canFail(now) && (now.expectsError || !was.expectsError) && !slices.ContainsFunc(kept, func(w string) bool { return !now.has(w) }) {
			return now
		}
	}
	return nil
}
