package openapi

import (
	"strings"
	"testing"
)

// An edit replaces texts in a description: old, new, old, new.
type edit struct {
	name, want string
	texts      []string
}

func expectOfEdits(t *testing.T, text string, edits []edit) {
	t.Helper()
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			for i := 0; i < len(e.texts); i += 2 {
				if !strings.Contains(text, e.texts[i]) {
					t.Fatalf("the description has no %q", e.texts[i])
				}
			}
			expect(t, describe(text), describe(strings.NewReplacer(e.texts...).Replace(text)), e.want)
		})
	}
}

const shop = `openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "https://{region}.example.com/v1", variables: {region: {default: eu, enum: [eu, us]}}}]
security: [{key: []}]
paths:
  /shops/{shop}/orders/{id}:
    parameters: [{name: shop, in: path, required: true, schema: {type: string}}]
    put:
      operationId: putOrder
      security: [{oauth: [write]}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: fields, in: query, schema: {type: array}}
        - {name: X-Trace, in: header, schema: {type: string}}
      requestBody:
        content:
          multipart/form-data: {schema: {$ref: "#/components/schemas/Order"}, encoding: {note: {contentType: text/plain}}}
      responses:
        200:
          headers: {ETag: {required: true, schema: {type: string}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
        404: {description: Unknown}
      callbacks: {shipped: {"{$request.body#/url}": {post: {responses: {204: {}}}}}}
  /health: {get: {responses: {2XX: {}}}}
webhooks: {paid: {post: {parameters: [{name: Signature, in: header, required: true}]}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    oauth: {type: oauth2, flows: {password: {tokenUrl: /token, scopes: {write: Write, read: Read}}}}
  schemas:
    Order: {properties: {note: {type: string}}}
    Pet: {required: [kind], discriminator: {propertyName: kind}}
    Cat: {allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {lives: {maximum: 9}}}]}
    Unused: {type: boolean, items: {$ref: "https://example.com/elsewhere.yaml"}}
`

func TestRefactoringsAreNoChange(t *testing.T) {
	expectOfEdits(t, shop, []edit{
		{"prose", same, []string{"Shop", "Store", `"1"`, `"2"`, "Unknown", "Not found", "Write", "All", "operationId: putOrder", "tags: [a]\n      x-owner: me"}},
		{"version", same, []string{"3.0.3", "3.1.1"}},
		{"renamed component", same, []string{"Order:", "Purchase:", `/Order"`, `/Purchase"`}},
		{"renamed scheme", same, []string{"{key:", "{token:", "    key:", "    token:"}},
		{"renamed callback", same, []string{"shipped", "sent"}},
		{"unused component", same, []string{"boolean", "string"}},
		{"header case", same, []string{"X-Trace", "x-trace", "ETag", "etag", "X-Key", "x-key", "application/json", "Application/JSON"}},
		{"path variable", same, []string{"{id}", "{order}", "name: id", "name: order"}},
		{"status as text", same, []string{"200:", `"200":`, "2XX", "2xx"}},
		{"defaults written out", same, []string{"in: query,", "in: query, style: form, explode: true, required: false, deprecated: false,", "/v1", "/v1/"}},
		{"path-level parameter", same, []string{
			"    parameters: [{name: shop, in: path, required: true, schema: {type: string}}]\n", "",
			"      parameters:\n", "      parameters:\n        - {name: shop, in: path, required: true, schema: {type: string}}\n"}},
		{"overridden parameter", same, []string{"[{name: shop,", "[{name: fields, in: query, required: true}, {name: shop,"}},
		{"inherited security written out", same, []string{"{get: {", "{get: {security: [{key: []}], "}},
		{"path item behind a reference", same, []string{"/health: {get: {responses: {2XX: {}}}}", "/health: {$ref: '#/x-health'}\nx-health: {get: {responses: {2XX: {}}}}"}},
		{"webhooks as an extension", same, []string{"webhooks:", "x-webhooks:"}},
	})
}

