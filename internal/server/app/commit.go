package app

import (
	"cmp"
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

// A proposal is a pull request, or its entry in a merge queue, whose head is the commit being judged.
type proposal struct {
	pull  github.Pull
	group *store.MergeGroup

	head, base        string // the commits to merge
	branch, branchTip string // the target; its tip is not the base of a merge group that has others ahead, or of an upper layer of a stack
}

func (p proposal) isUpperLayer() bool { return p.group == nil && p.pull.StackedOn != "" }

// mergesInto returns the branch that a pull request's own change is measured from.
func (p proposal) mergesInto() string { return cmp.Or(p.pull.StackedOn, p.pull.BaseRef) }

// Judge judges every proposal of a commit and publishes the worst verdict, since
// a check run belongs to a commit and not to a pull request. It returns when to run again.
func (s *Service) Judge(ctx context.Context, repository store.Repository, turn store.Lease) (time.Time, error) {
	rc, err := s.open(ctx, repository)
	if err != nil {
		return time.Time{}, err
	}
	defer rc.close()
	sha, watches := turn.Name, s.Store.Watches(turn.Subject)

	proposals, err := rc.proposalsOf(ctx, sha)
	if err != nil {
		return time.Time{}, err
	}
	known, err := rc.readChecks(ctx, sha)
	if err != nil {
		return time.Time{}, err
	}
	results, err := rc.judgeAll(ctx, turn, proposals, watches)
	if err != nil {
		return time.Time{}, err
	}
	next, err := rc.publish(ctx, known, results)
	if err != nil {
		return time.Time{}, err
	}
	for _, result := range results {
		next = soonest(next, result.next)
		if turn.Urgent && result.lacksReports() {
			next = soonest(next, time.Now().Add(pull.FirstPoll))
		}
	}
	return next, s.Store.Atomically(ctx, func(db *store.Store) error {
		err := watches.In(db).Commit(ctx)
		for _, result := range results {
			err = errors.Join(err, rc.saveResult(ctx, db, turn.Cause, result))
		}
		return err
	})
}

// lacksReports reports whether a workflow run gave no reports. GitHub may list its artifacts late, and tells nobody.
func (p checkResult) lacksReports() bool {
	return p.run != nil && slices.ContainsFunc(p.run.Projection.Evidence, func(r checks.Receipt) bool { return r.Head.Run != 0 && len(r.Head.Files) == 0 })
}

func (rc *repoClient) judgeAll(ctx context.Context, turn store.Lease, proposals []proposal, watches *store.Watches) ([]checkResult, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	branches, commits := []string{rc.DefaultBranch}, []string{turn.Name}
	for _, p := range proposals {
		if p.group == nil {
			branches = append(branches, p.pull.BaseRef, p.mergesInto())
			topic := store.RewindTopic(p.pull.BaseRef)
			if p.isUpperLayer() {
				watches.Keep(topic, false)
				topic = store.BranchTopic(p.pull.StackedOn)
			}
			if err := watches.Add(ctx, topic); err != nil {
				return nil, err
			}
		} else if p.group.Number != 0 {
			branches, commits = append(branches, p.group.Branch), append(commits, p.group.Base, p.pull.HeadSHA)
		}
	}
	branches = slices.Compact(slices.Sorted(slices.Values(branches)))
	tips, err := rc.fetch(ctx, branches, commits)
	if err != nil {
		return nil, err
	}
	found, err := rc.contractAt(ctx, tips[rc.DefaultBranch])
	if err != nil {
		return nil, err
	}

	if found.Absent() {
		rc.git.StayLight()
	}

	var results []checkResult
	for _, p := range proposals {
		p.head, p.branch, p.base = turn.Name, p.pull.BaseRef, tips[p.mergesInto()]
		if p.group != nil {
			p.branch, p.base = p.group.Branch, p.group.Base
		}
		p.branchTip = tips[p.branch]
		result, err := rc.judge(ctx, turn, p, found, watches)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// errBehind ends a turn in which GitHub's API was older than its own delivery.
var errBehind = errors.New("GitHub does not show the pull request's latest state yet")

// proposalsOf asks GitHub about the pull requests that may have the head now.
func (rc *repoClient) proposalsOf(ctx context.Context, sha string) ([]proposal, error) {
	known, err := rc.Store.PullsWithHead(ctx, rc.ID, sha)
	if err != nil {
		return nil, err
	}
	groups, err := rc.Store.MergeGroups(ctx, rc.ID)
	if err != nil {
		return nil, err
	}

	var proposals []proposal
	for _, was := range known {
		live, err := rc.readPull(ctx, sha, was)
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
			was, err := rc.Store.Pull(ctx, rc.ID, group.Number)
			if was.Number = group.Number; err == nil {
				p.pull, err = rc.readPull(ctx, sha, was)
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

// readPull reads a pull request and stores its state. If a delivery was missed, it wakes the heads other than the one being judged.
func (rc *repoClient) readPull(ctx context.Context, judging string, was store.Pull) (github.Pull, error) {
	live, err := rc.api.PullToJudge(ctx, was.Number)
	if errors.Is(err, github.ErrNotFound) {
		// Either the pull request is gone for good, or the App has lost sight of the repository.
		var repository github.Repository
		if repository, err = rc.api.Get(ctx); err == nil {
			if err = rc.checkIdentity(ctx, repository); err == nil && was.Open {
				was.Open = false
				err = rc.Store.SavePull(ctx, was, "")
			}
			return github.Pull{}, err
		}
	}
	if err != nil {
		return live, err
	}
	if err := rc.checkIdentity(ctx, live.Repository); err != nil {
		return live, err
	}
	differs := live.HeadSHA != was.Head || live.BaseRef != was.BaseRef || live.Open != was.Open
	if differs && live.UpdatedAt.Before(was.UpdatedAt) {
		return live, errBehind
	}
	if !differs && live.UpdatedAt.Equal(was.UpdatedAt) {
		return live, nil
	}
	return live, rc.Store.Atomically(ctx, func(db *store.Store) error {
		var woken []store.Subject
		for _, head := range []string{live.HeadSHA, was.Head} {
			if differs && head != "" && head != judging {
				woken = append(woken, rc.Subject(store.Commit, head))
			}
		}
		if live.Merged && was.Open {
			woken = append(woken, rc.Subject(store.Ledger, live.BaseRef))
		}
		return errors.Join(db.SavePull(ctx, storedPull(rc.ID, live), ""), db.Wake(ctx, store.Cause{Urgent: true}, woken...))
	})
}

// saveResult stores what came of a judgement, and wakes what depends on it.
func (rc *repoClient) saveResult(ctx context.Context, db *store.Store, cause store.Cause, p checkResult) error {
	if p.run != nil {
		for _, receipt := range p.run.Projection.Evidence {
			if err := errors.Join(db.KeepEvidence(ctx, rc.ID, p.pull.Number, receipt.Head.Run), db.KeepEvidence(ctx, rc.ID, p.pull.Number, receipt.Baseline.Run)); err != nil {
				return err
			}
		}
	}
	if p.group != nil {
		return db.WakeWatchers(ctx, cause, rc.Repository, store.VerdictTopic(p.group.SHA), store.Changed)
	}
	if err := db.WakeWatchers(ctx, cause, rc.Repository, store.LayerTopic(p.pull.Number), store.Changed); err != nil {
		return err
	}
	judged := storedPull(rc.ID, p.pull)
	judged.Judged = store.Judged{Digest: digestOf(p.pull), Stamp: p.stamp, Tasks: p.tasks, Notice: p.notice(), BaseTip: p.branchTip, HeadRepository: p.pull.HeadRepositoryID}
	if err := db.SaveJudged(ctx, judged); err != nil {
		return err
	}
	is, err := db.Pull(ctx, rc.ID, p.pull.Number)
	if err != nil {
		return err
	}
	if seen, err := db.Sightings(ctx, rc.ID, p.pull.Number); err != nil || !commentIsDue(is) && !reviewIsDue(is, seen) {
		return err
	}
	return db.Wake(ctx, cause, rc.Subject(store.Comment, strconv.Itoa(p.pull.Number)))
}
