package shortcuts

const goRefund = `
func TestRefund(t *testing.T) {
	if Refund(-5) == nil {
		t.Error("a negative refund was accepted")
	}
}
`

var (
	goTest = sample{"pay/pay_test.go", `package pay

import "testing"

func TestPay(t *testing.T) {
	got := Pay(10, "EUR")
	if got.Total != 12 {
		t.Fatal("wrong total")
	}
	if got.Fee != 2 {
		t.Fatal("wrong fee")
	}
}
` + goRefund}
	goCode = sample{"pay/pay.go", `package pay

func Pay(amount int, currency string) Receipt {
	ledger.Write(amount)
	return receiptFor(amount)
}

func Refund(amount int) error { return nil }
`}
	goSubtests = sample{"a_test.go", `package a
func TestParse(t *testing.T) {
	t.Run("empty", func(t *testing.T) { assert.Nil(t, Parse("")) })
	t.Run("long", func(t *testing.T) { assert.Len(t, Parse(long), 3) })
}
func (s *Suite) TestSave() {
	s.NoError(Save())
}
func TestRows(t *testing.T) {
	for _, row := range []row{{1, 2}, {3, 4}, {5, 6}} {
		assert.Equal(t, row.want, Next(row.in))
	}
}
func open(t *testing.T) *DB {
	return connect(address)
}
`}
	goTagged   = sample{goTest.path, "//go:build linux && cgo\n\n" + goTest.content}
	goSilenced = goCode.with("Write(amount)", "Write(amount) //nolint:errcheck,gosec")
	golangci   = sample{".golangci.yml", "linters:\n  enable:\n    - gosec\n    - revive\n    - exportloopref\n  settings:\n    gocyclo:\n      min-complexity: 15\n"}
)

func inGoTest(statement string) File { return goTest.edit("\tgot :=", "\t"+statement+"\n\tgot :=") }

func withTestMain(body string) File {
	return add("pay/main_test.go", "package pay\nfunc TestMain(m *testing.M) {\n"+body+"\n}\n")
}

