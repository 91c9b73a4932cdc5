package openapi

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// A route is one path item of the description.
type route struct {
	section, key string
}

// sections are the keys of the root that hold path items. The two extensions
// are how descriptions older than 3.1 state webhooks and paths with a query.
var sections = []string{"paths", "x-ms-paths", "webhooks", "x-webhooks"}

func (r route) isWebhook() bool { return strings.HasSuffix(r.section, "webhooks") }

// routes lists the path items.
func (s *source) routes() map[route]node {
	routes := map[route]node{}
	for _, section := range sections {
		items := s.object(s.root.get(section))
		if items.at.isSet() && !items.at.isObject() && items.at.raw() != "[]" && !isExtension(section) {
			s.fail(items.at.errorf("%s must be a mapping", section))
		}
		for _, e := range items.entries {
			if r := (route{section, e.key}); r.isWebhook() || !isExtension(e.key) {
				routes[r] = e.value
			}
		}
	}
	return routes
}

// A wire is what a description says goes over the wire.
type wire struct {
	api      *element // its fields are the operations and webhooks
	servers  *element // its fields are the servers that operations inherit
	elements []*element
}

// build makes the wire of the given routes.
func (s *source) build(routes map[route]node) (wire, error) {
	b := &builder{
		source: s, schemas: map[schemaKey]*element{}, callbacks: map[[2]node]*element{},
		choices: map[node]choices{}, flows: map[node]*element{}, lineages: map[node]map[node]bool{},
	}
	w := wire{api: b.element(cmp.Or(s.root.get("paths"), s.root.at)), servers: b.element(cmp.Or(s.root.get("servers"), s.root.at))}
	b.servers = b.serversOf(s.root)
	b.security = b.securityOf(s.root)
	w.servers.fields = slices.Clone(b.servers)
	for _, r := range slices.SortedFunc(maps.Keys(routes), func(a, b route) int {
		return cmp.Or(strings.Compare(a.section, b.section), strings.Compare(a.key, b.key))
	}) {
		item := b.object(routes[r])
		for _, method := range b.methods(item) {
			if !b.spend(stepsPerField + len(r.key)) {
				break
			}
			f := field{slot: slotOperation, label: method.key + " " + r.key, value: b.element(method.value), at: method.value}
			f.name = pathVariable.Compiled().ReplaceAllLiteralString(f.label, "{}")
			if r.isWebhook() {
				f.slot, f.name, f.label = slotWebhook, f.label, "webhook "+f.label
			}
			b.operation(f, item)
			w.api.add(f)
		}
	}
	b.finish()
	w.elements = b.elements
	return w, b.err
}

var pathVariable = lazy.Regexp(`\{[^{}]*\}`)

var httpMethods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query", "connect"}

// methodOf returns the method that a key of a path item stands for, if any.
func methodOf(key string) string {
	if key == "x-amazon-apigateway-any-method" {
		return "ANY"
	}
	if slices.Contains(httpMethods, strings.ToLower(strings.TrimSuffix(key, " beside $ref"))) {
		return strings.ToUpper(strings.TrimSuffix(key, " beside $ref"))
	}
	return ""
}

// methods lists the operations of a path item by their method.
func (b *builder) methods(item object) []entry {
	methods := b.object(item.get("additionalOperations")).entries
	for _, e := range item.entries {
		if method := methodOf(e.key); method != "" && e.value.isSet() {
			methods = append(methods, entry{method, e.value})
		}
	}
	return methods
}

// operation fills the value of an operation, webhook or callback.
func (b *builder) operation(f field, item object) {
	e, o := f.value, b.object(f.at)
	b.spend(len(item.entries))
	shared := object{entries: slices.DeleteFunc(slices.Clone(item.entries), func(e entry) bool { return methodOf(e.key) != "" })}
	b.settings(e, shared, "additionalOperations", "parameters", "servers")
	read := []string{"parameters", "requestBody", "responses", "callbacks", "security", "servers"}
	if b.swagger {
		read = append(read, "consumes", "produces", "schemes")
	}
	b.settings(e, o, read...)

	parameters := b.parameters(e, item, o)
	if b.swagger {
		parameters = b.swaggerBody(e, o, parameters)
	}
	positions := map[string]int{}
	for i, variable := range pathVariable.FindAllString(f.label, -1) {
		positions[strings.Trim(variable, "{}")] = i + 1
	}
	for _, p := range parameters {
		e.add(b.parameter(p, positions))
	}
	if o.has("requestBody") {
		body := b.object(o.get("requestBody"))
		value := b.element(body.at)
		b.settings(value, body, "content")
		b.content(value, body)
		e.add(field{slot: slotBody, value: value, at: o.get("requestBody")})
	}
	for _, response := range b.entries(e, o, "responses") {
		if !isExtension(response.key) {
			status := strings.ReplaceAll(response.key, "x", "X")
			e.add(field{slot: slotStatus, name: status, value: b.response(b.object(response.value), o), at: response.value})
		}
	}
	for _, callback := range b.entries(e, o, "callbacks") {
		b.callback(e, b.object(callback.value))
	}

	servers, security := b.servers, b.security
	if f.slot != slotOperation {
		servers = nil
	}
	for _, level := range []object{item, o} {
		if len(b.oneOrMore(level.get("servers"))) > 0 || b.swagger && level.has("schemes") {
			servers = b.serversOf(level)
		}
	}
	if o.has("security") {
		security = b.securityOf(o)
	}
	if b.spend(stepsPerField * (len(servers) + len(security))) {
		e.fields = slices.Concat(e.fields, servers, security)
	}
}

