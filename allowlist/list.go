package allowlist

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"exitcheck/allowlist/internal/address"
	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// A List says which dependencies and sources are allowed. The zero List allows none.
type List struct {
	entries map[string][]entry
}

type entry struct {
	text     string // as written, without its source
	name     string // a pattern; empty if the entry is only for a source
	versions *versions.Range
	source   string // a pattern, or empty
}

var sourceClause = lazy.Regexp(`(?:^|\s+)from\s+(\S+)$`)

// Add allows what an entry describes: "NAME", "NAME@RANGE", either followed by
// "from SOURCE", or "from SOURCE" alone. In NAME and SOURCE, * matches within
// one element of a path and ** matches any number of elements.
func (l *List) Add(ecosystem, written string) error {
	if !slices.Contains(manifest.Ecosystems, ecosystem) {
		return fmt.Errorf("unknown ecosystem %q; use one of %s", ecosystem, strings.Join(manifest.Ecosystems, ", "))
	}
	parsed, err := parseEntry(ecosystem, strings.TrimSpace(written))
	if err != nil {
		return fmt.Errorf("%s entry %q: %s", ecosystem, text.Mask(written), text.Mask(err.Error()))
	}
	if l.entries == nil {
		l.entries = map[string][]entry{}
	}
	l.entries[ecosystem] = append(l.entries[ecosystem], parsed)
	return nil
}

func parseEntry(ecosystem, text string) (entry, error) {
	if text == "" {
		return entry{}, errors.New("it is empty; name a dependency")
	}
	e := entry{text: text}
	if match := sourceClause.FindStringSubmatch(text); match != nil {
		e.text, e.source = strings.TrimSuffix(text, match[0]), match[1]
		if address.IsURL(e.source) {
			e.source = address.Of(e.source)
		}
		e.source = strings.TrimSuffix(strings.TrimSuffix(e.source, "/"), ".git")
		if e.source == "" || !doublestar.ValidatePattern(e.source) {
			return entry{}, errors.New("the source is not a valid pattern; write one like \"example.com/team/**\"")
		}
		if e.text == "" {
			return e, nil
		}
	}
	name := e.text
	// The first character may be the @ of an npm scope.
	if at := strings.Index(name[1:], "@") + 1; at > 0 {
		var err error
		if e.versions, err = versions.Parse(ecosystem, name[at+1:]); err != nil {
			return entry{}, err
		}
		name = strings.TrimSpace(name[:at])
	}
	e.name = manifest.Fold(ecosystem, name)
	switch {
	case strings.ContainsAny(name, " \t<>=^") || strings.HasPrefix(name, "!") || address.IsURL(name):
		return entry{}, errors.New(`write "NAME", "NAME@RANGE" or "NAME from SOURCE"`)
	case !doublestar.ValidatePattern(e.name):
		return entry{}, errors.New("the name is not a valid pattern; close its brackets")
	case strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/..."):
		return entry{}, errors.New("end it with /** to allow all beneath it")
	case ecosystem == manifest.Maven && strings.Count(name, ":") != 1 && !strings.HasSuffix(name, "*"):
		return entry{}, errors.New(`write "GROUP:ARTIFACT", or "GROUP:*" for a whole group`)
	}
	return e, nil
}

func (e entry) String() string {
	if e.source == "" {
		return e.text
	}
	return strings.TrimSpace(e.text + " from " + e.source)
}

func (e entry) names(ecosystem, name string) bool {
	// A name with ".." in it could lead out of what the pattern means.
	return e.name != "" && name == path.Clean(name) && doublestar.MatchUnvalidated(e.name, manifest.Fold(ecosystem, name))
}

func (e entry) serves(source string) bool {
	if strings.HasPrefix(source, "github.com/") && doublestar.MatchUnvalidated(strings.ToLower(e.source), source) {
		return true
	}
	return e.source != "" && doublestar.MatchUnvalidated(e.source, strings.TrimSuffix(source, ".git"))
}
