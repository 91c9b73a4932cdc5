package openapi

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
)

// This file asks oasdiff whether one difference breaks clients.
//
// Each question is a pair of descriptions a few lines long that differ in that
// one thing. So oasdiff, which cannot be cancelled, never meets a cycle, a large
// input or a sunset date (for which it reads the clock), and its silence on one
// difference is never covered by its answer on another.

// A question is the JSON of one operation, before and after.
type question struct{ before, after string }

type answer int

const (
	noRule answer = iota
	compatible
	breaking
)

// advised are the keywords on which oasdiff is heard. It calls any change to a
// discriminator harmless, for one, so the list is closed.
var advised = []string{
	"type", "format", "nullable", "default", "pattern", "multipleOf", "uniqueItems",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength",
	"minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains",
}

// keywordBreaks judges a change to one keyword of a schema.
func (d *differ) keywordBreaks(c comparison, p pair) bool {
	keyword := p.field().name
	if !slices.Contains(advised, keyword) {
		return true
	}
	before, after := excerpt(c, c.before, p.before, keyword), excerpt(c, c.after, p.after, keyword)
	questions := []question{{inBody(c.received, before), inBody(c.received, after)}}
	if c.parameter && !c.received {
		questions = slices.Insert(questions, 0, question{inQuery(before), inQuery(after)})
	}
	// oasdiff has few rules for what is harmless in a response. A change is
	// harmless one way exactly when its reverse is harmless the other way.
	questions = append(questions, question{inBody(!c.received, after), inBody(!c.received, before)})
	for _, q := range questions {
		if got := d.ask(q); got != noRule {
			return got == breaking
		}
	}
	return true
}

// excerpt writes a schema with one keyword, and the type that gives it meaning.
func excerpt(c comparison, schema *element, f field, keyword string) string {
	fields := []field{c.after.keyword("type"), f}
	switch keyword {
	case "type":
		fields = []field{f, schema.keyword("format")}
	case "format":
		fields[0] = schema.keyword("type")
	case "nullable":
		if f.slot == "" {
			return `{"type":"string"}`
		}
		return `{"type":["string","null"]}`
	}
	var entries []string
	for _, f := range fields {
		if f.slot != "" {
			entries = append(entries, `"`+f.name+`":`+f.text)
		}
	}
	return "{" + strings.Join(entries, ",") + "}"
}

// inBody writes an operation whose body has a property of the schema.
func inBody(received bool, schema string) string {
	content := `{"content":{"application/json":{"schema":{"type":"object","properties":{"p":` + schema + `}}}}}`
	if received {
		return `{"responses":{"200":` + content + `}}`
	}
	return `{"requestBody":` + content + `,"responses":{}}`
}

func inQuery(schema string) string {
	return `{"parameters":[{"in":"query","name":"p","schema":` + schema + `}],"responses":{}}`
}

func (d *differ) ask(q question) answer {
	got, known := d.answers[q]
	if !known && d.spend(stepsPerQuestion+len(q.before)+len(q.after)) {
		got = askOasdiff(q)
		d.answers[q] = got
	}
	return got
}

var oasdiffChecks = sync.OnceValue(func() *checker.Config { return checker.NewConfig(checker.GetAllChecks()) })

// askOasdiff has no rule for what kin-openapi cannot load, such as a bound that is no number.
func askOasdiff(q question) (got answer) {
	// The question holds a pull request's values, and no value may end the process.
	defer func() {
		if recover() != nil {
			got = breaking
		}
	}()
	var sides [2]*load.SpecInfo
	for i, operation := range []string{q.before, q.after} {
		sides[i] = &load.SpecInfo{Spec: &openapi3.T{}}
		description := fmt.Appendf(nil, `{"openapi":"3.1.0","info":{},"paths":{"/":{"post":%s}}}`, operation)
		if sides[i].Spec.UnmarshalJSON(description) != nil {
			return noRule
		}
	}
	report, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), sides[0], sides[1])
	if err != nil {
		return noRule
	}
	for _, change := range checker.CheckBackwardCompatibilityUntilLevel(oasdiffChecks(), report, sources, checker.INFO) {
		if change.IsBreaking() {
			return breaking
		}
		got = compatible
	}
	return got
}
