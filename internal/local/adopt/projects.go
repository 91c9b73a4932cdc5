package adopt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A project is a folder in which a runner is started. Its commands are made of fixed words alone.
type project struct {
	Folder    string
	Number    int    // names its report
	InstallIn string // the folder for Install
	Install   string // empty if there is nothing to install, or an earlier project does it
	Command   string // starts the runner, and takes its flags

	InstallCoverage string // adds what measures coverage, in Folder
	Provider        string // of Vitest's coverage
}

func (s *Survey) projects(r runner, folders []string) []project {
	var list []project
	for i, folder := range folders {
		p := project{Folder: folder, Number: i + 1, InstallIn: folder}
		switch r.ID {
		case "jest", "vitest", "mocha", "node":
			s.node(&p, r.ID)
		case "pytest":
			s.python(&p)
		case "maven":
			p.Command = s.wrapper(folder, "mvnw", "mvn")
		case "gradle":
			p.Command = s.wrapper(folder, "gradlew", "gradle")
		case "rspec":
			p.Install = "bundle install"
			if !s.mentions(folder, "rspec_junit_formatter", "Gemfile", "Gemfile.lock") {
				p.Install = "bundle add rspec_junit_formatter"
			}
			if !s.mentions(folder, "simplecov-cobertura", "Gemfile", "Gemfile.lock") {
				p.InstallCoverage = "bundle add simplecov-cobertura"
			}
		}
		if slices.ContainsFunc(list, func(other project) bool { return other.InstallIn == p.InstallIn }) {
			p.Install = ""
		}
		list = append(list, p)
	}
	return list
}

func (s *Survey) wrapper(folder, wrapper, tool string) string {
	if s.has(folder, wrapper) {
		return "bash " + wrapper // it may have been committed without its mode
	}
	return tool
}

// passesFlags matches a script that does nothing but start a runner, so that added flags reach it.
var passesFlags = regexp.MustCompile(`^(?:(?:cross-env|nyc|c8|\w+=\S*)\s+)*(jest|vitest|mocha)(?:\s[^&|;<>]*)?$`)

func (s *Survey) node(p *project, id string) {
	run, execute, add := "npm test --", "npx --no --", "npm install --no-save"
	p.Install = "npm install"
	if folder, ok := s.nearest(p.Folder, "pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json"); ok {
		switch p.InstallIn = folder; {
		case s.has(folder, "pnpm-lock.yaml"):
			p.Install, run, execute = "corepack enable && pnpm install --frozen-lockfile", "pnpm run test", "pnpm exec"
			add = "pnpm add --save-dev --ignore-workspace-root-check"
		case s.has(folder, "yarn.lock"):
			p.Install, run, execute = "corepack enable && yarn install --frozen-lockfile", "yarn run test", "yarn run"
			add = "yarn add --dev"
			if p.Folder == folder && s.mentions(folder, "yarn lockfile v1", "yarn.lock") {
				add += " --ignore-workspace-root-check"
			}
		default:
			p.Install = "npm ci"
		}
	}
	if id == "vitest" {
		s.vitestCoverage(p, add)
	}
	p.Command = execute + " " + id
	script := s.nodePackage(p.Folder).script("test")
	if match := passesFlags.FindStringSubmatch(script); match != nil && match[1] == id && !strings.Contains(script, "watch") {
		p.Command = run // the script knows where the tests are, and what they need
	} else if id == "node" {
		p.Command = strings.TrimSuffix(run, " --") // it gets its flags from the environment
	} else if slices.Contains(strings.Fields(script), id) {
		s.note("%s: the step below starts %s alone. Add what the tests need of the script \"test\": %s", path.Join(p.Folder, "package.json"), id, script)
	}
}

// vitestCoverage takes the provider that a project has. If it has none, CI adds the one of Vitest's own version.
func (s *Survey) vitestCoverage(p *project, add string) {
	for _, p.Provider = range []string{"istanbul", "v8"} {
		if name := "@vitest/coverage-" + p.Provider; s.nodePackage(p.Folder).dependsOn(name) || s.nodePackage(p.InstallIn).dependsOn(name) {
			return
		}
	}
	p.InstallCoverage = add + ` "@vitest/coverage-v8@$(node -p 'require("vitest/package.json").version')"`
}

var (
	testGroups       = []string{"test", "tests", "testing", "dev"}
	testRequirements = []string{
		"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "requirements_dev.txt", "requirements_test.txt",
		"dev-requirements.txt", "test-requirements.txt", "requirements/dev.txt", "requirements/test.txt", "requirements/tests.txt", "tests/requirements.txt",
	}
)

func (s *Survey) python(p *project) {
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
		p.Install, p.Command = "pipx install poetry && poetry install --all-groups", "poetry run python -m pytest"
		p.InstallCoverage = "poetry run python -m pip install pytest-cov"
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
