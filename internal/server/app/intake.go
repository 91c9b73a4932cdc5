package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/store"
	"exitcheck/webhook"
)

// Note stores what a delivery tells and wakes whatever it concerns, in one transaction. It never calls GitHub.
func (s *Service) Note(ctx context.Context, event webhook.Event) error {
	if event.InstallationID == 0 {
		return nil
	}
	n := note{Event: event, db: s.Store.WithPriority(), app: s.App.ID(), cause: store.Cause{Urgent: true, Delivery: event.Delivery}}
	n.repository = store.Repository{
		ID: event.Repository.ID, Installation: event.InstallationID,
		Owner: event.Repository.Owner, Name: event.Repository.Name, DefaultBranch: event.Repository.DefaultBranch,
	}
	switch event.Name {
	case "pull_request":
		return n.pullRequest(ctx)
	case "pull_request_review":
		return n.review(ctx)
	case "workflow_run":
		return n.workflowRun(ctx)
	case "check_run":
		return n.checkRun(ctx)
	case "check_suite":
		if event.Action == "rerequested" && event.CheckSuite.AppID == n.app {
			return n.rerun(ctx, event.CheckSuite.HeadSHA)
		}
	case "merge_group":
		return n.mergeGroup(ctx)
	case "push":
		return n.push(ctx)
	case "repository":
		return n.repositoryChanged(ctx)
	case "installation", "installation_repositories":
		s.App.Installation(event.InstallationID).ForgetToken()
		return n.installationChanged(ctx)
	}
	return nil
}

type note struct {
	webhook.Event
	db         *store.Store
	app        int64
	cause      store.Cause
	repository store.Repository
}

// record runs write, if any, and wakes the subjects, all or nothing.
func (n note) record(ctx context.Context, write func(*store.Store) error, subjects ...store.Subject) error {
	return n.db.Atomically(ctx, func(db *store.Store) error {
		// A late delivery may bear an old name or installation, so it introduces a repository but never moves one.
		known, err := db.Repository(ctx, n.repository.ID)
		switch {
		case errors.Is(err, store.ErrNotFound) || err == nil && !known.Installed:
			err = db.SaveRepository(ctx, n.repository)
			subjects = append(subjects, n.repository.Subject(store.Survey, ""))
			if known.ID != 0 { // the installation's list tells whether it is really back
				subjects = append(subjects, InstallationSubject(n.InstallationID))
			}
		case known.Installation != n.InstallationID:
			subjects = append(subjects, InstallationSubject(n.InstallationID))
		}
		if err == nil && write != nil {
			err = write(db)
		}
		if err != nil {
			return err
		}
		return db.Wake(ctx, n.cause, subjects...)
	})
}

func (n note) commit(sha string) store.Subject { return n.repository.Subject(store.Commit, sha) }

func (n note) pullRequest(ctx context.Context) error {
	p := n.Pull
	known, err := n.db.Pull(ctx, n.repository.ID, p.Number)
	if err != nil {
		return err
	}
	seen := pull.ShownIn(p.Body, p.Labels, p.Author.Login, p.UpdatedAt)
	var pusher string
	switch n.Action {
	case "synchronize":
		pusher = n.Sender.Login
		seen = append(seen, pull.Sighting{Kind: pull.SawPusher, Value: pusher, At: p.UpdatedAt})
	case "edited":
		if p.FormerBase == "" && !p.BodyEdited {
			return nil
		}
		seen = append(seen, pull.ShownIn(p.FormerBody, nil, p.Author.Login, p.UpdatedAt.Add(-time.Millisecond))...)
		if p.FormerBase != "" {
			seen = append(seen, pull.Sighting{Kind: pull.SawRetarget, Value: p.UpdatedAt.UTC().Format(time.RFC3339) + " " + p.FormerBase, At: p.UpdatedAt})
		}
	case "labeled", "unlabeled":
		seen = append(seen, pull.Sighting{Kind: pull.SawLabel, Value: p.Label, At: p.UpdatedAt})
	case "opened", "reopened", "closed":
	default:
		return nil
	}

	var subjects []store.Subject
	if !strings.HasSuffix(n.Action, "labeled") || n.labelMatters(ctx) {
		subjects = append(subjects, n.commit(p.HeadSHA))
	}
	if known.Head != "" && known.Head != p.HeadSHA {
		subjects = append(subjects, n.commit(known.Head)) // its check may be pending, or shared
	}
	if p.Merged {
		subjects = append(subjects, n.repository.Subject(store.Survey, ""), n.repository.Subject(store.Ledger, p.BaseRef))
	}
	// An edit or a label does not tell whether the pull request is open.
	open := n.Action != "closed" && (known.Open || known.Head == "" || slices.Contains([]string{"opened", "reopened", "synchronize"}, n.Action))
	return n.record(ctx, func(db *store.Store) error {
		return errors.Join(db.SavePull(ctx, n.storedPull(open), pusher), db.See(ctx, n.repository.ID, p.Number, seen...))
	}, subjects...)
}

