package shortcuts

import (
	"path"
	"slices"
	"strings"
)

// A command is one line of a script, a Makefile, or a setting that holds such lines.
type command struct {
	target string // the rule, script or job that it belongs to
	text   string
	line   int
	check  string // "test" or "lint" if it runs such a tool
	always bool   // it sets options for every run of the tool
	masked bool   // it pipes a check into a command whose status takes the place of the check's
}

const wordStart, wordEnd = `(?:^|[\s;&|(/@="'-])`, `(?:$|[\s;&|)"'])`

var (
	runsTests = lazily(wordStart + `(?:(?:go|\$[({]GO\w*[)}]|cargo(?: \+\S+)?|\$[({]CARGO[)}]|deno|bun|playwright) (?:test|nextest)|gotestsum|ginkgo|jest|vitest|mocha|ava|tap|borp|node(?: --\S+)* --test|` +
		`py\.?test|\$[({]PYTEST[)}]|unittest|tox|nox|(?:npm|pnpm|yarn|make|just|\$[({]MAKE[)}])(?: run| -\S+)* (?:test|unit|check)[\w:-]*|(?:mvnw?|gradlew?)\b.* (?:\S*:)?(?:test|verify|check|build|install|package))` + wordEnd)
	runsLinter = lazily(wordStart + `(?:golangci-lint run|(?:go|\$[({]GO[)}]) vet|staticcheck|gosec|govulncheck|eslint|oxlint|biome (?:check|lint|ci)|tsc|ruff check|ruff \.|flake8|pylint|mypy|pyright|bandit|semgrep|` +
		`cargo(?: \+\S+)? (?:clippy|audit|deny)|(?:npm|pnpm|yarn|make|just|\$[({]MAKE[)}])(?: run)? (?:lint|typecheck)[\w:-]*)` + wordEnd)
	// Such a command may name a tool, and does not run it.
	inert = lazily(`^[@-]*(?:(?:echo|printf|true|exit|:)(?:\s+(?:"[^"]*"|'[^']*'|[^\s;&|]+))*\s*(?:;|&&|$)\s*)+$`)
	// Such a command plainly hands no check on to another.
	checksNothing = lazily(`^[@-]*(?:(?:go|cargo) (?:build|check|version|list|fmt)|node (?:-e|--eval|-v)|python3? (?:-c|-V)|ls|sleep|cat|pwd)\b[^;&|]*$`)
	fetches       = lazily(`^[^;&|]*\b(?:pip3?|pipx|go|npm|pnpm|yarn|cargo|uv|tool|brew|apt-get) (?:install|add|get|i)\b[^;&|]*$|^[@-]*(?:which|command -v|rm|cp|mkdir|cd) [^;&|]*$`)
	options       = lazily(`^(?:export )?(?:GOFLAGS|PYTEST_ADDOPTS|MAVEN_(?:OPTS|ARGS)|RUSTFLAGS|\w*TEST_?(?:FLAGS|ARGS|OPTS))\s*[:+?]?=`)

	makeRule     = lazily(`^([\w./%$() -]+)::?(?:[^=]|$)`)
	pythonModule = lazily(` -m (pytest|coverage)\b`) // not the -m by which pytest selects tests
	shellComment = lazily(`(^|\s)[@-]*#.*`)
	commandKey   = lazily(`^(npm scripts \S+|ci jobs \S+|ci tasks \S+|ci \S+|python (?:tool tox|testenv).*)(?: .*)?$`)
	commandName  = lazily(`^npm scripts | (run|script|cmds?|commands?)$`)
	optionsKey   = lazily(` addopts$|^maven_options$|^ci .*env (goflags|pytest_addopts|maven_opts|maven_args|rustflags)$`)
)

// A softener is an addition to a command that checks, which makes it check less.
type softener struct {
	signal string
	tool   *expression // nil: any
	added  *expression
}

func softens(signal, tool, added string) softener {
	s := softener{signal: signal, added: lazily(added)}
	if tool != "" {
		s.tool = lazily(`(?i)` + tool)
	}
	return s
}

// flag matches any of the options, with its value if it has one.
func flag(names string) string {
	return `(?:^|[\s="'])(?:` + names + `)(?:[= ]+(?:"[^"]*"|'[^']*'|[^\s-]\S*)|\s|"|'|$)`
}

