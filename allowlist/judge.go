package allowlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

// An Objection is one reason why changes do not pass. Message continues
// Subject, and Fix is an imperative. In both, text from a file is in backticks.
type Objection struct {
	Subject  string // the dependency's name, or the path for an objection to a file
	Message  string
	Fix      string
	Path     string
	Line     int
	Unjudged bool // nothing is known to be wrong: a person must look
}

// Judge returns at most one objection for each dependency, and those to files.
// It depends on nothing but the list and its arguments, and not on their order.
func (l *List) Judge(changes []Change, allowTransitive bool) []Objection {
	type subject struct{ ecosystem, name string }
	subjectOf := func(c Change) subject { return subject{c.Ecosystem, manifest.Fold(c.Ecosystem, c.Name)} }

	changes = slices.Clone(changes)
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(falseFirst(a.Generated, b.Generated), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key(), b.Key()))
	})
	unsure := map[string]Change{}
	declared := map[subject]Change{}
	for _, c := range slices.Backward(changes) {
		if c.Kind == BaseUnreadable {
			unsure[c.Path] = c
		} else if c.Settled {
			declared[subjectOf(c)] = c
		}
	}

	var objections []Objection
	placed := map[subject]int{}
	for _, c := range changes {
		o := l.objection(c, allowTransitive)
		if o.Message == "" {
			continue
		}
		o.Subject, o.Path, o.Line = cmp.Or(c.Name, c.Path), c.Path, c.Line
		if base, ok := unsure[c.Path]; ok && c.Kind != Unreadable {
			objections = append(objections, Objection{
				Subject: c.Path, Path: c.Path, Unjudged: true,
				Message: "cannot be read in the base, so what is new in it is unknown: " + code(base.Detail),
				Fix:     "ask a person to review its dependencies.",
			})
			continue
		}
		if d, ok := declared[subjectOf(c)]; ok && c.Generated && c.Source == "" && (c.Kind == Added || c.Kind == VersionChanged) {
			o.Path, o.Line = d.Path, d.Line
		}
		if i, ok := placed[subjectOf(c)]; !ok || c.Name == "" {
			placed[subjectOf(c)] = len(objections)
			objections = append(objections, o)
		} else if objections[i].Unjudged && !o.Unjudged {
			objections[i] = o
		}
	}
	slices.SortFunc(objections, func(a, b Objection) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(objections)
}

// objection returns the words against one change, or none.
func (l *List) objection(c Change, allowTransitive bool) Objection {
	switch c.Kind {
	case Removed, BaseUnreadable:
		return Objection{}
	case Added, VersionChanged, SourceChanged:
		return l.toDependency(c, allowTransitive)
	case RegistryAdded:
		if slices.ContainsFunc(l.entries[c.Ecosystem], func(e entry) bool { return e.name == "" && e.serves(c.Source) }) {
			return Objection{}
		}
		return Objection{
			Message: fmt.Sprintf("adds the registry %s, which is not on the allowlist", code(c.Source)),
			Fix:     fmt.Sprintf("remove that registry, or ask for the entry %s.", code("from "+c.Source)),
		}
	case HashChanged:
		return Objection{
			Message: "has another hash for the same version, " + code(c.Version),
			Fix:     fmt.Sprintf("restore the hash of %s.", code(c.Name)),
		}
	case HashLost:
		return Objection{
			Message:  "has none of the hashes that it had for the same version, " + code(c.Version),
			Fix:      fmt.Sprintf("restore the hashes of %s, or ask a person to review it.", code(c.Name)),
			Unjudged: true,
		}
	case VendorEdited:
		return Objection{
			Message: "has vendored code that changed while its version did not",
			Fix:     fmt.Sprintf("restore the vendored files of %s, and make the change in the project's own code.", code(c.Name)),
		}
	case Unreadable:
		return Objection{Message: "cannot be read: " + code(c.Detail), Fix: fmt.Sprintf("correct %s, or write it again with its tool.", code(c.Path))}
	}
	o := Objection{
		Message:  "may change what is installed, and is not read",
		Fix:      fmt.Sprintf("restore %s, or ask a person to review it.", code(c.Path)),
		Unjudged: true,
	}
	if c.Detail != "" {
		o.Message += ": " + code(c.Detail)
	}
	return o
}

