package schema_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pb33f/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"exitcheck/checks"
	"exitcheck/contract"
)

var contractSchema = jsonschema.NewCompiler().MustCompile("contract.schema.json")

// judge returns what the parser and the schema make of a layer. Above it is one that declares evidence.
func judge(t *testing.T, text string) (parser, schema error) {
	t.Helper()
	level := contract.Repository
	if strings.Contains(text, "\ntask:") {
		level = contract.Task
	}
	above, err := contract.Parse(contract.Organisation, "above.yml",
		[]byte("version: 1\nevidence: {unit: &ci {workflow: ci.yml}, gosec: *ci, openapi: *ci}"))
	var value any
	err = errors.Join(err, yaml.Unmarshal([]byte(text), &value))
	asJSON, errJSON := json.Marshal(value)
	value, errValue := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
	if err = errors.Join(err, errJSON, errValue); err != nil {
		t.Fatal(err)
	}
	layer, parser := contract.Parse(level, "example.yml", []byte(text))
	if parser == nil {
		_, parser = checks.Compile(above, layer)
	}
	return parser, contractSchema.Validate(value)
}

func TestEveryExampleIsAContract(t *testing.T) {
	for _, name := range []string{
		"docs/contract.md", "docs/conditions.md", "examples/iban/.github/exitcheck.yml", "examples/iban/.github/exitcheck/tasks/REQ-142.yml",
	} {
		data, err := os.ReadFile("../" + name)
		if err != nil {
			t.Fatal(err)
		}
		examples := [][]string{{"", string(data)}}
		if strings.HasSuffix(name, ".md") {
			examples = regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(data), -1)
		}
		if len(examples) == 0 {
			t.Errorf("%s has no example", name)
		}
		for _, example := range examples {
			text := example[1]
			if strings.HasPrefix(text, "- ") {
				text = "version: 1\nconditions:\n" + text
			}
			if err := errors.Join(judge(t, text)); err != nil {
				t.Errorf("%s:\n%s%v", name, text, err)
			}
		}
	}
}

func TestTheSchemaAndTheParserAgree(t *testing.T) {
	for text, valid := range map[string]bool{
		"approvers: '@acme/leads'":                                 true,
		"conditions:":                                              true,
		"conditions: [shortcuts: ]":                                true,
		"conditions: {scope: {allow: src}}":                        true,
		"conditions: [approval: {sample: 10%}]":                    true,
		"task: {expires: 2027-01-31}":                              true,
		"approvers: [a@example.com]":                               false,
		"require_task: 1":                                          false,
		"evidence: {a: {artifact: b}}":                             false,
		"evidence: {a: {workflow: CI}}":                            false,
		"conditions: [name: a]":                                    false,
		"conditions: [{shortcuts: {}, approval: {}}]":              false,
		"conditions: [scope: {}]":                                  false,
		"conditions: [protected: {allow_new: true}]":               false,
		"conditions: [acceptance: {evidence: unit}]":               false,
		"conditions: [api: {spec: a.yaml, evidence: openapi}]":     false,
		"conditions: [approval: {count: 0}]":                       false,
		"conditions: [approval: {sample: 2}]":                      false,
		"conditions: [ci: {checks: [build]}]":                      false,
		"conditions: [regression: {evidence: unit, strict: some}]": false,
	} {
		if parser, schema := judge(t, "version: 1\n"+text); (parser == nil) != valid || (schema == nil) != valid {
			t.Errorf("%s\nthe parser: %v\nthe schema: %v", text, parser, schema)
		}
	}
}
