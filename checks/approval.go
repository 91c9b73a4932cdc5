package checks

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"exitcheck/text"
)

func init() { register[approval, struct{}]("approval", "Approval") }

// approval asks people to approve every change, or a share of them.
type approval struct {
	quorum
	Sample *fraction `key:"sample"`
}

// A fraction is a number from 0 to 1, or a percentage.
type fraction float64

func (s *fraction) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value /= 100
	}
	if inRange := value >= 0 && value <= 1; err != nil || !inRange {
		return fmt.Errorf("%.80q is not a share from 0 to 1; write 0.1 for one pull request in ten", text)
	}
	*s = fraction(value)
	return nil
}

func (a *approval) prepare(d *declaration) error {
	d.people = a.By
	for _, person := range a.By {
		if _, _, isTeam := person.Team(); isTeam {
			return nil
		}
	}
	if len(a.By) > 0 && a.Count > len(a.By) {
		return d.Faultf("count", `%d approvals cannot come from %d people; lower "count", or add to "by"`, a.Count, len(a.By))
	}
	return nil
}

func (a *approval) describe(d *Description) {
	d.ByPath = len(d.When) > 0
	d.PullRequest, d.Approvers, d.Approvals = true, a.By, max(a.Count, 1)
}

func (*approval) project(context.Context, *reader) (struct{}, error) { return struct{}{}, nil }

func (a *approval) decide(_ struct{}, sc inputs) assessment {
	message := "is needed from " + text.CountAs(max(a.Count, 1), "person", "people")
	if a.Sample != nil {
		if sc.Draw >= float64(*a.Sample) {
			return assessment{summary: "not in the sample"}
		}
		message += fmt.Sprintf(" for a sample of %.4g%% of pull requests", float64(*a.Sample)*100)
	}
	return assessment{
		findings:       []Finding{{Status: Escalated, Reason: NeedsApproval, Subject: "approval", Message: message}},
		quorum:         a.quorum,
		circumstantial: true,
	}
}
