package shortcuts

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A syntax says how a language writes comments and strings.
type syntax struct {
	indented     bool // Python: "#" comments, and lines that end statements
	tripleQuotes bool
	rawBackticks bool // Go
	scripted     bool // JavaScript: templates, regular expressions, JSX
	verbatim     bool // C#: @"…", and lines that start with "#"
	quotedNames  bool // Kotlin: names between backticks, nested comments
	lifetimes    bool // Rust: also raw strings, strings over lines, nested comments
}

type tokenKind uint8

const (
	symbol tokenKind = iota
	word
	literal
	newline // starts each statement of an indented language
)

type token struct {
	kind     tokenKind
	at       int32 // in source.code
	from, to int32 // in source.text; for a newline, the indentation
	mate     int32 // the other bracket of a pair; for any other token, itself
	within   int32 // the bracket that is open here, or -1
	line     int
}

type comment struct {
	text string // without its opening and closing signs
	line int
	next int // the token after it
}

type lexer struct {
	*source
	syntax
	pos, line   int
	lineStart   int
	open        []int32
	code        strings.Builder
	startsLine  bool
	noRegexTill int // a slash found no partner before here, so no later one will look again
}

// lex splits text into tokens. Any text has some reading, found in linear time.
func lex(text string, rules syntax) *source { return lexWithin(nil, text, rules) }

func lexWithin(memory *allowance, text string, rules syntax) *source {
	l := lexer{source: &source{allowance: memory, text: text, index: map[string][]int{}}, syntax: rules, line: 1, startsLine: true}
	l.use(2 * len(text))
	l.tokens = make([]token, 0, min(len(text)/6, firstTokens))
	l.code.Grow(len(text))
	for l.pos < len(text) {
		l.step()
	}
	for _, unclosed := range l.open {
		l.tokens[unclosed].mate = int32(len(l.tokens) - 1)
	}
	l.source.code = l.code.String()
	for i, t := range l.tokens {
		if t.kind == word || t.kind == literal {
			places := l.index[l.token(i)]
			if places == nil {
				l.use(wordCost)
			}
			l.index[l.token(i)] = append(places, i)
		}
	}
	return l.source
}

func (l *lexer) step() {
	rest := l.text[l.pos:]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case r == '\n':
		if !l.indented && !l.lifetimes && l.last() == "return" {
			l.emit(symbol, ";", l.pos)
		}
		l.skip(1)
		l.startsLine, l.lineStart = len(l.open) == 0, l.pos
	case unicode.IsSpace(r) || r == '\ufeff':
		l.pos += size
	case l.indented && strings.HasPrefix(rest, "\\\n"):
		l.skip(2)
	case l.indented && r == '#':
		l.comment(1, lineLength(rest), 0)
	case !l.indented && strings.HasPrefix(rest, "//"):
		l.comment(2, lineLength(rest), 0)
	case !l.indented && strings.HasPrefix(rest, "/*"):
		l.comment(2, l.blockCommentLength(rest), 2)
	case l.verbatim && r == '#':
		l.comment(0, lineLength(rest), 0) // a directive, which keeps its sign
	case l.verbatim && (strings.HasPrefix(rest, `@"`) || strings.HasPrefix(rest, `@$"`)):
		l.literal(strings.IndexByte(rest, '"'), verbatimLength(rest))
	case isWordRune(r):
		l.word(rest)
	default:
		if length := l.literalLength(rest); length > 0 {
			l.literal(0, length)
		} else {
			l.emit(symbol, rest[:size], l.pos+size)
		}
	}
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

func (l *lexer) skip(length int) {
	l.line += strings.Count(l.text[l.pos:l.pos+length], "\n")
	l.pos += length
}

func (l *lexer) last() string {
	if len(l.tokens) == 0 {
		return ""
	}
	t := l.tokens[len(l.tokens)-1]
	return l.text[t.from:t.to]
}

