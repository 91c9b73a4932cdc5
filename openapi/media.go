package openapi

import (
	"slices"
	"strings"
)

const octetStream = "application/octet-stream"

// mediaTypeName drops the differences of case, space, quotes and order that HTTP ignores.
func mediaTypeName(written string) string {
	parts := strings.Split(written, ";")
	for i, part := range parts {
		name, value, found := strings.Cut(strings.TrimSpace(part), "=")
		parts[i] = strings.ToLower(name)
		if parts[i] == "charset" {
			value = strings.ToLower(strings.Trim(value, `"`))
		}
		if found {
			parts[i] += "=" + value
		}
	}
	slices.Sort(parts[1:])
	return strings.Join(parts, "; ")
}

// A mediaType is a name as [mediaTypeName] gives it, in its parts.
type mediaType struct {
	main, sub  string
	parameters []string
}

func parseMediaType(name string) mediaType {
	parts := strings.Split(name, "; ")
	main, sub, _ := strings.Cut(parts[0], "/")
	m := mediaType{main, sub, parts[1:]}
	if m.isJSON() { // which is UTF-8 whether or not it says so
		m.parameters = slices.DeleteFunc(m.parameters, func(p string) bool { return p == "charset=utf-8" })
	}
	return m
}

func (m mediaType) isJSON() bool { return m.sub == "json" || strings.HasSuffix(m.sub, "+json") }

// covers reports whether whoever takes this media type also takes the other. A client that reads
// JSON reads application/problem+json too, while a server takes only the names that it lists.
func (m mediaType) covers(other mediaType, client bool) bool {
	_, suffix, _ := strings.Cut(other.sub, "+")
	named := m.sub == "*" || m.sub == other.sub || suffix != "" && (m.sub == "*+"+suffix || client && m.sub == suffix)
	recoded := other.isJSON() && slices.ContainsFunc(other.parameters, func(p string) bool {
		return strings.HasPrefix(p, "charset=") && !slices.Contains(m.parameters, p)
	})
	return (m.main == "*" || m.main == other.main) && named && !recoded &&
		!slices.ContainsFunc(m.parameters, func(p string) bool { return !slices.Contains(other.parameters, p) })
}

// renameMediaTypes pairs each removed media type with the added ones that stand in for it:
// more exact ones where the client receives, and wider ones where it sends.
func (d *differ) renameMediaTypes(s stance, pairs []pair) []pair {
	var added, removed, others []pair
	for _, p := range pairs {
		switch {
		case p.added() && p.after.slot == slotMediaType:
			added = append(added, p)
		case p.removed() && p.before.slot == slotMediaType:
			removed = append(removed, p)
		default:
			others = append(others, p)
		}
	}
	renamed := map[string]bool{}
	for _, old := range removed {
		for _, now := range added {
			if !d.spend(stepsPerPair + len(old.before.name)*(1+len(now.after.name)/bytesPerStep)/bytesPerStep) {
				return nil
			}
			taker, given := parseMediaType(now.after.name), parseMediaType(old.before.name)
			if s.received {
				taker, given = given, taker
			}
			if taker.covers(given, s.received) {
				others, renamed[old.before.name], renamed[now.after.name] = append(others, pair{old.before, now.after}), true, true
			}
		}
	}
	return append(others, slices.DeleteFunc(slices.Concat(removed, added), func(p pair) bool { return renamed[p.field().name] })...)
}
