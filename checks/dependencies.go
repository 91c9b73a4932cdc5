package checks

import (
	"context"
	"maps"
	"slices"

	"exitcheck/allowlist"
	"exitcheck/change"
	"exitcheck/text"
)

func init() { register[dependencies, dependencyFacts]("dependencies", "Dependencies") }

// dependencies holds new dependencies, and changed sources, to an allowlist.
type dependencies struct {
	Allow      map[string][]string `key:"allow"`
	Transitive string              `key:"transitive" oneof:"check allow"`

	list allowlist.List
}

type dependencyFacts struct {
	Changes []allowlist.Change `json:"changes,omitempty"`
}

func (s *dependencies) prepare(d *declaration) error {
	return faultsAmong(slices.Sorted(maps.Keys(s.Allow)), func(ecosystem string) error {
		if err := new(allowlist.List).Add(ecosystem, "*"); err != nil {
			return d.Faultf(ecosystem, "%v", err)
		}
		return faultsAmong(s.Allow[ecosystem], func(entry string) error {
			if err := s.list.Add(ecosystem, entry); err != nil {
				return d.Faultf(entry, "%v", err)
			}
			return nil
		})
	})
}

func (s *dependencies) project(ctx context.Context, r *reader) (dependencyFacts, error) {
	var entries []change.Entry
	paths := allowlist.Reads(r.changes)
	for _, path := range paths {
		entries = append(entries, r.byPath[path].Before, r.byPath[path].After)
	}
	r.load(ctx, entries...)
	base, merged := r.tree(ctx, r.Base), r.tree(ctx, r.Merged)
	manifests := slices.DeleteFunc(paths, func(path string) bool { return !allowlist.Recognises(path) })
	base.listAbove(manifests)
	merged.listAbove(manifests)
	changes, err := allowlist.Changes(ctx, base, merged, r.changes)
	return dependencyFacts{changes}, err
}

func (s *dependencies) decide(facts dependencyFacts, sc inputs) assessment {
	j := assessment{summary: "unchanged"}
	for _, c := range facts.Changes {
		j.digested = append(j.digested, c.Key())
	}
	if n := len(slices.Compact(slices.Sorted(slices.Values(j.digested)))); n > 0 {
		j.summary = text.Count(n, "change") + ", within the allowlist"
	}
	conflicted := sc.conflicted()
	for _, o := range s.list.Judge(facts.Changes, s.Transitive == "allow") {
		f := Finding{Subject: o.Subject, Message: o.Message, Fix: o.Fix, Path: o.Path, Line: o.Line}
		switch {
		case conflicted[o.Path]:
			f = untilResolved(o.Subject)
		case o.Unjudged:
			f.Status = Escalated
		}
		j.findings = append(j.findings, f)
	}
	return j
}