func TestChangesToOperations(t *testing.T) {
	expectOfEdits(t, shop, []edit{
		{"method", breaks, []string{"put:", "patch:"}},
		{"path", breaks, []string{"/health", "/Health"}},
		{"swapped path variables", breaks, []string{"{shop}", "{id}", "{id}", "{shop}"}},
		{"query operation", fits, []string{"{get: {", "{query: {}, get: {"}},
		{"additional operation", fits, []string{"{get: {", "{additionalOperations: {COPY: {}}, get: {"}},
		{"deprecation", fits, []string{"operationId: putOrder", "deprecated: true"}},
		{"unknown key", breaks, []string{"operationId: putOrder", "timeout: 5"}},

		{"optional parameter", fits, []string{"      parameters:\n", "      parameters:\n        - {name: a, in: cookie}\n"}},
		{"required parameter", breaks, []string{"[{name: shop,", "[{name: a, in: query, required: true}, {name: shop,"}},
		{"case of a query parameter", breaks, []string{"fields", "Fields"}},
		{"moved parameter", breaks, []string{"in: query", "in: cookie"}},
		{"parameter that takes any text", fits, []string{"type: integer", "type: string"}},
		{"parameter of more types", fits, []string{"X-Trace, in: header, schema: {type: string}", "X-Trace, in: header, schema: {type: [string, integer]}"}},
		{"style", breaks, []string{"in: query,", "in: query, style: pipeDelimited,"}},
		{"explode", breaks, []string{"in: query,", "in: query, explode: false,"}},
		{"empty value", fits, []string{"in: query,", "in: query, allowEmptyValue: true,"}},

		{"required body", breaks, []string{"requestBody:", "requestBody:\n        required: true"}},
		{"encoding", breaks, []string{"text/plain", "text/html"}},
		{"another media type", fits, []string{"{application/json:", "{text/csv: {}, application/json:"}},
		{"replaced media type", breaks, []string{"application/json", "text/json"}},
		{"added status", fits, []string{"404:", "422: {}\n        404:"}},
		{"removed failure", fits, []string{"404:", "x-404:"}},
		{"replaced success", breaks, []string{"200:", "201:"}},
		{"removed range", breaks, []string{"2XX", "default"}},
		{"added header", fits, []string{"{ETag:", "{Age: {}, ETag:"}},
		{"optional header", breaks, []string{"ETag: {required: true,", "ETag: {"}},

		{"server", breaks, []string{"/v1", "/v2"}},
		{"another server", fits, []string{"servers: [", "servers: [{url: /}, "}},
		{"server of an operation", breaks, []string{"{get: {", "{get: {servers: [{url: /v2}], "}},
		{"server variable", breaks, []string{"default: eu", "default: us"}},
		{"another region", fits, []string{"[eu, us]", "[eu, us, au]"}},

		{"root security", breaks, []string{"[{key: []}]", "[{key: [], oauth: []}]"}},
		{"another way in", fits, []string{"[{oauth: [write]}]", "[{oauth: [write]}, {key: []}]"}},
		{"replaced way in", breaks, []string{"[{oauth: [write]}]", "[{key: []}]"}},
		{"no security", fits, []string{"[{oauth: [write]}]", "[]"}},
		{"further scope", breaks, []string{"[write]", "[write, read]"}},
		{"fewer scopes", fits, []string{"[write]", "[]"}},
		{"offered scope", fits, []string{"read: Read", "read: Read, admin: Admin"}},
		{"header of a key", breaks, []string{"X-Key", "X-Token"}},
		{"token URL", breaks, []string{"/token", "/login"}},

		{"removed webhook", breaks, []string{"paid", "settled"}},
		{"header that a webhook now sends", fits, []string{"[{name: Signature", "[{name: Time, in: header, required: true}, {name: Signature"}},
		{"header that a webhook may leave out", breaks, []string{"in: header, required: true", "in: header"}},
		{"callback address", breaks, []string{"#/url", "#/hook"}},
		{"answer to a callback", breaks, []string{"204", "202"}},

		{"heir that only a discriminator reaches", breaks, []string{"maximum: 9", "maximum: 10"}},
		{"renamed heir", breaks, []string{"Cat:", "Feline:"}},
	})
}

