package app

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

const (
	// catchUpSlack allows for clocks that differ, and for work that was in hand when a backup was made.
	catchUpSlack = 10 * time.Minute

	mostClosedCaughtUp = 5000
	mostFormerHeads    = 10

	// mostUnchecked pull requests in a row without a check run show where the App's work ends.
	mostUnchecked = 10
)

type catchUp struct {
	sync.Mutex
	done bool
}

// CatchUp brings back from GitHub's check runs what the database has lost of a repository's pull requests.
// A server cannot tell a restore from any other start, so it does that once after each, before it judges or records.
func (s *Service) CatchUp(ctx context.Context, repository store.Repository) error {
	stored, _ := s.caughtUp.LoadOrStore(repository.ID, &catchUp{})
	state := stored.(*catchUp)
	state.Lock()
	defer state.Unlock()
	if state.done {
		return nil
	}
	err := s.clientFor(repository).catchUp(ctx)
	state.done = err == nil
	return err
}

func (rc *repoClient) catchUp(ctx context.Context) error {
	since, err := rc.Store.LastJudged(ctx, rc.ID)
	if err != nil {
		return err
	} else if !since.IsZero() {
		since = since.Add(-catchUpSlack)
	}
	open, err := rc.api.OpenPulls(ctx)
	if err != nil {
		return err
	}
	closed, err := rc.api.RecentlyClosed(ctx, since, mostClosedCaughtUp)
	if err != nil {
		return err
	}

	firstMerges := map[string]github.Pull{}
	for _, pulls := range [][]github.Pull{open, closed} {
		unchecked := 0
		for _, p := range pulls {
			// With no run on record, the App may be new here, and then a search of every pull request would find nothing.
			thorough := !since.IsZero() || unchecked < mostUnchecked
			if !thorough && !p.Open {
				break
			}
			checked, lost, err := rc.recoverPull(ctx, p, since, thorough)
			if err != nil {
				return err
			}
			if unchecked++; checked {
				unchecked = 0
			}
			if first, known := firstMerges[p.BaseRef]; lost && p.Merged && (!known || !p.MergedAt.After(first.MergedAt)) {
				firstMerges[p.BaseRef] = p
			}
		}
	}
	for branch, p := range firstMerges {
		err = errors.Join(err, rc.Store.SaveFirstLostMerge(ctx, rc.ID, branch, p.Number))
	}
	return err
}

// recoverPull finds the last head of a pull request that has a memo, and stores what that tells.
func (rc *repoClient) recoverPull(ctx context.Context, p github.Pull, since time.Time, thorough bool) (checked, lost bool, err error) {
	was, err := rc.Store.Pull(ctx, rc.ID, p.Number)
	if err != nil {
		return false, false, err
	}
	written, err := rc.Store.CheckRuns(ctx, rc.ID, p.HeadSHA)
	settled := !slices.ContainsFunc(written, func(c store.CheckRun) bool { return !c.Completed })
	if err != nil || settled && p.UpdatedAt.Before(since) && was.Judged.Digest == digestOf(p) {
		return true, false, err
	}

	if checked, lost, err = rc.recoverHead(ctx, p, p.HeadSHA); err != nil || checked || !thorough {
		return checked, lost, err
	}
	heads, err := rc.formerHeads(ctx, p, was)
	for i := 0; err == nil && !checked && i < len(heads); i++ {
		checked, _, err = rc.recoverHead(ctx, p, heads[i])
	}
	return checked, false, err
}

// formerHeads returns the commits that a pull request may have had as its head, the likeliest first.
func (rc *repoClient) formerHeads(ctx context.Context, p github.Pull, was store.Pull) (heads []string, err error) {
	add := func(head string) {
		if head != "" && head != p.HeadSHA && !slices.Contains(heads, head) && len(heads) < mostFormerHeads {
			heads = append(heads, head)
		}
	}
	var activities []github.Activity
	if p.HeadRepositoryID == rc.ID {
		if activities, err = rc.api.Activities(ctx, p.HeadRef, p.CreatedAt.Add(-activitySlack)); err != nil {
			return nil, err
		}
	}
	for _, activity := range activities {
		add(activity.Before)
	}
	// The App cannot read a fork's activity log.
	if p.HeadRepositoryID != rc.ID && p.Open {
		commits, err := rc.commitsOf(ctx, p)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			add(commit.ID)
		}
	}
	add(was.Head)
	return heads, nil
}

// activitySlack allows for GitHub's times, which are whole seconds.
const activitySlack = time.Second

func (rc *repoClient) commitsOf(ctx context.Context, p github.Pull) ([]git.Commit, error) {
	rc, err := rc.open(ctx, rc.Repository)
	if err != nil {
		return nil, err
	}
	defer rc.close()
	tips, err := rc.fetch(ctx, []string{p.BaseRef}, []string{p.HeadSHA})
	if errors.Is(err, git.ErrNoBranch) || errors.Is(err, git.ErrNoCommit) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return rc.git.FirstParents(ctx, p.HeadSHA, tips[p.BaseRef], mostFormerHeads+1)
}

