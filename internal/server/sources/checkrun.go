package sources

import (
	"context"
	"strconv"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// CheckRun finds the check run, or the commit status, that counts.
func (c *Collector) CheckRun(ctx context.Context, want checks.CheckName) (checks.CheckRun, error) {
	if want.Creator != "" {
		return c.status(ctx, want)
	}
	name, app := want.Name, want.App
	// All check runs come in one list, so any of them is watched until it is known which matter.
	topic, all := store.CheckTopic(c.Head, name), store.ActivityTopic(c.Head)
	if err := c.Watches.Add(ctx, all); err != nil {
		return checks.CheckRun{}, err
	}
	defer c.Watches.Drop(all)
	c.Watches.Keep(topic, false)
	runs, err := c.checkRuns.get(c.Head, func() ([]github.CheckRun, error) { return c.Repo.CheckStates(ctx, c.Head) })
	if err != nil {
		return checks.CheckRun{}, err
	}

	var found runChooser[github.CheckRun]
	replaced := map[int64]bool{} // by a later attempt
	for i, run := range runs {
		if run.Name != name || !PostedBy(run, app) || replaced[run.WorkflowRun] {
			continue
		}
		replaced[run.WorkflowRun] = true
		var base testedBase
		if run.Status == "completed" {
			if base, err = c.inferBase(ctx, firstStarted(run, runs), c.withSameHead); err != nil {
				return checks.CheckRun{}, err
			}
		}
		if found.offer(&runs[i], base, run.Conclusion) {
			break
		}
	}
	pending := "is awaited from " + text.Code(app)
	if found.run == nil {
		pending += c.whyNoRun(found.refusal)
	} else if found.run.Status == "completed" {
		return checks.CheckRun{Conclusion: found.run.Conclusion}, nil
	}
	c.Watches.Keep(topic, true)
	return checks.CheckRun{Pending: pending}, nil
}

// firstStarted dates a job by its whole workflow run: a later job, or a re-run, tests the same merge as the first.
func firstStarted(job github.CheckRun, all []github.CheckRun) time.Time {
	first, id := job.StartedAt, job.WorkflowRun
	for _, other := range all {
		if id != 0 && !other.StartedAt.IsZero() && other.StartedAt.Before(first) && other.WorkflowRun == id {
			first = other.StartedAt
		}
	}
	return first
}

// PostedBy reports whether a check run is from an app, given by its slug, name or id.
func PostedBy(run github.CheckRun, app string) bool {
	// Anyone can give an app a name, so a name counts only as a spelling of the slug, which is unique.
	slug := strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(app), "[bot]"), " ", "-")
	return run.AppSlug == slug || strconv.FormatInt(run.AppID, 10) == app
}
