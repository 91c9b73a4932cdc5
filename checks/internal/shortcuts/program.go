package shortcuts

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// A program is what is left of a source file without comments, layout and tests.
type program struct {
	words   []programWord
	imports map[string]int // the line of each imported name, with where it comes from
	removed []string
}

type programWord struct {
	code string
	line int
}

// plainProgram reads a language that has no lexer by its lines. Only a comment that fills a line is known for one.
func plainProgram(file string, content []byte) (p program) {
	sign := map[string]string{
		"Ruby": "#", "Elixir": "#", "Perl": "#", "R": "#", "Julia": "#", "Crystal": "#", "Nim": "#", "PowerShell": "#",
		"Lua": "--", "Haskell": "--", "Elm": "--", "Erlang": "%", "Clojure": ";",
		"PHP": "//", "Swift": "//", "Scala": "//", "Groovy": "//", "Dart": "//", "C": "//", "C++": "//", "Objective-C": "//", "F#": "//", "Zig": "//", "Solidity": "//",
	}
	language := otherLanguages[strings.ToLower(path.Ext(file))]
	layoutCounts := sign[language] == "" || slices.Contains([]string{"Haskell", "Elm", "F#", "Nim", "Scala"}, language)
	inComment := false
	for number, line := range strings.Split(decode(content), "\n") {
		code := strings.TrimSpace(line)
		if sign[language] == "//" && (inComment || strings.HasPrefix(code, "/*")) {
			_, rest, closed := strings.Cut(code, "*/")
			code, inComment = strings.TrimSpace(rest), !closed
		}
		if code == "" || sign[language] != "" && strings.HasPrefix(code, sign[language]) && !strings.Contains(code, "#{") {
			continue
		}
		if layoutCounts {
			code = line
		}
		p.words = append(p.words, programWord{code, number + 1})
	}
	return p
}

// compilerDirective matches the comments that a compiler obeys.
var compilerDirective = lazy.Regexp(`^(go:(build|embed|linkname|debug)|export |#(if|el|endif|define|undef))`)

// program reads the file. With isGone, it leaves out the declarations whose names that accepts.
func (o *outline) program(isGone func(name string) bool) program {
	p := program{imports: map[string]int{}}
	ends := map[int]int{} // the last token of each stretch to leave out, by its first
	if isGone != nil {
		for _, name := range o.declared(o) {
			if first, last, ok := o.declarationAround(name); ok && isGone(o.token(name)) {
				if ends[first] = last; !o.scripted || o.within(first) >= 0 || o.token(first) == "export" {
					p.removed = append(p.removed, strings.Clone(o.token(name)))
				}
			}
		}
	}
	usesC := o.rawBackticks && len(o.index[`"C"`]) > 0
	for _, c := range o.comments {
		// The lexer takes the rest of a URL in the text of JSX for a comment.
		isURL := o.token(c.next-1) == ":" && strings.HasPrefix(o.text[o.tokens[c.next-1].to:], "//")
		if usesC || isURL || compilerDirective.MatchString(c.text) {
			p.words = append(p.words, programWord{strings.Clone(c.text), c.line})
		}
	}
	var indents []int
	for i := 0; i < len(o.tokens); i++ {
		first := i
		if o.is(i, newline) {
			first++
		}
		last, skipped := ends[first]
		if !skipped && o.startsLine(first) {
			last, skipped = o.heading(first, &p)
		}
		switch {
		case skipped:
			i = last
		case o.owner[i] >= 0 && o.blocks[o.owner[i]].forTests, o.isLayout(i):
		case o.is(i, newline):
			at, _ := slices.BinarySearch(indents, o.indent(i))
			indents = append(indents[:at], o.indent(i))
			p.words = append(p.words, programWord{"\n" + strconv.Itoa(at), o.tokens[i].line})
		default:
			o.use(stringCost)
			p.words = append(p.words, programWord{o.spelling(i), o.tokens[i].line})
		}
	}
	return p
}

// spelling returns a token as it is written, but for the kind of quotes where that means nothing.
func (o *outline) spelling(i int) string {
	written := o.text[o.tokens[i].from:o.tokens[i].to]
	if (o.scripted || o.indented) && len(written) > 1 && written[0] == '\'' && !strings.ContainsAny(written[1:len(written)-1], `"'`) {
		return `"` + written[1:len(written)-1] + `"`
	}
	return strings.Clone(written)
}

// isLayout reports whether a formatter may add or drop the token.
func (o *outline) isLayout(i int) bool {
	switch o.token(i) {
	case "(", ")":
		return o.onlyWraps(min(i, o.mate(i)))
	case ",":
		makesTuple := o.token(i+1) == ")" && (o.indented || o.lifetimes) && !o.is(o.mate(i+1)-1, word) || o.indented && o.token(i+1) == "]" && o.is(o.mate(i+1)-1, word)
		return o.oneOf(i+1, ")", "]", "}") && !makesTuple && o.token(i-1) != ","
	case ";":
		endsLine := i+1 == len(o.tokens) || o.tokens[i+1].line > o.tokens[i].line && !o.oneOf(i+1, "(", "[") || o.token(i+1) == "}"
		return o.scripted && endsLine && !o.oneOf(i-1, "return", "else") && !o.oneOf(o.mate(i-1)-1, "if", "for", "while")
	}
	return false
}

