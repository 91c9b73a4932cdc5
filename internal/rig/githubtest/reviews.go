package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const approved = "APPROVED"

// Review is a submitted review.
type Review struct {
	ID int64

	pull      *Pull
	by        *account
	state     string
	body      string
	commit    *commit
	submitted time.Time
}

// Approve submits an approving review of the head. As on GitHub, anyone but
// the author can, whatever their role.
func (p *Pull) Approve(by, body string) *Review { return p.review(by, approved, body) }

// RequestChanges submits a review that asks for changes.
func (p *Pull) RequestChanges(by, body string) *Review {
	return p.review(by, "CHANGES_REQUESTED", body)
}

// ReviewComment submits a review that only comments.
func (p *Pull) ReviewComment(by, body string) *Review { return p.review(by, "COMMENTED", body) }

func (p *Pull) review(by, state, body string) *Review {
	s := p.server
	defer s.step()()
	if s.person(by) == p.author && state != "COMMENTED" {
		s.fatalf("%s cannot approve or request changes on their own pull request", by)
	}
	defer p.repo.mergeWhatIsReady()
	return p.submit(s.person(by), state, body, p.head)
}

func (p *Pull) submit(by *account, state, body string, of *commit) *Review {
	r := &Review{ID: p.server.newID(), pull: p, by: by, state: state, body: body, commit: of, submitted: p.server.clock.now()}
	p.reviews = append(p.reviews, r)
	p.awaited = filter(p.awaited, func(a *account) bool { return a != r.by })
	p.teams = filter(p.teams, func(t *Team) bool { return t.membership(r.by) != "active" })
	r.announce("submitted", r.by, nil)
	return r
}

// Dismiss dismisses the review, which rewrites its state.
func (r *Review) Dismiss(by string) {
	defer r.pull.server.step()()
	r.dismiss(r.pull.server.person(by))
}

func (r *Review) dismiss(by *account) {
	r.pull.record("review_dismissed", by, object{
		"dismissed_review": object{"review_id": r.ID, "state": strings.ToLower(r.state), "dismissal_message": nil},
	})
	r.state = "DISMISSED"
	r.announce("dismissed", by, nil)
}

// SetBody edits the review's text. Anyone with write access can, and the
// review goes on bearing its author's name and time.
func (r *Review) SetBody(by, body string) {
	defer r.pull.server.step()()
	former := r.body
	r.body = body
	r.announce("edited", r.pull.server.person(by), object{"changes": object{"body": object{"from": former}}})
}

// MoveToHead makes the review claim the present head, with no delivery, as
// GitHub may after a rebase.
func (r *Review) MoveToHead() {
	defer r.pull.server.edit()()
	r.commit = r.pull.head
}

func (r *Review) announce(action string, by *account, details object) {
	p := r.pull
	p.updated = p.server.clock.now()
	p.repo.announce("pull_request_review", action, by, func() object {
		review := r.json().with(object{"state": strings.ToLower(r.state), "body": orNull(r.body)})
		return object{"review": review, "pull_request": p.json()}.with(details)
	})
}

func (r *Review) json() object {
	p := r.pull
	url := fmt.Sprint(p.htmlURL(), "#pullrequestreview-", r.ID)
	return object{
		"id": r.ID, "node_id": nodeID("PRR", r.ID), "user": p.server.accountJSON(r.by), "author_association": p.repo.association(r.by),
		"state": r.state, "body": r.body, "commit_id": r.commit.id, "submitted_at": r.submitted,
		"html_url": url, "pull_request_url": p.apiURL(),
		"_links": object{"html": object{"href": url}, "pull_request": object{"href": p.apiURL()}},
	}
}

func (s *Server) listReviews(q *request) reply {
	return listReply(q, "", q.pull.reviews, (*Review).json)
}

// createReview takes only an approval, which is all that the App gives.
func (s *Server) createReview(q *request) reply {
	var sent struct {
		Commit      string `json:"commit_id"`
		Body, Event string
	}
	if !q.decode(&sent) || sent.Event != "APPROVE" {
		return malformed()
	}
	of := find(q.pull.commits, func(c *commit) bool { return c.id == sent.Commit })
	if of == nil {
		return invalid("The commitOID is not part of the pull request")
	}
	return jsonReply(http.StatusOK, q.pull.submit(s.self.bot, approved, sent.Body, of).json())
}

func (s *Server) dismissReview(q *request) reply {
	review := find(q.pull.reviews, func(r *Review) bool { return r.ID == q.id("review_id") })
	if review == nil {
		return notFound()
	} else if review.state == "DISMISSED" || review.state == "COMMENTED" {
		return invalid("Can not dismiss a " + strings.ToLower(review.state) + " pull request review")
	}
	review.dismiss(s.self.bot)
	return jsonReply(http.StatusOK, review.json())
}

// AppApprovals returns the App's approvals that are not dismissed.
func (p *Pull) AppApprovals() []*Review {
	defer p.server.look()()
	return filter(p.reviews, func(r *Review) bool { return r.by == p.server.self.bot && r.state == approved })
}

// ReviewRequests returns whom the App has asked for a review, as logins and
// "org/slug", once for each time that it asked.
func (p *Pull) ReviewRequests() []string {
	defer p.server.look()()
	return slices.Clone(p.asked)
}

// requestReviewers asks all or none.
func (s *Server) requestReviewers(q *request) reply {
	var asked struct {
		Reviewers []string `json:"reviewers"`
		Teams     []string `json:"team_reviewers"`
	}
	if !q.decode(&asked) {
		return malformed()
	}
	const outsider = "Reviews may only be requested from collaborators. One or more of the users or teams you specified is not a collaborator."
	p, r := q.pull, q.repo
	var people []*account
	for _, login := range asked.Reviewers {
		who := s.accounts[strings.ToLower(login)]
		switch {
		case who == p.author:
			return invalid("Review cannot be requested from pull request author.")
		case who == nil || r.role(who) == "none":
			return invalid(outsider)
		}
		people = append(people, who)
	}
	var teams []*Team
	for _, slug := range asked.Teams {
		team := s.teams[strings.ToLower(r.owner.login+"/"+slug)]
		if role := r.teamRoles[team]; role == "" || role == "none" {
			return invalid(outsider)
		}
		teams = append(teams, team)
	}
	for _, who := range people {
		p.awaited = append(filter(p.awaited, func(a *account) bool { return a != who }), who)
		p.askForReview(who.login, object{"requested_reviewer": s.accountJSON(who)})
	}
	for _, team := range teams {
		p.teams = append(filter(p.teams, func(t *Team) bool { return t != team }), team)
		p.askForReview(team.org.login+"/"+team.slug, object{"requested_team": team.json()})
	}
	return jsonReply(http.StatusCreated, p.json())
}

func (p *Pull) askForReview(name string, whom object) {
	s := p.server
	p.asked = append(p.asked, name)
	p.record("review_requested", s.self.bot, object{"review_requester": s.accountJSON(s.self.bot)}.with(whom))
	p.announce("review_requested", s.self.bot, whom)
}
