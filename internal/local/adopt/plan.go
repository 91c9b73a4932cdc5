package adopt

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/git"
)

// newWorkflow is the workflow for a repository in which none runs the tests.
const newWorkflow = "exitcheck.yml"

//go:embed templates
var templateFiles embed.FS

// Actions has a use of its own for braces. Go's escapes are a subset of YAML's.
var templates = template.Must(template.New("").Delims("<%", "%>").
	Funcs(template.FuncMap{"quote": strconv.Quote, "join": strings.Join, "indent": indent}).ParseFS(templateFiles, "templates/*"))

func indent(spaces int, lines string) string {
	margin := strings.Repeat(" ", spaces)
	return margin + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n"+margin)
}

func render[T plan | task | testRun](name string, values T) (string, error) {
	var b strings.Builder
	err := templates.ExecuteTemplate(&b, name, values)
	return b.String(), err
}

// A plan is what the first contract and its workflow are made from.
type plan struct {
	Allowed      map[string][]string
	Descriptions []string
	Evidence     []evidence // for regression

	Suites    []suite
	TestPaths string // git's pathspecs for the test-side paths, in lines
	Workflow  string // the file that is to hold their jobs
	Exists    bool   // whether it is there already
	Branch    string // the default branch, as a workflow's filter
}

// Names returns the names of the evidence.
func (p plan) Names() (names []string) {
	for _, e := range p.Evidence {
		names = append(names, e.Name)
	}
	return names
}

var filterOperators = regexp.MustCompile(`[+!]`) // those that a branch's name may hold

// planTests decides where the evidence comes from.
func (s *Survey) planTests(ctx context.Context, tests contract.Patterns) (plan, error) {
	branch, err := s.repo.DefaultBranch(ctx)
	if errors.Is(err, git.ErrNoBranch) {
		if branch, err = s.repo.Resolve(ctx, "HEAD"); branch.Branch == "" {
			branch.Branch, err = "main", ctx.Err()
		}
		s.note("The default branch is not known, so the workflow takes it to be %s.", branch.Branch)
	}
	if err != nil {
		return plan{}, err
	}
	p := plan{Workflow: newWorkflow, Branch: filterOperators.ReplaceAllString(branch.Branch, `\$0`)}

	if p.TestPaths, err = testPaths(tests); err != nil {
		return plan{}, err
	}

	suites, workflows := s.suites(), s.workflows()
	reported := map[string]bool{}
	for _, w := range workflows {
		for _, e := range s.uploads(w, suites) {
			s.checkTriggers(w)
			p.Workflow = w.name
			p.add(e)
			for _, id := range e.runners {
				reported[id] = true
			}
		}
	}
	if w, ok := mainTestWorkflow(workflows, slices.DeleteFunc(slices.Clone(suites), func(t suite) bool { return reported[t.ID] })); ok {
		s.checkTriggers(w)
		p.Workflow = w.name
	}
	for _, t := range suites {
		// Proof finds a test in four runs by its name, so the same command must report them all.
		if t.Reported = reported[t.ID]; t.Reported {
			t.Tests = evidence{Name: t.ID + "-proof", Artifact: "exitcheck-tests-" + t.ID, Files: t.Files}
		} else {
			t.Tests = p.add(evidence{Workflow: p.Workflow, Artifact: "tests-" + t.ID, Files: t.Files, runners: []string{t.ID}})
		}
		p.Suites = append(p.Suites, t)
	}
	// A shell makes an empty file before it redirects into it.
	p.Exists = s.text(workflow.Folder+p.Workflow, 1) != ""
	return p, nil
}

// add names a piece of evidence after its runner.
func (p *plan) add(e evidence) evidence {
	stem := "tests"
	if len(e.runners) == 1 {
		stem = e.runners[0]
	}
	e.Name = stem
	for n := 2; slices.Contains(p.Names(), e.Name); n++ {
		e.Name = fmt.Sprintf("%s-%d", stem, n)
	}
	p.Evidence = append(p.Evidence, e)
	return e
}

var (
	testWorkflow    = regexp.MustCompile(`(?i)^(ci|(unit[-_]?)?tests?|build|main)\.`)
	specialWorkflow = regexp.MustCompile(`(?i)e2e|bench|doc(s|test)|downstream|fuzz|integration|nightly|codeql`)
	testScript      = regexp.MustCompile(`(\b(make|just|task|run)|\}\}) \w*test\b|\bscripts?/test\b|\buses \./\S*test`)
)

// mainTestWorkflow returns the workflow that runs the most of the suites. Among equals, a usual
// name wins, and one for special tests gives way to any other that runs tests.
func mainTestWorkflow(workflows []workflowFile, suites []suite) (best workflowFile, ok bool) {
	most := 0
	for _, w := range workflows {
		if w.hasPrintedJobs() {
			return w, true
		}
		score := 0
		for _, t := range suites {
			if w.runs(t.command) {
				score += 4
			} else if w.runs(testScript) {
				score += 2
			}
		}
		if score > 0 && testWorkflow.MatchString(w.name) {
			score++
		}
		if specialWorkflow.MatchString(w.name) {
			score = min(score, 1)
		}
		if score > most {
			best, most = w, score
		}
	}
	return best, most > 0
}
