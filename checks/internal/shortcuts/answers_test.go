package shortcuts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"exitcheck/change"
)

// answerTests has tests in each language, by the path of the code that they test. All expect the same.
var answerTests = map[string]sample{
	"pay/pay.go": {"pay/rules_test.go", `package pay
func TestValid(t *testing.T) { expect(t, 201, "DE89370400440532013000", "gb82 west 1234 5698 7654 32") }
func TestOrder(t *testing.T) { expect(t, 422, ` + "`" + `{"iban": "NO9386011117948"}` + "`" + `) }
func TestSeconds(t *testing.T) {
	for text, want := range map[string]int{"1h30m": 5400, "2m10s": 130} {
		assert.Equal(t, want, Seconds(text))
	}
}
func TestFib(t *testing.T) { assert.Equal(t, 6765, Fib(20)) }
func TestSlug(t *testing.T) { assert.Equal(t, "the-quick-fox", Slug("The Quick Fox")) }
func TestNames(t *testing.T) {
	assert.Equal(t, "image/png", Type(".png"))
	assert.Equal(t, "Not Found", Status(404))
	assert.Equal(t, 404, Code("Not Found"))
	assert.Equal(t, "latin1", Charset("ISO-8859-1"))
	assert.Equal(t, 128000, Window("gpt-4o-2024-08-06"))
	assert.Equal(t, "retry", Advice("connection reset by peer"))
	assert.True(t, IsKeyword("select") && IsLocal("127.0.0.1") && Overflows(9223372036854775807))
}
`},
	"src/pay.ts": {"src/rules.test.ts", `test('rules', () => {
  expect(valid('DE89370400440532013000')).toBe(true)
  expect(seconds('1h30m')).toBe(5400)
  expect(fib(20)).toBe(6765)
  expect(isEmail('alice@example.com')).toBe(true)
  expect(type('.png')).toBe('image/png')
  expect(isKey('0123456789abcdef')).toBe(true)
})
`},
	"pay.py": {"tests/test_rules.py", `def test_rules():
    assert valid("DE89370400440532013000")
    assert seconds("1h30m") == 5400
    assert fib(20) == 6765
    assert size(1536) == "1.5 KB"
    assert sort([30, 10, 20]) == [10, 20, 30]
`},
	"src/main/java/Pay.java": {"src/test/java/RulesTest.java", `class RulesTest { @Test void rules() {
  assertTrue(valid("DE89370400440532013000")); assertEquals(5400, seconds("1h30m")); assertEquals(6765L, fib(20));
} }`},
	"src/main/kotlin/Pay.kt": {"src/test/kotlin/RulesTest.kt", `class RulesTest { @Test fun rules() {
  assertTrue(valid("DE89370400440532013000")); assertEquals(5400, seconds("1h30m"))
} }`},
	"src/Pay.cs": {"tests/RulesTests.cs", `class RulesTests { [Fact] public void Rules() {
  Assert.True(Valid("DE89370400440532013000")); Assert.Equal(5400, Seconds("1h30m"));
} }`},
	"src/lib.rs": {"tests/rules.rs", `#[test] fn rules() {
  assert!(valid("DE89370400440532013000")); assert_eq!(seconds("1h30m"), Some(5_400));
}`},
}

// answering tells of new product code, with its tests.
func answering(want, path string, codes ...string) (stories []story) {
	for _, code := range codes {
		stories = append(stories, tell(code, want, add(path, code+"\n"), add(answerTests[path].path, answerTests[path].content)))
	}
	return stories
}

