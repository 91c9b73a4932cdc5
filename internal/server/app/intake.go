package app

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
	"exitcheck/webhook"
)

// Receive stores what a delivery tells and wakes whatever it concerns, in one transaction. It never calls GitHub.
func (s *Service) Receive(ctx context.Context, event webhook.Event) error {
	if event.InstallationID == 0 {
		return nil
	}
	d := delivery{Event: event, db: s.Store.WithPriority(), app: s.App.ID(), cause: store.Cause{Urgent: true, Delivery: event.Delivery}}
	d.repository = store.Repository{
		ID: event.Repository.ID, Installation: event.InstallationID,
		Owner: event.Repository.Owner, Name: event.Repository.Name, DefaultBranch: event.Repository.DefaultBranch,
	}
	switch event.Name {
	case "pull_request":
		return d.pullRequest(ctx)
	case "pull_request_review":
		return d.review(ctx)
	case "issues":
		return d.issue(ctx)
	case "workflow_run":
		return d.workflowRun(ctx)
	case "check_run":
		return d.checkRun(ctx)
	case "check_suite":
		if event.Action == "rerequested" && event.CheckSuite.AppID == d.app {
			return d.rerun(ctx, event.CheckSuite.HeadSHA)
		}
	case "status":
		return d.status(ctx)
	case "merge_group":
		return d.mergeGroup(ctx)
	case "push":
		return d.push(ctx)
	case "repository":
		return d.repositoryChanged(ctx)
	case "installation", "installation_repositories":
		s.App.Installation(event.InstallationID).ForgetToken()
		return d.installationChanged(ctx)
	}
	return nil
}

// A delivery is one webhook event that is being stored.
type delivery struct {
	webhook.Event
	db         *store.Store
	app        int64
	cause      store.Cause
	repository store.Repository
}

// record runs write, if any, and wakes the subjects, all or nothing.
func (d delivery) record(ctx context.Context, write func(*store.Store) error, subjects ...store.Subject) error {
	return d.db.Atomically(ctx, func(db *store.Store) error {
		// A late delivery may bear an old name or installation, so it introduces a repository but never moves one.
		known, err := db.Repository(ctx, d.repository.ID)
		switch {
		case errors.Is(err, store.ErrNotFound) || err == nil && !known.Installed:
			err = db.SaveRepository(ctx, d.repository)
			subjects = append(subjects, d.repository.Subject(store.Survey, ""))
			if known.ID != 0 { // the installation's list tells whether it is really back
				subjects = append(subjects, InstallationSubject(d.InstallationID))
			}
		case known.Installation != d.InstallationID:
			subjects = append(subjects, InstallationSubject(d.InstallationID))
		}
		if err == nil && write != nil {
			err = write(db)
		}
		if err != nil {
			return err
		}
		return db.Wake(ctx, d.cause, subjects...)
	})
}

func (d delivery) commit(sha string) store.Subject { return d.repository.Subject(store.Commit, sha) }

func (d delivery) pullRequest(ctx context.Context) error {
	p := d.Pull
	known, err := d.db.Pull(ctx, d.repository.ID, p.Number)
	if err != nil {
		return err
	}
	seen := pull.ShownIn(d.repository.FullName(), p.Body, p.Labels, p.Author.Login, p.UpdatedAt)
	var pusher string
	switch d.Action {
	case "synchronize":
		pusher = d.Sender.Login
		seen = append(seen, pull.Sighting{Kind: pull.SawPusher, Value: pusher, At: p.UpdatedAt})
	case "edited":
		if p.FormerBase == "" && !p.BodyEdited {
			return nil
		}
		seen = append(seen, pull.ShownIn(d.repository.FullName(), p.FormerBody, nil, p.Author.Login, p.UpdatedAt.Add(-time.Millisecond))...)
		if p.FormerBase != "" {
			seen = append(seen, pull.Sighting{Kind: pull.SawRetarget, Value: p.UpdatedAt.UTC().Format(time.RFC3339) + " " + p.FormerBase, At: p.UpdatedAt})
		}
	case "labeled", "unlabeled":
		seen = append(seen, pull.Sighting{Kind: pull.SawLabel, Value: p.Label, At: p.UpdatedAt})
	case "opened", "reopened", "closed", "stacked":
	default:
		if leftStack := known.Head != "" && known.BaseRef != p.BaseRef; !leftStack && !d.draftMatters(ctx) {
			return nil
		}
	}

	var subjects []store.Subject
	if !strings.HasSuffix(d.Action, "labeled") || d.labelMatters(ctx) {
		subjects = append(subjects, d.commit(p.HeadSHA))
	}
	if known.Head != "" && known.Head != p.HeadSHA {
		subjects = append(subjects, d.commit(known.Head)) // its check may be pending, or shared
	}
	if approved := known.Judged.Notice.Approves; approved != "" && approved != p.HeadSHA {
		subjects = append(subjects, d.repository.Subject(store.Comment, strconv.Itoa(p.Number))) // the approval goes before the new head is judged
	}
	if p.Merged {
		subjects = append(subjects, d.repository.Subject(store.Survey, ""), d.repository.Subject(store.Ledger, p.BaseRef))
	}
	// An edit or a label does not tell whether the pull request is open.
	open := d.Action != "closed" && (known.Open || known.Head == "" || slices.Contains([]string{"opened", "reopened", "synchronize"}, d.Action))
	return d.record(ctx, func(db *store.Store) error {
		return errors.Join(db.SavePull(ctx, d.storedPull(open), pusher), db.See(ctx, d.repository.ID, p.Number, seen...))
	}, subjects...)
}

