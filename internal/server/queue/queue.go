// Package queue does what each woken subject needs, and decides what follows a fault.
//
// A fault that may pass is tried again, ever more slowly, and never becomes a
// verdict. One that lasts is shown on the check with its cause. A subject that
// kills the process is set aside, so that all others go on.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/app"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

const (
	// longestTurn leaves room for the first clone of a large repository.
	longestTurn = time.Hour
	clonePause  = 15 * time.Second

	firstRetry   = 500 * time.Millisecond
	longestRetry = 5 * time.Minute

	// A check names a fault once it has struck twice and lasted this long.
	lastingAfter = 10 * time.Second
)

// A Worker works on subjects.
type Worker struct {
	Store  *store.Store
	App    *github.App
	Pulls  *app.Service
	Ledger *ledger.Service
	Budget *Budget
	Log    *slog.Logger

	SweepInterval time.Duration
	Retention     time.Duration

	// Ended, if set, is told of each turn.
	Ended func(store.Turn, store.Result)
}

// Work takes one turn.
func (w *Worker) Work(ctx context.Context, turn store.Turn) (outcome store.Outcome) {
	if until := w.Budget.spare(turn.Installation); !turn.Urgent && !until.IsZero() {
		return store.Outcome{Result: store.Postponed, Next: until}
	}
	if w.Ended != nil {
		defer func() { w.Ended(turn, outcome.Result) }()
	}
	repository, next, err := w.attempt(ctx, turn)
	switch {
	case err == nil && turn.SetAside && turn.Kind != store.Commit:
		return store.Outcome{Result: store.Failed, Next: turn.RetryAt}
	case err == nil:
		return store.Outcome{Result: store.Done, Next: next}
	case ctx.Err() != nil: // the process is stopping
		return store.Outcome{Result: store.Postponed, Next: time.Now()}
	case errors.Is(err, git.ErrCloning): // its worker is needed for the installation's other repositories
		return store.Outcome{Result: store.Postponed, Next: time.Now().Add(clonePause + rand.N(clonePause))}
	}

	log := w.Log.With("subject", turn.String(), "installation", turn.Installation, "repository", repository.FullName(), "delivery", turn.Delivery)
	if limited, ok := errors.AsType[*github.RateLimited](err); ok {
		log.WarnContext(ctx, "rate limited", "until", limited.Until)
		return store.Outcome{Result: store.Postponed, Next: limited.Until.Add(rand.N(firstRetry))}
	}
	log.WarnContext(ctx, "will try again", "failures", turn.Failures+1, "error", err)
	if repository.ID != 0 {
		if err := errors.Join(w.questionAccess(ctx, repository, turn, err), w.showIfLasting(ctx, repository, turn, err)); err != nil {
			log.WarnContext(ctx, "cannot follow up the fault", "error", err)
		}
	}
	return store.Outcome{Result: store.Failed, Next: retryOf(turn, next)}
}

// retryOf returns when to try a failed turn again. A chore is never later for having failed: one that makes
// hundreds of calls can fail every time on a bad day, and still do most of its work.
func retryOf(turn store.Turn, next time.Time) time.Time {
	wait := min(firstRetry<<min(turn.Failures, 16), longestRetry)
	retry := time.Now().Add(wait + rand.N(wait/4))
	if turn.Kind == store.Upkeep && !next.IsZero() && next.Before(retry) {
		return next
	}
	return retry
}

// questionAccess follows up a refusal. The token may be older than a grant of which only another replica was
// told, or the repository may have left the installation. Only the installation's list ever decides that.
func (w *Worker) questionAccess(ctx context.Context, repository store.Repository, turn store.Turn, fault error) error {
	if !isAny(fault, github.ErrGone, github.ErrNotFound, github.ErrForbidden, git.ErrAuth) {
		return nil
	}
	w.App.Installation(repository.Installation).ForgetToken()
	const mostListings = 3 // a listing that succeeds has every repository swept
	if turn.Failures >= mostListings && !errors.Is(fault, github.ErrGone) || errors.Is(fault, github.ErrForbidden) {
		return nil
	}
	return w.Store.Wake(ctx, store.Cause{}, app.InstallationSubject(repository.Installation))
}

func (w *Worker) showIfLasting(ctx context.Context, repository store.Repository, turn store.Turn, fault error) error {
	needsAPerson := isAny(fault, github.ErrForbidden, git.ErrDiskFull)
	if turn.Kind != store.Commit || turn.SetAside || turn.Failures == 0 || !needsAPerson && time.Since(turn.FailingSince) < lastingAfter {
		return nil
	}
	return w.Pulls.ShowFault(ctx, repository, turn, fault)
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func (w *Worker) attempt(ctx context.Context, turn store.Turn) (repository store.Repository, next time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			w.Log.ErrorContext(ctx, "panic", "subject", turn.String(), "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in Exitcheck itself: %v", cause)
		}
	}()

	if turn.SetAside {
		w.Log.ErrorContext(ctx, "set aside, since the process died while working on it", "subject", turn.String(), "crashes", turn.Crashes)
		if turn.Kind != store.Commit {
			return repository, next, nil
		}
	}
	switch turn.Kind {
	case store.Upkeep:
		next, err = w.upkeep(ctx, turn.Name)
		return repository, next, err
	case store.Installation:
		if turn.Urgent { // the delivery that told of a change may have reached another replica
			w.App.Installation(turn.Scope).ForgetToken()
		}
		return repository, next, w.Pulls.List(ctx, turn.Scope)
	}
	if repository, err = w.Store.Repository(ctx, turn.Scope); errors.Is(err, store.ErrNotFound) || err == nil && !repository.Installed {
		return repository, next, nil
	} else if err != nil {
		return repository, next, err
	}

	if slices.Contains([]store.Kind{store.Commit, store.Ledger, store.Sweep}, turn.Kind) {
		if err := w.Pulls.CatchUp(ctx, repository); err != nil {
			return repository, next, err
		}
	}
	switch turn.Kind {
	case store.Commit:
		if turn.SetAside {
			return repository, next, w.Pulls.ShowCrashes(ctx, repository, turn)
		}
		next, err = w.Pulls.Judge(ctx, repository, turn)
	case store.Comment:
		number, _ := strconv.Atoi(turn.Name)
		next, err = w.Pulls.Comment(ctx, repository, number)
	case store.Ledger:
		next, err = w.Ledger.Extend(ctx, repository, turn.Name)
	case store.Survey:
		err = w.Pulls.Survey(ctx, repository)
	case store.Sweep:
		err = errors.Join(w.Pulls.Sweep(ctx, repository), w.Ledger.Sweep(ctx, repository))
	case store.Baseline:
		err = w.Pulls.KeepBaseline(ctx, repository, turn.Name)
	}
	return repository, next, err
}
