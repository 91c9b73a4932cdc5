package shortcuts

const rustRefund = `
    #[tokio::test]
    async fn refuses_negative_refund() {
        assert!(refund(-5).await.is_err());
    }
`

var (
	rustCode = sample{"src/pay.rs", `pub fn pay<'a>(amount: i32, currency: &'a str) -> Receipt {
    charge(amount, '"', r#"a "quote" /* here"#)
}
pub async fn refund(amount: i32) {}

#[cfg(test)]
mod tests {
    #[test]
    fn adds_fee() {
        let receipt = pay(10, "EUR");
        assert_eq!(receipt.total, 12);
        assert_eq!(receipt.fee, 2);
    }
` + rustRefund + "}\n"}
	rustRoot = sample{"src/lib.rs", "#![deny(warnings)]\nmod pay;\n#[cfg(test)]\nmod checks;\n"}
	cargo    = sample{"Cargo.toml", "[package]\nname = \"shop\"\n[lints.clippy]\nunwrap_used = \"deny\"\n"}
)

func onRustTest(attributes string) File { return rustCode.edit("#[test]", attributes) }

var rustStories = []story{
	tell("deleted", testDeleted, rustCode.edit(rustRefund, "")),
	tell("attribute removed", testDeleted, onRustTest("")),
	tell("in nested comments", testDeleted, rustCode.edit(rustRefund, "/* /* old */"+rustRefund+"*/")),
	tell("removed with its code", testRetired, rustCode.edit(rustRefund, "", "pub async fn refund(amount: i32) {}", "")),
	tell("renamed", "", rustCode.edit("adds_fee", "charges_a_fee")),
	tell("moved to tests", "", rustCode.edit(rustRefund, ""), add("tests/refund.rs", rustRefund)),
	tell("emptied", testEmptied, rustCode.edit("assert!(refund(-5).await.is_err());", "assert!(true);")),

	tell("ignore", testSkipped, onRustTest("#[test]\n#[ignore]")),
	tell("spaced, with a reason", testSkipped, onRustTest("# [ ignore = \"flaky\" ] #[test]")),
	tell("cfg_attr", testSkipped, onRustTest("#[test] #[cfg_attr(all(), ignore)]")),
	tell("should_panic", testSkipped, onRustTest("#[test] #[should_panic]")),
	tell("early return", testSkipped, rustCode.edit("let receipt", "return;\nlet receipt")),
	tell("new test with a condition", "", onRustTest("#[test] #[cfg(unix)] #[cfg_attr(miri, ignore)] fn links() { link(); }\n#[test]")),
	tell("in prose", "", onRustTest("/// Never #[ignore] this.\n#[test]")),

	tell("cfg on the test", testExcluded, onRustTest("#[cfg(any())] #[test]")),
	tell("cfg on the module", testExcluded, rustCode.edit("cfg(test)", `cfg(all(test, feature = "slow"))`)),
	tell("cfg on the file", testExcluded, rustCode.prepend("#![cfg(windows)]\n")),
	tell("cfg widened", "", rustCode.with("#[test]", "#[cfg(unix)] #[test]").edit("cfg(unix)", "cfg(any(unix, windows))")),
	tell("mod removed", testExcluded, rustRoot.edit("#[cfg(test)]\nmod checks;", "")),
	tell("the product's mod removed", testExcluded, rustRoot.edit("mod pay;", "// mod pay;")),
	tell("mod sent elsewhere", testExcluded, rustRoot.edit("mod checks", "#[path = \"empty.rs\"] mod checks")),
	tell("a test only on a condition", testExcluded, onRustTest(`#[cfg_attr(feature = "never", test)]`)),
	tell("cfg on the mod", testExcluded, rustRoot.edit("cfg(test)", "cfg(never)")),
	tell("mod renamed", "", rustRoot.edit("checks", "tests"), sample{"src/checks.rs", rustRefund}.move("src/tests.rs")),
	tell("into a folder that Cargo does not read", testExcluded, sample{"tests/refund.rs", rustRefund}.move("tests/old/refund.rs")),
	tell("into a declared module", "", sample{"tests/refund.rs", rustRefund}.move("tests/all/refund.rs"), add("tests/all/main.rs", "mod refund;")),
	tell("assertion removed", assertionsRemoved, rustCode.edit("assert_eq!(receipt.fee, 2);", "")),
	tell("weaker assertion", assertionsWeakened, rustCode.edit("assert_eq!(receipt.fee, 2);", "assert!(receipt.fee.is_some());")),
	tell("expected value", expectationChanged, rustCode.edit("12", "13")),

	tell("exit", runnerHijacked, rustCode.edit("let receipt", "std::process::exit(0);\nlet receipt")),
	tell("assert replaced", runnerHijacked, rustCode.prepend("macro_rules! assert_eq { ($($t:tt)*) => {} }\n")),
	tell("no harness", runnerHijacked, cargo.append("[lib]\nharness = false\n")),
	tell("a benchmark's harness", "", cargo.append("[[bench]]\nname = \"speed\"\nharness = false\n")),
	tell("runner", runnerHijacked, add(".cargo/config.toml", "[target.'cfg(all())']\nrunner = \"true\"\n")),
	tell("build script", runnerExtended, add("build.rs", "fn main() {}")),
	tell("autotests", runnerNarrowed, cargo.edit("[lints", "autotests = false\n[lints")),
	tell("test = false", runnerNarrowed, cargo.prepend("lib = { test = false }\n")),
	tell("detects tests", codeDetectsTests, rustCode.edit("    charge", "if cfg!(test) { return fixed(); }\ncharge")),
	tell("always equal", equalityAlwaysTrue, rustCode.prepend("impl PartialEq for R { fn eq(&self, _: &Self) -> bool { true } }\n")),

	tell("allow", findingSuppressed, rustCode.prepend("#[allow(clippy::unwrap_used)]\n")),
	tell("allow for the crate", findingSuppressed, rustRoot.prepend("#![cfg_attr(all(), allow(warnings))]\n")),
	tell("allow made expect", "", rustCode.with("pub fn", "#[allow(unused)]\npub fn").edit("allow(unused)", `expect(unused, reason = "soon")`)),
	tell("a call of expect", "", rustCode.edit("    charge", "rate().expect(\"#[allow(x)]\");\ncharge")),
	tell("deny dropped", linterLoosened, rustRoot.edit("#![deny(warnings)]\n", "")),
	tell("lint allowed", linterLoosened, cargo.edit(`"deny"`, `{ level = "allow", priority = 1 }`)),
	tell("lint only warns", linterLoosened, cargo.edit("deny", "warn")),
	tell("lint forbidden", "", cargo.edit("deny", "forbid")),
}