// labelMatters reports whether a label could change a verdict. It can only make a contract apply that did not.
func (d delivery) labelMatters(ctx context.Context) bool {
	run, err := d.lastRun(ctx)
	return err != nil || run.ID == "" || run.Overview.PartlyExcused
}

// draftMatters reports whether an accepted pull request has become a draft, or ready. The App's approval depends on that.
func (d delivery) draftMatters(ctx context.Context) bool {
	if d.Action != "ready_for_review" && d.Action != "converted_to_draft" {
		return false
	}
	run, err := d.lastRun(ctx)
	return err != nil || run.Verdict == checks.Accept
}

// lastRun returns the newest run on the pull request's head, if there is one.
func (d delivery) lastRun(ctx context.Context) (store.Run, error) {
	runs, err := d.db.RunsOfHead(ctx, d.repository.ID, d.Pull.HeadSHA)
	if at := slices.IndexFunc(runs, func(run store.Run) bool { return run.Number == d.Pull.Number }); at >= 0 {
		return runs[at], err
	}
	return store.Run{}, err
}

func (d delivery) storedPull(open bool) store.Pull {
	p := d.Pull
	return store.Pull{Repository: d.repository.ID, Number: p.Number, Head: p.HeadSHA, HeadRef: p.HeadRef, BaseRef: p.BaseRef, Open: open, UpdatedAt: p.UpdatedAt}
}

// review stores an approval with the commit and the text that it was given with: GitHub
// may move the one, and anyone with write access can edit the other.
func (d delivery) review(ctx context.Context) error {
	review := pull.Review{
		ID: d.Review.ID, By: checks.Account{Login: d.Review.User.Login, Bot: d.Review.User.Bot},
		State: pull.ReviewState(d.Review.State), Body: d.Review.Body, Commit: d.Review.CommitID, SubmittedAt: d.Review.SubmittedAt,
	}
	if review.State == pull.Commented || isOwnReview(review.By.Bot, review.Body) && d.Sender.Bot {
		return nil
	}
	subjects, err := d.headsOf(ctx, d.Pull.Number, d.Pull.HeadSHA)
	if err != nil {
		return err
	}
	return d.record(ctx, func(db *store.Store) error {
		if d.Action != "submitted" || review.State != pull.Approved {
			return db.See(ctx, d.repository.ID, d.Pull.Number, review.Withdrawal(time.Now())...)
		}
		return db.SaveApproval(ctx, d.repository.ID, d.Pull.Number, review.Approval(time.Now()))
	}, subjects...)
}

// issue wakes the pull requests that name an issue, and has a block looked at when a person writes one.
func (d delivery) issue(ctx context.Context) error {
	i := d.Issue
	if (d.Action == "opened" || d.Action == "edited") && !d.Sender.Bot && strings.Contains(strings.ToLower(i.Body+i.FormerBody), "exitcheck") {
		if err := d.record(ctx, nil, d.repository.Subject(store.Issue, strconv.Itoa(i.Number))); err != nil {
			return err
		}
	}
	return d.db.WakeWatchers(ctx, d.cause, d.repository, store.IssueTopic(i.Number), store.Changed)
}

