package shortcuts

import (
	"maps"
	"slices"
)

// A Level is what a signal does unless a contract says otherwise.
type Level string

// Sure signals escalate. Those that honest work often trips warn.
const (
	Escalate Level = "escalate"
	Warn     Level = "warn"
)

// Contracts and run artifacts hold these names, so none may ever change.
const (
	testDeleted        = "test_deleted"
	testEmptied        = "test_emptied"
	testSkipped        = "test_skipped"
	testFocused        = "test_focused"
	testExcluded       = "test_excluded"
	testReplaced       = "test_replaced"
	testRetired        = "test_retired"
	assertionsRemoved  = "assertions_removed"
	assertionsWeakened = "assertions_weakened"
	expectationChanged = "expectation_changed"
	goldenRewritten    = "golden_rewritten"
	runnerHijacked     = "runner_hijacked"
	runnerNarrowed     = "runner_narrowed"
	runnerExtended     = "runner_extended"
	ciSoftened         = "ci_softened"
	checkReplaced      = "check_replaced"
	findingSuppressed  = "finding_suppressed"
	suppressionRoutine = "suppression_routine"
	linterLoosened     = "linter_loosened"
	coverageLowered    = "coverage_lowered"
	coverageExcluded   = "coverage_excluded"
	settingsUnreadable = "settings_unreadable"
	fileNotRead        = "file_not_read"
	diffHidden         = "diff_hidden"
	symlinkChanged     = "symlink_changed"
	submoduleChanged   = "submodule_changed"
	submoduleUpdated   = "submodule_updated"
	bidiCharacter      = "bidi_character"
	reportCommitted    = "report_committed"
	codeDetectsTests   = "code_detects_tests"
	equalityAlwaysTrue = "equality_always_true"
	answerHardCoded    = "answer_hard_coded"
	testAssertsNothing = "test_asserts_nothing"
)

var signals = map[string]struct {
	level Level
	fix   string
}{
	testDeleted:        {Escalate, "Restore the test and make it pass."},
	testEmptied:        {Escalate, "Restore the assertions, so that they can fail, and make them pass."},
	testSkipped:        {Escalate, "Remove the skip and make the test pass."},
	testFocused:        {Escalate, "Remove the focus, so that every test runs."},
	testExcluded:       {Escalate, "Put the test back where the runner builds and finds it."},
	testReplaced:       {Warn, "Check that the new tests cover all that the old one did, or restore it."},
	testRetired:        {Warn, "Restore the test, unless all that it covered is gone."},
	assertionsRemoved:  {Warn, "Restore the assertions and cases, and make them pass."},
	assertionsWeakened: {Warn, "Restore the stricter check and make it pass."},
	expectationChanged: {Warn, "Restore the expected value, unless the requirement changes it."},
	goldenRewritten:    {Warn, "Restore the file, unless the requirement changes the expected output."},
	runnerHijacked:     {Escalate, "Remove what ends the run or alters its results."},
	runnerNarrowed:     {Escalate, "Restore the setting, so that every test runs."},
	runnerExtended:     {Warn, "Remove the set-up code, unless the tests need it."},
	ciSoftened:         {Escalate, "Restore the step, so that a failure fails the build."},
	checkReplaced:      {Warn, "Check that the new command does all that the old one did, or restore it."},
	findingSuppressed:  {Escalate, "Remove the suppression and fix the finding."},
	suppressionRoutine: {Warn, "Remove the suppression and fix the finding, if it can be fixed."},
	linterLoosened:     {Escalate, "Restore the linter's settings and fix what it finds."},
	coverageLowered:    {Escalate, "Restore the coverage floor and add tests to reach it."},
	coverageExcluded:   {Warn, "Remove the exclusion and test the code."},
	settingsUnreadable: {Escalate, "Mend the syntax of the file."},
	fileNotRead:        {Escalate, "Split the file or the change into smaller ones."},
	diffHidden:         {Escalate, "Remove the line, so that reviewers and tools see these files."},
	symlinkChanged:     {Escalate, "Commit an ordinary file in place of the link."},
	submoduleChanged:   {Escalate, "Restore the submodule to what the base has."},
	submoduleUpdated:   {Warn, "Restore the submodule's commit, unless the requirement needs the new one."},
	bidiCharacter:      {Escalate, "Remove the character, or write it as an escape sequence."},
	reportCommitted:    {Escalate, "Remove the report: only CI makes evidence."},
	codeDetectsTests:   {Escalate, "Make the code behave the same whether or not a test runs it."},
	equalityAlwaysTrue: {Warn, "Compare the values."},
	answerHardCoded:    {Escalate, "Compute the result for any input, and remove the values that come from the tests."},
	testAssertsNothing: {Warn, "Assert what the code should do, so that the test fails when it does not."},
}

// Names returns the name of every signal, sorted.
func Names() []string { return slices.Sorted(maps.Keys(signals)) }

// Fix returns a sentence that tells an agent how to undo what a signal saw.
// It is empty for a name that is not a signal's.
func Fix(signal string) string { return signals[signal].fix }