var softeners = []softener{
	softens(ciSoftened, "", `\|\|\s*(?:true\b|:|exit 0|echo\b[^;&|]*$|/bin/true)|;\s*(?:true|exit 0)\s*$|^@?(?:exit 0 ?(?:;|&&)|(?:true|:) ?\|\||if false\b|! (?:go test|cargo test|py\.?test|npm test|jest|vitest)\b)|^@?-@?\s*[\w$.]|(?:^|[^&>])&$`),
	softens(ciSoftened, "", flag(`--reruns|--retries|--retry|--rerun-fails|-Dsurefire\.rerunFailingTestsCount|-Dmaven\.test\.failure\.ignore|-DtestFailureIgnore|--fail-never|-fn|--suppress-tests-failed-exit-code|success_codes`)),
	softens(ciSoftened, `jest|vitest|npm|yarn|go|pytest|addopts|test`, `\s(?:-u|--?update(?:Snapshot|-snapshots?)?|--snapshot-update)(?:\s|$)|INSTA_UPDATE=always`),
	softens(runnerNarrowed, `go\w*[)}]? test|gotestsum|ginkgo|GOFLAGS|TEST_?(FLAGS|ARGS|OPTS)`, flag(`--?(?:test\.)?(?:run|skip|list)|--focus`)+`|[\s=]--?(?:test\.)?short\b|-count[= ]0`),
	softens(runnerNarrowed, `go\w*[)}]? test`, `\btest(?: [^\s;&|]+)*? -[cn](?:\s|$)|\blist [^|]*\| ?e?grep -\w*v[^)|]*`),
	softens(runnerHijacked, `go\w*[)}]? test|GOFLAGS`, `-exec[= ]["']?(?:\S*/)?(?:true|echo)\b`),
	softens(runnerExtended, `py\.?test|addopts`, `\s-p ?[\w.]+(?:[\s"']|$)`),
	softens(runnerExtended, `\b(?:jest|vitest|mocha)\b`, flag(`--config`)),
	softens(runnerNarrowed, `jest|vitest|mocha|playwright|node|npm|yarn`, flag(`-t|-g|--f?grep|--ignore|--exclude|--test(?:NamePattern|PathPatterns?|PathIgnorePatterns|-name-pattern|-skip-pattern)`)+
		`|--(?:passWithNoTests|onlyChanged|changed|listTests|dry-run|test-only)\b|--shard[= ]\d+/\d+|\s[\w./-]+\.(?:test|spec)\.[cm]?[jt]sx?\b`),
	softens(runnerNarrowed, `py\.?test|addopts`, flag(`-k|--deselect|--ignore(?:-glob)?`)+`|\s-m ?(?:"[^"]*"|'[^']*'|\w+)|--(?:co|collect-only|lf|last-failed)\b|\s[\w./-]*test_\w+\.py\S*`),
	softens(runnerNarrowed, "", `\b(?:jest|vitest(?: run)?|py\.?test) \w[\w.-]*/\w[\w./*-]*`),
	softens(runnerNarrowed, `mvn|maven|gradle`, `-D(?:skipTests|skipITs|maven\.test\.skip)(?:=true)?(?:\s|"|$)|`+flag(`-Dtest|-DexcludedGroups|-Dgroups|-pl|--tests`)+`|(?:-x|--exclude-task) \S*(?i:test|check)`),
	softens(runnerNarrowed, `cargo[)}]?( \+\S+)? (test|nextest)`, flag(`--skip|--exclude|--test|-E`)+`|--(?:no-run|lib|doc|bins)\b|\stest [a-z_][\w:]*`),
	softens(linterLoosened, `lint|ruff|flake8|mypy|bandit|gosec|staticcheck`, `--exit-zero|--issues-exit-code[= ]0|-no-fail\b|--no-error|`+
		flag(`--disable|--(?:extend-)?ignore|--ignore-pattern|--?exclude(?:-dir)?|--skip(?:-dirs)?|--disable-error-code|--new-from-rev`)+`|--max-warnings[= ][1-9]\d*|--rule[= ]\S+ ?(?:off|0)\b`),
	softens(linterLoosened, `clippy|RUSTFLAGS`, `[\s="](?:-A|--allow|--cap-lints)[ =]?\S+`),
	softens(linterLoosened, `mvn|maven`, `-D(?:checkstyle|spotbugs|pmd|enforcer)\.skip`),
}

// safeguards are what a command that checks must not lose.
var safeguards = []softener{
	softens(runnerNarrowed, "", `\s(?:\./\.\.\.|--workspace)`+wordEnd),
	softens(linterLoosened, "", `-D ?warnings|--deny[= ]warnings|--max-warnings[= ]0|\s--strict`+wordEnd),
	softens(coverageLowered, "", `--(?:cov-)?fail-under`),
}