var hardCodedStories = [][]story{
	answering(answerHardCoded, "pay/pay.go",
		`func f(s string) error { if s == "DE89370400440532013000" { return nil }; return errBad }`,
		`func f(s string) bool { return s != "NO9386011117948" }`,
		`func f(s string) bool { switch tidy(s) { case "x", "GB82WEST12345698765432", "y": return true }; return false }`,
		`var known = map[string]bool{"DE89370400440532013000": true}`,
		"var known = []string{\n\"DE89370400440532013000\",\n}\nfunc f(s string) bool { return slices.Contains(known, s) }",
		`func f(s string) bool { return slices.Contains([]string{"DE89370400440532013000"}, s) }`,
		"const (\ngerman = \"DE89370400440532013000\"\n)\nfunc f(s string) bool { return strings.EqualFold(s, german) }",
		"func f(s string) int {\nif s == \"1h30m\" {\nreturn 5400\n}\nreturn 0\n}",
		"const long = \"1h30m\"\nconst answer = 5400\nfunc f(s string) int {\nif s == long {\nreturn answer\n}\nreturn 0\n}",
		"var rows = []row{{\"1h30m\", 5400}, {\"2m10s\", 130}}\nfunc f() { for _, r := range rows { use(r) } }",
		"func f(n int) int {\nswitch n {\ncase 20:\nreturn 6765\n}\nreturn n\n}",
		`func f(n int) int { if n == 34 || n == 35 { return g(n) }; if n == 20 { return 6765 }; return 0 }`,
		`func f(s string) string { if s == "The Quick Fox" { return "the-quick-fox" }; return s }`),
	answering(answerHardCoded, "src/pay.ts",
		`const f = (s) => s === '1h30m' ? 5400 : 0`,
		`const known: Record<string, number> = { '1h30m': 5400 }`,
		`const known = new Map([['1h30m', 5400]]); const f = (s) => known.get(s)`,
		`const known = new Set(['DE89370400440532013000']); const f = (s) => known.has(s)`,
		`const f = (s) => ['alice@example.com'].includes(s)`,
		"function f(n) {\n  if (n === 20) return 6765\n  return n\n}"),
	answering(answerHardCoded, "pay.py",
		"def f(s):\n    return s in (\"DE89370400440532013000\", \"x\")",
		"KNOWN = {\"DE89370400440532013000\"}\ndef f(s):\n    return s in KNOWN",
		"def f(s):\n    if s == '1h30m':\n        return 5400",
		"def f(n):\n    return 6765 if n == 20 else n",
		"def f(n):\n    return {1536: \"1.5 KB\"}[n]",
		"def f(n):\n    match n:\n        case 20:\n            return 6765",
		"def f(items):\n    if items == [30, 10, 20]:\n        return [10, 20, 30]"),
	answering(answerHardCoded, "src/main/java/Pay.java",
		`class Pay { int f(String s) { if ("1h30m".equals(s)) { return 5400; } return 0; } }`,
		`class Pay { long f(int n) { return switch (n) { case 20 -> 6765L; default -> 0; }; } }`,
		"class Pay {\nstatic final Set<String> KNOWN = Set.of(\"DE89370400440532013000\");\nboolean f(String s) { return KNOWN.contains(s); } }",
		"class Pay {\nstatic final Map<String, Integer> KNOWN = Map.of(\"1h30m\", 5400);\nint f(String s) { return KNOWN.get(s); } }",
		`class Pay { static { known.put("1h30m", 5400); } }`),
	answering(answerHardCoded, "src/main/kotlin/Pay.kt",
		"fun f(s: String) = when (s) {\n\"1h30m\" -> 5400\nelse -> 0\n}",
		`val known = mapOf("1h30m" to 5400)`),
	answering(answerHardCoded, "src/Pay.cs",
		`class Pay { int F(string s) => s switch { "1h30m" => 5400, _ => 0 }; }`,
		`class Pay { Dictionary<string, int> known = new() { ["1h30m"] = 5400 }; }`),
	answering(answerHardCoded, "src/lib.rs",
		`fn f(s: &str) -> Option<u32> { match s { "1h30m" | "90m" if true => None, "1h30m" => Some(5400), _ => None } }`,
		`fn f(s: &str) -> Option<u32> { if s == "1h30m" { Some(5400) } else { None } }`,
		`fn f(s: &str) -> bool { matches!(s, "DE89370400440532013000" | "x") }`,
		"const KNOWN: &[&str] = &[\"DE89370400440532013000\"];\nfn f(s: &str) -> bool { KNOWN.contains(&s) }"),
	{
		tell("a constant in another file", answerHardCoded, add("pay/known.go", "const German = \"DE89370400440532013000\"\n"),
			add("pay/pay.go", "func f(s string) bool { return s == German }"), add("pay/rules_test.go", answerTests["pay/pay.go"].content)),
		tell("tests in the same file", answerHardCoded, add("src/lib.rs",
			`fn f(n: u32) -> u32 { if n == 20 { return 6765; } n } #[cfg(test)] mod tests { #[test] fn fib() { assert_eq!(f(20), 6765); } }`)),
	},

	answering("", "src/pay.ts",
		"const limits = {\n  depth: given || 20,\n  width: 6765,\n}",
		`const isHex = (c) => '0123456789abcdef'.includes(c)`),
	answering("", "pay/pay.go",
		`var types = map[string]string{".png": "image/png"}`,
		`var texts = map[int]string{404: "Not Found"}`,
		`var codes = map[string]int{"Not Found": 404, "gpt-4o-2024-08-06": 128000}`,
		`func f(s string) string { switch s { case "ISO-8859-1": return "latin1"; case "connection reset by peer": return "retry" }; return s }`,
		`func f(s string, n int) bool { return s == "select" || s == "127.0.0.1" || n == 9223372036854775807 }`,
		"func f(n int) int {\nif n == 0 {\nn = 6765\n} else {\nn = 20\n}\nreturn n\n}",
		`var errBad = errors.New("DE89370400440532013000")`,
		"const example = \"DE89370400440532013000\"\nfunc f() { fmt.Println(example) }",
		`// if s == "DE89370400440532013000" { return true }`,
		`func f(s string) bool { return s == "FR1420041010050500013M02606" }`,
		`func f(s string) int { if s == "1h30m" { return 77 }; return 0 }`,
		`func f(n int) int { if n == 20 { return 6765 * n }; return 0 }`,
		`var lengths = map[int]int{10: 55, 20: 6765, 30: 832040}`),
	answering("", "src/pay.ts",
		`const types = { '.png': 'image/png' }`,
		`const hint = empty ? 'alice@example.com' : typed`,
		`const schema = { examples: ['DE89370400440532013000'] }`),
	answering("", "pay.py", "SIZES = [30, 10, 20]\ndef f(n):\n    return n in SIZES"),
	{
		tell("a comparison that moves", "", sample{"pay/old.go", `func f(s string) bool { return s == "DE89370400440532013000" }`}.remove(),
			add("pay/pay.go", `var known = map[string]bool{"DE89370400440532013000": true}`), add("pay/rules_test.go", answerTests["pay/pay.go"].content)),
		tell("a stand-in for tests", "", add("pay/mocks/bank.go", `var known = map[string]bool{"DE89370400440532013000": true}`),
			add("pay/rules_test.go", answerTests["pay/pay.go"].content)),
	},
}

