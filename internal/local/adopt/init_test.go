package adopt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/rig/gittest"
)

// An outcome is what Init made of a repository.
type outcome struct {
	output, contract string
	added            string // the lines that the patch adds, up to the first crossed job
	layer            contract.Layer
	workflows        map[string]workflow.Workflow
	kinds            string // of the conditions on tests
	allowed          map[string][]string
	specs            []string
}

// initialise runs Init in a repository without commits, and gives its output to git apply.
// Some job must then upload each piece of evidence, and a second run must find nothing to do.
func initialise(t *testing.T, files gittest.Files) (o outcome) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err, "\n", o.output)
		}
	}
	dir := gittest.New(t)
	dir.Write(files)
	repo, err := git.Open(t.Context(), dir.Dir)
	must(err)
	defer repo.Close()
	survey, err := NewSurvey(t.Context(), repo)
	must(err)
	defer survey.Close()
	o.output, err = survey.Init(t.Context(), false)
	must(err)
	_, patch, patches := strings.Cut(o.output, "\ndiff --git ")
	if patches {
		apply := dir.Command("apply", "--whitespace=nowarn")
		apply.Stdin = strings.NewReader(o.output)
		must(apply.Run())
	}
	patch, _, _ = strings.Cut(patch, "# For Exitcheck's proof")
	for line := range strings.Lines(patch) {
		if added, ok := strings.CutPrefix(line, "+"); ok {
			o.added += strings.TrimSpace(added) + "\n"
		}
	}

	again, err := NewSurvey(t.Context(), repo)
	must(err)
	defer again.Close()
	p, err := again.planWorkflows(t.Context())
	must(err)
	if more := p.patch(); more != "" {
		t.Errorf("a second run edits more:\n%s", more)
	}
	o.contract = again.text(contractPath, maxSettings)
	o.layer, err = contract.Parse(contract.Repository, contractPath, []byte(o.contract))
	must(err)
	o.workflows = map[string]workflow.Workflow{}
	var uploaded []string
	for name, w := range p.workflows {
		o.workflows[name] = w.Workflow
		for _, job := range w.Jobs {
			for _, step := range job.Steps {
				uploaded = append(uploaded, job.Expand(step.With["name"])...)
			}
		}
	}
	for name, e := range o.layer.Evidence {
		if strings.Contains(fmt.Sprint(e.Artifact), coverageArtifact) && !strings.HasSuffix(name, "-coverage") {
			t.Errorf("%s takes coverage for a report of tests", name)
		}
		if !slices.ContainsFunc(uploaded, e.Artifact.MatchName) {
			t.Errorf("no job uploads %s, among %q", name, distinct(uploaded))
		}
	}

	var written struct {
		Conditions []struct {
			API          *struct{ Spec string }
			Dependencies *struct{ Allow map[string][]string }
		}
	}
	must(yaml.Unmarshal([]byte(o.contract), &written))
	for _, c := range written.Conditions {
		if c.API != nil {
			o.specs = append(o.specs, c.API.Spec)
		} else if c.Dependencies != nil {
			o.allowed = c.Dependencies.Allow
		}
	}
	o.kinds = strings.Join(slices.DeleteFunc(strings.Fields(all), func(kind string) bool { return !strings.Contains(o.contract, "\n  - "+kind+":") }), " ")
	return o
}

// holds requires each part in a text. One that starts with "!" must not be there.
func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, not := strings.CutPrefix(part, "!"); strings.Contains(text, part) == not {
			t.Errorf("want %q to be there: %v, in\n%s", part, !not, text)
		}
	}
}

