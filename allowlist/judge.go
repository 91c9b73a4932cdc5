package allowlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
	"exitcheck/text"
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

// A subject is a dependency, by its folded name.
type subject struct{ ecosystem, name string }

// Judge returns at most one objection for each dependency, and those to files.
// It depends on nothing but the list and its arguments, and not on their order.
func (l *List) Judge(changes []Change, allowTransitive bool) []Objection {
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
				Message: "cannot be read in the base, so what is new in it is unknown: " + text.Name(base.Detail),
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
			Message: fmt.Sprintf("adds the registry %s, which is not on the allowlist", text.Name(c.Source)),
			Fix:     fmt.Sprintf("remove that registry, or ask for the entry %s.", text.Name("from "+c.Source)),
		}
	case HashChanged:
		return Objection{
			Message: "has another hash for the same version, " + text.Name(c.Version),
			Fix:     fmt.Sprintf("restore the hash of %s.", text.Name(c.Name)),
		}
	case VendorEdited:
		return Objection{
			Message: "has vendored code that changed while its version did not",
			Fix:     fmt.Sprintf("restore the vendored files of %s, and make the change in the project's own code.", text.Name(c.Name)),
		}
	case Unreadable:
		return Objection{Message: "cannot be read: " + text.Name(c.Detail), Fix: fmt.Sprintf("correct %s, or write it again with its tool.", text.Name(c.Path))}
	}
	message, fix := doubt(c)
	return Objection{Message: message, Fix: fix + ", or ask a person to review it.", Unjudged: true}
}

// doubt returns the words for a change that only a person can judge.
func doubt(c Change) (message, fix string) {
	name, file := text.Name(cmp.Or(c.Name, c.Path)), text.Name(c.Path)
	switch {
	case c.Kind == HashLost && c.Name == "":
		return "loses all its hashes", "restore the hashes in " + file
	case c.Kind == HashLost:
		return "has none of the hashes that it had, and is at " + text.Name(cmp.Or(c.Version, "*")), "restore the hashes of " + name
	case c.Kind == Downgraded:
		return fmt.Sprintf("is downgraded from %s to %s", text.Name(c.Previous), text.Name(cmp.Or(c.Version, c.Revision))), fmt.Sprintf("keep %s at %s or later", name, text.Name(c.Previous))
	case c.Kind == ScriptAdded && c.Name == "":
		return "adds a script that runs on install: " + text.Name(c.Detail), "remove that script"
	case c.Kind == ScriptAdded:
		return "brings a new install script, at " + text.Name(c.Version), fmt.Sprintf("use a version of %s without one", name)
	case c.Kind == Weakened && c.Detail == "":
		return "loses a setting that guards installs: " + text.Name(c.Previous), "restore that setting"
	case c.Kind == Weakened && c.Previous == "":
		return "adds a setting that makes installs less safe: " + text.Name(c.Detail), "remove that setting"
	case c.Kind == Weakened:
		return fmt.Sprintf("makes installs less safe, from %s to %s", text.Name(c.Previous), text.Name(c.Detail)), "restore that setting"
	case c.Kind == RegistryLost:
		return fmt.Sprintf("drops the registry %s, so its packages may come from the public one", text.Name(c.Source)), "restore that registry"
	case c.Kind == VendorUnchecked:
		return "has new vendored code, which cannot be checked against what was published", "restore the vendored files of " + name
	case c.Detail == "":
		return "may change what is installed, and is not read", "restore " + file
	}
	return "may change what is installed, and is not read: " + text.Name(c.Detail), "restore " + file
}

func (l *List) toDependency(c Change, allowTransitive bool) Objection {
	// A Go module that replaces another is itself what gets installed.
	replacement := Change{Ecosystem: c.Ecosystem, Name: c.Source, Version: c.Version}
	if c.Ecosystem == manifest.Go && c.Source != "" && c.Version != "" && l.allowsName(replacement) && l.toVersion(replacement).Message == "" {
		return l.toVersion(c)
	}
	if c.needsEntry() && (!c.Transitive || !allowTransitive) && !l.allowsName(c) {
		o := Objection{Message: "is not on the allowlist", Fix: fmt.Sprintf("remove %s. %s", text.Name(c.Name), l.allowed(c.Ecosystem))}
		if c.Kind == SourceChanged {
			o.Message = fmt.Sprintf("now comes from the registry %s, where the name may be another's, and is not on the allowlist", text.Name(c.Usual))
			o.Fix = fmt.Sprintf("restore the source of %s, or ask for the entry %[1]s.", text.Name(c.Name))
		} else if c.Transitive {
			o.Fix = fmt.Sprintf("remove %s and what pulls it in. %s", text.Name(c.Name), l.allowed(c.Ecosystem))
		}
		return o
	}
	if c.Source != "" && !l.allowsSource(c) {
		return Objection{
			Message: fmt.Sprintf("comes from %s, a source that is not on the allowlist", text.Name(c.Source)),
			Fix:     fmt.Sprintf("take %s from its usual source, or ask for the entry %s.", text.Name(c.Name), text.Name(c.Name+" from "+c.Source)),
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
			ranges, texts = append(ranges, e.versions), append(texts, text.Name(e.versions.String()))
		}
	}
	if len(ranges) == 0 || c.Settled || c.Range && versions.Covers(ranges, c.Version) ||
		!c.Range && slices.ContainsFunc(ranges, func(r *versions.Range) bool { return r.Admits(c.Version) }) {
		return Objection{}
	}
	allowed := strings.Join(texts, " or ")
	o := Objection{Fix: fmt.Sprintf("use a version of %s in %s.", text.Name(c.Name), allowed)}
	switch {
	case c.Range:
		o.Message = fmt.Sprintf("is required as %s, which admits versions outside %s", text.Name(cmp.Or(c.Version, "*")), allowed)
	case c.Version == "" || strings.Contains(c.Version, "${"):
		o.Message, o.Unjudged = "has a version that the repository does not state, and only "+allowed+" is allowed", true
	default:
		o.Message = fmt.Sprintf("is at %s, outside the allowed %s", text.Name(c.Version), allowed)
	}
	return o
}

func (l *List) allowed(ecosystem string) string {
	if len(l.entries[ecosystem]) == 0 {
		return "No new " + ecosystem + " dependency is allowed."
	}
	const most = 10
	return "Allowed: " + text.ListUpTo(l.entries[ecosystem], most) + "."
}
