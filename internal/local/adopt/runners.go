package adopt

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"exitcheck/text"
)

// maxFolders is how many projects of one test runner get steps.
const maxFolders = 12

// A runner is one way to run tests and get a report.
type runner struct {
	ID, Title string // the ID names its evidence, its job and its template
	Files     string // the reports within its artifact
	Path      string // the reports on the machine that ran the tests

	// The same for coverage. Without them, it is what the script leaves in coverageFolder.
	coverageFiles, coveragePath string

	// Unbuilt matches what a runner prints when tests do not build or load, if its report does not say so.
	// Reports is the folder in which the script then leaves one that does.
	Unbuilt, Reports string

	tests     *regexp.Regexp // the path of one of its tests
	manifests []string       // the files that mark a project's folder
	outermost bool           // the command in a project runs the projects beneath it too
	uses      func(s *Survey, folder string) bool
	command   *regexp.Regexp // how a workflow's job runs it
}

const (
	reportsFolder  = "${{ runner.temp }}/reports/"
	coverageFolder = "${{ runner.temp }}/coverage/"
	scriptsReports = "$RUNNER_TEMP/reports"
	nodeScript     = `|\b(npm|pnpm|yarn)( run)? (test|unit)`
	ownRunner      = `node\b[^&|;]* --test` // Node's, which is no dependency
)

var (
	startsOwnRunner = regexp.MustCompile(`\b` + ownRunner + `(\s|$)`)
	nodeTests       = regexp.MustCompile(`([._-](test|spec)|(^|/)(tests?|__tests__|spec)/.*)\.[cm]?[jt]sx?$`)
	pythonProjects  = []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"}
	jvmTests        = regexp.MustCompile(`(^|/)(src/\w*[tT]est|test)/.*\.(java|kt|groovy|scala)$`)
)

var runners = []runner{
	{
		ID: "go", Title: "Go", Files: "*.json", Path: reportsFolder + "*.json",
		coverageFiles: "*.out",
		tests:         regexp.MustCompile(`_test\.go$`), manifests: []string{"go.mod"},
		command: regexp.MustCompile(`\bgo( -C \S+)? test\b|\bgotestsum\b`),
	},
	nodeRunner("jest", "Jest"),
	nodeRunner("vitest", "Vitest"),
	nodeRunner("mocha", "Mocha"),
	nodeRunner("node", "node --test"),
	{
		ID: "pytest", Title: "pytest", Files: "*.xml", Path: reportsFolder + "*.xml",
		tests: regexp.MustCompile(`((^|/)test_[^/]*|_test)\.py$`), manifests: pythonProjects,
		command: regexp.MustCompile(`\b(pytest|tox|nox)\b`),
	},
	{
		ID: "maven", Title: "Maven", Files: "**/TEST-*.xml", Path: "**/target/surefire-reports/TEST-*.xml",
		coveragePath: "**/target/site/jacoco/jacoco.xml", Unbuilt: "COMPILATION ERROR|Compilation failure", Reports: "target/surefire-reports",
		tests: jvmTests, manifests: []string{"pom.xml"}, outermost: true,
		command: regexp.MustCompile(`\bmvnw?\b.*\b(test|verify|package|install)\b`),
	},
	{
		ID: "gradle", Title: "Gradle", Files: "**/TEST-*.xml", Path: "**/build/test-results/**/TEST-*.xml",
		coveragePath: "**/build/reports/jacoco/test/*.xml", Unbuilt: "Compilation (failed|error)", Reports: "build/test-results/test",
		tests: jvmTests, manifests: []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}, outermost: true,
		command: regexp.MustCompile(`\bgradlew?\b.*\b(test|check|build)\b`),
	},
	{
		// Rust keeps most tests beside the code.
		ID: "nextest", Title: "cargo nextest", Files: "*.xml", Path: reportsFolder + "*.xml",
		coverageFiles: "*.info", Unbuilt: "could not compile", Reports: scriptsReports,
		tests: regexp.MustCompile(`\.rs$`), manifests: []string{"Cargo.toml"}, outermost: true,
		command: regexp.MustCompile(`\bcargo( \+\S+)? (nextest|test)\b`),
	},
	{
		ID: "rspec", Title: "RSpec", Files: "*.xml", Path: reportsFolder + "*.xml",
		Unbuilt: "An error occurred while loading", Reports: scriptsReports,
		tests: regexp.MustCompile(`_spec\.rb$`), manifests: []string{"Gemfile"},
		uses: func(s *Survey, folder string) bool {
			return s.has(folder, ".rspec") || s.mentions(folder, "rspec", "Gemfile", "Gemfile.lock") || s.mentions(folder, "RSpec", "spec/spec_helper.rb")
		},
		command: regexp.MustCompile(`\brspec\b|\brake spec\b`),
	},
}

