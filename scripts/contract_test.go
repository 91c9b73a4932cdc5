package scripts_test

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"

	"exitcheck/checks"
	"exitcheck/contract"
)

var project = os.DirFS(checkout)

// ownContract compiles the project's contract.
func ownContract(t *testing.T) (contract.Layer, *checks.Conditions) {
	t.Helper()
	const name = ".github/exitcheck.yml"
	layer, err := contract.Parse(contract.Repository, name, must(fs.ReadFile(project, name)))
	if err != nil {
		t.Fatal(err)
	}
	conditions, err := checks.Compile(layer)
	if err != nil {
		t.Fatal(err)
	}
	return layer, conditions
}

// settingsOf decodes the settings of each condition of a kind. There must be one.
func settingsOf[S any](t *testing.T, kind string) (all []S) {
	t.Helper()
	layer, _ := ownContract(t)
	for _, condition := range layer.Conditions {
		if condition.Kind == kind {
			all = append(all, *new(S))
			if err := contract.Decode(condition, &all[len(all)-1]); err != nil {
				t.Fatal(err)
			}
		}
	}
	if len(all) == 0 {
		t.Fatalf("the contract has no %s", kind)
	}
	return all
}

func TestTheWorkflowUploadsTheContractsEvidence(t *testing.T) {
	type step struct{ With struct{ Name, Path string } }
	_, conditions := ownContract(t)
	if len(conditions.Needs()) == 0 {
		t.Fatal("the contract reads no evidence")
	}
	for _, need := range conditions.Needs() {
		var workflow struct {
			Jobs map[string]struct{ Steps []step }
		}
		if err := yaml.Unmarshal(must(fs.ReadFile(project, ".github/workflows/"+need.Workflow)), &workflow); err != nil {
			t.Fatal(err)
		}
		var steps []step
		for _, job := range workflow.Jobs {
			steps = append(steps, job.Steps...)
		}
		if !slices.ContainsFunc(steps, func(s step) bool {
			return need.Artifact.MatchName(s.With.Name) && need.Files.Match(path.Base(s.With.Path))
		}) {
			t.Errorf("%s does not upload %s", need.Workflow, need.Name)
		}
	}
}

func TestTheAllowlistCoversGoMod(t *testing.T) {
	allowed := settingsOf[struct {
		Allow      map[string][]string `key:"allow"`
		Transitive string              `key:"transitive"`
	}](t, "dependencies")[0].Allow["go"]
	for _, required := range must(modfile.Parse("go.mod", must(fs.ReadFile(project, "go.mod")), nil)).Require {
		if !required.Indirect && !slices.ContainsFunc(allowed, func(entry string) bool { return doublestar.MatchUnvalidated(entry, required.Mod.Path) }) {
			t.Errorf("add %s to the allowlist in .github/exitcheck.yml", required.Mod.Path)
		}
	}
}

func TestWhatIsProtectedIsThere(t *testing.T) {
	for _, protected := range settingsOf[struct {
		Paths    contract.Patterns `key:"paths"`
		AllowNew bool              `key:"allow_new"`
	}](t, "protected") {
		for _, pattern := range protected.Paths {
			if len(must(doublestar.Glob(project, path.Clean(pattern.String())))) == 0 {
				t.Errorf("%s matches nothing", pattern)
			}
		}
	}
}
