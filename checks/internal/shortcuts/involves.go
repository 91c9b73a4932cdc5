package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/change"
)

// changedNames returns what a test can name of a change to product code: what is
// declared on an added line, and the words that an edited file did not have before.
func changedNames(product []File) map[string]bool {
	names := map[string]bool{}
	for _, f := range product {
		var had map[string]bool
		if f.From != "" {
			withOutline(f.From, f.Old, func(o *outline) {
				had = make(map[string]bool, len(o.index))
				for w := range o.index {
					had[strings.Clone(w)] = true
				}
			})
		}
		withOutline(f.To, f.New, func(o *outline) {
			for _, i := range o.declared(o) {
				if o.is(i, word) && isAdded(f.Hunks, o.tokens[i].line) {
					names[strings.Clone(o.token(i))] = true
				}
			}
			for w, places := range o.index {
				// Of a new file, that leaves the names in upper case, since Go declares those in groups too.
				if !had[w] && o.is(places[0], word) && !isNumber(w) && (had != nil || 'A' <= w[0] && w[0] <= 'Z') {
					names[strings.Clone(w)] = true
				}
			}
		})
	}
	return names
}

func isAdded(hunks []change.Hunk, line int) bool {
	at, _ := slices.BinarySearchFunc(hunks, line, func(h change.Hunk, line int) int { return h.New + h.Added - 1 - line })
	return at < len(hunks) && hunks[at].New <= line
}

// involvesChange returns whether a test names any of the change, itself, in the test that holds it, or through helpers.
func involvesChange(head *side, product []File) func(*test) bool {
	names := changedNames(product)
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
