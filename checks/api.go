package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"exitcheck/change"
	"exitcheck/openapi"
	"exitcheck/text"
)

func init() { register[api, apiFacts]("api", "API") }

// api keeps an API as it is, or compatible with its clients.
type api struct {
	Spec     string   `key:"spec"`
	Evidence []string `key:"evidence"`
	Permit   string   `key:"permit" oneof:"none compatible"`

	needs []Need
}

type apiFacts struct {
	evidenceGaps
	Comparisons []comparison `json:"comparisons,omitempty"`
}

type comparison struct {
	Of         string           `json:"of"` // the spec's path, or the evidence's name
	Changes    []openapi.Change `json:"changes,omitempty"`
	Unreadable string           `json:"unreadable,omitempty"` // the head's description
	Unjudged   string           `json:"unjudged,omitempty"`
}

func (a *api) prepare(d *declaration) (err error) {
	switch {
	case (a.Spec == "") == (len(a.Evidence) == 0):
		return d.Faultf("", `api needs one of "spec", the path of a committed description, and "evidence", one that CI generates`)
	case a.Spec != "":
		a.Spec = strings.TrimPrefix(path.Clean("/"+a.Spec), "/")
		return nil
	}
	a.needs, err = d.need(a.Evidence, APIDescription, true)
	return err
}

func (a *api) describe(d *Description) {
	if a.Spec == "" {
		return
	}
	d.FindBranchFiles = func(ctx context.Context, source Source) ([]NamedFile, error) {
		r := newReader(source, nil)
		tree := r.tree(ctx, r.Base)
		spec := openapi.Description{FS: tree, Path: a.Spec}
		file := NamedFile{Near: a.Spec, Fix: "Commit a valid API description there, or correct the path. exitcheck inspect shows how one is read."}
		if entry, _, _ := tree.resolve(a.Spec); !entry.Exists() {
			file.Problem = fmt.Sprintf(`spec "%s" is not there`, text.Code(a.Spec))
		} else if _, err := openapi.Operations(ctx, spec); err != nil {
			file.Problem = fmt.Sprintf(`spec "%s" cannot be read: %s`, text.Code(a.Spec), text.Code(err.Error()))
		}
		return []NamedFile{file}, cmp.Or(r.err(), ctx.Err())
	}
}

func (a *api) project(ctx context.Context, r *reader) (apiFacts, error) {
	if a.Spec != "" {
		base, merged, c := r.tree(ctx, r.Base), r.tree(ctx, r.Merged), comparison{Of: a.Spec}
		if !r.Memo.unchanged(a.Spec, base, merged) {
			r.load(ctx, r.byPath[a.Spec].Before, r.byPath[a.Spec].After) // in one fetch
			base, merged = base.noting(), merged.noting()
			c = compare(ctx, a.Spec, openapi.Description{FS: base, Path: a.Spec}, openapi.Description{FS: merged, Path: a.Spec})
			if len(c.Changes) == 0 && c.Unreadable+c.Unjudged == "" && cmp.Or(r.err(), ctx.Err()) == nil {
				r.Memo.remember(a.Spec, base, merged)
			}
		}
		return apiFacts{evidenceGaps{Due: 1}, []comparison{c}}, ctx.Err()
	}

	ready, gaps, err := r.gather(ctx, a.needs)
	facts := apiFacts{evidenceGaps: gaps}
	for _, evidence := range ready {
		baseline := evidence.baseline.Description
		if !evidence.hasBaseline() {
			baseline = evidence.head.Description // only to learn whether that can be read
		}
		c := compare(ctx, evidence.name, baseline, evidence.head.Description)
		if !evidence.hasBaseline() && c.Unreadable == "" {
			c.Unjudged = "has no baseline to be compared with"
		}
		for i := range c.Changes {
			c.Changes[i].Path, c.Changes[i].Line = "", 0 // a generated file is nowhere in the repository
		}
		facts.Comparisons = append(facts.Comparisons, c)
	}
	return facts, errors.Join(err, ctx.Err())
}

func compare(ctx context.Context, of string, base, head openapi.Description) comparison {
	changes, err := openapi.Compare(ctx, base, head)
	c := comparison{Of: of, Changes: changes}
	var unreadable *openapi.ReadError
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case err == nil:
	case !errors.As(err, &unreadable):
		c.Unjudged = "cannot be compared: " + text.Code(err.Error())
	case unreadable.Base && absent:
		c.Unjudged = "is new, so there is no baseline to compare it with"
	case unreadable.Base:
		c.Unjudged = "has a baseline that cannot be read: " + text.Code(unreadable.Err.Error())
	case absent:
		c.Unreadable = "is missing"
	default:
		c.Unreadable = "cannot be read: " + text.Code(unreadable.Err.Error())
	}
	return c
}

func (a *api) decide(facts apiFacts, sc inputs) assessment {
	j := facts.judge()
	if j.skipped {
		return j
	}
	facts.awaitBaseline(&j, sc, true)
	permitted := 0
	for _, c := range facts.Comparisons {
		switch {
		case c.Unreadable != "" && a.Spec != "" && len(sc.Conflicts) > 0:
			j.findings = append(j.findings, untilResolved(c.Of))
		case c.Unreadable != "":
			j.findings = append(j.findings, Finding{Subject: c.Of, Path: a.Spec, Message: c.Unreadable, Fix: "provide a valid API description. This one " + c.Unreadable + "."})
		case c.Unjudged != "" && !facts.awaitsBaseline(c.Of, sc):
			j.findings = append(j.findings, Finding{Status: Escalated, Subject: c.Of, Path: a.Spec, Message: c.Unjudged})
		}
		for _, found := range c.Changes {
			j.digested = append(j.digested, found.Operation+" "+found.Message)
			if a.Permit == "compatible" && !found.Breaking {
				permitted++
				continue
			}
			rule := "The API must stay as it is."
			if a.Permit == "compatible" {
				rule = "That breaks its clients."
			}
			j.findings = append(j.findings, Finding{
				Subject: found.Operation, Message: found.Message, Path: change.Quote(found.Path), Line: found.Line,
				Fix: "undo this: " + text.Code(found.Operation) + " " + found.Message + ". " + rule,
			})
		}
	}
	if j.summary = "unchanged"; permitted > 0 {
		j.summary = text.Count(permitted, "compatible change")
	}
	return j
}
