package openapi

import (
	"cmp"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// serversOf reads the servers of the root, a path item or an operation.
func (b *builder) serversOf(level object) []field {
	var servers []field
	if b.swagger {
		servers = b.swaggerServers(level)
	}
	for _, n := range b.oneOrMore(level.get("servers")) {
		o := b.object(n)
		server := b.server(b.word(o.get("url")), o.at)
		b.settings(server.value, o, "url", "variables", "name")
		for _, entry := range b.entries(server.value, o, "variables") {
			variable := b.object(entry.value)
			value := b.element(variable.at)
			b.settings(value, variable, "enum")
			for _, choice := range b.items(value, variable, "enum") {
				value.add(field{slot: slotEnum, name: b.literal(choice), at: choice})
			}
			server.value.add(field{slot: slotVariable, name: entry.key, value: value, at: entry.value})
		}
		servers = append(servers, server)
	}
	if len(servers) == 0 {
		servers = append(servers, b.server("/", level.at))
	}
	return servers
}

// origin matches the scheme and host of a URL, in which case does not count.
var origin = lazy.Regexp(`^[A-Za-z]*:?//[^/{@]*(/|$)`)

func (b *builder) server(url string, at node) field {
	url = origin.ReplaceAllStringFunc(url, strings.ToLower)
	return field{slot: slotServer, name: cmp.Or(strings.TrimRight(url, "/"), "/"), value: b.element(at), at: at}
}

// securityOf reads the ways in which a caller may be let in: any one
// requirement, with all of its schemes. No security is one requirement of nothing.
func (b *builder) securityOf(level object) []field {
	var requirements []field
	for _, n := range b.oneOrMore(level.get("security")) {
		o := b.object(n)
		requirement := b.element(o.at)
		b.settings(requirement, object{at: o.at})
		var names []string
		for _, entry := range o.entries {
			requirement.add(b.requiredScheme(o, entry))
			names = append(names, entry.key)
		}
		requirements = append(requirements, field{slot: slotSecurity, label: strings.Join(names, " and "), value: requirement, at: n})
	}
	if len(requirements) == 0 {
		at := cmp.Or(level.get("security"), level.at)
		requirements = append(requirements, field{slot: slotSecurity, value: b.element(at), at: at})
	}
	return requirements
}

// requiredScheme makes a scheme with the scopes asked of it. Its name is not
// on the wire, unless the name is all that the description gives.
func (b *builder) requiredScheme(requirement object, named entry) field {
	definition := b.definition(named.key)
	e := b.element(cmp.Or(definition, named.value))
	switch {
	case !definition.exists() && strings.Contains(named.key, "#/"):
		// 3.2 may give a reference in place of the name, which is the key before the scopes.
		b.scheme(e, b.object(b.follow(node{named.value.file, named.value.index - 1})))
	case !definition.exists():
		e.set("name", strconv.Quote(named.key), named.value)
	case b.swagger:
		b.swaggerScheme(e, b.object(definition))
	default:
		b.scheme(e, b.object(definition))
	}
	for _, scope := range b.items(e, requirement, named.key) {
		e.add(field{slot: slotScope, name: b.word(scope), at: scope})
	}
	return field{slot: slotScheme, label: named.key, value: e, at: named.value}
}

func (b *builder) definition(scheme string) node {
	section := "/components/securitySchemes/"
	if b.swagger {
		section = "/securityDefinitions/"
	}
	return b.descend(b.root.at, section+pointerEscaper.Replace(scheme), 0)
}

func (b *builder) scheme(e *element, scheme object) {
	caseless := []string{"scheme"}
	if scheme.get("in").text() == "header" {
		caseless = append(caseless, "name")
	}
	for _, key := range caseless {
		if scheme.has(key) {
			e.set(key, strings.ToLower(b.literal(scheme.get(key))), scheme.get(key))
		}
	}
	b.settings(e, scheme, append(caseless, "flows")...)
	for _, flow := range b.entries(e, scheme, "flows") {
		if !isExtension(flow.key) {
			e.add(b.flow(flow.key, b.object(flow.value)))
		}
	}
}

// flow is shared by the operations that use it, since it may offer hundreds of scopes.
func (b *builder) flow(name string, flow object) field {
	e := b.flows[flow.at]
	if e == nil {
		e = b.element(flow.at)
		b.flows[flow.at] = e
		b.settings(e, flow, "scopes")
		for _, scope := range b.entries(e, flow, "scopes") {
			e.add(field{slot: slotOffered, name: scope.key, at: scope.value})
		}
	}
	return field{slot: slotFlow, name: name, value: e, at: flow.at}
}