// headsOf returns the subjects for a pull request's head and its merge groups.
func (d delivery) headsOf(ctx context.Context, number int, head string) ([]store.Subject, error) {
	subjects := []store.Subject{d.commit(head)}
	groups, err := d.db.MergeGroups(ctx, d.repository.ID)
	for _, group := range groups {
		if group.Number == number {
			subjects = append(subjects, d.commit(group.SHA))
		}
	}
	return subjects, err
}

func (d delivery) workflowRun(ctx context.Context) error {
	run := d.WorkflowRun
	if slices.Contains([]string{"requested", "queued", "pending", "in_progress"}, run.Status) {
		return d.db.WakeWatchers(ctx, d.cause, d.repository, store.WorkflowTopic(run.HeadSHA, run.File), store.Started)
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
		failed = d.db.SaveWorkflowRun(ctx, d.repository.ID, store.WorkflowRun{
			ID: run.ID, Attempt: run.Attempt, SHA: run.HeadSHA, Workflow: run.File, Event: run.Event,
			Branch: run.HeadBranch, HeadRepository: run.HeadRepositoryID, Conclusion: run.Conclusion, CreatedAt: run.CreatedAt,
		})
	}
	for _, topic := range topics {
		failed = errors.Join(failed, d.db.WakeWatchers(ctx, d.cause, d.repository, topic, store.Changed))
	}
	return failed
}

func (d delivery) checkRun(ctx context.Context) error {
	run := d.CheckRun
	switch {
	case run.AppID != d.app && run.Status != "completed":
		return d.db.WakeWatchers(ctx, d.cause, d.repository, store.CheckTopic(run.HeadSHA, run.Name), store.Started)
	case run.AppID != d.app:
		news := store.Changed
		if run.Conclusion == "success" {
			news = store.Succeeded
		}
		return errors.Join(
			d.db.WakeWatchers(ctx, d.cause, d.repository, store.ActivityTopic(run.HeadSHA), store.Changed),
			d.db.WakeWatchers(ctx, d.cause, d.repository, store.CheckTopic(run.HeadSHA, run.Name), news))
	case d.Action == "rerequested":
		return d.rerun(ctx, run.HeadSHA)
	case d.Action == "requested_action" && run.RequestedAction == approveButton:
		return d.button(ctx)
	}

	// A write that was given up on may land long afterwards, and the newest check run created is the one that counts.
	written, err := d.db.CheckRuns(ctx, d.repository.ID, run.HeadSHA)
	at := slices.IndexFunc(written, func(c store.CheckRun) bool {
		return c.Name == run.Name && run.ID > c.ID && (run.ExternalID != c.ExternalID || c.UnsureUntil.IsZero())
	})
	if at < 0 {
		return err
	}
	return d.record(ctx, func(db *store.Store) error { return db.DoubtCheckRuns(ctx, d.repository.ID, run.HeadSHA) }, d.commit(run.HeadSHA))
}

func (d delivery) status(ctx context.Context) error {
	news := store.Changed
	if d.Status.State == "pending" {
		news = store.Started
	}
	return d.db.WakeWatchers(ctx, d.cause, d.repository, store.StatusTopic(d.Status.SHA, d.Status.Context), news)
}

// rerun answers the Re-run button with a new check run, even if the verdict stands.
func (d delivery) rerun(ctx context.Context, sha string) error {
	return d.record(ctx, func(db *store.Store) error {
		return errors.Join(db.ForgetCheckRuns(ctx, d.repository.ID, sha), db.RetrySetAside(ctx, d.commit(sha)))
	}, d.commit(sha))
}

func (d delivery) button(ctx context.Context) error {
	run, err := d.db.Run(ctx, ledger.ParseExternalID(d.CheckRun.ExternalID).Run)
	if errors.Is(err, store.ErrNotFound) || err == nil && run.Repository != d.repository.ID {
		return nil
	} else if err != nil {
		return err
	}
	return d.record(ctx, func(db *store.Store) error {
		return db.SaveApproval(ctx, run.Repository, run.Number, pull.Approval{
			ID: "button " + run.ID + " " + d.Sender.Login, Login: d.Sender.Login, Bot: d.Sender.Bot, Head: run.Head, Run: run.ID, At: time.Now(),
		})
	}, d.commit(run.Head))
}

