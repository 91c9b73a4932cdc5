package hook

import (
	"context"
	"fmt"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
)

// maxRefusals is how many stops in a row are refused. Every agent's own limit is higher.
const maxRefusals = 3

// judgeStop judges the working tree as the command "check" does, without evidence.
func (p *workspace) judgeStop(ctx context.Context, e event) assessment {
	if p.history.Claims.Asked() != "" || (pull.Claims{Body: e.message}).Asked() != "" {
		return escalated
	}
	if p.fault != nil {
		return cannotJudge(deny, p.fault)
	}
	run, err := p.judgeWorkingTree(ctx)
	if err != nil {
		return cannotJudge(deny, err)
	}
	// An agent that only answered a question has nothing to merge.
	if idle := len(run.Projection.Changes) == 0 && p.task == ""; idle || run.Outcome != checks.Reject {
		return assessment{}
	}

	o := assessment{decision: deny, reasons: []string{"this work would be rejected. " + report.Summarise(run).Title + "."}}
	for _, result := range run.Conditions {
		if result.Status != checks.Failed {
			continue
		}
		const maxEach = 10
		failures := 0
		for _, f := range result.Findings {
			if f.Status != checks.Failed {
				continue
			}
			if failures++; failures <= maxEach {
				o.advice = append(o.advice, "- "+describe(result, f))
			}
		}
		if failures > maxEach {
			o.advice = append(o.advice, fmt.Sprintf("- and %d more; `exitcheck check` lists them", failures-maxEach))
		}
		if result.Hint != "" {
			o.advise("  Hint: " + report.Visible(result.Hint))
		}
	}
	// The working tree may hold a person's uncommitted work, which "remove this file" would destroy.
	o.advise("Do not undo or remove what you did not write yourself; name it under `Escalate:` instead.")
	return o
}

var escalated = assessment{reasons: []string{"the agent asks for a person."}}

func describe(result checks.Result, f checks.Finding) string {
	text := result.Name + ": " + text.Code(f.Subject) + " " + f.Message
	if f.Line > 0 {
		text += fmt.Sprintf(" (%s:%d)", f.Path, f.Line)
	} else if f.Path != "" && f.Path != f.Subject {
		text += " (" + f.Path + ")"
	}
	if text += "."; f.Fix != "" {
		text += " To pass, " + f.Fix
	}
	return report.Visible(text)
}

func (p *workspace) judgeWorkingTree(ctx context.Context) (*artifacts.Run, error) {
	snapshot, err := p.repo.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	projected, err := gate.Project(ctx, gate.Case{
		Git: &p.repo.Repo, Contract: p.contract,
		Input: artifacts.Input{Repository: p.repository, Branch: p.base.Branch, Base: p.base.Commit, Head: snapshot, Task: p.task},
	})
	if err != nil {
		return nil, err
	}
	return projected.Conclude(p.history.Situation()), nil
}

// answerStop counts a refusal, or gives up. It returns the assessment as it then stands.
func (r *record) answerStop(e event, o assessment) (answer, assessment) {
	if r.Escalates {
		o = escalated
	}
	if o.decision == "" {
		delete(r.Refusals, e.hook)
		return answer{}, o
	}
	limit := maxRefusals
	if o.unjudged {
		limit = 1 // so that the agent learns of it; it can mend nothing
	}
	if r.Refusals[e.hook] >= limit {
		o.reasons = append([]string{"the agent stopped, although"}, o.reasons...)
		return answer{text: messagePrefix + o.summary()}, o
	}
	if r.Refusals == nil {
		r.Refusals = map[string]int{}
	}
	r.Refusals[e.hook]++
	return answer{decision: deny, text: o.text(escalationAdvice)}, o
}
