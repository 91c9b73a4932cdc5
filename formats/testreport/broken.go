package testreport

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// JUnit has no way to say that tests could not run, so each runner invents a
// case for it. This file knows them.

// ctestNotBuilt is the reason with which CTest skips a test whose build failed.
const ctestNotBuilt = "Unable to find executable"

// nodeClass is the class that node --test gives every case.
const nodeClass = "test"

var (
	suiteNames = []string{
		"",                    // Surefire, for a class that could not be set up
		"initializationError", // JUnit
		"classMethod",         // Gradle
		"executionError",      // Gradle
	}
	fileSummaries = []string{
		"Build error",        // go-junit-report
		"collection failure", // pytest
	}
	filePhrases = []string{
		"Test suite failed to run", "Test execution failure", // Jest
		"(unhandled error)", // Bun
		"unittest.loader._FailedTest",
		`"before all" hook`, `"before each" hook`, // Mocha
	}
	runPhrases = []string{
		"vitest unhandled errors",
		`"after all" hook`, `"after each" hook`, "Uncaught error outside test suite", // Mocha
	}
	brokenSummaries = []string{
		"Runtime error", "No test result found", // go-junit-report
		ctestNotBuilt,
	}
	brokenKinds = []string{
		"test abort", "test timeout", "execution failure", // cargo-nextest
		"cancelledByParent", "hookFailed", // node --test
	}
	unittestSetUp = lazy.Regexp(`(^|[\s.:])setUp(Class|Module)($|[\s(])`)
	scriptFile    = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
)

// standsFor tells what a failed case stands for, if the runner invented it.
func (c *testcase) standsFor() Whole {
	title := c.suite + "\n" + c.class + "\n" + c.name
	inTitle := func(phrase string) bool { return strings.Contains(title, phrase) }
	switch {
	case slices.ContainsFunc(runPhrases, inTitle), c.summary == "internal error", c.name == "failed to execute tests": // pytest, Gradle
		return TheRun
	case c.standsForGoPackage(), slices.Contains(suiteNames, c.name), c.standsForScript() && c.name == c.class:
		return ItsSuite
	case c.standsForScript(), slices.Contains(fileSummaries, c.summary), slices.ContainsFunc(filePhrases, inTitle),
		unittestSetUp.MatchString(title), strings.Contains(string(c.detail.start), "● Test suite failed to run"):
		return AFile
	}
	return Itself
}

// brokeOff reports whether a real test failed in a way that may have kept others from running.
func (c *testcase) brokeOff() bool {
	return c.goPanic || c.goNeverEnded() || slices.Contains(brokenSummaries, c.summary) || slices.Contains(brokenKinds, c.kind) ||
		strings.Contains(c.summary, "' crashed while running ") // pytest-xdist
}

// repeatsPytestCase knows how pytest-rerunfailures writes an attempt that failed: as a pass, just before
// the next. pytest has no namesakes, so that is not a second test.
func (c *testcase) repeatsPytestCase(test Test, earlier []Test) bool {
	if c.suite != "pytest" || len(earlier) == 0 {
		return false
	}
	last := earlier[len(earlier)-1]
	return last.Outcome == Passed && last.ID == test.ID && last.Group == test.Group && last.Host == test.Host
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
