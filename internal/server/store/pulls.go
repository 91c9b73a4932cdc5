package store

import (
	"context"
	"time"

	"exitcheck/internal/judge/pull"
)

// A Pull is what is remembered of a pull request.
type Pull struct {
	Repository       int64
	Number           int
	Head             string
	HeadRef, BaseRef string
	Open             bool
	UpdatedAt        time.Time // by GitHub's clock

	Judged  Judged
	Comment PullComment
	Swept   string // a digest of its CI, as the last sweep saw it
}

// Judged is what a pull request's last judgement rested on, and what came of it.
type Judged struct {
	Digest string   // of what the pull request said of itself
	Stamp  string   // of the contract
	Tasks  []string // that it named, whether or not they existed
	Notice Notice

	BaseTip        string // the target's, or a later one that is known to hold it
	HeadRepository int64  // that its branch is in
}

// A Notice is what a pull request's conversation should show.
type Notice struct {
	Body      string   `json:"body,omitempty"`
	Worthy    bool     `json:"worthy,omitempty"`    // of a new comment; otherwise only an existing one is edited
	Reviewers []string `json:"reviewers,omitempty"` // to be asked, once
	Approves  string   `json:"approves,omitempty"`  // the head that has earned the App's approval
	RunURL    string   `json:"run_url,omitempty"`   // of the run by which it did
}

// A PullComment is the state of the App's one comment.
type PullComment struct {
	ID      int64
	Digest  string    // of its body
	TriedAt time.Time // when creating it was last tried
}

const selectPulls = `SELECT repository, number, head, head_ref, base_ref, is_open, updated_at, judged, stamp, tasks, notice,
	comment_id, comment_digest, comment_tried_at, swept, base_tip, head_repository FROM pulls `

func pullColumns(p *Pull) []any {
	return []any{
		&p.Repository, &p.Number, &p.Head, &p.HeadRef, &p.BaseRef, &p.Open, (*instant)(&p.UpdatedAt),
		&p.Judged.Digest, &p.Judged.Stamp, inJSON(&p.Judged.Tasks), inJSON(&p.Judged.Notice),
		&p.Comment.ID, &p.Comment.Digest, (*instant)(&p.Comment.TriedAt), &p.Swept, &p.Judged.BaseTip, &p.Judged.HeadRepository,
	}
}

// Pull returns a pull request, or the zero Pull.
func (s *Store) Pull(ctx context.Context, repository int64, number int) (Pull, error) {
	return orZero(one(ctx, s, pullColumns, selectPulls+`WHERE repository = $1 AND number = $2`, repository, number))
}

// OpenPulls returns a repository's open pull requests, the most recently updated first.
func (s *Store) OpenPulls(ctx context.Context, repository int64) ([]Pull, error) {
	return all(ctx, s, pullColumns, selectPulls+`WHERE repository = $1 AND is_open ORDER BY updated_at DESC, number`, repository)
}

// PullsWithHead returns the pull requests that have, or once had, a head.
func (s *Store) PullsWithHead(ctx context.Context, repository int64, sha string) ([]Pull, error) {
	return all(ctx, s, pullColumns, selectPulls+`
		WHERE repository = $1 AND number IN (SELECT number FROM heads WHERE repository = $1 AND sha = $2) ORDER BY number`, repository, sha)
}

// Predecessors returns the closed pull requests that may have come from the same branch as p, or have had its head, the newest first.
func (s *Store) Predecessors(ctx context.Context, p Pull, headRepository int64, limit int) ([]Pull, error) {
	return all(ctx, s, pullColumns, selectPulls+`
		WHERE repository = $1 AND number <> $2 AND NOT is_open AND head_repository IN (0, CAST($5 AS BIGINT)) AND number IN (
			SELECT number FROM pulls WHERE repository = $1 AND head_ref = $3 UNION SELECT number FROM heads WHERE repository = $1 AND sha = $4)
		ORDER BY head_repository DESC, number DESC LIMIT $6`, p.Repository, p.Number, text(p.HeadRef), p.Head, headRepository, limit)
}

// SavePull records a pull request's state, unless a later one is known, and that its head was seen.
func (s *Store) SavePull(ctx context.Context, p Pull, pusher string) error {
	return s.Atomically(ctx, func(s *Store) error {
		// A head that comes back is a new push, so its deadlines start again.
		err := s.exec(ctx, `
			UPDATE heads SET waiting_for = '', waiting_since = 0, escalated_since = 0 WHERE repository = $1 AND number = $2 AND sha = $3
			AND EXISTS (SELECT 1 FROM pulls WHERE repository = $1 AND number = $2 AND head <> $3 AND updated_at <= $4)`,
			p.Repository, p.Number, p.Head, instant(p.UpdatedAt))
		if err != nil {
			return err
		}
		err = s.exec(ctx, `
			INSERT INTO pulls (repository, number, head, head_ref, base_ref, is_open, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (repository, number) DO UPDATE SET head = $3, head_ref = $4, base_ref = $5, is_open = $6, updated_at = $7
			WHERE pulls.updated_at <= $7`,
			p.Repository, p.Number, p.Head, text(p.HeadRef), text(p.BaseRef), p.Open, instant(p.UpdatedAt))
		if err != nil {
			return err
		}
		return s.seeHead(ctx, Head{Repository: p.Repository, Number: p.Number, SHA: p.Head, FirstSeen: p.UpdatedAt, Pusher: pusher})
	})
}

