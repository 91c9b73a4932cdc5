package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// This file reads what Swagger 2.0 spells differently into the same elements
// as OpenAPI 3, so that the two versions compare with each other.

// swaggerBody makes the request body from the body and formData parameters,
// and returns the other parameters.
func (b *builder) swaggerBody(e *element, operation object, parameters []object) []object {
	var form, others []object
	for _, p := range parameters {
		switch p.get("in").text() {
		case "body":
			body := b.element(p.at)
			b.settings(body, p, "in", "name", "schema")
			b.swaggerContent(body, b.mediaTypes(operation, "consumes"), b.schemaField(p.get("schema"), p.at))
			e.add(field{slot: slotBody, value: body, at: p.at})
		case "formData":
			form = append(form, p)
		default:
			others = append(others, p)
		}
	}
	if len(form) > 0 {
		e.add(field{slot: slotBody, value: b.swaggerForm(operation, form), at: form[0].at})
	}
	return others
}

func (b *builder) swaggerForm(operation object, form []object) *element {
	at := form[0].at
	body, media, schema := b.element(at), b.element(at), b.element(at)
	schema.add(field{slot: slotKeyword, name: "type", text: `"object"`, at: at})
	media.add(field{slot: slotSchema, value: schema, at: at})
	usual := "application/x-www-form-urlencoded"
	for _, p := range form {
		name := b.word(p.get("name"))
		property, how := b.element(p.at), b.element(p.at)
		b.swaggerValue(property, how, p.without("name", "in"), "formData")
		schema.add(field{slot: slotProperty, name: name, value: property, at: p.at})
		addEncoding(media, name, how)
		if p.get("type").text() == "file" {
			usual = "multipart/form-data"
		}
	}
	if slices.ContainsFunc(form, func(p object) bool { return p.get("required").isTrue() }) {
		body.set("required", "true", at)
	}
	types := b.mediaTypes(operation, "consumes")
	if len(types) == 0 {
		types = []entry{{usual, at}}
	}
	for _, t := range types {
		body.add(field{slot: slotMediaType, name: t.key, value: media, at: t.value})
	}
	return body
}

// swaggerValue splits a parameter or header, which is its own schema in 2.0,
// into what it holds and how it is written.
func (b *builder) swaggerValue(what, how *element, p object, in string) {
	own := []string{"required", "allowEmptyValue", "deprecated"}
	for _, key := range own {
		if p.has(key) && !p.get(key).isFalse() {
			what.set(key, b.literal(p.get(key)), p.get(key))
		}
	}
	schema := b.element(p.at)
	var c conjunction
	c.null = b.gatherObject(&c, p.without(append(own, "collectionFormat")...), 0)
	b.fillSchema(schema, c)
	what.add(field{slot: slotSchema, value: schema, at: p.at})
	if p.get("type").text() != "array" {
		return
	}
	switch format := cmp.Or(b.word(p.get("collectionFormat")), "csv"); format {
	case "csv", "multi":
		setStyle(how, in, "", strconv.FormatBool(format == "multi"))
	default:
		setStyle(how, in, cmp.Or(swaggerStyles[format], format), "")
	}
}

// swaggerStyles are the names that OpenAPI 3 gave to the collection formats of 2.0.
var swaggerStyles = map[string]string{"ssv": "spaceDelimited", "pipes": "pipeDelimited"}

// mediaTypes reads consumes or produces, from the operation or else the root.
func (b *builder) mediaTypes(operation object, key string) []entry {
	n := cmp.Or(operation.get(key), b.root.get(key))
	var types []entry
	for _, t := range b.oneOrMore(n) {
		types = append(types, entry{mediaTypeName(b.word(t)), t})
	}
	return newObject(n, types).entries
}

func (b *builder) swaggerContent(e *element, types []entry, schema field) {
	if len(types) == 0 {
		types = []entry{{"application/json", schema.at}}
	}
	for _, t := range types {
		media := b.element(schema.at)
		if t.key == octetStream && b.isBinary(schema.at) {
			media.add(b.schemaField(node{}, schema.at))
		} else {
			media.add(schema)
		}
		e.add(field{slot: slotMediaType, name: t.key, value: media, at: t.value})
	}
}

// swaggerServers joins schemes, host and basePath. The level may override the schemes.
func (b *builder) swaggerServers(level object) []field {
	host, basePath := b.root.get("host"), b.root.get("basePath")
	at := cmp.Or(basePath, host, b.root.at)
	address := b.word(basePath)
	if host.isSet() {
		address = "//" + b.word(host) + "/" + strings.TrimPrefix(address, "/")
	}
	var servers []field
	for _, scheme := range b.oneOrMore(level.get("schemes")) {
		if !b.spend(len(address)) {
			break
		}
		servers = append(servers, b.server(b.word(scheme)+":"+address, at))
	}
	if len(servers) == 0 {
		servers = append(servers, b.server(address, at))
	}
	return servers
}

// swaggerFlows are the names that OpenAPI 3 gave to the OAuth flows of 2.0.
var swaggerFlows = map[string]string{"application": "clientCredentials", "accessCode": "authorizationCode"}

func (b *builder) swaggerScheme(e *element, scheme object) {
	switch scheme.get("type").text() {
	case "basic":
		e.set("type", `"http"`, scheme.at)
		e.set("scheme", `"basic"`, scheme.at)
		b.settings(e, scheme, "type")
	case "oauth2":
		flow := b.word(scheme.get("flow"))
		e.set("type", `"oauth2"`, scheme.at)
		e.add(b.flow(cmp.Or(swaggerFlows[flow], flow), scheme.without("type", "flow")))
	default:
		b.scheme(e, scheme)
	}
}
