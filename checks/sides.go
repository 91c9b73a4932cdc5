package checks

import (
	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
	"exitcheck/contract"
)

// usualTests are the test-side paths of each language: tests, their helpers, fixtures and snapshots.
// They use nothing that git's pathspecs lack, so that CI can be given the same list.
var usualTests = mustPatterns(`
	**/test/**/* **/tests/**/* **/__tests__/**/* **/spec/**/* **/e2e/**/* **/*Tests/**/*
	**/testdata/**/* **/fixtures/**/* **/__fixtures__/**/* **/__snapshots__/**/* **/__mocks__/**/*
	**/testutil*/**/* **/test[-_]util*/**/* **/testhelper*/**/* **/test[-_]helper*/**/* **/test-utils.* **/test-helpers.*
	**/*_test.* **/test_*.py **/conftest.py **/*_spec.rb
	**/*.test.[jt]s* **/*.spec.[jt]s* **/*.test.[cm][jt]s **/*.spec.[cm][jt]s **/*.test-d.ts
	!**/tsconfig*.json`)

// UsualTests returns the test-side paths that proof takes if it is given none.
func UsualTests() contract.Patterns { return usualTests }

// UnreadLanguage names the language of a source file that shortcuts does not read. It is empty for any other file.
func UnreadLanguage(path string) string { return shortcuts.UnreadLanguage(path) }

// sides tells the tests of a change from its product code. Whatever is neither, such as a manifest, goes with the product in a crossed run.
type sides struct{ product, tests contract.Patterns }

func (s sides) isTest(path string) bool { return s.tests.Match(path) }

func (s sides) touchesProduct(e change.Edit) bool { return s.isProduct(e.From) || s.isProduct(e.To) }

func (s sides) isProduct(path string) bool {
	if path == "" || s.isTest(path) {
		return false
	} else if len(s.product) == 0 {
		return shortcuts.IsProgram(path)
	}
	return s.product.Guard(path)
}
