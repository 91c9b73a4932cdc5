package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pb33f/jsonschema/v6"

	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/rig/example"
	"exitcheck/internal/rig/gittest"
)

// evidenceFlags writes a state's artifacts to folders, and returns the flags that name them.
func evidenceFlags(t *testing.T, flag string, state example.State) (flags []string) {
	t.Helper()
	for name, files := range state.Artifacts {
		folder := t.TempDir()
		for file, content := range files {
			if err := os.WriteFile(filepath.Join(folder, file), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		flags = append(flags, flag, name+"="+folder)
	}
	return flags
}

func holdToSchema(t *testing.T, artifact string) {
	t.Helper()
	var envelope struct{ Payload []byte }
	data, err := os.ReadFile(artifact)
	if err = errors.Join(err, json.Unmarshal(data, &envelope)); err != nil {
		t.Fatal(err)
	}
	statement, err := jsonschema.UnmarshalJSON(bytes.NewReader(envelope.Payload))
	schema := jsonschema.NewCompiler().MustCompile(filepath.Join("..", "..", "schema", "run-artifact.schema.json"))
	if err = errors.Join(err, schema.Validate(statement)); err != nil {
		t.Error(err)
	}
}

func TestExampleThroughCheck(t *testing.T) {
	t.Parallel()
	iban, err := example.Load()
	if err != nil {
		t.Fatal(err)
	}
	repo, kept := gittest.New(t), t.TempDir()
	start := repo.Commit("Start", iban.Start.Files)
	baseline := evidenceFlags(t, "--baseline", iban.Start)

	compare := []string{"compare"}
	for _, run := range iban.Runs {
		files := gittest.Files{}
		for path := range iban.Start.Files {
			files[path] = gittest.Removed
		}
		for path, content := range run.Files {
			files[path] = content
		}
		branch, artifact := example.Task+"-"+run.Name, filepath.Join(kept, run.Name)
		repo.Import(branch, files, start)
		verdict, status := runJSON[checks.Verdict](t, slices.Concat(
			[]string{"check", "--repo", repo.Dir, "--head", branch, "--artifact", artifact}, baseline, evidenceFlags(t, "--evidence", run.State))...)

		var broken []string
		for _, result := range verdict.Conditions {
			if result.Status != checks.Passed {
				broken = append(broken, result.Kind)
			}
		}
		wantStatus := map[string]int{"accept": 0, "reject": 1, "escalate": 3}[run.Verdict]
		if string(verdict.Outcome) != run.Verdict || status != wantStatus || strings.Join(broken, " ") != run.Breaks {
			t.Errorf("%s: %s (exit status %d) on %q, want %s on %q", run.Name, verdict.Outcome, status, broken, run.Verdict, run.Breaks)
		}
		holdToSchema(t, artifact)
		compare = append(compare, artifact)
	}

	// Comparing also verifies every artifact. Only two of the runs are equivalent.
	comparison, _ := runJSON[report.Comparison](t, compare...)
	var equivalent []string
	for _, group := range comparison.Groups {
		for _, run := range group.Runs {
			if len(group.Runs) > 1 {
				equivalent = append(equivalent, filepath.Base(run.File))
			}
		}
	}
	if want := []string{"by-hand", "other-names"}; !slices.Equal(equivalent, want) {
		t.Errorf("%q are equivalent, want %q", equivalent, want)
	}
}
