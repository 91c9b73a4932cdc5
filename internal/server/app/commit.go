package app

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// A proposal is a pull request, or its entry in a merge queue, whose head is the commit in hand.
type proposal struct {
	pull  github.Pull
	group *store.MergeGroup

	head, base        string // the commits to merge
	branch, branchTip string // the target; its tip is not the base of a merge group that has others ahead
}

// Judge judges every proposal of a commit and publishes the worst verdict, since
// a check run belongs to a commit and not to a pull request. It returns when to look again.
func (s *Service) Judge(ctx context.Context, repository store.Repository, turn store.Lease) (time.Time, error) {
	at, err := s.open(ctx, repository)
	if err != nil {
		return time.Time{}, err
	}
	defer at.close()
	sha, watches := turn.Name, s.Store.Watches(turn.Subject)

	proposals, err := at.proposalsOf(ctx, sha)
	if err != nil {
		return time.Time{}, err
	}
	known, err := at.readChecks(ctx, sha)
	if err != nil {
		return time.Time{}, err
	}
	postings, err := at.judgeAll(ctx, turn, proposals, watches)
	if err != nil {
		return time.Time{}, err
	}
	next, err := at.publish(ctx, known, postings)
	if err != nil {
		return time.Time{}, err
	}
	for _, posting := range postings {
		next = soonest(next, posting.next)
		if turn.Urgent && posting.lacksReports() {
			next = soonest(next, time.Now().Add(pull.FirstPoll))
		}
	}
	return next, s.Store.Atomically(ctx, func(db *store.Store) error {
		err := watches.In(db).Commit(ctx)
		for _, posting := range postings {
			err = errors.Join(err, at.remember(ctx, db, turn.Cause, posting))
		}
		return err
	})
}

// lacksReports reports whether a workflow run gave no reports. GitHub may list its artifacts late, and tells nobody.
func (p posting) lacksReports() bool {
	return p.run != nil && slices.ContainsFunc(p.run.Projection.Evidence, func(r checks.Receipt) bool { return r.Head.Run != 0 && len(r.Head.Files) == 0 })
}

func (at *site) judgeAll(ctx context.Context, turn store.Lease, proposals []proposal, watches *store.Watches) ([]posting, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	branches, commits := []string{at.DefaultBranch}, []string{turn.Name}
	for _, p := range proposals {
		if p.group == nil {
			branches = append(branches, p.pull.BaseRef)
			if err := watches.Add(ctx, store.RewindTopic(p.pull.BaseRef)); err != nil {
				return nil, err
			}
		} else if p.group.Number != 0 {
			branches, commits = append(branches, p.group.Branch), append(commits, p.group.Base, p.pull.HeadSHA)
		}
	}
	branches = slices.Compact(slices.Sorted(slices.Values(branches)))
	tips, err := at.fetch(ctx, branches, commits)
	if err != nil {
		return nil, err
	}
	found, err := at.contractAt(ctx, tips[at.DefaultBranch])
	if err != nil {
		return nil, err
	}

	if found.Absent() {
		at.git.StayLight()
	}

	var postings []posting
	for _, p := range proposals {
		p.head, p.branch, p.base = turn.Name, p.pull.BaseRef, tips[p.pull.BaseRef]
		if p.group != nil {
			p.branch, p.base = p.group.Branch, p.group.Base
		}
		p.branchTip = tips[p.branch]
		posting, err := at.judge(ctx, turn, p, found, watches)
		if err != nil {
			return nil, err
		}
		postings = append(postings, posting)
	}
	return postings, nil
}

// errBehind ends a turn in which GitHub's API was older than its own delivery.
var errBehind = errors.New("GitHub does not show the pull request's latest state yet")

