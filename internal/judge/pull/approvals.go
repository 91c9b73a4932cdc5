package pull

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"exitcheck/checks"
)

// A ReviewState is the state of a review, in lower case as in a webhook.
type ReviewState string

// The states of a review.
const (
	Approved         ReviewState = "approved"
	Commented        ReviewState = "commented"
	changesRequested ReviewState = "changes_requested"
	dismissed        ReviewState = "dismissed"
	pending          ReviewState = "pending"
)

// A Review is a review as GitHub shows it now. Anyone with write access can edit
// its text, and GitHub may have moved it to a newer commit.
type Review struct {
	ID, UserID  int64
	By          checks.Account
	State       ReviewState
	Body        string
	Commit      string
	SubmittedAt time.Time
}

// An Approval is an approving review, or a press of the Approve button, as it was given.
type Approval struct {
	ID     string
	Login  string
	Bot    bool
	Head   string
	Run    string // for the button, the run that showed it
	Waiver string
	At     time.Time // by the server's clock
}

// slack allows for GitHub's times, which are whole seconds, and for clocks that differ a little.
const slack = 2 * time.Second

// Approval returns what to store of an approving review that a webhook delivers now.
func (r Review) Approval(now time.Time) Approval {
	at := r.SubmittedAt.Add(slack)
	if now.Before(at) {
		at = now
	}
	return Approval{ID: r.deliveredID(), Login: r.By.Login, Bot: r.By.Bot, Head: r.Commit, Waiver: r.waiver(), At: at}
}

// A review that was found by polling is stored under another id. If its webhook comes later, that counts instead.
func (r Review) deliveredID() string { return strconv.FormatInt(r.ID, 10) }
func (r Review) polledID() string    { return "polled " + r.deliveredID() }

func (r Review) takesSides() bool { return r.State != Commented && r.State != pending }

func (r Review) waiver() string { return cmp.Or(linesOf("Waive", r.Body)...) }

// A Candidate is an approval that may count, with the run that its author was looking at.
// The caller compares that run with today's change, and [checks.Conditions.Decide] has the last word.
type Candidate struct {
	Review   checks.Review // its Void is set if it cannot count
	Approval Approval
	Shown    Attempt // zero if it is bound to no run
	Unsaved  bool    // it was found by polling, and the caller must store the Approval
	Refuses  bool    // it requests changes instead
}

// Candidates returns the approvals of a pull request into the target branch. It takes GitHub's
// reviews, the oldest first, the stored approvals, and when each head was first seen.
func (h History) Candidates(target string, live []Review, stored []Approval, firstSeen map[string]time.Time) []Candidate {
	byID := map[string]Approval{}
	for _, approval := range stored {
		byID[approval.ID] = approval
	}
	var all []Candidate
	for i, review := range live {
		approval, delivered := byID[review.deliveredID()]
		known := delivered
		if !delivered {
			approval, known = byID[review.polledID()]
		}
		if review.State != Approved && (review.State != dismissed || !known) {
			continue
		}
		withdraws := func(later Review) bool {
			return later.UserID == review.UserID && (later.State == changesRequested || later.State == dismissed)
		}
		c := Candidate{Review: checks.Review{By: reviewer(review.By.Login, review.By.Bot), At: review.SubmittedAt.UTC()}, Approval: approval}
		switch seenAt, wasHead := firstSeen[review.Commit]; {
		case review.State == dismissed:
			c.Review.Void = "had that review dismissed"
		case slices.ContainsFunc(live[i+1:], withdraws):
			c.Review.Void = "has withdrawn it with a later review"
		case !delivered && review.waiver() != "": // someone else may have edited it in
			c.Review.Void = "wrote a `Waive:` line, but Exitcheck missed the webhook for it; submit the review again"
		case known && review.waiver() == "": // a waiver can be edited out
			c.Approval.Waiver = ""
		case known:
		case !wasHead || !review.SubmittedAt.After(seenAt):
			c.Review.Void = "approved before this head was first seen, and GitHub can move a review to a newer commit"
		default:
			c.Approval, c.Unsaved = review.Approval(h.Now), true
			c.Approval.ID = review.polledID()
		}
		all = append(all, h.bind(c, target))
	}
	for _, approval := range stored {
		if approval.Run == "" {
			continue
		}
		c := Candidate{Review: checks.Review{By: reviewer(approval.Login, approval.Bot), At: approval.At.Truncate(time.Second), Button: true}, Approval: approval}
		if requestsChanges(live, approval.Login) {
			c.Review.Void = "has a review that requests changes"
		}
		all = append(all, h.bind(c, target))
	}
	return all
}

// RequestsForChanges returns those that are still a person's last word, and are bound to a run.
func (h History) RequestsForChanges(target string, live []Review) []Candidate {
	var all []Candidate
	for _, review := range Objections(live) {
		review.Body = "" // which waives nothing
		c := Candidate{Review: checks.Review{By: review.By, At: review.SubmittedAt.UTC()}, Approval: review.Approval(h.Now), Refuses: true}
		if c = h.bind(c, target); c.Review.Void == "" {
			all = append(all, c)
		}
	}
	return all
}

// Objections returns the people's requests for changes that no later review of theirs has replaced, whichever head they were for.
func Objections(live []Review) (standing []Review) {
	for i, review := range live {
		replaces := func(later Review) bool { return later.UserID == review.UserID && later.takesSides() }
		if review.State == changesRequested && !reviewer(review.By.Login, review.By.Bot).Bot && !slices.ContainsFunc(live[i+1:], replaces) {
			standing = append(standing, review)
		}
	}
	return standing
}

// bind finds the run that the check showed when an approval was given.
func (h History) bind(c Candidate, target string) Candidate {
	if c.Review.Void != "" {
		return c
	}
	for _, a := range h.Attempts {
		showing := a.Number == h.Number && a.Head == c.Approval.Head && a.shownBefore(c)
		if c.Approval.Run == a.Run || c.Approval.Run == "" && showing {
			c.Shown = a
		}
	}
	if c.Shown.Run == "" {
		c.Review.Void = "approved before the check showed anything of that commit"
		return c
	}
	if c.Review.Waiver = c.Approval.Waiver; c.Shown.Branch != target {
		c.Review.Void = "approved this for another branch"
	}
	return c
}

// shownBefore compares only times of the same clock. GitHub's are whole seconds, and nobody has read a check that appeared in the same one.
func (a Attempt) shownBefore(c Candidate) bool {
	return !a.ShownAt.IsZero() && a.ShownAt.Before(c.Review.At) || !a.SentAt.IsZero() && !a.SentAt.After(c.Approval.At)
}

// reviewer treats an agent's own account as a bot, though GitHub may list it as a person.
func reviewer(login string, bot bool) checks.Account {
	return checks.Account{Login: login, Bot: bot || len(accountMarks(login, bot, "a review")) > 0}
}

// requestsChanges reports whether someone's latest review, comments aside, requests changes.
func requestsChanges(reviews []Review, login string) bool {
	for _, review := range slices.Backward(reviews) {
		if review.By.Login == login && review.takesSides() {
			return review.State == changesRequested
		}
	}
	return false
}
