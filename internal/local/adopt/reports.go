package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitcheck/text"
	"exitcheck/text/lazy"
)

const (
	// temp is the job's folder for temporary files. Reports go there, where no check for stray files sees them.
	temp = "${{ runner.temp }}"

	// The artifacts hold all that starts with these.
	reportsStem  = temp + "/exitcheck-tests-"
	coverageStem = temp + "/exitcheck-coverage-"
)

// An addition is what one command of a step needs, so that it leaves a report of its tests and their coverage.
type addition struct {
	*follower
	site    site
	run     testRun
	number  int  // among the job's commands
	preload bool // flags get to the runner through a file that Node preloads
	hosted  bool // the job runs on one of GitHub's images, which have jq

	flags, pipe   string            // for the command, and after it
	atVerb        bool              // the flags go before the command's own
	env           map[string]string // values to add to the step's variables
	before, after []string          // the templates of further steps
	needsBash     bool
	reports       []string // what to upload, beside what starts with the stems
	coverage      []string
}

func (a *addition) direct() bool { return a.site.verb > 0 && len(a.site.runs) == 1 && !a.run.looped }

func (a *addition) addFlags(format string, args ...any) {
	a.flags += " " + fmt.Sprintf(format, args...)
}

// output returns where the runner is to write. Runs that share one command must each write in their own folder.
func (a *addition) output(uploads *[]string, stem, extension string) string {
	name := fmt.Sprint(stem, a.number, extension)
	if a.preload {
		name = stem + "{run}" + extension
	}
	if !a.run.spread || a.preload {
		*uploads = append(*uploads, stem+"*")
		return name
	}
	*uploads = append(*uploads, path.Join(path.Dir(a.run.dir), "*", path.Base(name)))
	return path.Base(name)
}

func (a *addition) reportFile(extension string) string {
	return a.output(&a.reports, reportsStem, extension)
}

func (a *addition) coverageFile(extension string) string {
	return a.output(&a.coverage, coverageStem, extension)
}

// own takes the file that the command names already, since a second flag would take the place of its first.
func (a *addition) own(uploads *[]string, options ...string) bool {
	name, ok := a.run.option(options...)
	if ok {
		*uploads = append(*uploads, resolve(a.run.dir, name))
	}
	return ok
}

// setEnv reaches a runner at any depth, unless something on the way sets the variable anew.
func (a *addition) setEnv(name, value string) error {
	if a.run.through("sudo") || slices.Contains(a.run.assigned, name) {
		return fmt.Errorf("%s from the workflow would not reach %s; give that a step of its own", name, a.run.Title)
	}
	a.env[name] = strings.TrimSpace(a.env[name] + " " + value)
	return nil
}

// preloadFlags moves the flags from the command to a variable, from which the preloaded file takes them.
func (a *addition) preloadFlags() error {
	a.env["EXITCHECK_"+a.run.bin+"_FLAGS"], a.flags = strings.TrimSpace(strings.ReplaceAll(a.flags, `"`, "")), ""
	a.before = append(a.before, "preload")
	return a.setEnv("NODE_OPTIONS", "--require="+temp+"/exitcheck-flags.cjs")
}

// settings returns the text of the runner's settings: the file that the command names, or those with the usual names.
func (a *addition) settings(usual ...string) (all string) {
	if name, ok := a.run.option("--config", "-c"); ok {
		return a.file(a.run.dir, name)
	}
	for _, stem := range usual {
		for _, extension := range []string{"", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".json"} {
			all += a.file(a.run.dir, stem+extension)
		}
	}
	return all
}

// mentioned reports whether a file that has one of the names, and is in the run's folder, above or below it, has a word.
func (a *addition) mentioned(word string, names ...string) bool {
	return slices.ContainsFunc(a.named(names...), func(name string) bool {
		return (isWithin(name, a.run.folder) || isWithin(a.run.folder, path.Dir(name))) && strings.Contains(a.text(name, maxSettings), word)
	})
}

var errOwnReport = errors.New(`its settings have a JUnit reporter already, which a flag would replace; upload that report with "if: ${{ !cancelled() }}"`)

