// Package jobs does what each woken subject needs, and decides what follows a fault.
//
// A fault that may pass is tried again, ever more slowly, and never becomes a
// verdict. One that lasts is shown on the check with its cause.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"time"

	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/internal/ledger"
	"exitcheck/internal/pull"
	"exitcheck/internal/store"
)

const (
	// longestTurn leaves room for the first clone of a large repository.
	longestTurn = time.Hour

	firstRetry   = 500 * time.Millisecond
	longestRetry = 5 * time.Minute

	// lastingAfter is how many turns in a row must fail before a check says so: about a quarter of a minute.
	lastingAfter = 5
)

// A Worker works on subjects.
type Worker struct {
	Store  *store.Store
	App    *github.App
	Pulls  *pull.Service
	Ledger *ledger.Service
	Budget *Budget
	Log    *slog.Logger

	SweepInterval time.Duration
	Retention     time.Duration

	// Ended, if set, is told of each turn.
	Ended func(turn store.Turn, failed bool)
}

// Work takes one turn.
func (w *Worker) Work(ctx context.Context, turn store.Turn) (outcome store.Outcome) {
	if until := w.Budget.spare(turn.Installation); !turn.Urgent && !until.IsZero() {
		return store.Outcome{Next: until}
	}
	if w.Ended != nil {
		defer func() { w.Ended(turn, outcome.Failed) }()
	}
	repository, next, err := w.attempt(ctx, turn)
	var limited *github.RateLimited
	switch {
	case err == nil:
		return store.Outcome{Next: next}
	case ctx.Err() != nil: // the process is stopping
		return store.Outcome{Next: time.Now(), Failed: true}
	case errors.Is(err, github.ErrGone):
		// If the installation comes back, its open pull requests are judged afresh.
		if err = w.Store.Uninstall(ctx, repository); err == nil {
			return store.Outcome{}
		}
	case errors.As(err, &limited):
		w.Log.WarnContext(ctx, "rate limited", "installation", turn.Installation, "until", limited.Until, "subject", turn.Subject.String())
		return store.Outcome{Next: limited.Until.Add(rand.N(firstRetry)), Failed: true}
	}

	w.Log.WarnContext(ctx, "will try again", "subject", turn.Subject.String(), "repository", repository.FullName(),
		"delivery", turn.Delivery, "failures", turn.Failures+1, "error", err)
	if repository.ID != 0 && (errors.Is(err, github.ErrNotFound) || errors.Is(err, git.ErrAuth)) {
		// It may have been taken out of the installation, or moved to another.
		if err := w.Store.Wake(ctx, store.Cause{}, pull.InstallationSubject(turn.Installation)); err != nil {
			w.Log.WarnContext(ctx, "cannot wake the installation", "error", err)
		}
	}
	lasting := turn.Failures+1 >= lastingAfter || errors.Is(err, github.ErrForbidden) || errors.Is(err, git.ErrDiskFull)
	if turn.Kind == store.Commit && repository.ID != 0 && lasting {
		if err := w.Pulls.ShowFault(ctx, repository, turn, err); err != nil {
			w.Log.WarnContext(ctx, "cannot show the fault on the check", "subject", turn.Subject.String(), "error", err)
		}
	}
	wait := min(firstRetry<<min(turn.Failures, 16), longestRetry)
	return store.Outcome{Next: time.Now().Add(wait + rand.N(wait/4)), Failed: true}
}

func (w *Worker) attempt(ctx context.Context, turn store.Turn) (repository store.Repository, next time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			w.Log.ErrorContext(ctx, "panic", "subject", turn.Subject.String(), "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in Exitcheck itself: %v", cause)
		}
	}()

	switch turn.Kind {
	case store.Upkeep:
		next, err = w.upkeep(ctx, turn.Name)
		return repository, next, err
	case store.Installation:
		return repository, next, w.Pulls.List(ctx, turn.Scope)
	}
	if repository, err = w.Store.Repository(ctx, turn.Scope); errors.Is(err, store.ErrNotFound) || err == nil && !repository.Installed {
		return repository, next, nil
	} else if err != nil {
		return repository, next, err
	}

	switch turn.Kind {
	case store.Commit:
		next, err = w.Pulls.Judge(ctx, repository, turn)
	case store.Comment:
		number, _ := strconv.Atoi(turn.Name)
		next, err = w.Pulls.Comment(ctx, repository, number)
	case store.Ledger:
		next, err = w.Ledger.Extend(ctx, repository, turn.Name)
	case store.Survey:
		err = w.Pulls.Survey(ctx, repository)
	case store.Sweep:
		err = w.Pulls.Sweep(ctx, repository)
	case store.Baseline:
		err = w.Pulls.KeepBaseline(ctx, repository, turn.Name)
	}
	return repository, next, err
}
