package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"exitcheck/internal/github"
	"exitcheck/internal/report"
	"exitcheck/internal/store"
)

// A proposal is a pull request, or its entry in a merge queue, whose head is the commit in hand.
type proposal struct {
	pull  github.Pull
	group *store.MergeGroup
}

// Judge judges every proposal of a commit and publishes the worst verdict, since
// a check run belongs to a commit and not to a pull request. It returns when to look again.
func (s *Service) Judge(ctx context.Context, repository store.Repository, turn store.Turn) (time.Time, error) {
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
	postings, err := at.judgeAll(ctx, turn, proposals, watches)
	if err != nil {
		return time.Time{}, err
	}
	next, err := at.publish(ctx, sha, postings)
	if err != nil {
		return time.Time{}, err
	}
	for _, posting := range postings {
		next = soonest(next, posting.next)
	}
	return next, s.Store.Atomically(ctx, func(db *store.Store) error {
		err := watches.In(db).Commit(ctx)
		for _, posting := range postings {
			err = errors.Join(err, at.remember(ctx, db, turn.Cause, posting))
		}
		return err
	})
}

func (at *site) judgeAll(ctx context.Context, turn store.Turn, proposals []proposal, watches *store.Watches) ([]posting, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	branches, commits := []string{at.DefaultBranch}, []string{turn.Name}
	for _, p := range proposals {
		if p.group == nil {
			branches = append(branches, p.pull.BaseRef)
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

	var postings []posting
	for _, p := range proposals {
		j := &judgement{site: at, proposal: p, turn: turn, watches: watches, contract: found, head: turn.Name, branch: p.pull.BaseRef}
		if j.tip = tips[j.branch]; p.group != nil {
			j.branch, j.tip = p.group.Branch, p.group.Base
		}
		j.branchTip = tips[j.branch]
		posting, err := j.judge(ctx)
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
		live, err := at.readPull(ctx, was)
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
			if p.pull, err = at.readPull(ctx, store.Pull{Number: group.Number}); err != nil {
				return nil, err
			}
		}
		if p.pull.Open || group.Number == 0 {
			proposals = append(proposals, p)
		}
	}
	return proposals, nil
}

// readPull reads a pull request and stores its state. If it has a head that no delivery told of, that is woken.
func (at *site) readPull(ctx context.Context, was store.Pull) (github.Pull, error) {
	live, err := at.api.Pull(ctx, was.Number)
	if errors.Is(err, github.ErrNotFound) {
		// Either the pull request is gone for good, or the App has lost sight of the repository.
		var repository github.Repository
		if repository, err = at.api.Get(ctx); err == nil {
			was.Open = false
			return github.Pull{}, errors.Join(at.confirm(ctx, repository), at.Store.SavePull(ctx, was, ""))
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
		err := db.SavePull(ctx, storedPull(at.ID, live), "")
		if live.Open && was.Head != "" && live.HeadSHA != was.Head {
			err = errors.Join(err, db.Wake(ctx, store.Cause{Urgent: true}, at.Subject(store.Commit, live.HeadSHA), at.Subject(store.Commit, was.Head)))
		}
		return err
	})
}

// remember stores what came of a judgement, and wakes what depends on it.
func (at *site) remember(ctx context.Context, db *store.Store, cause store.Cause, p posting) error {
	if p.group != nil {
		return db.Tell(ctx, cause, at.Repository, store.VerdictTopic(p.group.SHA), store.Changed)
	}
	was, err := db.Pull(ctx, at.ID, p.pull.Number)
	if err != nil {
		return err
	}
	is := storedPull(at.ID, p.pull)
	is.Judged = store.Judged{Digest: digestOf(p.pull), Stamp: p.stamp, Tasks: p.tasks, Notice: p.notice()}
	if err := db.SaveJudged(ctx, is); err != nil {
		return err
	}
	notice := is.Judged.Notice
	if wanted := notice.Worthy || was.Comment != (store.PullComment{}); !wanted || notice.Body == was.Judged.Notice.Body && was.Comment.Digest != "" {
		return nil
	}
	return db.Wake(ctx, cause, at.Subject(store.Comment, strconv.Itoa(p.pull.Number)))
}

// ShowFault puts a lasting fault on a commit's check, in place of whatever it said. That is no
// verdict: the check is pending, and fails only once the fault has outlasted the time to wait.
func (s *Service) ShowFault(ctx context.Context, repository store.Repository, turn store.Turn, fault error) error {
	at, err := s.open(ctx, repository)
	if err != nil {
		return err
	}
	defer at.close()
	p := posting{name: requiredCheck, status: pending, summary: report.Summary{
		Title: "Exitcheck cannot judge this commit yet",
		Lead: []report.Text{
			report.Text("The cause: " + report.Code(fault.Error())),
			"This is no verdict on the change. Exitcheck keeps trying, and the Re-run button tries at once. If it lasts, tell whoever runs Exitcheck.",
		},
	}}
	if !turn.FailingSince.IsZero() && time.Since(turn.FailingSince) > s.EvidenceTimeout {
		p.status, p.summary.Title = failure, "Exitcheck cannot judge this commit"
	}
	// A fault's text often holds a port or a time, which is no reason to write it again.
	p.id = fmt.Sprintf("fault/%s/%s", p.status, shortDigest(digits.ReplaceAllString(fault.Error(), "")))
	_, err = at.publish(ctx, turn.Name, []posting{p})
	return err
}
