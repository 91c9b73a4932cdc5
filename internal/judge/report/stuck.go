package report

import (
	"slices"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/text"
)

// Stuck reports whether a result says that the agent gets no further alone: it asked for a person, or has used up its attempts.
// People hear of that even if the change is rejected.
func Stuck(r checks.Result) bool {
	return r.Decision != nil && !waived(r) && r.Has(checks.AgentAsked, checks.OutsideBounds)
}

// WhoDecides says who may approve what is escalated, and who may waive what fails.
func WhoDecides(run *artifacts.Run) []Text { return append(approvalsNeeded(run), whoWaives(run)...) }

func whoWaives(run *artifacts.Run) (lines []Text) {
	waivers := map[contract.Level][]contract.Person{}
	for _, recorded := range run.Contract {
		if layer, err := recorded.Parse(); err == nil && layer.Level != contract.Task {
			waivers[layer.Level] = layer.Waivers
		}
	}
	for _, r := range run.Conditions {
		people, hasLayer := waivers[contract.Repository]
		if r.Layer == contract.Organisation || !hasLayer {
			people = waivers[contract.Organisation]
		}
		if r.Status == checks.Failed && !overdue(r) && !r.Final && len(people) > 0 {
			if line := Text(r.Name + ": " + text.ListUpTo(people, len(people)) + " may waive it, by an approving review with a line `Waive: reason`."); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
