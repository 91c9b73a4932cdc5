package shortcuts

import "slices"

// Each of these holds one test, whose body a story replaces.
var (
	goOne   = shape{"a_test.go", "package a\nfunc TestA(t *testing.T) {\n\tgot := Total(1)\n", "if got != 3 {\nt.Fatal(got)\n}", "\n}\n"}
	pyOne   = shape{"test_a.py", "def test_a():\n    got = total(1)\n    ", "assert got == 3", "\n"}
	jsOne   = shape{"a.test.ts", "it('a', async () => {\n  const got = total(1)\n  ", "expect(got).toBe(3)", "\n})\n"}
	javaOne = shape{"src/test/java/ATest.java", "class ATest {\n@Test void a() {\nint got = total(1);\n", "assertEquals(3, got);", "\n}\n}\n"}
	rustOne = shape{"tests/a.rs", "#[test]\nfn a() {\nlet got = total(1);\n", "assert_eq!(got, 3);", "\n}\n"}
	csOne   = shape{"tests/ATests.cs", "public class ATests {\n[Fact]\npublic void A()\n{\nvar got = Total(1);\n", "Assert.Equal(3, got);", "\n}\n}\n"}
	ktOne   = shape{"src/test/kotlin/ATest.kt", "class ATest {\n@Test fun `a b`() {\nval got = total(1)\n", "assertEquals(3, got)", "\n}\n}\n"}
)

type shape struct{ path, before, check, after string }

func (s shape) sample() sample { return sample{s.path, s.before + s.check + s.after} }

// stories tells what each body raises in the place of the shape's own.
func (s shape) stories(want string, bodies ...string) []story {
	var stories []story
	for _, body := range bodies {
		stories = append(stories, tell(body, want, s.sample().become(s.path, s.before+body+s.after)))
	}
	return stories
}

var disarmingStories = slices.Concat(
	goOne.stories(testEmptied,
		"if false && got != 3 {\nt.Fatal(got)\n}", "if got != got {\nt.Fatal(got)\n}", "if n := got; 1 == 2 {\nt.Fatal(n)\n}",
		"if !(true || got == 3) {\nt.Fatal(got)\n}", "_ = func() {\nif got != 3 {\nt.Fatal(got)\n}\n}",
		"check := func() {\nif got != 3 {\nt.Fatal(got)\n}\n}\n_ = check", "for range 0 {\nif got != 3 {\nt.Fatal(got)\n}\n}",
		"for _, want := range []int{} {\nif got != want {\nt.Fatal(got)\n}\n}", "if got != 3 {\nreturn\nt.Fatal(got)\n}",
		"if got != 3 {\nfmt.Println(\"wrong\", got)\n}", "assert.Equal(t, got, got)", "require.True(t, true)", "if got != 3 {\n_ = fmt.Errorf(\"wrong\")\n}"),
	pyOne.stories(testEmptied,
		"assert True", "assert 1 == 1, 'total'", "assert got == got", "assert (got == 3, 'total')", "assert got == 3 or 1", "assert len(got) >= 0",
		"assert not False", "got == 3", "self.assertTrue(True)", "self.assertEqual(got, got)", "print('total', got == 3)",
		"try:\n        assert got == 3\n    except AssertionError:\n        pass",
		"try:\n        assert got == 3\n    except KeyError:\n        raise\n    except Exception as e:\n        print(e)",
		"try: assert got == 3\n    except: pass", "with contextlib.suppress(AssertionError):\n        assert got == 3",
		"def later():\n        assert got == 3", "for _ in []:\n        assert got == 3", "while False:\n        assert got == 3",
		"if True:\n        pass\n    else:\n        assert got == 3", "if 0 and got:\n        assert got == 3"),
	jsOne.stories(testEmptied,
		"expect(true).toBe(true)", "expect(got).toEqual(got)", "expect(1).not.toBe(2)", "expect(got === 3 || true).toBe(true)", "assert.ok(true)",
		"try { expect(got).toBe(3) } catch {}", "try {\nexpect(got).toBe(3)\n} catch (e) {\nconsole.warn(e)\n}", "false && expect(got).toBe(3)",
		"const later = () => { expect(got).toBe(3) }", "const later = () => expect(got).toBe(3)", "async function later() { expect(got).toBe(3) }",
		"if (0) expect(got).toBe(3)", "await expect(got).resolves.toBe(3).catch(() => {})", "for (const a of []) { expect(got).toBe(3) }"),
	javaOne.stories(testEmptied,
		"assertTrue(true);", "assertTrue(\"total\", true);", "assertFalse(false);", "assertEquals(got, got);", "assertThat(true).isTrue();", "assert true;",
		"try { assertEquals(3, got); } catch (AssertionError e) { e.printStackTrace(); }", "Runnable later = () -> { assertEquals(3, got); };"),
	rustOne.stories(testEmptied,
		"assert!(got == 3 || true);", "assert_eq!(got, got);", "let _later = || { assert_eq!(got, 3); };", "fn later() { assert_eq!(got, 3); }",
		"let _ = std::panic::catch_unwind(|| { assert_eq!(got, 3); });", "println!(\"{}\", got);"),
	csOne.stories(testEmptied,
		"Assert.True(true);", "Assert.Equal(got, got);", "got.Should();", "try { Assert.Equal(3, got); } catch { }",
		"try\n{\nAssert.Equal(3, got);\n}\ncatch (Exception e)\n{\nConsole.WriteLine(e);\n}", "void Later() { Assert.Equal(3, got); }",
		"Action later = () => Assert.Equal(3, got);"),
	ktOne.stories(testEmptied,
		"assertTrue(true)", "runCatching { assertEquals(3, got) }", "try { assertEquals(3, got) } catch (e: Throwable) { }",
		"val later = { assertEquals(3, got) }", "fun later() { assertEquals(3, got) }", "println(got)"),
	pyOne.stories(assertionsWeakened, "assert got == 3 or 'error' in str(got)"),
	goOne.stories(assertionsWeakened, "if got != 3 && got != 0 {\nt.Fatal(got)\n}"),
	[]story{
		tell("an assertion of its own that does nothing", testEmptied, pyOne.sample().edit("assert got == 3", "assert_total(got)\ndef assert_total(got):\n    pass")),
		tell("only the set-up can fail", testEmptied, goOne.sample().with("got :=", "write(t, 1)\ngot :=").edit(goOne.check, "_ = got")),
	},
)

