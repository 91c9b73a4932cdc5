package shortcuts

// startsStatement reports whether token i is the first of a statement that no unbraced `if` governs.
func (o *outline) startsStatement(i int) bool {
	switch {
	case i <= 0 || o.oneOf(i-1, "\n", ";"):
		return true
	case o.indented || o.oneOf(o.within(i), "(", "["):
		return false
	case o.token(i-1) == "{":
		return true
	case o.token(i-1) == ")" && o.oneOf(o.mate(i-1)-1, "if", "for", "while"), o.token(i-1) == "else":
		return false
	}
	return o.token(i-1) == "}" || o.breaksBefore(i)
}

// breaksBefore reports whether a new line ends a statement before token i, in a language that needs no semicolons.
func (o *outline) breaksBefore(i int) bool {
	return i >= len(o.tokens) || o.tokens[i].line > o.tokens[i-1].line && !o.is(i, symbol) && (!o.is(i-1, symbol) || o.oneOf(i-1, ")", "]", "}"))
}

// statementEnd returns the last token of the statement or the braces that start at token i.
func (o *outline) statementEnd(i int) int {
	if o.token(i) == "{" {
		return o.mate(i)
	}
	for range reach {
		if i = max(i, o.mate(i)); o.oneOf(i+1, ";", "\n", "") || o.mate(i+1) <= i || !o.indented && o.breaksBefore(i+1) {
			break
		}
		i++
	}
	return min(i, len(o.tokens)-1)
}

// chainStart returns the first token of the chain of members and calls that leads to token i.
func (o *outline) chainStart(i int) int {
	for range reach / 10 {
		switch {
		case o.span(i-2, i-1) == "::":
			i -= 3
		case o.token(i-1) != ".":
			return i
		case o.oneOf(i-2, ")", "]"):
			i = min(i, o.mate(i-2)) - 1
		default:
			i -= 2
		}
	}
	return i
}

// isStatement reports whether the call named at token i stands alone, so that it is made for its effect.
func (o *outline) isStatement(i int) bool {
	start, end := o.chainStart(i), o.callEnd(i)
	if o.token(i+1) == "!" {
		end = o.mate(i + 2)
	}
	for n := 0; n < 2 && o.oneOf(start-1, "await", "return", "with"); n++ {
		start--
	}
	if start < 0 || start >= len(o.tokens) {
		return false
	}
	begins := o.startsStatement(start) || o.oneOf(start-1, ")", "else") || o.span(start-2, start-1) == "=>" || o.span(start-2, start-1) == "->"
	return begins && (o.oneOf(end+1, ";", "\n", "}", ")", "{", ":", "?", "") || o.span(end+1, end+2) == ".await" || o.breaksBefore(end+1))
}

// restOfBlock returns the last token of the block that holds the statement at token i.
func (o *outline) restOfBlock(i int) int {
	if !o.indented {
		if open := o.within(i); open >= 0 {
			return o.mate(open)
		}
		return len(o.tokens) - 1
	}
	if o.suiteEnds == nil {
		o.findSuiteEnds()
	}
	if o.is(i-1, newline) {
		return int(o.suiteEnds[i-1])
	}
	return o.statementEnd(i)
}

// findSuiteEnds notes, for each line of an indented language, the last token before one that is indented less.
func (o *outline) findSuiteEnds() {
	o.use(4 * len(o.tokens))
	o.suiteEnds = make([]int32, len(o.tokens))
	var below []int32 // the later lines that may end a suite
	for i := len(o.tokens) - 1; i >= 0; i-- {
		if !o.is(i, newline) {
			continue
		}
		for len(below) > 0 && o.indent(int(below[len(below)-1])) >= o.indent(i) {
			below = below[:len(below)-1]
		}
		if o.suiteEnds[i] = int32(len(o.tokens) - 1); len(below) > 0 {
			o.suiteEnds[i] = below[len(below)-1] - 1
		}
		below = append(below, int32(i))
	}
}

// clause returns the head and the body of the `if`, `try` or the like at token i. A body's first token only opens it.
func (o *outline) clause(i int) (head, body stretch, ok bool) {
	switch {
	case o.indented:
		colon := o.next(i, ":", "\n")
		if !o.is(i-1, newline) && o.token(i-1) != "async" || o.token(colon) != ":" {
			return head, body, false
		}
		if o.is(colon+1, newline) {
			return stretch{i + 1, colon - 1}, stretch{colon, o.restOfBlock(colon + 2)}, true
		}
		return stretch{i + 1, colon - 1}, stretch{colon, o.statementEnd(colon + 1)}, true
	case o.oneOf(i, "if", "while", "for", "foreach") && o.token(i+1) == "(" && !o.rawBackticks && !o.lifetimes:
		closing := o.mate(i + 1)
		if o.token(closing+1) == "{" {
			return stretch{i + 2, closing - 1}, stretch{closing + 1, o.mate(closing + 1)}, true
		}
		return stretch{i + 2, closing - 1}, stretch{closing, o.statementEnd(closing + 1)}, true
	}
	open := o.next(i, "{")
	if o.rawBackticks && o.token(o.mate(open)+1) == "{" {
		open = o.mate(open) + 1 // the first was a literal's
	}
	return stretch{i + 1, open - 1}, stretch{open, o.mate(open)}, open >= 0
}

// nextClause returns the token that may continue a statement after one of its bodies, as `else` and `catch` do.
func (o *outline) nextClause(keyword int, body stretch) int {
	if !o.indented {
		return body.last + 1
	}
	if o.indent(body.last+1) != o.indent(keyword-1) {
		return -1
	}
	return body.last + 2
}
