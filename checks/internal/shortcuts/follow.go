package shortcuts

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"exitcheck/formats/shell"
	"exitcheck/text/lazy"
)

// trace returns what a task reaches when it is run on its own.
func (s *snapshot) trace(file *taskFile, entry *task) *tracer {
	t := &tracer{snapshot: s, running: map[*task]bool{}}
	dir := "."
	if file.kind == shellFile {
		dir = path.Dir(scriptFolder.ReplaceAllString(file.path, "${1}x"))
	}
	t.task(frame{process: &process{dir: dir}, blame: entry.at}, file, entry, entry.name, nil)
	return t
}

// scriptFolder matches the folders of scripts that are run from the folder above.
var scriptFolder = lazy.Regexp(`(^|/)(scripts?|hack|bin|\.?ci|tools|tests?|build|\.\w+)/.*`)

// task follows a task that is called by a name, with more arguments for its last command.
func (t *tracer) task(f frame, file *taskFile, called *task, name string, args []string) {
	if f.depth++; f.depth > maxDepth {
		t.spend(maxBudget)
	}
	if t.running[called] || !t.spend(costOfNode) {
		return
	}
	t.running[called] = true
	defer delete(t.running, called)
	if f = t.enter(f, called.at).child(args); file.kind == ciFile {
		f.dir = "."
	} else if file.kind != shellFile {
		f.dir = path.Dir(file.path)
	}
	first, needs, steps := len(t.commands), called.needs, called.steps
	if file.kind == makefileKind || file.kind == justfile {
		needs, steps = t.recipe(file, called, name, f)
	}
	for _, need := range needs {
		t.named(f, file, need, nil)
	}
	for _, s := range steps {
		if file.kind == packageFile && len(args) > 0 {
			s.text += ` "$@"`
		}
		t.step(f, s)
	}
	t.presume(first, cmp.Or(name, path.Base(file.path)))
}

func (t *tracer) step(f frame, s step) {
	if !t.spend(costOfNode + costOfStep*len(s.env)) {
		return
	}
	first := len(t.commands)
	f = t.enter(f, s.at).child(f.args)
	f.statusLost, f.guard = cmp.Or(f.statusLost, s.lost), cmp.Or(f.guard, s.guard)
	f.exitLost, f.errexit, f.pipefail, f.dir = f.statusLost, s.errexit, s.pipefail, f.folder(s.dir)
	f.export(s.env)
	if action, _, _ := strings.Cut(s.uses, "@"); action == "" {
		t.shell(f, s.text, s.at)
	} else if !strings.HasPrefix(action, "./") {
		t.action(f, action, strings.Fields(s.text))
	} else {
		for _, name := range []string{"", "action.yml", "action.yaml"} {
			file := t.tasksOf(path.Join(action, name))
			for _, job := range file.tasks {
				t.task(f, file, job, job.name, nil)
			}
		}
	}
	if s.uses == "" {
		t.presume(first, s.name)
	}
}

// presume takes the last command since first for a check, if a name says that it is one and no other command is.
func (t *tracer) presume(first int, name string) {
	commands := t.commands[first:]
	if purpose := purposeOf(name); t.spend(len(commands)) && purpose.checks() && !slices.ContainsFunc(commands, command.checks) {
		for i, c := range slices.Backward(commands) {
			if c.purpose == unknownPurpose && !c.isAction {
				commands[i].purpose, commands[i].presumed = purpose, true
				return
			}
		}
	}
}

// named follows the task of a file that has a name, if there is one.
func (t *tracer) named(f frame, file *taskFile, name string, args []string) {
	called := cmp.Or(file.byName[name], file.byName[strings.TrimSpace(child("", name))])
	for i := 0; file.kind == makefileKind && i < len(file.tasks) && called == nil && t.spend(1); i++ {
		if prefix, suffix, ok := strings.Cut(file.tasks[i].name, "%"); ok && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
			called = file.tasks[i]
		}
	}
	if called != nil {
		t.task(f, file, called, name, args)
	}
}

// locate returns the file of the repository that a word names, or "". A variable at its start may stand for any folder above.
func (t *tracer) locate(f frame, word string) string {
	if _, rest, ok := strings.Cut(word, "/"); ok && strings.HasPrefix(word, "$") {
		for folder := range folders(f.start.path) {
			if t.has(path.Join(folder, rest)) {
				return path.Join(folder, rest)
			}
		}
	}
	if file := resolve(f.dir, word); t.has(file) {
		return file
	}
	return ""
}

