package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"exitcheck/checks"
)

// A Run indexes one run artifact. Neither is ever changed, but for the time at which it was shown.
type Run struct {
	ID                  string // unguessable: it is all that the run's link holds
	Repository          int64
	Number              int
	Head, Base, Branch  string
	MergeGroup, Preview bool
	Task                string
	Verdict             checks.Outcome
	ProjectionDigest    string
	Fingerprint         string // of all that would make a new run worth recording
	Digest              string // of the artifact
	Overview            Overview
	CreatedAt, ShownAt  time.Time
	SentAt              time.Time // by the server's clock; only runs of release 348f38d have it, in place of ShownAt
}

// An Overview is what lists and charts need of a run, so that they need not open its artifact.
type Overview struct {
	Title         string   `json:"title,omitempty"` // the pull request's
	Headline      string   `json:"headline"`        // the verdict's
	Author        string   `json:"author,omitempty"`
	PartlyExcused bool     `json:"partly_excused,omitempty"` // some layer does not apply
	Blameless     bool     `json:"blameless,omitempty"`      // rejected, but for no fault of the work
	Incomplete    bool     `json:"incomplete,omitempty"`     // it lacked evidence
	Asked         string   `json:"asked,omitempty"`          // the start of the agent's reason to ask for a person
	Deciders      []string `json:"deciders,omitempty"`       // who may decide what, in sentences
	Measures
}

// Measures are the part of an overview that the charts count.
type Measures struct {
	Agent     string   `json:"agent,omitempty"`
	Excused   bool     `json:"excused,omitempty"`
	Overdue   bool     `json:"overdue,omitempty"`    // rejected only because nobody decided
	Stuck     bool     `json:"stuck,omitempty"`      // the agent asked for a person, or has used up its attempts
	Stopped   []string `json:"stopped,omitempty"`    // the names of the conditions that fail or escalate
	Observed  []string `json:"observed,omitempty"`   // and of those that would, were they enforced
	RefusedBy []string `json:"refused_by,omitempty"` // those who may decide and requested changes

	Took time.Duration `json:"took,omitempty"` // from being woken to the verdict
}

// AwaitsPerson reports whether the next step is a person's.
func (r Run) AwaitsPerson() bool { return r.Overview.awaitsPerson(r.Verdict) }

func (m *Measures) awaitsPerson(verdict checks.Outcome) bool {
	return len(m.RefusedBy) == 0 && (verdict == checks.Escalate || verdict == checks.Reject && (m.Overdue || m.Stuck))
}

const selectRuns = `SELECT id, repository, number, head, base, branch, merge_group, preview, task, verdict,
	projection_digest, fingerprint, digest, gist, created_at, github_shown_at, shown_at FROM runs `

func runColumns(r *Run) []any {
	return []any{
		&r.ID, &r.Repository, &r.Number, &r.Head, &r.Base, &r.Branch, &r.MergeGroup, &r.Preview, &r.Task, &r.Verdict,
		&r.ProjectionDigest, &r.Fingerprint, &r.Digest, inJSON(&r.Overview), (*instant)(&r.CreatedAt), (*instant)(&r.ShownAt), (*instant)(&r.SentAt),
	}
}

// SaveRun stores a run with its artifact, and ties it to the reports that it read, by their digests.
func (s *Store) SaveRun(ctx context.Context, r Run, artifact []byte, reports []string) error {
	packed, err := compress(copyOf(bytes.NewReader(artifact)), math.MaxInt)
	if err != nil {
		return err
	}
	return s.Atomically(ctx, func(s *Store) error {
		err := s.exec(ctx, `
			INSERT INTO runs (id, repository, number, head, base, branch, merge_group, preview, task, verdict, projection_digest, fingerprint, digest, gist, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
			r.ID, r.Repository, r.Number, r.Head, r.Base, text(r.Branch), r.MergeGroup, r.Preview, indexable(r.Task), r.Verdict,
			r.ProjectionDigest, r.Fingerprint, r.Digest, inJSON(&r.Overview), instant(r.CreatedAt))
		for _, digest := range append([]string{r.Digest}, reports...) {
			if err == nil {
				err = s.exec(ctx, `INSERT INTO run_files (run, digest) VALUES ($1, $2) ON CONFLICT DO NOTHING`, r.ID, digest)
			}
		}
		if err != nil {
			return err
		}
		return s.saveFile(ctx, r.Digest, packed)
	})
}

// MarkShown records when a run appeared on a check run, by GitHub's clock. The earliest time stands.
func (s *Store) MarkShown(ctx context.Context, id string, at time.Time) error {
	return s.exec(ctx, `UPDATE runs SET github_shown_at = $2 WHERE id = $1 AND (github_shown_at = 0 OR github_shown_at > $2 AND $2 > 0)`, text(id), instant(at))
}

// Run returns a run by its id.
func (s *Store) Run(ctx context.Context, id string) (Run, error) {
	return one(ctx, s, runColumns, selectRuns+`WHERE id = $1`, text(id))
}

// RunsOfHead returns the runs on a commit, for whichever pull request, the newest first.
func (s *Store) RunsOfHead(ctx context.Context, repository int64, sha string) ([]Run, error) {
	return all(ctx, s, runColumns, selectRuns+`WHERE repository = $1 AND head = $2 ORDER BY created_at DESC`, repository, sha)
}

// Attempts returns the runs of a pull request, and those of a task if one is given, the oldest first.
// Runs of merge groups are no attempts.
func (s *Store) Attempts(ctx context.Context, repository int64, number int, task string) ([]Run, error) {
	return all(ctx, s, runColumns, selectRuns+`WHERE repository = $1 AND NOT merge_group AND number = $2 UNION ALL `+
		selectRuns+`WHERE repository = $1 AND NOT merge_group AND number <> $2 AND task = $3 AND task <> '' ORDER BY created_at`,
		repository, number, indexable(task))
}

// SaveFile stores a report under its digest, unless it is there or takes more than limit bytes once compressed.
func (s *Store) SaveFile(ctx context.Context, digest string, content io.Reader, limit int) error {
	packed, err := compress(copyOf(content), limit)
	if errors.Is(err, errTooLarge) {
		return nil
	} else if err != nil {
		return err
	}
	return s.saveFile(ctx, digest, packed)
}

func (s *Store) saveFile(ctx context.Context, digest string, packed []byte) error {
	return s.exec(ctx, `INSERT INTO files (digest, created_at, content) VALUES ($1, $2, $3) ON CONFLICT (digest) DO UPDATE SET created_at = $2`, digest, now(), packed)
}

// File returns a run artifact or a report by its digest.
func (s *Store) File(ctx context.Context, digest string) ([]byte, error) {
	return decompress(one(ctx, s, scalar[[]byte], `SELECT content FROM files WHERE digest = $1`, text(digest)))
}

// OpenFile is File for a reader who may be slow: only the compressed bytes are held.
func (s *Store) OpenFile(ctx context.Context, digest string) (io.Reader, error) {
	return unpack(one(ctx, s, scalar[[]byte], `SELECT content FROM files WHERE digest = $1`, text(digest)))
}
