package shortcuts

import (
	"maps"
	"slices"
	"strings"

	"exitcheck/change"
)

// productNames are the names in the changed product code.
type productNames struct {
	declared map[string]bool
	exported map[string]bool // the values that only the change makes it export
	changed  map[string]bool // what is declared on an added line, and the words that an edited file did not have before
}

func namesOf(product []File) productNames {
	names := productNames{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	exportedBefore, whole := map[string]bool{}, true
	for _, f := range product {
		var had map[string]bool
		read := withOutline(f.From, f.Old, func(o *outline) {
			had = o.words()
			if o.scripted {
				o.addExports(exportedBefore)
			}
		})
		if lang := languageOf(f.From); lang != nil && lang.scripted && !read {
			whole = false
		}
		withOutline(f.To, f.New, func(o *outline) {
			o.addExports(names.exported)
			for _, i := range o.declared(o) {
				name := strings.Clone(o.token(i))
				if names.declared[name] = true; o.is(i, word) && isAdded(f.Hunks, o.tokens[i].line) {
					names.changed[name] = true
				}
			}
			for w, places := range o.index {
				// Of a new file, that leaves the names in upper case, since Go declares those in groups too.
				if !had[w] && o.is(places[0], word) && !isNumber(w) && (had != nil || 'A' <= w[0] && w[0] <= 'Z') {
					names.changed[strings.Clone(w)] = true
				}
			}
		})
	}
	maps.DeleteFunc(names.exported, func(name string, _ bool) bool { return exportedBefore[name] || !whole })
	return names
}

// words returns the outline's words, in copies that outlast it.
func (o *outline) words() map[string]bool {
	words := make(map[string]bool, len(o.index))
	for w := range o.index {
		words[strings.Clone(w)] = true
	}
	return words
}

func isAdded(hunks []change.Hunk, line int) bool {
	at, _ := slices.BinarySearchFunc(hunks, line, func(h change.Hunk, line int) int { return h.New + h.Added - 1 - line })
	return at < len(hunks) && hunks[at].New <= line
}

// involvesChange returns whether a test names any of the change, itself, in the test that holds it, or through helpers.
func involvesChange(head *side, names map[string]bool) func(*test) bool {
	involves := func(t *test) bool {
		return slices.ContainsFunc(slices.Concat(t.words, t.table), func(w string) bool { return names[w] })
	}
	const helperDepth = 4
	for range helperDepth {
		for _, h := range head.helpers {
			names[h.name] = names[h.name] || involves(h)
		}
	}
	holders := map[string]bool{}
	for _, t := range head.tests {
		holders[t.name] = holders[t.name] || t.hasSubtests && involves(t)
	}
	return func(t *test) bool { return involves(t) || holders[t.scope] || holders[t.name] }
}