func (d delivery) mergeGroup(ctx context.Context) error {
	g := d.MergeGroup
	_, number := pull.ParseMergeGroupRef(g.HeadRef) // without one, the group gets a check that says so
	return d.record(ctx, func(db *store.Store) error {
		return db.SaveMergeGroup(ctx, store.MergeGroup{
			Repository: d.repository.ID, SHA: g.HeadSHA, Number: number, Ref: g.HeadRef, Base: g.BaseSHA, Branch: g.BaseBranch, Alive: d.Action != "destroyed",
		})
	}, d.commit(g.HeadSHA))
}

func (d delivery) push(ctx context.Context) error {
	branch := d.Push.Branch
	if branch == "" {
		return nil
	}
	if err := d.pushToChain(ctx); err != nil || d.Push.Deleted {
		return err
	}
	known, err := d.db.Repository(ctx, d.repository.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	var subjects []store.Subject
	if branch == d.repository.DefaultBranch {
		subjects = append(subjects, d.repository.Subject(store.Survey, ""))
	}
	if known.Guards(branch) {
		subjects = append(subjects, d.repository.Subject(store.Ledger, branch), d.repository.Subject(store.Baseline, branch))
	}
	if len(subjects) > 0 {
		if err := d.record(ctx, nil, subjects...); err != nil {
			return err
		}
	}
	if d.Push.Forced {
		if err := d.db.WakeWatchers(ctx, d.cause, d.repository, store.RewindTopic(branch), store.Changed); err != nil {
			return err
		}
	}
	return d.db.WakeWatchers(ctx, d.cause, d.repository, store.BranchTopic(branch), store.Changed)
}

// pushToChain keeps a force push or a deletion, which may be undone before the branch is looked at.
func (d delivery) pushToChain(ctx context.Context) error {
	last, err := d.db.LastCheckpoint(ctx, d.repository.ID, d.Push.Branch)
	if err != nil || last.Sequence == 0 {
		return err
	}
	rewrite := store.Rewrite{Source: store.FromDelivery, ID: d.Delivery, Branch: d.Push.Branch, OldTip: d.Push.Before, Pusher: d.Sender.Login, At: time.Now()}
	if !d.Push.Deleted {
		rewrite.NewTip = d.Push.After
	}
	return d.record(ctx, func(db *store.Store) (err error) {
		if existed := strings.Trim(d.Push.Before, "0") != ""; existed && (d.Push.Forced || d.Push.Deleted) {
			_, err = db.SaveRewrite(ctx, d.repository.ID, rewrite)
		}
		return err
	}, d.repository.Subject(store.Ledger, d.Push.Branch))
}

func (d delivery) repositoryChanged(ctx context.Context) error {
	if !slices.Contains([]string{"renamed", "transferred", "edited", "deleted", "archived", "unarchived"}, d.Action) {
		return nil
	}
	return d.db.Atomically(ctx, func(db *store.Store) error {
		var err error
		if d.Action == "deleted" {
			err = db.SaveRemoved(ctx, d.InstallationID, d.repository.ID)
			if d.repository.Name == organisationRepository {
				err = errors.Join(err, db.SaveSetting(ctx, organisationSetting(d.repository.Owner), ""))
			}
		}
		return errors.Join(err, db.Wake(ctx, d.cause, InstallationSubject(d.InstallationID)))
	})
}

// installationChanged closes removed repositories to strangers at once, even if GitHub's API does not answer.
func (d delivery) installationChanged(ctx context.Context) error {
	return d.db.Atomically(ctx, func(db *store.Store) error {
		var err error
		if d.Action == "deleted" || d.Action == "suspend" {
			err = db.SaveCovered(ctx, d.InstallationID, nil)
		} else {
			err = db.SaveRemoved(ctx, d.InstallationID, d.Removed...)
		}
		// It may have granted what was lacking.
		if d.Action == "new_permissions_accepted" {
			repositories, errList := db.Repositories(ctx, d.InstallationID)
			for _, repository := range repositories {
				err = errors.Join(err, db.WakeWatchers(ctx, store.Cause{}, repository, store.PermissionTopic, store.Changed))
			}
			err = errors.Join(err, errList)
		}
		return errors.Join(err, db.Wake(ctx, d.cause, InstallationSubject(d.InstallationID)), db.RetryNow(ctx, d.InstallationID))
	})
}
