package openapi

import (
	"fmt"
	"testing"
)

func TestALostPropertyIsBreakingWhereverItIs(t *testing.T) {
	const both, one = "{properties: {a: {type: string}, b: {}}}", "{properties: {b: {}}}"
	for _, around := range []string{
		"%s", "{properties: {inner: %s}}", "{items: %s}", "{prefixItems: [%s]}", "{additionalProperties: %s}",
		"{allOf: [" + ref("Cat") + ", %s]}", "{oneOf: [{type: string}, %s]}", `{anyOf: [{type: "null"}, %s]}`,
	} {
		expectOfSchemas(t, fmt.Sprintf(around, both), fmt.Sprintf(around, one), breaks, breaks)
	}
	expectOfSchemas(t, both, "{properties: {a: false, b: {}}}", breaks, breaks)
	expectOfSchemas(t, "{properties: {a: {deprecated: true}}}", "{}", breaks, breaks)
	expectOfEdits(t, shop, []edit{
		{"header of a response", breaks, []string{"ETag: {required: true, schema: {type: string}}", ""}},
	})
	expectOfEdits(t, "openapi: 3.1.0\npaths: {/a: {get: {responses: {200: {headers: {Age: {}}}}}}}\nwebhooks: {b: {post: {parameters: [{name: Id, in: header}]}}}", []edit{
		{"optional header of a response", breaks, []string{"Age: {}", ""}},
		{"optional header of a webhook", breaks, []string{"{name: Id, in: header}", ""}},
	})
}

func TestTheAPIWritesWhatIsReadOnlyAndTheClientWhatIsWriteOnly(t *testing.T) {
	const plain, readOnly, writeOnly = "{properties: {a: {}}}", "{properties: {a: {readOnly: true}}}", "{properties: {a: {writeOnly: true}}}"
	expectOfSchemas(t, readOnly, "{}", fits, breaks)
	expectOfSchemas(t, writeOnly, "{}", breaks, fits)
	expectOfSchemas(t, plain, readOnly, breaks, fits)
	expectOfSchemas(t, plain, writeOnly, fits, breaks)
	expectOfSchemas(t, writeOnly, plain, fits, fits)
}

func TestTheSameValuesInOtherWordsAreCompatible(t *testing.T) {
	for _, c := range []struct{ one, other, want string }{
		{"{enum: [a, b]}", "{type: string, enum: [a, b]}", fits},
		{"{enum: [a, null]}", `{type: [string, "null"], enum: [a, null]}`, fits},
		{"{type: integer, enum: [1, 2]}", "{type: number, enum: [1, 2], minimum: 1, exclusiveMaximum: 3}", fits},
		{"{const: é}", "{const: é, minLength: 1, maxLength: 1}", fits},
		{"{}", "{nullable: true}", fits},
		{"{type: integer, minimum: 1}", "{type: integer, exclusiveMinimum: 0}", fits},
		{"{type: string, enum: [a, b]}", "{oneOf: [{const: a, title: A}, {type: string, const: b}]}", fits},
		{"{enum: [a, b, c]}", "{anyOf: [{enum: [a, b]}, {enum: [b, c]}]}", same},
		{"{type: boolean}", "{type: boolean, enum: [true, false]}", same},
		{"{type: number}", "{type: [integer, number]}", same},
		{"{oneOf: [" + ref("Cat") + ", " + ref("Name") + "]}", "{anyOf: [" + ref("Name") + ", " + ref("Cat") + "]}", same},
	} {
		expectOfSchemas(t, c.one, c.other, c.want, c.want)
		expectOfSchemas(t, c.other, c.one, c.want, c.want)
	}
}

func TestFewerValuesInOtherWordsAreStillFewer(t *testing.T) {
	for _, c := range [][2]string{
		{"{}", `{type: [string, "null"]}`},
		{"{enum: [a, 1]}", "{type: string, enum: [a, 1]}"},
		{"{enum: [a, null]}", "{type: string, enum: [a, null]}"},
		{"{enum: [1, 2.5]}", "{type: integer, enum: [1, 2.5]}"},
		{"{enum: [1, 2]}", "{enum: [1, 2], exclusiveMaximum: 2}"},
		{"{enum: [a, bb]}", "{enum: [a, bb], maxLength: 1}"},
		{"{nullable: true, properties: {a: {}}}", "{properties: {a: {}}}"},
		{"{nullable: true, enum: [a]}", "{enum: [a]}"},
		{"{type: number, exclusiveMinimum: 0}", "{type: number, minimum: 1}"},
		{"{type: [number, string]}", "{type: integer}"},
		{"{type: boolean}", "{type: boolean, enum: [true]}"},
		{"{oneOf: [{const: a}, {const: b}, {const: c}]}", "{enum: [a, b]}"},
		{"{anyOf: [" + ref("Cat") + ", " + ref("Dog") + "]}", "{oneOf: [" + ref("Cat") + ", " + ref("Dog") + "]}"},
	} {
		expectOfSchemas(t, c[0], c[1], breaks, fits)
		expectOfSchemas(t, c[1], c[0], fits, breaks)
	}
}