func reportGo(a *addition) error {
	report := a.reportFile(".json")
	if a.needsBash = true; a.direct() && a.site.standalone && !a.run.has("-json", "--json") {
		a.atVerb, a.pipe = true, ` | tee "`+report+`"`
		if a.addFlags("-json"); a.hosted {
			a.pipe += ` | jq -Rj 'fromjson? | .Output? // empty'`
		}
		return nil
	}
	// GOFLAGS would reach "go list" too, and change what a script reads.
	if a.before = []string{"wrap go"}; slices.Contains(a.run.assigned, "PATH") {
		return errors.New("PATH is set on the way to go test, so no wrapper reaches it")
	}
	return a.setEnv("EXITCHECK_GO_REPORT", reportsStem+"go.json")
}

func reportGotestsum(a *addition) error {
	if a.own(&a.reports, "--jsonfile") {
		return nil
	}
	return a.setEnv("GOTESTSUM_JSONFILE", a.reportFile(".json"))
}

func coverGo(a *addition) error {
	switch {
	case len(a.before) > 0:
		a.coverage = append(a.coverage, coverageStem+"*")
	case a.own(&a.coverage, "-coverprofile", "--coverprofile"):
	case a.run.Title == "go test" && a.direct():
		a.atVerb = true
		a.addFlags(`-coverpkg=./... -coverprofile="%s"`, a.coverageFile(".out"))
	default:
		return errors.New("give it -coverprofile")
	}
	return nil
}

func reportJest(a *addition) error {
	if strings.Contains(a.settings("jest.config"), "jest-junit") || strings.Contains(a.run.line(), "jest-junit") {
		return errOwnReport
	}
	if !a.run.has("--reporters") {
		a.addFlags("--reporters=default")
	}
	a.before = []string{"jest reporter"}
	a.addFlags(`--reporters="%s/exitcheck-reporter/node_modules/jest-junit"`, temp)
	a.env["JEST_JUNIT_CLASSNAME"] = "{filepath}"
	a.env["JEST_JUNIT_REPORT_TEST_SUITE_ERRORS"] = "true" // a file that does not load is a failure
	a.env["JEST_JUNIT_UNIQUE_OUTPUT_NAME"] = "true"       // a step may start Jest several times
	a.env["JEST_JUNIT_OUTPUT_DIR"] = reportsStem + "jest"
	a.reports = append(a.reports, reportsStem+"*")
	return nil
}

var (
	jestCovers      = lazy.Regexp(`collectCoverage"?:\s*true`)
	vitestCovers    = lazy.Regexp(`coverage:\s*\{[^{}]*enabled:\s*true`)
	coverageFolder  = lazy.Regexp(`(?:coverageDirectory|reportsDirectory)"?:\s*["'](?:<rootDir>/)?([^"']*)`)
	coverageFormats = lazy.Regexp(`(?:coverageReporters|reporter)"?:\s*(\[[^\]]*\]|["'][\w-]+["'])`)
	quotedWord      = lazy.Regexp(`["']([\w-]+)["']`)
)

// keepCoverage takes the coverage that Jest or Vitest measures already. A reporter on the
// command line replaces those of the settings, so it names them all again if it must add LCOV.
func (a *addition) keepCoverage(settings, folderFlag, formatFlag string, formats ...string) {
	folder, ok := a.run.option(folderFlag)
	if match := coverageFolder.FindStringSubmatch(settings); !ok && match != nil {
		folder = match[1]
	}
	a.coverage = append(a.coverage, path.Join(resolve(a.run.dir, cmp.Or(folder, "coverage")), "lcov.info"))
	if a.run.has(formatFlag) {
		formats = nil
	} else if match := coverageFormats.FindStringSubmatch(settings); match != nil {
		formats = nil
		for _, word := range quotedWord.FindAllStringSubmatch(match[1], -1) {
			formats = append(formats, word[1])
		}
	}
	if !strings.Contains(strings.Join(slices.Concat(formats, a.run.args), " "), "lcov") {
		for _, format := range append(formats, "lcovonly") {
			a.addFlags("%s=%s", formatFlag, format)
		}
	}
}

