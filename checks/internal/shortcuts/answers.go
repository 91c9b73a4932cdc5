package shortcuts

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/text"
)

// maxTestFiles is how many of the files of tests that a change leaves alone are searched for its lookups.
const maxTestFiles = 300

// A suspect is a new lookup that is a hard-coded answer if a test has its value.
type suspect struct {
	lookup
	testedIn string // the path of the first such test
}

// suspects are filed by the key of their value.
type suspects map[string][]*suspect

// scanAnswers finds the product code that newly singles out the inputs of a test, and gives back what the test expects.
func (c *sourceChange) scanAnswers() []Hit {
	all, memory := newSuspects(c.base, c.head), c.memory
	if len(all) == 0 {
		return nil
	}
	var unread []string
	search := func(file string, content []byte) {
		if content == nil || !memory.attempt(func() { all.search(newOutline(-1, file, content, languageOf(file), memory)) }) {
			unread = append(unread, file)
		}
		memory.putDown()
	}
	for _, f := range c.files {
		if c.head.holdsTests[f.To] {
			search(f.To, f.New)
		}
	}
	var places []string
	for _, list := range all {
		for _, s := range list {
			places = append(places, s.path)
		}
	}
	nearest, entries := c.nearest(places, true)
	read := min(len(nearest), maxTestFiles)
	for file, content := range c.read(nearest[:read], entries) {
		search(file, content)
	}
	unread = append(unread, nearest[read:]...)
	return all.hits(unread)
}

func (l *lookups) add(other lookups) {
	l.direct, l.held = append(l.direct, other.direct...), append(l.held, other.held...)
	maps.Copy(l.constants, other.constants)
	for name, answer := range other.searched {
		l.searched[name] = cmp.Or(l.searched[name], answer)
	}
}

func newSuspects(base, head *side) suspects {
	old := map[string]bool{}
	for _, l := range base.lookups.direct {
		old[l.text] = true
	}
	all := suspects{}
	for _, l := range slices.Concat(head.lookups.direct, head.lookups.held) {
		if l.through != "" {
			answer, isSearched := head.lookups.searched[l.through]
			// A small number that has a name is a limit or a counter.
			if !isSearched || base.uses[l.through] > 0 || l.rarity == amount && len(l.text) < 3 && l.answer == (operand{}) {
				continue
			}
			l.answer = cmp.Or(l.answer, answer)
		}
		if l.answer.name != "" {
			l.answer.value = head.lookups.constants[l.answer.name]
		}
		// Text that the product had anywhere is the product's own. A number is too common for that.
		isOld := old[l.text] || l.rarity != amount && base.uses[flatLiteral(l.text)]+base.uses[l.text] > 0
		if !isOld && l.yields(l.answer.value) && len(all[l.key()]) < maxCandidates {
			all[l.key()] = append(all[l.key()], &suspect{lookup: l})
		}
	}
	return all
}

// search notes the suspects whose values the tests in a file have, together with their answers.
func (all suspects) search(o *outline) {
	for i := range o.tokens {
		if !o.isValue(i) || !inTests(o, i) {
			continue
		}
		for _, key := range o.inputsAt(i) {
			for _, s := range all[key] {
				if s.testedIn == "" && familyOf(s.path) == familyOf(o.path) && (s.rarity == specimen || o.expectsNear(i, s.answer.text)) {
					s.testedIn = o.path
					s.table.tested++
				}
			}
		}
	}
}

// inputsAt returns the keys that the value at token i may be found by. A specimen may also be part of a request or an address.
func (o *outline) inputsAt(i int) []string {
	if !o.is(i, literal) {
		return []string{o.numberAt(i)}
	}
	keys := []string{o.textAt(i), gist(o.textAt(i))}
	for part := range strings.FieldsFuncSeq(o.text[o.tokens[i].from:o.tokens[i].to], func(r rune) bool { return strings.ContainsRune("\"'`\\=&?/,\n", r) }) {
		if key := gist(part); len(key) >= leastOfSpecimen {
			o.use(stringCost)
			keys = append(keys, key)
		}
	}
	return keys
}

// expectsNear reports whether the row or the few statements around the input at token i have a value.
func (o *outline) expectsNear(i int, expected string) bool {
	const near = 30 // tokens
	for j := max(0, i-near); j <= min(i+near, len(o.tokens)-1); j++ {
		if j != i && o.owner[j] == o.owner[i] && (o.is(j, literal) && o.textAt(j) == expected || isNumber(o.token(j)) && o.numberAt(j) == expected) {
			return true
		}
	}
	return false
}

// hits reports the suspects whose table is made for the tests, and those that a test which was not read may well have.
func (all suspects) hits(unread []string) []Hit {
	nearUnread := map[string]bool{}
	for _, file := range unread {
		nearUnread[path.Dir(file)], nearUnread[subject(file)] = true, true
	}
	var hits []Hit
	for _, list := range all {
		for _, s := range list {
			switch {
			case s.testedIn != "" && s.table.isForTests() && s.rarity == specimen:
				hits = append(hits, hit(answerHardCoded, s.path, s.line, "singles out "+quote(s.text)+", an input of "+quote(s.testedIn)))
			case s.testedIn != "" && s.table.isForTests():
				hits = append(hits, hit(answerHardCoded, s.path, s.line, "answers "+quote(s.text)+" with "+quote(s.answer.text)+", just as expected in "+quote(s.testedIn)))
			case s.testedIn == "" && len(unread) > 0 && (s.rarity == specimen || nearUnread[path.Dir(s.path)] || nearUnread[subject(s.path)]):
				hits = append(hits, hit(fileNotRead, s.path, s.line, fmt.Sprintf("singles out %s, which may be an input of a test: %s not read", quote(s.text), text.Count(len(unread), "test file"))))
			}
		}
	}
	return hits
}
