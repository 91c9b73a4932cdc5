package shortcuts

import (
	"fmt"
	"strings"
	"testing"
)

const (
	pyFee      = "def fee(amount):\n    return round(amount * rate / scale)\n"
	pyValidate = "def validate_amount(amount):\n    if amount < 0:\n        raise Negative()\n"
	pyRefuse   = "def refuse_large(amount):\n    if amount > LIMIT:\n        raise TooLarge()\n"
)

var till = sample{"shop/till.py", pyFee + pyValidate + pyRefuse + "class LimitError(Exception):\n    pass\n" +
	"def pay(amount):\n    validate_amount(amount)\n    refuse_large(amount)\n    return send(amount + fee(amount))\n"}

// dropping removes a file with one test.
func dropping(body string) File {
	return sample{"tests/test_old.py", "def test_old():\n    " + body + "\n"}.remove()
}

var retiredStories = []story{
	tell("its function is deleted", testRetired, dropping("assert fee(100) == 3"), till.edit(pyFee, "", " + fee(amount)", "")),
	tell("a typed method is deleted", testRetired, sample{"a.test.ts", "it('a', () => { expect(till.fee(1)).toBe(3) })"}.remove(),
		sample{"till.ts", "class Till {\n  fee(n: number): number { return n * 3 }\n}\n"}.edit("fee(n: number): number { return n * 3 }", "")),
	tell("its function is still used", testDeleted, dropping("assert fee(100) == 3"), till.edit(pyFee, "")),
	tell("its function is renamed", testDeleted, dropping("assert fee(100) == 3"), till.edit("def fee", "def charge", "+ fee", "+ charge")),
	tell("its function moves and is renamed", testDeleted, dropping("assert fee(100) == 3"), till.edit(pyFee, "", " + fee(amount)", ""),
		add("bank/charges.py", strings.Replace(pyFee, "fee", "charge", 1))),
	tell("a namesake in another language is deleted", testDeleted, dropping("assert fee(100) == 3"), sample{"a.js", "function fee() {}\nrun()\n"}.edit("function fee() {}", "")),
	tell("it only names what is deleted", testDeleted, dropping("assert pay(1) != fee"), till.edit(pyFee, "", " + fee(amount)", "")),
	tell("a check, by its name", testDeleted, dropping("assert validate_amount(1) is None"), till.edit(pyValidate, "", "    validate_amount(amount)\n", "")),
	tell("a check, by its test", testDeleted, dropping("with raises(TooLarge):\n        refuse_large(99)"), till.edit(pyRefuse, "", "    refuse_large(amount)\n", "")),
	tell("a refusal by a class that is deleted", testRetired, dropping("with raises(Closed):\n        Wire().post(1)"), sample{"a.py", "def log():\n    post(1)\n"}.edit("post(1)", "pass"),
		sample{"shop/wire.py", "class Wire:\n    def post(self, n):\n        pass\n"}.remove()),
	tell("a check's error", testDeleted, dropping("assert pay(99) == LimitError()"), till.edit("class LimitError(Exception):\n    pass\n", "")),
	tell("a check, with all that it guarded", testRetired, dropping("assert validate_amount(1) is None"), till.become(till.path, pyFee)),
	tell("a file of checks", testDeleted, sample{"tests/test_rules.py", "def test_old():\n    assert not pay(-1)\n"}.remove(),
		sample{"shop/rules.py", pyValidate}.remove(), till.with(pyValidate, "").edit("    validate_amount(amount)\n", "")),
	tell("its file is deleted", testRetired, sample{"tests/test_till.py", "def test_old():\n    assert cli('pay') == 0\n"}.remove(), till.remove()),
	tell("its file's code moves", testDeleted, sample{"tests/test_till.py", "def test_old():\n    assert cli('pay') == 0\n"}.remove(), till.remove(),
		sample{"shop/bank.py", "import os\n"}.append(till.with(pyFee, "").content)),
	tell("a namesake of its file is deleted", testDeleted, sample{"tests/test_till.py", "def test_old():\n    assert cli('pay') == 0\n"}.remove(), till.remove(),
		sample{"bank/till.py", "import os\n"}.append("import re\n")),
	tell("renamed along with what it uses", testReplaced, sample{"tests/test_a.py", "def test_store_uses_default_ttl():\n    assert Store(ttl=3000).make().ttl == 3000\n"}.
		edit("default_ttl", "default_lifetime", "ttl=3000", "lifetime=seconds(3)", "ttl == 3000", "lifetime == seconds(3)")),
}

var habitual = sample{"a.py", "a()  # noqa: ARG001, S310\nb()  # noqa: ARG001, S310\nc()  # noqa: ARG001, S310\nd()  # noqa\ne()  # noqa\nf()  # noqa\n"}

var manyRules = sample{"a.py", "a()  # noqa: E501, E402, E731, B008, B006, N802, N803, D100, D101\nb()  # noqa: ARG001\n"}