func nodeRunner(id, title string) runner {
	command, unbuilt := id, ""
	switch id {
	case "node":
		command = ownRunner
	case "mocha":
		unbuilt = "Exception during run"
	}
	return runner{
		ID: id, Title: title, Files: "*.xml", Path: reportsFolder + "*.xml", Unbuilt: unbuilt, Reports: scriptsReports,
		tests: nodeTests, manifests: []string{"package.json"}, outermost: true,
		uses:    func(s *Survey, folder string) bool { return s.nodePackage(folder).uses(id) },
		command: regexp.MustCompile(`\b` + command + `\b` + nodeScript),
	}
}

// A suite is the tests of one runner.
type suite struct {
	runner
	Projects []project
	Tests    evidence // the reports of its job
	Reported bool     // a workflow uploads reports of it already
}

// suites finds the runners that have tests to run.
func (s *Survey) suites() []suite {
	var found []suite
	for _, r := range runners {
		tested := map[string]bool{}
		for _, name := range s.paths {
			if r.tests.MatchString(name) {
				tested[path.Dir(name)] = true
			}
		}
		cache, projects := map[string]string{}, map[string]bool{}
		for folder := range tested {
			projects[s.projectOf(r, folder, cache)] = true
		}
		delete(projects, "")

		folders := slices.DeleteFunc(slices.Sorted(maps.Keys(projects)), func(folder string) bool {
			return notProduct.MatchString(folder+"/") && len(projects) > 1 || !utf8.ValidString(folder)
		})
		if len(folders) > maxFolders {
			s.note("%s: projects past the limit of %d get no steps: %s", r.Title, maxFolders, text.ListUpTo(folders[maxFolders:], maxNamed))
			folders = folders[:maxFolders]
		}
		if len(folders) > 0 {
			found = append(found, suite{runner: r, Projects: s.projects(r, folders)})
		}
	}
	return found
}

// projectOf returns the project whose command runs the tests in a folder, or "". It remembers its answers in cache.
func (s *Survey) projectOf(r runner, folder string, cache map[string]string) string {
	project, ok := cache[folder]
	if ok {
		return project
	}
	if folder != "." {
		project = s.projectOf(r, path.Dir(folder), cache)
	}
	marked := slices.ContainsFunc(r.manifests, func(name string) bool { return s.has(folder, name) })
	nested := project != "" && (r.outermost || r.ID == "pytest" && notProduct.MatchString(path.Base(folder)+"/")) // tests/requirements.txt marks no project
	if marked && !nested && (r.uses == nil || r.uses(s, folder)) {
		project = folder
	}
	cache[folder] = project
	return project
}

func (s *Survey) mentions(folder, word string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(s.text(path.Join(folder, name), maxSettings), word) })
}

type nodePackage struct {
	Scripts         map[string]json.RawMessage `json:"scripts"`
	Dependencies    map[string]json.RawMessage `json:"dependencies"`
	DevDependencies map[string]json.RawMessage `json:"devDependencies"`
}

func (s *Survey) nodePackage(folder string) (p nodePackage) {
	_ = json.Unmarshal([]byte(s.text(path.Join(folder, "package.json"), maxSettings)), &p) // allowed names one that cannot be read
	return p
}

func (p nodePackage) script(name string) (command string) {
	_ = json.Unmarshal(p.Scripts[name], &command) // what is not text is no script
	return command
}

// uses asks the scripts first: a package may depend on a runner only to integrate with it.
func (p nodePackage) uses(id string) bool {
	if id == "node" { // reporters of the script's own would not go with those of the step
		return startsOwnRunner.MatchString(p.script("test")) && !strings.Contains(p.script("test"), "--test-reporter")
	}
	runs := func(id string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(p.Scripts)), func(name string) bool { return slices.Contains(strings.Fields(p.script(name)), id) })
	}
	if slices.ContainsFunc([]string{"jest", "vitest", "mocha"}, runs) {
		return runs(id)
	}
	return p.dependsOn(id)
}

func (p nodePackage) dependsOn(name string) bool {
	return p.DevDependencies[name] != nil || p.Dependencies[name] != nil
}
