package adopt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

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

// Init writes a first contract. It returns what it did, what to do next, and the workflow.
func (s *Survey) Init(ctx context.Context) (string, error) {
	if err := s.refuseLinks(contractPath); err != nil {
		return "", err
	}
	if name := s.findLayer(".github", "exitcheck"); name != "" {
		return "", fmt.Errorf("%s is already there, and init overwrites nothing; edit it, or remove it to start again. \"init --workflow\" prints the workflow alone", name)
	}
	p, err := s.planTests(ctx, checks.UsualTests())
	if err != nil {
		return "", err
	}
	if p.Allowed, err = s.allowed(ctx); err != nil {
		return "", err
	}
	if p.Descriptions, err = s.descriptions(ctx); err != nil {
		return "", err
	}
	text, err := render("contract.yml.tmpl", p)
	if err != nil {
		return "", err
	}
	workflowText, err := render("workflow.yml.tmpl", p)
	if err != nil {
		return "", err
	}
	wrote, err := s.writeLayer(contract.Repository, contractPath, text)
	if err != nil {
		return "", err
	}
	return wrote + "\n" + p.summary() + s.notesText() + "\n" + p.nextSteps() + "\n" + workflowText, nil
}

// Workflow returns the workflow alone, and writes nothing.
func (s *Survey) Workflow(ctx context.Context) (string, error) {
	tests, err := s.contractsTests(ctx)
	if err != nil {
		return "", err
	}
	var comments string
	for _, note := range s.notes {
		comments += "# " + note + "\n"
	}
	p, err := s.planTests(ctx, tests)
	if err != nil {
		return "", err
	}
	text, err := render("workflow.yml.tmpl", p)
	return comments + text, err
}

// writeLayer writes a layer if it compiles beneath the others, and the schema that it points to if that is absent.
func (s *Survey) writeLayer(level contract.Level, name, text string, above ...contract.Layer) (output string, err error) {
	layer, err := contract.Parse(level, name, []byte(text))
	if err == nil {
		_, err = checks.Compile(append(slices.Clone(above), layer)...)
	}
	if err != nil {
		return "", fmt.Errorf("nothing was written, because the file would be broken; write it by hand:\n%w", err)
	}
	if err := s.refuseLinks(schemaPath); err != nil {
		return "", err
	}
	if err := s.create(name, []byte(text), 0o644); err != nil {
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
func (p plan) summary() string {
	var dependencies, tests []string
	for _, ecosystem := range slices.Sorted(maps.Keys(p.Allowed)) {
		dependencies = append(dependencies, fmt.Sprintf("%s (%d allowed)", ecosystem, len(p.Allowed[ecosystem])))
	}
	for _, e := range p.Evidence {
		if !isPrinted(e.Artifact) {
			tests = append(tests, fmt.Sprintf("the reports that %s uploads as %s", e.Workflow, e.Artifact))
		}
	}
	for _, t := range p.Suites {
		if !t.Reported {
			tests = append(tests, t.Title+" (no reports are uploaded yet)")
		}
	}
	line := func(label string, items []string, none string) string {
		if len(items) == 0 {
			items = []string{none}
		}
		return fmt.Sprintf("  %-12s  %s\n", label, report.Visible(strings.Join(items, ", ")))
	}
	return "It starts in observe mode, so it stops nothing yet.\n" +
		line("Dependencies", dependencies, "none found, so no new one is allowed") +
		line("API", p.Descriptions, "no description found") +
		line("Tests", tests, "no known runner found; the contract shows how to add their reports")
}

func (s *Survey) notesText() string {
	if len(s.notes) == 0 {
		return ""
	}
	text := "\nNotes\n"
	for _, note := range s.notes[:min(len(s.notes), maxNotes)] {
		text += "  - " + report.Text(note).Plain() + "\n"
	}
	if more := len(s.notes) - maxNotes; more > 0 {
		text += fmt.Sprintf("  … and %d more\n", more)
	}
	return text
}

func (p plan) nextSteps() string {
	file := report.Visible(workflow.Folder + p.Workflow)
	place := fmt.Sprintf(`Save the workflow below as %s; "exitcheck init --workflow" prints it alone.`, file)
	if p.Exists {
		place = fmt.Sprintf("Add the triggers and jobs below to %s.", file)
		if slices.ContainsFunc(p.Suites, func(t suite) bool { return !t.Reported }) {
			place += "\n     Where a job there already runs the tests, give it the flags and the upload steps instead.\n     The crossed job must run the same tests in the same way."
		}
	}
	return fmt.Sprintf(`Next
  1. Run "exitcheck backtest" to see what the contract would have stopped, and edit it.
  2. %s
  3. Host a Linux build of exitcheck for the job exitcheck-log, and set the repository
     variables EXITCHECK_URL and EXITCHECK_SHA256.
  4. Merge all that. Once the warnings are ones that you want, set "mode: enforce".
`, place)
}
