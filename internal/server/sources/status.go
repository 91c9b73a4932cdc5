package sources

import (
	"context"
	"slices"
	"strings"

	"exitcheck/checks"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// status finds the commit status that counts. Whoever can push can post one of any name, so only its creator's are read.
func (c *Collector) status(ctx context.Context, want checks.CheckName) (checks.CheckRun, error) {
	if strings.EqualFold(want.Creator, c.Pull.Author.Login) {
		return checks.CheckRun{Missing: "is to come from " + text.Code(want.Creator) + ", who opened this pull request and cannot vouch for it"}, nil
	}
	topic := store.StatusTopic(c.Head, want.Name)
	if err := c.Watches.Add(ctx, topic); err != nil {
		return checks.CheckRun{}, err
	}
	statuses, err := c.statuses.get(c.Head, func() ([]github.Status, error) { return c.Repo.Statuses(ctx, c.Head) })
	if err != nil {
		return checks.CheckRun{}, err
	}
	named := slices.DeleteFunc(slices.Clone(statuses), func(s github.Status) bool { return !strings.EqualFold(s.Name, want.Name) })
	own := slices.DeleteFunc(slices.Clone(named), func(s github.Status) bool { return !strings.EqualFold(s.Creator, want.Creator) })

	var found runChooser[github.Status]
	for i := 0; i < len(own); i++ {
		status := &own[i]
		for i+1 < len(own) && own[i+1].State == "pending" { // back to the start of its build
			i++
		}
		var base testedBase
		if status.State != "pending" {
			if base, err = c.inferBase(ctx, own[i].CreatedAt, c.withSameHead); err != nil {
				return checks.CheckRun{}, err
			}
		}
		if found.offer(status, base, status.State) {
			break
		}
	}
	pending := "is awaited from " + text.Code(want.Creator)
	switch {
	case len(own) == 0 && len(named) > 0:
		pending += ". The status of that name from " + text.Code(named[0].Creator) + " does not count"
	case found.run == nil:
		pending += c.whyNoRun(found.refusal)
	case found.run.State != "pending":
		return checks.CheckRun{Conclusion: found.run.State}, nil
	}
	c.Watches.Keep(topic, true)
	return checks.CheckRun{Pending: pending}, nil
}
