package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/report"
	"exitcheck/schema"
)

const (
	contractPath = ".github/exitcheck.yml"
	schemaPath   = ".github/exitcheck/contract.schema.json"

	maxNotes = 20
)

// Init writes a first contract. It returns what it did, what to do next, and the patch for the workflows.
// With write it applies that patch, and leaves a contract that is there already as it is.
func (s *Survey) Init(ctx context.Context, write bool) (string, error) {
	if err := s.refuseLinks(contractPath); err != nil {
		return "", err
	}
	there := s.findLayer(".github", "exitcheck")
	if there != "" && !write {
		return "", fmt.Errorf(`%s is already there, and init overwrites nothing; edit it, or remove it to start again. "init --patch" shows the workflow's edit, and "init --write" applies it`, there)
	}
	p, err := s.planWorkflows(ctx)
	if err != nil {
		return "", err
	}
	for _, w := range p.edited() {
		if err := s.refuseLinks(workflow.Folder + w.name); err != nil && write {
			return "", err
		}
	}
	output := fmt.Sprintf("Left %s as it is.\n", there)
	if there == "" {
		if output, err = p.writeContract(ctx); err != nil {
			return "", err
		}
	}
	if write {
		wrote, err := p.writeWorkflows()
		if output += wrote; err != nil {
			return "", err
		}
	}
	if there == "" {
		output += "\n" + p.summary()
	}
	output += section("Tests without a report", p.refusals) + section("Notes", s.notes)
	if there == "" {
		output += "\n" + p.nextSteps(write)
	}
	if patch := p.patch(); !write && patch != "" {
		output += "\n" + patch
	}
	return output, nil
}

// Patch returns the workflows' edits as a patch, and writes nothing.
func (s *Survey) Patch(ctx context.Context) (string, error) {
	p, err := s.planWorkflows(ctx)
	if err != nil || len(p.edited()) == 0 {
		return "", err
	}
	return p.patch(), nil
}

// Workflow returns the workflows that make the evidence, whole and edited, and writes nothing.
func (s *Survey) Workflow(ctx context.Context) (string, error) {
	p, err := s.planWorkflows(ctx)
	if err != nil {
		return "", err
	}
	var documents []string
	for _, name := range slices.Sorted(maps.Keys(p.workflows)) {
		w := p.workflows[name]
		if w.original == "" {
			documents = append(documents, w.file.Text)
		} else if w.file.Text != w.original || slices.ContainsFunc(p.suites, func(t *suite) bool { return t.in == w }) {
			documents = append(documents, "# "+workflow.Folder+name+"\n"+strings.TrimPrefix(w.file.Text, "\uFEFF"))
		}
	}
	var comments string
	for _, note := range slices.Concat(p.caveats, p.refusals) {
		comments += "# " + report.Text(note).Plain() + "\n"
	}
	if len(documents) == 0 {
		comments += "# There is no workflow to print, because init found no tests that it can add a report to.\n"
	}
	return comments + strings.Join(documents, "---\n"), nil
}

// planWorkflows plans with the test paths of the contract, if there is one.
func (s *Survey) planWorkflows(ctx context.Context) (*plan, error) {
	tests := checks.UsualTests()
	if s.hasContract() {
		var err error
		if tests, err = s.contractsTests(ctx); err != nil {
			return nil, err
		}
	}
	s.chooseDialect(ctx)
	caveats := slices.Clone(s.notes)
	p, err := s.planTests(ctx, tests)
	if err == nil {
		p.caveats = caveats
	}
	return p, err
}

func (p *plan) writeContract(ctx context.Context) (output string, err error) {
	if p.Allowed, err = p.allowed(ctx); err != nil {
		return "", err
	}
	if p.Descriptions, err = p.descriptions(ctx); err != nil {
		return "", err
	}
	p.Migrations, p.Recipes = p.migrations(), p.recipes()
	return p.writeLayer(contract.Repository, contractPath, render("contract.yml.tmpl", p))
}

func (p *plan) edited() (edited []*workflowFile) {
	for _, name := range slices.Sorted(maps.Keys(p.workflows)) {
		if w := p.workflows[name]; w.file.Text != w.original && w.file.Text != "" {
			edited = append(edited, w)
		}
	}
	return edited
}