func coverJest(a *addition) error {
	if settings := a.settings("jest.config", "package.json"); a.run.has("--coverage", "--collectCoverage") || jestCovers.MatchString(settings) {
		a.keepCoverage(settings, "--coverageDirectory", "--coverageReporters", "lcov")
	} else {
		a.addFlags(`--coverage --coverageReporters=cobertura --coverageDirectory="%s" --coverageThreshold="{}"`, a.coverageFile(""))
	}
	return nil
}

func reportVitest(a *addition) error {
	switch {
	case strings.Contains(a.run.line(), "junit") && a.own(&a.reports, "--outputFile.junit", "--outputFile"):
		return nil
	case strings.Contains(a.settings("vitest.config", "vite.config"), "junit") && !a.run.has("--reporter"):
		return errOwnReport
	case a.run.has("--outputFile"):
		return errors.New("its --outputFile would take the report too; write it as --outputFile.REPORTER")
	case !a.run.has("--reporter"):
		a.addFlags("--reporter=default")
	}
	a.addFlags(`--reporter=junit --outputFile.junit="%s"`, a.reportFile(".xml"))
	return nil
}

func coverVitest(a *addition) error {
	settings := a.settings("vitest.config", "vite.config")
	if a.run.has("--coverage", "--coverage.enabled") || vitestCovers.MatchString(settings) {
		a.keepCoverage(settings, "--coverage.reportsDirectory", "--coverage.reporter", "text", "html", "clover", "json")
		return nil
	}
	for _, provider := range []string{"v8", "istanbul"} {
		if a.dependsOn(a.run.folder, "@vitest/coverage-"+provider) {
			a.addFlags(`--coverage.enabled --coverage.provider=%s --coverage.reporter=cobertura --coverage.reportsDirectory="%s"`, provider, a.coverageFile(""))
			for _, kind := range []string{"lines", "statements", "functions", "branches"} {
				if strings.Contains(settings, "thresholds") { // which this command did not enforce before
					a.addFlags("--coverage.thresholds.%s=0", kind)
				}
			}
			return nil
		}
	}
	return errors.New("add @vitest/coverage-v8 to devDependencies")
}

func reportMocha(a *addition) error {
	if reporter, _ := a.run.option("--reporter", "-R"); strings.Contains(reporter, "unit") || strings.Contains(reporter, "multi") {
		return errOwnReport
	}
	a.before = []string{"mocha reporter"}
	a.addFlags(`--reporter "%s/exitcheck-reporter.cjs" --reporter-options output="%s"`, temp, a.reportFile(".xml"))
	return nil
}

func reportNode(a *addition) error {
	// Every reporter needs a destination once there are two.
	switch {
	case a.run.has("--test-reporter") && !a.run.has("--test-reporter-destination"):
		return errors.New("its --test-reporter has no --test-reporter-destination, so no other can be added")
	case !a.run.has("--test-reporter") && a.env["NODE_OPTIONS"] == "":
		a.env["NODE_OPTIONS"] = "--test-reporter=spec --test-reporter-destination=stdout"
	}
	return a.setEnv("NODE_OPTIONS", "--test-reporter=junit --test-reporter-destination="+a.reportFile(".xml"))
}

// coverV8 has Node record what runs, and c8 write that up afterwards. A c8 in the command takes the same folder.
func coverV8(a *addition) error {
	if a.run.through("nyc") {
		a.after, a.coverage = []string{"nyc report"}, append(a.coverage, coverageStem+"*")
		return nil
	} else if a.run.spread {
		return errors.New("c8 cannot report several packages at once")
	}
	a.after, a.coverage = []string{"c8 report"}, append(a.coverage, coverageStem+"*")
	return a.setEnv("NODE_V8_COVERAGE", temp+"/exitcheck-v8")
}

func reportBun(a *addition) error {
	if !a.own(&a.reports, "--reporter-outfile") {
		a.addFlags(`--reporter=junit --reporter-outfile="%s"`, a.reportFile(".xml"))
	}
	return nil
}

