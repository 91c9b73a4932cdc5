package workflow

import (
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// maxTokens is the length of the longest expression that is evaluated.
const maxTokens = 1000

var (
	// Expression matches one ${{ }} in a text.
	Expression = lazy.Regexp(`(?s)\$\{\{.*?\}\}`)

	tokens = lazy.Regexp(`'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S`)
)

// A Context gives the value of a name such as github.event_name, if that is known before a run.
// Every value is text, and null is the empty text.
type Context func(name string) (value string, known bool)

// Evaluate returns the value of an expression, with or without its braces. It takes no step to have failed.
func (c Context) Evaluate(expression string) (value string, known bool) {
	expression = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(expression), "${{"), "}}")
	e := evaluator{c, tokens.FindAllString(expression, maxTokens)}
	if len(e.rest) == maxTokens {
		return "", false
	}
	v := e.or()
	return v.text, v.known && len(e.rest) == 0
}

// Allows reports whether an "if" may let its job or step run, and whether that is certain.
func (c Context) Allows(condition string) (allows, certain bool) {
	if strings.TrimSpace(condition) == "" {
		return true, true
	}
	text, known := c.Evaluate(condition)
	return !value{text, known}.isFalse(), known
}

// Fill puts its value in the place of each expression of a text, and "*" where that is not known.
func (c Context) Fill(text string) string {
	return Expression.ReplaceAllStringFunc(text, func(expression string) string {
		if value, known := c.Evaluate(expression); known {
			return value
		}
		return "*"
	})
}

type value struct {
	text  string
	known bool
}

func truth(holds, known bool) value { return value{strconv.FormatBool(holds), known} }

func (v value) isFalse() bool { return v.known && (v.text == "" || v.text == "false" || v.text == "0") }

type evaluator struct {
	context Context
	rest    []string
}

func (e *evaluator) take(token string) bool {
	found := len(e.rest) > 0 && e.rest[0] == token
	if found {
		e.rest = e.rest[1:]
	}
	return found
}

func (e *evaluator) or() value {
	v := e.and()
	for e.take("||") {
		if next := e.and(); v.isFalse() {
			v = next
		}
	}
	return v
}

func (e *evaluator) and() value {
	v := e.comparison()
	for e.take("&&") {
		if next := e.comparison(); !v.isFalse() && (v.known || next.isFalse()) {
			v = next
		}
	}
	return v
}

func (e *evaluator) comparison() value {
	v := e.operand()
	if equal := e.take("=="); equal || e.take("!=") {
		other := e.operand()
		return truth((strings.EqualFold(v.text, other.text) || v.isFalse() && other.isFalse()) == equal, v.known && other.known)
	}
	return v
}

func (e *evaluator) operand() value {
	if len(e.rest) == 0 {
		return value{}
	}
	token := e.rest[0]
	switch e.rest = e.rest[1:]; {
	case token == "!":
		v := e.operand()
		return truth(v.isFalse(), v.known)
	case token == "(":
		v := e.or()
		return value{v.text, e.take(")") && v.known}
	case len(token) > 1 && token[0] == '\'':
		return value{strings.ReplaceAll(token[1:len(token)-1], "''", "'"), true}
	case token == "true" || token == "false" || token[0] >= '0' && token[0] <= '9':
		return value{token, true}
	case token == "null":
		return value{"", true}
	case e.take("("):
		return e.call(strings.ToLower(token))
	}
	text, known := e.context(token)
	return value{text, known}
}

func (e *evaluator) call(function string) value {
	var args []string
	known := true
	for len(e.rest) > 0 && !e.take(")") {
		v := e.or()
		args, known = append(args, v.text), known && v.known
		e.take(",")
	}
	search, searches := map[string]func(string, string) bool{"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix}[function]
	switch {
	case function == "always" || function == "success" || function == "failure" || function == "cancelled":
		return truth(function == "always" || function == "success", true)
	case searches && len(args) == 2:
		return truth(search(strings.ToLower(args[0]), strings.ToLower(args[1])), known)
	case function == "tojson" && len(args) == 1:
		return value{args[0], known}
	case function == "format" && len(args) > 0:
		var pairs []string
		for i, arg := range args[1:] {
			pairs = append(pairs, "{"+strconv.Itoa(i)+"}", arg)
		}
		return value{strings.NewReplacer(pairs...).Replace(args[0]), known}
	}
	return value{}
}
