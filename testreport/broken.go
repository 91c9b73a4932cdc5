package testreport

import (
	"regexp"
	"slices"
	"strings"
)

// JUnit has no way to say that tests could not run, so each runner invents a
// case for it. This file knows them.

// ctestNotBuilt is the reason with which CTest skips a test whose build failed.
const ctestNotBuilt = "Unable to find executable"

// nodeClass is the class that node --test gives every case.
const nodeClass = "test"

var (
	inventedNames = []string{
		"",                    // Surefire, for a class that could not be set up
		"initializationError", // JUnit
		"classMethod",         // Gradle
		"executionError",      // Gradle
		"failed to execute tests",
	}
	inventedSummaries = []string{
		"Build error",          // go-junit-report
		"Runtime error",        // go-junit-report
		"No test result found", // go-junit-report
		"collection failure",   // pytest
		"internal error",       // pytest
		ctestNotBuilt,
	}
	inventedKinds = []string{
		"test abort", "test timeout", "execution failure", // cargo-nextest
		"cancelledByParent", "hookFailed", // node --test
	}
	inventedPhrases = []string{
		"Test suite failed to run", "Test execution failure", // Jest
		"vitest unhandled errors",
		`"before all" hook`, `"before each" hook`, `"after all" hook`, `"after each" hook`, // Mocha
		"Uncaught error outside test suite", // Mocha
		"unittest.loader._FailedTest", "setUpClass", "setUpModule",
	}
	scriptFile = regexp.MustCompile(`^\S+\.[cm]?[jt]sx?$`)
)

// broken reports whether a failed case is more than a test that ran and failed.
func (c *testcase) broken() bool {
	title := c.suite + "\n" + c.class + "\n" + c.name
	return c.standsForGoPackage() || c.goPanic || c.goNeverEnded() || c.standsForScript() ||
		slices.Contains(inventedNames, c.name) ||
		slices.Contains(inventedSummaries, c.summary) ||
		slices.Contains(inventedKinds, c.kind) ||
		slices.ContainsFunc(inventedPhrases, func(phrase string) bool { return strings.Contains(title, phrase) }) ||
		strings.Contains(string(c.detail.start), "● Test suite failed to run") ||
		strings.Contains(c.summary, "' crashed while running ") // pytest-xdist
}

// standsForGoPackage knows the cases of go-junit-report and gotestsum.
func (c *testcase) standsForGoPackage() bool {
	return c.name == "[build failed]" || c.name == "[setup failed]" || c.name == "TestMain" ||
		c.name == "Failure" && c.summary == "Runtime error"
}

// goNeverEnded knows how gotestsum writes a test that started and has no result.
func (c *testcase) goNeverEnded() bool {
	detail := c.detail.String()
	return strings.HasPrefix(detail, "=== RUN ") && !strings.Contains(detail, "--- FAIL: ")
}

// standsForScript knows the case that Vitest and node --test name after a file
// that did not load, or whose process died.
func (c *testcase) standsForScript() bool {
	return scriptFile.MatchString(c.name) && (c.name == c.class || c.class == nodeClass)
}

// standsForGroup knows the case that Vitest writes, after the tests of a group,
// when a hook of that group fails.
func standsForGroup(test Test, earlier []Test) bool {
	return test.Outcome == Failed && len(earlier) > 0 && strings.HasPrefix(earlier[len(earlier)-1].ID, test.ID+" > ")
}

// startsGoPanic reports whether a line is the first that a dying Go program
// prints. What a test logs is indented, so it never matches.
func startsGoPanic(line string) bool {
	return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
}

// holdsGoPanic asks for a stack too, since other languages print such lines.
func holdsGoPanic(text string) bool {
	if !strings.Contains(text, "\ngoroutine ") {
		return false
	}
	for line := range strings.Lines(text) {
		if startsGoPanic(line) {
			return true
		}
	}
	return false
}