func TestAMediaTypeMayStandInForAnother(t *testing.T) {
	const name, lost = `: {schema: {properties: {name: {}}}}`, `: {schema: {}}`
	for _, c := range []struct{ before, after, sent, received string }{
		{"application/json" + name, `"application/json; charset=UTF-8"` + name, fits, fits},
		{`"application/json;charset=utf-8"` + name, "application/json" + name, fits, fits},
		{`"*/*"` + name, "application/json" + name, breaks, fits},
		{"text/csv" + name, "text/*" + name, fits, breaks},
		{"text/csv" + name, `"text/csv; header=present"` + name, breaks, fits},
		{"application/json" + name, "application/problem+json" + name, breaks, fits},
		{"application/merge-patch+json" + name, "application/json" + name, breaks, breaks},
		{"application/json" + name, `"application/json; charset=utf-16"` + name, breaks, breaks},
		{`"text/csv; v=1"` + name, `"text/csv; v=2"` + name, breaks, breaks},
		{"application/json" + name, `"application/json; charset=utf-8"` + lost, breaks, breaks},
		{`"*/*"` + name, "application/json" + name + ", text/xml" + lost, breaks, breaks},
		{"application/json" + name + ", application/problem+json" + name, "application/problem+json" + name, breaks, breaks},
	} {
		for around, want := range map[string]string{
			"paths: {/a: {post: {requestBody: {content: {%s}}}}}":        c.sent,
			"paths: {/a: {post: {responses: {200: {content: {%s}}}}}}":   c.received,
			"webhooks: {a: {post: {requestBody: {content: {%s}}}}}":      c.received,
			"webhooks: {a: {post: {responses: {200: {content: {%s}}}}}}": c.sent,
		} {
			t.Run(c.before+" to "+c.after+" in "+around, func(t *testing.T) {
				text := "openapi: 3.1.0\n" + around
				expect(t, describe(fmt.Sprintf(text, c.before)), describe(fmt.Sprintf(text, c.after)), want)
			})
		}
	}
}

func TestAParameterMayNowRepeat(t *testing.T) {
	list := func(items, more string) string { return "schema: {type: array, items: " + items + more + "}" }
	const word, number = "{type: string}", "{type: integer}"
	for _, c := range []struct{ in, before, after, want string }{
		{"query", word, list(word, ""), fits},
		{"query", word, list(word, ", minItems: 1, maxItems: 9, uniqueItems: true"), fits},
		{"query", "{type: string, nullable: true, default: a}", list(word, ", nullable: true, default: [a]"), fits},
		{"query", "{enum: [a]}", list("{enum: [a, b]}", "") + ", explode: false", fits},
		{"query", number, list(number, "") + ", style: pipeDelimited", fits},
		{"header", number, list(number, ""), fits},
		{"query", word, list(word, "") + ", explode: false", breaks},
		{"header", word, list(word, ""), breaks},
		{"query", word, list(number, ""), breaks},
		{"query", word, list("{type: string, maxLength: 3}", ""), breaks},
		{"query", word, list(word, ", minItems: 2"), breaks},
		{"query", word, list(word, "") + ", required: true", breaks},
		{"query", word, list(word, "") + ", style: deepObject", breaks},
		{"query", "{type: object}", list("{type: object}", ""), breaks},
		{"query", "{properties: {a: " + word + "}}", "schema: {properties: {a: {type: array, items: " + word + "}}}", breaks},
		{"query", "{type: array, items: " + word + "}", "schema: " + word, breaks},
	} {
		t.Run(c.in+" "+c.before+" to "+c.after, func(t *testing.T) {
			with := func(section, rest string) Description {
				return describe("openapi: 3.1.0\n" + section + ": {/a: {get: {parameters: [{name: p, in: " + c.in + ", " + rest + "}]}}}")
			}
			expect(t, with("paths", "schema: "+c.before), with("paths", c.after), c.want)
			if c.want == fits {
				expect(t, with("webhooks", "schema: "+c.before), with("webhooks", c.after), breaks)
			}
		})
	}
	expectOfEdits(t, swagger, []edit{{"Swagger", fits, []string{"type: integer, maximum: 50", "type: array, items: {type: integer, maximum: 50}"}}})
}
