package store

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"exitcheck/checks"
)

// A MeasuredRun is what the charts need of a run.
type MeasuredRun struct {
	Repository, Number int64
	Head               string
	Verdict            checks.Outcome
	CreatedAt          time.Time
	Measures
}

// AwaitsPerson is like [Run.AwaitsPerson].
func (r *MeasuredRun) AwaitsPerson() bool { return r.awaitsPerson(r.Verdict) }

// A History is the runs of one pull request, the oldest first, without previews and merge groups. It is shared, so it must not be changed.
type History = []*MeasuredRun

// Histories returns those of the pull requests that have had a run since a time, the most recent first.
// Those have up to limit runs in all, previews and merge groups included, and cut reports whether that left any out.
func (s *Store) Histories(ctx context.Context, repositories []int64, since time.Time, limit int64) (histories []History, cut bool, err error) {
	pulls, err := all(ctx, s, func(p *pullState) []any { return []any{&p.repository, &p.number, &p.runs, &p.newest} }, `
		SELECT repository, number, count(*), max(created_at) AS newest FROM runs WHERE repository `+among(repositories)+`
		GROUP BY repository, number HAVING max(created_at) >= $1 ORDER BY newest DESC LIMIT $2`, instant(since), limit+1)
	if err != nil {
		return nil, false, err
	}
	unread := map[int64][]int{} // places among the pulls, by repository
	for i, state := range pulls {
		if limit -= state.runs; limit < 0 {
			break
		}
		history, kept := s.histories.get(state)
		if histories = append(histories, history); !kept {
			unread[state.repository] = append(unread[state.repository], i)
		}
	}
	var reading errgroup.Group
	reading.SetLimit(2) // which leaves SQLite a connection for other readers
	for repository, places := range unread {
		var numbers []int64
		for _, i := range places {
			numbers = append(numbers, pulls[i].number)
		}
		reading.Go(func() error {
			byNumber, err := s.readHistories(ctx, repository, numbers)
			if err != nil {
				return err
			}
			for _, i := range places {
				histories[i] = byNumber[pulls[i].number]
				s.histories.put(pulls[i], histories[i])
			}
			return nil
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, false, err
	}
	return slices.DeleteFunc(histories, func(h History) bool { return len(h) == 0 }), limit < 0, nil
}

func (s *Store) readHistories(ctx context.Context, repository int64, numbers []int64) (map[int64]History, error) {
	columns := func(into **MeasuredRun) []any {
		r := &MeasuredRun{Repository: repository}
		*into = r
		return []any{&r.Number, &r.Head, (*string)(&r.Verdict), inJSON(&r.Measures), (*instant)(&r.CreatedAt)}
	}
	runs, err := all(ctx, s, columns, `
		SELECT number, head, verdict, gist, created_at FROM runs
		WHERE repository = $1 AND number `+among(numbers)+` AND NOT preview AND NOT merge_group ORDER BY number, created_at`, repository)
	byNumber := map[int64]History{}
	for _, r := range runs {
		byNumber[r.Number] = append(byNumber[r.Number], r)
	}
	return byNumber, err
}
