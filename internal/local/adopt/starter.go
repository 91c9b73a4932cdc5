package adopt

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"exitcheck/formats/workflow"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// maxFolders is how many projects of one language get steps.
const maxFolders = 12

// A starter is the workflow for a repository whose CI runs no tests. It runs them in the
// usual way, and gets its reports as any other workflow does.
type starter struct {
	Branch    string
	Languages []language
}

// A language says how to find projects with tests, and gets a job for them.
type language struct {
	ID       string
	Projects []project

	tests     *lazy.Expression // the path of one of its tests
	manifests []string         // the files that mark a project's folder
	outermost bool             // the command in a project runs the projects beneath it too
	commands  func(*Survey, *project)
}

// A project is a folder in which tests are started. Its commands are made of fixed words alone.
type project struct {
	Folder    string
	InstallIn string // the folder for Install
	Install   string // empty if there is nothing to install, or an earlier project does it
	Command   string // empty if the folder is no project after all
}

var (
	jvmTests  = lazy.Regexp(`(^|/)(src/\w*[tT]est|test)/.*\.(java|kt|groovy|scala)$`)
	languages = []language{
		{ID: "go", tests: lazy.Regexp(`_test\.go$`), manifests: []string{"go.mod"}, commands: plainly("go test ./...")},
		{
			ID: "node", tests: lazy.Regexp(`([._-](test|spec)|(^|/)(tests?|__tests__|spec)/.*)\.[cm]?[jt]sx?$`),
			manifests: []string{"package.json"}, outermost: true, commands: (*Survey).node,
		},
		{
			ID: "python", tests: lazy.Regexp(`((^|/)test_[^/]*|_test)\.py$`), commands: (*Survey).python,
			manifests: []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"},
		},
		{ID: "dotnet", tests: lazy.Regexp(`Tests?\.[cf]sproj$`), manifests: []string{"*.sln", "*.slnx", "*.csproj", "*.fsproj"}, outermost: true, commands: plainly("dotnet test")},
		{ID: "maven", tests: jvmTests, manifests: []string{"pom.xml"}, outermost: true, commands: wrapped("mvn", "mvnw", " --batch-mode --fail-at-end test")},
		{ID: "gradle", tests: jvmTests, manifests: []string{"settings.gradle*", "build.gradle*"}, outermost: true, commands: wrapped("gradle", "gradlew", " --continue test")},
		{ // Rust keeps most tests beside the code.
			ID: "rust", tests: lazy.Regexp(`\.rs$`), manifests: []string{"Cargo.toml"}, outermost: true,
			commands: plainly("cargo llvm-cov nextest --workspace --no-fail-fast --lcov --output-path lcov.info"),
		},
		{ID: "ruby", tests: lazy.Regexp(`_spec\.rb$`), manifests: []string{"Gemfile"}, commands: func(_ *Survey, p *project) { p.Install, p.Command = "bundle install", "bundle exec rspec" }},
	}
)

func plainly(command string) func(*Survey, *project) {
	return func(_ *Survey, p *project) { p.Command = command }
}

func wrapped(tool, wrapper, args string) func(*Survey, *project) {
	return func(s *Survey, p *project) {
		if p.Command = tool + args; s.has(p.Folder, wrapper) {
			p.Install, p.Command = "chmod +x "+wrapper, "./"+wrapper+args // it may have been committed without its mode
		}
	}
}

// addStarter adds a workflow that runs the tests, if there are any.
func (p *plan) addStarter() error {
	all := starter{Branch: p.branchFilter()}
	for _, l := range languages {
		if l.Projects = p.projects(l); len(l.Projects) > 0 {
			all.Languages = append(all.Languages, l)
		}
	}
	if len(all.Languages) == 0 {
		return nil
	}
	p.note("No workflow runs the tests, so the patch adds one. Check its versions and commands, and add any build step or service that the tests need.")
	p.workflows[newWorkflow] = &workflowFile{name: newWorkflow}
	return p.workflows[newWorkflow].apply(workflow.File{Text: p.dialect.of(render("starter", all))})
}

