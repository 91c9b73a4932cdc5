package app

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

const approveButton = "approve"

// givenAt places a review on this server's clock. GitHub's times are whole seconds, and clocks differ a little.
func givenAt(submitted time.Time) time.Time {
	const slack = 2 * time.Second
	return soonest(time.Now(), submitted.Add(slack))
}

func waiverIn(body string) string {
	reasons := slices.DeleteFunc(gate.Lines(body, "Waive"), func(reason string) bool { return reason == "" })
	if len(reasons) == 0 {
		return ""
	}
	return reasons[0]
}

// reviews returns each approval of the pull request with what it is bound to. Decide says which count.
func (j *judgement) reviews(ctx context.Context, conditions *checks.Conditions, changeDigest string) ([]checks.Review, error) {
	live, err := j.api.Reviews(ctx, j.pull.Number)
	if err != nil {
		return nil, err
	}
	stored, err := j.Store.Approvals(ctx, j.ID, j.pull.Number)
	if err != nil {
		return nil, err
	}

	var reviews []checks.Review
	for i, review := range live {
		approval, known := storedAs(stored, strconv.FormatInt(review.ID, 10))
		delivered := known
		if !delivered {
			approval, known = storedAs(stored, polledID(review))
		}
		if review.State != "approved" && (review.State != "dismissed" || !known) {
			continue
		}
		withdraws := func(later github.Review) bool {
			return later.User.ID == review.User.ID && (later.State == "changes_requested" || later.State == "dismissed")
		}
		r := checks.Review{By: reviewer(review.User.Login, review.User.Bot), At: review.SubmittedAt.UTC()}
		switch {
		case review.State == "dismissed":
			r.Void = "had that review dismissed"
		case slices.ContainsFunc(live[i+1:], withdraws):
			r.Void = "has withdrawn it with a later review"
		case !delivered && waiverIn(review.Body) != "":
			r.Void = "has a `Waive:` line that no delivery told of, and anyone with write access can edit a review; submit it again"
		case known:
			// A waiver can be edited out, but not in.
			if waiverIn(review.Body) == "" {
				approval.Waiver = ""
			}
			err = j.bind(ctx, &r, approval, changeDigest)
		default:
			err = j.bindPolled(ctx, &r, review, changeDigest)
		}
		if err != nil {
			return nil, err
		}
		reviews = append(reviews, r)
	}
	for _, approval := range stored {
		if approval.Run == "" {
			continue
		}
		r := checks.Review{By: reviewer(approval.Login, approval.Bot), At: approval.At.Truncate(time.Second), Button: true}
		if wantsChanges(live, approval.Login) {
			r.Void = "has a review that requests changes"
		} else if err := j.bind(ctx, &r, approval, changeDigest); err != nil {
			return nil, err
		}
		reviews = append(reviews, r)
	}
	return reviews, j.standing(ctx, reviews, conditions.Teams())
}

// reviewer takes an agent's own account for a bot, though GitHub may list it as a person.
func reviewer(login string, bot bool) checks.Account {
	return checks.Account{Login: login, Bot: bot || len(accountMarks(login, bot, "a review")) > 0}
}

// polledID keeps what a poll found apart from what a delivery tells, which may come later and then counts instead.
func polledID(review github.Review) string { return "polled " + strconv.FormatInt(review.ID, 10) }

func storedAs(stored []store.Approval, id string) (store.Approval, bool) {
	if at := slices.IndexFunc(stored, func(a store.Approval) bool { return a.ID == id }); at >= 0 {
		return stored[at], true
	}
	return store.Approval{}, false
}

// wantsChanges reports whether someone's last word in the reviews is a request for changes.
func wantsChanges(reviews []github.Review, login string) bool {
	for _, review := range slices.Backward(reviews) {
		if review.User.Login == login && review.State != "commented" && review.State != "pending" {
			return review.State == "changes_requested"
		}
	}
	return false
}

// bindPolled binds a review of which no delivery told. GitHub may have moved it from an older
// head, which cannot be so if it was submitted after the head that it claims was first seen.
func (j *judgement) bindPolled(ctx context.Context, r *checks.Review, review github.Review, changeDigest string) error {
	head, err := j.Store.Head(ctx, j.ID, j.pull.Number, review.CommitID)
	if err != nil || head.SHA == "" || !review.SubmittedAt.After(head.FirstSeen) {
		r.Void = "approved before this head was first seen, and GitHub can move a review to a newer commit"
		return err
	}
	approval := store.Approval{ID: polledID(review), Login: review.User.Login, Bot: review.User.Bot, Head: head.SHA, At: givenAt(review.SubmittedAt)}
	if err := j.Store.SaveApproval(ctx, j.ID, j.pull.Number, approval); err != nil {
		return err
	}
	return j.bind(ctx, r, approval, changeDigest)
}

