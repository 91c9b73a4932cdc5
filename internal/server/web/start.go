package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/address"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/doctor"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

const (
	startPath = "/start"

	maxChecklists = 200 // the others are reached from their own pages
	maxStepLines  = 10
)

// An appState is what anyone may know of the App: it names no account and no repository.
type appState struct {
	github.AppPages
	doctor.Connection
	Installed bool
}

func (s *site) lookAtApp(ctx context.Context) (state appState, err error) {
	defer func() {
		if err != nil {
			s.Log.WarnContext(ctx, "cannot ask GitHub about the App", "error", err)
		}
	}()
	if state.AppPages, err = s.App.Pages(ctx); err != nil {
		return state, err
	}
	installations, err := s.App.Installations(ctx)
	if err != nil {
		return state, err
	}
	state.Installed = slices.ContainsFunc(installations, func(i github.InstallationInfo) bool { return !i.Suspended })
	var answered bool
	if state.Connection, answered = doctor.Connect(ctx, s.App, s.PublicURL); !answered {
		err = errors.New("the webhook's settings or its deliveries cannot be read")
	}
	return state, err
}

// instructions are what the steps' texts need.
type instructions struct {
	Server   string // for init --server; empty if init would refuse the address
	RulesURL string // of the repository's rulesets, if there is one
}

func (s *site) instructions() (i instructions) {
	if server, err := address.Parse(s.PublicURL); err == nil && !server.Unencrypted() {
		i.Server = string(server)
	}
	return i
}

// start leads from a registered App to a required check. Without a sign-in it names no repository,
// and it needs none, because a wrong address breaks signing in too.
func (s *site) start(w http.ResponseWriter, r *http.Request) error {
	view := struct {
		appState
		instructions
		PublicURL    string
		AppID        int64
		Answered     bool
		SignIn       string
		SignedIn     bool
		Repositories excerpt[store.Activity]
	}{instructions: s.instructions(), PublicURL: s.PublicURL, AppID: s.App.ID(), SignIn: s.signInLink(r)}

	if r.URL.Query().Get("setup_action") == "install" { // GitHub sends the admin back with this
		s.checkups.app.forgetIf(func(seen appState) bool { return !seen.Installed })
	}
	if found := s.checkups.app.get(r.Context(), s.App.ID(), s.now, 2*briefWait, s.lookAtApp); found != nil {
		view.appState, view.Answered = found.result, found.err == nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*briefWait)
	defer cancel()
	if who, err := s.signedIn(r.WithContext(ctx)); err == nil {
		activities, err := s.Store.Activities(r.Context(), who.readable)
		if err != nil {
			return err
		}
		view.SignedIn, view.Repositories = true, excerptOf(slices.DeleteFunc(activities, func(a store.Activity) bool { return !a.Installed }), maxChecklists)
	} else if !errors.Is(err, errSignedOut) {
		view.Answered = false
	}
	render(s.renderer, w, http.StatusOK, "start", s.frame(r, "Set-up"), view)
	return nil
}

// A stepView is one step of a repository's checklist.
type stepView struct {
	Tone     checks.Status
	Label    string
	Done     bool
	Lines    excerpt[doctor.Line]
	Withheld bool // it has lines that this reader may not see
}

var stepLooks = map[doctor.State]struct {
	tone  checks.Status
	label string
}{doctor.OK: {checks.Passed, "Done"}, doctor.Warning: {checks.Waiting, "To do"}, doctor.Problem: {checks.Failed, "Needs a fix"}, doctor.Unknown: {checks.Skipped, "Not known"}}

// checklist shows what the doctor finds in one repository, step by step.
func (s *site) checklist(w http.ResponseWriter, r *http.Request, who *reader) error {
	repository, err := s.repositoryInPath(r, who)
	if err != nil {
		return err
	}
	view := struct {
		Heading repositoryHeading
		instructions
		Steps   map[string]stepView
		Done    int
		Looking bool
		Ended   time.Time
	}{Heading: repositoryHeading{repository, "start"}, instructions: s.instructions(), Steps: map[string]stepView{}}
	view.RulesURL = fmt.Sprintf("%s/%s/%s/settings/rules", s.App.WebURL(), url.PathEscape(repository.Owner), url.PathEscape(repository.Name))

	found := s.checkups.repositories.get(r.Context(), repository.ID, s.now, checkupWait, func(ctx context.Context) (doctor.Report, error) {
		request := doctor.Request{App: s.App, Target: repository.FullName(), RepositoryID: repository.ID, PublicURL: s.PublicURL, GuardedOnly: true, Mirrors: s.Mirrors, Reports: s.Reports}
		return doctor.Examine(ctx, request)
	})
	switch {
	case found == nil:
		view.Looking = true
		w.Header().Set("Refresh", "2")
	case found.err != nil:
		s.Log.WarnContext(r.Context(), "cannot examine a repository", "repository", repository.FullName(), "error", found.err)
	default:
		_, err := s.repository(r.Context(), who, repository.Owner+"/.github")
		if err != nil && !errors.Is(err, errNotFound) && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		secret := found.result.OrganisationLayer && err != nil
		for name, step := range found.result.Checklist() {
			look := stepLooks[step.State]
			shown := stepView{Tone: look.tone, Label: look.label, Done: step.State == doctor.OK}
			if shown.Withheld = secret && name != doctor.Install && len(step.Lines) > 0; !shown.Withheld {
				shown.Lines = excerptOf(step.Lines, maxStepLines)
			}
			if view.Steps[string(name)] = shown; shown.Done {
				view.Done++
			}
		}
		view.Ended = found.ended
	}
	render(s.renderer, w, http.StatusOK, "checklist", s.frame(r, "Set-up of "+repository.FullName()), view)
	return nil
}

// ruleset is a repository's, as GitHub imports one. Without the pin to this App,
// any workflow could pass the gate by posting a check of the same name.
// GitHub's own examples come with and without "source_type", and its exports all have it.
const ruleset = `{
  "name": "Exitcheck",
  "target": "branch",
  "source_type": "Repository",
  "enforcement": "active",
  "bypass_actors": [],
  "conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
  "rules": [
    {"type": "deletion"},
    {"type": "non_fast_forward"},
    {
      "type": "required_status_checks",
      "parameters": {
        "strict_required_status_checks_policy": true,
        "required_status_checks": [{"context": %q, "integration_id": %d}]
      }
    }
  ]
}
`

func (s *site) serveRuleset(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", `attachment; filename="exitcheck-ruleset.json"`)
	fmt.Fprintf(w, ruleset, report.RequiredCheck, s.App.ID())
	return nil
}
