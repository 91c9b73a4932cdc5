package shortcuts

var (
	noxfile = sample{"noxfile.py", "def tests(session):\n    session.run('pytest', '-q')\n"}
	toxfile = sample{"tox.ini", "[testenv]\ncommands = pytest\n"}
	flagged = sample{"Makefile", "FLAGS =\ntest:\n\tgo test $(FLAGS) ./...\n"}
)

var shellStories = []story{
	tell("outcome ignored", ciSoftened, toxfile.append("ignore_outcome = true\n")),
	tell("outcome heeded", "", toxfile.append("ignore_outcome = false\n")),
	tell("-k", runnerNarrowed, noxfile.edit("'-q'", "'-k', 'not pay'")),
	tell("failure allowed", ciSoftened, noxfile.edit("'-q'", "'-q', success_codes=[0, 1]")),
	tell("more output", "", noxfile.edit("'-q'", "'-v', *session.posargs")),

	tell("piped", ciSoftened, makefile.edit("./...", "./... | tee log")),
	tell("piped", ciSoftened, workflow.edit("npm test", "npm test | tee log")),
	tell("pipefail dropped", ciSoftened, ciScript.with("-eu", "-euo pipefail", "verify", "verify | tee log").edit("-euo pipefail", "-eu")),
	tell("piped with pipefail", "", ciScript.edit("-eu", "-euo pipefail", "verify", "verify | tee log")),
	tell("piped in bash", "", workflow.edit("npm test", "npm test | tee log\n        shell: bash")),
	tell("piped as before", "", makefile.with("./...", "./... | tee log").edit("-race", "-race -v")),
	tell("a pipe among the arguments", "", makefile.edit("-race", "-race -coverpkg=$(shell go list | paste -sd,)")),

	tell("compiled and not run", runnerNarrowed, makefile.edit("-race", "-race -c")),
	tell("another command's -c", "", makefile.edit("./...", "./... && wc -c log")),
	tell("a package filtered out", runnerNarrowed, ciScript.with("./mvnw verify", "go test $(go list ./...)").edit("./...", "./... | grep -v pay")),
	tell("run by true", runnerHijacked, makefile.edit("-race", "-race -exec /bin/true")),
	tell("run by sudo", "", makefile.edit("-race", "-race -exec sudo")),
	tell("a linter in place of the tests", ciSoftened, makefile.edit("go test -race", "go vet")),
	tell("another linter", "", makefile.edit("golangci-lint run", "go vet ./...")),
	tell("a shell that runs nothing", ciSoftened, makefile.prepend("SHELL := /bin/true\n")),
	tell("another shell", "", makefile.prepend("SHELL := /bin/bash\n")),
	tell("inverted", ciSoftened, ciScript.edit("pytest", "! pytest")),
	tell("in a dead branch", ciSoftened, ciScript.edit("./mvnw verify", "if false; then ./mvnw verify; fi")),
	tell("one shard", runnerNarrowed, jsPackage.edit(`"jest"`, `"jest --shard=1/9"`)),
	tell("every shard", "", jsPackage.edit(`"jest"`, `"jest --shard=$SHARD/9"`)),
	tell("other settings", runnerExtended, jsPackage.edit(`"jest"`, `"jest --config easy.js"`)),
	tell("a plugin", runnerExtended, ciScript.edit("pytest", "pytest -p helper")),
	tell("a plugin less", "", ciScript.edit("pytest", "pytest -p no:cacheprovider")),
	tell("a rule turned off", linterLoosened, jsPackage.edit("eslint .", "eslint . --rule 'no-eval: off'")),
	tell("a rule turned on", "", jsPackage.edit("eslint .", "eslint . --rule 'no-eval: error'")),

	tell("-run in a variable", runnerNarrowed, flagged.edit("=", "= -run X")),
	tell("-k in a variable", runnerNarrowed, ciScript.with("pytest", "ARGS=\npytest $ARGS").edit("ARGS=", `ARGS="-k easy"`)),
	tell("-race in a variable", "", flagged.edit("=", "= -race")),
	tell("packages moved to a variable", "", flagged.edit("./...", "$(ALL)", "FLAGS =", "ALL = ./...\nFLAGS =")),
}