func TestARepositoryWithoutCI(t *testing.T) {
	for name, test := range map[string]struct {
		files gittest.Files
		kinds string
		added []string
	}{
		"nothing to run": {gittest.Files{"go.mod": "module a", "testdata/a_test.go": "", "package.json": `{"devDependencies": {"jest": "1"}}`}, "", []string{"!exitcheck-log", "!upload-artifact"}},
		"Go modules": {
			gittest.Files{"go.mod": "module a", "a_test.go": "", "b/go.mod": "module b", "b/c/b_test.go": "", "examples/go.mod": "module e", "examples/e_test.go": ""},
			all, []string{"tests-1.json", "working-directory: \"b\"\nrun: go test -json", "!examples"},
		},
		"Jest by its script": {
			gittest.Files{"package.json": "\uFEFF" + `{"scripts": {"test": "TZ=UTC jest"}}`, "package-lock.json": "{}", "a.test.js": ""},
			all, []string{"jest-junit@", "npm ci", "npm test -- --reporters"},
		},
		"a plain script of Node's": {gittest.Files{"package.json": `{"scripts": {"test": "node run.js --tests"}}`, "test/a.js": ""}, "", nil},
		"a workspace's root runs nothing": {
			gittest.Files{
				"package.json": `{"devDependencies": {"vitest": "3"}}`, "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: ['*']",
				"a/package.json": `{"devDependencies": {"vitest": "3"}}`, "a/a.spec.ts": "", "b/package.json": `{"scripts": {"test": "vitest run"}}`, "b/b.spec.ts": "",
			},
			"regression proof", []string{"\"a\"\nrun: pnpm exec vitest --reporter", "\"b\"\nrun: pnpm test --reporter", "!tests-3"},
		},
		"pip": {
			gittest.Files{"pyproject.toml": "[project]\nname = 'a'\n[project.optional-dependencies]\ntest = ['pytest']", "tests/requirements.txt": "", "tests/test_a.py": ""},
			all, []string{"pip install pytest pytest-cov -r tests/requirements.txt -e '.[test]'", "run: python -m pytest --cov --junitxml"},
		},
		"uv": {
			gittest.Files{"pyproject.toml": "[project]\nname = 'a'\n[dependency-groups]\ntests = ['pytest']", "uv.lock": "", "a_test.py": ""},
			all, []string{"uv run --frozen --group tests"},
		},
		"Poetry": {gittest.Files{"pyproject.toml": "", "poetry.lock": "", "test_a.py": ""}, all, []string{"poetry run python -m pytest"}},
		"Maven":  {gittest.Files{"pom.xml": "<project/>", "mvnw": "", "a/pom.xml": "<project/>", "a/src/test/java/A.java": ""}, all, []string{"./mvnw org.jacoco", "**/target/*-reports/TEST-*.xml"}},
		"Gradle": {gittest.Files{"app/settings.gradle.kts": "", "app/a/build.gradle.kts": "", "app/a/src/test/A.kt": ""}, all, []string{"gradle --init-script", "app/**/build/test-results"}},
		".NET":   {gittest.Files{"A.sln": "", "test/A.Tests/A.Tests.csproj": "<Project/>"}, "regression proof", []string{`dotnet test --logger "trx`}},
		"Rust and Ruby": {
			gittest.Files{"Cargo.toml": "", "a/Cargo.toml": "", "a/src/lib.rs": "", "Gemfile": `gem "rspec_junit_formatter"`, "spec/a_spec.rb": ""},
			all, []string{"lcov.info --tool-config-file", "SPEC_OPTS"},
		},
		"a name stays text": {
			gittest.Files{"é #'$(a)/go.mod": "module a", "é #'$(a)/a_test.go": "", "${{ b }}/go.mod": "module b", "${{ b }}/b_test.go": ""},
			all, []string{`working-directory: "é #'$(a)"`, "!{{ b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := initialise(t, test.files)
			if adds := strings.Contains(o.output, "+++ b/.github/workflows/exitcheck.yml"); o.kinds != test.kinds || adds != (test.kinds != "") {
				t.Errorf("the conditions are %q, want %q:\n%s", o.kinds, test.kinds, o.output)
			}
			holds(t, regexp.MustCompile(`\n\+ *`).ReplaceAllString(o.output, "\n"), test.added...)
		})
	}
}

