package openapi

import (
	"fmt"
	"testing"
)

const namedSchemas = `
components:
  schemas:
    Name: {type: string, maxLength: 9}
    Color: {type: string, enum: [red, blue]}
    Cat: {type: object, properties: {lives: {type: integer}}}
    Kitten: {type: object, properties: {lives: {type: integer}}}
    Dog: {type: object, properties: {barks: {type: boolean}}}
    Tree: {properties: {next: {$ref: "#/components/schemas/Tree"}}}
    Even: {properties: {next: {$ref: "#/components/schemas/Odd"}}}
    Odd: {properties: {next: {$ref: "#/components/schemas/Even"}}}
`

func ref(name string) string { return `{$ref: "#/components/schemas/` + name + `"}` }

// places are where a schema can stand, and whether a client receives it there.
var places = []struct {
	name, text string
	received   bool
}{
	{"request", "paths: {/a: {post: {requestBody: {content: {application/json: {schema: %s}}}}}}", false},
	{"response", "paths: {/a: {get: {responses: {200: {content: {application/json: {schema: %s}}}}}}}", true},
	{"nested", "paths: {/a: {post: {requestBody: {content: {application/json: {schema: {items: {additionalProperties: {properties: {example: %s}}}}}}}}}}", false},
	{"header", "paths: {/a: {get: {responses: {200: {headers: {X-A: {schema: %s}}}}}}}", true},
	{"webhook", "webhooks: {a: {post: {requestBody: {content: {application/json: {schema: %s}}}}}}", true},
	{"callback answer", "paths: {/a: {post: {callbacks: {c: {url: {post: {responses: {200: {content: {application/json: {schema: %s}}}}}}}}}}}", false},
}

func expectOfSchemas(t *testing.T, before, after, sent, received string) {
	t.Helper()
	for _, place := range places {
		t.Run(before+" to "+after+" in "+place.name, func(t *testing.T) {
			with := func(schema string) Description {
				return describe("openapi: 3.1.0\n" + fmt.Sprintf(place.text, schema) + namedSchemas)
			}
			if place.received {
				expect(t, with(before), with(after), received)
			} else {
				expect(t, with(before), with(after), sent)
			}
		})
	}
}

func TestSpellingsOfOneSchema(t *testing.T) {
	for _, spellings := range [][]string{
		{"{type: string, maxLength: 9}", ref("Name"), "{allOf: [" + ref("Name") + "], description: d}", "{oneOf: [" + ref("Name") + "]}",
			"{maxLength: 9.0, type: [string], title: t, example: e, examples: [e], x-go-name: N, $comment: c, minLength: 0, readOnly: false}",
			"{allOf: [{type: string, maxLength: 20}, {maxLength: 9}]}", `{$ref: "#/components/schemas/Name", description: d}`},
		{"{type: string, maxLength: 9, nullable: true}", `{type: ["null", string], maxLength: 9}`, "{type: string, maxLength: 9, x-nullable: true}",
			"{nullable: true, allOf: [" + ref("Name") + "]}", "{anyOf: [" + ref("Name") + `, {type: "null"}]}`, "{allOf: [" + ref("Name") + ", {nullable: true}]}"},
		{"{type: string, nullable: true, enum: [blue, red, null]}", "{oneOf: [" + ref("Color") + `, {type: "null"}]}`},
		{"{minimum: 0, exclusiveMinimum: true, maximum: 1e3, exclusiveMaximum: false}", "{exclusiveMinimum: 0, maximum: 1000}"},
		{"{enum: [a]}", "{const: a}", "{const: a, default: null}"},
		{"{type: [string, integer]}", "{oneOf: [{type: integer}, {type: string}]}"},
		{"{type: string, format: byte}", "{type: string, contentEncoding: base64}"},
		{"{type: object}", "{type: object, additionalProperties: true, properties: {}, required: []}", "{type: object, additionalProperties: {}}"},
		{"{required: [a, b], properties: {a: {type: string}, b: {}}}", "{allOf: [{required: [b], properties: {b: {}}}, {required: [a], properties: {a: {type: string}}}]}"},
		{"{oneOf: [" + ref("Cat") + ", " + ref("Dog") + "]}", "{oneOf: [" + ref("Dog") + ", " + ref("Kitten") + "]}"},
		{ref("Tree"), ref("Even"), "{properties: {next: " + ref("Odd") + "}}"},
		{"{default: {a: 1, b: 2}}", "{default: {b: 2.0, a: 1}}"},
		{"{oneOf: [" + ref("Cat") + ", " + ref("Dog") + "], discriminator: {propertyName: k}}",
			"{oneOf: [" + ref("Kitten") + ", " + ref("Dog") + "], discriminator: {propertyName: k, mapping: {Cat: Kitten}}}"},
	} {
		for _, other := range spellings[1:] {
			expectOfSchemas(t, spellings[0], other, same, same)
		}
	}
}