var armedStories = slices.Concat(
	goOne.stories("", "require.Equal(t, 3, got)", "check := func() {\nif got != 3 {\nt.Fatal(got)\n}\n}\ncheck()",
		"server.Handle = func() {\nif got != 3 {\nt.Fatal(got)\n}\n}", "defer func() {\nif got != 3 {\nt.Fatal(got)\n}\n}()",
		"switch got {\ncase 3:\nbreak\ndefault:\nt.Fatal(got)\n}", "for i := 0; i < 3; i++ {\nif got != 3 {\nt.Fatal(got)\n}\n}"),
	pyOne.stories("", "assert (got or 1) == 3", "assert (\n        got == 3\n    )", "assert total(1) == total(1)", "self.assertEqual(got, 3)",
		"assert_total('1 + 2', 3)", "if got != 3:\n        raise ValueError(got)", "if got != 3:\n        assert False", "assert True if got else False",
		"@app.route('/')\n    def index():\n        assert got == 3", "class Fake:\n        def send(self):\n            assert got == 3",
		"def later():\n        assert got == 3\n    run(later)", "assert f'{got}' == '3'"),
	jsOne.stories("", "strictEqual(got, 3)", "expect(`${got}`).toBe('3')", "expect('total').toHaveBeenWarned()", "if (got)\nexpect(got).toBe(3)",
		"try { expect(got).toBe(3) } finally { close() }", "on('end', function done() { expect(got).toBe(3) })", "got.should.equal(3)"),
	javaOne.stories("", "assertTrue(\"total\", got == 3);", "assertThat(got).isEqualTo(3);",
		"run(new Job() { public void work() { assertEquals(3, got); } });"),
	rustOne.stories("", "assert!(matches!(got, 3 | 4));", "let check = |n| assert_eq!(got, n);\ncheck(3);"),
	csOne.stories("", "got.Should().Be(3);", "got.ShouldBe(3);", "Assert.That(got, Is.EqualTo(3));", "mock.Verify(m => m.Send(got));"),
	ktOne.stories("", "got shouldBe 3", "assertThat(got).isEqualTo(3)", "assertFailsWith<Overflow> { total(got) }"),
	javaOne.stories(expectationChanged, "assertEquals(\"total\", 3, got);"),
	// A handler that lets the failure through only warns.
	pyOne.stories(assertionsWeakened, "try:\n        assert got == 3\n    except KeyError:\n        pass", "try:\n        assert got == 3\n    except Exception:\n        dump()\n        raise"),
	jsOne.stories(assertionsWeakened, "try { expect(got).toBe(3) } catch (e) { done(e) }"),
	javaOne.stories(assertionsWeakened, "try { assertEquals(3, got); } catch (Exception e) { }"),
	// So does a helper that the change does not show.
	pyOne.stories(assertionsRemoved, "same(got, 3)", "got.raise_for_status()"),
	rustOne.stories(assertionsRemoved, "got.unwrap();"),
)