// callback adds the operations of one callback, whose name is not on the wire.
func (b *builder) callback(e *element, callback object) {
	for _, expression := range callback.entries {
		if isExtension(expression.key) {
			continue
		}
		item := b.object(expression.value)
		for _, method := range b.methods(item) {
			if !b.spend(stepsPerField + len(expression.key)) {
				return
			}
			key := [2]node{expression.value, method.value}
			f := field{slot: slotCallback, name: method.key + " " + expression.key, value: b.callbacks[key], at: method.value}
			if f.value == nil {
				f.value = b.element(method.value)
				b.callbacks[key] = f.value
				b.pending = append(b.pending, func() { b.operation(f, item) })
			}
			e.add(f)
		}
	}
}

// parameters lists an operation's own parameters, and those of its path item
// that it does not override.
func (b *builder) parameters(e *element, item, operation object) []object {
	var parameters []object
	own := map[string]bool{}
	for _, n := range b.items(e, operation, "parameters") {
		p := b.object(n)
		own[b.parameterKey(p)] = true
		parameters = append(parameters, p)
	}
	for _, n := range b.items(e, item, "parameters") {
		if p := b.object(n); !own[b.parameterKey(p)] {
			parameters = append(parameters, p)
		}
	}
	return parameters
}

func (b *builder) parameterKey(p object) string {
	in, name := b.word(p.get("in")), b.word(p.get("name"))
	switch in {
	case "header":
		name = strings.ToLower(name)
	case "body", "querystring":
		name = ""
	}
	return in + " " + name
}

// parameter makes a parameter. One in the path is known by its position there.
func (b *builder) parameter(p object, positions map[string]int) field {
	in, name := p.get("in").text(), p.get("name").text()
	f := field{slot: slotParameter, name: b.parameterKey(p), label: name, at: p.at}
	p = p.without("name", "in")
	if in != "path" {
		f.value = b.serialised(p, in)
		return f
	}
	if position := positions[name]; position > 0 {
		f.name = "path {" + strconv.Itoa(position) + "}"
	}
	f.value = b.serialised(p.without("required"), in)
	f.value.set("required", "true", p.at)
	return f
}

// serialised makes a parameter or a header: a value and how it is written.
func (b *builder) serialised(p object, in string) *element {
	e := b.element(p.at)
	if b.swagger && !p.has("schema") {
		b.swaggerValue(e, e, p, in)
		return e
	}
	b.settings(e, p, "schema", "content", "style", "explode")
	b.content(e, p)
	e.add(b.schemaField(p.get("schema"), p.at))
	explode := p.get("explode")
	if explode.exists() && b.isScalar(p.get("schema")) {
		explode = node{}
	}
	setStyle(e, in, b.word(p.get("style")), b.word(explode))
	return e
}

// setStyle records how a value is written, where that is not the default.
func setStyle(e *element, in, style, explode string) {
	usual := "form"
	if in == "path" || in == "header" {
		usual = "simple"
	}
	style = cmp.Or(style, usual)
	if style != usual {
		e.set("style", strconv.Quote(style), e.at)
	}
	if explode != "" && explode != strconv.FormatBool(style == "form" || style == "cookie") {
		e.set("explode", explode, e.at)
	}
}

func (b *builder) response(response, operation object) *element {
	e := b.element(response.at)
	b.headers(e, response)
	b.content(e, response)
	if b.swagger && response.has("schema") {
		b.swaggerContent(e, b.mediaTypes(operation, "produces"), b.schemaField(response.get("schema"), response.at))
		response = response.without("schema")
	}
	b.settings(e, response, "headers", "content")
	return e
}

func (b *builder) headers(e *element, o object) {
	for _, header := range b.entries(e, o, "headers") {
		value := b.serialised(b.object(header.value), "header")
		e.add(field{slot: slotHeader, name: strings.ToLower(header.key), label: header.key, value: value, at: header.value})
	}
}

func (b *builder) content(e *element, o object) {
	for _, entry := range b.entries(e, o, "content") {
		media := b.object(entry.value)
		value := b.element(media.at)
		b.settings(value, media, "schema", "itemSchema", "encoding")
		schema := b.schemaField(media.get("schema"), media.at)
		// 3.1 spells a file as a media type without a schema.
		if mediaTypeName(entry.key) == octetStream && b.isBinary(media.get("schema")) {
			schema = b.schemaField(node{}, media.at)
		}
		value.add(schema)
		if item := media.get("itemSchema"); item.isSet() {
			value.add(field{slot: slotSubschema, name: "itemSchema", value: b.schema(item), at: item})
		}
		for _, part := range b.entries(value, media, "encoding") {
			encoding := b.object(part.value)
			how := b.element(encoding.at)
			b.settings(how, encoding, "headers", "style", "explode")
			b.headers(how, encoding)
			setStyle(how, "query", b.word(encoding.get("style")), b.word(encoding.get("explode")))
			addEncoding(value, part.key, how)
		}
		e.add(field{slot: slotMediaType, name: mediaTypeName(entry.key), value: value, at: entry.value})
	}
}

func addEncoding(media *element, property string, how *element) {
	if len(how.fields) > 0 {
		media.add(field{slot: slotEncoding, name: property, value: how, at: how.at})
	}
}
