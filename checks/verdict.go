package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/contract"
)

// An Outcome is what a verdict comes to.
type Outcome string

// The outcomes. The first that applies wins.
const (
	Reject   Outcome = "reject"
	Wait     Outcome = "wait"
	Escalate Outcome = "escalate"
	Accept   Outcome = "accept"
)

// A Status is the state of one condition, or the weight of one finding.
type Status string

// The statuses.
const (
	Passed    Status = "pass"
	Failed    Status = "fail"
	Warned    Status = "warn"
	Escalated Status = "escalate"
	Waiting   Status = "wait"
	Approved  Status = "approved"
	Waived    Status = "waived"
	Skipped   Status = "skipped"
)

// bySeverity lists the weights that a finding can have, the heaviest first.
var bySeverity = []Status{Failed, Waiting, Escalated, Warned}

// A Verdict is what a contract says of a projection.
type Verdict struct {
	Outcome          Outcome  `json:"verdict"`
	ProjectionDigest string   `json:"projection_digest"`
	Conditions       []Result `json:"conditions"`

	// Incomplete says that evidence was missing or still to come. Such a run is equivalent to no other.
	Incomplete bool `json:"incomplete,omitempty"`

	Excused   string    `json:"excused,omitempty"`   // why no layer applies
	Uncounted []Finding `json:"uncounted,omitempty"` // approvals that did not count: whose, and why

	// RefusedBy names those who may decide what is still open, and have requested changes to this change.
	RefusedBy []string `json:"refused_by,omitempty"`
}

// A Result is the state of one condition, with its explanation.
type Result struct {
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	Layer    contract.Level `json:"layer"`
	Status   Status         `json:"status"`
	Would    Status         `json:"would,omitempty"`   // in an observing layer, the status that it would have had
	Summary  string         `json:"summary,omitempty"` // what holds, if there is no finding
	Findings []Finding      `json:"findings"`
	Notes    []string       `json:"notes,omitempty"`
	Hint     string         `json:"hint,omitempty"`
	BuiltIn  bool           `json:"built_in,omitempty"`
	Final    bool           `json:"final,omitempty"`  // nobody can approve or waive it
	Unsure   bool           `json:"unsure,omitempty"` // a note tells of something that it could not see
	Decision *Decision      `json:"decision,omitempty"`
}

// A Finding is one thing that a condition objects to, or waits for.
type Finding struct {
	Subject string `json:"subject"`
	Message string `json:"message"`        // continues the subject
	Path    string `json:"path,omitempty"` // quoted as by change.Quote
	Line    int    `json:"line,omitempty"`
	Fix     string `json:"fix,omitempty"`
	Status  Status `json:"status,omitempty"`
	Reason  Reason `json:"reason,omitempty"`

	// Limits is the part of Fix that says what may be changed instead, for a change that must not be made.
	Limits string `json:"-"`
}

// A Decision is a person's part in a result: still open, or made.
type Decision struct {
	Deciders     []contract.Person `json:"deciders,omitempty"` // none: anyone with write access
	Needed       int               `json:"needed"`
	SelfApproval bool              `json:"self_approval,omitempty"`
	By           []string          `json:"by,omitempty"`
	Reason       string            `json:"reason,omitempty"`  // of a waiver
	Overdue      bool              `json:"overdue,omitempty"` // it fails only because nobody has answered
}

// A Situation holds all that a verdict depends on besides the contract and the projection.
type Situation struct {
	Now       time.Time `json:"now"`
	WaitUntil time.Time `json:"wait_until,omitzero"` // from then on, what is awaited counts as missing
	DecideBy  time.Time `json:"decide_by,omitzero"`  // from then on, an open escalation fails

	Author   Account     `json:"author,omitzero"`    // of the pull request; zero if there is none
	Personal bool        `json:"personal,omitempty"` // a person owns the repository, not an organisation
	Asked    string      `json:"asked,omitempty"`    // the agent's reason for calling a person
	Task     TaskHistory `json:"task,omitzero"`
	Trace    Traced      `json:"trace,omitzero"`
	Reviews  []Review    `json:"reviews,omitempty"`
	Refusals []Review    `json:"refusals,omitempty"` // reviews that request changes

	// Draw, in [0, 1), is in every sample larger than itself. So zero is in all of them.
	Draw float64 `json:"draw,omitempty"`

	// Faults is what would be wrong with the contract once the change is merged.
	Faults contract.Faults `json:"faults,omitempty"`

	// Ahead is the outcome for the entry before this one in a merge queue, or for the layer below it in a stack.
	Ahead     Outcome `json:"ahead,omitempty"`
	StackedOn string  `json:"stacked_on,omitempty"` // that layer's branch
}

// An Account is someone on GitHub.
type Account struct {
	Login string            `json:"login"`
	Bot   bool              `json:"bot,omitempty"`
	Teams []contract.Person `json:"teams,omitempty"` // those that the contract names and the account is in
}

func (a Account) among(people []contract.Person) bool {
	return slices.ContainsFunc(people, func(p contract.Person) bool {
		return strings.EqualFold(string(p), a.Login) || slices.Contains(a.Teams, p)
	})
}

// Observed reports whether an observing layer would have stopped the change.
func (v Verdict) Observed() bool {
	return slices.ContainsFunc(v.Conditions, func(r Result) bool { return r.Would == Failed || r.Would == Escalated })
}

// FaultsTheWork reports whether something was found wrong with the work. A rejection
// may have no other cause than that CI did not run, or that nobody decided in time.
func (v Verdict) FaultsTheWork() bool {
	return slices.ContainsFunc(v.Conditions, func(r Result) bool {
		return r.Status == Failed && slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == Failed && f.Reason != NotRun })
	})
}

// Shown identifies the findings that stop the change, or did until a person
// decided. Lines and wording are left out: they vary while the findings do not.
// So is an entry or a layer ahead, which says nothing of this change.
func (v Verdict) Shown() []string {
	var keys []string
	copies := map[string]int{}
	for _, result := range v.Conditions {
		for _, f := range result.Findings {
			if result.Would != "" || result.Kind == queueKind || f.Status != Failed && f.Status != Escalated {
				continue
			}
			key := fmt.Sprintf("%s %s %q %q %q", result.Layer, result.Kind, result.Name, f.Subject, f.Path)
			if result.BuiltIn {
				key += f.Message // there, one subject stands for different matters
			}
			copies[key]++
			keys = append(keys, digestOf([]string{fmt.Sprint(key, copies[key])})[len("sha256:"):][:32])
		}
	}
	slices.Sort(keys)
	return keys
}

// late reports whether the time to wait is over.
func (s Situation) late() bool { return !s.WaitUntil.IsZero() && !s.Now.Before(s.WaitUntil) }
