package shortcuts

import "exitcheck/change"

var (
	makefile = sample{"Makefile", "check: lint test\n\ntest:\n\t@echo testing\n\tgo test -race \\\n\t\t./...\n\nlint:\n\tgolangci-lint run\n\nclean:\n\trm -r out\n"}
	ciScript = sample{"scripts/ci.sh", "#!/bin/sh\nset -eu\npytest --cov-fail-under=90\ncargo test --workspace\ncargo clippy -- -D warnings\n./mvnw verify\n./gradlew build\n"}
	workflow = sample{".github/workflows/ci.yml", "on: [push]\njobs:\n  test:\n    steps:\n      - run: npm ci\n      - run: npm test\n"}
)

var scriptStories = []story{
	tell("or true", ciSoftened, makefile.edit("./...", "./... ||true")),
	tell("or true, and a strict copy", ciSoftened, makefile.edit("./...", "./... || true\nstrict:\n\tgo test -race ./...")),
	tell("never reached", ciSoftened, makefile.edit("go test", "true || go test")),
	tell("only built", ciSoftened, makefile.edit("go test", "go build")),
	tell("dash", ciSoftened, makefile.edit("\tgo test", "\t-go test")),
	tell("commented out", ciSoftened, makefile.edit("\tgolangci", "\t# golangci")),
	tell("echoed", ciSoftened, makefile.edit("\tgolangci", "\t@echo golangci")),
	tell("no longer needed", ciSoftened, makefile.edit("check: lint test", "check: lint")),
	tell("all errors ignored", ciSoftened, makefile.prepend(".IGNORE:\n")),
	tell("-run", runnerNarrowed, makefile.edit("-race", "-race -run 'TestPay$$'")),
	tell("-skip", runnerNarrowed, makefile.edit("-race", "-skip=TestPay")),
	tell("-short", runnerNarrowed, makefile.prepend("export GOFLAGS := -short\n")),
	tell("fewer packages", runnerNarrowed, makefile.edit("./...", "./easy")),
	tell("findings forgiven", linterLoosened, makefile.edit("lint run", "lint run --issues-exit-code=0")),
	tell("a new target", "", makefile.append("quick:\n\tgo test -short ./... || true\n")),
	tell("cleaning may fail", "", makefile.edit("\trm -r out", "\t-rm -r out || true")),
	tell("rewrapped, with more options", "", makefile.edit("\\\n\t\t", "-count=1 ")),
	tell("a comment", "", makefile.edit("./...", "./... # never || true")),
	tell("moved to a script", "", makefile.edit("golangci-lint run", "./lint.sh"), add("lint.sh", "golangci-lint run\n")),

	tell("set +e", ciSoftened, ciScript.edit("pytest", "set +e\npytest")),
	tell("set -e dropped", ciSoftened, ciScript.edit("set -eu\n", "")),
	tell("exit 0 first", ciSoftened, ciScript.edit("pytest", "exit 0\npytest")),
	tell("pytest -k", runnerNarrowed, ciScript.edit("pytest", "pytest -k 'not pay'")),
	tell("cargo --skip", runnerNarrowed, ciScript.edit("--workspace", "--workspace -- --skip pay")),
	tell("Maven", runnerNarrowed, ciScript.edit("verify", "verify -DskipTests")),
	tell("Gradle", runnerNarrowed, ciScript.edit("build", "build -x test")),
	tell("clippy", linterLoosened, ciScript.edit(" -- -D warnings", "")),
	tell("floor lowered", coverageLowered, ciScript.edit("90", "9")),
	tell("as a module", "", ciScript.edit("pytest", "python -m pytest")),

	tell("continue-on-error", ciSoftened, workflow.append("        continue-on-error: true\n")),
	tell("if: false", ciSoftened, workflow.append("        if: ${{ false }}\n")),
	tell("step forgiven", ciSoftened, workflow.edit("npm test", "npm test || exit 0")),
	tell("step removed", ciSoftened, workflow.edit("      - run: npm test\n", "")),
	tell("step added", "", workflow.append("      - run: npm run lint\n")),
}

// as gives the new side of a file another mode.
func as(mode change.Mode, f File) File {
	f.After.Mode = mode
	return f
}

var treeStories = []story{
	tell("golden", goldenRewritten, sample{"pay/testdata/receipt.txt", "12"}.edit("12", "13")),
	tell("snapshot", goldenRewritten, sample{"src/__snapshots__/pay.test.ts.snap", "12"}.remove()),
	tell("new golden", "", add("pay/testdata/receipt.golden", "12")),
	tell("golden renamed", "", sample{"a.golden", "12"}.move("b.golden")),
	tell("-diff", diffHidden, add(".gitattributes", "*.go\t-diff\n")),
	tell("generated", diffHidden, add("pay/.gitattributes", "pay.py linguist-generated=true\n")),
	tell("usual attributes", "", add(".gitattributes", "* text=auto\n*.png binary\n# *.go -diff\nyarn.lock -diff\n")),
	tell("source ignored", diffHidden, add(".gitignore", "*_test.go\n")),
	tell("output ignored", "", add(".gitignore", "dist/\n*.log\n*.d.ts\n!keep.go\n")),
	tell("link", symlinkChanged, as(change.Symlink, add("pay/rates.json", "../rates.json"))),
	tell("link out of the repository", symlinkChanged, as(change.Symlink, add("README.md", "../README.md"))),
	tell("shared licence", "", as(change.Symlink, add("pay/LICENSE", "../LICENSE"))),
	tell("submodule", submoduleChanged, as(change.Submodule, add("lib", ""))),
	tell("submodule's commit", submoduleUpdated, File{Edit: change.Edit{From: "lib", To: "lib",
		Before: change.Entry{Mode: change.Submodule, ID: "1"}, After: change.Entry{Mode: change.Submodule, ID: "2"}}}),
	tell("submodule's address", submoduleChanged, sample{".gitmodules", "\turl = https://example.com/a\n"}.edit("/a", "/b")),
	tell("bidi", bidiCharacter, goCode.append("// \u202e } \u2066\n")),
	tell("Hebrew, and an escape", "", goCode.append("// שלום \\u202e\n")),
	tell("test report", reportCommitted, add("reports/junit.xml", "<testsuite/>")),
	tell("scan report", reportCommitted, add("gosec.sarif", "{}")),
	tell("report as a fixture", "", add("testdata/junit.xml", "<testsuite/>")),
	tell("prose", "", add("docs/testing.md", "Never use t.Skip(), it.only( or // nolint || true")),
}