func coverBun(a *addition) error {
	if a.run.has("--coverage") || strings.Contains(a.file(a.run.dir, "bunfig.toml"), "coverage") {
		return errors.New("it has settings of its own for coverage")
	}
	a.addFlags(`--coverage --coverage-reporter=lcov --coverage-dir="%s"`, a.coverageFile(""))
	return nil
}

// pytestFlags puts flags on the command if that is pytest's own, and otherwise in the variable that pytest reads.
func (a *addition) pytestFlags(flags string) error {
	const pass = ".pass_env+=PYTEST_ADDOPTS"
	switch {
	case len(a.site.reached) == 1 && len(a.site.runs) == 1:
		a.addFlags("%s", flags)
		return nil
	case !a.run.through("tox"):
	case a.file(a.run.dir, "tox.ini") != "" || !strings.Contains(a.file(a.run.dir, toxFiles...), "env_run_base"):
		a.env["TOX_OVERRIDE"] = "testenv" + pass
	case a.file(a.run.dir, "tox.toml") != "":
		a.env["TOX_OVERRIDE"] = "env_run_base" + pass
	default:
		a.env["TOX_OVERRIDE"] = "tool.tox.env_run_base" + pass
	}
	return a.setEnv("PYTEST_ADDOPTS", strings.ReplaceAll(flags, `"`, "'"))
}