// labelMatters reports whether a label could change a verdict. It can only make a contract apply that did not.
func (n note) labelMatters(ctx context.Context) bool {
	runs, err := n.db.RunsOfHead(ctx, n.repository.ID, n.Pull.HeadSHA)
	at := slices.IndexFunc(runs, func(run store.Run) bool { return run.Number == n.Pull.Number })
	return err != nil || at < 0 || runs[at].Gist.PartlyExcused
}

func (n note) storedPull(open bool) store.Pull {
	p := n.Pull
	return store.Pull{Repository: n.repository.ID, Number: p.Number, Head: p.HeadSHA, HeadRef: p.HeadRef, BaseRef: p.BaseRef, Open: open, UpdatedAt: p.UpdatedAt}
}

// review stores an approval with the commit and the text that it was given with: GitHub
// may move the one, and anyone with write access can edit the other.
func (n note) review(ctx context.Context) error {
	review := pull.Review{
		ID: n.Review.ID, By: checks.Account{Login: n.Review.User.Login, Bot: n.Review.User.Bot},
		State: pull.ReviewState(n.Review.State), Body: n.Review.Body, Commit: n.Review.CommitID, SubmittedAt: n.Review.SubmittedAt,
	}
	if review.State == pull.Commented {
		return nil
	}
	subjects, err := n.headsOf(ctx, n.Pull.Number, n.Pull.HeadSHA)
	if err != nil {
		return err
	}
	return n.record(ctx, func(db *store.Store) error {
		if n.Action != "submitted" || review.State != pull.Approved {
			return nil
		}
		return db.SaveApproval(ctx, n.repository.ID, n.Pull.Number, review.Approval(time.Now()))
	}, subjects...)
}

// headsOf returns the subjects for a pull request's head and its merge groups.
func (n note) headsOf(ctx context.Context, number int, head string) ([]store.Subject, error) {
	subjects := []store.Subject{n.commit(head)}
	groups, err := n.db.MergeGroups(ctx, n.repository.ID)
	for _, group := range groups {
		if group.Number == number {
			subjects = append(subjects, n.commit(group.SHA))
		}
	}
	return subjects, err
}

func (n note) workflowRun(ctx context.Context) error {
	run := n.WorkflowRun
	if slices.Contains([]string{"requested", "queued", "pending", "in_progress"}, run.Status) {
		return n.db.Tell(ctx, n.cause, n.repository, store.WorkflowTopic(run.HeadSHA, run.File), store.Started)
	}
	topics := []store.Topic{store.WorkflowTopic(run.HeadSHA, run.File), store.ActivityTopic(run.HeadSHA)}
	if branch, _ := pull.ParseMergeGroupRef("refs/heads/" + run.HeadBranch); branch != "" && run.Event == "merge_group" {
		topics = append(topics, store.BaselineTopic(branch, run.File))
	} else if run.Event == "push" {
		topics = append(topics, store.BaselineTopic(run.HeadBranch, run.File))
	}
	var failed error
	// It may be deleted before anything looks at it.
	if (run.Conclusion == "failure" || run.Conclusion == "timed_out") && slices.Contains([]string{"pull_request", "push", "merge_group"}, run.Event) {
		failed = n.db.SaveWorkflowRun(ctx, n.repository.ID, store.WorkflowRun{
			ID: run.ID, Attempt: run.Attempt, SHA: run.HeadSHA, Workflow: run.File, Event: run.Event,
			Branch: run.HeadBranch, HeadRepository: run.HeadRepositoryID, Conclusion: run.Conclusion, CreatedAt: run.CreatedAt,
		})
	}
	for _, topic := range topics {
		failed = errors.Join(failed, n.db.Tell(ctx, n.cause, n.repository, topic, store.Changed))
	}
	return failed
}

func (n note) checkRun(ctx context.Context) error {
	run := n.CheckRun
	switch {
	case run.AppID != n.app && run.Status != "completed":
		return n.db.Tell(ctx, n.cause, n.repository, store.CheckTopic(run.HeadSHA, run.Name), store.Started)
	case run.AppID != n.app:
		news := store.Changed
		if run.Conclusion == "success" {
			news = store.Succeeded
		}
		return errors.Join(
			n.db.Tell(ctx, n.cause, n.repository, store.ActivityTopic(run.HeadSHA), store.Changed),
			n.db.Tell(ctx, n.cause, n.repository, store.CheckTopic(run.HeadSHA, run.Name), news))
	case n.Action == "rerequested":
		return n.rerun(ctx, run.HeadSHA)
	case n.Action == "requested_action" && run.RequestedAction == approveButton:
		return n.button(ctx)
	}

	// A write that was given up on may land long afterwards, and the newest check run created is the one that counts.
	written, err := n.db.CheckRuns(ctx, n.repository.ID, run.HeadSHA)
	at := slices.IndexFunc(written, func(c store.CheckRun) bool {
		return c.Name == run.Name && run.ID > c.ID && (run.ExternalID != c.ExternalID || c.UnsureUntil.IsZero())
	})
	if at < 0 {
		return err
	}
	return n.record(ctx, func(db *store.Store) error { return db.DoubtCheckRuns(ctx, n.repository.ID, run.HeadSHA) }, n.commit(run.HeadSHA))
}

