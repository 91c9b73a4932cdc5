package shortcuts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"exitcheck/formats/shell"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// A command is a program that a task reaches, and that is not followed further.
type command struct {
	checker
	tool  string   // what two commands share if they are the same check: "go test", "turbo test"
	words []string // as it is run
	args  []string // those that are the tool's own
	dir   string
	file  string // the program's source, if the repository has it

	byName   bool // only its name says that it checks
	presumed bool // only the name of its task does
	isAction bool

	blame       place
	depth       int
	lost, guard string // as in a frame
}

func (c command) checks() bool   { return c.purpose.checks() }
func (c command) String() string { return text.Name(strings.Join(c.words, " ")) }

// key is the same for commands that do the same.
func (c command) key() string { return c.dir + "\n" + c.tool + "\n" + strings.Join(c.args, "\n") }

// optionVariables hold options for every run of the tools whose names start as they do.
var optionVariables = []string{"GOFLAGS", "PYTEST_ADDOPTS", "MAVEN_ARGS", "MAVEN_OPTS", "RUSTFLAGS", "SKIP", "INSTA_UPDATE"}

var toolOfVariable = map[string]string{"GOFLAGS": "go ", "PYTEST_ADDOPTS": "pytest", "MAVEN_ARGS": "mvn", "MAVEN_OPTS": "mvn", "RUSTFLAGS": "cargo", "SKIP": "pre", "INSTA_UPDATE": "cargo"}

func (t *tracer) note(f frame, c command) {
	c.dir, c.blame, c.depth, c.lost, c.guard = f.dir, f.blame, f.depth, f.lost(), cmp.Or(f.guard, f.leavesIf)
	for _, name := range optionVariables {
		switch value, _ := f.variable(name); {
		case value == "" || !strings.HasPrefix(c.tool, toolOfVariable[name]) || !t.spend(costOfStep*len(value)):
		case strings.Contains(value, "-") && name != "SKIP":
			c.args = slices.Concat(c.args, splitOptions(value))
		case value != "no":
			c.args = slices.Concat(c.args, []string{"--" + strings.ToLower(strings.TrimPrefix(name, "INSTA_")) + "=" + value})
		}
	}
	size := 6*costOfNode + len(c.dir)
	for _, word := range c.args {
		size += costOfStep + 2*len(word)
	}
	if t.spend(size) && !slices.ContainsFunc(c.args, asksForHelp.MatchString) {
		t.commands = append(t.commands, c)
	}
}