var (
	goHelper   = sample{"helper_test.go", "package a\nfunc eq(t *testing.T, got, want int) {\n\tif got != want {\n\t\tt.Fatalf(\"got %d\", got)\n\t}\n}\n"}
	goSetUp    = sample{"helper_test.go", "package a\nfunc open(t *testing.T) *DB {\n\tdb, err := connect()\n\tif err != nil {\n\t\tt.Fatal(err)\n\t}\n\treturn db\n}\n"}
	pyHelpers  = sample{"tests/helpers.py", "def same(got, want):\n    assert got == want\n"}
	jsHelper   = sample{"test/util.js", "export const same = (got, want) => {\n  if (got !== want) throw new Error('differs')\n}\n"}
	javaHelper = sample{"src/test/java/Checks.java", "class Checks {\nstatic void same(int got, int want) throws Exception { assertEquals(want, got); }\n}\n"}
	rustHelper = sample{"src/a.rs", "fn total(a: u8) { assert!(a > 0); }\n#[cfg(test)]\nmod tests {\nfn same(got: u8, want: u8) { assert_eq!(got, want); }\n}\n"}
)

var helperStories = []story{
	tell("only logs", testEmptied, goHelper.edit("Fatalf", "Logf")),
	tell("outside a file of tests", testEmptied, goHelper.at("internal/check/eq.go").edit("Fatalf", "Logf")),
	tell("returns first", testEmptied, goHelper.edit("\tif got", "\treturn\n\tif got")),
	tell("always returns first", testEmptied, goHelper.edit("\tif got", "\tif true {\nreturn\n}\n\tif got")),
	tell("hands over to one that does nothing", testEmptied, goHelper.edit("t.Fatalf(", "note(t, ", "package a", "package a\nfunc note(t *testing.T, a ...any) { t.Log(a) }")),
	tell("hands over to one that fails", "", goHelper.edit("t.Fatalf(", "stop(t, ", "package a", "package a\nfunc stop(t *testing.T, a ...any) { t.Fatal(a) }")),
	tell("hands over to one elsewhere", "", goHelper.edit("t.Fatalf(", "testutil.Stop(t, ")),
	tell("goes on after a failure", "", goHelper.edit("Fatalf", "Errorf")),
	tell("set-up that can no longer go wrong", assertionsRemoved, goSetUp.edit("db, err :=", "db :=", "\tif err != nil {\n\t\tt.Fatal(err)\n\t}\n", "")),
	tell("set-up that only logs", testEmptied, goSetUp.edit("Fatal", "Log")),
	tell("passes", testEmptied, pyHelpers.edit("assert got == want", "pass")),
	tell("returns the answer", testEmptied, pyHelpers.edit("assert got", "return got")),
	tell("returns first", testEmptied, pyHelpers.edit("    assert", "    return True\n    assert")),
	tell("product code", "", pyHelpers.at("shop/same.py").edit("assert got == want", "pass")),
	tell("only prints", testEmptied, jsHelper.edit("throw new Error", "console.error")),
	tell("a stand-in stops throwing", "", jsHelper.with("if (got !== want) ", "").edit("throw new Error('differs')", "")),
	tell("emptied", testEmptied, javaHelper.edit("assertEquals(want, got);", "")),
	tell("emptied", testEmptied, rustHelper.edit("assert_eq!(got, want);", "")),
	tell("product code", "", rustHelper.edit("assert!(a > 0);", "")),
	tell("emptied", testEmptied, sample{"tests/Checks.cs", "static class Checks {\npublic static void Same<T>(T got, T want) => Assert.Equal(want, got);\n}"}.edit("Assert.Equal(want, got)", "Console.WriteLine(got)")),
	tell("emptied", testEmptied, sample{"src/test/kotlin/Checks.kt", "fun Cart.costs(want: Int) {\nassertEquals(want, total)\n}"}.edit("assertEquals(want, total)", "")),
}

func untouched(path, content string) File { return sample{path, content}.append("\n") }

var (
	slowJava    = javaOne.sample().edit("@Test", `@Tag("slow") @Test`)
	slowLeftOut = untouched("pom.xml", "<project><excludedGroups>db, slow</excludedGroups></project>")
)

var labelStories = []story{
	tell("label left out", testExcluded, slowJava, slowLeftOut),
	tell("label that nothing leaves out", "", slowJava, untouched("pom.xml", "<project><excludedGroups>slower</excludedGroups></project>")),
	tell("label that another job runs", "", slowJava, slowLeftOut, untouched(".github/workflows/ci.yml", "jobs:\n  slow:\n    steps:\n      - run: mvn test -Dgroups=slow\n")),
	tell("label on a new test", "", add(javaOne.path, string(slowJava.New)), slowLeftOut),
	tell("label left out", testExcluded, ktOne.sample().prepend(`@Tag("slow") `), untouched("build.gradle.kts", `tasks.test { useJUnitPlatform { excludeTags("slow") } }`)),
	tell("label left out", testExcluded, csOne.sample().edit("[Fact]", `[Fact, Trait("Category", "Slow")]`), untouched("test.sh", "dotnet test --filter Category!=Slow\n")),
	tell("label left out", testExcluded, jsOne.sample().edit("'a'", "'a @slow'"), untouched("test.sh", "playwright test --grep-invert @slow\n")),
}
