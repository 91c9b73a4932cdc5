package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
)

// among writes ids into a statement, since a reader may have more repositories than a statement may have parameters.
func among(ids []int64) string {
	if len(ids) == 0 {
		return "IN (NULL)" // an empty list is not SQL
	}
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = strconv.FormatInt(id, 10)
	}
	return "IN (" + strings.Join(list, ",") + ")"
}

// An Activity is a repository and when it last had a run.
type Activity struct {
	Repository
	LastRun time.Time
}

// Activities returns those of the repositories that the App is or was installed on, by name.
func (s *Store) Activities(ctx context.Context, repositories []int64) ([]Activity, error) {
	columns := func(a *Activity) []any { return append(repositoryColumns(&a.Repository), (*instant)(&a.LastRun)) }
	return all(ctx, s, columns, `
		SELECT r.*, coalesce((SELECT max(created_at) FROM runs WHERE runs.repository = r.id), 0)
		FROM (`+selectRepositories+`WHERE id `+among(repositories)+`) r ORDER BY lower(r.owner), lower(r.name), r.id`)
}

// A statement is a query whose conditions are added one by one.
type statement struct {
	query string
	args  []any
}

// and adds a condition if it is wanted. Each ? in it stands for one of the values.
func (q *statement) and(wanted bool, condition string, values ...any) {
	if !wanted {
		return
	}
	for _, value := range values {
		q.args = append(q.args, value)
		condition = strings.Replace(condition, "?", fmt.Sprintf("$%d", len(q.args)), 1)
	}
	q.query += " AND " + condition
}

// A RunFilter chooses runs. A zero field chooses all, except that no repositories is no runs.
type RunFilter struct {
	Repositories []int64
	Number       int
	Task, Branch string // a task's letter case does not count
	Verdict      checks.Outcome
	Before       RunPlace
}

// A RunPlace is a place in the order of runs. Runs that are added later do not move it.
type RunPlace struct {
	At time.Time
	ID string
}

// Runs returns up to limit runs, the newest first.
func (s *Store) Runs(ctx context.Context, f RunFilter, limit int) ([]Run, error) {
	readable := `repository ` + among(f.Repositories)
	q := statement{query: selectRuns + `WHERE ` + readable}
	if len(f.Repositories) > 1 && f.Number == 0 {
		q.query = selectRuns + `WHERE +` + readable // the plus keeps SQLite from sorting all of their runs, so it walks back from the newest
	}
	q.and(f.Number != 0, `number = ?`, f.Number)
	q.and(f.Task != "", `lower(task) = lower(?)`, indexable(f.Task))
	q.and(f.Branch != "", `branch = ?`, text(f.Branch))
	q.and(f.Verdict != "", `verdict = ?`, f.Verdict)
	q.and(f.Before.ID != "", `(created_at, id) < (?, ?)`, instant(f.Before.At), text(f.Before.ID))
	return all(ctx, s, runColumns, q.query+` ORDER BY created_at DESC, id DESC LIMIT `+strconv.Itoa(limit), q.args...)
}

// Superseded returns the ids of those runs whose pull request has a later one. Its merge groups' runs are counted apart.
func (s *Store) Superseded(ctx context.Context, runs ...Run) (map[string]bool, error) {
	var repositories, numbers []int64
	for _, r := range runs {
		repositories, numbers = append(repositories, r.Repository), append(numbers, int64(r.Number))
	}
	latest, err := all(ctx, s, func(r *Run) []any { return []any{&r.Repository, &r.Number, &r.MergeGroup, (*instant)(&r.CreatedAt)} }, `
		SELECT repository, number, merge_group, max(created_at) FROM runs
		WHERE repository `+among(repositories)+` AND number `+among(numbers)+` GROUP BY repository, number, merge_group`)
	superseded := map[string]bool{}
	for _, r := range runs {
		superseded[r.ID] = slices.ContainsFunc(latest, func(last Run) bool {
			return last.Repository == r.Repository && last.Number == r.Number && last.MergeGroup == r.MergeGroup && last.CreatedAt.After(r.CreatedAt)
		})
	}
	return superseded, err
}

// An Escalation is the run that stands on an open pull request, where that waits for a person.
type Escalation struct {
	Run
	Since time.Time // on this head
}

