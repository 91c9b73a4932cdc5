package githubtest

import (
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
)

const maxCommentCharacters = 65536

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID    int64
	By    string // AppLogin for the App's
	Body  string
	Edits int // counting those that changed nothing

	thread           *thread
	created, updated time.Time
}

// Comment adds someone's comment. The App does not subscribe to these.
func (t *thread) Comment(by, body string) Comment {
	defer t.server.step()()
	return *t.comment(t.server.person(by), body)
}

func (t *thread) comment(by *account, body string) *Comment {
	t.updated = t.server.clock.now()
	c := &Comment{ID: t.server.newID(), By: by.login, Body: body, thread: t, created: t.updated, updated: t.updated}
	t.comments = append(t.comments, c)
	return c
}

// Comments returns the comments as they are now, oldest first.
func (t *thread) Comments() []Comment {
	defer t.server.look()()
	var comments []Comment
	for _, c := range t.comments {
		comments = append(comments, *c)
	}
	return comments
}

// WaitComment waits for a comment of the App that contains all the texts.
func (t *thread) WaitComment(texts ...string) (found Comment) {
	t.server.helper()
	t.server.wait(func() bool {
		for _, found = range t.Comments() {
			if found.By == AppLogin && containsAll(found.Body, texts) {
				return true
			}
		}
		return false
	}, func() string {
		return fmt.Sprintf("a comment with %q on number %d; the last is %q", texts, t.Number, found.Body)
	})
	return found
}

// Delete deletes the comment, as anyone with write access can.
func (c Comment) Delete() {
	defer c.thread.server.step()()
	c.thread.comments = filter(c.thread.comments, func(other *Comment) bool { return other.ID != c.ID })
}

func (c *Comment) json() object {
	t, s := c.thread, c.thread.server
	var via object
	if c.By == AppLogin {
		via = s.appJSON(s.self)
	}
	return object{
		"id": c.ID, "node_id": nodeID("IC", c.ID), "body": c.Body, "created_at": c.created, "updated_at": c.updated,
		"user": s.accountJSON(s.person(c.By)), "author_association": t.repo.association(s.person(c.By)), "performed_via_github_app": via,
		"url": fmt.Sprint(t.repo.apiURL(), "/issues/comments/", c.ID), "issue_url": t.issueURL(),
		"html_url": fmt.Sprint(t.repo.htmlURL(), "/issues/", t.Number, "#issuecomment-", c.ID),
	}
}

func (s *Server) listComments(q *request) reply {
	var since time.Time
	if text := q.query("since"); text != "" && since.UnmarshalText([]byte(text)) != nil {
		return invalid("The since parameter needs to be in ISO 8601 format.")
	}
	return listReply(q, "", filter(q.thread.comments, func(c *Comment) bool { return !c.updated.Before(since) }), (*Comment).json)
}

func (s *Server) createComment(q *request) reply {
	return withCommentBody(q, func(body string) reply {
		return jsonReply(http.StatusCreated, q.thread.comment(s.self.bot, body).json())
	})
}

// updateComment lets the App edit anyone's comment, as GitHub does.
func (s *Server) updateComment(q *request) reply {
	id := q.id("comment_id")
	for _, t := range q.repo.threads() {
		if c := find(t.comments, func(c *Comment) bool { return c.ID == id }); c != nil {
			return withCommentBody(q, func(body string) reply {
				c.Body, c.updated, t.updated = body, s.clock.now(), s.clock.now()
				c.Edits++
				return jsonReply(http.StatusOK, c.json())
			})
		}
	}
	return notFound()
}

func withCommentBody(q *request, apply func(body string) reply) reply {
	var sent struct {
		Body string `json:"body"`
	}
	switch {
	case !q.decode(&sent):
		return malformed()
	case strings.TrimSpace(sent.Body) == "":
		return invalid("Body cannot be blank")
	case utf8.RuneCountInString(sent.Body) > maxCommentCharacters:
		return invalid(fmt.Sprintf("Body is too long (maximum is %d characters)", maxCommentCharacters))
	}
	return apply(sent.Body)
}
