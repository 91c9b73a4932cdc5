package checks

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// Mask hides credentials, and whatever a content condition forbids.
func (c *Conditions) Mask(s string) string { return text.Mask(s, c.forbidden...) }

// MaskSituation applies Mask to all of a situation that an agent or a person wrote freely.
func (c *Conditions) MaskSituation(s Situation) Situation {
	s.Asked, s.Trace.Unreadable = c.Mask(s.Asked), c.Mask(s.Trace.Unreadable)
	s.Task.Unknown, s.Reviews, s.Faults = slices.Clone(s.Task.Unknown), slices.Clone(s.Reviews), slices.Clone(s.Faults)
	for i := range s.Task.Unknown {
		s.Task.Unknown[i] = c.Mask(s.Task.Unknown[i])
	}
	for i := range s.Reviews {
		s.Reviews[i].Waiver = c.Mask(s.Reviews[i].Waiver)
	}
	for i := range s.Faults {
		s.Faults[i].Message = c.Mask(s.Faults[i].Message)
	}
	return s
}

// hidesSecrets tells an expression such as `sk_live_\w+` from one such as `.`, which forbids any line and would hide every message.
func hidesSecrets(expression *regexp.Regexp) bool {
	return !slices.ContainsFunc([]string{"pay", "Total"}, expression.MatchString)
}

// A factMask hides secrets in facts before they are recorded. Every message is made from
// recorded facts, so no condition has to think of what its reports or files may quote.
type factMask struct {
	forbidden []*regexp.Regexp
	layers    []contract.Layer
	scene     inputs
	paths     map[string]bool
}

func (c *Conditions) factMask(p Projection) factMask {
	m := factMask{forbidden: c.forbidden, layers: c.layers, scene: inputs{Projection: p}, paths: map[string]bool{}}
	for _, f := range p.Changes {
		m.paths[f.Path], m.paths[change.Quote(f.Path)] = true, true
	}
	return m
}

// hide leaves a changed path and a word of the contract as they are. The run records both anyway, and rules look facts up by them.
func (m factMask) hide(forbidden []*regexp.Regexp) func(string) string {
	return func(s string) string {
		masked := text.Mask(s, forbidden...)
		if masked != s && (m.paths[s] || slices.ContainsFunc(m.layers, func(l contract.Layer) bool { return strings.Contains(l.Text, s) })) {
			return s
		}
		return masked
	}
}

// maskFacts encodes facts without their secrets. Masking never changes a verdict: an expression that would,
// as one for long hexadecimal numbers does when it meets the ids of blobs, is left out for these facts.
func maskFacts[F any](m factMask, facts F, decide func(json.RawMessage, inputs) assessment) (json.RawMessage, error) {
	plain, err := text.MaskedJSON(facts, m.hide(nil))
	if err != nil || len(m.forbidden) == 0 {
		return plain, err
	}
	harmless := func(forbidden ...*regexp.Regexp) (json.RawMessage, bool) {
		masked, err := text.MaskedJSON(facts, m.hide(forbidden))
		return masked, err == nil && (bytes.Equal(masked, plain) || slices.Equal(decide(masked, m.scene).statuses(), decide(plain, m.scene).statuses()))
	}
	if masked, ok := harmless(m.forbidden...); ok {
		return masked, nil
	}
	kept := slices.DeleteFunc(slices.Clone(m.forbidden), func(e *regexp.Regexp) bool { _, ok := harmless(e); return !ok })
	if masked, ok := harmless(kept...); ok {
		return masked, nil
	}
	return plain, nil
}

func (j assessment) statuses() []Status {
	var statuses []Status
	for _, f := range j.findings {
		statuses = append(statuses, f.Status)
	}
	slices.Sort(statuses)
	return statuses
}