// Escalations returns those for which [Run.AwaitsPerson] holds, the oldest first. It leaves out
// a run whose check has since been ended with no verdict, as it is when the contract breaks.
func (s *Store) Escalations(ctx context.Context, repositories []int64) ([]Escalation, error) {
	columns := func(e *Escalation) []any { return append(runColumns(&e.Run), (*instant)(&e.Since)) }
	stopped, err := all(ctx, s, columns, `
		SELECT r.*, coalesce(nullif(h.escalated_since, 0), r.created_at) AS since
		FROM pulls p
		JOIN repositories ON repositories.id = p.repository AND repositories.installed
		JOIN (`+selectRuns+`) r ON r.id = (
			SELECT id FROM runs WHERE repository = p.repository AND head = p.head AND number = p.number AND NOT merge_group
			ORDER BY created_at DESC LIMIT 1)
		LEFT JOIN heads h ON h.repository = p.repository AND h.sha = p.head AND h.number = p.number
		WHERE p.is_open AND p.repository `+among(repositories)+` AND r.verdict IN ('escalate', 'reject')
		AND coalesce((
			SELECT NOT c.completed OR c.external_id = ''
				OR EXISTS (SELECT 1 FROM runs WHERE repository = c.repository AND head = c.sha AND c.external_id LIKE id || '%')
			FROM check_runs c WHERE c.repository = p.repository AND c.sha = p.head ORDER BY c.sent_at DESC LIMIT 1), TRUE)
		ORDER BY since, r.id`)
	return slices.DeleteFunc(stopped, func(e Escalation) bool { return !e.AwaitsPerson() }), err
}

// A CheckpointFilter chooses records of a chain. A zero field chooses all.
type CheckpointFilter struct {
	Commit    string // the first digits, in lower case, of the commit on the branch or of the head that was merged
	Number    int
	SideDoors bool
	Before    int // a sequence number
}

// Checkpoints returns up to limit of a chain's records, the newest first. Zero is no limit.
func (s *Store) Checkpoints(ctx context.Context, repository int64, branch string, f CheckpointFilter, limit int) ([]Checkpoint, error) {
	q, prefix := statement{selectCheckpoints, []any{repository, text(branch)}}, text(f.Commit)+"%"
	q.and(f.Commit != "", `(sha LIKE ? OR EXISTS (SELECT 1 FROM runs WHERE id = checkpoints.run AND head LIKE ?))`, prefix, prefix)
	q.and(f.Number != 0, `number = ?`, f.Number)
	q.and(f.SideDoors, `side_door`)
	q.and(f.Before > 0, `sequence < ?`, f.Before)
	return all(ctx, s, checkpointColumns, q.query+` ORDER BY sequence DESC LIMIT `+strconv.Itoa(cmp.Or(limit, math.MaxInt)), q.args...)
}

// A Merge is the last record of a merged pull request, with the overview of its last run if it has one.
type Merge struct {
	Repository, Number int64
	Record             []byte
	CreatedAt          time.Time
	Overview           Overview
}

// Merges returns up to limit of those that were recorded since a time, the newest first.
func (s *Store) Merges(ctx context.Context, repositories []int64, since time.Time, limit int) ([]Merge, error) {
	columns := func(m *Merge) []any {
		return []any{&m.Repository, &m.Number, &m.Record, (*instant)(&m.CreatedAt), inJSON(&m.Overview)}
	}
	// Adding nothing to the branch keeps SQLite from walking the rest of the chain for each record.
	return all(ctx, s, columns, `
		SELECT repository, number, record, created_at,
			coalesce((SELECT gist FROM runs WHERE repository = m.repository AND number = m.number ORDER BY created_at DESC LIMIT 1), '')
		FROM checkpoints m WHERE +repository `+among(repositories)+` AND number > 0 AND created_at >= $1 AND NOT EXISTS (
			SELECT 1 FROM checkpoints WHERE repository = m.repository AND number = m.number AND branch || '' = m.branch AND sequence > m.sequence)
		ORDER BY created_at DESC, sequence DESC LIMIT $2`, instant(since), limit)
}

// People returns what is stored of people's part in some pull requests, by number.
func (s *Store) People(ctx context.Context, repository int64, numbers []int64) (map[int]pull.Record, error) {
	type row struct {
		number   int
		approval pull.Approval
		seen     pull.Sighting
	}
	where := ` WHERE repository = $1 AND number ` + among(numbers)
	approvals, errApprovals := all(ctx, s, func(r *row) []any {
		return []any{&r.number, &r.approval.Login, &r.approval.Bot, &r.approval.Run, (*instant)(&r.approval.At)}
	}, `SELECT number, login, bot, run, given_at FROM approvals`+where, repository)
	sightings, errSightings := all(ctx, s, func(r *row) []any { return []any{&r.number, &r.seen.Kind, &r.seen.Value, (*instant)(&r.seen.At)} },
		`SELECT number, kind, value, seen_at FROM sightings`+where+` AND kind IN ($2, $3)`, repository, pull.SawPusher, pull.SawWithdrawal)
	records := map[int]pull.Record{}
	for _, r := range approvals {
		records[r.number] = pull.Record{Approvals: append(records[r.number].Approvals, r.approval)}
	}
	for _, r := range sightings {
		records[r.number] = pull.Record{Approvals: records[r.number].Approvals, Seen: append(records[r.number].Seen, r.seen)}
	}
	return records, errors.Join(errApprovals, errSightings)
}
