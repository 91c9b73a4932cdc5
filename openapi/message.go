package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text"
	"exitcheck/text/lazy"
)

// A message stays short whatever the description holds.
const (
	maxQuoted = 200 // bytes of one piece of the description's text
	maxPlaces = 8   // places named on the way to a change
)

// rule names the kind of a change, such as request-property-removed.
func rule(p pair, s stance) string {
	f := p.field()
	thing := strings.ToLower(strings.ReplaceAll(string(f.slot), " ", "-"))
	// Only known keywords are named: a rule is never the description's own text.
	known := slices.Contains(advised, f.name) || slices.Contains(narrowing, f.name) || slices.Contains(knownSettings, f.name)
	if known && (f.slot == slotKeyword || f.slot == slotSetting || f.slot == slotSubschema) {
		thing = strings.ToLower(capital.ReplaceAllString(f.name, "-$0"))
	}
	switch f.slot {
	case slotParameter, slotHeader, slotMediaType, slotEncoding, slotProperty, slotOneOf, slotAnyOf, slotMapping, slotSubschema, slotKeyword,
		slotEnum, slotSetting:
		thing = s.side() + "-" + thing
	}
	switch {
	case p.added():
		return thing + "-added"
	case p.removed():
		return thing + "-removed"
	}
	return thing + "-changed"
}

var (
	capital       = lazy.Regexp(`[A-Z]`)
	knownSettings = []string{"required", "deprecated", "style", "explode", "discriminator", "readOnly", "writeOnly"}
)

func (s stance) side() string {
	if s.response {
		return "response"
	}
	return "request"
}

// message says what happened, and where, in words that continue the operation.
func message(p pair, trail []field) string {
	f := p.field()
	if f.slot == slotProperty {
		trail = slices.Insert(trail, 0, f)
	}
	places := placesOf(trail)
	what := noun(f)
	if f.slot == slotProperty {
		what, places = strings.Replace(places[0], "the ", "the "+need(f), 1), places[1:]
	}
	place := strings.Join(places, " of ")
	at := func(preposition string) string {
		if place == "" {
			return ""
		}
		return " " + preposition + " " + place
	}
	switch {
	case f.slot == slotOperation || f.slot == slotWebhook:
		return pick(p, "is added", "is removed")
	case isAnonymous(f):
		return pick(p, "allows calls without credentials", "no longer allows calls without credentials") + at("in")
	case p.isRenamed():
		return "changes the media type from " + quote(p.before.name) + " to " + quote(f.name) + at("in")
	case !p.added() && !p.removed():
		return "changes " + quote(f.name) + " from " + quoteLiteral(p.before.text) + " to " + quoteLiteral(f.text) + at("in")
	case f.slot == slotSetting && f.name == "required" && f.text == "true" && place != "":
		return "makes " + place + pick(p, " required", " optional")
	case f.slot == slotKeyword && f.name == "schema" && f.text == "false":
		return pick(p, "allows no value", "now allows a value") + at("in")
	}
	return pick(p, "adds "+what+at("to"), "removes "+what+at("from"))
}

func pick(p pair, added, removed string) string {
	if p.added() {
		return added
	}
	return removed
}

func need(f field) string {
	if f.value.isRequired() {
		return "required "
	}
	return "optional "
}

// noun names a field that was added or removed.
func noun(f field) string {
	switch f.slot {
	case slotKeyword, slotSetting:
		return quote(clip(f.name) + ": " + unquoted(f.text))
	case slotSubschema:
		if f.value.keyword("schema").text == "false" {
			return quote(clip(f.name) + ": false")
		}
	case slotParameter, slotHeader, slotBody:
		return strings.Replace(placeName(f), "the ", "the "+need(f), 1)
	case slotStatus:
		return "the response status " + quote(f.name)
	case slotEnum:
		return "the enum value " + quoteLiteral(f.name)
	}
	return placeName(f)
}

// placeName names a field that something is inside of.
func placeName(f field) string {
	name := cmp.Or(f.label, f.name)
	switch f.slot {
	case slotBody:
		return "the request body"
	case slotStatus:
		return "the response " + quote(name)
	case slotSubschema:
		return quote(name)
	case slotParameter:
		if in, _, _ := strings.Cut(f.name, " "); slices.Contains([]string{"path", "query", "header", "cookie"}, in) {
			return "the " + in + " parameter " + quote(name)
		}
	}
	if name == "" {
		return "one " + string(f.slot)
	}
	return "the " + string(f.slot) + " " + quote(name)
}

// placesOf names the trail, innermost first, with nested properties as one: a.b[].c.
func placesOf(trail []field) []string {
	var places []string
	for len(trail) > 0 {
		if trail[0].slot != slotProperty {
			places, trail = append(places, placeName(trail[0])), trail[1:]
			continue
		}
		path := ""
		for ; len(trail) > 0 && (trail[0].slot == slotProperty || isItems(trail[0])); trail = trail[1:] {
			switch {
			case len(path) > maxQuoted:
			case isItems(trail[0]):
				path = "[]" + path
			default:
				path = "." + clip(trail[0].name) + path
			}
		}
		places = append(places, "the property "+quote(strings.TrimPrefix(path, ".")))
	}
	if len(places) > maxPlaces {
		places = slices.Replace(places, maxPlaces/2, len(places)-maxPlaces/2, "…")
	}
	return places
}

func isItems(f field) bool { return f.slot == slotSubschema && f.name == "items" }

// quoteLiteral keeps the quotes of a string only where it could be taken for another type.
func quoteLiteral(literal string) string { return quote(unquoted(literal)) }

func unquoted(literal string) string {
	if len(literal) > maxQuoted {
		return clip(literal)
	}
	plain, err := strconv.Unquote(literal)
	if err != nil || plain == "" || looksUnlikeText.MatchString(plain) {
		return literal
	}
	return plain
}

var looksUnlikeText = lazy.Regexp(`^(true|false|null|-?[0-9.]+)$`)

// quote marks text that came from the description.
func quote(s string) string { return text.Excerpt(s, maxQuoted) }

// subject keeps the name of an operation fit to store.
func subject(operation string) string {
	const longest = 10 * maxQuoted
	return strings.ToValidUTF8(text.Cut(operation, longest), "\uFFFD")
}

func clip(s string) string { return strings.ToValidUTF8(text.Cut(s, maxQuoted), "\uFFFD") }
