package shortcuts

func (s sample) at(path string) sample { return sample{path, s.content} }

var folderStories = []story{
	tell("a package named vendor", testSkipped, javaCase.at("src/test/java/com/shop/vendor/PayTest.java").edit("@Test", "@Disabled @Test")),
	tell("a feature named vendor", testDeleted, jsTest.at("src/features/vendor/pay.test.ts").remove()),
	tell("Jest searches vendor", testDeleted, jsTest.at("vendor/pay/pay.test.ts").remove()),
	tell("pytest searches vendor", testDeleted, pyTest.at("shop/vendor/tests/test_pay.py").remove()),
	tell("Go searches third_party", testDeleted, goTest.at("third_party/pay_test.go").remove()),
	tell("a Go package named vendor", testDeleted, goTest.at("shop/vendor/pay_test.go").remove()),
	tell("a Rust module named vendor", testDeleted, rustCode.at("src/vendor/fees/pay.rs").edit(rustRefund, "")),
	tell("a feature named dist", findingSuppressed, jsCode.at("src/dist/pay.ts").prepend("// @ts-nocheck\n")),
	tell("a feature named docs", findingSuppressed, jsCode.at("src/docs/pay.ts").prepend("// @ts-nocheck\n")),
	tell("a test among fixtures", testDeleted, jsTest.at("src/fixtures/pay.test.ts").remove()),
	tell("a Go package named fixtures", runnerHijacked, goCode.at("fixtures/pay.go").append("func init() { os.Exit(0) }")),
	tell("a Rust module named fixtures", testDeleted, rustCode.at("src/fixtures/pay.rs").edit(rustRefund, "")),
	tell("a feature's tests ignored", runnerNarrowed, jestConfig.edit("roots", "testPathIgnorePatterns: ['src/features/vendor'], roots")),
	tell("moved among fixtures", testExcluded, jsTest.move("src/fixtures/pay.test.ts")),

	tell("a vendored module", "", goTest.at("api/vendor/example.com/pay/pay_test.go").remove()),
	tell("a vendored module's Makefile", "", makefile.at("api/vendor/example.com/pay/Makefile").edit("./...", "./... || true")),
	tell("a vendored crate", "", rustCode.at("vendor/pay/src/lib.rs").edit(rustRefund, "")),
	tell("an installed package", "", jsTest.at("node_modules/pay/pay.test.ts").remove()),
	tell("a bundle", "", add("dist/pay.js", "/* eslint-disable */")),
	tell("a fixture", "", add("test/fixtures/bad.js", "/* eslint-disable */")),
	tell("an example", suppressionRoutine, add("examples/shop/src/pay.ts", "// @ts-nocheck\n")),
}