// proposalsOf asks GitHub about the pull requests that may have the head now.
func (at *site) proposalsOf(ctx context.Context, sha string) ([]proposal, error) {
	known, err := at.Store.PullsWithHead(ctx, at.ID, sha)
	if err != nil {
		return nil, err
	}
	groups, err := at.Store.MergeGroups(ctx, at.ID)
	if err != nil {
		return nil, err
	}

	var proposals []proposal
	for _, was := range known {
		live, err := at.readPull(ctx, sha, was)
		if err != nil {
			return nil, err
		}
		if live.Open && live.HeadSHA == sha {
			proposals = append(proposals, proposal{pull: live})
		}
	}
	for _, group := range groups {
		if group.SHA != sha {
			continue
		}
		p := proposal{group: &group}
		if group.Number != 0 {
			was, err := at.Store.Pull(ctx, at.ID, group.Number)
			if was.Number = group.Number; err == nil {
				p.pull, err = at.readPull(ctx, sha, was)
			}
			if err != nil {
				return nil, err
			}
		}
		if p.pull.Open || group.Number == 0 {
			proposals = append(proposals, p)
		}
	}
	return proposals, nil
}

// readPull reads a pull request and stores its state. What no delivery told of wakes its heads, but for the one in hand.
func (at *site) readPull(ctx context.Context, inHand string, was store.Pull) (github.Pull, error) {
	live, err := at.api.Pull(ctx, was.Number)
	if errors.Is(err, github.ErrNotFound) {
		// Either the pull request is gone for good, or the App has lost sight of the repository.
		var repository github.Repository
		if repository, err = at.api.Get(ctx); err == nil {
			if err = at.confirm(ctx, repository); err == nil && was.Open {
				was.Open = false
				err = at.Store.SavePull(ctx, was, "")
			}
			return github.Pull{}, err
		}
	}
	if err != nil {
		return live, err
	}
	if err := at.confirm(ctx, live.Repository); err != nil {
		return live, err
	}
	differs := live.HeadSHA != was.Head || live.BaseRef != was.BaseRef || live.Open != was.Open
	if differs && live.UpdatedAt.Before(was.UpdatedAt) {
		return live, errBehind
	}
	if !differs && live.UpdatedAt.Equal(was.UpdatedAt) {
		return live, nil
	}
	return live, at.Store.Atomically(ctx, func(db *store.Store) error {
		var woken []store.Subject
		for _, head := range []string{live.HeadSHA, was.Head} {
			if differs && head != "" && head != inHand {
				woken = append(woken, at.Subject(store.Commit, head))
			}
		}
		if live.Merged && was.Open {
			woken = append(woken, at.Subject(store.Ledger, live.BaseRef))
		}
		return errors.Join(db.SavePull(ctx, storedPull(at.ID, live), ""), db.Wake(ctx, store.Cause{Urgent: true}, woken...))
	})
}

// remember stores what came of a judgement, and wakes what depends on it.
func (at *site) remember(ctx context.Context, db *store.Store, cause store.Cause, p posting) error {
	if p.run != nil {
		for _, receipt := range p.run.Projection.Evidence {
			if err := errors.Join(db.RestOn(ctx, at.ID, p.pull.Number, receipt.Head.Run), db.RestOn(ctx, at.ID, p.pull.Number, receipt.Baseline.Run)); err != nil {
				return err
			}
		}
	}
	if p.group != nil {
		return db.Tell(ctx, cause, at.Repository, store.VerdictTopic(p.group.SHA), store.Changed)
	}
	judged := storedPull(at.ID, p.pull)
	judged.Judged = store.Judged{Digest: digestOf(p.pull), Stamp: p.stamp, Tasks: p.tasks, Notice: p.notice(), BaseTip: p.base, HeadRepository: p.pull.HeadRepositoryID}
	if err := db.SaveJudged(ctx, judged); err != nil {
		return err
	}
	is, err := db.Pull(ctx, at.ID, p.pull.Number)
	if err != nil || !commentIsDue(is) {
		return err
	}
	return db.Wake(ctx, cause, at.Subject(store.Comment, strconv.Itoa(p.pull.Number)))
}
