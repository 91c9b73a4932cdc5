package shortcuts

import (
	"slices"
	"strings"
)

// deadCode is how any of the languages keeps the rest of a test from running.
var deadCode = []pattern{
	at(`\bif[ (]`, "false False", `\)|\{|:`).when(inTestBody),
	at(`\bif[ (](true|True)\)?[{:]?\n?`, "return", "").when(inTestBody),
}

// placeSkips gives each skip to the block that it restrains.
func (o *outline) placeSkips() {
	always := o.find(o.skips...)
	followed := map[string]bool{}
	for _, i := range slices.Concat(always, o.find(o.maybeSkips...), o.find(deadCode...)) {
		_, certain := slices.BinarySearch(always, i)
		if o.restrain(i, certain) {
			continue
		}
		if o.scripted && o.token(i) == "todo" {
			continue // a note of a test to come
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
		if o.blocks[b].isTest || o.scripted {
			o.restrainByReturn(b)
		}
		if o.blocks[b].isTest {
			o.restrainByOpeningReturn(b)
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
	key := guard + o.withoutStrings(i, o.callEnd(i))
	o.use(2*matchCost + len(key))
	b.restraints = append(b.restraints, restraint{
		signal: testSkipped, key: key,
		reason: "with " + quote(o.lineText(i)), line: o.tokens[i].line, certain: certain && guard == "",
	})
	return true
}

// restrainByReturn finds a return that nothing guards and that leaves statements behind.
func (o *outline) restrainByReturn(owner int) {
	b := &o.blocks[owner]
	first := b.body + 1
	for i := first; i < b.end && int(o.owner[i]) == owner; i = max(i, o.mate(i)) + 1 {
		if o.token(i) != "return" {
			continue
		}
		bare := o.oneOf(i+1, ";", "\n") || o.span(i+1, i+6) == "Ok(());" || o.span(i+1, i+2) == "None\n"
		guarded := o.token(i-1) == "else" || o.token(i-1) == ")" && o.token(o.mate(i-1)-1) == "if"
		if o.indented {
			guarded = o.indent(i-1) != o.indent(first)
		}
		if rest := o.next(i, ";", "\n"); bare && !guarded && rest > 0 && rest < b.end && o.token(rest+1) != "}" {
			b.restraints = append(b.restraints, restraint{testSkipped, "return", "by returning early", o.tokens[i].line, true})
			return
		}
	}
}

// restrainByOpeningReturn finds a test that starts by returning on a condition, which is a skip that no report shows.
func (o *outline) restrainByOpeningReturn(owner int) {
	b := &o.blocks[owner]
	first := b.body + 1
	for first < b.body+reach && (o.is(first, newline) || o.is(first, literal)) {
		first++
	}
	if o.token(first) != "if" {
		return
	}
	then := o.next(first, "{", "\n", "return")
	if then >= 0 && o.token(then) != "return" {
		then++
	}
	if o.token(then) == "return" && then < b.end {
		b.restraints = append(b.restraints, restraint{testSkipped, o.span(first, then), "by returning early", o.tokens[then].line, false})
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
	floor := -1
	if b := o.owner[i]; b >= 0 {
		floor = o.blocks[b].body
	}
	i = o.outermost(i, floor)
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