func (l *List) toDependency(c Change, allowTransitive bool) Objection {
	// A Go module that replaces another is itself what gets installed.
	if c.Ecosystem == manifest.Go && c.Source != "" && c.Version != "" && l.allowsName(Change{Ecosystem: c.Ecosystem, Name: c.Source}) {
		if l.toVersion(Change{Ecosystem: c.Ecosystem, Name: c.Source, Version: c.Version}).Message == "" {
			return l.toVersion(c)
		}
	}
	if c.needsEntry() && (!c.Transitive || !allowTransitive) && !l.allowsName(c) {
		o := Objection{Message: "is not on the allowlist", Fix: fmt.Sprintf("remove %s. %s", code(c.Name), l.allowed(c.Ecosystem))}
		if c.Kind == SourceChanged {
			o.Message = fmt.Sprintf("now comes from the registry %s, where the name may be another's, and is not on the allowlist", code(c.Usual))
			o.Fix = fmt.Sprintf("restore the source of %s, or ask for the entry %[1]s.", code(c.Name))
		} else if c.Transitive {
			o.Fix = fmt.Sprintf("remove %s and what pulls it in. %s", code(c.Name), l.allowed(c.Ecosystem))
		}
		return o
	}
	if c.Source != "" && !l.allowsSource(c) {
		return Objection{
			Message: fmt.Sprintf("comes from %s, a source that is not on the allowlist", code(c.Source)),
			Fix:     fmt.Sprintf("take %s from its usual source, or ask for the entry %s.", code(c.Name), code(c.Name+" from "+c.Source)),
		}
	}
	return l.toVersion(c)
}

// allowsName lets an entry with a source speak for a name only where the
// change shows no other source.
func (l *List) allowsName(c Change) bool {
	return slices.ContainsFunc(l.entries[c.Ecosystem], func(e entry) bool {
		return e.names(c.Ecosystem, c.Name) && (e.source == "" || e.serves(cmp.Or(c.Source, c.Usual)))
	})
}

func (l *List) allowsSource(c Change) bool {
	return slices.ContainsFunc(l.entries[c.Ecosystem], func(e entry) bool {
		return e.serves(c.Source) && (e.name == "" || e.names(c.Ecosystem, c.Name))
	})
}

func (l *List) toVersion(c Change) Objection {
	var ranges []*versions.Range
	var texts []string
	for _, e := range l.entries[c.Ecosystem] {
		if e.versions != nil && e.names(c.Ecosystem, c.Name) {
			ranges, texts = append(ranges, e.versions), append(texts, code(e.versions.String()))
		}
	}
	if len(ranges) == 0 || c.Settled || c.Range && versions.Covers(ranges, c.Version) ||
		!c.Range && slices.ContainsFunc(ranges, func(r *versions.Range) bool { return r.Admits(c.Version) }) {
		return Objection{}
	}
	allowed := strings.Join(texts, " or ")
	o := Objection{Fix: fmt.Sprintf("use a version of %s in %s.", code(c.Name), allowed)}
	switch {
	case c.Range:
		o.Message = fmt.Sprintf("is required as %s, which admits versions outside %s", code(cmp.Or(c.Version, "*")), allowed)
	case c.Version == "" || strings.Contains(c.Version, "${"):
		o.Message, o.Unjudged = "has a version that the repository does not state, and only "+allowed+" is allowed", true
	default:
		o.Message = fmt.Sprintf("is at %s, outside the allowed %s", code(c.Version), allowed)
	}
	return o
}

func (l *List) allowed(ecosystem string) string {
	const most = 10
	entries := l.entries[ecosystem]
	if len(entries) == 0 {
		return "No new " + ecosystem + " dependency is allowed."
	}
	var shown []string
	for _, e := range entries[:min(most, len(entries))] {
		shown = append(shown, code(e.String()))
	}
	if len(entries) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(entries)-most))
	}
	return "Allowed: " + strings.Join(shown, ", ") + "."
}

// code makes text one span that it cannot leave.
func code(text string) string {
	return "`" + strings.Map(func(r rune) rune {
		switch {
		case r == '`':
			return '\''
		case !unicode.IsPrint(r):
			return ' '
		}
		return r
	}, text) + "`"
}
