package web

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

const (
	defaultDays = 30
	maxDays     = 366
	// maxMeasured bounds the runs that the charts read. They take those of the pull requests that were judged last.
	maxMeasured = 50_000
	// maxMerges does so for merges, each of which has a record to read.
	maxMerges = 20_000
)

type organisationView struct {
	Owner        string
	Repositories map[int64]store.Repository
	Span         int
	Spans        []int
	CutAt        int // the limit, if there are more runs
	MergesCutAt  int // likewise

	measures
	Merges       mergeChart
	Timeline     timeline
	AgentBars    excerpt[bar[agentMeasure]]
	StopBars     excerpt[bar[counted]]
	ObservedBars excerpt[bar[observedMeasure]]
	WaitBars     excerpt[bar[waitMeasure]]
}

func (s *site) organisation(w http.ResponseWriter, r *http.Request, who *reader) error {
	repositories, err := s.repositoriesByID(r.Context(), who)
	if err != nil {
		return err
	}
	maps.DeleteFunc(repositories, func(_ int64, in store.Repository) bool { return !strings.EqualFold(in.Owner, param(r, "owner")) })
	ids := slices.Sorted(maps.Keys(repositories))
	if len(ids) == 0 {
		return errNotFound
	}
	days, err := wholeNumber(r.URL.Query(), "days", maxDays)
	if err != nil {
		return err
	}
	v := organisationView{Owner: repositories[ids[0]].Owner, Repositories: repositories, Span: cmp.Or(days, defaultDays), Spans: []int{7, defaultDays, 90}}
	from := s.now().UTC().Truncate(day).Add(-time.Duration(v.Span-1) * day)
	var reading errgroup.Group
	reading.Go(func() error {
		merges, cut, err := ledger.AgentMerges(r.Context(), s.Store, ids, from, maxMerges)
		if v.Merges = mergeChartOf(merges, from, v.Span); cut {
			v.MergesCutAt = maxMerges
		}
		return err
	})
	histories, cut, err := s.Store.Histories(r.Context(), ids, from, maxMeasured)
	if v.measures = measure(histories, from, v.Span); cut {
		v.CutAt = maxMeasured
	}
	if err = errors.Join(err, reading.Wait()); err != nil {
		return err
	}

	v.Timeline = timelineOf(v.Days)
	v.AgentBars = barsOf(v.Agents, agentMeasure.Mean)
	v.StopBars = barsOf(v.Stops, func(c counted) float64 { return float64(c.Count) })
	v.ObservedBars = barsOf(v.Observed, func(o observedMeasure) float64 { return float64(o.Stopped) })
	v.WaitBars = barsOf(v.Waits, func(w waitMeasure) float64 { return w.Total.Seconds() })
	render(s.renderer, w, http.StatusOK, "organisation", s.frame(r, v.Owner), v)
	return nil
}
