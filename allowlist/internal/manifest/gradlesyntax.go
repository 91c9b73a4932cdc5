package manifest

import (
	"errors"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// The kinds of token. A bracket stands for itself with all that it holds.
const (
	word   = 'w' // a name, with those that dots join to it
	quoted = 's'
	number = 'n'
	mark   = 'm'
	ending = ';' // of a line or a statement
)

// A token is one piece of Groovy, Kotlin or Java.
type token struct {
	kind       byte
	text       string // of a string, its value with ${name} for variables
	inner      tokens // what is in the brackets, or the code in the string
	start, end int
}

type tokens []token

func (t token) is(texts ...string) bool {
	return (t.kind == word || t.kind == mark) && slices.Contains(texts, t.text)
}

// at returns no token past either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) index(texts ...string) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.is(texts...) })
}

// split divides the tokens at a mark, and leaves out the ends of lines.
func (ts tokens) split(separator string) []tokens {
	parts := []tokens{nil}
	for _, t := range ts {
		if t.is(separator) {
			parts = append(parts, nil)
		} else if t.kind != ending {
			parts[len(parts)-1] = append(parts[len(parts)-1], t)
		}
	}
	return slices.DeleteFunc(parts, func(part tokens) bool { return len(part) == 0 })
}

// statements divides a block at the ends of lines, unless what is on either side of one goes on.
func (ts tokens) statements() []tokens {
	var all []tokens
	var open tokens
	for i, t := range append(slices.Clip(ts), token{kind: ending, text: ";"}) {
		last, next := open.at(len(open)-1), ts.at(i+1)
		switch {
		case t.kind != ending:
			open = append(open, t)
		case t.text != ";" && (last.kind == mark && !last.is("++", "--", "!!", ">", "?", "*") || last.is("to") ||
			next.kind == '{' || next.is(".", "?", "?:", ":", "+", "&&", "||", "else")):
		case len(open) > 0:
			all, open = append(all, open), nil
		}
	}
	return all
}

var errSyntax = errors.New("its quotes or brackets do not match")

type lexer struct {
	source string
	at     int
	kotlin bool
	depth  int
	err    error
}

var (
	wordToken   = lazy.Regexp("^(?:[\\pL_$][\\pL\\d_$]*|`[^`\n]+`)(?:\\s*(?:\\?|!!)?\\.\\s*(?:[\\pL_$][\\pL\\d_$]*|`[^`\n]+`))*")
	numberToken = lazy.Regexp(`^\d[\w]*(\.\d\w*)*`)
	markToken   = lazy.Regexp(`^(?s:->|\?:|\+\+|--|!!|<<|&&|\|\||==~|=~|[-+*=!<>?]=|.)`)
	bareName    = lazy.Regexp(`^[\pL_][\pL\d_]*`)
	dottedName  = lazy.Regexp(`^[\pL_][\pL\d_]*(\.[\pL_][\pL\d_]*)*`)
	wordNoise   = strings.NewReplacer("`", "", "?", "", "!", "", " ", "", "\t", "", "\n", "")
)

// until reads tokens up to a closing bracket, or with 0 to the end.
func (l *lexer) until(closing byte) tokens {
	var ts tokens
	if l.depth++; l.depth > maxDepth {
		l.err = errSyntax
	}
	defer func() { l.depth-- }()
	for l.err == nil && l.at < len(l.source) {
		rest, last := l.source[l.at:], ts.at(len(ts)-1)
		t := token{start: l.at}
		switch c := rest[0]; {
		case c == closing && closing != 0:
			l.at++
			return ts
		case c == ' ' || c == '\t' || c == '\f' || l.skipComment():
			if l.at == t.start {
				l.at++
			}
			continue
		case c == '\n' || c == ';':
			if l.at++; last.kind == ending && c == '\n' {
				continue
			}
			t.kind, t.text = ending, rest[:1]
		case c == '(' || c == '[' || c == '{':
			l.at++
			t.kind, t.inner = c, l.until(")]}"[strings.IndexByte("([{", c)])
		case c == ')' || c == ']' || c == '}':
			l.err = errSyntax
		case c == '"' || c == '\'' || !l.kotlin && (strings.HasPrefix(rest, "$/") || c == '/' && expectsValue(last)):
			t = l.quoted()
		default:
			t = l.plain()
		}
		t.end = l.at
		ts = append(ts, t)
	}
	if closing != 0 {
		l.err = errSyntax
	}
	return ts
}

