package adopt

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A runner is a program that runs tests.
type runner struct {
	ID, Title string // the ID names its evidence
	sources   string // the extensions of the code that it tests

	command *lazy.Expression // the words that start it
	needs   *lazy.Expression // what must be among its arguments, if anything
	unless  *lazy.Expression // the arguments with which it runs no tests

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
		{ID: "go", Title: "go test", sources: "go", command: lazy.Regexp(`^(rich)?go test$`), unless: lazy.Regexp(` --?(bench|fuzz|list|c)[ =]`), report: reportGo, cover: coverGo},
		{ID: "go", Title: "gotestsum", sources: "go", command: lazy.Regexp(`^gotestsum$`), unless: lazy.Regexp(`^ (tool|--version) `), report: reportGotestsum, cover: coverGo},
		{ID: "jest", Title: "Jest", sources: scripts, command: lazy.Regexp(`^jest$`), unless: lazy.Regexp(` --(listTests|clearCache|version) `), byFlags: true, bin: "JEST", report: reportJest, cover: coverJest},
		{ID: "jest", Title: "Jest", sources: scripts, command: lazy.Regexp(`^(react-scripts|craco) test$`), byFlags: true, report: reportJest, cover: coverJest},
		{ID: "vitest", Title: "Vitest", sources: scripts, command: lazy.Regexp(`^vitest$`), unless: lazy.Regexp(`^ (bench|list) | --merge-?[rR]eports`), byFlags: true, bin: "VITEST", report: reportVitest, cover: coverVitest},
		{ID: "mocha", Title: "Mocha", sources: scripts, command: lazy.Regexp(`^_?mocha$`), byFlags: true, bin: "MOCHA", report: reportMocha, cover: coverV8},
		{ID: "node", Title: "node --test", sources: scripts, command: lazy.Regexp(`^(node|tsx)$`), needs: lazy.Regexp(` --test `), report: reportNode, cover: coverV8},
		{ID: "bun", Title: "bun test", sources: scripts, command: lazy.Regexp(`^bun test$`), byFlags: true, report: reportBun, cover: coverBun},
		{ID: "pytest", Title: "pytest", sources: "py", command: lazy.Regexp(`^py\.?test$`), unless: lazy.Regexp(` --(co|collect-only|version) `), report: reportPytest, cover: coverPytest},
		{ID: "dotnet", Title: "dotnet test", sources: "cs,fs,vb", command: lazy.Regexp(`^dotnet test$`), unless: lazy.Regexp(` (-t|--list-tests) `), report: reportDotnet, cover: coverDotnet},
		{
			ID: "maven", Title: "Maven", sources: jvm, command: lazy.Regexp(`^mvn[wd]?$`), report: reportMaven, cover: coverMaven,
			needs: lazy.Regexp(` (test|verify|package|install) `), unless: lazy.Regexp(` -D(skipTests|maven.test.skip)(=true)? `),
		},
		{
			ID: "gradle", Title: "Gradle", sources: jvm, command: lazy.Regexp(`^gradlew?$`), report: reportGradle, cover: coverGradle,
			needs: lazy.Regexp(`[ :](test\w*|\w+Tests?|check|build) `), unless: lazy.Regexp(` (-x|--exclude-task) (test|check) `),
		},
		{ID: "nextest", Title: "cargo nextest", sources: "rs", command: lazy.Regexp(`^cargo (\+\S+ )?(nextest run|llvm-cov nextest)$`), byFlags: true, report: reportNextest, cover: coverNextest},
		{ID: "cargo", Title: "cargo test", sources: "rs", command: lazy.Regexp(`^cargo (\+\S+ )?test$`), unless: lazy.Regexp(` --(no-run|doc) `), report: reportCargo},
		{ID: "rspec", Title: "RSpec", sources: "rb", command: lazy.Regexp(`^rspec$|^rake spec$`), report: reportRSpec},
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
