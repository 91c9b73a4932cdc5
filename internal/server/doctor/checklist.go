package doctor

import (
	"context"
	"slices"
	"strings"

	"exitcheck/internal/server/github"
)

// A StepName is one of the steps from an installed App to a required check.
type StepName string

// The steps, in their order.
const (
	Install  StepName = "install"
	Contract StepName = "contract"
	Workflow StepName = "workflow"
	Enforce  StepName = "enforce"
	Require  StepName = "require"
)

// A Step says how far one step has come.
type Step struct {
	State State  // OK: done. Warning: still to do. Problem: done wrongly. Unknown: it could not be told
	Lines []Line // those that are not OK
}

// A role is what the lines of one topic mean for a step.
type role struct {
	step StepName
	// If decisive, each of a repository's lines must be OK. Otherwise only a problem or a failed call holds the step back.
	decisive bool
}

// roles leaves out the topics that only ever add to the step Contract.
var roles = map[string]role{
	"webhook": {}, "deliveries": {}, // see Connect
	"installation": {Install, true}, "permissions": {Install, false}, "events": {Install, false},
	"contract": {Contract, true},
	"evidence": {Workflow, true}, "proof": {Workflow, false}, "ci": {Workflow, true}, "acceptance": {Workflow, false}, "merge queue": {Workflow, false},
	"required": {Require, true}, "pinned": {Require, true}, "up to date": {Require, true}, "force push": {Require, true},
	"bypass": {Require, false}, "unguarded": {Require, false}, "auto_approve": {Require, false},
}

// Checklist sorts a report on one repository into steps. A step that nothing shows to be done is still to do.
func (r Report) Checklist() map[StepName]Step {
	states, lines := map[StepName][]State{}, map[StepName][]Line{}
	for _, line := range r.Lines {
		as, listed := roles[line.Topic]
		if line.step != "" {
			as = role{line.step, true}
		} else if !listed {
			as.step = Contract
		}
		if as.step == "" {
			continue
		}
		// An organisation need not have a layer.
		as.decisive = as.decisive && (as.step != Contract || strings.Contains(line.Of, "/"))
		if line.State != OK {
			lines[as.step] = append(lines[as.step], line)
		}
		if as.decisive || line.State == Problem || line.Failed {
			states[as.step] = append(states[as.step], line.State)
		}
	}
	steps := map[StepName]Step{}
	for _, name := range []StepName{Install, Contract, Workflow, Enforce, Require} {
		// A sound contract that gives no line on these reads no evidence, or is enforced.
		if (name == Workflow || name == Enforce) && steps[Contract].State == OK {
			states[name] = append(states[name], OK)
		}
		steps[name] = Step{worst(states[name]), lines[name]}
	}
	return steps
}

func worst(states []State) State {
	for _, state := range []State{Problem, Warning, Unknown, OK} {
		if slices.Contains(states, state) {
			return state
		}
	}
	return Warning
}

// A Connection says whether GitHub reaches the server. It names no address, account or figure, so anyone may see it.
type Connection struct {
	Deliveries  State    // Unknown if there has been none
	Fixes       []string // for those that fail
	Misdirected bool     // the webhook's URL is not the server's
}

// Connect looks at the webhook and its latest deliveries. It reports false if GitHub did not answer.
func Connect(ctx context.Context, app *github.App, publicURL string) (c Connection, answered bool) {
	d, s := &doctor{Request: Request{App: app, PublicURL: publicURL}}, &section{}
	c.Misdirected = !d.checkWebhook(ctx, s.about("webhook"))
	d.checkDeliveries(ctx, s.about("deliveries"))
	var states []State
	for _, line := range s.lines() {
		if line.Topic == "deliveries" {
			if states = append(states, line.State); line.State == Problem && !slices.Contains(c.Fixes, line.Fix) {
				c.Fixes = append(c.Fixes, line.Fix)
			}
		}
	}
	c.Deliveries = worst(states)
	return c, !Report{Lines: s.lines()}.Incomplete()
}