// rerun answers the Re-run button with a new check run, even if the verdict stands.
func (n note) rerun(ctx context.Context, sha string) error {
	return n.record(ctx, func(db *store.Store) error {
		return errors.Join(db.ForgetCheckRuns(ctx, n.repository.ID, sha), db.RetrySetAside(ctx, n.commit(sha)))
	}, n.commit(sha))
}

func (n note) button(ctx context.Context) error {
	run, err := n.db.Run(ctx, runIn(n.CheckRun.ExternalID))
	if errors.Is(err, store.ErrNotFound) || err == nil && run.Repository != n.repository.ID {
		return nil
	} else if err != nil {
		return err
	}
	return n.record(ctx, func(db *store.Store) error {
		return db.SaveApproval(ctx, run.Repository, run.Number, pull.Approval{
			ID: "button " + run.ID + " " + n.Sender.Login, Login: n.Sender.Login, Bot: n.Sender.Bot, Head: run.Head, Run: run.ID, At: time.Now(),
		})
	}, n.commit(run.Head))
}

func (n note) mergeGroup(ctx context.Context) error {
	g := n.MergeGroup
	_, number := pull.ParseMergeGroupRef(g.HeadRef) // without one, the group gets a check that says so
	return n.record(ctx, func(db *store.Store) error {
		return db.SaveMergeGroup(ctx, store.MergeGroup{
			Repository: n.repository.ID, SHA: g.HeadSHA, Number: number, Ref: g.HeadRef, Base: g.BaseSHA, Branch: g.BaseBranch, Alive: n.Action != "destroyed",
		})
	}, n.commit(g.HeadSHA))
}

func (n note) push(ctx context.Context) error {
	branch := n.Push.Branch
	if branch == "" {
		return nil
	}
	if err := n.pushToChain(ctx); err != nil || n.Push.Deleted {
		return err
	}
	known, err := n.db.Repository(ctx, n.repository.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	var subjects []store.Subject
	if branch == n.repository.DefaultBranch {
		subjects = append(subjects, n.repository.Subject(store.Survey, ""))
	}
	if known.Guards(branch) {
		subjects = append(subjects, n.repository.Subject(store.Ledger, branch), n.repository.Subject(store.Baseline, branch))
	}
	if len(subjects) > 0 {
		if err := n.record(ctx, nil, subjects...); err != nil {
			return err
		}
	}
	if n.Push.Forced {
		if err := n.db.Tell(ctx, n.cause, n.repository, store.RewindTopic(branch), store.Changed); err != nil {
			return err
		}
	}
	return n.db.Tell(ctx, n.cause, n.repository, store.BranchTopic(branch), store.Changed)
}

// pushToChain keeps a force push or a deletion, which may be undone before the branch is looked at.
func (n note) pushToChain(ctx context.Context) error {
	last, err := n.db.LastCheckpoint(ctx, n.repository.ID, n.Push.Branch)
	if err != nil || last.Sequence == 0 {
		return err
	}
	rewrite := store.Rewrite{Source: store.FromDelivery, ID: n.Delivery, Branch: n.Push.Branch, OldTip: n.Push.Before, Pusher: n.Sender.Login, At: time.Now()}
	if !n.Push.Deleted {
		rewrite.NewTip = n.Push.After
	}
	return n.record(ctx, func(db *store.Store) (err error) {
		if existed := strings.Trim(n.Push.Before, "0") != ""; existed && (n.Push.Forced || n.Push.Deleted) {
			_, err = db.SaveRewrite(ctx, n.repository.ID, rewrite)
		}
		return err
	}, n.repository.Subject(store.Ledger, n.Push.Branch))
}

func (n note) repositoryChanged(ctx context.Context) error {
	if !slices.Contains([]string{"renamed", "transferred", "edited", "deleted", "archived", "unarchived"}, n.Action) {
		return nil
	}
	return n.db.Atomically(ctx, func(db *store.Store) error {
		var err error
		if n.Action == "deleted" {
			err = db.SaveRemoved(ctx, n.InstallationID, n.repository.ID)
			if n.repository.Name == organisationRepository {
				err = errors.Join(err, db.SaveSetting(ctx, organisationSetting(n.repository.Owner), ""))
			}
		}
		return errors.Join(err, db.Wake(ctx, n.cause, InstallationSubject(n.InstallationID)))
	})
}

// installationChanged closes removed repositories to strangers at once, even if GitHub's API does not answer.
func (n note) installationChanged(ctx context.Context) error {
	var removed []int64
	for _, repository := range n.Installation.Removed {
		removed = append(removed, repository.ID)
	}
	return n.db.Atomically(ctx, func(db *store.Store) error {
		var err error
		if n.Action == "deleted" || n.Action == "suspend" {
			err = db.SaveCovered(ctx, n.InstallationID, nil)
		} else {
			err = db.SaveRemoved(ctx, n.InstallationID, removed...)
		}
		// It may have granted what was lacking.
		return errors.Join(err, db.Wake(ctx, n.cause, InstallationSubject(n.InstallationID)), db.RetryNow(ctx, n.InstallationID))
	})
}
