package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

func init() { register[protected, protectedFacts]("protected", "Protected files") }

// protected keeps files as they are, and makes others equal to a source beside the contract.
type protected struct {
	Paths    contract.Patterns `key:"paths"`
	AllowNew bool              `key:"allow_new"`
	Copies   map[string]string `key:"copies"`

	folder string // of the layer's file
}

type protectedFacts struct {
	Linked map[string]string `json:"linked,omitempty"`
	Twins  map[string]string `json:"twins,omitempty"`
	Copies map[string]copied `json:"copies,omitempty"`
}

type copied struct {
	Source string       `json:"source"`
	Want   change.Entry `json:"want,omitzero"`
	Got    change.Entry `json:"got,omitzero"`
}

func (p *protected) prepare(d *declaration) error {
	if len(p.Paths)+len(p.Copies) == 0 {
		return d.Faultf("", `protected guards nothing; give it "paths" or "copies"`)
	}
	if len(p.Copies) > 0 && d.layer.Level == contract.Organisation {
		return d.Faultf("copies", `"copies" needs its sources in the same repository; move it to that repository's layer or a task`)
	}
	p.folder = path.Dir(d.layer.Path)
	copies := map[string]string{}
	for target, source := range p.Copies {
		copies[strings.TrimPrefix(path.Clean("/"+target), "/")] = source
	}
	p.Copies = copies
	return nil
}

func (p *protected) describe(d *Description) {
	d.ByPath = true
	d.looksAt(p.Paths)
	if len(p.Copies) == 0 {
		return
	}
	d.FindContractFiles = func(ctx context.Context, source Source) (files []NamedFile, err error) {
		r := newReader(source, nil)
		facts, err := p.project(ctx, r)
		for _, target := range slices.Sorted(maps.Keys(facts.Copies)) {
			file := NamedFile{Near: "copies", Fix: "Commit it beside the contract, on the default branch, or correct the path."}
			if c := facts.Copies[target]; !c.Want.Exists() {
				file.Problem = fmt.Sprintf(`"%s", the source of "%s", is not there`, text.Code(c.Source), text.Code(target))
			}
			files = append(files, file)
		}
		return files, cmp.Or(r.err(), err)
	}
}

func (p *protected) project(ctx context.Context, r *reader) (facts protectedFacts, err error) {
	facts.Copies = map[string]copied{}
	for target, source := range p.Copies {
		c := copied{}
		for _, c.Source = range []string{path.Join(p.folder, source), strings.TrimPrefix(path.Clean("/"+source), "/")} {
			if entry, _, _ := r.tree(ctx, r.Contract).resolve(c.Source); entry.IsFile() {
				c.Want = entry
				break
			}
		}
		c.Got, _, _ = r.tree(ctx, r.Merged).walk(target)
		facts.Copies[target] = c
	}
	if facts.Linked, err = r.linked(ctx, p.Paths.Roots(), p.Paths.Guard); err != nil {
		return facts, err
	}
	facts.Twins, err = r.twins(ctx, p.Paths)
	return facts, err
}

func (p *protected) decide(facts protectedFacts, sc inputs) assessment {
	j := assessment{summary: "untouched"}
	sources := map[string]bool{}
	for _, target := range slices.Sorted(maps.Keys(p.Copies)) {
		c := facts.Copies[target]
		sources[c.Source] = c.Want.Exists()
		fix := "copy " + text.Code(c.Source) + " here, byte for byte."
		switch {
		case !c.Want.Exists():
			doubt := pathFinding(target, "must be a copy of "+text.Code(c.Source)+", which is not beside the contract", "")
			doubt.Status = Escalated
			j.findings = append(j.findings, doubt)
		case !c.Got.Exists():
			j.findings = append(j.findings, pathFinding(target, "is missing", fix))
		case !c.Got.IsFile() || c.Got.ID != c.Want.ID:
			j.findings = append(j.findings, pathFinding(target, "differs from its source", fix))
		}
	}

	guarded := touches(p.Paths)
	for _, f := range sc.Changes {
		_, isCopy := p.Copies[f.Path]
		link, twin := facts.Linked[change.Quote(f.Path)], facts.Twins[change.Quote(f.Path)]
		switch {
		case isCopy:
		case twin != "":
			j.findings = append(j.findings, forbiddenChange(f, "overwrites the protected "+text.Code(twin)+" where letter case is ignored", ""))
		case p.AllowNew && f.Added():
		case link != "":
			j.findings = append(j.findings, forbiddenChange(f, "is protected: "+text.Code(link)+" is a link to it", ""))
		case guarded(f) || sources[f.Path]:
			j.findings = append(j.findings, forbiddenChange(f, "is protected, and this change "+verb(f), ""))
		}
	}
	return j
}

func verb(f change.File) string {
	switch {
	case f.Added():
		return "adds it"
	case f.Removed():
		return "removes or moves it"
	case f.Before.ID == f.After.ID:
		return "gives it another mode"
	}
	return "edits it"
}