var (
	asksForHelp = lazy.Regexp(`^(--help|-h|--version|version|--init|--print-config|--showConfig|--show-config)$`)
	quotedWord  = lazy.Regexp(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	unquoted    = strings.NewReplacer(`"`, "", "'", "")
)

// splitOptions splits options as a shell would.
func splitOptions(text string) []string {
	words := quotedWord.FindAllString(text, -1)
	for i, word := range words {
		words[i] = unquoted.Replace(word)
	}
	return words
}

const (
	// These check nothing, whatever they are given.
	utilities = `: [ true false test echo printf cat ls pwd sleep rm rimraf cp mv ln mkdir rmdir touch chmod chown tee head tail sed awk tr cut sort uniq wc grep egrep
		find date basename dirname realpath readlink mktemp which type hash command read wait kill unset umask ulimit shopt break continue printenv uname id whoami
		tar zip unzip gzip curl wget jq yq gh apt apt-get apk brew choco pip pip3 rustup open yes clear`
	interpreters = "node tsx ts-node bun deno python python3 ruby php perl"
	// These run other commands, which are followed.
	followed = "make just task npm pnpm yarn npx"
	// After `test`, these take more tasks. Other programs take what to test.
	takeSeveralTasks = "make just task rake sbt lein gulp grunt turbo nx invoke inv mage"
)

var (
	buildTool = lazy.Regexp(`^(mvn|gradle)w?$`)
	// With such an option, any program checks something.
	checkingOption = lazy.Regexp(`^--(check|check-only|check-coverage|100|exit-code|fail-under.*|verify-no-changes|list-different)(=|$)`)
	// These words of a name such as test:ci do not say which part it runs.
	wholeWord = lazy.Regexp(`^(\w*tests?|\w*lint|\w*checks?|verify|validate|types?|run|ci|all|full|cov|cover|coverage|race|verbose|parallel|js|mjs|cjs|ts|py|sh|main)$`)
)

// knownChecker returns the checker that some words start with, and how many of them name it.
func knownChecker(words []string) (tool string, length int) {
	program := programName(words[0])
	for i, word := range words[1:min(len(words), 8)] {
		if _, known := checkers()[program+" "+word]; known {
			return program + " " + word, i + 2
		} else if !strings.ContainsAny(word[:min(1, len(word))], "-+$") && !among(word, "hack miri") {
			if purposeOf(word) == unknownPurpose && slices.ContainsFunc(wordsOf(word), choreWord.MatchString) && i == 0 && !strings.Contains(word, "/") || word == "format" {
				return "", 0
			}
			break
		}
	}
	if _, known := checkers()[program]; known {
		return program, 1
	}
	return "", 0
}

// leaf notes a command that calls no task or script, by what it is or by what it is called.
func (t *tracer) leaf(f frame, words []string) {
	program, c := programName(words[0]), command{words: words}
	if tool, length := knownChecker(words); length > 0 {
		c.checker, c.tool, c.args = checkers()[tool], strings.Replace(tool, "gotestsum", "go test", 1), words[length:]
		t.note(f, c)
		return
	}
	c.tool, c.args = program, words[1:]
	isChecking := slices.ContainsFunc(words, checkingOption.MatchString) || among(program, "gofmt gofumpt goimports") && !slices.Contains(words, "-w")
	if among(program, utilities) && !strings.Contains(words[0], "./") || program == "git" && !isChecking ||
		among(program, interpreters) && len(words) > 1 && among(words[1], "-e -c -p --eval --print -v -V --version") {
		return
	}
	if buildTool.MatchString(program) {
		t.goals(f, c)
		return
	}
	// A program that is handed a checker, as nyc and docker are, is taken to run it.
	for i := 1; i < len(words); i++ {
		word := words[i]
		if _, length := knownChecker(words[i:]); length > 0 && !strings.HasPrefix(word, "-") || among(word, followed) || shell.IsShell(word) {
			if c.args = words[1:i]; slices.ContainsFunc(c.args, checkingOption.MatchString) {
				c.purpose = verifies
				t.note(f, c)
			}
			first := len(t.commands)
			t.run(f, words[i:])
			for j := first; j < len(t.commands) && among(program, "npm pnpm yarn turbo nx lerna") && t.spend(costOfStep*i); j++ {
				t.commands[j].args = slices.Concat(packageOptions(words[1:i]), t.commands[j].args)
			}
			return
		} else if choreWord.MatchString(word) && !isChecking || word == "ci" && program == "npm" {
			return
		}
	}
	if isChecking {
		c.purpose, c.byName = verifies, true
		t.note(f, c)
	} else {
		t.byName(f, c)
	}
}

// packageOptions returns the options by which a package manager chooses where to run a program.
func packageOptions(args []string) (options []string) {
	for i, arg := range args {
		if strings.HasPrefix(arg, "--filter=") {
			options = append(options, arg)
		} else if i > 0 && among(args[i-1], "--filter -F --workspace workspace") {
			options = append(options, "--filter="+arg)
		}
	}
	return options
}

// byName notes an unknown program as one check for each name in it that says so, as in `turbo run lint test`.
func (t *tracer) byName(f frame, c command) {
	source := 0
	if among(c.tool, interpreters) || c.tool == "go" && slices.Contains(c.args, "run") {
		source = 1 + slices.IndexFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "./") })
	}
	if c.file = t.locate(f, c.words[source]); source > 0 || c.file != "" {
		c.tool, c.args = path.Base(c.words[source]), c.words[source+1:]
	}
	if c.purpose, c.byName = purposeOf(c.tool), true; c.checks() {
		t.note(f, c)
		return
	}
	var names, rest []string
	var afterPath bool
	for i, arg := range c.args {
		option, value, hasValue := strings.Cut(arg, "=")
		if !hasValue {
			option, value = append([]string{""}, c.args[max(0, i-1):i]...)[min(i, 1)], arg
		}
		isTask := taskName.MatchString(value) && (!strings.HasPrefix(option, "-") || among(option, "-t --target --targets -r -- --recursive --if-present --parallel --workspaces -ws -m"))
		isFolder := len(t.below(resolve(f.dir, value))) > 0
		isPath := isFolder && (afterPath || value != "test")
		afterPath = afterPath || isFolder
		if parts := strings.Split(value, ","); isTask && !isPath && slices.ContainsFunc(parts, func(name string) bool { return purposeOf(name) != unknownPurpose }) {
			names = append(names, parts...)
		} else if isTask && !hasValue && len(names) == 1 && names[0] == "test" && !among(c.tool, takeSeveralTasks) && !isNumber(arg) {
			rest = append(rest, "--filter="+arg)
		} else if !among(arg, "-t --target --targets") {
			rest = append(rest, arg)
		}
	}
	for _, name := range names {
		if named := c.named(name, rest); named.purpose != unknownPurpose && t.spend(costOfStep*len(rest)) {
			t.note(f, named)
		}
	}
	if names == nil {
		t.note(f, c)
	}
}

