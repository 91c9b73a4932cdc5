package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A stretch is the tokens from first to last, both included.
type stretch struct{ first, last int }

func (s *source) codeOf(part stretch) string { return s.span(part.first, part.last) }

// split cuts a stretch at each of the operators that no bracket holds. It leaves a long stretch whole.
func (s *source) split(whole stretch, operators ...string) []stretch {
	var parts []stretch
	first := whole.first
	for i := first; i <= whole.last && whole.last-whole.first <= reach; i = max(i, s.mate(i)) + 1 {
		for _, operator := range operators {
			width := 1
			if s.is(i, symbol) {
				width = len(operator)
			}
			if s.span(i, i+width-1) == operator {
				parts, first = append(parts, stretch{first, i - 1}), i+width
				i += width - 1
				break
			}
		}
	}
	return append(parts, stretch{first, whole.last})
}

// unwrap takes the parentheses off an expression.
func (s *source) unwrap(e stretch) stretch {
	for e.last-e.first <= reach && s.token(e.first) == "(" && s.mate(e.first) == e.last {
		e = stretch{e.first + 1, e.last - 1}
	}
	return e
}

var constants = []string{"true", "True", "false", "False", "None", "null", "nil", "undefined"}

// isConstant reports whether an expression names nothing.
func (s *source) isConstant(e stretch) bool {
	for i := e.first; i <= e.last; i++ {
		named := s.is(i, word) && !isNumber(s.token(i)) && !s.oneOf(i, constants...)
		if named || i > e.first+reach || s.is(i, literal) && strings.ContainsAny(s.written(i, i), "{$") {
			return false
		}
	}
	return e.first <= e.last
}

// isSame reports whether two expressions are written alike and call nothing, so that they are equal.
func (s *source) isSame(a, b stretch) bool {
	code := s.codeOf(a)
	if a.last-a.first > reach || code != s.codeOf(b) || strings.Contains(code, "(") {
		return false
	}
	return !strings.Contains(code, `"`) || s.written(a.first, a.last) == s.written(b.first, b.last)
}

// A truth is what can be told of a condition without running anything.
type truth int8

const (
	never truth = iota - 1
	unknown
	always
)

func truthOf(holds bool) truth {
	if holds {
		return always
	}
	return never
}

var sizeOfSomething = lazy.Regexp(`^len\([^()]*\)$|\.(length|Length|Count|(len|size)\(\))$`)

func (s *source) truth(e stretch) truth {
	if e.last < e.first || e.last-e.first > reach/2 {
		return unknown
	}
	bare := s.unwrap(e)
	if len(s.split(bare, "if", "?", "lambda", "=>", "->", "for")) > 1 {
		return unknown
	}
	if parts := s.split(bare, ","); len(parts) > 1 {
		return always // a tuple
	}
	if parts := s.split(bare, "or", "||"); len(parts) > 1 {
		return slices.Max(s.truths(parts))
	}
	if parts := s.split(bare, "and", "&&"); len(parts) > 1 {
		return slices.Min(s.truths(parts))
	}
	if s.token(bare.first) == "not" {
		return -s.truth(stretch{bare.first + 1, bare.last})
	}
	if sides := s.split(bare, "===", "!==", "==", "!=", ">=", "<=", "<", ">", "is"); len(sides) == 2 {
		return s.comparison(sides[0], sides[1])
	}
	switch code := s.codeOf(bare); {
	case s.token(bare.first) == "!":
		return -s.truth(stretch{bare.first + 1, bare.last})
	case bare.first == bare.last && s.isConstant(bare):
		return truthOf(!slices.Contains(constants[2:], code) && code != "0" && code != `""`)
	case bare.first == bare.last:
		return s.truthOfVariable(bare.first)
	}
	return unknown
}

// truthOfVariable knows a variable that is set to a constant just above, and that nothing else in the file names.
func (s *source) truthOfVariable(i int) truth {
	uses := s.index[s.token(i)]
	if len(uses) != 2 || uses[1] != i || i-uses[0] > reach/10 || s.within(uses[0]) >= 0 && s.token(s.within(uses[0])) != "{" || s.token(uses[0]-1) == "." {
		return unknown
	}
	value := uses[0] + 2
	if s.span(value-1, value) == ":=" {
		value++
	}
	if s.token(value-1) != "=" || !s.oneOf(value, "true", "True", "false", "False") || !s.oneOf(value+1, ";", "\n") && s.tokens[value+1].line == s.tokens[value].line {
		return unknown
	}
	return truthOf(s.oneOf(value, "true", "True"))
}

func (s *source) truths(parts []stretch) []truth {
	truths := make([]truth, len(parts))
	for i, part := range parts {
		truths[i] = s.truth(part)
	}
	return truths
}

func (s *source) comparison(left, right stretch) truth {
	operator := s.span(left.last+1, right.first-1)
	isNumeral := func(e stretch) bool { return e.first == e.last && strings.Trim(s.codeOf(e), "0123456789") == "" }
	switch {
	case s.isSame(left, right):
		return truthOf(!slices.Contains([]string{"!=", "!==", "<", ">"}, operator))
	case isNumeral(left) && isNumeral(right):
		a, b := s.codeOf(left), s.codeOf(right)
		less := len(a) < len(b) || len(a) == len(b) && a < b
		return truthOf(operator[0] == '!' || operator[0] == '<' && less || operator[0] == '>' && !less)
	case s.codeOf(right) == "0" && (operator == ">=" || operator == "<") && sizeOfSomething.MatchString(s.codeOf(left)):
		return truthOf(operator == ">=")
	}
	return unknown
}