func (l *lexer) comment(opening, length, closing int) {
	text := l.text[l.pos+opening : l.pos+max(opening, length-closing)]
	l.use(matchCost)
	l.comments = append(l.comments, comment{text, l.line, len(l.tokens)})
	l.skip(length)
}

func (l *lexer) blockCommentLength(rest string) int {
	depth := 1
	for i := 2; i+1 < len(rest); i++ {
		if pair := rest[i : i+2]; pair == "*/" {
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		} else if pair == "/*" && (l.lifetimes || l.quotedNames) {
			depth++
			i++
		}
	}
	return len(rest)
}

func (l *lexer) word(rest string) {
	length := len(rest) - len(strings.TrimLeftFunc(rest, isWordRune))
	name, after := rest[:length], rest[length:]
	if l.lifetimes && (name == "r" || name == "br" || name == "cr") {
		if body := strings.TrimLeft(after, "#"); strings.HasPrefix(body, `"`) {
			hashes := after[:len(after)-len(body)]
			_, tail, _ := strings.Cut(body[1:], `"`+hashes)
			l.literal(length, len(rest)-len(tail))
			return
		}
	}
	if l.indented && length <= 2 && strings.Trim(name, "rRbBuUfFt") == "" {
		if quoted := l.literalLength(after); quoted > 0 {
			l.literal(length, length+quoted)
			return
		}
	}
	l.emit(word, name, l.pos+length)
}

// literalLength measures the string or regular expression at the start of rest, if there is one.
func (l *lexer) literalLength(rest string) int {
	if rest == "" {
		return 0
	}
	switch c := rest[0]; {
	case (l.verbatim || l.quotedNames) && strings.HasPrefix(rest, `"""`):
		return rawLength(rest, l.verbatim)
	case c == '`' && l.quotedNames:
		return quotedLength(rest, "`", false)
	case l.tripleQuotes && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, `'''`)):
		return quotedLength(rest, rest[:3], true)
	case c == '\'' && l.lifetimes:
		if _, size := utf8.DecodeRuneInString(rest[1:]); !strings.HasPrefix(rest, `'\`) && !strings.HasPrefix(rest[1+size:], "'") {
			return 0
		}
		return quotedLength(rest, "'", false)
	case c == '\'' && l.scripted && !l.expectsValue() && l.tokens[len(l.tokens)-1].to == int32(l.pos):
		return 0 // an apostrophe in the text of JSX
	case c == '"' || c == '\'':
		return quotedLength(rest, rest[:1], l.lifetimes)
	case c == '`' && l.rawBackticks:
		_, tail, _ := strings.Cut(rest[1:], "`")
		return len(rest) - len(tail)
	case c == '`' && l.scripted:
		return templateLength(rest)
	case c == '/' && l.scripted && l.pos >= l.noRegexTill && l.expectsValue() && l.last() != "<":
		return l.regexLength(rest)
	}
	return 0
}

var beforeValue = []string{"return", "case", "typeof", "in", "of", "from", "import", "else", "void", "await", "yield", "throw"}

func (l *lexer) expectsValue() bool {
	if len(l.tokens) == 0 {
		return true
	}
	if l.tokens[len(l.tokens)-1].kind == symbol {
		return !slices.Contains([]string{")", "]", "}"}, l.last())
	}
	return slices.Contains(beforeValue, l.last())
}

func quotedLength(rest, delimiter string, overLines bool) int {
	for i := len(delimiter); i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case rest[i] == '\n' && !overLines:
			return i
		case strings.HasPrefix(rest[i:], delimiter):
			return i + len(delimiter)
		}
	}
	return len(rest)
}

// rawLength measures a string in which a backslash is only itself. C# closes it with as many quotes as opened it.
func rawLength(rest string, counted bool) int {
	quotes := rest[:3]
	if counted {
		quotes = rest[:min(len(rest)-len(strings.TrimLeft(rest, `"`)), maxToken)]
	}
	_, tail, _ := strings.Cut(rest[len(quotes):], quotes)
	return len(rest) - len(strings.TrimLeft(tail, `"`))
}