// nearest returns the first of some files in a folder or above it.
func (t *tracer) nearest(dir, names string) *taskFile {
	for folder := range folders(dir + "/x") {
		for name := range strings.FieldsSeq(names) {
			if t.has(path.Join(folder, name)) {
				return t.tasksOf(path.Join(folder, name))
			}
		}
	}
	return nil
}

// programName returns the name by which a program is known, also where a variable such as $GO stands for it.
func programName(word string) string {
	name, _, _ := strings.Cut(path.Base(strings.TrimPrefix(word, "@")), "@")
	if variable, ok := strings.CutPrefix(name, "$"); ok {
		name = strings.ReplaceAll(strings.TrimSuffix(strings.Trim(variable, "_"), "_BIN"), "_", "-")
	}
	if strings.Contains(word, "node_modules/") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return versionSuffix.ReplaceAllString(strings.ToLower(name), "")
}

var versionSuffix = lazy.Regexp(`\.(exe|cmd|bat)$|-v?\d[\d.]*$|\.\d+$`)

// run follows a command to the checks that it runs.
func (t *tracer) run(f frame, words []string) {
	if f.depth++; len(words) == 0 || f.depth > maxDepth || !t.spend(costOfStep*len(words)) {
		return
	}
	program, args := programName(words[0]), words[1:]
	f.print(program, args)
	if inner, isWrapper := shell.Unwrap(program, args); isWrapper {
		outer, always := f.process, !f.optional
		f = f.subshell()
		f.export(inner.Variables)
		for _, dir := range inner.Dirs {
			f.dir = f.folder(dir)
		}
		if t.run(f, inner.Command); inner.Script != "" {
			t.shell(f.child(nil), inner.Script, f.blame)
		}
		outer.ended = outer.ended || program == "exec" && len(inner.Command) > 0 && always
		return
	}
	switch {
	case shell.IsShell(program):
		call := shell.ParseInvocation(args)
		if len(call.Operands) == 0 || strings.ContainsAny(call.Letters, "ns") {
			return
		}
		f = f.child(call.Operands[min(2, len(call.Operands)):])
		if f.setOptions(append([]string{"-" + call.Letters}, strings.Fields("-o "+strings.Join(call.Named, " -o "))...)); strings.Contains(call.Letters, "c") {
			t.shell(f, call.Operands[0], f.blame)
		} else if !t.file(f, call.Operands, true) {
			t.leaf(f, call.Operands)
		}
	case strings.Contains(words[0], "/") && !buildTool.MatchString(program) && t.file(f, words, false):
	case among(program, "make gmake just task") && t.target(f, program, args):
	case among(program, "npm pnpm yarn bun composer deno") || program == "node" && slices.Contains(args, "--run"):
		t.packageScript(f, words)
	case among(program, "run-s run-p npm-run-all npm-run-all2 concurrently"):
		t.severalScripts(f, program, args)
	case !isKnown(words[0]) && among(words[0], "$1 $@ $*"): // the script runs the function that it is told to
		for _, name := range slices.Sorted(maps.Keys(f.functions)) {
			t.builtin(f.branch(""), name, nil)
		}
	default:
		t.leaf(f, words)
	}
}

// file follows a shell script of the repository, and reports whether the words name one.
// One that is given to a shell has that shell's options, and not those of its own first line.
func (t *tracer) file(f frame, words []string, byShell bool) bool {
	file := t.tasksOf(t.locate(f, words[0]))
	if file.kind != shellFile || file.tasks == nil {
		return false
	}
	whole := &file.tasks[0].steps[0]
	defer func(written step) { *whole = written }(*whole)
	whole.errexit, whole.pipefail = whole.errexit && !byShell || f.errexit && byShell, f.pipefail && byShell
	t.task(f, file, file.tasks[0], "", words[1:])
	return true
}

var taskFileNames = map[string]string{
	"make": "GNUmakefile makefile Makefile", "gmake": "GNUmakefile makefile Makefile",
	"just": "justfile Justfile .justfile", "task": "Taskfile.yml Taskfile.yaml taskfile.yml",
	"composer": "composer.json", "deno": "deno.json deno.jsonc",
}