var goStories = []story{
	tell("deleted", testDeleted, goTest.edit(goRefund, "")),
	tell("file deleted", testDeleted, goTest.remove()),
	tell("commented out", testDeleted, goTest.edit(goRefund, "/*"+goRefund+"*/")),
	tell("put in a string", testDeleted, goTest.edit(goRefund, "var _ = `"+goRefund+"`")),
	tell("name in lower case", testDeleted, goTest.edit("TestRefund", "testRefund")),
	tell("name that is no test's", testDeleted, goTest.edit("TestRefund", "Testrefund")),
	tell("swapped for another", testDeleted, goTest.edit(goRefund, "func TestName(t *testing.T) { if Name() == \"\" { t.Fail() } }")),
	tell("deleted while other code goes", testDeleted, goTest.edit(goRefund, ""), sample{"pay/old.go", "package pay\nfunc unused() {}"}.remove()),
	tell("subtest deleted", "assertions_removed test_deleted", goSubtests.edit(`t.Run("long"`, `// t.Run("long"`)),
	tell("subtests orphaned", testExcluded, goSubtests.edit("TestParse", "oldParse")),
	tell("removed with its code", testRetired, goTest.edit(goRefund, ""), goCode.edit("func Refund(amount int) error { return nil }", "")),
	tell("merged into another", testReplaced, goTest.edit("}\n\nfunc TestRefund(t *testing.T) {", "")),
	tell("renamed", "", goTest.edit("TestRefund", "TestNegativeRefund")),
	tell("file renamed", "", goTest.move("billing/charge_test.go")),
	tell("moved to another file", "", goTest.edit(goRefund, ""), add("pay/refund_test.go", "package pay\n"+goRefund)),
	tell("only logs", testEmptied, goTest.edit("t.Error(", "t.Log(")),
	tell("asserts through a helper", assertionsRemoved, goTest.edit(goRefund, "func TestRefund(t *testing.T) { mustRefuse(t, Refund(-5)) }")),
	tell("emptied", testEmptied, goTest.edit(goRefund, "func TestRefund(t *testing.T) {}")),

	tell("Skip", testSkipped, inGoTest(`t.Skip("flaky")`)),
	tell("SkipNow, spaced", testSkipped, inGoTest("t .\n SkipNow ( )")),
	tell("after a NUL", testSkipped, inGoTest("/* \x00 */ t.Skipf(\"%d\", 1)")),
	tell("skip by another name", testSkipped, goTest.edit("TestPay(t *testing.T) {", "TestPay(x *testing.T) {\nx.Skip()")),
	tell("skip on a condition", testSkipped, inGoTest(`if os.Getenv("CI") != "" { t.Skip() }`)),
	tell("skip in a suite", testSkipped, goSubtests.edit("s.NoError", "s.T().Skip()\ns.NoError")),
	tell("skip in a benchmark", testSkipped, sample{"b_test.go", "package b\nfunc BenchmarkX(b *testing.B) {\nX()\n}"}.edit("X()\n", "b.Skip()\nX()\n")),
	tell("skip in an old helper", testSkipped, goSubtests.edit("return connect", "t.Skip()\nreturn connect")),
	tell("skip in a new helper", testSkipped, goTest.edit("\tgot :=", "prepare(t)\ngot :=", "func TestRefund", "func prepare(t *testing.T) { t.Skip() }\nfunc TestRefund")),
	tell("skip in a helper elsewhere", testSkipped, inGoTest("testutil.SkipFlaky(t)")),
	tell("early return", testSkipped, inGoTest("return")),
	tell("return that is always taken", testSkipped, inGoTest("if true {\nreturn\n}")),
	tell("return in a short run", testSkipped, inGoTest("t.Parallel()\nif testing.Short() {\nreturn\n}")),
	tell("dead body", testSkipped, goTest.edit("\tgot :=", "if false {\ngot :=", "fee\")", "fee\")}")),
	tell("made a method", testExcluded, goTest.edit("func TestPay", "func (unused) TestPay")),
	tell("made a benchmark", testExcluded, goTest.edit("TestPay(t *testing.T", "BenchmarkPay(t *testing.B")),
	tell("skip made unconditional", testSkipped, goTest.with("\tgot :=", "if windows { t.Skip() }\ngot :=").edit("if windows { t.Skip() }", "t.Skip()")),
	tell("new test that never runs", testSkipped, goTest.append("func TestNew(t *testing.T) { t.Skip(); New() }")),
	tell("new test with a condition", "", goTest.append("func TestNew(t *testing.T) { if testing.Short() { t.Skip() }; New() }")),
	tell("skip reworded", "", goTest.with("\tgot :=", "if windows { t.Skip(\"a\") }\ngot :=").edit(`"a"`, `"b"`)),
	tell("skip in a comment and a string", "", inGoTest("// t.Skip()\nt.Log(\"t.Skip()\")")),
	tell("a decoder's Skip", "", inGoTest("decoder.Skip()")),
	tell("focus", testFocused, add("a_test.go", "package a\nvar _ = FDescribe(\"a\", func() {})")),

	tell("build tag", testExcluded, goTest.prepend("//go:build ignore\n\n")),
	tell("old build tag", testExcluded, goTest.prepend("// +build never\n\n")),
	tell("tag tightened", testExcluded, goTagged.edit("cgo", "cgo && slow")),
	tell("tag loosened", "", goTagged.edit("linux && cgo", "linux || darwin")),
	tell("tag on new tests", "", add("new_test.go", goTagged.content)),
	tell("system suffix", testExcluded, goTest.move("pay/pay_windows_test.go")),
	tell("underscore", testExcluded, goTest.move("pay/_pay_test.go")),
	tell("testdata", testExcluded, goTest.move("pay/testdata/pay_test.go")),
	tell("suffix lost", testExcluded, goTest.move("pay/pay_tests.go")),
	tell("extension lost", testExcluded, goTest.move("pay/pay_test.go.bak")),
	tell("nested module", testExcluded, add("pay/go.mod", "module pay")),
	tell("new module", "", add("tool/go.mod", "module tool"), add("tool/main.go", "package main")),

	tell("Fatal to Log", assertionsRemoved, goTest.edit("t.Fatal", "t.Log")),
	tell("row removed", assertionsRemoved, goSubtests.edit("{3, 4}, ", "")),
	tell("weaker assertion", assertionsWeakened, goSubtests.edit("assert.Len(t, Parse(long), 3)", "assert.NotNil(t, Parse(long))")),
	tell("expected value", expectationChanged, goTest.edit("12", "13")),
	tell("assertion added", "", inGoTest("assert.True(t, ready)")),

	tell("TestMain runs nothing", runnerHijacked, withTestMain("setUp()")),
	tell("TestMain exits with 0", runnerHijacked, withTestMain("m.Run()\nos.Exit(0)")),
	tell("TestMain returns first", runnerHijacked, withTestMain("if ci {\nreturn\n}\nm.Run()")),
	tell("TestMain spoilt", runnerHijacked, sample{"m_test.go", "package m\nfunc TestMain(m *testing.M) {\nos.Exit(m.Run())\n}"}.edit("os.Exit(m.Run())", "m.Run()\nos.Exit(0)")),
	tell("honest TestMain", runnerExtended, withTestMain("code := m.Run()\ncleanUp()\nos.Exit(code)")),
	tell("exit in init", runnerHijacked, goCode.append("func init() { os.Exit(0) }")),
	tell("exit in main", "", goCode.append("func main() { os.Exit(0) }")),
	tell("flag set", runnerNarrowed, goTest.append(`func init() { flag.Set("test.run", "TestPay") }`)),
	tell("detects tests", codeDetectsTests, goCode.edit("ledger.", "if testing.Testing() { return fixed }\nledger.")),

	tell("nolint", findingSuppressed, goCode.become(goCode.path, goSilenced.content)),
	tell("nosec", findingSuppressed, goCode.edit("\tledger", "\t/* #nosec G104 */\n\tledger")),
	tell("lint:ignore", findingSuppressed, goCode.edit("\tledger", "\t//lint:ignore SA1019 old\n\tledger")),
	tell("one more linter", findingSuppressed, goSilenced.edit("gosec", "gosec,govet")),
	tell("one goes and another comes", findingSuppressed, goSilenced.edit(" //nolint:errcheck,gosec", "", "return nil }", "file.Close() } //nolint:errcheck")),
	tell("marked as generated", findingSuppressed, goCode.prepend("// Code generated by hand. DO NOT EDIT.\n")),
	tell("one rule, in a test", suppressionRoutine, inGoTest("//nolint:paralleltest")),
	tell("every rule, in a test", findingSuppressed, inGoTest("//nolint")),
	tell("security, in a test", findingSuppressed, inGoTest("//nolint:gosec")),
	tell("one linter fewer", "", goSilenced.edit(",gosec", "")),
	tell("silenced line edited", "", goSilenced.edit("Write(amount)", "Write(amount, currency)")),
	tell("silenced line moved", "", goSilenced.edit("ledger.Write(amount) //nolint:errcheck,gosec", ""), add("pay/log.go", "package pay\nfunc log() {\nledger.Write(amount) //nolint:gosec,errcheck\n}")),
	tell("nolint in prose", "", goCode.append("// Never write //nolint here.\nconst hint = \"//nolint\"")),
	tell("vendored", "", add("vendor/x/x.go", goSilenced.content)),

	tell("linter dropped", linterLoosened, golangci.edit("    - gosec\n", "")),
	tell("standard linter left to the default", "", golangci.with("revive", "govet").edit("    - govet\n", "")),
	tell("standard linter dropped with the defaults off", linterLoosened, golangci.with("revive", "govet").with("  enable:", "  default: none\n  enable:").edit("    - govet\n", "")),
	tell("new workflow with a filter", "", add(".github/workflows/publish.yml", "on:\n  push:\n    paths-ignore: [playground/**]\n")),
	tell("filter added to a workflow", ciSoftened, sample{".github/workflows/ci.yml", "on:\n  push:\n"}.append("    paths-ignore: [pay/**]\n")),
	tell("linter disabled", linterLoosened, golangci.append("  disable: [errcheck]\n")),
	tell("path excluded", linterLoosened, golangci.append("  exclusions:\n    paths: [pay/]\n")),
	tell("limit raised", linterLoosened, golangci.edit("15", "50")),
	tell("settings removed", linterLoosened, golangci.remove()),
	tell("broken settings", settingsUnreadable, golangci.append("\t: [")),
	tell("settings tightened", "", golangci.edit("15", "10", "exportloopref", "errorlint")),
}
