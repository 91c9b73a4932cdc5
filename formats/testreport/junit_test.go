package testreport

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestJUnitDocuments(t *testing.T) {
	for name, c := range map[string]struct{ report, want string }{
		"no case":            {`<testsuites tests="7"/>`, ""},
		"totals that lie":    {`<testsuite name="s" tests="0" failures="0"><testcase name="a"><error/></testcase></testsuite>`, "s.a failed"},
		"nested suites":      {`<testsuites><testsuite name="o"><testsuite name="i"><testcase name="a"/></testsuite><testcase name="b"/></testsuite></testsuites>`, "i.a passed; o.b passed"},
		"no suite":           {`<testsuites name="all"><testcase name="a"/></testsuites>`, "a passed"},
		"unknown wrapper":    {`<testsuite name="s"><group><testcase name="a"><failure/></testcase></group></testsuite>`, "s.a failed"},
		"namespace":          {`<j:testsuite xmlns:j="urn:x" name="s"><j:testcase name="a"><j:failure/></j:testcase></j:testsuite>`, "s.a failed"},
		"two in one file":    {`<testsuite name="s"><testcase name="a"/></testsuite><?xml version="1.0" encoding="ISO-8859-1"?><testsuite name="t"><testcase name="b"><failure/></testcase></testsuite>`, "s.a passed; t.b failed"},
		"Latin-1":            {"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite name='caf\xe9'><testcase name='a'/></testsuite>", "café.a passed"},
		"XML 1.1":            {`<?xml version="1.1"?><testsuite name="s"><testcase name="a"/></testsuite>`, "s.a passed"},
		"error of a suite":   {`<testsuite name="s"><testcase name="a"/><error message="browser died"/></testsuite>`, "s.a passed; s broken"},
		"failed with none":   {`<testsuites errors="1"><testsuite name="s" errors="1"/></testsuites>`, "s broken"},
		"counted, not shown": {`<testsuites failures="1"><testsuite name="s" failures="1"><testcase name="a"/></testsuite></testsuites>`, "s.a passed; s broken"},
		"counted at the top": {`<testsuites errors="1"><testsuite name="s"><testcase name="a"/></testsuite></testsuites>`, "s.a passed; (unnamed) broken"},
		"one more counted":   {`<testsuite name="s" failures="2"><testcase name="a"><failure/></testcase></testsuite>`, "s.a failed; s failed"},
		"a retry counted":    {`<testsuite name="s" failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>`, "s.a flaky"},
		"pytest's rerun":     {`<testsuite name="pytest"><testcase name="a"/><testcase name="a"><failure/></testcase></testsuite>`, "pytest.a failed"},
		"quotes in text":     {`<testsuite name="s"><testcase name="a"><![CDATA[<a ` + strings.Repeat(`b="c" `, 2000) + `]]>` + strings.Repeat(`"d"`, 2000) + `</testcase></testsuite>`, "s.a passed"},
		"binary in a print":  {"<testsuite name='s'><testcase name='a'><system-out>\x00\x1b\xff\uFFFF&#0;&#x1B;&#xFFFE;&nbsp;</system-out></testcase></testsuite>", "s.a passed"},
	} {
		if got := summary(mustRead(t, c.report)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestJUnitCases(t *testing.T) {
	for _, c := range []struct{ cases, want string }{
		{`<testcase classname="c" name="a"/>`, "c.a passed"},
		{`<testcase classname="" name="a"/>`, "s.a passed"},
		{`<testcase name="a"><skipped/><failure/><error/></testcase>`, "s.a failed"},
		{`<testcase name="a"><failure/><skipped/></testcase>`, "s.a failed"},
		{`<testcase name="a" status="passed"><failure/></testcase>`, "s.a failed"},
		{`<testcase name="a" status="fail"/>`, "s.a failed"},
		{`<testcase name="a" status="disabled"/><testcase name="b" status="notrun"/>`, "s.a skipped; s.b skipped"},
		{`<testcase name="a" status="run" result="skipped"/><testcase name="b" status="run"/>`, "s.a skipped; s.b passed"},
		{`<testcase name="a"><skipped type="todo"/><failure/></testcase>`, "s.a skipped"},
		{`<testcase name="a"><flakyFailure/></testcase><testcase name="b"><flakyError/></testcase>`, "s.a flaky; s.b flaky"},
		{`<testcase name="a"><failure/><rerunFailure/><rerunError/></testcase>`, "s.a failed"},
		{`<testcase name="a"><failure/></testcase><testcase name="a"/><testcase name="a"/>`, "s.a failed; s.a passed; s.a passed"},

		// Cases that runners invent.
		{`<testcase classname="p" name="[build failed]"><error/></testcase>`, "p broken"},
		{`<testcase classname="p" name="[setup failed]"><error/></testcase>`, "p broken"},
		{`<testcase classname="p" name="Failure"><error message="Runtime error"/></testcase>`, "p broken"},
		{`<testcase name="TestA"><error message="No test result found"/></testcase>`, "s.TestA broken"},
		{`<testcase classname="" name="TestMain"><failure/></testcase>`, "s broken"},
		{`<testcase name="TestA"><failure>=== RUN   TestA&#xA;</failure></testcase>`, "s.TestA broken"},
		{"<testcase name='TestA'><failure>--- FAIL: TestA\npanic: nil map\n\ngoroutine 7 [running]:</failure></testcase>", "s.TestA broken"},
		{`<testcase classname="Test suite failed to run" name="a.js"><error/></testcase>`, "Test suite failed to run.a.js broken"},
		{`<testcase classname="a.js" name="own template"><error> ● Test suite failed to run</error></testcase>`, "a.js.own template broken"},
		{`<testcase classname="a.test.ts" name="a.test.ts"><failure/></testcase>`, "a.test.ts.a.test.ts broken"},
		{`<testcase classname="test" name="/w/a.mjs"><failure/></testcase>`, "test./w/a.mjs broken"},
		{`<testcase name="db &gt; reads"><skipped/></testcase><testcase name="db"><failure/></testcase>`, "s.db > reads skipped; s.db broken"},
		{`<testcase name='"before all" hook'><failure/></testcase>`, `s."before all" hook broken`},
		{`<testcase classname="" name="test_a"><error message="collection failure"/></testcase>`, "s.test_a broken"},
		{`<testcase time="0.000"/>`, "s broken"},
		{`<testcase name="initializationError"><error/></testcase>`, "s.initializationError broken"},
		{`<testcase name="a"><failure type="test timeout"/></testcase>`, "s.a broken"},
		{`<testcase name="a" status="notrun"><skipped message="Unable to find executable"/></testcase>`, "s.a broken"},
		{`<testcase classname="" name="(unhandled error)"><failure/></testcase>`, "s.(unhandled error) broken"},
		{`<testcase classname="" name="setUpClass (pay.Cart)"><error/></testcase>`, "s.setUpClass (pay.Cart) broken"},

		// Ordinary failures that look like them.
		{`<testcase name="test_setUpClass_runs_once"><failure/></testcase>`, "s.test_setUpClass_runs_once failed"},
		{"<testcase name='TestA'><failure>=== RUN   TestA\n    a_test.go:3: panic: expected\n--- FAIL: TestA</failure></testcase>", "s.TestA failed"},
		{`<testcase name="a"><failure>thread 'a' panicked at src/lib.rs:3:5</failure></testcase>`, "s.a failed"},
		{`<testcase classname="loader" name="index.js"><failure/></testcase>`, "loader.index.js failed"},
		{`<testcase name="TestMain"/>`, "s.TestMain passed"},
	} {
		if got := summary(mustRead(t, `<testsuite name="s">`+c.cases+`</testsuite>`)); got != c.want {
			t.Errorf("%s\ngot %q, want %q", c.cases, got, c.want)
		}
	}
}

func TestJUnitDetails(t *testing.T) {
	got := mustRead(t, `<testsuite name="cart">
		<testcase classname="Cart" name="adds" file="cart_test.py" line="12">
			<failure message="1 != 2">&#27;[31mAssertionError: 1 != 2&#27;[0m</failure><error message="in teardown"/>
		</testcase>
		<testcase classname="cart sums" name="cart sums">
			<failure message="wrong sum"><![CDATA[a < b`+strings.Repeat("\n\tat f", 90)+`]]></failure>
		</testcase>
		<testcase classname="is empty" name="cart is empty"><skipped message="later"/></testcase>
		<testcase classname="test_tax" name="test_tax"/>
	</testsuite>`)
	want := []Test{
		{ID: "Cart.adds", Place: &Place{Suite: "Cart", Group: "cart cart_test.py", Path: "cart_test.py"}, Outcome: Failed, Message: "AssertionError: 1 != 2", Line: 12},
		{ID: "cart sums.cart sums", Place: &Place{Suite: "cart", Group: "cart"}, Outcome: Failed, Message: "wrong sum\na < b" + strings.Repeat("\nat f", 5)},
		{ID: "is empty.cart is empty", Place: &Place{Suite: "cart", Group: "cart"}, Outcome: Skipped},
		{ID: "test_tax.test_tax", Place: &Place{Suite: "test_tax", Group: "cart"}, Outcome: Passed},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
