package adopt

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"unicode"

	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// newWorkflow is the workflow for a repository in which none runs the tests.
const newWorkflow = "exitcheck.yml"

//go:embed templates
var templateFiles embed.FS

// Actions has a use of its own for braces. Go's escapes are a subset of YAML's.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Delims("<%", "%>").
		Funcs(template.FuncMap{"quote": strconv.Quote, "list": list, "join": strings.Join, "indent": indent}).ParseFS(templateFiles, "templates/*"))
})

func indent(spaces int, lines string) string {
	margin := strings.Repeat(" ", spaces)
	return margin + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n"+margin)
}

func list(items []string) string {
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, strconv.Quote(item))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// render fills a template of this package. Only a fault in that makes it fail.
func render[T any](name string, values T) string {
	var b strings.Builder
	if err := templates().ExecuteTemplate(&b, name, values); err != nil {
		panic(err)
	}
	return b.String()
}

// A plan is what the first contract is made from, with the edits that have CI make its evidence.
type plan struct {
	*Survey
	Allowed      map[string][]string
	Descriptions []string
	Migrations   []string
	Recipes      []recipe

	branch    string // the default one
	testPaths string // git's pathspecs for the test-side paths, in lines
	workflows map[string]*workflowFile
	suites    []*suite
	refusals  []string // why tests that CI runs are no evidence
	caveats   []string // the notes on the test paths
}

var filterOperators = lazy.Regexp(`[+!]`) // those that a branch's name may hold

func (p *plan) branchFilter() string { return filterOperators.ReplaceAllString(p.branch, `\$0`) }

// planTests decides where the evidence comes from, and edits the workflows in memory.
func (s *Survey) planTests(ctx context.Context, tests contract.Patterns) (*plan, error) {
	branch, err := s.repo.DefaultBranch(ctx)
	if errors.Is(err, git.ErrNoBranch) {
		if branch, err = s.repo.Resolve(ctx, "HEAD"); branch.Branch == "" {
			branch.Branch, err = "main", ctx.Err()
		}
		s.note("The default branch is not known, so the workflow takes it to be %s.", branch.Branch)
	}
	if err != nil {
		return nil, err
	}
	p := &plan{Survey: s, branch: branch.Branch, workflows: map[string]*workflowFile{}}
	if p.testPaths, err = testPaths(tests); err != nil {
		return nil, err
	}
	p.readWorkflows()
	if p.choose(); len(p.suites)+len(p.refusals) == 0 && p.workflows[newWorkflow] == nil {
		if err := p.addStarter(); err != nil {
			return nil, err
		}
		p.choose()
	}
	p.addLogJob()
	return p, ctx.Err()
}

func (p *plan) readWorkflows() {
	for _, file := range p.paths {
		name, ok := workflow.FileName(file)
		if !ok || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
			continue
		}
		// A shell makes an empty file before it redirects into it.
		w := &workflowFile{name: name, original: p.bytes(file, maxSettings+1)}
		err := w.apply(workflow.File{Text: w.original})
		if len(w.original) > maxSettings {
			err = errors.New("it is larger than 1 MiB")
		}
		if err != nil {
			p.refusals = append(p.refusals, fmt.Sprintf("%s cannot be read, so the tests that it runs are not known: %v.", text.Name(name), err))
		}
		if err != nil && name == newWorkflow || err == nil && w.original != "" {
			p.workflows[name] = w
		}
	}
}

// take edits a job, and reads its evidence off the result. So a second run finds the same, and edits nothing.
func (p *plan) take(j *job) error {
	if j.obstacle != nil {
		return j.obstacle
	}
	t := &suite{job: j, dialect: p.dialect, name: p.nameFor(j)}
	before, notes := *j.in, len(p.notes)
	err := p.addReports(t)
	if p.examine(j); err == nil && len(j.reports()) == 0 {
		err = errors.New("it is not known where its reports are")
	}
	if w := j.caller; err == nil && !w.On.Has(workflow.Push) {
		if err = p.addTrigger(w); err == nil {
			p.note("The patch has %s run for pushes to %s too, which make the baseline. Check that its other jobs may run then.", text.Name(w.name), text.Name(p.branch))
		}
	}
	if err != nil {
		*j.in, p.notes = before, p.notes[:notes]
		return err
	}

	for i, e := range j.reports() {
		if e.Name = t.name; i > 0 {
			e.Name = fmt.Sprintf("%s-part-%d", t.name, i+1)
		}
		t.Tests = append(t.Tests, e)
	}
	if e, ok := j.coverage(); ok {
		e.Name = t.name + "-coverage"
		t.Coverage = &e
	}
	if err := p.addCrossedJob(t); err != nil {
		p.note("There are no crossed runs for %s, and so no proof: %s.", j, err)
	}
	if j.doubt != "" {
		p.note(`Tests run in %s only if %s. A pull request for which they do not has no evidence, so make the evidence's "when" say the same.`, j, text.Excerpt(j.doubt, maxCommand))
	}
	if !j.caller.On.Has(workflow.MergeGroup) {
		p.note("If you use a merge queue, add the trigger merge_group to %s.", text.Name(j.caller.name))
	}
	p.suites = append(p.suites, t)
	return nil
}

// nameFor names a job's evidence after its runner, or as an earlier run of init did.
func (p *plan) nameFor(j *job) string {
	stem := "tests"
	if runs := j.runs(); len(runs) > 0 {
		stem = runs[0].ID
	}
	for _, step := range j.Steps {
		if match := ownArtifact.FindStringSubmatch(step.With["name"]); match != nil {
			stem = match[1]
		}
	}
	name := stem
	for n := 2; slices.ContainsFunc(p.suites, func(t *suite) bool { return t.name == name }); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}
