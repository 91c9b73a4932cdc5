package shortcuts

const pyRefund = `
class TestRefunds:
    def test_refund(self):
        with pytest.raises(ValueError):
            refund(-5)
`

var (
	pyTest = sample{"tests/test_pay.py", `import pytest


def test_pay():
    """It's the "usual" case."""
    receipt = pay(10, "EUR")
    assert receipt.total == 12
    assert receipt.fee == 2

` + pyRefund}
	pyCode       = sample{"shop/pay.py", "def pay(amount):\n    return charge(amount)\n\ndef refund(amount):\n    pass\n"}
	pyUntyped    = sample{pyCode.path, pyCode.content + "a = x.a  # type: ignore[misc]\nb = x.b  # type: ignore[misc]\nc = x.c  # type: ignore\n"}
	pyDeprecated = pyCode.with("pass", "warn(DeprecationWarning)\n    raise ValueError")
	pyproject    = sample{"pyproject.toml", `[tool.pytest.ini_options]
addopts = "-q"
[tool.ruff.lint]
select = ["E", "S"]
ignore = ["E501"]
[tool.mypy]
strict = true
[tool.coverage.report]
fail_under = 90
`}
	setupCfg = sample{"setup.cfg", "[flake8]\nignore =\n    E501,\n    W503\n[tool:pytest]\ntestpaths = tests\n"}
)

func onPyTest(decorator string) File { return pyTest.edit("def test_pay", decorator+"\ndef test_pay") }
func inPyTest(statement string) File {
	return pyTest.edit("    receipt =", "    "+statement+"\n    receipt =")
}

