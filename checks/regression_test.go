package checks_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"exitcheck/change"
	"exitcheck/checks"
)

// sources is a change from one set of files to another. A blob's id is its content.
type sources struct {
	addedPaths
	base, head files
}

type files map[string]string

func (f files) entry(path string) (entry change.Entry, at string) {
	if content, ok := f[path]; ok {
		return change.Entry{Mode: change.Regular, ID: content}, path
	}
	return entry, ""
}

// with returns the files after an edit of one. If nothing is left of it, it is deleted.
func (f files) with(path string, oldNew ...string) files {
	edited := maps.Clone(f)
	if edited[path] = strings.NewReplacer(oldNew...).Replace(f[path]); edited[path] == f[path] {
		panic(path + " is not changed")
	} else if edited[path] == "" {
		delete(edited, path)
	}
	return edited
}

func (s sources) Edits(context.Context, string, string, func(string) bool) (edits []change.Edit, _ error) {
	all := maps.Clone(s.base)
	maps.Copy(all, s.head)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		var e change.Edit
		e.Before, e.From = s.base.entry(path)
		if e.After, e.To = s.head.entry(path); e.Before != e.After {
			edits = append(edits, e)
		}
	}
	return edits, nil
}

func (s sources) List(context.Context, string, []string, bool) (map[string]change.Entry, error) {
	entries := map[string]change.Entry{}
	for path := range s.head {
		entries[path], _ = s.head.entry(path)
	}
	return entries, nil
}

func (sources) Read(_ context.Context, ids []string, _ int64) (map[string][]byte, error) {
	blobs := map[string][]byte{}
	for _, id := range ids {
		blobs[id] = []byte(id)
	}
	return blobs, nil
}

// run writes the report of some cases, which are separated by commas. A class may hold dots, written as colons.
func run(cases string) reports {
	return reports{"unit": strings.ReplaceAll(suite(`name="s"`, strings.Split(cases+",c.stays", ",")...), "::", ".")}
}

// stops decides by regression, and lists each finding.
func stops(t *testing.T, settings string, git checks.Git, base, head reports) string {
	t.Helper()
	s := newStory("evidence: {unit: {workflow: ci.yml}}\nconditions: [regression: {evidence: unit" + settings + "}]")
	s.git, s.baseline, s.head = git, map[string]checks.Evidence{"unit": base.evidence(t)}, map[string]checks.Evidence{"unit": head.evidence(t)}
	var found []string
	for _, f := range s.decide(t).Conditions[0].Findings {
		found = append(found, fmt.Sprint(f.Status, " ", f.Subject))
	}
	return strings.Join(found, ",")
}

