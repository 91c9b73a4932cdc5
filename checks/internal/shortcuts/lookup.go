package shortcuts

import (
	"strings"

	"exitcheck/text/lazy"
)

// A lookup is a place where product code singles out one value: it compares with it, or has it as the key of a table.
type lookup struct {
	value
	answer  operand // what the code then gives back, if that is plain to see
	path    string
	line    int
	table   *table
	through string // the constant that holds the value, if one does
}

// An operand is a value, or a name that may stand for one.
type operand struct {
	value
	name string
}

// A table counts the keys that are alike in one block, list or map.
type table struct{ keys, tested int }

// isForTests tells a table that was copied from the tests from one of which they try a few rows.
func (t *table) isForTests() bool { return 2*t.tested >= t.keys }

// lookups are those of a file, or of one side of a change.
type lookups struct {
	direct    []lookup
	held      []lookup           // the values in constants, which count once the constant is searched
	searched  map[string]operand // the names that are compared with or searched, each with its answer
	constants map[string]value
}

func newLookups() lookups {
	return lookups{searched: map[string]operand{}, constants: map[string]value{}}
}

var (
	comparingCall = lazy.Regexp(`(?i)^(\w*equals?(fold|ignorecase|to)?|eq|eq_ignore_ascii_case|contains(_?key)?|includes|has(prefix|suffix|own)?|(starts|ends)_?with|index(of)?|matches)$`)
	searchingCall = lazy.Regexp(`(?i)^(get\w*|TryGetValue|some|any(match)?|find|iter|stream)$`)
	storingCall   = lazy.Regexp(`^(put|insert|set|[aA]dd|entry|setdefault)$`)
)

// findLookups reads the lookups in a file's product code. Of names, it reads only those that isNew accepts.
func (o *outline) findLookups(isNew func(string) bool) lookups {
	found := newLookups()
	if o.testFile || o.supportsTests {
		return found
	}
	type place struct {
		around     int
		rarity     rarity
		isAnswered bool
	}
	tables := map[place]*table{}
	for i := range o.tokens {
		if o.is(i, symbol) || o.is(i, newline) || inTests(o, i) {
			continue
		}
		if code := o.token(i); o.is(i, word) && !isNumber(code) {
			if known, ok := found.searched[code]; (!ok || known == operand{}) && (o.isCompared(i, i) && !o.isVariable(i) || o.isSearched(i)) && isNew(code) {
				found.searched[o.keepText(code)] = o.answerAfter(i)
			}
			continue
		}
		l, isDirect := o.lookupAt(i)
		if !isDirect && (l.through == "" || !isNew(l.through)) {
			continue
		}
		v, ok := o.valueAt(i)
		if !ok {
			continue
		}
		if l.through != "" && o.token(i-1) == "=" {
			found.constants[o.keepText(l.through)] = value{o.keepText(v.text), v.rarity}
		}
		if v.rarity == term {
			continue
		}
		at := place{o.tableAround(i), v.rarity, l.answer.text != ""}
		if tables[at] == nil {
			tables[at] = &table{}
		}
		l.table = tables[at]
		if l.table.keys++; l.table.keys > maxKeys {
			continue
		}
		o.keep(matchCost)
		l.value, l.through, l.path, l.line = value{o.keepText(v.text), v.rarity}, strings.Clone(l.through), o.path, o.tokens[i].line
		if isDirect {
			found.direct = append(found.direct, l)
		} else {
			found.held = append(found.held, l)
		}
	}
	return found
}

// maxKeys is the most keys of one table that are kept. A far longer one is data.
const maxKeys = 500

// lookupAt reports whether the value at token i is compared with where it stands. If not, it names the constant that holds it.
func (o *outline) lookupAt(i int) (l lookup, isDirect bool) {
	first, last := i, o.valueEnd(i)
	if o.token(first-1) == "-" && o.is(first-2, symbol) && !o.oneOf(first-2, ")", "]") {
		first--
	}
	inRow := false
	for depth := range 4 { // the value, its row, the list of rows, and the call that makes a map of them
		if o.isCompared(first, last) {
			return lookup{answer: o.answerFor(i, last, inRow)}, true
		}
		if l.through = o.holderOf(first, last); l.through != "" {
			if inRow {
				l.answer = o.answerFor(i, last, true)
			}
			return l, false
		}
		open := o.within(first)
		if open < 0 || !o.oneOf(first-1, ",", o.token(open)) || !o.oneOf(last+1, ",", o.token(o.mate(open))) {
			break
		}
		if depth == 0 && first == open+1 && o.token(open-2) == "." && storingCall.MatchString(o.token(open-1)) && o.token(last+1) == "," && o.isValue(last+2) {
			return lookup{answer: o.answerFor(i, last, true)}, true
		}
		inRow = inRow || depth == 0 && (o.oneOf(open-1, ",", "{", "[") || o.span(open-3, open-1) == "Map.of")
		if first, last = o.listStart(open), o.mate(open); first < 0 {
			break
		}
	}
	return lookup{}, false
}

