package testreport

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"exitcheck/formats/internal/stream"
	"exitcheck/text/lazy"
)

var (
	trxRoot = lazy.Regexp(`(?s)^(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(\[.*?\]\s*)?>)*<(\w+:)?TestRun[\s/>]`)
	// MSTest used to write a class with its assembly, as in "Shop.CartTest, Shop, Version=1.0.0.0".
	trxAssembly = lazy.Regexp(`, [^,]+, Version=.*$`)
)

// A trxRun is one run of dotnet test. Its results, their classes and its summary come in any order.
type trxRun struct {
	*stream.XML
	found   *results
	pending []trxResult
	classes map[string]trxClass // by test id

	failed bool   // by the summary's word
	cause  string // the first error that is about no single test
}

type trxResult struct{ testID, name, outcome, message string }

type trxClass struct{ name, assembly string }

func readTRX(text *stream.Text, found *results) error {
	x := text.XML("TRX report")
	return x.Roots(func(root *stream.Element) error {
		if root.Name != "TestRun" {
			return fmt.Errorf("not a TRX report: the root element is <%.40s>, not <TestRun>", root.Name)
		}
		run := trxRun{XML: x, found: found, classes: map[string]trxClass{}}
		x.Check = func() error { return found.checkLimits(max(len(run.pending), len(run.classes))) }
		if err := x.Children(nil, run.member); err != nil {
			return err
		}
		return run.finish()
	})
}

// member looks for results at any depth, so that an unknown wrapper hides none.
func (r *trxRun) member(element *stream.Element) error {
	switch name := element.Name; {
	case isTRXResult(name):
		return r.result(element, "")
	case name == "UnitTest":
		return r.definition(element)
	case name == "ResultSummary":
		outcome := trxOutcome(element)
		r.failed = r.failed || outcome != "completed" && outcome != "passed" && outcome != "warning" && outcome != "inconclusive" && outcome != "notexecuted"
	case name == "Counters":
		r.failed = r.failed || number(element, "failed")+number(element, "error")+number(element, "timeout")+number(element, "aborted") > 0
	case name == "RunInfo" && trxOutcome(element) == "error":
		said, err := r.Content()
		// xUnit repeats each failed test here.
		if r.cause == "" && !strings.HasSuffix(said, "[FAIL]") {
			r.cause = excerpt(said)
		}
		return err
	}
	return r.Children(nil, r.member)
}

func isTRXResult(name string) bool {
	return strings.HasSuffix(name, "TestResult") || name == "TestResultAggregation"
}

// trxOutcome knows that the format leaves out the outcome Error.
func trxOutcome(element *stream.Element) string {
	return cmp.Or(strings.ToLower(element.Attribute("outcome")), "error")
}

// result reads a test and the rows within it, which are of the same class.
func (r *trxRun) result(element *stream.Element, outerID string) error {
	result := trxResult{testID: element.Attribute("testId"), name: element.Attribute("testName"), outcome: trxOutcome(element)}
	rowsID := result.testID
	if element.Name == "TestResultAggregation" {
		rowsID = "" // it lists tests of any class
	}
	result.testID = cmp.Or(outerID, result.testID)
	var failure testcase
	var onChild func(*stream.Element) error
	onChild = func(child *stream.Element) (err error) {
		switch name := child.Name; {
		case isTRXResult(name):
			return r.result(child, rowsID)
		case name == "Message" && failure.summary == "":
			failure.summary, err = r.Content()
			return err
		case name == "StackTrace":
			return r.Children(failure.detail.write, r.Skip)
		}
		return r.Children(nil, onChild)
	}
	err := r.Children(nil, onChild)
	result.message = failure.message()
	r.pending = append(r.pending, result)
	r.found.kept += len(result.testID) + len(result.name) + len(result.outcome) + len(result.message)
	return err
}

func (r *trxRun) definition(element *stream.Element) error {
	id := element.Attribute("id")
	// The folder names the framework, for each of which the same tests may run.
	folder, file := path.Split(strings.ToLower(strings.ReplaceAll(element.Attribute("storage"), `\`, "/")))
	assembly := path.Join(path.Base(folder), file)
	return r.Children(nil, func(child *stream.Element) error {
		if child.Name == "TestMethod" {
			class := trxClass{trxAssembly.ReplaceAllString(child.Attribute("className"), ""), strings.TrimPrefix(assembly, ".")}
			if len(class.name)+len(class.assembly) > maxSuite {
				return errLongSuite
			}
			r.classes[id] = class
			r.found.kept += len(id) + len(class.name) + len(class.assembly)
		}
		return r.Skip(child)
	})
}

// finish gives each result its class, and adds an entry for a failure of the run that no test accounts for.
func (r *trxRun) finish() error {
	anyFailed, anyBroken := false, false
	for _, result := range r.pending {
		test := result.test(r.classes[result.testID])
		anyFailed, anyBroken = anyFailed || test.Outcome == Failed, anyBroken || test.Broken
		r.found.add(test)
		if err := r.found.checkLimits(0); err != nil {
			return err
		}
	}
	if r.failed && !anyBroken && (!anyFailed || r.cause != "") {
		r.found.add(failedRun(r.cause))
	}
	return nil
}

func (r trxResult) test(class trxClass) Test {
	// xUnit starts a test's name with its class, and the others do not.
	test := Test{ID: joinID(class.name, strings.TrimPrefix(r.name, class.name+".")), Place: &Place{Suite: class.name, Group: class.assembly}}
	switch r.outcome {
	case "passed", "passedbutrunaborted", "completed", "warning":
		test.Outcome = Passed
	case "notexecuted", "inconclusive", "pending":
		test.Outcome = Skipped
	default:
		test.Outcome, test.Message = Failed, cmp.Or(r.message, excerpt("the outcome is "+r.outcome))
		test.Broken = r.outcome == "aborted" || r.outcome == "disconnected" || r.outcome == "inprogress"
	}
	return test
}
