package doctor_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/doctor"
	"exitcheck/internal/server/github"
)

type (
	files   = githubtest.Files
	ruleset = githubtest.Ruleset
)

const (
	layerFile = ".github/exitcheck.yml"
	ciFile    = ".github/workflows/ci.yml"
	taskFile  = ".github/exitcheck/tasks/T-1.yml"

	unitEvidence = "evidence: {unit: {workflow: ci.yml}}\n"
	regression   = unitEvidence + "conditions: [regression: {evidence: unit}]\n"
	junit        = `<testsuite name="cart"><testcase classname="cart" name="adds"/></testsuite>`
	sarif        = `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "CodeQL"}}, "results": []}]}`
	spec         = `{"openapi": "3.0.3", "info": {"title": "Cart", "version": "1"}, "paths": {"/cart": {"get": {"responses": {"200": {"description": "It"}}}}}}`
)

var (
	pinned   = []githubtest.Required{{Name: "exitcheck", App: githubtest.AppID}}
	unpinned = []githubtest.Required{{Name: "exitcheck"}}
	sound    = ruleset{Name: "Gate", Checks: pinned, UpToDate: true, ShowBypass: true}
)

// A world is an App that is installed on acme, whose repository has a first commit and a contract with one condition.
type world struct {
	*testing.T
	gh           *githubtest.Server
	repo         *githubtest.Repo
	installation *githubtest.Installation
	request      doctor.Request
	hookURL      string
	answer       atomic.Int32 // of the webhook
}

func newWorld(t *testing.T, options githubtest.Options) *world {
	w := &world{T: t, gh: githubtest.New(t, options)}
	w.answer.Store(http.StatusAccepted)
	receiver := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(int(w.answer.Load())) }))
	t.Cleanup(receiver.Close)
	w.hookURL = receiver.URL + "/webhook"
	w.repo = w.gh.Repo("acme/shop")
	w.installation = w.gh.Install("acme")
	w.push(files{layerFile: "version: 1\nconditions: [secrets: {}]\n", ciFile: "on: [pull_request, push]\n", "src/cart/cart.go": "package cart\n"})

	var err error
	w.request.App, err = github.NewApp(github.Config{URL: w.gh.URL, AppID: githubtest.AppID, PrivateKey: w.gh.PrivateKey()})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) push(changed files) { w.repo.Push("main", githubtest.Commit{Files: changed}) }

// contract commits a repository's layer, and other files with it.
func (w *world) contract(text string, more ...files) {
	changed := files{layerFile: "version: 1\n" + text}
	for _, each := range more {
		maps.Copy(changed, each)
	}
	w.push(changed)
}

func (w *world) organisation(text string) *githubtest.Repo {
	repo := w.gh.Repo("acme/.github")
	repo.Push("main", githubtest.Commit{Files: files{"exitcheck.yml": text}})
	w.request.Target = "acme/shop"
	return repo
}

func (w *world) branch(names ...string) {
	for _, name := range names {
		w.repo.ForcePush(name, "main")
	}
}

func (w *world) ci() *githubtest.Run {
	return w.repo.Run("ci.yml", "main").Upload("unit", files{"unit.xml": junit}).Complete("success")
}

func (w *world) fail(calls string, status int) {
	w.gh.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: calls, Status: status})
}

// examine runs the doctor, and holds it to what is true of every report.
func (w *world) examine() doctor.Report {
	w.Helper()
	report, err := doctor.Examine(w.Context(), w.request)
	if err != nil {
		w.Fatal(err)
	}
	for _, line := range report.Lines {
		if (line.State == doctor.OK) != (line.Fix == "") || line.Failed && line.State != doctor.Unknown {
			w.Errorf("a line has a fix unless it is ok, and only an unknown one has failed: %+v", line)
		}
	}
	if writes := w.gh.Calls().Writes(); len(writes) > 0 {
		w.Errorf("the doctor wrote: %v", writes)
	}
	return report
}

// A story changes the world, and lists every line that there then is on one topic, in order.
// Each is a state, or "failed", and parts of its text, all separated by "|".
type story struct {
	name  string
	steps func(*world)
	want  []string
}

func want(lines ...string) []string { return lines }

func tell(t *testing.T, topic string, stories []story) {
	t.Helper()
	tellWith(t, githubtest.Options{}, topic, stories)
}

func tellWith(t *testing.T, options githubtest.Options, topic string, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, options)
			s.steps(w)
			report := w.examine()
			got := slices.DeleteFunc(slices.Clone(report.Lines), func(line doctor.Line) bool { return line.Topic != topic })
			if !slices.EqualFunc(got, s.want, fits) {
				t.Errorf("want on %s: %q\n%s", topic, s.want, report.Text())
			}
		})
	}
}

func fits(line doctor.Line, want string) bool {
	state, text := string(line.State), line.Of+" ["+line.Branch+"] "+line.Message+" "+line.Fix
	if line.Failed {
		state = "failed"
	}
	parts := strings.Split(want, "|")
	return state == parts[0] && !slices.ContainsFunc(parts[1:], func(part string) bool { return !strings.Contains(text, part) })
}

func nothing(*world) {}
