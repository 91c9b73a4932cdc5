package queue

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"exitcheck/internal/server/app"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// The maintenance jobs. Each is one subject, so among replicas only one does it at a time.
const (
	sweeping   = "sweep"
	redelivery = "redelivery"
	pruning    = "pruning"
)

// StartMaintenance wakes the maintenance jobs, each of which then sets its own timer.
// From now on, mirrors are deleted when the database needs their space.
func (w *Worker) StartMaintenance(ctx context.Context) error {
	w.Store.WhenFull(w.Pulls.Mirrors.MakeRoom)
	var jobs []store.Subject
	for _, name := range []string{redelivery, sweeping, pruning} {
		jobs = append(jobs, store.Subject{Kind: store.Upkeep, Name: name})
	}
	return w.Store.Wake(ctx, store.Cause{Urgent: true}, jobs...)
}

func (w *Worker) maintain(ctx context.Context, job string) (next time.Time, err error) {
	switch job {
	case sweeping:
		return time.Now().Add(w.SweepInterval), w.sweep(ctx)
	case redelivery:
		const roundsPerSweep = 5
		return time.Now().Add(w.SweepInterval / roundsPerSweep), w.redeliver(ctx)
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
		subjects = append(subjects, app.InstallationSubject(id))
	}
	return w.Store.Wake(ctx, store.Cause{}, subjects...)
}

const (
	redeliveredSetting = "redelivered up to"

	redeliveryReach = 3 * 24 * time.Hour // GitHub keeps deliveries no longer
	listingLag      = 2 * time.Minute    // an attempt can be listed a while after it was made
	maxRedeliveries = 200

	// maxListed is 100 calls. Without a bound, each round after a long outage would use up the App's own
	// rate limit, from which installations get their tokens.
	maxListed = 10_000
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
	attempts, err := w.App.Deliveries(ctx, since, maxListed)
	if err != nil || len(attempts) == 0 {
		return err
	}
	// Only GitHub's clock counts, so that none is skipped if this machine's is ahead.
	upTo := attempts[0].DeliveredAt.Add(-listingLag)
	if len(attempts) == maxListed {
		w.Log.WarnContext(ctx, "too many deliveries to go through: what older ones told is left to the sweep", "before", attempts[maxListed-1].DeliveredAt)
	}

	failed := neverArrived(attempts)
	now := min(len(failed), maxRedeliveries)
	for _, attempt := range failed[:now] {
		if err := w.App.Redeliver(ctx, attempt.ID); err != nil && !errors.Is(err, github.ErrNotFound) && !errors.Is(err, github.ErrInvalid) {
			return err
		}
	}
	for _, left := range failed[now:] {
		if left.DeliveredAt.Before(upTo) {
			upTo = left.DeliveredAt
		}
	}
	if now > 0 {
		w.Log.InfoContext(ctx, "asked for failed deliveries again", "count", now, "left", len(failed)-now)
	}
	if upTo.Before(since) {
		return nil
	}
	return w.Store.SaveSetting(ctx, redeliveredSetting, upTo.UTC().Format(time.RFC3339))
}

// neverArrived takes attempts, the newest first, and returns the first of each delivery that is worth asking for.
// CI's come last: they are nearly all there are, and a sweep finds what they told.
func neverArrived(attempts []github.Delivery) []github.Delivery {
	settled := map[string]bool{}
	for _, attempt := range attempts {
		// One that was refused as malformed or too large would be again.
		code := attempt.StatusCode
		settled[attempt.GUID] = settled[attempt.GUID] || code/100 == 2 || code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge
	}
	var first, last []github.Delivery
	for _, attempt := range slices.Backward(attempts) {
		switch {
		case settled[attempt.GUID]:
		case attempt.Event == "check_run", attempt.Event == "check_suite", attempt.Event == "workflow_run":
			last = append(last, attempt)
		default:
			first = append(first, attempt)
		}
		settled[attempt.GUID] = true
	}
	return append(first, last...)
}