func (p *plan) patch() (patch string) {
	for _, w := range p.edited() {
		name := workflow.Folder + w.name
		old, header := "a/"+name+"\t", "diff --git a/"+name+" b/"+name+"\n" // the tab ends a name that has spaces
		if !p.has(name) {
			old, header = "/dev/null", header+"new file mode 100644\n"
		}
		patch += header + udiff.Unified(old, "b/"+name+"\t", w.original, w.file.Text)
	}
	return patch
}

func (p *plan) writeWorkflows() (output string, err error) {
	for _, w := range p.edited() {
		name := workflow.Folder + w.name
		if info, statErr := p.root.Lstat(name); statErr == nil && p.has(name) {
			output, err = output+"Edited "+name+".\n", p.replace(name, []byte(w.file.Text), info.Mode().Perm())
		} else {
			output, err = output+"Wrote "+name+".\n", p.create(name, []byte(w.file.Text), 0o644)
		}
		if err != nil {
			return "", err
		}
	}
	return cmp.Or(output, "No workflow needs an edit.\n"), nil
}

// writeLayer writes a layer if it compiles beneath the others, and the schema that it points to if that is absent.
func (s *Survey) writeLayer(level contract.Level, name, source string, above ...contract.Layer) (output string, err error) {
	layer, err := contract.Parse(level, name, []byte(source))
	if err == nil {
		_, err = checks.Compile(append(slices.Clone(above), layer)...)
	}
	if err != nil {
		return "", fmt.Errorf("nothing was written, because the file would be broken; write it by hand:\n%w", err)
	}
	if err := s.refuseLinks(schemaPath); err != nil {
		return "", err
	}
	if err := s.create(name, []byte(source), 0o644); err != nil {
		return "", err
	}
	output = fmt.Sprintf("Wrote %s.\n", name)
	switch err := s.create(schemaPath, []byte(schema.Contract()), 0o644); {
	case err == nil:
		output += fmt.Sprintf("Wrote %s, for editors.\n", schemaPath)
	case !errors.Is(err, fs.ErrExist):
		return "", errors.Join(err, s.root.Remove(name))
	}
	return output, nil
}

// summary says what the contract was made from.
func (p *plan) summary() string {
	var dependencies, tests, interfaces []string
	for _, ecosystem := range slices.Sorted(maps.Keys(p.Allowed)) {
		dependencies = append(dependencies, fmt.Sprintf("%s (%d allowed)", ecosystem, len(p.Allowed[ecosystem])))
	}
	for _, t := range p.suites {
		var titles []string
		for _, r := range t.runs() {
			titles = append(titles, r.Title)
		}
		tests = append(tests, report.Text(fmt.Sprintf("%s in %s", cmp.Or(strings.Join(distinct(titles), " and "), "the reports"), t.job)).Plain())
	}
	for _, r := range p.Recipes {
		interfaces = append(interfaces, fmt.Sprintf("%s (see %s)", r.Found, r.Page()))
	}
	line := func(label string, items []string, none string) string {
		if len(items) == 0 && none == "" {
			return ""
		}
		return fmt.Sprintf("  %-12s  %s\n", label, report.Visible(cmp.Or(strings.Join(items, ", "), none)))
	}
	return "It starts in observe mode, so it stops nothing yet.\n" +
		line("Dependencies", dependencies, "none found, so no new one is allowed") +
		line("API", p.Descriptions, "no OpenAPI description found") +
		line("Tests", tests, "none with a report, so the contract has no condition on them") +
		line("Migrations", p.Migrations, "") +
		line("Recipes", interfaces, "") +
		line("Not read", p.notRead(), "")
}

func section(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	output := "\n" + title + "\n"
	for _, item := range items[:min(len(items), maxNotes)] {
		output += "  - " + report.Text(item).Plain() + "\n"
	}
	if more := len(items) - maxNotes; more > 0 {
		output += fmt.Sprintf("  … and %d more\n", more)
	}
	return output
}

func (p *plan) nextSteps(written bool) string {
	steps := []string{`Run "exitcheck backtest" to see what the contract would have stopped, and edit it.`}
	if !written && len(p.edited()) > 0 {
		steps = append(steps, `Apply the patch below, with "exitcheck init --write" or with "git apply" at the repository's root.`)
	}
	steps = append(steps, `Merge all that. Once the warnings are ones that you want, set "mode: enforce".`)
	if p.Server == "" {
		steps = append(steps, "Once you have a server, \"exitcheck init --write --server URL\" adds a job that puts the\n     findings in its log, which is all that some agents read.")
	}
	output := "Next\n"
	for i, step := range steps {
		output += fmt.Sprintf("  %d. %s\n", i+1, step)
	}
	return output
}