func TestNarrowingBreaksSendersAndWideningBreaksReceivers(t *testing.T) {
	for _, c := range [][2]string{
		{"{type: number}", "{type: integer}"},
		{"{}", "{type: string}"},
		{"{type: [string, integer]}", "{type: string}"},
		{"{type: integer, format: int64}", "{type: integer, format: int32}"},
		{"{type: string}", "{type: string, format: uuid}"},
		{"{type: string, nullable: true}", "{type: string}"},
		{`{oneOf: [{type: "null"}, {type: string}]}`, `{oneOf: [{type: "null"}, {type: [string, "null"]}]}`},
		{"{type: string}", "{type: string, pattern: ^a}"},
		{"{type: string}", "{type: string, maxLength: 5}"},
		{"{type: string}", "{type: string, minLength: 5}"},
		{"{maxLength: 6}", "{maxLength: 5}"},
		{"{minLength: 5}", "{minLength: 6}"},
		{"{maximum: 6}", "{maximum: 5}"},
		{"{}", "{minimum: 0}"},
		{"{}", "{maxItems: 0}"},
		{"{minItems: 1}", "{minItems: 2}"},
		{"{maxProperties: 2}", "{maxProperties: 1}"},
		{"{exclusiveMinimum: 1}", "{exclusiveMinimum: 2}"},
		{"{minimum: 1}", "{minimum: 1, exclusiveMinimum: true}"},
		{"{maximum: 9}", "{exclusiveMaximum: 5}"},
		{"{multipleOf: 2}", "{multipleOf: 4}"},
		{"{type: array}", "{type: array, uniqueItems: true}"},
		{"{type: array}", "{type: array, items: {type: string}}"},
		{"{type: string}", "{type: string, enum: [a]}"},
		{"{enum: [a, b]}", "{const: a}"},
		{"{enum: [9007199254740992, 9007199254740993]}", "{enum: [9007199254740992]}"},
		{"{type: object}", "{type: object, additionalProperties: false}"},
		{"{additionalProperties: {type: string}}", "{additionalProperties: false}"},
		{"{properties: {description: {}}}", "{properties: {description: {}}, required: [description]}"},
		{"{properties: {x-a: {type: number}}}", "{properties: {x-a: {type: integer}}}"},
		{"{properties: {$ref: {type: number}}}", "{properties: {$ref: {type: integer}}}"},
		{"{}", "{not: {type: string}}"},
		{"{}", "{dependentRequired: {a: [b]}}"},
		{ref("Name"), `{$ref: "#/components/schemas/Name", maxLength: 3}`},
		{"{oneOf: [" + ref("Cat") + ", " + ref("Dog") + "]}", ref("Cat")},
		{"{nullable: true, type: object, anyOf: [" + ref("Cat") + ", " + ref("Dog") + "]}", "{nullable: true, allOf: [" + ref("Cat") + "]}"},
		{"{anyOf: [{type: string}, {type: array, items: {type: string}}]}", "{type: string}"},
		{"{anyOf: [" + ref("Cat") + ", " + ref("Dog") + ", " + ref("Name") + "]}", "{anyOf: [" + ref("Name") + ", " + ref("Kitten") + "]}"},
		{"{oneOf: [{properties: {k: {const: a}, n: {maximum: 2}}}, {properties: {k: {const: b}, n: {maximum: 9}}}]}",
			"{oneOf: [{properties: {k: {const: b}, n: {maximum: 8}}}, {properties: {k: {const: a}, n: {maximum: 1}}}]}"},
		{ref("Tree"), "{properties: {next: {required: [next], properties: {next: " + ref("Tree") + "}}}}"},
	} {
		expectOfSchemas(t, c[0], c[1], breaks, fits)
		expectOfSchemas(t, c[1], c[0], fits, breaks)
	}
}

