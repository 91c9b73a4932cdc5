package shortcuts

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// functionAt reads the named function whose definition starts at token i.
func (o *outline) functionAt(i int) (block, bool) {
	f := block{name: o.token(i), start: i, body: -1}
	switch {
	case !o.is(i, word):
	case f.name == o.function:
		name := i + 1
		if o.rawBackticks && o.token(name) == "(" {
			name = o.mate(name) + 1
		} else if open := o.next(name, "(", "{"); o.function == "fun" && open > 0 {
			name = open - 1 // after a receiver
		}
		if o.oneOf(name+1, "(", "[", "<") && !o.is(name, symbol) {
			f.name, f.body = unquote(o.written(name, name)), o.bodyAfter(name+1)
		}
	case f.name == "macro_rules":
		f.name, f.body = o.token(i+2), i+3
	case o.token(i+1) == "=" || o.span(i+1, i+2) == ":=":
		f.body = o.closureBody(o.next(i, "=") + 1)
	case o.token(i+1) == "<" && o.function == "":
		if open := o.next(i, "(", ";", "{", "="); o.span(open-1, open) == ">(" && o.oneOf(o.mate(open)+1, "{", "=", "where") {
			f.body = o.bodyAfter(open)
		}
	case o.token(i+1) == "(" && (o.function == "" || o.scripted) && !o.oneOf(i-1, "new", ".") && !controlWord.MatchString(f.name):
		if after := o.callEnd(i) + 1; o.oneOf(after, "{", "throws") || o.span(after, after+1) == "=>" && !o.scripted {
			f.body = o.bodyAfter(i + 1)
		}
	}
	switch {
	case f.body < 0 || f.body >= len(o.tokens):
		return f, false
	case o.indented && o.is(f.body+1, newline):
		f.end = o.restOfBlock(f.body + 2)
	case o.token(f.body) == "{":
		f.end = o.mate(f.body)
	default:
		f.end = o.statementEnd(f.body + 1)
	}
	return f, true
}

var controlWord = lazy.Regexp(`^(if|for|foreach|while|switch|catch|try|using|lock|synchronized|with|when|function|async)$`)

// bodyAfter returns the token that opens a function's body, given the one that opens its parameters, or -1.
func (o *outline) bodyAfter(parameters int) int {
	if o.indented {
		return o.next(parameters, ":")
	}
	body := o.next(parameters, "{", "=", ";", o.function)
	if o.oneOf(body-1, "interface", "struct") {
		body = o.mate(body) + 1
	}
	if o.span(body, body+1) == "=>" {
		return body + 1
	}
	if !o.oneOf(body, "{", "=") {
		return -1
	}
	return body
}

// closureBody returns the token that opens the body of the function without a name at token i, or -1.
func (o *outline) closureBody(i int) int {
	if o.oneOf(i, "async", "move") {
		i++
	}
	arrow := max(i, o.mate(i)) + 1
	if o.scripted && o.token(i) == "(" && o.token(arrow) == ":" {
		arrow = o.next(arrow, "=", ";") // after the type of the result
	}
	switch {
	case o.oneOf(i, "func", "function", "lambda"):
		return o.bodyAfter(i + 1)
	case o.token(i) == "{" && o.function == "fun":
		return i
	case o.token(i) == "|" && o.lifetimes:
		arrow = o.next(i+1, "|") - 1
	case o.span(arrow, arrow+1) != "=>" && o.span(arrow, arrow+1) != "->":
		return -1
	}
	if o.token(arrow+2) == "{" {
		return arrow + 2
	}
	return arrow + 1
}

var testSupportPath = lazy.Regexp(`(?i)(^|[/._-])test(s|ing|[_-]?(utils?|helpers?|kit|support))?[/._-]`)

// helpers returns the functions that are test code and no tests.
func (o *outline) helpers() []block {
	ofTests := o.testFile || testSupportPath.MatchString(o.path)
	if !ofTests && len(o.blocks)+len(o.index["testing"]) == 0 {
		return nil
	}
	var found []block
	nextTest := 0
	for i := 0; i < len(o.tokens); i++ {
		for nextTest < len(o.blocks) && (!o.blocks[nextTest].isTest || o.blocks[nextTest].end < i) {
			nextTest++
		}
		f, ok := o.functionAt(i)
		if !ok || nextTest < len(o.blocks) && o.blocks[nextTest].start <= f.end {
			continue
		}
		if ofTests || inTests(o, i) || o.rawBackticks && strings.Contains(o.span(i, f.body), "testing.") {
			o.use(matchCost)
			found = append(found, f)
		}
		i = max(i, f.end)
	}
	return found
}

var (
	// What prints, waits or converts fails no test.
	idleCall = lazy.Regexp(`(?i)^(log(f|ger|ging)?|e?print\w*|fmt|console|system|out|dbg|debug|info|warn(ings?)?|write(line)?|sleep|delay|str|repr|len|bool|string|void|noop|drop|` +
		`helper|parallel|cleanup|run|pass|if|for|while|switch|catch|func|function|return|not|in|and|or)$`)
	checkingName = lazy.Regexp(`(^_*|_)(assert|check|verif|expect|ensure|validate|must|should|compare|require|fail|raise|throw|unwrap)|(^|[a-z])(Assert|Check|Verif|Expect|Ensure|Validate|Must|Should|Compare|Require|Fail|Throw)`)
	importLine   = lazy.Regexp(`\b(import|require|use)\b`)
)

// A handoff is a call that may assert on its caller's behalf.
type handoff struct {
	name      string
	isCheck   bool // it stands alone, and its name says that it checks
	takesTest bool // Go: it is given the means to fail the test
	alone     bool // nothing uses its result
	isLast    bool // the test calls nothing after it, but to print or to tidy up
}

// handoffAt reads the call named at token i, if it is to something that may be a helper.
func (o *outline) handoffAt(i int) (handoff, bool) {
	h := handoff{name: o.token(i)}
	if !o.oneOf(i+1, "(", "<") && o.span(i+1, i+2) != "!(" && (o.token(i+1) != "{" || o.function != "fun") || o.token(i-1) == o.function || idleCall.MatchString(h.name) {
		return h, false
	}
	if o.lacksMatcher(i) && o.next(i+2, ",") < 0 {
		return h, false
	}
	root, alone := o.chainStart(i), o.token(i+1) == "<" && o.startsStatement(o.chainStart(i)) || o.isStatement(i)
	named := checkingName.MatchString(h.name)
	h.isCheck, h.alone = named && alone, alone
	if o.rawBackticks {
		h.takesTest = o.token(i+1) == "(" && slices.ContainsFunc(o.split(stretch{i + 2, o.callEnd(i) - 1}, ","), func(argument stretch) bool {
			return argument.last-argument.first < 5 && goTestValue.MatchString(o.codeOf(argument))
		})
		return h, h.takesTest || named || alone && !o.oneOf(root, "t", "b", "os", "time")
	}
	// A method of a value that the test made belongs to the code under test.
	ofHelpers := root == i || o.oneOf(root, "self", "this", "cls", "super", "base") || o.isImported(root)
	return h, named || alone && ofHelpers
}

var goTestValue = lazy.Regexp(`^(\w+\.)?(t|tb|b|T\(\))$`)

func (o *outline) isImported(i int) bool {
	name := o.token(i)
	if !o.is(i, word) {
		return false
	}
	return 'A' <= name[0] && name[0] <= 'Z' || o.span(i+1, i+2) == "::" || importLine.MatchString(o.span(o.lineAround(o.index[name][0])))
}