func (s *Survey) projects(l language) (list []project) {
	candidates := map[string]project{}
	for _, name := range s.named(l.manifests...) {
		p := project{Folder: path.Dir(name), InstallIn: path.Dir(name)}
		if l.commands(s, &p); p.Command != "" && utf8.ValidString(name) {
			candidates[p.Folder] = p
		}
	}
	tested := map[string]bool{}
	for _, name := range s.paths {
		own := ""
		for folder := name; folder != "." && l.tests.MatchString(name); {
			folder = path.Dir(folder)
			// tests/requirements.txt marks no project.
			if _, ok := candidates[folder]; ok && (own == "" || l.outermost || l.ID == "python" && notProduct.MatchString(path.Base(own)+"/")) {
				own = folder
			}
		}
		tested[own] = true
	}
	delete(tested, "")
	folders := slices.DeleteFunc(slices.Sorted(maps.Keys(tested)), func(folder string) bool { return notProduct.MatchString(folder+"/") && len(tested) > 1 })
	if len(folders) > maxFolders {
		s.note("Projects past the limit of %d get no steps: %s", maxFolders, text.ListUpTo(folders[maxFolders:], maxNamed))
	}
	for _, folder := range folders[:min(len(folders), maxFolders)] {
		p := candidates[folder]
		if slices.ContainsFunc(list, func(other project) bool { return other.InstallIn == p.InstallIn }) {
			p.Install = ""
		}
		list = append(list, p)
	}
	return list
}

// node takes a package's script "test" if that starts a known runner, and without such a script the runner that it depends on.
func (s *Survey) node(p *project) {
	run, execute := "npm test", "npx --no -- "
	p.Install = "npm install"
	if folder, ok := s.nearest(p.Folder, "pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json"); ok {
		switch p.InstallIn = folder; {
		case s.has(folder, "pnpm-lock.yaml"):
			p.Install, run, execute = "corepack enable && pnpm install --frozen-lockfile", "pnpm test", "pnpm exec "
		case s.has(folder, "yarn.lock"):
			p.Install, run, execute = "corepack enable && yarn install --frozen-lockfile", "yarn test", "yarn run "
		default:
			p.Install = "npm ci"
		}
	}
	own := s.nodePackage(p.Folder)
	if script, ok := own.Scripts["test"]; ok {
		f := follower{Survey: s, root: workspaceFolder}
		runs := f.command(strings.Fields(run), place{variables: map[string]string{}}.in(workspaceFolder, p.Folder))
		if len(runs) > 0 && runs[0].ID != "bun" && !strings.Contains(script, "watch") {
			p.Command = run
			return
		}
	}
	for _, runner := range []string{"mocha", "jest", "vitest"} {
		// A workspace's root may only install the runner for its packages.
		if own.DevDependencies[runner] != nil && own.Workspaces == nil && !s.has(p.Folder, "pnpm-workspace.yaml") {
			p.Command = execute + runner
		}
	}
}

var (
	testGroups       = []string{"test", "tests", "testing", "dev"}
	testRequirements = []string{
		"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "requirements_dev.txt", "requirements_test.txt",
		"dev-requirements.txt", "test-requirements.txt", "requirements/dev.txt", "requirements/test.txt", "requirements/tests.txt", "tests/requirements.txt",
	}
)

func (s *Survey) python(p *project) {
	defer func() { p.Command += " --cov" }()
	var settings struct {
		BuildSystem *struct{} `toml:"build-system"`
		Project     *struct {
			Extras map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string]any `toml:"dependency-groups"` // a group mixes text and tables
	}
	_ = toml.Unmarshal([]byte(s.text(path.Join(p.Folder, "pyproject.toml"), maxSettings)), &settings) // allowed names one that cannot be read
	var extra, group string
	for _, name := range slices.Backward(testGroups) {
		if settings.Project != nil && settings.Project.Extras[name] != nil {
			extra = name
		}
		if settings.Groups[name] != nil {
			group = name
		}
	}
	flag := func(name, value string) string {
		if value == "" {
			return ""
		}
		return " " + name + " " + value
	}

	if _, ok := s.nearest(p.Folder, "uv.lock"); ok && settings.Project != nil {
		p.Install = "python -m pip install uv"
		p.Command = "uv run --frozen" + flag("--extra", extra) + flag("--group", group) + " --with pytest --with pytest-cov python -m pytest"
		return
	}
	if s.has(p.Folder, "poetry.lock") {
		p.Install = "pipx install poetry && poetry install --all-groups && poetry run python -m pip install pytest-cov"
		p.Command = "poetry run python -m pytest"
		return
	}
	p.Install, p.Command = "python -m pip install pytest pytest-cov"+flag("--group", group), "python -m pytest"
	for _, name := range testRequirements {
		if s.has(p.Folder, name) {
			p.Install += " -r " + name
		}
	}
	if extra != "" {
		p.Install += " -e '.[" + extra + "]'"
	} else if settings.Project != nil || settings.BuildSystem != nil || s.has(p.Folder, "setup.py") {
		p.Install += " -e ."
	}
}
