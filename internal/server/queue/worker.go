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
	// longestWork leaves room for the first clone of a large repository.
	longestWork = time.Hour
	clonePause  = 15 * time.Second

	firstRetry   = 500 * time.Millisecond
	longestRetry = 5 * time.Minute

	// A check names a fault once it has happened twice and lasted this long.
	lastingAfter = 10 * time.Second
)

// A Worker works on subjects. A fault that may pass is tried again, ever more slowly, and
// never becomes a verdict. One that lasts is shown on the check with its cause.
type Worker struct {
	Store  *store.Store
	App    *github.App
	Pulls  *app.Service
	Ledger *ledger.Service
	Budget *Budget
	Log    *slog.Logger

	SweepInterval time.Duration
	Retention     time.Duration

	// Ended, if set, is told how the work on each subject ended.
	Ended func(store.Lease, store.Result)
}

// Work works on one subject.
func (w *Worker) Work(ctx context.Context, lease store.Lease) (outcome store.Outcome) {
	if until := w.Budget.pausedUntil(lease.Installation); !lease.Urgent && !until.IsZero() {
		return store.Outcome{Result: store.Postponed, Next: until}
	}
	if w.Ended != nil {
		defer func() { w.Ended(lease, outcome.Result) }()
	}
	repository, next, err := w.dispatch(ctx, lease)
	switch {
	case err == nil && lease.SetAside && lease.Kind != store.Commit:
		return store.Outcome{Result: store.Failed, Next: lease.RetryAt}
	case err == nil:
		return store.Outcome{Result: store.Done, Next: next}
	case ctx.Err() != nil: // the process is stopping
		return store.Outcome{Result: store.Postponed, Next: time.Now()}
	case errors.Is(err, git.ErrCloning): // its worker is needed for the installation's other repositories
		return store.Outcome{Result: store.Postponed, Next: time.Now().Add(clonePause + rand.N(clonePause))}
	}

	log := w.Log.With("subject", lease.String(), "installation", lease.Installation, "repository", repository.FullName(), "delivery", lease.Delivery)
	if limited, ok := errors.AsType[*github.RateLimited](err); ok {
		log.WarnContext(ctx, "rate limited", "until", limited.Until)
		return store.Outcome{Result: store.Postponed, Next: limited.Until.Add(rand.N(firstRetry))}
	}
	log.WarnContext(ctx, "will try again", "failures", lease.Failures+1, "error", err)
	if repository.ID != 0 {
		if err := errors.Join(w.recheckAccess(ctx, repository, lease, err), w.showIfLasting(ctx, repository, lease, err)); err != nil {
			log.WarnContext(ctx, "cannot follow up the fault", "error", err)
		}
	}
	return store.Outcome{Result: store.Failed, Next: retryTime(lease, next)}
}

// retryTime returns when to try failed work again. Maintenance is never later than its next round:
// a job that makes hundreds of calls can fail every time on a bad day, and still do most of its work.
func retryTime(lease store.Lease, next time.Time) time.Time {
	wait := min(firstRetry<<min(lease.Failures, 16), longestRetry)
	retry := time.Now().Add(wait + rand.N(wait/4))
	if lease.Kind == store.Upkeep && !next.IsZero() && next.Before(retry) {
		return next
	}
	return retry
}

// recheckAccess follows up a call that GitHub refused. The token may be older than a grant of which only another replica was
// told, or the repository may have left the installation. Only the installation's list ever decides that.
func (w *Worker) recheckAccess(ctx context.Context, repository store.Repository, lease store.Lease, fault error) error {
	if !isAny(fault, github.ErrGone, github.ErrNotFound, github.ErrForbidden, git.ErrAuth) {
		return nil
	}
	w.App.Installation(repository.Installation).ForgetToken()
	const mostListings = 3 // a listing that succeeds has every repository swept
	if lease.Failures >= mostListings && !errors.Is(fault, github.ErrGone) || errors.Is(fault, github.ErrForbidden) {
		return nil
	}
	return w.Store.Wake(ctx, store.Cause{}, app.InstallationSubject(repository.Installation))
}

func (w *Worker) showIfLasting(ctx context.Context, repository store.Repository, lease store.Lease, fault error) error {
	needsAPerson := isAny(fault, github.ErrForbidden, git.ErrDiskFull)
	if lease.Kind != store.Commit || lease.SetAside || lease.Failures == 0 || !needsAPerson && time.Since(lease.FailingSince) < lastingAfter {
		return nil
	}
	return w.Pulls.ShowFault(ctx, repository, lease, fault)
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// dispatch does what the kind of subject needs. It returns when to look again, and the repository if it got that far.
func (w *Worker) dispatch(ctx context.Context, lease store.Lease) (repository store.Repository, next time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestWork)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			w.Log.ErrorContext(ctx, "panic", "subject", lease.String(), "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in Exitcheck itself: %v", cause)
		}
	}()

	if lease.SetAside {
		w.Log.ErrorContext(ctx, "set aside, since the process died while working on it", "subject", lease.String(), "crashes", lease.Crashes)
		if lease.Kind != store.Commit {
			return repository, next, nil
		}
	}
	switch lease.Kind {
	case store.Upkeep:
		next, err = w.maintain(ctx, lease.Name)
		return repository, next, err
	case store.Installation:
		if lease.Urgent { // the delivery that told of a change may have reached another replica
			w.App.Installation(lease.Scope).ForgetToken()
		}
		return repository, next, w.Pulls.List(ctx, lease.Scope)
	}
	if repository, err = w.Store.Repository(ctx, lease.Scope); errors.Is(err, store.ErrNotFound) || err == nil && !repository.Installed {
		return repository, next, nil
	} else if err != nil {
		return repository, next, err
	}

	if slices.Contains([]store.Kind{store.Commit, store.Ledger, store.Sweep}, lease.Kind) {
		if err := w.Pulls.CatchUp(ctx, repository); err != nil {
			return repository, next, err
		}
	}
	switch lease.Kind {
	case store.Commit:
		if lease.SetAside {
			return repository, next, w.Pulls.ShowCrashes(ctx, repository, lease)
		}
		next, err = w.Pulls.Judge(ctx, repository, lease)
	case store.Comment:
		number, _ := strconv.Atoi(lease.Name)
		next, err = w.Pulls.Comment(ctx, repository, number)
	case store.Issue:
		number, _ := strconv.Atoi(lease.Name)
		err = w.Pulls.AnswerIssue(ctx, repository, number)
	case store.Ledger:
		next, err = w.Ledger.Extend(ctx, repository, lease.Name)
	case store.Survey:
		err = w.Pulls.Survey(ctx, repository)
	case store.Sweep:
		err = errors.Join(w.Pulls.Sweep(ctx, repository), w.Ledger.Sweep(ctx, repository))
	case store.Baseline:
		err = w.Pulls.KeepBaseline(ctx, repository, lease.Name)
	}
	return repository, next, err
}
