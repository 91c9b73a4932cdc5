package checks

import (
	"cmp"
	"context"
	"fmt"

	"exitcheck/text"
)

func init() { register[ci, ciFacts]("ci", "CI") }

// ci requires other apps' check runs to succeed.
type ci struct {
	Checks []struct {
		Name string `key:"name"`
		App  string `key:"app"`
	} `key:"checks"`
}

// UnseenCheckRun is what a source that cannot see check runs says of each.
var UnseenCheckRun = CheckRun{Pending: "is a check run, which only the App can see"}

type ciFacts struct {
	Runs map[string]CheckRun `json:"runs"` // by app/name
}

func (c *ci) prepare(d *declaration) error {
	if len(c.Checks) == 0 {
		return d.Faultf("", `ci awaits nothing; give it "checks", as in [{name: build, app: github-actions}]`)
	}
	for i, check := range c.Checks {
		c.Checks[i].App = cmp.Or(check.App, "github-actions")
		if check.Name == "" {
			return d.Faultf(check.App, `a check needs its "name", as GitHub shows it`)
		}
	}
	return nil
}

func (c *ci) describe(d *Description) {
	for _, check := range c.Checks {
		d.CheckRuns = append(d.CheckRuns, CheckName{check.Name, check.App})
	}
}

func (c *ci) project(ctx context.Context, r *reader) (ciFacts, error) {
	facts := ciFacts{Runs: map[string]CheckRun{}}
	for _, check := range c.Checks {
		run := UnseenCheckRun
		if r.CheckRun != nil {
			var err error
			if run, err = r.CheckRun(ctx, check.Name, check.App); err != nil {
				return facts, err
			}
		}
		facts.Runs[check.App+"/"+check.Name] = run
	}
	return facts, nil
}

func (c *ci) decide(facts ciFacts, _ inputs) assessment {
	j := assessment{summary: fmt.Sprintf("%d of %[1]d succeeded", len(c.Checks))}
	for _, check := range c.Checks {
		switch run := facts.Runs[text.Mask(check.App+"/"+check.Name)]; {
		case run.Pending != "":
			j.findings = append(j.findings, Finding{Status: Waiting, Reason: CheckRunPending, Subject: check.Name, Message: run.Pending})
		case run.Conclusion != "success":
			f := Finding{
				Subject: check.Name, Message: "ended as " + text.Code(run.Conclusion) + ", not as a success",
				Fix: "make the check " + text.Code(check.Name) + " of " + text.Code(check.App) + " run and succeed.",
			}
			if run.Conclusion == "skipped" {
				f.Reason = NotRun
			}
			j.findings = append(j.findings, f)
		}
	}
	return j
}
