package testreport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func trx(results, summary string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010">
  <Results>` + results + `</Results>
  <TestDefinitions>
    <UnitTest id="1" storage="C:\w\bin\net8.0\Shop.Tests.dll"><TestMethod className="Shop.Cart" name="Adds"/></UnitTest>
    <UnitTest id="2"><TestMethod className="Shop.Old, Shop, Version=1.0.0.0, Culture=neutral" name="Adds"/></UnitTest>
  </TestDefinitions>` + summary + "\n</TestRun>\n"
}

func trxCase(id, name, outcome, body string) string {
	return fmt.Sprintf(`<UnitTestResult testId=%q testName=%q outcome=%q>%s</UnitTestResult>`, id, name, outcome, body)
}

var accentedTRX = trx(trxCase("1", "Brûle", "Failed",
	"<Output><StdOut>noise</StdOut><ErrorInfo><Message>trop\ncuit</Message><StackTrace>  at Shop.Cart.Brûle() in /w/Cart.cs:line 7</StackTrace></ErrorInfo></Output>"), "")

func TestTRX(t *testing.T) {
	passed, failed := trxCase("1", "Adds", "Passed", ""), trxCase("1", "Adds", "Failed", "")
	ended := func(outcome, said string) string {
		return `<ResultSummary outcome="` + outcome + `"><RunInfos><RunInfo outcome="Error"><Text>` + said + `</Text></RunInfo></RunInfos></ResultSummary>`
	}
	for name, c := range map[string]struct{ results, summary, want string }{
		"a name without its class": {passed, `<ResultSummary outcome="Completed"/>`, "Shop.Cart.Adds passed"},
		"a name with its class":    {trxCase("1", "Shop.Cart.Adds(n: 1)", "passed", ""), "", "Shop.Cart.Adds(n: 1) passed"},
		"a class with an assembly": {trxCase("2", "Adds", "NotExecuted", ""), "", "Shop.Old.Adds skipped"},
		"no definition":            {trxCase("3", "Adds", "Inconclusive", ""), "", "Adds skipped"},
		"rows":                     {trxCase("1", "Adds", "Passed", "<InnerResults>"+trxCase("9", "Adds (1)", "Timeout", "")+"</InnerResults>"), "", "Shop.Cart.Adds (1) failed; Shop.Cart.Adds passed"},
		"no outcome":               {`<UnitTestResult testId="1" testName="Adds"/>`, "", "Shop.Cart.Adds failed"},
		"aborted":                  {trxCase("1", "Adds", "Aborted", ""), ended("Error", "crashed"), "Shop.Cart.Adds broken"},
		"the host crashed":         {passed, ended("Failed", "Test host process crashed"), "Shop.Cart.Adds passed; (unnamed) broken"},
		"and a test had failed":    {failed, ended("Failed", "Test host process crashed"), "Shop.Cart.Adds failed; (unnamed) broken"},
		"xUnit repeats a failure":  {failed, ended("Failed", "[xUnit.net 00:00:00.39] Shop.Cart.Adds [FAIL]"), "Shop.Cart.Adds failed"},
		"only the counters know":   {passed, `<ResultSummary outcome="Completed"><Counters failed="1"/></ResultSummary>`, "Shop.Cart.Adds passed; (unnamed) broken"},
	} {
		if got := summary(mustRead(t, trx(c.results, c.summary))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	want := Test{ID: "Shop.Cart.Brûle", Place: &Place{Suite: "Shop.Cart", Group: "net8.0/shop.tests.dll"}, Outcome: Failed, Message: "trop\ncuit\nat Shop.Cart.Brûle() in /w/Cart.cs:line 7"}
	if got := mustRead(t, accentedTRX)[0]; !cmp.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
}

const accentedCTRF = `{"results": {"tests": [
  {"name": "brûle", "suite": ["a.ts", "Crème"], "status": "failed", "message": "trop cuit", "trace": "at a.ts:7", "filePath": "a.ts", "line": 7, "browser": "firefox"}
]}}
`

func TestCTRF(t *testing.T) {
	for results, want := range map[string]string{
		`"tests": []`: "",
		`"tests": [{"name": "a", "suite": "s", "status": "PASSED"}, {"name": "b", "suite": null, "status": "pending"}]`: "s.a passed; b skipped",
		`"tests": [{"name": "a", "status": "other"}, {"name": "b"}]`:                                                    "a failed; b failed",
		`"tests": [{"name": "a", "status": "passed", "retryAttempts": [{"status": "failed"}]}]`:                         "a flaky",
		`"tests": [{"name": "Action", "status": "passed"}], "summary": {"failed": 1}`:                                   "Action passed; (unnamed) broken",
		`"tests": [{"name": "Test suite failed to run", "suite": "a.ts", "status": "failed"}]`:                          "a.ts.Test suite failed to run broken",
	} {
		if got := summary(mustRead(t, `{"results": {`+results+`}}`)); got != want {
			t.Errorf("%s: got %q, want %q", results, got, want)
		}
	}
	want := Test{ID: "a.ts > Crème.brûle", Place: &Place{Suite: "a.ts > Crème", Group: "a.ts", Host: "firefox", Path: "a.ts"}, Outcome: Failed, Message: "trop cuit\nat a.ts:7", Line: 7}
	if got := mustRead(t, accentedCTRF)[0]; !cmp.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
	if got := summary(mustRead(t, events("pass p TestA", "pass p")+`{"results": {}}`+"\n")); !strings.HasPrefix(got, "p.TestA passed") {
		t.Errorf("events beside other JSON: got %q", got)
	}
}
