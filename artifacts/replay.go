package artifacts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
)

// Compile compiles the contract that the run holds.
func (r *Run) Compile() (*checks.Conditions, error) {
	var layers []contract.Layer
	for _, recorded := range r.Contract {
		layer, err := recorded.Parse()
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return checks.Compile(layers...)
}

// Replay decides again from the run's own facts, and says where the result differs from the record.
func (r *Run) Replay() error {
	conditions, err := r.Compile()
	if err != nil {
		return fmt.Errorf("the recorded contract is broken: %w", err)
	}
	return r.replay(conditions, r.Projection)
}

// Reproject is Replay with the facts that git alone determines taken afresh from source.
func (r *Run) Reproject(ctx context.Context, source checks.Source) (differs, err error) {
	conditions, err := r.Compile()
	if err != nil {
		return nil, err
	}
	projection, err := conditions.Reproject(ctx, source, r.Projection)
	if err != nil {
		return nil, err
	}
	differs = r.replay(conditions, projection)
	if differs != nil && r.Rules < checks.Rules && checks.ChangeDigest(projection.Changes) == r.Input.ChangeDigest && r.Replay() == nil {
		return EarlierRules{r.Rules, conditions.Redecide(projection, r.Situation, r.Verdict).Outcome}, nil
	}
	return differs, nil
}

// EarlierRules is the difference between a run that is sound in itself and what a later release reads in the same files.
type EarlierRules struct {
	Rules int
	Today checks.Outcome
}

func (e EarlierRules) Error() string {
	return fmt.Sprintf("version %d of the rules read those files, and version %d finds other facts in them, with the verdict %s", e.Rules, checks.Rules, e.Today)
}

func (r *Run) replay(conditions *checks.Conditions, projection checks.Projection) error {
	switch {
	case conditions.Digest() != r.Input.ContractDigest:
		return errors.New("the recorded contract does not have the recorded digest")
	case checks.ChangeDigest(projection.Changes) != r.Input.ChangeDigest:
		return errors.New("the changed files do not have the recorded change digest")
	case projection.Target.Repository != r.Input.Repository || projection.Target.Branch != r.Input.Branch:
		return errors.New("the facts are about another repository or branch than the recorded one")
	case !strings.EqualFold(r.Input.Task, r.taskOfContract()):
		return errors.New("the recorded contract is not that of the recorded task")
	}
	err := difference(r.Verdict, conditions.Redecide(projection, r.Situation, r.Verdict))
	if err != nil && r.Rules != checks.Rules {
		return fmt.Errorf("%w. It was decided by version %d of the rules and this is version %d, so that may be a correction and not tampering", err, r.Rules, checks.Rules)
	}
	return err
}

// ShownToday is [checks.Verdict.Shown] in this release's words, so that an approval outlasts an upgrade that rewords a finding.
func (r *Run) ShownToday() []string {
	if conditions, err := r.Compile(); err == nil {
		if today := conditions.Redecide(r.Projection, r.Situation, r.Verdict); difference(r.Verdict, today) == nil {
			return today.Shown()
		}
	}
	return r.Shown()
}

func (r *Run) taskOfContract() string {
	for _, layer := range r.Contract {
		if id := (contract.Layer{Level: layer.Level, Path: change.Unquote(layer.Path)}).TaskID(); id != "" {
			return id
		}
	}
	return ""
}

// difference leaves wording aside: the signature covers it, and releases improve it.
func difference(recorded, replayed checks.Verdict) error {
	if recorded.Outcome != replayed.Outcome {
		return fmt.Errorf("the record says %q, but its facts give %q", recorded.Outcome, replayed.Outcome)
	}
	if len(recorded.Conditions) != len(replayed.Conditions) {
		return fmt.Errorf("the record has %d results, but its facts give %d", len(recorded.Conditions), len(replayed.Conditions))
	}
	for i, was := range recorded.Conditions {
		switch now := replayed.Conditions[i]; {
		case was.Kind != now.Kind || was.Layer != now.Layer || was.Status != now.Status || was.Would != now.Would:
			return fmt.Errorf("the record says that %q is %q, but its facts give that %q is %q", was.Kind, was.Status, now.Kind, now.Status)
		case !slices.Equal(comparedParts(was), comparedParts(now)):
			return fmt.Errorf("the recorded findings or decision of %q are not those that its facts give", was.Kind)
		}
	}
	if !slices.Equal(recorded.RefusedBy, replayed.RefusedBy) {
		return errors.New("the recorded refusals are not those that its facts give")
	}
	if recorded.ProjectionDigest != replayed.ProjectionDigest {
		return errors.New("the facts do not have the recorded projection digest")
	}
	return nil
}

func comparedParts(result checks.Result) []string {
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s %q %q %d", f.Status, f.Subject, f.Path, f.Line))
	}
	if d := result.Decision; d != nil {
		lines = append(lines, fmt.Sprintf("decided %q %q %t", d.By, d.Reason, d.Overdue))
	}
	slices.Sort(lines)
	return lines
}