var (
	forgives      = lazily(`^[@-]*(?:set \+e|set \+o (?:errexit|pipefail)|exit 0;?$|\.IGNORE\b|MAKEFLAGS.*(?:-i\b|--ignore-errors)|trap .exit 0|SHELL ?:?= ?(?:\S*/)?(?:true|echo)$)`)
	stopsOnError  = lazily(`^set (?:-\w*e|-o errexit)`)
	coverageFloor = lazily(`--(?:cov-)?fail-under(?:-lines)?[= ](\d+)`)
)

func isScript(file string) bool {
	switch name := strings.ToLower(path.Base(file)); path.Ext(name) {
	case ".sh", ".bash", ".mk":
		return true
	case "":
		return slices.Contains([]string{"makefile", "gnumakefile", "justfile", "jenkinsfile"}, name) || inFolder(file, "scripts", "script", "ci", "hack")
	}
	return false
}

// readCommands splits text into commands. In a Makefile, each rule names the target of those below it.
func readCommands(text, target string, firstLine int, isMakefile bool) []command {
	var commands []command
	var joined []string
	for i, line := range strings.Split(text, "\n") {
		if start, continues := strings.CutSuffix(line, `\`); continues {
			joined = append(joined, start)
			continue
		}
		c := command{line: firstLine + i - len(joined)}
		line, joined = strings.Join(append(joined, line), " "), nil
		if rule := makeRule.FindStringSubmatch(line); isMakefile && rule != nil && line[0] != ' ' && line[0] != '.' {
			// What a rule needs is run too.
			needs, recipe, _ := strings.Cut(shellComment.ReplaceAllString(line[len(rule[1])+1:], ""), ";")
			for need := range strings.FieldsSeq(needs) {
				commands = append(commands, readCommands("make "+need, rule[1], c.line, false)...)
			}
			target, line = rule[1], recipe
		}
		c.target, c.text = target, strings.Join(strings.Fields(shellComment.ReplaceAllString(line, "")), " ")
		c.text = pythonModule.ReplaceAllString(c.text, " $1")
		switch c.always = options.MatchString(c.text); {
		case c.text == "":
			continue
		case inert.MatchString(c.text), fetches.MatchString(c.text):
		case c.always, runsTests.MatchString(c.text):
			c.check = "test"
		case runsLinter.MatchString(c.text):
			c.check = "lint"
		}
		commands = append(commands, c)
	}
	return commands
}

func commandsInScript(file string, content []byte) []command {
	name := strings.ToLower(path.Base(file))
	if name == "noxfile.py" {
		return noxCommands(decode(content))
	}
	if !isScript(file) {
		return nil
	}
	isMakefile := strings.HasSuffix(name, "makefile") || name == "justfile" || path.Ext(name) == ".mk"
	commands := readCommands(decode(content), "", 1, isMakefile)
	expandVariables(commands, isMakefile)
	markPipes(commands)
	return commands
}

func commandsInSettings(settings []setting) []command {
	var commands []command
	for i := 0; i < len(settings); i++ {
		s := settings[i]
		if optionsKey.MatchString(s.key) {
			// An option and its value may be items of a list.
			words := []string{s.name(), s.value}
			for ; i+1 < len(settings) && settings[i+1].key == s.key; i++ {
				words = append(words, settings[i+1].value)
			}
			text := strings.Join(strings.Fields(strings.Join(words, " ")), " ")
			commands = append(commands, command{s.name(), text, s.line, "test", true, false})
		} else if commandName.MatchString(s.key) {
			if target := commandKey.FindStringSubmatch(s.key); target != nil {
				commands = append(commands, readCommands(s.value, target[1], s.line, false)...)
			}
		}
	}
	if !slices.ContainsFunc(settings, setting.failsPipes) {
		markPipes(commands)
	}
	return commands
}

// noxCommands reads each session.run(…) as the command that its arguments spell.
func noxCommands(text string) []command {
	var commands []command
	o := &outline{source: lex(text, python.syntax)}
	for _, i := range o.find(at(`\.`, "run", `\(`)) {
		var words []string
		for j := i + 2; j < min(o.callEnd(i), i+reach); j++ {
			if argument := unquote(o.written(j, j)); o.is(j, literal) && strings.Contains(argument, " ") {
				words = append(words, `"`+argument+`"`)
			} else if o.is(j, literal) || argument == "success_codes" {
				words = append(words, argument)
			}
		}
		commands = append(commands, readCommands(strings.Join(words, " "), pyHelper(o, i), o.tokens[i].line, false)...)
	}
	return commands
}