func TestAnHeirIsNotItsSiblings(t *testing.T) {
	expectOfEdits(t, returning(ref("Cat"))+`components:
  schemas:
    Pet: {discriminator: {propertyName: kind, mapping: {gone: "#/components/schemas/Gone"}}}
    Cat: {allOf: [`+ref("Pet")+`]}
    Kitten: {allOf: [`+ref("Cat")+`], maxProperties: 1}
    Dog: {allOf: [`+ref("Pet")+`], maxProperties: 2}
`, []edit{
		{"its heir", breaks, []string{"maxProperties: 1", "maxProperties: 9"}},
		{"its sibling", same, []string{"maxProperties: 2", "maxProperties: 9"}},
		{"a mapping to nothing", breaks, []string{"Gone", "Lost"}},
	})
}

func TestPathsThatDifferOnlyInTheirVariables(t *testing.T) {
	expectOfEdits(t, `openapi: 3.0.3
paths:
  /a/{id}: {get: {responses: {200: {}}}}
  /a/{digest}: {get: {responses: {201: {}}}}
`, []edit{
		{"one changes", breaks, []string{"201", "202"}},
		{"one goes", breaks, []string{"/a/{id}", "x-gone"}},
		{"one is renamed", same, []string{"{id}", "{name}"}},
	})
}

const swagger = `swagger: 2.0
host: example.com
basePath: /v1
schemes: [https]
consumes: [application/json]
produces: [application/json]
security: [{login: []}, {oauth: [read]}]
securityDefinitions:
  login: {type: basic}
  oauth: {type: oauth2, flow: application, tokenUrl: /token, scopes: {read: Read}}
paths:
  /pets:
    post:
      parameters:
        - {name: pet, in: body, required: true, schema: {$ref: "#/definitions/Pet"}}
        - {name: tags, in: query, type: array, items: {type: string}}
        - {name: limit, in: query, type: integer, maximum: 50}
      responses:
        200: {schema: {$ref: "#/definitions/Pet"}, headers: {Age: {type: integer}}, examples: {application/json: {}}}
    put:
      consumes: [multipart/form-data]
      parameters: [{name: photo, in: formData, type: file, required: true}]
definitions:
  Pet: {properties: {name: {type: string, x-nullable: true}}}
`

func TestSwagger(t *testing.T) {
	expectOfEdits(t, swagger, []edit{
		{"name of the body", same, []string{"name: pet", "name: body"}},
		{"default format written out", same, []string{"type: array", "type: array, collectionFormat: csv"}},
		{"collection format", breaks, []string{"type: array", "type: array, collectionFormat: tsv"}},
		{"base path", breaks, []string{"/v1", "/v2"}},
		{"host", breaks, []string{"example.com", "api.example.com"}},
		{"another scheme", fits, []string{"[https]", "[https, http]"}},
		{"consumes", breaks, []string{"consumes: [application/json]", "consumes: [text/json]"}},
		{"produces", breaks, []string{"produces: [application/json]", "produces: [text/json]"}},
		{"definition", breaks, []string{"Pet: {", "Pet: {required: [name], "}},
		{"bound", breaks, []string{"50", "40"}},
		{"form field", breaks, []string{"photo", "image"}},
		{"flow", breaks, []string{"flow: application", "flow: password"}},
	})
}

func TestSwaggerEqualsItsConversion(t *testing.T) {
	expect(t, describe(swagger), describe(`openapi: 3.1.0
servers: [{url: "https://example.com/v1"}]
security: [{login: []}, {oauth: [read]}]
paths:
  /pets:
    post:
      parameters:
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: limit, in: query, explode: false, schema: {type: integer, maximum: 50}}
      requestBody: {required: true, content: &pet {application/json: {schema: {properties: {name: {type: [string, "null"]}}}}}}
      responses: {200: {content: *pet, headers: {Age: {schema: {type: integer}}}}}
    put:
      requestBody:
        required: true
        content: {multipart/form-data: {schema: {type: object, required: [photo], properties: {photo: {type: string, format: binary}}}}}
components:
  securitySchemes:
    login: {type: http, scheme: Basic}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token, scopes: {read: Read}}}}
`), same)
}