// verbatimLength measures a string in which two quotes stand for one.
func verbatimLength(rest string) int {
	for i := strings.IndexByte(rest, '"') + 1; i < len(rest); i++ {
		if rest[i] == '"' {
			if i++; i == len(rest) || rest[i] != '"' {
				return i
			}
		}
	}
	return len(rest)
}

func templateLength(rest string) int {
	var open []byte // backticks and braces
	for i := 0; i < len(rest); i++ {
		inText := len(open) > 0 && open[len(open)-1] == '`'
		switch c := rest[i]; {
		case c == '\\':
			i++
		case inText && c == '`', !inText && c == '}':
			if open = open[:len(open)-1]; len(open) == 0 {
				return i + 1
			}
		case inText && strings.HasPrefix(rest[i:], "${"):
			open = append(open, '{')
			i++
		case !inText && (c == '`' || c == '{'):
			open = append(open, c)
		}
	}
	return len(rest)
}

func (l *lexer) regexLength(rest string) int {
	inClass, i := false, 1
	for ; i < len(rest) && rest[i] != '\n'; i++ {
		switch c := rest[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return i + 1
		}
	}
	l.noRegexTill = l.pos + i
	return 0
}

// literal emits a string with every sign in it flattened, so that no pattern takes its text for code.
func (l *lexer) literal(prefix, length int) {
	l.emit(literal, flatLiteral(unquote(l.text[l.pos+prefix:l.pos+length])), l.pos+length)
}

func flatLiteral(text string) string {
	return `"` + strings.Map(func(r rune) rune {
		if isWordRune(r) {
			return r
		}
		return '_'
	}, text) + `"`
}

func unquote(text string) string { return strings.Trim(text, "\"'`") }

// maxToken is the longest code of a token. A digest stands for the rest, so that comparing one is quick.
const maxToken = 200

func (l *lexer) emit(kind tokenKind, code string, end int) {
	if l.indented && l.startsLine {
		l.push(l.newToken(newline, l.lineStart, l.pos))
		l.code.WriteByte('\n')
	}
	l.startsLine = false
	if len(code) > maxToken {
		code = fmt.Sprintf("%s%x%s", code[:maxToken/2], digest(code), code[len(code)-1:])
	}
	i := len(l.tokens)
	if kind == word && i > 0 && l.tokens[i-1].kind == word {
		l.code.WriteByte(' ')
	}
	t := l.newToken(kind, l.pos, end)
	if n := len(l.open); n > 0 && (code == ")" || code == "]" || code == "}") {
		t.mate, l.open = l.open[n-1], l.open[:n-1]
		l.tokens[t.mate].mate = int32(i)
	}
	if n := len(l.open); n > 0 {
		t.within = l.open[n-1]
	}
	if code == "(" || code == "[" || code == "{" {
		l.open = append(l.open, int32(i))
	}
	l.push(t)
	l.code.WriteString(code)
	l.skip(end - l.pos)
}

func (l *lexer) newToken(kind tokenKind, from, to int) token {
	return token{kind, int32(l.code.Len()), int32(from), int32(to), int32(len(l.tokens)), -1, l.line}
}

// firstTokens is how many tokens show how dense a file is.
const firstTokens = 1 << 16

func (l *lexer) push(t token) {
	l.use(tokenCost)
	// Growing by steps would hold two long lists at once, and leave many behind.
	if n := len(l.tokens); n == cap(l.tokens) && n >= firstTokens {
		expected := n * len(l.text) / l.pos * 9 / 8
		if l.allowance != nil && expected > maxMemory/tokenCost/2 {
			expected = maxMemory / tokenCost
		}
		l.tokens = append(make([]token, 0, max(expected, n+n/2)), l.tokens...)
	}
	l.tokens = append(l.tokens, t)
}
