package checks

import (
	"exitcheck/contract"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// queueKind is the kind of the result on what is ahead in a merge queue or a stack. It says nothing of the change itself.
const queueKind = "queue"

// builtInResults rules on what no contract has to ask for. Each appears among the
// results only when it has something to say.
func (c *Conditions) builtInResults(sc inputs) []*pendingResult {
	var results []*pendingResult
	add := func(kind, name string, level contract.Level, enforced, final bool, j assessment) {
		if len(j.findings)+len(j.notes) == 0 {
			return
		}
		j.circumstantial = true
		r := c.applySettings(condition{Condition: contract.Condition{Kind: kind, Name: name}, level: level}, j, enforced, sc.Situation)
		r.Final = final
		results = append(results, r)
	}

	add("contract", "Contract", contract.Repository, true, true, breaksContract(sc.Faults))
	if sc.StackedOn != "" {
		add(queueKind, "Stack", contract.Repository, true, true, layerBelow(sc.StackedOn, sc.Ahead))
	} else {
		add(queueKind, "Merge queue", contract.Repository, true, true, queueAhead(sc.Ahead))
	}
	if c.exemptionOfAll(sc.Target) != "" {
		return results
	}
	enforced := c.anyEnforces(sc.Target)
	add("merge", "Merge", contract.Repository, enforced, true, conflicts(sc.Conflicts))
	add("escalation", "The agent's request", contract.Repository, enforced, false, asked(sc.Asked))
	add("task", "Task", contract.Task, enforced, false, naming(sc.Task, c.layer(contract.Task).TaskID()))
	add("task", "Issue", contract.Task, enforced, false, issueDoubts(sc.Target.Issues))
	if c.exemption(contract.Task, sc.Target) == "" {
		add("task", "Task's bounds", contract.Task, c.enforces(contract.Task, sc.Target), false, bounds(c.layer(contract.Task), sc.Situation))
		add("trace", "Model", contract.Task, c.enforces(contract.Task, sc.Target), false, otherModel(c.layer(contract.Task).Task, sc.Trace))
	}
	for _, layer := range c.layers {
		if layer.RequireTask && c.exemption(layer.Level, sc.Target) == "" {
			add("task", "Task required", layer.Level, c.enforces(layer.Level, sc.Target), false, required(sc, layer.Level))
		}
		if layer.RequireTrace && c.exemption(layer.Level, sc.Target) == "" {
			add("trace", "Trace required", layer.Level, c.enforces(layer.Level, sc.Target), false, traceRequired(sc.Situation))
		}
	}
	return results
}

func breaksContract(faults contract.Faults) (j assessment) {
	for _, fault := range faults {
		j.findings = append(j.findings, Finding{
			Subject: fault.Path, Path: fault.Path, Line: fault.Line,
			Message: "would break the contract: " + text.Code(fault.Message),
			Fix:     "mend the contract: " + text.Code(fault.Message),
		})
	}
	return j
}

func queueAhead(ahead Outcome) (j assessment) {
	switch ahead {
	case "", Accept:
	case Wait:
		j.findings = []Finding{{Status: Waiting, Subject: "merge queue", Message: "has an entry ahead of this one that is not judged yet"}}
	default:
		j.findings = []Finding{{
			Subject: "merge queue", Message: "has an entry ahead of this one that is not accepted",
			Fix: "nothing in this pull request: GitHub builds the group again without that entry.",
		}}
	}
	return j
}

// layerBelow holds a layer back until the one below is accepted. That is no fault of its own, and uses up no attempt.
func layerBelow(branch string, below Outcome) (j assessment) {
	f := Finding{Status: Waiting, Subject: branch, Fix: "get that layer accepted. This one is then judged again."}
	switch below {
	case Accept:
		return j
	case Reject:
		f.Status, f.Reason, f.Message = Failed, NotRun, "is the layer below this one, and is rejected"
	case Escalate:
		f.Message = "is the layer below this one, and needs a person"
	default:
		f.Message = "is the layer below this one, and has no verdict yet"
	}
	j.findings = []Finding{f}
	return j
}

func conflicts(paths []string) (j assessment) {
	for _, path := range paths {
		j.findings = append(j.findings, Finding{
			Status: Waiting, Subject: path, Path: path,
			Message: "has a merge conflict with the base", Fix: "merge the base into this branch, and resolve the conflict.",
		})
	}
	return j
}

// conflicted returns the quoted paths whose merged contents are not known yet.
func (sc inputs) conflicted() map[string]bool {
	paths := map[string]bool{}
	for _, path := range sc.Conflicts {
		paths[path] = true
	}
	return paths
}

// movedAside is how git renames a file that conflicts with a folder or a link of its name.
var movedAside = lazy.Regexp(`~[0-9a-f]{40,64}"?$`)

// deferMovedAside holds back findings on such names, which are in neither the base nor the head.
func deferMovedAside(findings []Finding, conflicted map[string]bool) []Finding {
	for i, f := range findings {
		if conflicted[f.Path] && movedAside.MatchString(f.Path) {
			findings[i] = untilResolved(f.Subject)
		}
	}
	return findings
}

func untilResolved(subject string) Finding {
	return Finding{Status: Waiting, Subject: subject, Message: "is judged once the merge conflict is resolved"}
}

func asked(reason string) (j assessment) {
	if reason != "" {
		j.findings = []Finding{{Status: Escalated, Reason: AgentAsked, Subject: "Escalate", Message: "is asked for: " + text.Code(reason)}}
	}
	return j
}
