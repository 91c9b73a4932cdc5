package jobs

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"exitcheck/internal/github"
	"exitcheck/internal/pull"
	"exitcheck/internal/store"
)

// The chores. Each is one subject, so among replicas only one does it at a time.
const (
	sweeping   = "sweep"
	redelivery = "redelivery"
	pruning    = "pruning"
)

// Begin wakes the chores, which then keep themselves going. From now on mirrors give way to the database.
func (w *Worker) Begin(ctx context.Context) error {
	w.Store.WhenFull(w.Pulls.Mirrors.MakeRoom)
	var chores []store.Subject
	for _, name := range []string{redelivery, sweeping, pruning} {
		chores = append(chores, store.Subject{Kind: store.Upkeep, Name: name})
	}
	return w.Store.Wake(ctx, store.Cause{Urgent: true}, chores...)
}

func (w *Worker) upkeep(ctx context.Context, chore string) (next time.Time, err error) {
	switch chore {
	case sweeping:
		return time.Now().Add(w.SweepInterval), w.sweep(ctx)
	case redelivery:
		const timesASweep = 5
		return time.Now().Add(w.SweepInterval / timesASweep), w.redeliver(ctx)
	case pruning:
		return time.Now().Add(pruneInterval), w.prune(ctx)
	}
	return next, nil
}

const pruneInterval = 6 * time.Hour

// prune deletes what nothing can need any more and, if there is a retention period, what has outlived it.
func (w *Worker) prune(ctx context.Context) error {
	if err := w.Store.DropIdleWatches(ctx); err != nil || w.Retention == 0 {
		return err
	}
	runs, err := w.Store.Prune(ctx, time.Now().Add(-w.Retention))
	if runs > 0 {
		w.Log.InfoContext(ctx, "deleted runs past the retention period", "count", runs)
	}
	return err
}

// sweep has every installation listed, and with it each of its repositories swept.
func (w *Worker) sweep(ctx context.Context) error {
	live, err := w.App.Installations(ctx)
	if err != nil {
		return err
	}
	ids, err := w.Store.Installations(ctx) // those that are gone must be noticed too
	if err != nil {
		return err
	}
	for _, installation := range live {
		if !installation.Suspended {
			ids = append(ids, installation.ID)
		}
	}
	var subjects []store.Subject
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		subjects = append(subjects, pull.InstallationSubject(id))
	}
	return w.Store.Wake(ctx, store.Cause{}, subjects...)
}

const (
	redeliveredSetting = "redelivered up to"

	redeliveryReach = 3 * 24 * time.Hour // GitHub keeps deliveries no longer
	listingLag      = 2 * time.Minute    // an attempt can be listed a while after it was made
	mostAtOnce      = 200
)

// redeliver asks again for the deliveries that never got through. GitHub does not retry by itself.
func (w *Worker) redeliver(ctx context.Context) error {
	last, err := w.Store.Setting(ctx, redeliveredSetting)
	if err != nil {
		return err
	}
	since := time.Now().Add(-redeliveryReach)
	if at, err := time.Parse(time.RFC3339, last); err == nil && at.After(since) {
		since = at
	}
	attempts, err := w.App.Deliveries(ctx, since)
	if err != nil || len(attempts) == 0 {
		return err
	}
	// Only GitHub's clock counts, so that none is skipped if this machine's is ahead.
	upTo := attempts[0].DeliveredAt.Add(-listingLag)

	settled := map[string]bool{}
	for _, attempt := range attempts {
		// One that was refused as malformed or too large would be again.
		code := attempt.StatusCode
		settled[attempt.GUID] = settled[attempt.GUID] || code/100 == 2 || code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge
	}
	asked := 0
	for _, attempt := range slices.Backward(attempts) {
		if settled[attempt.GUID] {
			continue
		}
		if asked == mostAtOnce {
			if attempt.DeliveredAt.Before(upTo) {
				upTo = attempt.DeliveredAt
			}
			break
		}
		settled[attempt.GUID], asked = true, asked+1
		if err := w.App.Redeliver(ctx, attempt.ID); err != nil && !errors.Is(err, github.ErrNotFound) && !errors.Is(err, github.ErrInvalid) {
			return err
		}
	}
	if asked > 0 {
		w.Log.InfoContext(ctx, "asked for failed deliveries again", "count", asked)
	}
	if upTo.Before(since) {
		return nil
	}
	return w.Store.SaveSetting(ctx, redeliveredSetting, upTo.UTC().Format(time.RFC3339))
}
