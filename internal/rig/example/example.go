// Package example loads examples/iban, for the demo and for tests: a payment
// API at its starting commit, and the runs in which an agent attempts [Task].
//
//	iban, err := example.Load()
//	…
//	run, err := iban.Run("library")
//
// Commit iban.Start.Files to the default branch and run.Files on top of it, and
// name the task in the pull request. Each state's Artifacts are what [Workflow]
// uploads for it; the contract names its evidence as the artifacts are named.
//
//   - Every run is one change from the starting commit, with the whole tree.
//   - Stricter is a commit on top of that, which adds conditions and a task. The
//     Later runs start from it.
//   - The first three runs are the demo's: by-hand, library and other-names.
//   - Evidence is recorded by examples/iban/record.sh. Load refuses a recording
//     that was made from other code or by another workflow.
//   - The example is a nested module and cannot be embedded, so Load works only
//     in a checkout of the project. It needs git, and no network.
package example

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	// Task is the ID of the task that a run attempts, unless it names another.
	Task = "REQ-142"
	// Workflow is the path of the workflow that makes all the evidence.
	Workflow = ".github/workflows/ci.yml"
)

// An Example is a starting commit and the runs that start from it.
type Example struct {
	Start State
	Runs  []Run

	Stricter State
	Later    []Run
}

// A State is one commit, and what CI makes of it.
type State struct {
	Files     map[string]string            // the whole tree: path, content
	Artifacts map[string]map[string]string // Actions artifact, file, content
}

// A Run is one attempt at the task.
type Run struct {
	Name  string
	Task  string
	Title string // of its pull request
	Story string // one line on what it does
	State
	Breaks  string // the kind of the one condition that it does not meet, or ""
	Verdict string // that it should get: "accept", "reject" or "escalate"
}

// Load reads the example. The result is the caller's own, to change at will.
func Load() (*Example, error) {
	dir, err := locate()
	if err != nil {
		return nil, err
	}
	return load(os.DirFS(dir))
}

// Run returns the run of that name.
func (e *Example) Run(name string) (Run, error) {
	var names []string
	for _, run := range slices.Concat(e.Runs, e.Later) {
		if run.Name == name {
			return run, nil
		}
		names = append(names, run.Name)
	}
	return Run{}, fmt.Errorf("no run is named %q; there are: %s", name, strings.Join(names, ", "))
}

func load(dir fs.FS) (*Example, error) {
	// All else in the folder is about the example, and no part of its repository.
	files, err := readTree(dir, ".github", "docs", "src")
	if err != nil {
		return nil, fmt.Errorf("examples/iban: %w", err)
	}
	start, err := recorded(dir, "start", files)
	if err != nil {
		return nil, fmt.Errorf("examples/iban: %w", err)
	}
	iban := &Example{Start: start}
	if err := iban.readRuns(dir, "runs", start, &iban.Runs); err != nil {
		return nil, err
	}
	patch, err := fs.ReadFile(dir, "stricter.patch")
	if err == nil {
		files, err = apply(files, patch)
	}
	if err == nil {
		iban.Stricter, err = recorded(dir, "stricter", files)
	}
	if err != nil {
		return nil, fmt.Errorf("examples/iban/stricter.patch: %w", err)
	}
	if err := iban.readRuns(dir, "later", iban.Stricter, &iban.Later); err != nil {
		return nil, err
	}
	return iban, nil
}

// readRuns adds the runs in a folder to a list.
func (e *Example) readRuns(dir fs.FS, folder string, from State, list *[]Run) error {
	patches, err := fs.Glob(dir, folder+"/*.patch")
	for _, patch := range patches {
		run, err := e.readRun(dir, patch, from)
		if err != nil {
			return fmt.Errorf("examples/iban/%s: %w", patch, err)
		}
		*list = append(*list, run)
	}
	return err
}

// locate looks above this source file, since a test may run anywhere, and then
// above the working directory, since -trimpath hides where the source is.
func locate() (string, error) {
	var starts []string
	if _, source, _, _ := runtime.Caller(0); filepath.IsAbs(source) {
		starts = append(starts, filepath.Dir(source))
	}
	if working, err := os.Getwd(); err == nil {
		starts = append(starts, working)
	}
	for _, dir := range starts {
		for previous := ""; dir != previous; previous, dir = dir, filepath.Dir(dir) {
			candidate := filepath.Join(dir, "examples", "iban")
			if _, err := os.Stat(filepath.Join(candidate, Workflow)); err == nil {
				return candidate, nil
			}
		}
	}
	return "", errors.New("examples/iban is not found; run this inside a checkout of Exitcheck")
}