// expectsValue reports whether a slash after a token starts one of Groovy's strings, and does not divide.
func expectsValue(last token) bool {
	return last.kind == 0 || last.kind == ending || last.kind == mark && !last.is("++", "--") || last.is("return", "in", "case", "assert", "else")
}

func (l *lexer) plain() token {
	rest := l.source[l.at:]
	t := token{kind: word, text: wordToken.FindString(rest), start: l.at}
	if t.text == "" {
		t.kind, t.text = number, numberToken.FindString(rest)
	}
	if t.text == "" {
		t.kind, t.text = mark, markToken.FindString(rest)
	}
	l.at += len(t.text)
	if t.kind == word {
		t.text = wordNoise.Replace(t.text)
	}
	return t
}

func (l *lexer) skipComment() bool {
	rest := l.source[l.at:]
	if strings.HasPrefix(rest, "//") || l.at == 0 && strings.HasPrefix(rest, "#!") {
		line, _, _ := strings.Cut(rest, "\n")
		l.at += len(line)
		return true
	}
	if !strings.HasPrefix(rest, "/*") {
		return false
	}
	l.at += 2
	for open := 1; open > 0 && l.err == nil; {
		switch rest := l.source[l.at:]; {
		case rest == "":
			l.err = errSyntax
		case strings.HasPrefix(rest, "*/"):
			open, l.at = open-1, l.at+2
		case strings.HasPrefix(rest, "/*") && l.kotlin: // only Kotlin's comments nest
			open, l.at = open+1, l.at+2
		default:
			l.at++
		}
	}
	return true
}

// quoted reads a string. An escape stays as it is written, so it matches no name.
func (l *lexer) quoted() token {
	t := token{kind: quoted, start: l.at}
	quote := l.source[l.at : l.at+1]
	closing := quote
	if quote == "$" {
		quote, closing = "$/", "/$"
	} else if triple := strings.Repeat(quote, 3); quote != "/" && strings.HasPrefix(l.source[l.at:], triple) {
		quote, closing = triple, triple
	}
	escapes := quote != "$/" && quote != "/" && (!l.kotlin || len(quote) == 1)
	var value strings.Builder
	for l.at += len(quote); l.err == nil; {
		rest, length := l.source[l.at:], 1
		switch {
		case rest == "" || rest[0] == '\n' && (quote == `"` || quote == "'"):
			l.err = errSyntax
			return t
		case strings.HasPrefix(rest, closing) && (len(closing) < 3 || !strings.HasPrefix(rest[1:], closing)):
			l.at += len(closing)
			t.text = value.String()
			return t
		case rest[0] == '\\' && len(rest) > 1 && (escapes || quote == "/" && rest[1] == '/'),
			quote == "$/" && (strings.HasPrefix(rest, "$$") || strings.HasPrefix(rest, "$/")):
			length = 2
		case rest[0] == '$' && quote[0] != '\'':
			if code := l.interpolation(); code != nil {
				text, _ := valueOf(code)
				value.WriteString(text)
				t.inner = append(t.inner, token{kind: '(', inner: code})
				continue
			}
		}
		value.WriteString(rest[:length])
		l.at += length
	}
	return t
}

// interpolation reads the code that a dollar starts in a string, if it starts any.
func (l *lexer) interpolation() tokens {
	rest, pattern := l.source[l.at+1:], dottedName
	if strings.HasPrefix(rest, "{") {
		l.at += 2
		return append(tokens{}, l.until('}')...)
	}
	if l.kotlin {
		pattern = bareName
	}
	name := pattern.FindString(rest)
	if name == "" {
		return nil
	}
	l.at += 1 + len(name)
	return tokens{{kind: word, text: name, start: l.at - len(name), end: l.at}}
}

