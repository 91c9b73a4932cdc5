package checks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// A Projection holds the facts about a change that matter to a contract.
type Projection struct {
	Target    Target        `json:"target"`
	Changes   []change.File `json:"changes"`
	Conflicts []string      `json:"conflicts,omitempty"` // quoted paths
	Evidence  []Receipt     `json:"evidence,omitempty"`

	// Facts has one entry for each condition, in the form that its kind defines;
	// null for one that does not apply.
	Facts []json.RawMessage `json:"facts"`
}

// A Receipt records a piece of evidence that was read.
type Receipt struct {
	Name     string `json:"name"`
	Head     Origin `json:"head"`
	Baseline Origin `json:"baseline,omitzero"`
}

// Project reads what the conditions need to know. An error is a fault in reading
// the source, never a property of the change: those are facts.
func (c *Conditions) Project(ctx context.Context, source Source) (Projection, error) {
	changes, err := source.Git.Changes(ctx, source.Base, source.Merged)
	if err != nil {
		return Projection{}, err
	}
	p := Projection{Target: source.Target, Changes: append([]change.File{}, changes...), Facts: make([]json.RawMessage, len(c.list))}
	for _, path := range source.Conflicts {
		p.Conflicts = append(p.Conflicts, change.Quote(path))
	}

	p.Target.Issues = c.weighIssues(p)

	r := newReader(source, changes)
	r.mask, r.hidden = c.factMask(p), c.hiddenIn(ctx, r)
	for i, condition := range c.list {
		if c.whyNotApplied(condition, p) != "" {
			continue
		}
		p.Facts[i], err = condition.rule.project(ctx, r)
		if err = cmp.Or(r.err(), err, ctx.Err()); err != nil {
			return Projection{}, fmt.Errorf("%s: %w", condition.Kind, err)
		}
	}
	for _, receipt := range r.receipts {
		p.Evidence = append(p.Evidence, r.hidden().receipt(receipt))
	}
	return p, r.err()
}

// Reproject projects again what git alone determines, and takes the rest from a recorded projection.
func (c *Conditions) Reproject(ctx context.Context, source Source, recorded Projection) (Projection, error) {
	source.Target, source.Evidence, source.CheckRun = recorded.Target, nil, nil
	p, err := c.Project(ctx, source)
	if err != nil {
		return p, err
	}
	p.Evidence = recorded.Evidence
	for i, condition := range c.list[:min(len(c.list), len(recorded.Facts))] {
		if d := condition.describe(); len(d.Needs)+len(d.CheckRuns) > 0 {
			p.Facts[i] = recorded.Facts[i]
		}
	}
	return p, nil
}

// ChangeDigest identifies the code of a change: its paths, modes and blobs, before and after.
func ChangeDigest(changes []change.File) string {
	lines := make([]string, len(changes))
	for i, f := range changes {
		lines[i] = strings.Join([]string{string(f.Before.Mode), f.Before.ID, string(f.After.Mode), f.After.ID, f.Path}, " ")
	}
	return digestOf(lines)
}

// Needs lists all the evidence that the conditions could ask for.
func (c *Conditions) Needs() []Need {
	var needs []Need
	for _, condition := range c.list {
		needs = append(needs, condition.needs...)
	}
	return needs
}

// Layers returns the layers, from the top.
func (c *Conditions) Layers() []contract.Layer { return c.layers }

// Disclosed returns the conditions as the run on a projection shows and records them: of the
// organisation's layer, only what applies. They decide that projection as the whole would.
func (c *Conditions) Disclosed(p Projection) (*Conditions, error) {
	organisation := c.layer(contract.Organisation)
	if organisation.Level == "" || p.Target.holdsOrganisationLayer() {
		return c, nil
	}
	applies := func(i int) bool { return c.whyNotApplied(c.list[i], p) == "" } // the organisation's conditions come first
	var evidence []string
	for i, condition := range c.list {
		for _, need := range condition.needs {
			if condition.level != contract.Organisation || applies(i) {
				evidence = append(evidence, need.Name)
			}
		}
	}
	excerpt, err := organisation.Excerpt(p.Target.Repository, evidence, applies)
	if err != nil {
		return nil, err
	}
	disclosed, err := Compile(append([]contract.Layer{excerpt}, c.layers[1:]...)...)
	if err == nil {
		disclosed.forbidden = c.forbidden
	}
	return disclosed, err
}

// whyNotApplied says why a condition does not apply, or nothing if it does.
func (c *Conditions) whyNotApplied(condition condition, p Projection) string {
	target := p.Target
	switch excuse := c.exemption(condition.level, target); {
	case condition.always:
		return c.exemptionOfAll(target)
	case excuse != "":
		return excuse
	case condition.Withheld:
		return "does not apply to this change"
	case len(condition.Repositories) > 0 && target.Repository != "" && !condition.Repositories.MatchRepository(target.Repository):
		return "not for this repository"
	case len(condition.Branches) > 0 && target.Branch != "" && !condition.Branches.MatchName(target.Branch):
		return "not for the branch " + text.Code(target.Branch)
	case !target.meetsLabels(condition.Labels):
		return "not for a task with these labels"
	case len(condition.When) > 0 && !slices.ContainsFunc(p.Changes, touches(condition.When)):
		return "nothing changed in " + text.List(condition.When)
	}
	return ""
}

// governing returns the level whose settings govern the given one.
func (c *Conditions) governing(level contract.Level) contract.Level {
	if level != contract.Organisation && c.layer(contract.Repository).Level != "" {
		return contract.Repository
	}
	return contract.Organisation
}

func (c *Conditions) exemption(level contract.Level, target Target) string {
	return target.Excused[c.governing(level)]
}

// exemptionOfAll says why no layer applies, or nothing if one does.
func (c *Conditions) exemptionOfAll(target Target) string {
	if c.exemption(contract.Organisation, target) == "" && c.layer(contract.Organisation).Level != "" {
		return ""
	}
	return c.exemption(contract.Repository, target)
}

// enforces reports whether the conditions at a level apply, and can stop a change.
func (c *Conditions) enforces(level contract.Level, target Target) bool {
	settings := c.settings(level)
	if level == contract.Task {
		settings = c.layer(contract.Repository).Settings // an organisation that only observes does not loosen a task
	}
	return c.exemption(level, target) == "" && settings.Enforces(target.Repository)
}

func (c *Conditions) anyEnforces(target Target) bool {
	return slices.ContainsFunc(c.layers, func(l contract.Layer) bool { return c.enforces(l.Level, target) })
}