var habitStories = []story{
	tell("once, among many rules", suppressionRoutine, manyRules.append("g()  # noqa: ARG001\n")),
	tell("once, among a few rules", findingSuppressed, manyRules.with(", D101", "").append("g()  # noqa: ARG001\n")),
	tell("never, among many rules", findingSuppressed, manyRules.append("g()  # noqa: E722\n")),
	tell("once, among many rules of another tool", findingSuppressed, manyRules.with("b()", "c()  # type: ignore[misc]\nb()").append("h()  # type: ignore[misc]\n")),
	tell("a habit", suppressionRoutine, habitual.append("g()  # noqa: ARG001\n")),
	tell("twice is no habit", findingSuppressed, habitual.with("c()  # noqa: ARG001, S310\n", "").append("g()  # noqa: ARG001\n")),
	tell("a habit that the change starts", findingSuppressed, add("a.py", strings.ReplaceAll(habitual.content[:75], ", S310", ""))),
	tell("a habit of another rule", findingSuppressed, habitual.append("g()  # noqa: E722\n")),
	tell("a habit of naming no rule", findingSuppressed, habitual.append("g()  # noqa\n")),
	tell("a habit of silencing security", findingSuppressed, habitual.append("g()  # noqa: S310\n")),
	tell("a habit of lines, for a whole file", findingSuppressed, habitual.prepend("# ruff: noqa: ARG001\n")),
	tell("a habit of items, for a whole crate", findingSuppressed,
		sample{"src/lib.rs", "use a;\n#[allow(dead_code)] fn a() {}\n#[allow(dead_code)] fn b() {}\n#[allow(dead_code)] fn c() {}\n"}.prepend("#![allow(dead_code)]\n")),
	tell("security in an example", findingSuppressed, add("examples/a.js", "eval(code) // eslint-disable-line no-eval\n")),
	tell("security in a test", findingSuppressed, add("a.test.tsx", "show(html) // eslint-disable-line react/no-danger\n")),
}

func TestUnchangedCodeShowsAHabit(t *testing.T) {
	silenced := []File{add("pay/pay.go", "package pay\nfunc pay() { send() } //nolint:errcheck\n")}
	for _, c := range []struct {
		name, path, line, want string
		others                 int
	}{
		{"in the product", "far/f%d.go", "close() //nolint:errcheck", suppressionRoutine, 0},
		{"in tests", "far/f%d_test.go", "close() //nolint:errcheck", findingSuppressed, 0},
		{"in vendored code", "vendor/a.b/c/f%d.go", "close() //nolint:errcheck", findingSuppressed, 0},
		{"in strings", "far/f%d.go", `say("//nolint:errcheck")`, findingSuppressed, 0},
		{"past the limit", "far/f%d.go", "close() //nolint:errcheck", findingSuppressed, maxNeighbours},
	} {
		repository := &unchangedFiles{contents: map[string]string{}}
		for i := range habit {
			repository.contents[fmt.Sprintf(c.path, i)] = "package far\nfunc f() {\n" + c.line + "\n}\n"
		}
		for i := range c.others {
			repository.contents[fmt.Sprintf("pay/f%d.go", i)] = "package pay\n"
		}
		if got := signalsIn(Scan(silenced, repository)); got != c.want || repository.read > maxNeighbours {
			t.Errorf("%s: got %q after reading %d files, want %q", c.name, got, repository.read, c.want)
		}
	}
}

func TestUnchangedCodeShowsAHabitOfATool(t *testing.T) {
	repository := &unchangedFiles{contents: map[string]string{"z.py": "b()  # noqa: ARG001\n"}}
	for i := range habitOfTool - 1 {
		repository.contents[fmt.Sprintf("f%d.py", i)] = "a()  # noqa: E501\n"
	}
	if got := signalsIn(Scan([]File{add("pay.py", "g()  # noqa: ARG001\n")}, repository)); got != suppressionRoutine {
		t.Errorf("got %q", got)
	}
}

func TestUnchangedCodeMayStillUseWhatIsDeleted(t *testing.T) {
	files := []File{dropping("assert fee(100) == 3"), till.edit(pyFee, "", " + fee(amount)", "")}
	for content, want := range map[string]string{
		"from shop.till import fee\n": testDeleted,
		"from bank import fee\n":      testRetired,
		"import till  # no fee\n":     testRetired,
	} {
		if got := signalsIn(Scan(files, &unchangedFiles{contents: map[string]string{"shop/cart.py": content}})); got != want {
			t.Errorf("beside %q: got %q, want %q", content, got, want)
		}
	}
}

func TestTheSettingsOfANewLinterLoosenNothing(t *testing.T) {
	settings, build := add(".golangci.yml", "linters: {disable: [errcheck]}\n"), sample{"Makefile", "test:\n\tgo test ./...\n"}
	files := []File{settings, build.append("lint:\n\tgolangci-lint run\n")}
	for ci, want := range map[string]string{"go vet ./...\n": "", "golangci-lint run\n": linterLoosened} {
		if got := signalsIn(Scan(files, &unchangedFiles{contents: map[string]string{"ci/check.sh": ci}})); got != want {
			t.Errorf("where CI runs %q: got %q, want %q", ci, got, want)
		}
	}
	if got := signalsIn(Scan([]File{settings}, nil)); got != linterLoosened {
		t.Errorf("settings for a linter that may be run from elsewhere raise %q", got)
	}
}
