package checks

import (
	"strings"

	"exitcheck/contract"
	"exitcheck/text"
)

// Traced is what counts of an agent's trace. It can only make a verdict worse.
type Traced struct {
	Present    bool     `json:"present,omitempty"`
	Unreadable string   `json:"unreadable,omitempty"` // why one that was pushed does not count
	Models     []string `json:"models,omitempty"`
}

func otherModel(task contract.Delegation, t Traced) (j assessment) {
	for _, model := range t.Models {
		if task.Agent.Model != "" && !strings.EqualFold(model, task.Agent.Model) {
			j.findings = append(j.findings, Finding{Status: Escalated, Subject: model, Message: "did the work, says the trace, and the task is for " + text.Code(task.Agent.Model)})
		}
	}
	return j
}

func traceRequired(s Situation) (j assessment) {
	missing := Finding{Status: Escalated, Reason: NoTrace, Subject: "trace", Message: "is required, and the head has none", Fix: "run `exitcheck trace push`, then re-run this check."}
	switch {
	case s.Author.Login == "":
		j.summary, j.notes = "checked on the pull request", []string{"`require_trace` needs a pull request, so only the App checks it."}
	case s.Trace.Unreadable != "":
		missing.Message = "is required, and cannot be read: " + text.Code(s.Trace.Unreadable)
		fallthrough
	case !s.Trace.Present:
		j.findings = []Finding{missing}
	}
	return j
}