// onlyWraps holds for the parentheses around an arrow function's one parameter, or around all of a statement's expression.
func (o *outline) onlyWraps(open int) bool {
	end := o.mate(open)
	if o.token(open) != "(" || end <= open+1 || !o.scripted && !o.indented {
		return false
	} else if o.scripted && end == open+2 && o.span(end+1, end+2) == "=>" {
		return true
	}
	starts := o.oneOf(open-1, "return", "=") && !o.oneOf(open-2, "=", "!", "<", ">") || o.indented && o.oneOf(open-1, "if", "elif", "while", "assert")
	ends := o.oneOf(end+1, "", "\n", ";") || o.indented && o.token(end+1) == ":" || o.scripted && (o.token(end+1) == "}" || o.breaksBefore(end+1))
	return starts && ends && len(o.split(stretch{open + 1, end - 1}, ",", "for", "yield")) == 1
}

func (o *outline) startsLine(i int) bool {
	return i < len(o.tokens) && (i == 0 || o.is(i-1, newline) || !o.indented && o.tokens[i-1].line < o.tokens[i].line)
}

// declarationEnd returns the last token of the statement, or of the declaration with its body, that starts at token first.
func (o *outline) declarationEnd(first int) int {
	for i := first; ; i++ {
		i = max(i, o.mate(i))
		switch next := i + 1; {
		case next >= len(o.tokens) || o.mate(next) < next:
			return min(i, len(o.tokens)-1)
		case o.indented:
			if o.is(next, newline) && o.indent(next) <= o.indent(first-1) {
				return i
			}
		case o.token(i) == ";":
			return i
		case o.tokens[next].line > o.tokens[i].line && (!o.is(next, symbol) || o.oneOf(next, "@", "#", "[")) && (!o.is(i, symbol) || o.mate(i) < i):
			return i
		}
	}
}

// heading returns the end of a statement that runs nothing: a package clause, a docstring, a type of TypeScript, or an import, whose names it adds.
func (o *outline) heading(first int, p *program) (last int, ok bool) {
	isImport := o.token(first) == "import" && (o.rawBackticks || !o.oneOf(first+1, "(", ".")) || o.indented && o.token(first) == "from" ||
		o.lifetimes && o.token(first) == "use" || o.verbatim && o.token(first) == "using" && o.within(first) < 0
	keyword := first
	if o.token(first) == "export" {
		keyword++
	}
	switch {
	case o.scripted && o.oneOf(keyword, "interface", "type") && o.is(keyword+1, word) && o.within(first) < 0:
		return o.typeEnd(first), true
	case o.indented && o.is(first, literal):
		return first, (first+1 == len(o.tokens) || o.is(first+1, newline)) && !strings.ContainsAny(o.text[o.tokens[first].from:][:1], "fF")
	case o.token(first) == "package" && !o.scripted && !o.indented && o.within(first) < 0:
	case !isImport:
		return 0, false
	}
	last = o.declarationEnd(first)
	// An import that binds no name is there for what loading it does.
	if o.scripted && o.is(first+1, literal) {
		return 0, false
	}
	origin := o.span(first, min(first+2, last))
	for i := last; i > first; i-- {
		if o.is(i, literal) {
			origin = unquote(o.written(i, i))
		}
		if o.token(i) == "_" {
			p.words = append(p.words, programWord{origin, o.tokens[i].line})
		} else if !o.is(i, symbol) {
			p.imports[origin+" "+unquote(o.written(i, i))] = o.tokens[i].line
		}
	}
	return last, true
}

// declarationAround returns the tokens that declare the name at token i, if nothing runs them unasked.
func (o *outline) declarationAround(name int) (first, last int, ok bool) {
	if !o.is(name, word) || calledUnasked.MatchString(o.token(name)) {
		return 0, 0, false
	}
	for first = name; !o.startsLine(first); first-- {
		if first = min(first, o.mate(first)); name-first > reach || o.within(first-1) != o.within(name) && o.mate(first-1) >= first-1 {
			return 0, 0, false
		}
	}
	last = o.declarationEnd(first)
	above := first - 1
	if o.indented {
		above--
	}
	annotation, _ := o.lineAround(min(above, o.mate(above)))
	if o.is(annotation, newline) {
		annotation++
	}
	heading := o.span(first, name)
	isValue := o.oneOf(name-1, "var", "let", "const", "val", "static")
	runsCode := isValue && strings.Contains(o.span(name, last), "(") && !strings.Contains(o.span(name, min(last, name+reach)), "=>")
	annotated := above >= 0 && o.oneOf(annotation, "@", "#", "[") || strings.Contains(heading, "@")
	// With no word such as "override", only a private method is known not to be one that a framework calls.
	isMember := o.scripted && o.within(first) >= 0 || o.indented && o.indent(first-1) > 0
	if isMember && !strings.HasPrefix(o.token(name), "_") && !strings.ContainsRune(heading, '#') && !strings.Contains(heading, "private") {
		return 0, 0, false
	}
	return first, last, !runsCode && !annotated && !strings.Contains(heading, "default") && !strings.Contains(heading, "override")
}

// calledUnasked matches the names that a runtime or a standard library calls, so that no code has to refer to them.
var calledUnasked = lazy.Regexp(`^(_|init|[mM]ain|__\w+__|(Go)?String|Error|Unwrap|Is|As|(Unm|M)arshal\w+|Format|Scan|Value|ServeHTTP|Read\w*|Write\w*|Close|Flush|` +
	`constructor|[tT]oString|toJSON|valueOf|then|equals|hashCode|drop|fmt|GET|POST|PUT|PATCH|DELETE|component\w+|ng[A-Z]\w+)$`)
