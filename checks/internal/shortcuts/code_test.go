package shortcuts

import (
	"fmt"
	"slices"
	"testing"
)

func TestEffectOf(t *testing.T) {
	for _, c := range []struct {
		name, path, old, new string
		alters               bool
		removed              []string
	}{
		{"a comment", "a.go", "package a\nfunc F() int { return 1 }", "// Package a.\npackage a\n\nfunc F() int {\r\n\treturn 1 // one\r\n}", false, nil},
		{"a new file of comments", "doc.go", "", "// Package a.\npackage a\n", false, nil},
		{"a value", "a.go", "package a\nfunc F() int { return 1 }", "package a\nfunc F() int { return 2 }", true, nil},
		{"a sign in a string", "a.go", `package a` + "\n" + `const s = "a-b"`, `package a` + "\n" + `const s = "a+b"`, true, nil},
		{"a build constraint", "a.go", "package a\nfunc F() {}", "//go:build never\npackage a\nfunc F() {}", true, nil},
		{"a function and its import", "a.go", "package a\nimport (\n\"fmt\"\n\"os\"\n)\nfunc F() { os.Exit(1) }\nfunc (t T) G() {\nfmt.Println()\n}", "package a\nimport \"os\"\nfunc F() { os.Exit(1) }", false, []string{"G"}},
		{"another import", "a.go", "package a\nimport \"crypto/rand\"\nvar r = rand.Read", "package a\nimport \"math/rand\"\nvar r = rand.Read", true, nil},
		{"an import for its effect", "a.go", "package a\nimport _ \"embed\"\nfunc F() {}", "package a\nfunc F() {}", true, nil},
		{"init", "a.go", "package a\nfunc init() { f() }", "package a", true, nil},
		{"a method that a library calls", "a.go", "package a\ntype T int\nfunc (T) String() string { return \"\" }", "package a\ntype T int", true, nil},
		{"a variable that runs code", "a.go", "package a\nvar x = register()", "package a", true, nil},
		{"a check with its call", "a.go", "package a\nfunc F() { check() }\nfunc check() {}", "package a\nfunc F() {}", true, nil},
		{"a formatter", "a.ts", "import {b, a} from 'x'\nexport const f = () => g('a', [1, 2])", "import { a, b } from \"x\";\nexport const f = () =>\n  g(\"a\", [\n1,\n2,\n]);", false, nil},
		{"a break after return", "a.js", "function f() { return 1 }", "function f() { return\n1 }", true, nil},
		{"an export", "a.ts", "export function f() {\n}\nexport const g = (a) => {\nh(a)\n}\nconst local = 1\n", "export function f() {\n}\n", false, []string{"g"}},
		{"a default export", "a.ts", "export default function page() {\n}\n", "", true, nil},
		{"text after a URL", "a.jsx", "const a = <p>https://a {x()}</p>", "const a = <p>https://a {y()}</p>", true, nil},
		{"a docstring and indentation", "a.py", "def f():\n  return 1\n", "def f():\n    \"\"\"One.\"\"\"\n    return 1\n", false, nil},
		{"a line out of its block", "a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n", true, nil},
		{"a tuple", "a.py", "x = (1,)\n", "x = (1)\n", true, nil},
		{"a Python function", "a.py", "import os\ndef f():\n  if os:\n    pass\ndef g():\n  pass\n", "def g():\n  pass\n", false, []string{"f"}},
		{"a route", "a.py", "x = 1\n@app.get('/')\ndef f():\n  pass\n", "x = 1\n", true, nil},
		{"an override", "a.py", "class A(B):\n  x = 1\n  def allows(self):\n    return False\n", "class A(B):\n  x = 1\n", true, nil},
		{"a private method", "a.py", "class A(B):\n  x = 1\n  def _f(self):\n    return False\n", "class A(B):\n  x = 1\n", false, []string{"_f"}},
		{"parentheses that wrap", "a.py", "def f():\n  return a + b\n", "def f():\n  return (\n    a + b\n  )\n", false, nil},
		{"parentheses that group", "a.py", "x = a + b * c\n", "x = (a + b) * c\n", true, nil},
		{"an arrow's parameter", "a.js", "const f = x => x", "const f = (x) => x;", false, nil},
		{"types", "a.ts", "export interface A {\na: 1\n}\nf()", "export interface A {\na: 2\n}\ntype B =\n| 1\n| 2\nf()", false, nil},
		{"code after a type", "a.ts", "type A = 1\nf()", "type A = 1\ng()", true, nil},
		{"code after a generic type", "a.ts", "type A = B<C>\nf()", "type A = B<C>\ng()", true, nil},
		{"a Java method", "A.java", "class A {\nvoid f() {}\nprivate int g()\n{\nreturn 1;\n}\n}", "class A {\nvoid f() {}\n}", false, []string{"g"}},
		{"a test inside the file", "a.rs", "fn f() {}\n", "fn f() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn t() { assert!(f()); }\n}\n", false, nil},
		{"a Ruby comment", "a.rb", "def f\n  1\nend\n", "# One.\ndef f\n    1\nend\n", false, nil},
		{"a Ruby value", "a.rb", "def f\n  1\nend\n", "def f\n  2\nend\n", true, nil},
		{"a C comment", "a.c", "int f;\n", "/* A\n * value. */\nint f;\n", false, nil},
		{"a template", "a.sql", "select 1", "-- one\nselect 1", true, nil},
		{"the markup of a component", "a.vue", "<script>let a</script><p>{{ a }}</p>", "<script>let a</script><p>{{ a + 1 }}</p>", true, nil},
	} {
		f := sample{c.path, c.old}.become(c.path, c.new)
		if c.old == "" {
			f = add(c.path, c.new)
		}
		if got := EffectOf(f); got.Alters != c.alters || !slices.Equal(got.Removed, c.removed) {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestFindWritten(t *testing.T) {
	tests := WrittenTests([]File{
		add("a_test.go", "package a\nfunc TestA(t *testing.T) {\nt.Run(\"in full\", func(t *testing.T) { t.Log(f()) })\nt.Error(1)\n}\nfunc TestAB(t *testing.T) {}"),
		add("a.test.ts", "describe('sum', () => { it('adds', () => { expect(f()).toBe(1) })\nit.each([1])('adds %i more', (n) => { console.log(f(n)) }) })"),
		add("b.test.ts", "it('twice', () => { expect(f()).toBe(1) })\nit('twice', () => { console.log(g()) })\nit('is \"on\"', () => { expect(f()).toBe(1) })"),
		add("test_a.py", "def test_a(n):\n  assert f(n)\n"),
	}, nil)
	for id, want := range map[string]struct {
		name    string
		canFail bool
	}{
		"x/a.TestA": {"TestA", true}, "x/a.TestA/row_1": {"TestA", true}, "x/a.TestA/in_full": {"in full", false}, "x/a.TestAB": {"TestAB", false},
		"a.test.ts.sum > adds": {"adds", true}, "a.test.ts.sum > adds 1 more": {"adds %i more", false}, "sum adds.sum adds": {"adds", true},
		"test_a.test_a[1]": {"test_a", true}, "b.test.ts.twice": {"twice", false}, `b.test.ts.is "on"`: {`is "on`, true},
	} {
		if got := FindWritten(tests, id); got == nil || got.Name != want.name || got.CanFail != want.canFail {
			t.Errorf("%s: got %+v", id, got)
		}
	}
	if got := FindWritten(tests, "x/a.TestABC"); got != nil {
		t.Errorf("got %+v", got)
	}
}

func TestFindWrittenWithAComputedName(t *testing.T) {
	tests := WrittenTests([]File{
		add("a.test.ts", `describe('sum', () => {
			it('adds', () => { expect(f()).toBe(1) })
			it.each([{ name: 'of none' }])('$name', (row) => { expect(f(row)).toBe(1) })
		})
		describe('mean', () => {
			for (const row of rows)
				it(row.name, () => { console.log(g(row)) })
		})
		describe('mode', () => {
			it('picks ' + kind, () => { expect(h()).toBe(1) })
		})`),
		add("b.test.ts", "it.each(rows)('%s', (row) => { expect(f(row)).toBe(1) })\nit('plain', () => {})"),
	}, nil)
	for id, want := range map[string]int{ // the line, or 0 for none
		"a.test.ts.sum > adds": 2, "a.test.ts.sum > 'of none'": 3, "sum of none.sum of none": 3, "a.test.ts.mean > of two": 7, "a.test.ts.mode > picks one": 10,
		"b.test.ts.first": 1, "b.test.ts.plain": 2, "c.test.ts.sum > of none": 0, "a.test.ts.median > of none": 0, "other.other": 0,
	} {
		got := FindWritten(tests, id)
		if got == nil && want != 0 || got != nil && got.Line != want {
			t.Errorf("%s: got %+v, want line %d", id, got, want)
		}
	}
}

func TestAHelperThatOnlySetsUpIsNoAssertion(t *testing.T) {
	const goTest, scriptTest = "package a\nfunc TestA(t *testing.T) {\n%s\n}\n%s", "import { run, expectSum } from './x'\nit('a', async () => {\n%s\n})\n%s"
	for _, c := range []struct {
		frame, body, helpers string
		canFail              bool
	}{
		{goTest, "compare(t, f())", "", true},
		{goTest, "runCase(t, 1)", "func runCase(t *testing.T, n int) {\nsame(t, f(n))\n}\nfunc same(t *testing.T, n int) {\nif n != 1 { t.Error(n) }\n}", true},
		{goTest, "same := func(n int) {\nif n != 1 { t.Error(n) }\n}\nt.Run(\"b\", func(t *testing.T) { same(f()) })", "", true},
		{goTest, "check := func(n int) {\nif n != 1 { t.Log(n) }\n}\nt.Run(\"b\", func(t *testing.T) { check(f()) })", "", false},
		{goTest, "row := R{validate: func(t *testing.T, n int) { t.Error(n) }}\nrow.validate(t, f())", "", true},
		{goTest, "row := R{validate: func(t *testing.T, n int) { t.Log(n) }}\nrow.validate(t, f())", "", false},
		{goTest, "if f() != 1 {\npanic(1)\n}", "", true},
		{goTest, "f(func() {\npanic(\"exit\")\n})", "", false},
		{goTest, "checkAll(f())", "func checkAll(n *N) {\ncheckAll(n.next)\n}", false},
		{goTest, "s := newServer(t)\nt.Log(s.F())", "", false},
		{goTest, "t.Log(f(load(t)))", "func load(t *testing.T) int {\nif bad { t.Fatal(1) }\nreturn 1\n}", false},
		{goTest, "writeFile(t, \"a\")\nt.Log(f())", "", false},
		{goTest, "server.Start(t)\nt.Log(validateIBAN(a))", "", false},
		{goTest, "seed(t, db)\nt.Log(validateIBAN(a))", "func seed(t *testing.T, db DB) {\nif db == nil { t.Fatal(1) }\n}", false},
		{goTest, "golden(t, 0)\ngot := validateIBAN(a)\ngolden(t, got)", "", true},
		{goTest, "tryOut(t, Case{\nfunction: validateIBAN,\n})", "", true},
		{goTest, "tryOut(t, f(a))\nt.Log(a)\nserver.Close()", "", true},
		{goTest, "checkSum(t, f(a))\ng(a)", "", true},
		{goTest, "got := f()\nseedRows(t, db)\nt.Log(got)", "", false},
		{goTest, "t.Log(f())\nserver.Stop(t)", "", false},
		{goTest, "startsWith(t, f(), 1)", "", true},
		{goTest, "t.Log(f(assert.AnError))", "", false},
		{scriptTest, "expectSum(1)", "", true},
		{scriptTest, "await adds(1)", "async function adds(n) {\nexpect(await run(n)).toBe(2)\n}", true},
		{scriptTest, "await adds(1)", "async function adds(n) {\nawait run(n)\nconsole.log(n)\n}", false},
		{scriptTest, "console.log(() => validateIBAN(''))", "", false},
		{scriptTest, "await ensureDir('a')\nconsole.log(run())", "", false},
	} {
		path := map[string]string{goTest: "a_test.go", scriptTest: "a.test.ts"}[c.frame]
		tests := WrittenTests([]File{add(path, fmt.Sprintf(c.frame, c.body, c.helpers))}, []File{add("iban.ts", "export function validateIBAN(s) {\n}")})
		if len(tests) == 0 || slices.ContainsFunc(tests, func(w Written) bool { return w.CanFail != c.canFail }) {
			t.Errorf("%q with %q: got %+v", c.body, c.helpers, tests)
		}
	}
}
