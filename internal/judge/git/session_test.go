package git

import (
	"context"
	"testing"

	"exitcheck/internal/rig/gittest"
)

func TestOneGitAnswersManyCallsAndAnotherFollowsAFailure(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	first := repo.Commit("Start", files{"a": "1"})
	r := &open(t, repo.Dir).Repo
	equal(t, "text", contentAt(t, r, first, "a"), "1")
	kept := r.idle.Load()
	second := repo.Commit("Edit", files{"a": "2"})
	repo.Git("gc", "--quiet")
	equal(t, "text that was written and packed meanwhile", contentAt(t, r, second, "a"), "2")
	equal(t, "the same git", kept != nil && r.idle.Load() == kept, true)

	_, err := r.Changes(t.Context(), noSuch, first) // leaves an answer unread
	fails(t, err, nil, noSuch)
	equal(t, "text after a failure", contentAt(t, r, second, "a"), "2")

	ctx, cancel := context.WithCancel(t.Context())
	fails(t, r.catalogue(ctx, func(c *catalogue) error {
		cancel()
		_, err := c.nextHeader() // never comes
		return err
	}), context.Canceled, "")
	equal(t, "text after a cancelled call", contentAt(t, r, first, "a"), "1")
}