var pythonSettings = []string{"pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "tox.toml", "noxfile.py"}

func reportPytest(a *addition) error {
	if a.own(&a.reports, "--junitxml", "--junit-xml") {
		return nil
	} else if a.mentioned("--junit", pythonSettings...) {
		return errOwnReport
	}
	return a.pytestFlags(`--junitxml="` + a.reportFile(".xml") + `"`)
}

func coverPytest(a *addition) error {
	for _, arg := range a.run.args {
		if _, name, ok := strings.Cut(arg, "xml"); ok && (arg == "xml" || strings.HasPrefix(arg, "xml:") || strings.HasPrefix(arg, "--cov-report=xml")) {
			a.coverage = append(a.coverage, resolve(a.run.dir, cmp.Or(strings.TrimPrefix(name, ":"), "coverage.xml")))
			return nil
		}
	}
	// That a project lists pytest-cov does not show that this job installs it, and pytest refuses a flag that it does not know.
	if !a.run.has("--cov") && (a.run.through("tox", "nox", "coverage") || !a.mentioned("--cov", "pyproject.toml", "setup.cfg", "pytest.ini")) {
		return errors.New("install pytest-cov, and give pytest --cov")
	}
	return a.pytestFlags(`--cov-report=term --cov-report=xml:"` + a.coverageFile(".xml") + `"`)
}

var dotnetProjects = []string{"*.csproj", "*.fsproj", "*.vbproj", "Directory.*.props"}

// results returns the folder of dotnet test's results.
func (a *addition) results() string {
	if folder, ok := a.run.option("--results-directory"); ok {
		return resolve(a.run.dir, folder)
	}
	folder := temp + "/exitcheck-results"
	if !strings.Contains(a.flags, folder) {
		a.addFlags(`--results-directory "%s"`, folder)
	}
	return folder
}

func reportDotnet(a *addition) error {
	line := strings.ToLower(a.run.line())
	switch a.atVerb = true; {
	case strings.Contains(line, "trx") && !a.run.has("--results-directory"):
		a.reports = append(a.reports, a.run.dir+"/**/*.trx")
		return nil
	case strings.Contains(line, "trx"):
	case a.mentioned("Microsoft.Testing.Platform", "global.json") || a.mentioned("<TestingPlatformDotnetTestSupport>true", dotnetProjects...):
		return errors.New("Microsoft.Testing.Platform writes a report only with an extension; add Microsoft.Testing.Extensions.TrxReport, and --report-trx")
	case !a.direct():
		return errors.New(`flags do not reach dotnet test from the workflow; give it "--logger trx"`)
	case strings.Contains(line, "coverage") && !a.run.has("--results-directory"): // a later step may look for that in its usual place
		a.addFlags(`--logger "trx;LogFilePrefix=tests"`)
		a.reports = append(a.reports, a.run.dir+"/**/*.trx")
		return nil
	default:
		a.addFlags(`--logger "trx;LogFilePrefix=tests"`)
	}
	a.reports = append(a.reports, a.results()+"/**/*.trx")
	return nil
}

func coverDotnet(a *addition) error {
	line := strings.ToLower(a.run.line())
	switch collects := strings.Contains(line, "xplat code coverage"); {
	case a.run.has("--settings", "-s") || strings.Contains(line, "format=") || !collects && strings.Contains(line, "coverage"):
		return errors.New("it has settings of its own for coverage")
	case !collects && (!a.direct() || !a.mentioned("coverlet.collector", dotnetProjects...)):
		return errors.New(`add coverlet.collector, and --collect "XPlat Code Coverage"`)
	case !collects:
		a.atVerb = true
		a.addFlags(`--collect "XPlat Code Coverage"`)
	}
	folder := a.run.dir
	if a.run.has("--results-directory") || strings.Contains(a.flags, "--results-directory") {
		folder = a.results()
	}
	a.coverage = append(a.coverage, folder+"/**/coverage.cobertura.xml")
	return nil
}

func reportMaven(a *addition) error {
	a.reports = append(a.reports, a.run.dir+"/**/target/*-reports/TEST-*.xml")
	return nil
}

func coverMaven(a *addition) error {
	const plugin = "org.jacoco:jacoco-maven-plugin:0.8.13"
	if !a.direct() || a.mentioned("jacoco", "pom.xml") || a.mentioned("argLine", "pom.xml") {
		return errors.New("JaCoCo's agent cannot be added from the workflow")
	}
	a.atVerb, a.pipe = true, " "+plugin+":report"
	a.addFlags("%s:prepare-agent", plugin)
	a.coverage = append(a.coverage, a.run.dir+"/**/target/site/jacoco/jacoco.xml")
	return nil
}

func reportGradle(a *addition) error {
	a.reports = append(a.reports, a.run.dir+"/**/build/test-results/**/TEST-*.xml")
	return nil
}

func coverGradle(a *addition) error {
	if builds := []string{"build.gradle", "build.gradle.kts"}; !a.direct() || a.mentioned("android", builds...) || a.mentioned("multiplatform", builds...) || a.mentioned("jacoco", builds...) {
		return errors.New("JaCoCo cannot be added from the workflow")
	}
	a.atVerb, a.before = true, []string{"jacoco"}
	a.addFlags(`--init-script "%s/exitcheck-jacoco.gradle"`, temp)
	a.coverage = append(a.coverage, a.run.dir+"/**/build/reports/jacoco/test/*.xml")
	return nil
}

func reportNextest(a *addition) error {
	if a.mentioned("junit", "nextest.toml") {
		return errOwnReport
	}
	a.before, a.reports = []string{"nextest settings"}, append(a.reports, reportsStem+"*")
	a.addFlags(`--tool-config-file "exitcheck:%s/exitcheck-nextest.toml"`, temp)
	return nil
}

func coverNextest(a *addition) error {
	if !a.own(&a.coverage, "--output-path") {
		return errors.New(`run it as "cargo llvm-cov nextest --lcov --output-path lcov.info"`)
	}
	return nil
}

func reportCargo(*addition) error {
	return errors.New(`cargo test writes no report; run the tests with "cargo nextest run"`)
}

func reportRSpec(a *addition) error {
	if strings.Contains(a.run.line(), "Junit") && a.own(&a.reports, "--out", "-o") {
		return nil
	} else if !a.mentioned("rspec_junit_formatter", "Gemfile", "Gemfile.lock", "*.gemspec") {
		return fmt.Errorf("RSpec writes a report only with a formatter; add %s to the Gemfile", text.Code("rspec_junit_formatter"))
	}
	return a.setEnv("SPEC_OPTS", "--format progress --format RspecJunitFormatter --out '"+a.reportFile(".xml")+"'")
}
