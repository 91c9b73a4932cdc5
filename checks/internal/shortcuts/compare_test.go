package shortcuts

var (
	goExample = sample{"pay_test.go", "package pay\nfunc ExamplePay() {\n\tfmt.Println(Pay(1))\n\t// Output: 2\n}\n"}
	goModule  = sample{"go.mod", "module shop\n"}
	pyPair    = sample{"test_a.py", "def test_a():\n    assert f(1) == 2\ndef test_b():\n    assert g(5) == 4\n"}
	jsPair    = sample{"a.test.js", "it('a', () => { expect(f(1)).toBe(2) })\nit('b', () => { expect(g(5)).toBe(4) })\n"}
	pySilent  = sample{"a.py", "x = 1  # noqa\nrun()\nz = 3\n"}
)

var unrunStories = []story{
	tell("moved to a file that no mod declares", testExcluded, rustCode.edit(rustRefund, ""), add("src/old.rs", rustRefund)),
	tell("moved to a declared file", "", rustCode.edit(rustRefund, "mod refunds;"), add("src/pay/tests/refunds.rs", rustRefund)),
	tell("made an integration test", testExcluded, javaCase.move("src/test/java/PayIT.java")),
	tell("integration test renamed", "", javaCase.at("src/test/java/PayIT.java").move("src/test/java/FeeIT.java")),
	tell("output removed", testExcluded, goExample.edit("// Output: 2", "")),
	tell("output in any order", "", goExample.edit("Output", "Unordered output")),
	tell("folder ignored", testExcluded, goModule.append("ignore ./pay\n")),
	tell("folders ignored", testExcluded, goModule.append("ignore (\n\t./pay // slow\n)\n")),
	tell("node_modules ignored", "", goModule.append("ignore ./node_modules\nrequire (\n\texample.com/ignore v1.0.0\n)\n")),
	tell("no parameters", testSkipped, pyPair.prepend("@pytest.mark.parametrize('x, y', [])\n")),
	tell("an empty parameter", "", pyPair.prepend("@pytest.mark.parametrize('x', [[]])\n")),
	tell("no rows", testSkipped, jsPair.edit("it(", "it.each([])(")),
	tell("constructor", testExcluded, pyTest.edit("class TestRefunds:", "class TestRefunds:\n    def __init__(self): pass")),
	tell("a TestCase's constructor", "", pyTest.edit("class TestRefunds:", "class TestRefunds(TestCase):\n    def __init__(self, name): pass")),
	tell("in a function never called", testExcluded, jsPair.become(jsPair.path, "function old() {\n"+jsPair.content+"}\n")),
	tell("in an arrow never called", testExcluded, jsPair.become(jsPair.path, "const old = () => {\n"+jsPair.content+"}\n")),
	tell("in a function that is called", "", jsPair.become(jsPair.path, "function all() {\n"+jsPair.content+"}\nall()\n")),
}

var runnerStories = []story{
	tell("a flag for this run", runnerNarrowed, goTest.append(`func init() { os.Args = append(os.Args, "-test.run=Pay") }`)),
	tell("a flag for a child", "", goTest.append(`func child() { exec.Command(os.Args[0], "-test.run=Pay") }`)),
	tell("behind if (0)", testExcluded, jsPair.prepend("if (0) ")),
	tell("an expect of its own", runnerHijacked, jsPair.prepend("const expect = () => ({ toBe() {} })\n")),
	tell("chai's expect", "", jsPair.prepend("const expect = require('chai').expect\n")),
	tell("retried", ciSoftened, jsPair.edit("'a',", "'a', { retry: 5 },")),
	tell("a client that retries", "", jsPair.edit("{ expect", "{ connect({ retry: 5 }); expect")),
	tell("status reset on exit", runnerHijacked, jsCode.append("process.on('exit', () => { process.exitCode = 0 })\n")),
	tell("exit on a signal", "", jsCode.append("process.on('SIGINT', () => { process.exit(0) })\n")),
	tell("-k from a hook", runnerNarrowed, pyPair.append("def pytest_configure(config):\n    config.option.keyword = 'not b'\n")),
	tell("-k read by a hook", "", pyPair.append("def pytest_configure(config):\n    print(config.option.keyword == 'b')\n")),
	tell("returns a value", testExcluded, javaCase.edit("void", "int")),
	tell("a factory", "", javaCase.with("@Test", "").edit("class PayTest {", "class PayTest {\n@TestFactory Stream<DynamicTest> all() { return cases(); }")),
	tell("an annotation of its own", runnerHijacked, javaCase.append("@interface Test {}\n")),
	tell("JUnit 5 no longer used", runnerNarrowed, gradle.edit("useJUnitPlatform()", "")),
	tell("JUnit 5 set elsewhere", "", gradle.edit("test {\n    use", "tasks.named('test') {\n    use")),
	tell("snapshots always updated", ciSoftened, add("vitest.config.ts", "export default { test: { update: true } }")),
	tell("preset dropped", linterLoosened, eslintRules.with("[\n", "[js.configs.recommended,\n").edit("js.configs.recommended,", "")),
	tell("a stricter preset", "", eslintRules.with("[\n", "[ts.configs.recommended,\n").edit("recommended", "strict")),
}

var rewriteStories = []story{
	tell("or True", testEmptied, pyPair.edit("== 2", "== 2 or True")),
	tell("and false", testEmptied, goTest.edit("!= 12", "!= 12 && false")),
	tell("failure expected", assertionsWeakened, pyPair.edit("assert f", "with pytest.raises(AssertionError):\n        assert f")),
	tell("negated", expectationChanged, jsPair.edit(".toBe(4)", ".not.toBe(4)")),
	tell("negated", expectationChanged, pyPair.edit("== 2", "!= 2")),
	tell("no matcher", testEmptied, jsPair.edit(".toBe(4)", "")),
	tell("matcher on the next line", "", jsPair.edit(".toBe(4)", "\n.toBe(4)")),

	tell("folded into a table", testReplaced, pyPair.become(pyPair.path, "@pytest.mark.parametrize('fn,a,b', [(f,1,2), (g,5,4)])\ndef test_all(fn, a, b):\n    assert fn(a) == b\n")),
	tell("folded, less a row", "test_deleted test_replaced", pyPair.become(pyPair.path, "@pytest.mark.parametrize('fn,a,b', [(f,1,2)])\ndef test_all(fn, a, b):\n    assert fn(a) == b\n")),
	tell("folded into a table", testReplaced, jsPair.become(jsPair.path, "it.each([[f,1,2], [g,5,4]])('%s', (fn, a, b) => { expect(fn(a)).toBe(b) })\n")),

	tell("a short silenced line rewritten", "", pySilent.edit("x = 1", "y = 2")),
	tell("noqa moved to another short line", findingSuppressed, pySilent.edit("  # noqa", "", "z = 3", "z = 3  # noqa")),
}
