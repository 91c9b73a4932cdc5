package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/internal/github"
	"exitcheck/internal/report"
	"exitcheck/internal/store"
)

// landing is how long after it was sent a write may still be applied. GitHub ends a request after ten seconds.
const landing = 15 * time.Second

// publish makes a commit's check runs show the worst of the postings of each name,
// and ends a pending one that has none. It returns when to make sure of a write.
func (at *site) publish(ctx context.Context, sha string, postings []posting) (next time.Time, err error) {
	written, err := at.Store.CheckRuns(ctx, at.ID, sha)
	if err != nil {
		return next, err
	}
	for _, name := range []string{requiredCheck, previewCheck} {
		state := store.CheckRun{Repository: at.ID, SHA: sha, Name: name}
		known := slices.IndexFunc(written, func(c store.CheckRun) bool { return c.Name == name })
		if known >= 0 {
			state = written[known]
		}
		p, ok := worst(postings, name)
		if !ok && known >= 0 && (!state.Completed || state.ExternalID == superseded.id) {
			p, ok = superseded, true
			p.name = name
		}
		if !ok {
			continue
		}
		if state, err = at.write(ctx, state, p); err != nil {
			return next, err
		}
		next = soonest(next, state.UnsureUntil)
	}
	return next, nil
}

var superseded = posting{id: "superseded", status: cancelled, summary: report.Summary{
	Title: "No longer proposed",
	Lead:  []report.Text{"The pull request has another head or another base, or was closed, before this commit had a verdict."},
}}

func worst(postings []posting, name string) (posting, bool) {
	postings = slices.DeleteFunc(slices.Clone(postings), func(p posting) bool { return p.name != name })
	if len(postings) == 0 {
		return posting{}, false
	}
	p := slices.MinFunc(postings, func(a, b posting) int { return slices.Index(worstFirst, a.status) - slices.Index(worstFirst, b.status) })
	if len(postings) > 1 {
		p.id += "/shared"
		p.summary.Lead = append(slices.Clone(p.summary.Lead), report.Text(fmt.Sprintf(
			"Several open pull requests have this head, and a check belongs to a commit. This is the worst of their verdicts, that of pull request %d.", p.pull.Number)))
	}
	return p, true
}

// write brings one check up to date, and writes nothing if it is. Before each write it
// stores that the check is in doubt, so that after a crash or a lost reply it asks GitHub first.
func (at *site) write(ctx context.Context, state store.CheckRun, p posting) (store.CheckRun, error) {
	check := p.check(state.SHA, at.PublicURL)
	doubt := state.UnsureUntil
	if !doubt.IsZero() {
		if time.Now().After(doubt) {
			doubt = time.Time{}
		}
		runs, err := at.api.CheckRuns(ctx, state.SHA, state.Name, at.App.ID())
		if err != nil {
			return state, err
		}
		forgotten := state.ExternalID == ""
		state.ID, state.ExternalID, state.Completed, state.UnsureUntil = 0, "", false, doubt
		if len(runs) > 0 {
			state.ID, state.Completed = runs[0].ID, runs[0].Status == "completed"
			if !forgotten && runs[0].Conclusion == check.Conclusion {
				state.ExternalID = runs[0].ExternalID
			}
		}
		if state.ExternalID == p.id {
			return state, at.Store.SaveCheckRun(ctx, state)
		}
	} else if state.ExternalID == p.id {
		return state, nil
	}

	// GitHub never reopens a completed check run, so a new one takes its place. So it does of one that a late write could still alter.
	update := state.ID != 0 && !state.Completed && doubt.IsZero()
	state.ExternalID, state.UnsureUntil = p.id, time.Now().Add(landing)
	state.Completed = false // until it is known
	err := at.Store.Atomically(ctx, func(db *store.Store) error {
		if p.run != nil {
			id, _, _ := strings.Cut(p.id, "/")
			if err := db.MarkShown(ctx, id); err != nil {
				return err
			}
		}
		return db.SaveCheckRun(ctx, state)
	})
	if err != nil {
		return state, err
	}

	if update {
		err = at.api.UpdateCheck(ctx, state.ID, check)
	}
	if !update || errors.Is(err, github.ErrNotFound) {
		state.ID, err = at.api.CreateCheck(ctx, check)
	}
	if err != nil {
		// The doubt lasts from now, since the write may have taken long to fail.
		state.UnsureUntil = time.Now().Add(landing)
		return state, errors.Join(err, at.Store.SaveCheckRun(context.WithoutCancel(ctx), state))
	}
	state.Completed, state.UnsureUntil = p.status != pending, doubt
	return state, at.Store.SaveCheckRun(context.WithoutCancel(ctx), state)
}
