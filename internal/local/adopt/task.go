package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/text/lazy"
)

const (
	tasksFolder = ".github/exitcheck/tasks"
	maxTaskID   = 128 // bytes
)

var (
	// A "Task:" line ends before punctuation, so an ID ends in a letter or a digit.
	taskID = lazy.Regexp(`^[\pL\pN]([\pL\pN._-]*[\pL\pN])?$`)
	// Windows cannot check out a file with a device's name, and git refuses ".." in a branch.
	notTaskID  = lazy.Regexp(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.\.|\.ya?ml$`)
	separators = lazy.Regexp(`[._-]`)
)

type task struct {
	ID       string
	Evidence []string // the repository's test reports
	Tests    string   // a pattern for tests that are named after the task
}

// Task starts a task's file. It returns what it did, and what to do next.
func (s *Survey) Task(ctx context.Context, id string) (string, error) {
	if !taskID.MatchString(id) || notTaskID.MatchString(id) || len(id) > maxTaskID {
		return "", fmt.Errorf("--task: %.80q cannot name a task's file; use letters and digits with - _ or . between them, at most %d bytes and without .yml, as in REQ-142", id, maxTaskID)
	}
	name := tasksFolder + "/" + id + ".yml"
	if err := s.refuseLinks(name); err != nil {
		return "", err
	}
	if there := s.findLayer(tasksFolder, id); there != "" {
		return "", fmt.Errorf("%s is already there, and init overwrites nothing; edit it, or choose another ID", there)
	}
	found, err := gate.Load(ctx, &s.repo.Repo, s.snapshot, nil)
	if err != nil {
		return "", err
	}
	layers, conditions, err := found.Compile(ctx, "")
	if err != nil {
		return "", err
	}

	t := task{ID: id, Tests: "*" + separators.ReplaceAllString(id, "") + "*"}
	var proofs []string
	for _, d := range conditions.Describe() {
		for _, need := range d.Needs {
			if need.Format == checks.TestReports && d.Crossed == nil {
				t.Evidence = distinct(append(t.Evidence, need.Name))
			} else if need.Format == checks.TestReports && !d.Crossed.Has(need) {
				proofs = distinct(append(proofs, need.Name))
			}
		}
	}
	if len(t.Evidence) == 0 { // proof's own may be a second run of the same tests
		t.Evidence = proofs
	}
	output, err := s.writeLayer(contract.Task, name, render("task.yml.tmpl", t), layers...)
	if err != nil {
		return "", err
	}

	if !s.hasContract() {
		output += noContract
	} else if slices.ContainsFunc(layers, func(l contract.Layer) bool { return !l.Enforces("") }) {
		output += "The contract is in observe mode, so this task's conditions only warn.\n"
	}
	return output + strings.Join([]string{
		"\nNext",
		"  1. Write the criteria and a test for each, and fill in the file.",
		"  2. Merge them into the default branch before the agent starts.",
		fmt.Sprintf("  3. Have the agent put %[1]s in its branch's name, or a line \"Task: %[1]s\" in its pull request.\n", id),
	}, "\n"), nil
}

const noContract = "There is no " + contractPath + " yet; \"exitcheck init\" writes one.\n"

func (s *Survey) hasContract() bool { return s.findLayer(".github", "exitcheck") != "" }