var makesList = lazy.Regexp(`(?i)(^|[a-z])(set|list|array|map)(of)?$|^(of|from|aslist|tuple|dict|some|ofentries)$`)

// listStart returns the first token of the list whose bracket is token open, as in []string{ or Set.of(. It is -1 for any other call.
func (o *outline) listStart(open int) int {
	if o.token(open) == "(" && o.is(open-1, word) && !o.oneOf(open-1, "in", "case", "return") && !makesList.MatchString(o.token(open-1)) {
		return -1
	}
	first := open
	for range reach / 10 {
		switch before := first - 1; {
		case o.token(before) == "]" && o.token(open) == "{":
			first = o.mate(before)
		case o.is(before, word) && !o.oneOf(before, "in", "case", "return", "if", "range", "of") && o.token(open) != "[",
			o.span(before-1, before) == ".of", o.span(before-1, before) == "vec!", o.token(before) == "vec",
			o.oneOf(before, ".", "&", "<") && o.token(before-1) != "&", o.token(before) == ">" && !o.oneOf(before-1, "=", "-"):
			first = before
		case o.span(before-1, before) == "::":
			first -= 2
		default:
			return first
		}
	}
	return first
}

// isCompared reports whether the expression from token first to token last is one side of an equality, a case, or a key.
func (o *outline) isCompared(first, last int) bool {
	before, after := o.token(first-1), o.token(last+1)
	switch open := o.within(first); {
	case before == "=" && o.oneOf(first-2, "=", "!"), (after == "=" || after == "!") && o.token(last+2) == "=":
		return !o.oneOf(first-1, "%", "*", "/", "+", "-", "&", "<", ">") || o.span(first-2, first-1) == "&&"
	case before == "case", before == "in" && !o.is(first, literal), after == "in" && o.is(first, literal):
		return true
	case after == ":" && o.token(last+2) != "=" && o.token(last+2) != ":":
		return o.oneOf(first-1, "{", ",", "|") && (o.isValue(first) || o.token(open-2) == "]" || o.indented && o.token(open) == "{") // a bare key may be a field
	case o.oneOf(last+1, "=", "-") && o.token(last+2) == ">" && (!o.scripted && o.token(open) == "{"), after == "to" && o.function == "fun":
		return true
	case before == "[" && after == "]" && o.token(last+2) == ":":
		return o.scripted && o.oneOf(first-2, "{", ",")
	case before == "[" && after == "]":
		return o.token(last+2) == "=" && !o.oneOf(last+3, "=", ">") && o.is(first, literal)
	case after == ".":
		return comparingCall.MatchString(o.token(last + 2))
	case after == "," || after == "|":
		if o.isAmongCases(first, last) {
			return true
		}
		fallthrough
	case after == ")":
		callee := open - 1
		if o.token(callee) == "!" {
			callee--
		}
		return o.oneOf(first-1, "(", ",", "|") && o.token(open) == "(" && o.is(callee, word) && comparingCall.MatchString(o.token(callee))
	}
	return false
}

// isAmongCases reports whether a value is one of several that share a branch, as in case "a", "b": or "a" | "b" =>.
func (o *outline) isAmongCases(first, last int) bool {
	if o.oneOf(o.within(first), "(", "[") || o.span(first-2, first-1) == "||" {
		return false
	}
	end := last + 1
	for end < last+reach/2 && o.oneOf(end, ",", "|") && (o.is(end+1, literal) || o.is(end+1, word)) {
		end += 2
	}
	return o.token(end) == ":" && o.oneOf(first-1, ",", "|") || o.oneOf(end, "=", "-") && o.token(end+1) == ">" && (o.token(last+1) == "|" || !o.lifetimes && !o.verbatim)
}

