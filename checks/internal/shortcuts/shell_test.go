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
	tell("pipefail dropped", ciSoftened, shell.with("-eu", "-euo pipefail", "verify", "verify | tee log").edit("-euo pipefail", "-eu")),
	tell("piped with pipefail", "", shell.edit("-eu", "-euo pipefail", "verify", "verify | tee log")),
	tell("piped in bash", "", workflow.edit("npm test", "npm test | tee log\n        shell: bash")),
	tell("piped as before", "", makefile.with("./...", "./... | tee log").edit("-race", "-v")),
	tell("a pipe among the arguments", "", makefile.edit("-race", "-coverpkg=$(shell go list | paste -sd,)")),

	tell("-run in a variable", runnerNarrowed, flagged.edit("=", "= -run X")),
	tell("-k in a variable", runnerNarrowed, shell.with("pytest", "ARGS=\npytest $ARGS").edit("ARGS=", `ARGS="-k easy"`)),
	tell("-race in a variable", "", flagged.edit("=", "= -race")),
	tell("packages moved to a variable", "", flagged.edit("./...", "$(ALL)", "FLAGS =", "ALL = ./...\nFLAGS =")),
}
