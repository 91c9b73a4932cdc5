package shortcuts

import (
	"cmp"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// findInert marks the code that cannot fail a test: what is never reached, and what a handler covers for.
func (o *outline) findInert(functions []block) {
	var found []stretch
	for _, rule := range []struct {
		words string
		inert func(int) (stretch, bool)
	}{
		{"if elif while for foreach", o.untaken},
		{"return continue break", o.leftBehind},
		{"false False true True", o.shortCircuited},
		{"try", o.caught},
		{"suppress runCatching catch_unwind catch", o.caughtByCall},
	} {
		for _, i := range o.find(at("", rule.words, "")) {
			if s, ok := rule.inert(i); ok {
				found = append(found, s)
			}
		}
	}
	if o.verbatim {
		found = append(found, o.neverCompiled()...)
	}
	for _, f := range functions {
		found = append(found, o.neverCalled(f)...)
	}
	slices.SortFunc(found, func(a, b stretch) int { return cmp.Compare(a.first, b.first) })
	o.inert = make([]bool, len(o.tokens))
	next := 0
	for _, s := range found {
		for next = max(next, s.first); next <= min(s.last, len(o.tokens)-1); next++ {
			o.inert[next] = true
		}
	}
}

var overNothing = lazy.Regexp(`(\b(in|of|range) ?|:)(\[\]([\w.]+\{\})?|\(\)|0|range\(0\)|0\.\.0|(List\.of|emptyList|listOf)\(\))$|;\w+<0;`)

// untaken finds the code that a condition which is known beforehand keeps from running.
func (o *outline) untaken(i int) (stretch, bool) {
	head, body, ok := o.clause(i)
	if !ok {
		return body, false
	}
	if o.oneOf(i, "for", "foreach") && head.last-head.first < reach && overNothing.MatchString(o.codeOf(head)) {
		return body, true
	}
	parts := o.split(head, ";")
	switch o.truth(parts[len(parts)-1]) {
	case never:
		return body, !o.oneOf(i, "for", "foreach") || o.rawBackticks && len(parts) == 1 && o.next(head.first, ",", "{") == body.first
	case always:
		first := body.first + 1
		if o.is(first, newline) {
			first++
		}
		if o.token(i) == "if" && o.token(first) == "return" && o.startsStatement(i) {
			return stretch{body.last + 1, o.restOfBlock(i)}, true
		}
		if otherwise := o.nextClause(i, body); o.oneOf(i, "if", "elif") && o.token(otherwise) == "else" {
			_, body, ok = o.clause(otherwise)
			return body, ok
		}
	case unknown:
	}
	return body, false
}

// leftBehind finds the statements after one that always leaves their block.
func (o *outline) leftBehind(i int) (stretch, bool) {
	if !o.startsStatement(i) || o.oneOf(o.within(i)+1, "case", "default") || o.token(i+1) == ":" {
		return stretch{}, false
	}
	// Where a longer statement ends is only a guess.
	end := o.statementEnd(i)
	return stretch{end + 1, o.restOfBlock(i)}, end <= i+1 || o.oneOf(end+1, "\n", ";") && o.tokens[end].line == o.tokens[i].line
}

// shortCircuited finds what follows `false &&` or `true ||` at the start of a statement.
func (o *outline) shortCircuited(i int) (stretch, bool) {
	operators := []string{"&&", "and"}
	if o.oneOf(i, "true", "True") {
		operators = []string{"||", "or"}
	}
	if !o.startsStatement(i) || !o.oneOf(i+1, operators...) && !slices.Contains(operators, o.span(i+1, i+2)) {
		return stretch{}, false
	}
	return stretch{i, o.statementEnd(i)}, true
}

var failureType = lazy.Regexp(`Assert|\b(Throwable|BaseException|Error|XunitException)\b`)

// catchesFailure reports whether a handler with this head takes what a failed assertion throws.
func (o *outline) catchesFailure(head stretch) bool {
	code := o.span(head.first, min(head.last, head.first+reach))
	if o.scripted || code == "" {
		return true
	}
	return o.failureIsException && anyException.MatchString(code) || failureType.MatchString(code) && (!o.indented || !strings.Contains(code, ".Error"))
}

var anyException = lazy.Regexp(`(^|[(, ]|System\.)Exception\b`)

// caught finds the body of a `try` with a handler that takes a failure and does nothing about it.
func (o *outline) caught(i int) (stretch, bool) {
	_, tried, ok := o.clause(i)
	for keyword, last, n := i, tried, 0; ok && n < reach/10; n++ {
		if keyword = o.nextClause(keyword, last); !o.oneOf(keyword, "catch", "except") {
			break
		}
		var head stretch
		if head, last, ok = o.clause(keyword); ok && o.catchesFailure(head) {
			return tried, !o.passesOn(last)
		}
	}
	return tried, false
}

// passesOn reports whether a handler may yet fail the test: it throws, asserts, keeps something or calls for more than printing.
func (o *outline) passesOn(handler stretch) bool {
	for i := handler.first + 1; i <= handler.last; i++ {
		switch {
		case i > handler.first+reach, o.oneOf(i, "throw", "raise", "assert"), o.token(i) == "=" && o.token(i+1) != ">" && o.token(i-1) != "_":
			return true
		case o.is(i, word) && o.token(i+1) == "(":
			if !idleCall.MatchString(o.token(i)) && !idleCall.MatchString(o.token(o.chainStart(i))) {
				return true
			}
			i = o.mate(i + 1)
		}
	}
	return false
}

// caughtByCall finds code whose failure a library takes, where nothing looks at the result.
func (o *outline) caughtByCall(i int) (stretch, bool) {
	start, end := o.chainStart(i), o.mate(i+1)
	switch o.token(i) {
	case "suppress":
		if head, body, ok := o.clause(start - 1); ok && o.indented && o.token(start-1) == "with" {
			return body, o.catchesFailure(head)
		}
		return stretch{}, false
	case "catch":
		return stretch{start, i}, start < i && o.token(i+1) == "(" && o.token(end-1) == "}" && !o.passesOn(stretch{o.mate(end - 1), end - 1})
	}
	unused := o.startsStatement(start) || o.span(start-2, start-1) == "_="
	return stretch{i, end}, unused && o.token(end+1) != "."
}

// neverCalled finds the functions that a test or helper defines and does not use.
func (o *outline) neverCalled(holder block) []stretch {
	var found []stretch
	for i := holder.body + 1; i < holder.end; i = max(i, o.mate(i)) + 1 {
		if !o.is(i, word) || o.indented && o.indent(i-1) < 0 {
			continue
		}
		name := i
		if o.token(i) == "async" {
			name++
		}
		if o.indented && o.oneOf(name, "class", "@") {
			_, body, _ := o.clause(i)
			i = max(i, body.last)
			continue
		}
		f, ok := o.functionAt(name)
		if !ok {
			continue
		}
		if o.isLocal(i, f) && !o.mentions(holder, f) {
			found = append(found, stretch{f.body, f.end})
		}
		i = max(i, f.end)
	}
	return found
}

// isLocal reports whether nothing but its name leads to the function that starts at token i.
func (o *outline) isLocal(i int, f block) bool {
	switch {
	case o.indented:
		above, _ := o.lineAround(i - 2)
		return o.token(above+1) != "@"
	case f.name == "_":
		return true
	case o.token(i+1) == "=":
		return !o.startsStatement(i) && o.token(i-1) != "." // it is declared here
	}
	return o.startsStatement(i) || o.is(i-1, word)
}

// mentions reports whether a test or helper uses a function that it defines.
func (o *outline) mentions(holder, f block) bool {
	uses := o.index[f.name]
	first, _ := slices.BinarySearch(uses, holder.body)
	return f.name != "_" && slices.ContainsFunc(uses[first:min(len(uses), first+reach)], func(use int) bool {
		discarded := o.span(use-2, use-1) == "_=" && o.token(use+1) != "("
		return use <= holder.end && (use < f.start || use > f.end) && !discarded
	})
}