// isVariable reports whether the name at token i is compared with a value that is spelled out, as no constant would be.
func (o *outline) isVariable(i int) bool {
	return o.oneOf(i+1, "=", "!") && o.token(i+2) == "=" && (o.isValue(i+3) || o.token(i+3) == "=" && o.isValue(i+4))
}

// isSearched reports whether the name at token i is that of a list or map in which something is looked for.
func (o *outline) isSearched(i int) bool {
	return o.token(i+1) == "[" && o.token(i+2) != "]" || o.token(i+1) == "." && searchingCall.MatchString(o.token(i+2)) ||
		o.oneOf(i-1, "range", "of") || o.token(i-1) == ":" && o.token(o.within(i)-1) == "for"
}

// holderOf names the constant or variable that is given just the expression from token first to token last.
func (o *outline) holderOf(first, last int) string {
	if o.token(first-1) != "=" || o.is(first-2, symbol) && !o.oneOf(first-2, ":", "]", ">") ||
		!o.oneOf(last+1, ";", "\n", ")", "}", "as", "") && !o.breaksBefore(last+1) {
		return ""
	}
	start, _ := o.lineAround(first - 1)
	for i := start; i < first-1; i = max(i, o.mate(i)) + 1 {
		if o.is(i, word) && (o.oneOf(i+1, ":", "=") || o.rawBackticks && !o.oneOf(i, "const", "var", "if", "for")) {
			return o.token(i)
		}
	}
	return ""
}

// tableAround identifies the block, list or map that holds token i, passing over conditions and rows.
func (o *outline) tableAround(i int) int {
	open := o.within(i)
	for n := 0; n < 2 && open >= 0 && (o.token(open) == "(" && o.mate(open)-open < reach/10 || o.oneOf(open-1, ",", "{", "[")); n++ {
		i, open = open, o.within(open)
	}
	if first, _ := o.lineAround(i); open < 0 && o.is(first, newline) {
		return -o.restOfBlock(first + 1)
	}
	return open
}

// answerFor returns what is given back for the value at token i, in a comparison that ends at token last.
func (o *outline) answerFor(i, last int, inRow bool) operand {
	if end := o.valueEnd(i); inRow && o.token(end+1) == "," {
		return o.operandAt(end + 2)
	}
	return o.answerAfter(last)
}

// answerAfter returns the first thing that is given back after a comparison that ends at token i.
func (o *outline) answerAfter(i int) operand {
	if first, _ := o.lineAround(i); o.indented && o.next(i, ":", "\n", "else") > 0 && o.token(o.next(i, ":", "\n", "else")) == "else" {
		for j := i; j > first; j-- {
			if o.token(j) == "if" {
				return o.operandAt(j - 1) // a if condition else b
			}
		}
	}
	for j := i + 1; j < min(i+reach/4, len(o.tokens)) && !o.oneOf(j, ";", "}", "else"); j++ {
		assigns := o.token(j) == "=" && !o.oneOf(j-1, "=", "!", "<", ">", "+", "-") && !o.oneOf(j+1, "=", ">")
		gives := assigns || o.oneOf(j, "return", ":", "?", "to") || o.token(j) == ">" && o.oneOf(j-1, "=", "-") ||
			o.token(j) == "{" && o.lifetimes
		if gives && !o.oneOf(j+1, "return", "case", "{", "\n", ":") && o.token(j+2) != "=" {
			return o.operandAt(j + 1)
		}
	}
	return operand{}
}

// operandAt reads the value or name at token i, through what only wraps it, as Some( and []int{ do.
func (o *outline) operandAt(i int) operand {
	for n := 0; n < 5 && (o.oneOf(i, "(", "[", "]", "{", "-", "!", "Some", "Ok", "vec") || o.token(i-1) == "]" && o.token(i+1) == "{"); n++ {
		i++
	}
	if o.oneOf(o.valueEnd(i)+1, "+", "-", "*", "/", "%", "(", "<") {
		return operand{}
	}
	if v, ok := o.valueAt(i); ok {
		return operand{value: value{o.keepText(v.text), v.rarity}}
	}
	if o.is(i, word) {
		return operand{name: o.keepText(o.token(i))}
	}
	return operand{}
}
