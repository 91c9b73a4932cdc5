package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A source is a file read as tokens. Its code is those tokens with no comments,
// one space between words and none elsewhere, and every string flattened and in
// double quotes, so one pattern matches however the file is laid out.
type source struct {
	*allowance
	text, code string
	tokens     []token
	comments   []comment
	index      map[string][]int // where each word and string occurs
}

// reach is the most tokens that are read to learn what surrounds one. It keeps the work linear.
const reach = 200

// token returns the code of token i, which is empty beyond either end of the file.
func (s *source) token(i int) string { return s.span(i, i) }

// span returns the code from token first to token last, both included.
func (s *source) span(first, last int) string {
	first = max(first, 0)
	if first >= len(s.tokens) || last < first {
		return ""
	}
	if last+1 >= len(s.tokens) {
		return s.code[s.tokens[first].at:]
	}
	return strings.TrimSuffix(s.code[s.tokens[first].at:s.tokens[last+1].at], " ")
}

// written is like span, but returns the text as the file has it, cut to a length that suits a name.
func (s *source) written(first, last int) string {
	const longest = 400
	first, last = max(first, 0), min(last, len(s.tokens)-1)
	if last < first {
		return ""
	}
	from := s.tokens[first].from
	return s.text[from:min(s.tokens[last].to, from+longest)]
}

func (s *source) is(i int, kind tokenKind) bool {
	return i >= 0 && i < len(s.tokens) && s.tokens[i].kind == kind
}

func (s *source) oneOf(i int, codes ...string) bool { return slices.Contains(codes, s.token(i)) }

// mate returns the other bracket of a pair, and any other token itself.
func (s *source) mate(i int) int {
	if i < 0 || i >= len(s.tokens) {
		return i
	}
	return int(s.tokens[i].mate)
}

// within returns the bracket that is open at token i, or -1.
func (s *source) within(i int) int {
	if i < 0 || i >= len(s.tokens) {
		return -1
	}
	return int(s.tokens[i].within)
}

// next returns the first token from i on that is one of codes, passing over all that brackets hold.
// It returns -1 if there is none within reach, or before the enclosing bracket closes.
func (s *source) next(i int, codes ...string) int {
	for range reach {
		if s.oneOf(i, codes...) {
			return i
		}
		if i >= len(s.tokens) || s.mate(i) < i {
			break
		}
		i = s.mate(i) + 1
	}
	return -1
}

// outermost returns the first bracket after token floor that is open at token i, or i if there is none.
func (s *source) outermost(i, floor int) int {
	for depth := 0; depth < reach && s.within(i) > floor; depth++ {
		i = s.within(i)
	}
	return i
}

// callEnd returns the last token of the call whose name is token i, or i if it is not called.
func (s *source) callEnd(i int) int {
	if s.token(i+1) == "(" {
		return s.mate(i + 1)
	}
	return i
}

// lineAround returns the first and last tokens, within reach, of the line that holds token i.
func (s *source) lineAround(i int) (first, last int) {
	if i < 0 || i >= len(s.tokens) {
		return 0, -1
	}
	first, last = i, i
	for first > max(0, i-reach/4) && s.tokens[first-1].line == s.tokens[i].line {
		first--
	}
	for last < min(len(s.tokens)-1, i+reach/4) && s.tokens[last+1].line == s.tokens[i].line {
		last++
	}
	return first, last
}

// A pattern matches one of some words by the code on either side of it.
type pattern struct {
	words         []string
	before, after *lazy.Expression
	where         func(*outline, int) bool
}

// at makes a pattern. Its words are separated by spaces, and one in double quotes is a string.
// One that ends in "*" stands for all words that start so.
func at(before, words, after string) pattern {
	p := pattern{words: strings.Fields(words)}
	if before != "" {
		p.before = lazy.Regexp(`(?:` + before + `)$`)
	}
	if after != "" {
		p.after = lazy.Regexp(`^(?:` + after + `)`)
	}
	return p
}

// when adds a condition that a regular expression cannot state.
func (p pattern) when(holds func(*outline, int) bool) pattern {
	p.where = holds
	return p
}

// expand replaces each word that ends in "*" with the file's words that it stands for.
func (s *source) expand(words []string) []string {
	var expanded []string
	for _, w := range words {
		prefix, isPrefix := strings.CutSuffix(w, "*")
		if !isPrefix {
			expanded = append(expanded, w)
			continue
		}
		for candidate := range s.index {
			if strings.HasPrefix(candidate, prefix) {
				expanded = append(expanded, candidate)
			}
		}
	}
	return expanded
}

// find returns the tokens that match any of the patterns, in order.
func (o *outline) find(patterns ...pattern) []int {
	const window = 100 // bytes of code that a pattern sees on each side
	var found []int
	for _, p := range patterns {
		for _, w := range o.expand(p.words) {
			for _, i := range o.index[w] {
				start := int(o.tokens[i].at)
				end := start + len(w)
				if (p.after == nil || p.after.MatchString(o.code[end:min(end+window, len(o.code))])) &&
					(p.before == nil || p.before.MatchString(o.code[max(0, start-window):start])) &&
					(p.where == nil || p.where(o, i)) {
					o.use(matchCost)
					found = append(found, i)
				}
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
