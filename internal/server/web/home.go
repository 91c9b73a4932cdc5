package web

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/server/store"
)

// maxWaiting bounds the escalations on one page. The oldest are the ones shown.
const maxWaiting = 500

type ownerView struct {
	Owner        string
	Repositories []activityView
}

type activityView struct {
	store.Activity
	Waiting int
}

func (s *site) home(w http.ResponseWriter, r *http.Request, who *reader) error {
	activities, err := s.Store.Activities(r.Context(), who.readable)
	if err != nil {
		return err
	}
	escalations, err := s.Store.Escalations(r.Context(), who.readable)
	if err != nil {
		return err
	}
	waiting := map[int64]int{}
	for _, escalation := range escalations {
		waiting[escalation.Repository]++
	}
	var owners []ownerView
	for _, activity := range activities {
		if len(owners) == 0 || !strings.EqualFold(owners[len(owners)-1].Owner, activity.Owner) {
			owners = append(owners, ownerView{Owner: activity.Owner})
		}
		owner := &owners[len(owners)-1]
		owner.Repositories = append(owner.Repositories, activityView{activity, waiting[activity.ID]})
	}
	render(s.renderer, w, http.StatusOK, "home", s.frame(r, "Repositories"), owners)
	return nil
}

type escalationView struct {
	listedRun
	Waited time.Duration
	URL    string // of the pull request, where a person decides
}

func (s *site) waiting(w http.ResponseWriter, r *http.Request, who *reader) error {
	escalations, err := s.Store.Escalations(r.Context(), who.readable)
	if err != nil {
		return err
	}
	repositories, err := s.repositoriesByID(r.Context(), who)
	if err != nil {
		return err
	}
	shown := excerptOf(escalations, maxWaiting).Items
	for i, e := range shown {
		history, err := s.Store.Attempts(r.Context(), e.Repository, e.Number, "")
		if err != nil {
			return err
		}
		shown[i].Since = waitingSince(history, e.Since)
	}
	slices.SortStableFunc(shown, func(a, b store.Escalation) int { return a.Since.Compare(b.Since) })
	view := mappedExcerpt(escalations, maxWaiting, func(e store.Escalation) escalationView {
		in := repositories[e.Repository]
		return escalationView{listedRun{Run: e.Run, In: in}, s.now().Sub(e.Since), s.pullURL(in, e.Number)}
	})
	render(s.renderer, w, http.StatusOK, "waiting", s.frame(r, "Waiting for a person"), view)
	return nil
}

// waitingSince moves the start of a wait back over earlier heads on which nobody answered either.
func waitingSince(history []store.Run, since time.Time) time.Time {
	for _, run := range slices.Backward(history) {
		if !run.AwaitsPerson() && run.Verdict != checks.Wait {
			break
		}
		if run.AwaitsPerson() && run.CreatedAt.Before(since) {
			since = run.CreatedAt
		}
	}
	return since
}
