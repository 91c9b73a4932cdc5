package web

import (
	"fmt"
	"net/http"
	"net/url"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

func (s *site) repositoryInPath(r *http.Request, who *reader) (store.Repository, error) {
	return s.repository(r.Context(), who, param(r, "owner")+"/"+param(r, "name"))
}

func (s *site) pullURL(in store.Repository, number int) string {
	return fmt.Sprintf("%s/%s/%s/pull/%d", s.App.WebURL(), url.PathEscape(in.Owner), url.PathEscape(in.Name), number)
}

// repositoryHeading is what both of a repository's pages start with.
type repositoryHeading struct {
	store.Repository
	Tab string
}

func (s *site) runs(w http.ResponseWriter, r *http.Request, who *reader) error {
	repository, err := s.repositoryInPath(r, who)
	if err != nil {
		return err
	}
	runs, next, err := s.pageOfRuns(r.Context(), only(repository), r.URL.Query(), pageSize)
	if err != nil {
		return err
	}
	render(s.renderer, w, http.StatusOK, "runs", s.frame(r, repository.FullName()), struct {
		Heading  repositoryHeading
		Query    url.Values
		Verdicts []checks.Outcome
		Runs     []listedRun
		Pager    pager
	}{repositoryHeading{repository, "runs"}, r.URL.Query(), verdicts, runs, s.pagerOf(r.URL, next)})
	return nil
}

type entryView struct {
	ledger.Entry
	Icon, URL string
}

var kindIcons = map[artifacts.Kind]checks.Status{
	artifacts.Start: checks.Skipped, artifacts.Outside: checks.Skipped,
	artifacts.Accepted: checks.Passed, artifacts.Approved: checks.Approved, artifacts.Waived: checks.Waived,
}

func (s *site) checkpoints(w http.ResponseWriter, r *http.Request, who *reader) error {
	repository, err := s.repositoryInPath(r, who)
	if err != nil {
		return err
	}
	page, err := s.pageOfChain(r.Context(), repository, r.URL.Query(), pageSize)
	if err != nil {
		return err
	}
	links := mapped(page.Entries, func(entry ledger.Entry) entryView {
		// A side door, a damaged record and a kind from a later release all call for a look.
		view := entryView{entry, string(checks.Failed), s.pullURL(repository, entry.PullRequest)}
		if icon, ok := kindIcons[entry.Kind]; ok {
			view.Icon = string(icon)
		} else if entry.Kind.IsEvent() || entry.AcknowledgedIn != 0 {
			view.Icon = string(checks.Skipped)
		}
		return view
	})
	render(s.renderer, w, http.StatusOK, "checkpoints", s.frame(r, "Checkpoints of "+repository.FullName()), struct {
		Heading repositoryHeading
		chainPage
		Links []entryView
		Pager pager
	}{repositoryHeading{repository, "checkpoints"}, page, links, s.pagerOf(r.URL, page.Next)})
	return nil
}