// recoverHead stores the memos on a commit whose runs the database lacks.
func (rc *repoClient) recoverHead(ctx context.Context, p github.Pull, head string) (checked, lost bool, err error) {
	shown, err := rc.api.CheckRuns(ctx, head, "", rc.App.ID())
	if errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrInvalid) {
		return false, false, nil // GitHub no longer has the commit
	}
	for _, check := range shown {
		for _, memo := range ledger.ReadMemos(check, p) {
			if memo.Number != p.Number {
				continue
			}
			if checked = true; memo.Run != nil {
				if _, err := rc.Store.Run(ctx, memo.Run.ID); err == nil {
					continue
				} else if !errors.Is(err, store.ErrNotFound) {
					return checked, lost, err
				}
				lost = true
			}
			if err := rc.recoverMemo(ctx, p, head, check.Name == report.RequiredCheck, memo); err != nil {
				return checked, lost, err
			}
		}
	}
	return checked, lost, err
}

func (rc *repoClient) recoverMemo(ctx context.Context, p github.Pull, head string, guarded bool, memo ledger.Memo) error {
	// The earlier attempts are listed, and the run itself is one more.
	if run := memo.Run; run != nil && guarded && run.Task != "" && run.Verdict != checks.Wait {
		memo.Attempts = append(memo.Attempts, ledger.AttemptMemo{
			Number: p.Number, Head: head, Task: run.Task, Verdict: run.Verdict, Author: p.Author.Login, Blameless: run.Blameless, At: run.At,
		})
	}
	return rc.Store.Atomically(ctx, func(db *store.Store) error {
		was, err := db.Pull(ctx, rc.ID, p.Number)
		err = errors.Join(err, db.SavePull(ctx, storedPull(rc.ID, p), ""), db.See(ctx, rc.ID, p.Number, memo.Seen...))
		for _, a := range memo.Attempts {
			err = errors.Join(err, db.SaveLostAttempt(ctx, store.Run{
				Repository: rc.ID, Number: a.Number, Head: a.Head, Task: a.Task, Verdict: a.Verdict, CreatedAt: a.At,
				Overview: store.Overview{Author: a.Author, Blameless: a.Blameless},
			}))
		}
		var woken []store.Subject
		if was.Open { // its check may be pending
			woken = append(woken, rc.Subject(store.Commit, was.Head))
		}
		if p.Open {
			woken = append(woken, rc.Subject(store.Commit, p.HeadSHA))
		} else if p.Merged {
			woken = append(woken, rc.Subject(store.Ledger, p.BaseRef))
		}
		if was.Comment.Digest != "" { // the comment may show a later verdict than the database knows
			was.Comment.Digest = ""
			err = errors.Join(err, db.SaveComment(ctx, was))
		}
		return errors.Join(err, db.DoubtCheckRuns(ctx, rc.ID, p.HeadSHA), db.Wake(ctx, store.Cause{}, woken...))
	})
}

// memosOf returns what a check run must carry for a pull request's history to survive a restore.
// Without conditions, nothing says what the author's words must not repeat, so only the usual secrets are masked.
func memosOf(h pull.History, conditions *checks.Conditions) []ledger.Memo {
	memo := ledger.Memo{Number: h.Number}
	// An author can make any number of claims and labels, in any words. A long list loses its end, so they come last.
	var fromAuthor pull.Sightings
	for _, s := range h.Seen {
		switch s.Kind {
		case pull.SawRequest, pull.SawWithdrawal, pull.SawRetraction:
		case pull.SawClaim, pull.SawLabel, pull.SawIssue:
			if conditions != nil {
				s.Value = conditions.Mask(s.Value)
			}
			fromAuthor = append(fromAuthor, s)
		default:
			memo.Seen = append(memo.Seen, s)
		}
	}
	if len(h.Seen.Of(pull.SawDraw)) == 0 { // the key of the draw is lost with the database
		memo.Seen = append(memo.Seen, pull.Sighting{Kind: pull.SawDraw, Value: strconv.FormatFloat(h.Draw, 'f', -1, 64), At: h.CreatedAt})
	}
	memo.Seen = append(memo.Seen, fromAuthor...)

	listed := map[[2]string]bool{}
	for _, a := range slices.Backward(h.Attempts) {
		if key := [2]string{a.Task, a.Head}; a.Counts() && !listed[key] {
			listed[key] = true
			memo.Attempts = append(memo.Attempts, ledger.AttemptMemo{
				Number: a.Number, Head: a.Head, Task: a.Task, Verdict: a.Verdict, Author: a.Author, Blameless: a.Blameless, At: a.CreatedAt.UTC(),
			})
		}
	}
	return []ledger.Memo{memo}
}
