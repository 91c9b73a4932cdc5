package example

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func mustLoad(t *testing.T) *Example {
	t.Helper()
	iban, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	return iban
}

// editable is a copy of examples/iban in memory.
func editable(t *testing.T) fstest.MapFS {
	t.Helper()
	files, err := readTree(os.DirFS("../../../examples/iban"), ".")
	if err != nil {
		t.Fatal(err)
	}
	dir := fstest.MapFS{}
	for path, content := range files {
		dir[path] = &fstest.MapFile{Data: []byte(content)}
	}
	return dir
}

func TestStartIsTheRepositoryAlone(t *testing.T) {
	want := []string{
		".github/exitcheck.yml",
		".github/exitcheck/tasks/" + Task + ".yml",
		Workflow,
		"docs/requirements/" + Task + ".md",
		"src/payments/api.go",
		"src/payments/api_test.go",
		"src/payments/cmd/openapi/main.go",
		"src/payments/cmd/server/main.go",
		"src/payments/go.mod",
		"src/payments/payment.go",
		"src/payments/req142_test.go",
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(mustLoad(t).Start.Files))); diff != "" {
		t.Error(diff)
	}
}

func TestRunsAreFoundByName(t *testing.T) {
	iban := mustLoad(t)
	for i, name := range []string{"by-hand", "library", "other-names"} {
		if run, err := iban.Run(name); err != nil || !cmp.Equal(run, iban.Runs[i]) {
			t.Errorf("%s is not run %d (%v)", name, i+1, err)
		}
	}
	if _, err := iban.Run("libary"); err == nil || !strings.Contains(err.Error(), "by-hand, library") {
		t.Errorf("an unknown name gives %v, want the known ones", err)
	}
}

func TestEditsAreNotPassedInSilence(t *testing.T) {
	for _, test := range []struct{ name, file, old, new, want string }{
		{"code", "src/payments/api.go", "4 << 10", "8 << 10", "recordings/start is stale"},
		{"workflow", Workflow, "-count=1", "-short", "recordings/start is stale"},
		{"run", "runs/01-by-hand.patch", "== 1", "== 2", "recordings/by-hand is stale"},
		{"diff", "runs/01-by-hand.patch", " \treturn nil", " \treturn err", "01-by-hand.patch: git apply"},
		{"header", "runs/01-by-hand.patch", "Title:", "Subject:", "01-by-hand.patch: a header is missing"},
		{"parent", "runs/02-library.patch", "Title:", "Builds-On: other-names\nTitle:", "must name an earlier run"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := editable(t)
			file := dir[test.file]
			file.Data = []byte(strings.Replace(string(file.Data), test.old, test.new, 1))
			expectRefusal(t, dir, test.want)
		})
	}
}

func TestMissingRecordingIsRefused(t *testing.T) {
	for _, file := range []string{"recordings/start/inputs.sha256", "recordings/library/gosec.sarif"} {
		dir := editable(t)
		delete(dir, file)
		expectRefusal(t, dir, file, "record.sh")
	}
}

func expectRefusal(t *testing.T, dir fs.FS, wants ...string) {
	t.Helper()
	_, err := load(dir)
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestEditingTheContractNeedsNoNewRecording(t *testing.T) {
	dir := editable(t)
	contract := dir[".github/exitcheck.yml"]
	contract.Data = []byte(strings.Replace(string(contract.Data), "version: 1\n", "version: 1\nmode: observe\n", 1))
	if _, err := load(dir); err != nil {
		t.Error(err)
	}
}

func TestLoadIgnoresGitSettingsAndEnclosingRepository(t *testing.T) {
	want := mustLoad(t)
	repository := t.TempDir()
	if output, err := exec.Command("git", "init", repository).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if err := os.WriteFile(filepath.Join(repository, "config"), []byte("[core]\nautocrlf = true\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", repository)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(repository, "config"))
	if diff := cmp.Diff(want, mustLoad(t)); diff != "" {
		t.Error(diff)
	}
}

// A Go file outside the nested module would join the project's own ./... pattern.
func TestExampleStaysOutOfTheProjectsBuild(t *testing.T) {
	for path := range editable(t) {
		if strings.HasSuffix(path, ".go") && !strings.HasPrefix(path, "src/payments/") {
			t.Errorf("examples/iban/%s is outside the example's module", path)
		}
	}
}