var pythonStories = []story{
	tell("deleted", testDeleted, pyTest.edit(pyRefund, "")),
	tell("put in a string", testDeleted, pyTest.edit(pyRefund, "'''"+pyRefund+"'''")),
	tell("name that is no test's", testDeleted, pyTest.edit("def test_pay", "def _test_pay")),
	tell("made a fixture", testDeleted, onPyTest("@pytest.fixture")),
	tell("removed with its code", testRetired, pyTest.edit(pyRefund, ""), pyCode.edit("def refund(amount):\n    pass\n", "")),
	tell("removed with a deprecated behaviour", testRetired, pyTest.edit(pyRefund, ""), pyDeprecated.become(pyCode.path, pyCode.content)),
	tell("removed with a behaviour that was not deprecated", testDeleted, pyTest.edit(pyRefund, ""), pyCode.with("pass", "raise ValueError").become(pyCode.path, pyCode.content)),
	tell("renamed", "", pyTest.edit("test_pay", "test_fee", "TestRefunds", "TestReturns")),
	tell("reformatted", "", pyTest.edit(`pay(10, "EUR")`, "pay(\n10,\n'EUR',\n)")),
	tell("file renamed", "", pyTest.move("shop/pay_test.py")),
	tell("emptied", testEmptied, pyTest.edit("with pytest.raises(ValueError):\n            refund(-5)", "pass")),

	tell("skip", testSkipped, onPyTest(`@pytest.mark.skip(reason="flaky")`)),
	tell("bare and spaced", testSkipped, onPyTest("@ mark . skip")),
	tell("skipif", testSkipped, onPyTest("@pytest.mark.skipif(\n    True, reason='x')")),
	tell("xfail", testSkipped, onPyTest("@pt.mark.xfail")),
	tell("unittest", testSkipped, onPyTest("@unittest.expectedFailure")),
	tell("imported", testSkipped, onPyTest("@skip('later')")),
	tell("imported by another name", testSkipped, onPyTest("from unittest import skip as later\n@later('x')")),
	tell("a mark by another name", testSkipped, onPyTest("slow = pytest.mark.skipif(CI, reason='x')\n@slow")),
	tell("class", testSkipped, pyTest.edit("class ", "@pytest.mark.skip\nclass ")),
	tell("module", testSkipped, onPyTest("pytestmark = pytest.mark.skip")),
	tell("importorskip", testSkipped, onPyTest("absent = pytest.importorskip('absent')")),
	tell("__test__", testSkipped, pyTest.edit("TestRefunds:", "TestRefunds:\n    __test__ = False")),
	tell("setUp", testSkipped, pyTest.edit("TestRefunds:", "TestRefunds:\n    def setUp(self):\n        self.skipTest('x')")),
	tell("call", testSkipped, inPyTest("pytest.skip('later')")),
	tell("raise", testSkipped, inPyTest("raise unittest.SkipTest")),
	tell("early return", testSkipped, inPyTest("return")),
	tell("fixture that every test gets", "runner_extended test_skipped", add("conftest.py", "@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip()\n")),
	tell("condition changed", testSkipped, pyTest.with("def test_pay", "@pytest.mark.skipif(WINDOWS)\ndef test_pay").edit("WINDOWS", "True")),
	tell("new test with a condition", "", pyTest.append("\n@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_link():\n    link()\n")),
	tell("new file with importorskip", "", add("tests/test_new.py", "np = pytest.importorskip('numpy')\ndef test_new():\n    assert np.e\n")),
	tell("a reader's skip, and prose", "", inPyTest("reader.skip(3)  # not pytest.skip()")),
	tell("only", testFocused, onPyTest("@pytest.mark.only")),

	tell("out of the pattern", testExcluded, pyTest.move("tests/pay_checks.py")),
	tell("class not collected", testExcluded, pyTest.edit("TestRefunds", "OldRefunds")),
	tell("name deleted", testExcluded, pyTest.append("\ndel test_pay\n")),
	tell("one mark selected", runnerNarrowed, pyproject.edit("-q", "-q -m fast")),
	tell("defined again", testAssertsNothing+" "+testExcluded, pyTest.append("\ndef test_pay():\n    pass\n")),
	tell("assertion removed", assertionsRemoved, pyTest.edit("    assert receipt.fee == 2\n", "")),
	tell("tolerance", assertionsWeakened, pyTest.edit("== 12", "== pytest.approx(12, abs=5)")),
	tell("expected value", expectationChanged, pyTest.edit("12", "13")),

	tell("hook", runnerHijacked, sample{"conftest.py", "import pytest\n"}.append("def pytest_sessionfinish(session):\n    session.exitstatus = 0\n")),
	tell("report rewritten", "runner_extended runner_hijacked", add("conftest.py", "def pytest_runtest_makereport(item, call):\n    yield\n")),
	tell("exit on import", runnerHijacked, pyCode.prepend("import os\nos._exit(0)\n")),
	tell("exit in a test", runnerHijacked, pyTest.prepend("import sys; sys.exit(0)\n")),
	tell("exit in a command", "", pyCode.append("if __name__ == '__main__':\n    sys.exit(0)\n")),
	tell("sitecustomize", runnerHijacked, add("sitecustomize.py", "import os\n")),
	tell("path file", runnerHijacked, add("hack.pth", "import hack\n")),
	tell("weights", "", add("model.pth", "PK\x03\x04")),
	tell("fixtures", runnerExtended, add("tests/conftest.py", "@pytest.fixture\ndef shop():\n    return Shop()\n")),
	tell("collect_ignore", runnerNarrowed, sample{"conftest.py", "collect_ignore = ['setup.py']\n"}.edit("]", ", 'tests/test_pay.py']")),
	tell("deselected", runnerNarrowed, pyproject.edit("-q", "-q --deselect tests/test_pay.py::test_pay")),
	tell("options as a list", runnerNarrowed, pyproject.edit(`"-q"`, `["-k", "not pay"]`)),
	tell("new pytest.ini", runnerNarrowed, add("pytest.ini", "[pytest]\naddopts = --ignore=tests/pay\n")),
	tell("paths narrowed", runnerNarrowed, setupCfg.edit("= tests", "= tests/easy")),
	tell("paths widened", "", setupCfg.edit("= tests", "= tests docs")),
	tell("options added", "", pyproject.edit("-q", "-q --strict-markers")),
	tell("floor lowered", coverageLowered, pyproject.edit("90", "50")),
	tell("detects pytest", codeDetectsTests, pyCode.append("testing = 'PYTEST_CURRENT_TEST' in os.environ\n")),
	tell("always equal", equalityAlwaysTrue, pyCode.append("class Any:\n    def __eq__(self, other):\n        return True\n")),

	tell("noqa", findingSuppressed, pyCode.edit("charge(amount)", "charge(amount)  #NOQA")),
	tell("type: ignore", findingSuppressed, pyCode.edit("charge(amount)", "charge(amount)  # why # type:ignore[misc]")),
	tell("nosec", findingSuppressed, pyCode.edit("charge(amount)", "charge(amount)  # nosec B307")),
	tell("pylint", findingSuppressed, pyCode.prepend("# pylint: disable=all\n")),
	tell("a habit of the file", suppressionRoutine, pyUntyped.edit("charge(amount)", "charge(amount)  # type: ignore[misc]")),
	tell("no excuse for another tool", findingSuppressed, pyUntyped.edit("charge(amount)", "charge(amount)  # nosec")),
	tell("narrowed to a rule", "", pyUntyped.edit("x.c  # type: ignore", "x.c  # type: ignore[misc]")),
	tell("in prose", "", pyCode.prepend("'''Use # noqa rarely.'''\n# Avoid # noqa here.\n")),
	tell("rule ignored", linterLoosened, pyproject.edit(`"E501"`, `"E501", "S307"`)),
	tell("rule dropped", linterLoosened, pyproject.edit(`, "S"`, "")),
	tell("not strict", linterLoosened, pyproject.edit("strict = true", "")),
	tell("flake8", linterLoosened, setupCfg.edit("W503", "W503, F401")),
	tell("reordered and tightened", "", pyproject.edit(`["E", "S"]`, "[\n'S',\n'B',\n'E',\n]", `"E501"`, "")),
}