// SaveJudged records a judgement of a head, unless the pull request has moved on.
func (s *Store) SaveJudged(ctx context.Context, p Pull) error {
	return s.exec(ctx, `
		UPDATE pulls SET judged = $4, stamp = $5, tasks = $6, notice = $7, base_tip = $8, head_repository = $9
		WHERE repository = $1 AND number = $2 AND head = $3`,
		p.Repository, p.Number, p.Head, p.Judged.Digest, p.Judged.Stamp, inJSON(&p.Judged.Tasks), inJSON(&p.Judged.Notice), p.Judged.BaseTip, p.Judged.HeadRepository)
}

// AdvanceBase records, for the open pull requests into a branch, that a later tip holds the one they were judged on.
func (s *Store) AdvanceBase(ctx context.Context, repository int64, branch, from, to string) error {
	return s.exec(ctx, `UPDATE pulls SET base_tip = $4 WHERE repository = $1 AND is_open AND base_ref = $2 AND base_tip = $3`, repository, text(branch), from, to)
}

// SaveComment records the state of a pull request's comment.
func (s *Store) SaveComment(ctx context.Context, p Pull) error {
	return s.exec(ctx, `UPDATE pulls SET comment_id = $3, comment_digest = $4, comment_tried_at = $5 WHERE repository = $1 AND number = $2`,
		p.Repository, p.Number, p.Comment.ID, p.Comment.Digest, instant(p.Comment.TriedAt))
}

// SaveSwept records what a sweep saw of a pull request's CI.
func (s *Store) SaveSwept(ctx context.Context, repository int64, number int, digest string) error {
	return s.exec(ctx, `UPDATE pulls SET swept = $3 WHERE repository = $1 AND number = $2`, repository, number, digest)
}

// A Head is one commit that a pull request has proposed.
type Head struct {
	Repository int64
	Number     int
	SHA        string
	FirstSeen  time.Time // by GitHub's clock, and never before it was pushed
	Pusher     string    // empty if no delivery told

	pull.Clocks
}

func (s *Store) seeHead(ctx context.Context, h Head) error {
	return s.exec(ctx, `
		INSERT INTO heads (repository, sha, number, first_seen, pusher) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (repository, sha, number) DO UPDATE SET
			first_seen = CASE WHEN heads.first_seen < $4 THEN heads.first_seen ELSE $4 END,
			pusher = CASE WHEN heads.pusher = '' THEN $5 ELSE heads.pusher END`,
		h.Repository, h.SHA, h.Number, instant(h.FirstSeen), text(h.Pusher))
}

// Head returns a head of a pull request, or the zero Head.
func (s *Store) Head(ctx context.Context, repository int64, number int, sha string) (Head, error) {
	return orZero(one(ctx, s, func(h *Head) []any {
		return []any{&h.Repository, &h.Number, &h.SHA, (*instant)(&h.FirstSeen), &h.Pusher, &h.WaitingFor, (*instant)(&h.WaitingSince), (*instant)(&h.EscalatedSince)}
	}, `SELECT repository, number, sha, first_seen, pusher, waiting_for, waiting_since, escalated_since FROM heads
		WHERE repository = $1 AND sha = $2 AND number = $3`, repository, sha, number))
}

// SaveClocks records since when a head has been waiting, and escalated.
func (s *Store) SaveClocks(ctx context.Context, repository int64, number int, sha string, c pull.Clocks) error {
	return s.exec(ctx, `UPDATE heads SET waiting_for = $4, waiting_since = $5, escalated_since = $6 WHERE repository = $1 AND sha = $2 AND number = $3`,
		repository, sha, number, c.WaitingFor, instant(c.WaitingSince), instant(c.EscalatedSince))
}

// A MergeGroup is a pull request's entry in a merge queue.
type MergeGroup struct {
	Repository int64
	SHA        string
	Number     int
	Ref        string
	Base       string // the commit that it is built on
	Branch     string
	Alive      bool
}

// SaveMergeGroup records a group. Once destroyed it stays so, in whatever order the news comes.
func (s *Store) SaveMergeGroup(ctx context.Context, g MergeGroup) error {
	return s.Atomically(ctx, func(s *Store) error {
		err := s.exec(ctx, `
			INSERT INTO merge_groups (repository, sha, number, ref, base, branch, alive) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (repository, sha) DO UPDATE SET alive = merge_groups.alive AND $7`,
			g.Repository, g.SHA, g.Number, text(g.Ref), g.Base, text(g.Branch), g.Alive)
		if err != nil {
			return err
		}
		return s.seeHead(ctx, Head{Repository: g.Repository, Number: g.Number, SHA: g.SHA, FirstSeen: time.Now()})
	})
}

// MergeGroups returns a repository's live groups.
func (s *Store) MergeGroups(ctx context.Context, repository int64) ([]MergeGroup, error) {
	return all(ctx, s, func(g *MergeGroup) []any {
		return []any{&g.Repository, &g.SHA, &g.Number, &g.Ref, &g.Base, &g.Branch, &g.Alive}
	}, `SELECT repository, sha, number, ref, base, branch, alive FROM merge_groups WHERE repository = $1 AND alive`, repository)
}