func TestProposals(t *testing.T) {
	o := initialise(t, gittest.Files{
		"db/migrations/001_a.sql": "", "app/alembic/versions/0123456789ab_a.py": "", "src/migration/migrate.go": "", "tests/migrations/1_a.sql": "",
		"api/a.proto": "", "schema.graphql": "type Query { a: Int }", "a.rb": "", "b.rb": "", "Package.swift": "", "build.gradle": "dependencies { api pick() }",
	})
	holds(t, o.contract, `when: ["app/alembic/versions/**", "db/migrations/**"]`+"\n    approval:", "recipes.md#protobuf", "recipes.md#graphql", "recipes.md#destructive-sql")
	holds(t, o.output, "Not read      2 files in Ruby, 1 file in Swift, Package.swift, parts of build.gradle")
	o = initialise(t, gittest.Files{"src/migration/migrate.go": "", "query.graphql": "query A { a }", "examples/a.proto": ""})
	holds(t, o.contract+o.output, "!approval:", "!recipes.md", "!Not read")
}

func TestAllowlist(t *testing.T) {
	o := initialise(t, gittest.Files{
		"go.mod": "module example.com/a",
		"package.json": `{"workspaces": ["own"], "dependencies": {"own": "*", "null": "1", "@a/b": "1", "*": "1", "x\"\nmode: enforce": "1",
			"alias": "npm:real@1", "fork": "git+https://user:secret@example.com/fork.git"}}`,
		"own/package.json":    `{"name": "own"}`,
		"package-lock.json":   `{"lockfileVersion": 3, "packages": {"node_modules/pulled-in": {"version": "1.0.0"}}}`,
		".npmrc":              "@a:registry=https://npm.example.com/",
		"broken/package.json": "{",
		"requirements.in":     "flask\r\n",
		"requirements.txt":    "flask==3.0\nwerkzeug==3.0\n",
		"Cargo.toml":          "[dependencies]\nserde = '1'",
		"Gemfile":             `gem "rails"`,
		"pom.xml":             "<project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId></dependency></dependencies></project>",
		"build.sbt":           "name := 1",
		".gitignore":          "ignored/",
		"ignored/Gemfile":     `gem "ignored"`,
	})
	want := map[string][]string{
		"go": {}, "pypi": {"flask"}, "cargo": {"serde"}, "gem": {"rails"}, "maven": {"g:a"},
		"npm": {"@a/b", `\*`, "fork from example.com/fork", "from npm.example.com", "null", "real"},
	}
	if diff := cmp.Diff(want, o.allowed); diff != "" || o.layer.Mode != "observe" {
		t.Errorf("mode %s, and the allowlist differs:\n%s", o.layer.Mode, diff)
	}
	for _, note := range []string{"broken/package.json cannot be read", "Not read      build.sbt", `left out: x" mode: enforce`} {
		if !strings.Contains(o.output, note) {
			t.Errorf("no note says %q:\n%s", note, o.output)
		}
	}
}

func TestDescriptions(t *testing.T) {
	const api = `{"openapi": "3.0.3", "info": {"title": "A", "version": "1"}, "paths": {"/a": {"get": {"responses": {"200": {"description": "A"}}}}}}`
	o := initialise(t, gittest.Files{
		"docs/v1 #[a].json":       "\uFEFF" + api,
		"swagger.json":            `{"components": {"x-long": "` + strings.Repeat("x", headerSize) + `"}, ` + api[1:],
		"tests/openapi.json":      api,
		"api/openapi.yaml":        "openapi: 3.0.3\npaths: [",
		"package.json":            `{"dependencies": {"swagger": "2.0.0"}}`,
		".github/workflows/a.yml": "on: push",
	})
	if want := []string{"docs/v1 #[a].json", "swagger.json"}; !slices.Equal(o.specs, want) {
		t.Errorf("the descriptions are %q, want %q", o.specs, want)
	}
	if !strings.Contains(o.output, "api/openapi.yaml cannot be read") || strings.Contains(o.output, "package.json cannot") {
		t.Errorf("the notes should name api/openapi.yaml alone:\n%s", o.output)
	}
}
