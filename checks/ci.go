package checks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"exitcheck/text"
)

func init() { register[ci, ciFacts]("ci", "CI") }

// ci requires other apps' check runs, and commit statuses, to succeed.
type ci struct {
	Checks []struct {
		Name    string `key:"name"`
		App     string `key:"app"`
		Status  string `key:"status"`
		Creator string `key:"creator"`
	} `key:"checks"`

	wanted []CheckName
}

// UnseenCheckRun is what a source that cannot see check runs says of each.
var UnseenCheckRun = CheckRun{Pending: "is a check run, which only the App can see"}

type ciFacts struct {
	Runs map[string]CheckRun `json:"runs"` // by app/name, or for a status by @creator/name
}

func (n CheckName) key() string { return cmp.Or(n.App, "@"+n.Creator) + "/" + n.Name }

func (c *ci) prepare(d *declaration) error {
	if len(c.Checks) == 0 {
		return d.Faultf("", `ci awaits nothing; give it "checks", as in [{name: build, app: github-actions}]`)
	}
	for _, check := range c.Checks {
		want := CheckName{Name: check.Status, Creator: strings.TrimPrefix(check.Creator, "@")}
		switch isStatus := check.Status+check.Creator != ""; {
		case !isStatus && check.Name == "":
			return d.Faultf(check.App, `a check needs its "name", as GitHub shows it`)
		case !isStatus:
			want = CheckName{Name: check.Name, App: cmp.Or(check.App, "github-actions")}
		case check.Name+check.App != "" || check.Status == "":
			return d.Faultf(cmp.Or(check.Status, check.Creator), `a check run has "name" and "app", and a commit status has "status" and "creator"; write one pair`)
		case want.Creator == "":
			return d.Faultf(check.Status, `the status %q needs its "creator", the account that posts it, because anyone who can push can post a status`, check.Status)
		}
		c.wanted = append(c.wanted, want)
	}
	return nil
}

func (c *ci) describe(d *Description) { d.CheckRuns = append(d.CheckRuns, c.wanted...) }

func (c *ci) project(ctx context.Context, r *reader) (ciFacts, error) {
	facts := ciFacts{Runs: map[string]CheckRun{}}
	for _, check := range c.wanted {
		run := UnseenCheckRun
		if r.CheckRun != nil {
			var err error
			if run, err = r.CheckRun(ctx, check); err != nil {
				return facts, err
			}
		}
		facts.Runs[check.key()] = run
	}
	return facts, nil
}

func (c *ci) decide(facts ciFacts, _ inputs) assessment {
	j := assessment{summary: fmt.Sprintf("%d of %[1]d succeeded", len(c.wanted))}
	for _, check := range c.wanted {
		switch run := facts.Runs[text.Mask(check.key())]; {
		case run.Pending != "":
			j.findings = append(j.findings, Finding{Status: Waiting, Reason: CheckRunPending, Subject: check.Name, Message: run.Pending})
		case run.Missing != "":
			j.findings = append(j.findings, Finding{Reason: NotRun, Subject: check.Name, Message: run.Missing, Fix: "open the pull request from another account."})
		case run.Conclusion != "success":
			f := Finding{
				Subject: check.Name, Message: "ended as " + text.Code(run.Conclusion) + ", not as a success",
				Fix: "make the check " + text.Code(check.Name) + " of " + text.Code(cmp.Or(check.App, check.Creator)) + " run and succeed.",
			}
			if run.Conclusion == "skipped" {
				f.Reason = NotRun
			}
			j.findings = append(j.findings, f)
		}
	}
	return j
}
