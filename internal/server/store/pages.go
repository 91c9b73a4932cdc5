package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"exitcheck/checks"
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

// A RunFilter chooses runs. A zero field chooses all, except that no repositories is no runs.
type RunFilter struct {
	Repositories []int64
	Number       int
	Task, Branch string
	Verdict      checks.Outcome
	Since        time.Time
	Before       RunPlace
}

// A RunPlace is a place in the order of runs. Runs that are added later do not move it.
type RunPlace struct {
	At time.Time
	ID string
}

// Runs returns up to limit runs, the newest first.
func (s *Store) Runs(ctx context.Context, f RunFilter, limit int) ([]Run, error) {
	query, args := selectRuns+`WHERE repository `+among(f.Repositories), []any{}
	and := func(wanted bool, condition string, values ...any) {
		if !wanted {
			return
		}
		for _, value := range values {
			args = append(args, value)
			condition = strings.Replace(condition, "?", fmt.Sprintf("$%d", len(args)), 1)
		}
		query += " AND " + condition
	}
	and(f.Number != 0, `number = ?`, f.Number)
	and(f.Task != "", `task = ?`, text(f.Task))
	and(f.Branch != "", `branch = ?`, text(f.Branch))
	and(f.Verdict != "", `verdict = ?`, f.Verdict)
	and(!f.Since.IsZero(), `created_at >= ?`, instant(f.Since))
	and(f.Before.ID != "", `(created_at, id) < (?, ?)`, instant(f.Before.At), text(f.Before.ID))
	return all(ctx, s, runColumns, query+` ORDER BY created_at DESC, id DESC LIMIT `+strconv.Itoa(limit), args...)
}

// An Escalation is the run that stands on an open pull request, where that waits for a person.
type Escalation struct {
	Run
	Since time.Time
}

// Escalations returns the open ones, with those that are rejected only for being overdue. The oldest is first.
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
		ORDER BY since, r.id`)
	var open []Escalation
	for _, e := range stopped {
		if e.Verdict == checks.Escalate || e.Overview.Overdue {
			open = append(open, e)
		}
	}
	return open, err
}
