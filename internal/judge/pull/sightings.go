package pull

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"time"

	"exitcheck/internal/judge/git"
)

// A Sighting is something that a pull request once showed. It is stored, because the author could remove it.
// Check runs carry it as JSON, which later releases read.
type Sighting struct {
	Kind  SightingKind `json:"kind"`
	Value string       `json:"value"`
	At    time.Time    `json:"at"` // when it was first shown
}

// A SightingKind says what a sighting's value is.
type SightingKind string

// The kinds of sighting.
const (
	SawMark     SightingKind = "mark"     // a mark of an agent
	SawLabel    SightingKind = "label"    // a label's name
	SawPusher   SightingKind = "pusher"   // the login of someone who pushed
	SawClaim    SightingKind = "claim"    // a task's ID, whether or not the task existed
	SawTask     SightingKind = "task"     // the ID of a task that existed
	SawIssue    SightingKind = "issue"    // the ID of an issue that it named
	SawApproval SightingKind = "approval" // that the App has approved it
	SawRetarget SightingKind = "retarget" // the time of a change of base, and the former base
	SawContract SightingKind = "contract" // the default branch's tip when it was first judged
	SawDraw     SightingKind = "draw"     // its [Draw], as recovered from a check run after a restore
	SawRequest  SightingKind = "request"  // someone who was asked for a review

	SawWithdrawal SightingKind = "withdrawal" // the author and the id of a review that requests changes or was dismissed
	SawRetraction SightingKind = "retraction" // the id of an approval that the App dismissed itself
)

// Sightings are those of one pull request, the earliest first.
type Sightings []Sighting

// Of returns the values of one kind.
func (all Sightings) Of(kind SightingKind) []string {
	var values []string
	for _, s := range all {
		if s.Kind == kind {
			values = append(values, s.Value)
		}
	}
	return values
}

// Missing returns those of the shown sightings that are new, or earlier than was known.
func (all Sightings) Missing(shown Sightings) Sightings {
	return slices.DeleteFunc(slices.Clone(shown), func(s Sighting) bool {
		return slices.ContainsFunc(all, func(was Sighting) bool { return was.Kind == s.Kind && was.Value == s.Value && !s.At.Before(was.At) })
	})
}

// LastRetarget returns when the base was last changed, as far as webhooks told.
func (all Sightings) LastRetarget() time.Time {
	for _, s := range slices.Backward(all) {
		if s.Kind == SawRetarget {
			return s.At
		}
	}
	return time.Time{}
}

// inOrder dates the values a microsecond apart, so that sorting by time keeps their order.
func inOrder(kind SightingKind, at time.Time, values []string) Sightings {
	var seen Sightings
	for i, value := range values {
		seen = append(seen, Sighting{kind, value, at.Add(time.Duration(i) * time.Microsecond)})
	}
	return seen
}

func atMost(n int, values []string) []string { return values[:min(len(values), n)] }

// mostSightings bounds each kind in one text, since a description can hold thousands of lines.
const mostSightings = 20

// ShownIn returns the sightings in the description and the labels of a pull request in a repository.
func ShownIn(repository, body string, labels []string, author string, at time.Time) Sightings {
	claims := Claims{Repository: repository, Body: OwnWords(author, body)}
	return slices.Concat(
		inOrder(SawLabel, at, atMost(mostSightings, labels)),
		inOrder(SawMark, at, atMost(mostSightings, bodyMarks(claims.Body))),
		inOrder(SawIssue, at, atMost(mostSightings, claims.Issues())),
		inOrder(SawClaim, at, atMost(mostSightings, claims.Tasks(nil).Unknown)))
}

// Shown returns the sightings in the pull request as it is now, under the contract at the given commit.
func (h History) Shown(contractCommit string) Sightings {
	shown := slices.Concat(
		ShownIn(h.Claims.Repository, h.Body, h.Labels, h.Author.Login, h.UpdatedAt),
		inOrder(SawTask, h.UpdatedAt, h.Task.Named),
		inOrder(SawClaim, h.UpdatedAt, atMost(1, h.Task.Unknown)),
		inOrder(SawClaim, h.UpdatedAt, atMost(1, slices.DeleteFunc(h.Claims.Tasks(nil).Unknown, func(id string) bool { return !isIssue(id) }))),
		inOrder(SawIssue, h.UpdatedAt, atMost(mostSightings, h.Claims.Issues())),
		inOrder(SawMark, h.UpdatedAt, marksOfCommits(h.Commits)))
	if len(h.Seen.Of(SawContract)) == 0 {
		shown = append(shown, Sighting{SawContract, contractCommit, h.UpdatedAt})
	}
	return shown
}

// branchReusedAfter is when a branch's name, with none of its old commits, no longer means the same work.
const branchReusedAfter = 30 * 24 * time.Hour

// StartsAfter reports whether an earlier pull request from the same branch was merged.
// That finished the work of all those before it.
func (h History) StartsAfter(earlier Request) bool {
	return earlier.Merged && earlier.HeadRepository == h.HeadRepository && earlier.Branch == h.Branch
}

// Inherited returns the sightings that the pull request takes over from an earlier one, which proposed the same work
// and was closed unmerged. Without them, an agent could shed its conditions by opening a new pull request.
func (h History) Inherited(earlier Request, seen Sightings) Sightings {
	sameCommits := slices.ContainsFunc(h.Commits, func(c git.Commit) bool { return c.ID == earlier.Head })
	reused := earlier.Branch == h.Branch && !sameCommits && h.CreatedAt.Sub(earlier.ClosedAt) > branchReusedAfter
	// From a fork, a stranger could otherwise put marks on anyone's work.
	if earlier.Merged || reused || earlier.HeadRepository != h.HeadRepository {
		return nil
	}

	const where = "an earlier pull request"
	var inherited Sightings
	add := func(kind SightingKind, values ...string) {
		for _, value := range values {
			inherited = append(inherited, Sighting{kind, value, earlier.CreatedAt})
		}
	}
	add(SawMark, accountMarks(earlier.Author.Login, earlier.Author.Bot, where)...)
	add(SawMark, markFinders().branch(earlier.Branch)...)
	if sameCommits {
		add(SawPusher, earlier.Author.Login)
	}
	for _, s := range seen {
		switch {
		case s.Kind == SawPusher && !sameCommits: // a pusher counts as one only while their commits remain
			add(SawMark, accountMarks(s.Value, false, where)...)
		case slices.Contains([]SightingKind{SawPusher, SawMark, SawLabel, SawClaim, SawTask, SawIssue}, s.Kind):
			inherited = append(inherited, s)
		}
	}
	return inherited
}

// Draw returns the number in [0, 1) that decides whether a pull request is in a sample.
// It is the same for every push, and nobody can foresee it without the key.
func Draw(key []byte, repository int64, number int, seen Sightings) float64 {
	for _, recovered := range seen.Of(SawDraw) {
		if draw, err := strconv.ParseFloat(recovered, 64); err == nil {
			return draw
		}
	}
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%d/%d", repository, number)
	const steps = 1_000_000
	return float64(binary.BigEndian.Uint64(mac.Sum(nil))%steps) / steps
}
