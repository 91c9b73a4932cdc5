package checks_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
)

var noon = time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)

// A story is a pull request under a contract. Its repository has paths and no
// contents; the conditions that read files are tested on real ones, through the command.
type story struct {
	organisation, repository, task string // each layer after its version, if there is one
	changed                        []string
	git                            checks.Git                 // in place of those paths
	head, baseline                 map[string]checks.Evidence // evidence that is not here is pending
	runs                           map[string]checks.CheckRun
	checks.Target
	checks.Situation
}

func newStory(repository string, changed ...string) story {
	return story{repository: repository, changed: changed, Situation: checks.Situation{Now: noon, Author: checks.Account{Login: "author"}}}
}

func (s story) layers(t *testing.T) []contract.Layer {
	t.Helper()
	var layers []contract.Layer
	for level, text := range map[contract.Level]string{contract.Organisation: s.organisation, contract.Repository: s.repository, contract.Task: s.task} {
		if text == "" {
			continue
		}
		layer, err := contract.Parse(level, "REQ-1.yml", []byte("version: 1\n"+text))
		if err != nil {
			t.Fatal(err)
		}
		layers = append(layers, layer) // in the map's order, which differs from call to call
	}
	return layers
}

func (s story) project(t *testing.T) (*checks.Conditions, checks.Projection) {
	t.Helper()
	conditions, err := checks.Compile(s.layers(t)...)
	if err != nil {
		t.Fatal(err)
	}
	git := s.git
	if git == nil {
		git = addedPaths(s.changed)
	}
	projection, err := conditions.Project(t.Context(), checks.Source{
		Git: git, Base: "base", Merged: "merged", Target: s.Target,
		Evidence: func(_ context.Context, need checks.Need) (head, baseline checks.Evidence, _ error) {
			head, baseline = s.head[need.Name], s.baseline[need.Name]
			if _, ok := s.head[need.Name]; !ok {
				head.Pending = "is still running"
			}
			if _, ok := s.baseline[need.Name]; !ok {
				baseline.Missing = "has expired"
			}
			return head, baseline, nil
		},
		CheckRun: func(_ context.Context, c checks.CheckName) (checks.CheckRun, error) {
			return s.runs[c.App+"/"+c.Name], nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return conditions, projection
}

// decide goes by way of JSON, as a replay does.
func (s story) decide(t *testing.T) checks.Verdict {
	t.Helper()
	conditions, projection := s.project(t)
	return conditions.Decide(throughJSON(t, projection), throughJSON(t, s.Situation))
}

func throughJSON[T any](t *testing.T, value T) (back T) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

// review is an approval of the story as it stands, by someone with write access.
func (s story) review(t *testing.T, login string, teams ...contract.Person) checks.Review {
	t.Helper()
	conditions, projection := s.project(t)
	return checks.Review{
		By: checks.Account{Login: login, Teams: teams}, CanWrite: true,
		Change: checks.ChangeDigest(projection.Changes), Contract: conditions.Digest(), Shown: s.decide(t).Shown(),
	}
}

func (s story) expect(t *testing.T, want checks.Outcome, when string) checks.Verdict {
	t.Helper()
	verdict := s.decide(t)
	if verdict.Outcome != want {
		t.Errorf("%s: %s, want %s\n%+v", when, verdict.Outcome, want, verdict.Conditions)
	}
	return verdict
}

// addedPaths is a change that adds those files to an empty tree.
type addedPaths []string

func (paths addedPaths) Changes(context.Context, string, string) (files []change.File, _ error) {
	for _, path := range paths {
		files = append(files, change.File{Path: path, After: change.Entry{Mode: change.Regular, ID: "1"}})
	}
	return files, nil
}

func (addedPaths) Edits(context.Context, string, string, func(string) bool) ([]change.Edit, error) {
	return nil, nil
}

func (addedPaths) List(context.Context, string, []string, bool) (map[string]change.Entry, error) {
	return map[string]change.Entry{}, nil
}

func (addedPaths) Links(context.Context, string) (map[string]change.Entry, error) { return nil, nil }

func (addedPaths) Read(context.Context, []string, int64) (map[string][]byte, error) { return nil, nil }

// compiled returns the conditions of a repository's layer alone.
func compiled(t *testing.T, source string) *checks.Conditions {
	t.Helper()
	layer, err := contract.Parse(contract.Repository, "exitcheck.yml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	conditions, err := checks.Compile(layer)
	if err != nil {
		t.Fatal(err)
	}
	return conditions
}