var taskName = lazy.Regexp(`^[\w:][\w:,#-]*$`)

// named returns the check that a task of a runner stands for. A name such as test:unit selects a part of the tests.
func (c command) named(name string, args []string) command {
	c.purpose, c.args = purposeOf(name), args
	c.tool += " " + string(rune('0'+c.purpose))
	if part := slices.DeleteFunc(wordsOf(name), wholeWord.MatchString); len(part) > 0 {
		c.args = slices.Concat(args, []string{"--task=" + strings.Join(part, ":")})
	}
	return c
}

// goals notes the checks of Maven and Gradle, whose later phases hold the earlier ones.
func (t *tracer) goals(f frame, c command) {
	c.tool, c.byName = strings.TrimSuffix(c.tool, "w"), true
	var goals, rest []string
	for i, arg := range c.args {
		if strings.HasPrefix(arg, "-") || i > 0 && among(c.args[i-1], "-x --exclude-task --tests -pl --projects -P -f -s -T -p") {
			rest = append(rest, arg)
		} else if goal := arg[strings.LastIndexByte(arg, ':')+1:]; among(goal, "check build") && c.tool == "gradle" || among(arg, "verify package install deploy") {
			if goals = append(goals, arg[:len(arg)-len(goal)]+"test"); goal != "package" {
				goals = append(goals, arg[:len(arg)-len(goal)]+"verify")
			}
		} else {
			goals = append(goals, arg)
		}
	}
	for _, goal := range goals {
		if named := c.named(goal, rest); named.purpose != unknownPurpose && t.spend(costOfStep*len(rest)) {
			t.note(f, named)
		}
	}
}

// action notes an action of CI or a hook of pre-commit, which goes by its name.
func (t *tracer) action(f frame, name string, args []string) {
	c := command{tool: name, words: []string{name}, args: args, isAction: true, byName: true}
	if slices.ContainsFunc(wordsOf(name), choreWord.MatchString) {
		return
	}
	c.purpose = purposeOf(name)
	for part := range strings.SplitSeq(name, "/") {
		if tool, length := knownChecker([]string{actionSuffix.ReplaceAllString(part, "")}); length > 0 {
			c.checker, c.tool, c.byName = checkers()[tool], tool, false
		}
	}
	t.note(f, c)
}

var actionSuffix = lazy.Regexp(`-(action|check)$|^action-`)
