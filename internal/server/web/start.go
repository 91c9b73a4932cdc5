package web

import (
	"fmt"
	"net/http"

	"exitcheck/internal/judge/report"
)

const startPath = "/start"

// start leads from a registered App to a required check. It shows nothing that is not on every check run.
func (s *site) start(w http.ResponseWriter, r *http.Request) error {
	install := s.installURL.Load()
	if install == nil {
		address, err := s.App.InstallURL(r.Context())
		if err != nil {
			return err
		}
		install = &address
		s.installURL.Store(install)
	}
	render(s.renderer, w, http.StatusOK, "start", s.frame(r, "Next steps"), struct {
		InstallURL, PublicURL string
		AppID                 int64
		Installed             bool
	}{*install, s.PublicURL, s.App.ID(), r.URL.Query().Get("setup_action") == "install"})
	return nil
}

// ruleset is a repository's, as GitHub imports one. Without the pin to this App,
// any workflow could pass the gate by posting a check of the same name.
const ruleset = `{
  "name": "Exitcheck",
  "target": "branch",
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