func TestOtherChangesToASchema(t *testing.T) {
	pets := "oneOf: [" + ref("Cat") + ", " + ref("Dog") + "]"
	for _, c := range []struct{ before, after, sent, received string }{
		{"{type: string}", "{type: object}", breaks, breaks},
		{"{type: string, pattern: ^a}", "{type: string, pattern: ^b}", breaks, breaks},
		{"{enum: [1]}", `{enum: ["1"]}`, breaks, breaks},
		{"{const: {description: a}}", "{const: {description: b}}", breaks, breaks},
		{"{default: {example: 1}}", "{default: {example: 2}}", fits, fits},
		{"{}", "{required: [title], properties: {title: {}}}", breaks, fits},
		{"{nullable: true, oneOf: [{type: string}, " + ref("Cat") + "]}", "{nullable: true, oneOf: [{type: string, nullable: true}, " + ref("Cat") + "]}", fits, fits},
		{"{}", "{deprecated: true}", fits, fits},
		{"{}", "{properties: {example: {type: string}}}", fits, fits},
		{"{properties: {a: {}}}", "{}", breaks, breaks},
		{"{properties: {a: {}}, required: [a]}", "{}", breaks, breaks},
		{"{x-extensible-enum: [a]}", "{x-extensible-enum: [a, b]}", fits, fits},
		{"{not: {maxLength: 5}}", "{not: {maxLength: 6}}", breaks, breaks},
		{"{if: {maximum: 1}, then: {type: integer}}", "{if: {maximum: 2}, then: {type: integer}}", breaks, breaks},
		{"{prefixItems: [{type: string}, {type: integer}]}", "{prefixItems: [{type: integer}, {type: string}]}", breaks, breaks},
		{"{xml: {name: a}}", "{xml: {name: b}}", breaks, breaks},
		{"{unheardOf: 1}", "{unheardOf: 2}", breaks, breaks},
		{"{maxLength: five}", "{maxLength: six}", breaks, breaks},
		{"{unheardOf: 1, maxLength: 5}", "{unheardOf: 2, maxLength: 6}", breaks, breaks},
		{"{" + pets + ", discriminator: {propertyName: a}}", "{" + pets + ", discriminator: {propertyName: b}}", breaks, breaks},
		{"{" + pets + ", discriminator: {propertyName: a}}", "{oneOf: [" + ref("Kitten") + ", " + ref("Dog") + "], discriminator: {propertyName: a}}", breaks, breaks},
		{"{" + pets + ", discriminator: {propertyName: a, mapping: {c: Cat, d: Dog}}}", "{" + pets + ", discriminator: {propertyName: a, mapping: {c: Cat, d: Dog, e: Dog}}}", fits, breaks},
		{"{properties: {a: {}, b: {}}, additionalProperties: false}", "{allOf: [{properties: {a: {}}, additionalProperties: false}, {properties: {b: {}}}]}", breaks, breaks},
		{"{properties: {a: {}, b: {}}, unevaluatedProperties: false}", "{allOf: [{properties: {a: {}}, unevaluatedProperties: false}, {properties: {b: {}}}]}", breaks, breaks},
	} {
		expectOfSchemas(t, c.before, c.after, c.sent, c.received)
	}
}

func TestReadOnlyAndWriteOnlyExemptOneDirection(t *testing.T) {
	for _, c := range []struct{ before, after, request, response string }{
		{"{}", "{required: [a], properties: {a: {readOnly: true}}}", fits, fits},
		{"{properties: {a: {readOnly: true, type: string}}}", "{properties: {a: {readOnly: true, type: integer}}}", fits, breaks},
		{"{properties: {a: {writeOnly: true, type: string}}}", "{properties: {a: {writeOnly: true, type: integer}}}", breaks, fits},
		{"{properties: {a: {}}}", "{properties: {a: {readOnly: true}}}", breaks, fits},
		{"{properties: {a: {readOnly: true}}}", "{properties: {a: {}}}", fits, fits},
		{"{required: [a], properties: {a: {readOnly: true}}}", "{required: [a], properties: {a: {}}}", breaks, fits},
		{"{required: [a], properties: {a: {}}}", "{required: [a], properties: {a: {writeOnly: true}}}", fits, breaks},
	} {
		for i, want := range []string{c.request, c.response} {
			t.Run(c.before+" to "+c.after+" in "+places[i].name, func(t *testing.T) {
				text := "openapi: 3.0.3\n" + places[i].text
				expect(t, describe(fmt.Sprintf(text, c.before)), describe(fmt.Sprintf(text, c.after)), want)
			})
		}
	}
}