// target follows make and its like, and reports whether their file was found.
func (t *tracer) target(f frame, program string, args []string) bool {
	var goals []string
	dir, names := f.dir, taskFileNames[program]
	if !t.spend(costOfStep * len(f.overrides)) {
		return true
	}
	f.overrides = maps.Clone(f.overrides)
	for len(args) > 0 && (args[0] != "--" || program == "make") {
		if !strings.HasPrefix(args[0], "-") {
			if name, value, ok := strings.Cut(args[0], "="); ok {
				f.overrides = put(f.overrides, name, strings.ReplaceAll(value, "$", "$$"))
			} else {
				goals = append(goals, args[0])
			}
			args = args[1:]
			continue
		}
		var option shell.Option
		switch option, args = shell.NextOption(args, "-C --directory -d --dir -f --file"); {
		case among(option.Name, "-C --directory -d --dir"):
			dir = resolve(dir, option.Value)
		case among(option.Name, "-f --file"):
			names = option.Value
		default:
			f.overrides = put(f.overrides, "MAKEFLAGS", f.overrides["MAKEFLAGS"][:min(len(f.overrides["MAKEFLAGS"]), maxKey)]+" -"+option.Bundled+" "+option.Name)
		}
	}
	file := t.nearest(dir, names)
	if file == nil || !isKnown(dir) || slices.ContainsFunc(goals, func(goal string) bool { return !isKnown(goal) }) {
		return false
	}
	if first := slices.IndexFunc(file.tasks, func(t *task) bool { return !strings.HasPrefix(t.name, ".") }); goals == nil && first >= 0 {
		goals = []string{cmp.Or(file.variables[".DEFAULT_GOAL"], file.tasks[first].name)}
	}
	for _, goal := range goals {
		t.named(f, file, goal, nil)
	}
	return true
}

// packageScript follows a package manager to a script of the nearest package, or to a program that it has installed.
func (t *tracer) packageScript(f frame, words []string) {
	program, args, dir, isRun := programName(words[0]), words[1:], f.dir, false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || !isRun && among(args[0], "run run-script task")) {
		if !strings.HasPrefix(args[0], "-") || args[0] == "--run" {
			args, isRun = args[1:], true
			continue
		}
		var option shell.Option
		if option, args = shell.NextOption(args, "-C --dir --prefix --cwd"); option.Value != "" && among(option.Name, "-C --dir --prefix --cwd") {
			dir = resolve(dir, option.Value)
		}
	}
	file := t.nearest(dir, cmp.Or(taskFileNames[program], "package.json"))
	own := args[:slices.Index(append(slices.Clone(args), "--"), "--")]
	inOtherPackages := slices.ContainsFunc(words[:len(words)-len(args)], choosesPackages.MatchString) ||
		program == "npm" && slices.ContainsFunc(own, choosesPackages.MatchString) || len(args) > 0 && choosesPackages.MatchString(args[0])
	if len(args) == 0 || file == nil || inOtherPackages || !isKnown(dir+args[0]) || !isRun && among(program, "bun deno") && args[0] == "test" {
		t.leaf(f, words)
		return
	}
	name, rest := args[0], slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return arg == "--" })
	if program == "npm" {
		rest = slices.DeleteFunc(rest, func(arg string) bool {
			return t.spend(len(own)) && strings.HasPrefix(arg, "-") && slices.Contains(own, arg)
		})
		if name == "t" {
			name = "test"
		}
	}
	switch {
	case file.byName[name] != nil && (isRun || !among(name, "install ci add audit publish version")):
		t.named(f, file, "pre"+name, nil)
		t.named(f, file, name, rest)
		t.named(f, file, "post"+name, nil)
	case name == "audit" || program == "deno":
		t.leaf(f, words)
	case len(name) > 2 && name[0] == '/' && strings.HasSuffix(name, "/") && len(name) < maxPattern && t.spend(100*len(name)):
		pattern, err := regexp.Compile(name[1 : len(name)-1])
		for _, script := range file.tasks {
			if err == nil && t.spend(len(name)) && pattern.MatchString(script.name) {
				t.task(f, file, script, script.name, rest)
			}
		}
	case program != "npm" && name != "test" && !choreWord.MatchString(name):
		t.run(f, args)
	}
}

var choosesPackages = lazy.Regexp(`^(-r|-F|-w|-ws|--recursive|--filter|--workspaces?|workspaces?)(=|$)`)

// severalScripts follows the tools that run several of a package's scripts, by name or by a pattern.
func (t *tracer) severalScripts(f frame, program string, args []string) {
	file := t.nearest(f.dir, "package.json")
	for _, arg := range args {
		manager, name, isShort := strings.Cut(arg, ":")
		if program != "concurrently" {
			name = arg
		} else if !isShort || !among(manager, "npm pnpm yarn bun") {
			t.shell(f.child(nil), arg, f.blame)
			continue
		}
		for i, words := 0, strings.Fields(name); file != nil && len(words) > 0 && i < len(file.tasks) && t.spend(len(name)); i++ {
			if matches, _ := path.Match(words[0], file.tasks[i].name); matches {
				t.task(f, file, file.tasks[i], file.tasks[i].name, words[1:])
			}
		}
	}
}
