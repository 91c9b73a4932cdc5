package checks

import "slices"

// A Reason classifies a finding for code that acts on it. Most findings are only shown, and have none.
type Reason string

// The reasons.
const (
	MustNotChange   Reason = "must_not_change"   // undoing the change to its path is the fix
	NeedsApproval   Reason = "needs_approval"    // the contract asks for a person, whatever the code is
	AgentAsked      Reason = "agent_asked"       // the agent wrote an "Escalate:" line
	OutsideBounds   Reason = "outside_bounds"    // of the task: its assignees, expiry, order or attempts
	NoTrace         Reason = "no_trace"          // a trace is required, and none can be read
	CheckRunPending Reason = "check_run_pending" // another app's check has not ended
	NotRun          Reason = "not_run"           // CI was skipped, or did not report in time
)

// Has reports whether any finding has one of the reasons.
func (r Result) Has(reasons ...Reason) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return slices.Contains(reasons, f.Reason) })
}

// Has reports whether any finding of any condition has the reason.
func (v Verdict) Has(reason Reason) bool {
	return slices.ContainsFunc(v.Conditions, func(r Result) bool { return r.Has(reason) })
}