// computed stands in a text for a part that is not known.
const computed = "${?}"

var (
	// propertyOwner matches what comes before a property's own name, as in rootProject.ext.name.
	propertyOwner = lazy.Regexp(`^(.*\.)?(ext|extra|extraProperties|properties)(\.|$)|^((this|project|rootProject|parent|settings|gradle|providers)\.)+`)
	// unwrapping matches the methods at the end of a name that only give its value.
	unwrapping = lazy.Regexp(`(^|\.)(get|toString|asProvider|trim)$`)
)

func propertyName(name string) string { return name[len(propertyOwner.FindString(name)):] }

// valueOf returns the text that code gives, if it only joins literals and variables.
func valueOf(code tokens) (string, bool) {
	var text strings.Builder
	for _, term := range code.split("+") {
		value, ok := termOf(term)
		if !ok {
			return computed, false
		}
		text.WriteString(value)
	}
	return text.String(), len(code) > 0
}

func termOf(code tokens) (string, bool) {
	for n := 0; n != len(code) && len(code) > 1; { // until nothing more comes off its end
		n = len(code)
		switch last, before := code[n-1], code[n-2]; {
		case last.is("!!"):
			code = code[:n-1]
		case before.is("as"):
			code = code[:n-2]
		case last.kind == '(' && len(last.inner) == 0 && code.at(n-3).is(".") && unwrapping.FindString(before.text) == before.text:
			code = code[:n-3]
		}
	}
	first, arguments := code.at(0), code.at(1)
	name := propertyName(first.text)
	key, isKey := "", len(arguments.inner) == 1 && arguments.inner[0].kind == quoted && !strings.Contains(arguments.inner[0].text, "$")
	if isKey {
		key = arguments.inner[0].text
	}
	switch {
	case len(code) == 1 && (first.kind == quoted || first.kind == number):
		return first.text, true
	case len(code) == 1 && first.kind == '(':
		return valueOf(first.inner)
	case first.kind != word || len(code) > 2 || name == "it" || strings.HasPrefix(name, "it."):
	case len(code) == 1:
		return "${" + name + "}", true
	case arguments.kind == '[' && isKey:
		return "${" + strings.TrimPrefix(name+"."+key, ".") + "}", true
	case arguments.kind != '(':
	case len(arguments.inner) == 0 && unwrapping.MatchString(name):
		return "${" + unwrapping.ReplaceAllString(unwrapping.ReplaceAllString(name, ""), "") + "}", true
	case isKey && slices.Contains([]string{"get", "property", "findProperty", "getProperty", "gradleProperty"}, name):
		return "${" + key + "}", true
	case name == "uri" || name == "file" || name == "URI":
		return valueOf(arguments.inner)
	}
	return "", false
}

// A gradleCall is a statement of the form NAME ARGUMENTS { BLOCK }, with or without round brackets.
type gradleCall struct {
	name       string
	positional []tokens
	named      map[string]tokens
	block      tokens
	hasBlock   bool
}

func callOf(code tokens) (gradleCall, bool) {
	if first := code.at(0); first.kind != word && first.kind != quoted {
		return gradleCall{}, false
	}
	c := gradleCall{name: code[0].text, named: map[string]tokens{}}
	arguments := code[1:]
	if last := code[len(code)-1]; last.kind == '{' {
		c.block, c.hasBlock, arguments = last.inner, true, arguments[:len(arguments)-1]
	}
	if len(arguments) == 1 && arguments[0].kind == '(' {
		arguments = arguments[0].inner
	} else if first := arguments.at(0); first.kind == mark || first.kind == '(' {
		return c, false
	}
	for _, argument := range arguments.split(",") {
		if argument.at(1).is(":", "=") {
			c.named[argument[0].text] = argument[2:]
		} else {
			c.positional = append(c.positional, argument)
		}
	}
	return c, true
}

// argument returns the value that has a name, or else the one in a position.
func (c gradleCall) argument(name string, position int) (string, bool) {
	if given, ok := c.named[name]; ok || position >= len(c.positional) {
		return valueOf(given)
	}
	return valueOf(c.positional[position])
}