// bind ties an approval to the run that the check showed when it was given.
func (j *judgement) bind(ctx context.Context, r *checks.Review, approval store.Approval, changeDigest string) error {
	var shown store.Run
	for _, run := range j.attempts {
		showing := run.Number == j.pull.Number && run.Head == approval.Head && !run.ShownAt.IsZero() && !run.ShownAt.After(approval.At)
		if approval.Run == run.ID || approval.Run == "" && showing {
			shown = run
		}
	}
	if shown.ID == "" {
		r.Void = "approved before the check showed anything of that commit"
		return nil
	}
	run, err := j.openRun(ctx, shown)
	if err != nil {
		return err
	}
	r.Waiver, r.Change, r.Contract, r.Shown = approval.Waiver, run.Input.ChangeDigest, run.Input.ContractDigest, run.ShownToday()
	if shown.Branch != j.branch {
		r.Void = "approved this for another branch"
		return nil
	}
	if r.Change != changeDigest {
		if r.Change, err = j.changeToday(ctx, shown, r.Change); err != nil || r.Change != changeDigest {
			return err
		}
	}
	r.Pushed, err = j.pushed(ctx, approval)
	return err
}

// changeToday returns the digest of what merging an approved head would do now. That is how a
// clean update from the base keeps an approval, though the base may have edited the same files.
// It does not if the base has lost commits, since the old head would then bring in what nobody was shown.
func (j *judgement) changeToday(ctx context.Context, shown store.Run, then string) (string, error) {
	if _, err := j.fetch(ctx, nil, []string{shown.Head, shown.Base}); errors.Is(err, git.ErrNoCommit) {
		return then, nil
	} else if err != nil {
		return "", err
	}
	if advanced, err := j.git.IsAncestor(ctx, shown.Base, j.tip); err != nil || !advanced {
		return then, err
	}
	merge, err := j.git.Merge(ctx, j.tip, shown.Head)
	if err != nil || len(merge.Conflicts) > 0 {
		return then, err
	}
	changes, err := j.git.Changes(ctx, j.tip, merge.Tree)
	return checks.ChangeDigest(changes), err
}

// pushed reports whether an approver pushed the head that they approved. Where no delivery told, the commit's own claim must do.
func (j *judgement) pushed(ctx context.Context, approval store.Approval) (bool, error) {
	head, err := j.Store.Head(ctx, j.ID, j.pull.Number, approval.Head)
	if err != nil || head.Pusher != "" {
		return head.Pusher == approval.Login, err
	}
	author, committer, err := j.api.CommitPeople(ctx, approval.Head)
	if errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrInvalid) {
		return false, nil
	}
	return committer.Login == approval.Login || author.Login == approval.Login && committer.Login == "web-flow", err
}

// standing adds what each reviewer may do today.
func (j *judgement) standing(ctx context.Context, reviews []checks.Review, teams []contract.Person) (err error) {
	known := map[string]checks.Review{}
	for i := range reviews {
		r := &reviews[i]
		if r.Void != "" || r.By.Bot {
			continue
		}
		if first, ok := known[r.By.Login]; ok {
			r.CanWrite, r.By.Teams = first.CanWrite, first.By.Teams
			continue
		}
		if r.CanWrite, err = j.api.CanWrite(ctx, r.By.Login); err == nil && r.CanWrite {
			r.By.Teams, err = j.teamsOf(ctx, r.By.Login, teams)
		}
		if err != nil {
			return err
		}
		known[r.By.Login] = *r
	}
	return nil
}

// teamsOf returns the teams among the people that an account is in.
func (j *judgement) teamsOf(ctx context.Context, login string, people []contract.Person) ([]contract.Person, error) {
	var teams []contract.Person
	for _, person := range people {
		organisation, team, isTeam := person.Team()
		if !isTeam {
			continue
		}
		if member, err := j.installation.IsTeamMember(ctx, organisation, team, login); err != nil {
			return nil, err
		} else if member {
			teams = append(teams, person)
		}
	}
	return teams, nil
}

func (at *site) openRun(ctx context.Context, run store.Run) (*artifacts.Run, error) {
	data, err := at.Store.File(ctx, run.Digest)
	if err != nil {
		return nil, err
	}
	return artifacts.Open(data)
}
