package openapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pb33f/jsonschema/v6"
)

// Each of these allows few values, all of them among the samples.
var finiteSchemas = []string{
	`{"const": "a"}`, `{"enum": ["a", "bb"]}`, `{"type": "string", "enum": ["a", "bb", "c"]}`, `{"enum": ["a", 1]}`,
	`{"oneOf": [{"const": "a"}, {"const": "bb"}]}`, `{"anyOf": [{"const": "bb"}, {"const": "a"}]}`,
	`{"type": "string", "oneOf": [{"const": "a"}, {"enum": ["bb", "c"]}]}`, `{"oneOf": [{"enum": ["a", "bb"]}, {"enum": ["bb", "c"]}]}`,
	`{"anyOf": [{"oneOf": [{"const": "a"}, {"const": "bb"}]}, {"const": "c"}]}`,
	`{"enum": ["a", "bb", null]}`, `{"type": ["string", "null"], "enum": ["a", "bb", null]}`,
	`{"anyOf": [{"enum": ["a", "bb"]}, {"type": "null"}]}`, `{"oneOf": [{"const": "a"}, {"const": "bb"}, {"const": null}]}`,
	`{"oneOf": [{"const": "a"}, {"const": "bb"}, {"type": "null"}]}`, `{"type": "null"}`, `{"const": null}`,
	`{"type": "boolean"}`, `{"enum": [true, false]}`, `{"oneOf": [{"const": true}, {"const": false}]}`, `{"const": true}`,
	`{"type": ["boolean", "null"]}`, `{"enum": [true, false, null]}`,
	`{"enum": [1, 2, 3]}`, `{"type": "integer", "minimum": 1, "maximum": 3}`, `{"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 3}`,
	`{"type": "number", "enum": [1, 2.5]}`,
}

var endlessSchemas = []string{
	`{}`, `{"type": "string"}`, `{"type": "string", "maxLength": 1}`, `{"type": ["string", "null"]}`, `{"type": "integer"}`,
	`{"type": "number", "minimum": 1, "maximum": 3}`, `{"type": ["string", "integer"]}`, `{"oneOf": [{"type": "string", "minLength": 2}, {"type": "boolean"}]}`,
}

// A validator says which samples each schema allows, and the verdicts must agree with it.
func TestVerdictsAgreeWithAValidator(t *testing.T) {
	samples := []any{"a", "bb", "c", "d", "ddd", nil, true, false, 0, 1, 2, 3, 4, 1.5, 2.5, []any{}}
	all := slices.Concat(finiteSchemas, endlessSchemas)
	validators := map[string]*jsonschema.Schema{}
	for _, schema := range all {
		parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
		compiler := jsonschema.NewCompiler()
		if err != nil || compiler.AddResource("schema.json", parsed) != nil {
			t.Fatal(schema, err)
		}
		validators[schema] = compiler.MustCompile("schema.json")
	}
	for i, given := range all {
		for j, taker := range all {
			loses := slices.ContainsFunc(samples, func(sample any) bool {
				return validators[given].Validate(sample) == nil && validators[taker].Validate(sample) != nil
			})
			place := places[(i+j)%2] // a request and a response in turn
			before, after := given, taker
			if place.received {
				before, after = taker, given
			}
			with := func(schema string) Description { return describe("openapi: 3.1.0\n" + fmt.Sprintf(place.text, schema)) }
			// Of endless values, only what must break is known.
			if broke := verdictOf(changesOf(t, with(before), with(after))) == breaks; broke != loses && (loses || slices.Contains(finiteSchemas, given)) {
				t.Errorf("%s to %s in a %s: breaking is %v", before, after, place.name, broke)
			}
		}
	}
}

func TestFewValuesExcuseNoOtherChange(t *testing.T) {
	const words = "{enum: [a, b]}"
	expectOfSchemas(t, words, "{oneOf: [{const: a}, {const: b, pattern: ^a}]}", breaks, fits)
	expectOfSchemas(t, words, "{type: string, xml: {name: a}}", breaks, breaks)
	expectOfSchemas(t, "{not: "+words+"}", "{not: {type: string}}", breaks, breaks)
	expectOfSchemas(t, "{const: a}", "{oneOf: [{type: string}, {const: a}]}", breaks, breaks)
}
