package checks

import (
	"slices"

	"exitcheck/contract"
	"exitcheck/text"
)

// AutoApproved returns, for each layer that applies, whose accepted work it lets the App approve.
// An account must be in all of the lists. There are none unless every such layer names someone.
func (c *Conditions) AutoApproved(target Target) [][]contract.Person {
	var lists [][]contract.Person
	for _, layer := range c.layers {
		if layer.Level == contract.Task || c.exemption(layer.Level, target) != "" {
			continue
		}
		if len(layer.AutoApprove) == 0 {
			return nil
		}
		lists = append(lists, layer.AutoApprove)
	}
	return lists
}

// WhyNotUnread says why an accepted change still deserves a reader, or nothing if it can merge unread.
func (c *Conditions) WhyNotUnread(v Verdict, target Target) string {
	if slices.ContainsFunc(c.layers, func(l contract.Layer) bool {
		return c.exemption(l.Level, target) == "" && !c.enforces(l.Level, target)
	}) {
		return "a layer of the contract only observes"
	}
	for _, r := range v.Conditions {
		switch name := text.Code(r.Name); {
		case r.Status == Approved || r.Status == Waived:
			return name + " was decided by a person"
		case len(r.Findings) > 0:
			return name + " has a warning"
		case r.Unsure:
			return name + " could not see everything, as its note says"
		}
	}
	return ""
}