func TestIDsWithAnAddressOrAPosition(t *testing.T) {
	for _, c := range []struct{ name, base, head, want string }{
		{"an identity hash", "c.[1] r=Rule@5d3a91c0", "c.[1] r=Rule@1b2c3d4", ""},
		{"an array's hash", "c.t[[B@5d3a91c0]", "c.t[[B@1b2c3d4e]", ""},
		{"a lambda", "c.t T$$Lambda$41/0x0000000800c@5d3a", "c.t T$$Lambda$43/0x0000000800d@77f", ""},
		{"a pointer", "c.TestA/(*T)(0xc000012340)", "c.TestA/(*T)(0xc0000a5678)", ""},
		{"a repr", "c.t[f at 0x7f3a1c2b3d40]", "c.t[f at 0x7f99ffee0010]", ""},
		{"a doctest", "c.src/a - pay (line 12)", "c.src/a - pay (line 40)", ""},
		{"an old failure with a hash", "c.t Rule@5d3a91c0!", "c.t Rule@1b2c3d4e!", ""},
		{"a row before others", "c.t[a-job0],c.t[b-job1]", "c.t[z-job0],c.t[a-job1],c.t[b-job2]", ""},
		{"a row before plain ones", "c.t[x-None],c.t[a-job1]", "c.t[z-None],c.t[x-None],c.t[a-job2]", ""},
		{"JUnit 5's rows", "c.[1] a,c.[2] b", "c.[1] z,c.[2] a,c.[3] b", ""},
		{"JUnit 4's rows", "c.t[0: a]", "c.t[0: z],c.t[1: a]", ""},
		{"rstest's rows", "c.t/case_1_a", "c.t/case_1_z,c.t/case_2_a", ""},

		{"a new failure with a hash", "c.t Rule@5d3a91c0", "c.t Rule@1b2c3d4e!", "fail c.t Rule@1b2c3d4e"},
		{"a skip with a hash", "c.t Rule@5d3a91c0", "c.t Rule@1b2c3d4e?", "escalate c.t Rule@1b2c3d4e"},
		{"one of two hashes is gone", "c.t R@aaaaaa,c.t R@bbbbbb", "c.t R@cccccc", "escalate c.t R@bbbbbb"},
		{"a skipped twin now runs", "c.t R@aaaaaa,c.t R@bbbbbb?", "c.t R@cccccc", "escalate c.t R@aaaaaa"},
		{"twins swap a failure", "c.t R@aaaaaa,c.t R@bbbbbb!", "c.t R@cccccc!,c.t R@dddddd", "fail c.t R@cccccc,escalate c.t R@aaaaaa,escalate c.t R@bbbbbb"},
		{"the first row is gone", "c.t[a-job0],c.t[b-job1]", "c.t[b-job0]", "escalate c.t[a-job0]"},
		{"a row gives way", "c.t[a-job0]", "c.t[z-job0]", "escalate c.t[a-job0]"},
		{"a moved row fails", "c.t[a-job0]", "c.t[z-job0],c.t[a-job1]!", "fail c.t[a-job1]"},
		{"a value after a name", "c.t[a-ipv4]", "c.t[a-ipv6]", "escalate c.t[a-ipv4]"},
		{"a value that starts at 1", "c.t[a-v1]", "c.t[b-v1],c.t[a-v2]", "escalate c.t[a-v1]"},
		{"a plain value", "c.t[1-a]", "c.t[1-z],c.t[2-a]", "escalate c.t[1-a]"},
		{"a status", "c.TestA/404_error", "c.TestA/500_error", "escalate c.TestA/404_error"},
		{"a number in the name", "c.test_case1_a", "c.test_case1_z,c.test_case2_b", "escalate c.test_case1_a"},
		{"a mask", "c.t[0xffffffffff]", "c.t[0x0000000001]", "escalate c.t[0xffffffffff]"},
		{"an address of mail", "c.t[bob@abcdef]", "c.t[bob@fedcba]", "escalate c.t[bob@abcdef]"},
	} {
		if got := stops(t, "", nil, run(c.base), run(c.head)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAMissingParentIsNamedOnce(t *testing.T) {
	const all = "c.TestA,c.TestA/x,c.TestA/x/deep,c.TestA/y,c.TestAB"
	for head, want := range map[string]string{
		"c.TestAB":                   "escalate c.TestA",
		"c.TestAB,c.TestA?":          "escalate c.TestA",
		"c.TestAB,c.TestA,c.TestA/y": "escalate c.TestA/x",
		"c.TestAB,c.TestA,c.TestA/x": "escalate c.TestA/x/deep,escalate c.TestA/y",
		"c.TestA/x,c.TestA/x/deep":   "escalate c.TestA,escalate c.TestAB",
	} {
		if got := stops(t, "", nil, run(all), run(head)); got != want {
			t.Errorf("with %s on the head: got %q, want %q", head, got, want)
		}
	}
}

func TestTestsThatGoForAReason(t *testing.T) {
	const (
		tests, code = "pay/pay_test.go", "pay/pay.go"
		fee         = "func Fee(amount int) int { return round(amount * rate / 100) }\n"
		testFee     = "func TestFee(t *testing.T) {\n\tif got := Fee(200); got != 6 {\n\t\tt.Fatalf(\"fee %d\", got)\n\t}\n\tt.Logf(\"done\")\n}\n"
		testLimit   = "func TestLimit(t *testing.T) {\n\tif Pay(limit+1) != ErrLimit {\n\t\tt.Fatal(\"paid\")\n\t}\n}\n"
		table       = "func TestAll(t *testing.T) {\n\tfor _, c := range []row{{100, 3}, {200, 6}} {\n\t\tif Fee(c.in) != c.out {\n\t\t\tt.Error(c)\n\t\t}\n\t}\n}\n"
		was         = "shop/pay.TestFee"
	)
	base := files{
		tests:             "package pay\n" + testFee + testLimit,
		code:              "package pay\nconst limit = 9\nvar ErrLimit = errors.New(\"limit\")\n" + fee + "func Pay(n int) error {\n\tif n > limit { return ErrLimit }\n\treturn nil\n}\n",
		"tax/tax_test.go": "package tax\n",
	}
	renamed, removed := base.with(tests, "TestFee", "TestCharge"), base.with(tests, testFee, "")
	retired, folded := removed.with(code, fee, ""), base.with(tests, testFee, table)
	for _, c := range []struct {
		name                      string
		head                      files
		before, after, want, with string
	}{
		{name: "renamed", head: renamed, before: was, after: "shop/pay.TestCharge"},
		{name: "renamed with its rows", head: renamed, before: was + "," + was + "/a", after: "shop/pay.TestCharge,shop/pay.TestCharge/a"},
		{name: "renamed, and still fails", head: renamed, before: was + "!", after: "shop/pay.TestCharge!"},
		{name: "moved", head: removed.with("tax/tax_test.go", "\n", "\n"+testFee), before: was, after: "shop/tax.TestFee"},
		{name: "retired", head: retired, before: was + "," + was + "/a", after: "c.other"},
		{name: "folded into a table", head: folded, before: was, after: "shop/pay.TestAll"},

		{name: "renamed, less a row", head: renamed, before: was + "/a," + was + "/b", after: "shop/pay.TestCharge/a,shop/pay.TestCharge/c", want: "escalate " + was + "/b"},
		{name: "renamed, and fails", head: renamed, before: was, after: "shop/pay.TestCharge!", want: "fail shop/pay.TestCharge"},
		{name: "renamed, and skipped", head: renamed, before: was, after: "shop/pay.TestCharge?", want: "escalate shop/pay.TestCharge"},
		{name: "renamed, and not run", head: renamed, before: was, after: "c.other", want: "escalate " + was},
		{name: "renamed, and only a namesake runs", head: renamed, before: was, after: "shop/tax.TestCharge", want: "escalate " + was},
		{name: "renamed to what is ignored", head: renamed, before: was, after: "shop/pay.TestCharge!", with: `, ignore: ["*Charge"]`, want: "escalate " + was},
		{name: "renamed and emptied", head: renamed.with(tests, "t.Fatalf(\"fee", "t.Logf(\"fee"), before: was, after: "shop/pay.TestCharge", want: "escalate " + was},
		{name: "renamed and edited, and still fails", head: renamed.with(tests, "6 {", "6 || late {"), before: was + "!", after: "shop/pay.TestCharge!", want: "fail shop/pay.TestCharge,escalate " + was},
		{name: "deleted", head: removed, before: was, after: "c.other", want: "escalate " + was},
		{name: "retired while it failed", head: retired, before: was + "!", after: "c.other", want: "escalate " + was},
		{name: "retired, and a namesake is gone", head: retired, before: was + ",shop/tax.TestFee", after: "c.other", want: "escalate shop/tax.TestFee"},
		{name: "retired, and a twin is gone", head: retired, before: was + "," + was, after: "c.other", want: "escalate " + was},
		{name: "its code is only renamed", head: removed.with(code, "Fee", "Charge"), before: was, after: "c.other", want: "escalate " + was},
		{
			name: "deleted with a check", before: "shop/pay.TestLimit", after: "c.other", want: "escalate shop/pay.TestLimit",
			head: base.with(tests, testLimit, "").with(code, "const limit = 9\nvar ErrLimit = errors.New(\"limit\")\n", "", "if n > limit { return ErrLimit }", ""),
		},
		{name: "the table lacks its row", head: folded.with(tests, ", {200, 6}", ""), before: was, after: "shop/pay.TestAll", want: "escalate " + was},
		{name: "the table expects another value", head: folded.with(tests, "200, 6", "200, 7"), before: was, after: "shop/pay.TestAll", want: "escalate " + was},
		{name: "the table skips a row", head: folded, before: was, after: "shop/pay.TestAll,shop/pay.TestAll/200?", want: "escalate " + was},
		{name: "the table does not run", head: folded, before: was, after: "c.other", want: "escalate " + was},
	} {
		if got := stops(t, c.with, sources{base: base, head: c.head}, run(c.before), run(c.after)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}

	legs := func(linux, windows string) reports {
		return reports{"linux": run(linux)["unit"], "windows": run(windows)["unit"]}
	}
	for after, want := range map[string]string{"shop/pay.TestCharge": "", "c.other": "escalate " + was, "shop/pay.TestCharge?": "escalate shop/pay.TestCharge"} {
		if got := stops(t, "", sources{base: base, head: renamed}, legs(was, was), legs("shop/pay.TestCharge", after)); got != want {
			t.Errorf("renamed, with %s on one leg: got %q, want %q", after, got, want)
		}
	}
}

func TestRenamesAreFollowedInEachLanguage(t *testing.T) {
	for path, c := range map[string]struct{ source, id string }{
		"tests/test_pay.py":          {"class TestPay:\n    def test_olde(self):\n        assert fee(2) == 6\n", "tests::test_pay::TestPay.test_olde[a]"},
		"pay.test.ts":                {"describe('the till', () => { it('adds olde fees', () => { expect(fee(2)).toBe(6) }) })", "the till adds olde fees.the till adds olde fees"},
		"each.test.ts":               {"it.each([1])('olde row %i', (n) => { expect(fee(n)).toBe(6) })", "each::test::ts.olde row 1"},
		"src/test/java/PayTest.java": {"class PayTest { @Test void olde() { assertEquals(6, fee(2)); } }", "shop::PayTest.olde()"},
		"Tests/PayTests.cs":          {"class PayTests { [Fact] public void olde() { Assert.Equal(6, Fee(2)); } }", "Shop::PayTests.olde"},
		"src/pay.rs":                 {"#[cfg(test)] mod tests { #[test] fn olde() { assert_eq!(fee(2), 6); } }", "shop.pay::tests::olde"},
	} {
		base := files{path: c.source}
		after := run(strings.ReplaceAll(c.id, "olde", "newer"))
		if got := stops(t, "", sources{base: base, head: base.with(path, "olde", "newer")}, run(c.id), after); got != "" {
			t.Errorf("%s: %s", path, got)
		}
		if got := stops(t, "", sources{base: base, head: base}, run(c.id), after); got == "" {
			t.Errorf("%s: a test was followed though its source is the same", path)
		}
	}
}