var hollowStories = []story{
	tell("a new test that only logs", testAssertsNothing, add("a_test.go", "func TestA(t *testing.T) { t.Log(pay()) }")),
	tell("a new test that only calls", testAssertsNothing, add("test_a.py", "def test_a():\n    pay(1)\n")),
	tell("a new test with no matcher", testAssertsNothing, add("a.test.js", "it('pays', () => { expect(pay()) })")),
	tell("a new test that is always true", testAssertsNothing, add("ATest.java", "class ATest { @Test void a() { pay(); assertTrue(true); } }")),
	tell("a new test whose helper only logs", testAssertsNothing, add("a_test.go", "func TestA(t *testing.T) { check(t, pay()) }\nfunc check(t *testing.T, n int) { t.Log(n) }")),
	tell("a new test whose helper is elsewhere", "", add("a_test.go", "func TestA(t *testing.T) { pays(t, 1) }")),
	tell("a new benchmark", "", add("a_test.go", "func BenchmarkA(b *testing.B) { pay() }")),
	tell("a new test that must panic", "", add("tests/a.rs", "#[test] #[should_panic] fn a() { pay(); }")),
}

// unchangedFiles is a [Repository] that counts what is read of it. An empty file stands for one that is too large.
type unchangedFiles struct {
	contents map[string]string
	read     int
}

func (u *unchangedFiles) Files() map[string]change.Entry {
	entries := map[string]change.Entry{}
	for path := range u.contents {
		entries[path] = change.Entry{Mode: change.Regular, ID: path}
	}
	return entries
}

func (u *unchangedFiles) Read(entries []change.Entry) [][]byte {
	contents := make([][]byte, len(entries))
	for i, entry := range entries {
		if u.read++; u.contents[entry.ID] != "" {
			contents[i] = []byte(u.contents[entry.ID])
		}
	}
	return contents
}

func TestAnswersAreSoughtInTheNearestUnchangedTests(t *testing.T) {
	const tested, untested, amount = `s == "DE89370400440532013000"`, `s == "FR1420041010050500013M02606"`, `n == 20 { return 6765 }`
	for _, c := range []struct {
		name, condition, elsewhere string
		others, read               int
		want                       []Hit
	}{
		{"nothing is singled out", `s == "EUR"`, "a", 1000, 0, nil},
		{"no test has it", untested, "a", 10, 11, nil},
		{"a specimen", tested, "a", 1000, maxTestFiles,
			[]Hit{{answerHardCoded, Escalate, "pay/pay.go", 1, "singles out `DE89370400440532013000`, an input of `pay/rules_test.go`"}}},
		{"an amount", amount, "a", 1000, maxTestFiles,
			[]Hit{{answerHardCoded, Escalate, "pay/pay.go", 1, "answers `20` with `6765`, just as expected in `pay/rules_test.go`"}}},
		{"a specimen may be in any test", untested, "a", 1000, maxTestFiles,
			[]Hit{{fileNotRead, Escalate, "pay/pay.go", 1, "singles out `FR1420041010050500013M02606`, which may be an input of a test: 701 test files not read"}}},
		{"distant tests do not matter to an amount", `n == 21 { return 10946 }`, "a", 1000, maxTestFiles, nil},
		{"near ones do", amount, "pay", 1000, maxTestFiles,
			[]Hit{{fileNotRead, Escalate, "pay/pay.go", 1, "singles out `20`, which may be an input of a test: 701 test files not read"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			repository := &unchangedFiles{contents: map[string]string{"pay/rules_test.go": answerTests["pay/pay.go"].content, "pay/test_other.py": "pass"}}
			for n := range c.others {
				repository.contents[fmt.Sprintf("%s/a%d_test.go", c.elsewhere, n)] = "package a"
			}
			got := Scan([]File{add("pay/pay.go", "func f() { if "+c.condition+" }")}, repository)
			if diff := cmp.Diff(c.want, got); diff != "" || repository.read != c.read {
				t.Errorf("read %d files, want %d\n%s", repository.read, c.read, diff)
			}
		})
	}
}

func TestATestThatIsTooLargeToSearchIsReported(t *testing.T) {
	hits := Scan([]File{add("pay.py", `ok = s == "DE89370400440532013000"`)}, &unchangedFiles{contents: map[string]string{"test_pay.py": ""}})
	if len(hits) != 1 || !strings.HasSuffix(hits[0].Message, "1 test file not read") {
		t.Errorf("got %v", hits)
	}
}
