package adopt

import (
	"regexp"
	"slices"
	"strings"
)

// A runner is a program that runs tests.
type runner struct {
	ID, Title string // the ID names its evidence
	sources   string // the extensions of the code that it tests

	command *regexp.Regexp // the words that start it
	needs   *regexp.Regexp // what must be among its arguments, if anything
	unless  *regexp.Regexp // the arguments with which it runs no tests

	// Where it takes a report's flags from the command line alone, the workflow's command must hand them on.
	byFlags bool
	bin     string // or else, if it runs in Node, a preloaded file gives them to the program of this name
	report  func(a *addition) error
	cover   func(a *addition) error // nil if it has no flag for that
}

const (
	scripts = "js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte"
	jvm     = "java,kt,groovy,scala"
)

var (
	runners = []runner{
		{ID: "go", Title: "go test", sources: "go", command: regexp.MustCompile(`^(rich)?go test$`), unless: regexp.MustCompile(` --?(bench|fuzz|list|c)[ =]`), report: reportGo, cover: coverGo},
		{ID: "go", Title: "gotestsum", sources: "go", command: regexp.MustCompile(`^gotestsum$`), unless: regexp.MustCompile(`^ (tool|--version) `), report: reportGotestsum, cover: coverGo},
		{ID: "jest", Title: "Jest", sources: scripts, command: regexp.MustCompile(`^jest$`), unless: regexp.MustCompile(` --(listTests|clearCache|version) `), byFlags: true, bin: "JEST", report: reportJest, cover: coverJest},
		{ID: "jest", Title: "Jest", sources: scripts, command: regexp.MustCompile(`^(react-scripts|craco) test$`), byFlags: true, report: reportJest, cover: coverJest},
		{ID: "vitest", Title: "Vitest", sources: scripts, command: regexp.MustCompile(`^vitest$`), unless: regexp.MustCompile(`^ (bench|list) | --merge-?[rR]eports`), byFlags: true, bin: "VITEST", report: reportVitest, cover: coverVitest},
		{ID: "mocha", Title: "Mocha", sources: scripts, command: regexp.MustCompile(`^_?mocha$`), byFlags: true, bin: "MOCHA", report: reportMocha, cover: coverV8},
		{ID: "node", Title: "node --test", sources: scripts, command: regexp.MustCompile(`^(node|tsx)$`), needs: regexp.MustCompile(` --test `), report: reportNode, cover: coverV8},
		{ID: "bun", Title: "bun test", sources: scripts, command: regexp.MustCompile(`^bun test$`), byFlags: true, report: reportBun, cover: coverBun},
		{ID: "pytest", Title: "pytest", sources: "py", command: regexp.MustCompile(`^py\.?test$`), unless: regexp.MustCompile(` --(co|collect-only|version) `), report: reportPytest, cover: coverPytest},
		{ID: "dotnet", Title: "dotnet test", sources: "cs,fs,vb", command: regexp.MustCompile(`^dotnet test$`), unless: regexp.MustCompile(` (-t|--list-tests) `), report: reportDotnet, cover: coverDotnet},
		{
			ID: "maven", Title: "Maven", sources: jvm, command: regexp.MustCompile(`^mvn[wd]?$`), report: reportMaven, cover: coverMaven,
			needs: regexp.MustCompile(` (test|verify|package|install) `), unless: regexp.MustCompile(` -D(skipTests|maven.test.skip)(=true)? `),
		},
		{
			ID: "gradle", Title: "Gradle", sources: jvm, command: regexp.MustCompile(`^gradlew?$`), report: reportGradle, cover: coverGradle,
			needs: regexp.MustCompile(`[ :](test\w*|\w+Tests?|check|build) `), unless: regexp.MustCompile(` (-x|--exclude-task) (test|check) `),
		},
		{ID: "nextest", Title: "cargo nextest", sources: "rs", command: regexp.MustCompile(`^cargo (\+\S+ )?(nextest run|llvm-cov nextest)$`), byFlags: true, report: reportNextest, cover: coverNextest},
		{ID: "cargo", Title: "cargo test", sources: "rs", command: regexp.MustCompile(`^cargo (\+\S+ )?test$`), unless: regexp.MustCompile(` --(no-run|doc) `), report: reportCargo},
		{ID: "rspec", Title: "RSpec", sources: "rb", command: regexp.MustCompile(`^rspec$|^rake spec$`), report: reportRSpec},
	}
)

// starts reports whether a command starts the runner on tests, and returns its arguments after the verb.
func (r *runner) starts(program string, args []string) (rest []string, ok bool) {
	for verbs := range min(len(args), 3) + 1 {
		if r.command.MatchString(strings.Join(slices.Concat([]string{program}, args[:verbs]), " ")) {
			line := " " + strings.Join(args[verbs:], " ") + " "
			return args[verbs:], (r.needs == nil || r.needs.MatchString(line)) && (r.unless == nil || !r.unless.MatchString(line))
		}
	}
	return nil, false
}
