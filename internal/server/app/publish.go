package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

// maxWriteDelay is how long after it was sent a write may still be applied. GitHub ends a request after ten seconds.
const maxWriteDelay = 15 * time.Second

// leastRetention is the age at which GitHub may have deleted a check run.
const leastRetention = 24 * time.Hour

// A check is one of the App's checks on a commit.
type check struct {
	store.CheckRun // as last written or, where that was in doubt, as GitHub has it

	asked      bool
	conclusion string // that GitHub gave when asked
}

// readChecks returns a commit's checks, by name. It comes before a judgement,
// because an approval counts only for a run that is known to have been shown.
func (rc *repoClient) readChecks(ctx context.Context, sha string) (map[string]check, error) {
	written, err := rc.Store.CheckRuns(ctx, rc.ID, sha)
	if err != nil {
		return nil, err
	}
	known := map[string]check{}
	for _, name := range []string{report.RequiredCheck, report.PreviewCheck} {
		known[name] = check{CheckRun: store.CheckRun{Repository: rc.ID, SHA: sha, Name: name}}
	}
	for _, state := range written {
		if known[state.Name], err = rc.confirmCheck(ctx, state); err != nil {
			return nil, err
		}
	}
	return known, nil
}

// confirmCheck asks GitHub about a check that is in doubt, or old. The doubt stays while a write could still land.
func (rc *repoClient) confirmCheck(ctx context.Context, written store.CheckRun) (check, error) {
	c := check{CheckRun: written, asked: !written.UnsureUntil.IsZero() || time.Since(written.SentAt) > leastRetention}
	if !c.asked {
		return c, nil
	}
	if time.Now().After(c.UnsureUntil) {
		c.UnsureUntil = time.Time{}
	}
	runs, err := rc.api.CheckRuns(ctx, c.SHA, c.Name, rc.App.ID())
	if c.ID, c.ExternalID, c.Completed = 0, "", false; len(runs) == 0 {
		return c, err
	}
	c.ID, c.Completed, c.conclusion = runs[0].ID, runs[0].Status == "completed", runs[0].Conclusion
	if forgotten := written.ExternalID == ""; !forgotten {
		c.ExternalID = runs[0].ExternalID
	}
	// Any of them may have landed late, and been approved and replaced before anyone asked. One that is news was never updated.
	for _, run := range runs {
		if err == nil {
			err = rc.Store.MarkShown(ctx, ledger.ParseExternalID(run.ExternalID).Run, shownAt(run, run.ID <= written.ID))
		}
	}
	return c, err
}

// shownAt returns when a check run had its content at the latest. That is by GitHub's clock, which also times reviews.
// GitHub keeps no time of an update that leaves a check run pending.
func shownAt(run github.CheckRun, updated bool) time.Time {
	switch {
	case !run.CompletedAt.IsZero():
		return run.CompletedAt
	case updated:
		return run.AsOf
	}
	return run.StartedAt
}

// publish makes a commit's check runs show the worst of the results of each name,
// and ends one that has none. It returns when to make sure of a write.
func (rc *repoClient) publish(ctx context.Context, known map[string]check, results []checkResult) (next time.Time, err error) {
	for _, name := range []string{report.RequiredCheck, report.PreviewCheck} {
		c := known[name]
		var content github.Check
		p, due := worst(results, name)
		if due {
			content = p.on(c, rc.PublicURL)
		} else if content, due, err = rc.lastWord(ctx, c, results); err != nil {
			return next, err
		}
		switch {
		case due:
			err = rc.write(ctx, c, content)
		case c.asked:
			err = rc.Store.SaveCheckRun(ctx, c.CheckRun)
		}
		if err != nil {
			return next, err
		}
		next = soonest(next, c.UnsureUntil)
	}
	return next, nil
}

func worst(results []checkResult, name string) (checkResult, bool) {
	results = slices.DeleteFunc(slices.Clone(results), func(p checkResult) bool { return p.name != name })
	if len(results) == 0 {
		return checkResult{}, false
	}
	p := slices.MinFunc(results, func(a, b checkResult) int {
		return slices.Index(worstFirst, a.status) - slices.Index(worstFirst, b.status)
	})
	if len(results) > 1 {
		p.id, p.memos = ledger.SharedID(p.id), nil
		for _, each := range results {
			p.memos = append(p.memos, each.memos...)
		}
		p.summary.Lead = append(slices.Clone(p.summary.Lead), report.Text(fmt.Sprintf(
			"Several open pull requests have this head, and a check belongs to a commit. This is the worst of their verdicts, that of pull request %d.", p.pull.Number)))
	}
	return p, true
}

// write brings one check up to date, and writes nothing if it is. Before each write it
// stores that the check is in doubt, so that after a crash or a lost reply GitHub is asked first.
func (rc *repoClient) write(ctx context.Context, c check, content github.Check) error {
	state, doubt := c.CheckRun, c.UnsureUntil
	switch {
	case c.ExternalID == content.ExternalID && !c.asked:
		return nil
	case c.ExternalID == content.ExternalID && c.conclusion == content.Conclusion:
		return rc.Store.SaveCheckRun(ctx, state)
	}

	state.ExternalID, state.SentAt, state.UnsureUntil = content.ExternalID, time.Now(), time.Now().Add(maxWriteDelay)
	err := rc.Store.SaveCheckRun(ctx, state)
	if err != nil {
		return err
	}
	// GitHub never reopens a completed check run, so a new one takes its place. It also replaces one that a late write could still alter.
	update := state.ID != 0 && !state.Completed && doubt.IsZero()
	var landed github.CheckRun
	if update {
		landed, err = rc.api.UpdateCheck(ctx, state.ID, content)
	}
	if !update || errors.Is(err, github.ErrNotFound) {
		landed, err = rc.api.CreateCheck(ctx, content)
	}

	ctx = context.WithoutCancel(ctx)
	switch {
	case github.Uncertain(err):
		// The doubt lasts from now, since the write may have taken long to fail.
		state.UnsureUntil = time.Now().Add(maxWriteDelay)
		return errors.Join(unanswered{err, content.Name, content.ExternalID}, rc.Store.SaveCheckRun(ctx, state))
	case err != nil:
		return errors.Join(err, rc.Store.SaveCheckRun(ctx, c.unchanged()))
	}
	shown := shownAt(landed, landed.ID == state.ID)
	state.ID, state.Completed, state.UnsureUntil = landed.ID, content.Conclusion != "", doubt
	return rc.Store.Atomically(ctx, func(db *store.Store) error {
		return errors.Join(db.MarkShown(ctx, ledger.ParseExternalID(state.ExternalID).Run, shown), db.SaveCheckRun(ctx, state))
	})
}

// unanswered is the fault of a write that GitHub may have applied.
type unanswered struct {
	error
	name, externalID string
}

func (u unanswered) Unwrap() error { return u.error }

// unchanged is the state to store once GitHub has refused a write. What was learned by asking is asked again.
func (c check) unchanged() store.CheckRun {
	if c.asked && c.UnsureUntil.IsZero() {
		c.UnsureUntil = time.Now()
	}
	return c.CheckRun
}
