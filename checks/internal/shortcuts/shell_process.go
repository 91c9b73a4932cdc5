package shortcuts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// A process is the state of one shell.
type process struct {
	parent            *process
	variables         map[string]string
	functions         map[string]function
	args              []string
	dir               string
	errexit, pipefail bool
	ended, returned   bool
	trapped           bool   // a trap replaces its exit status
	leavesIf          string // the condition on which it has already exited with success
}

type function struct {
	body   *sh.Stmt
	script *script
	start  place
}

func (p *process) function(name string) function {
	for ; p != nil; p = p.parent {
		if found, ok := p.functions[name]; ok {
			return found
		}
	}
	return function{}
}

func (t *tracer) call(f frame, call *sh.CallExpr, redirects []*sh.Redirect) {
	words := t.words(f.testing("a substitution", among(programOf(call), "test [")), call.Args)
	if len(words) > 0 {
		if alias, isSet := f.variable("alias " + words[0]); isSet && t.spend(costOfStep*len(alias)) {
			words = append(strings.Fields(alias), words[1:]...)
		}
	}
	if len(words) > 0 && len(call.Assigns) > 0 {
		f = f.subshell() // they hold for this command alone
	}
	t.assign(f, call.Assigns)
	for _, redirect := range redirects {
		if redirect.Hdoc != nil && len(words) > 0 && among(words[0], "sh bash") {
			words = append(words, "-c", t.text(f, redirect.Hdoc))
		}
	}
	if len(words) > 0 && !t.builtin(f, words[0], words[1:]) {
		t.run(f, words)
	}
}

// builtin follows a command that changes the shell itself, and reports whether it was one.
func (t *tracer) builtin(f frame, name string, args []string) bool {
	operand := append(args[:len(args):len(args)], "")[0]
	switch called := f.function(name); {
	case called.body != nil:
		outer := *f.process
		f.functions = put(f.functions, name, function{}) // so that recursion ends
		f.args, f.script, f.start = args, called.script, called.start
		t.statement(f, called.body)
		f.functions[name], f.args, f.returned = called, outer.args, false
	case name == "cd" || name == "pushd":
		f.variables = put(f.variables, "OLDPWD", "/"+f.dir)
		f.dir = f.folder(append([]string{""}, args...)[len(args)])
	case name == "alias":
		f.export([]string{"alias " + operand})
	case name == "popd":
		f.dir = f.folder("-")
	case name == "shift":
		f.args = f.args[min(1, len(f.args)):]
	case name == "set":
		f.setOptions(args)
	case name == "trap":
		f.trapped = f.trapped || strings.HasSuffix(operand, "exit 0") && slices.ContainsFunc(args, func(signal string) bool { return among(signal, "EXIT ERR 0") })
	case name == "eval":
		t.shell(f, strings.Join(args, " "), f.blame)
	case name == "source" || name == ".":
		if file := t.locate(f, operand); file != "" && t.tasksOf(file).kind == shellFile && t.tasksOf(file).tasks != nil {
			t.shell(f, t.tasksOf(file).tasks[0].steps[0].text, place{file, 1})
			f.returned = false
		}
	case name != "exit" && name != "return":
		return false
	case !f.optional:
		f.ended, f.returned = name == "exit", name == "return"
	case operand == "0" && name == "exit":
		f.leavesIf = cmp.Or(f.leavesIf, f.guard)
	case operand != "" && operand != "0":
		t.note(f, command{tool: "exit", words: []string{name, operand}}) // a script may check by its own logic
	}
	return true
}

func (p *process) setOptions(args []string) {
	for i, arg := range args {
		switch on := strings.HasPrefix(args[max(0, i-1)], "-"); {
		case arg == "--":
			return
		case arg == "errexit":
			p.errexit = on
		case arg == "pipefail":
			p.pipefail = on
		case strings.IndexAny(arg, "-+") == 0 && strings.Contains(arg, "e"):
			p.errexit = arg[0] == '-'
		}
	}
}

// folder returns where `cd` would go. It stays where it is if that is not known.
func (p *process) folder(name string) string {
	if name == "-" {
		name, _ = p.variable("OLDPWD")
	}
	if to := resolve(p.dir, name); isKnown(name) && !strings.HasPrefix(to, "..") && len(to) < maxKey {
		return to
	}
	return p.dir
}

func (p *process) variable(name string) (value string, isSet bool) {
	if n, err := strconv.Atoi(name); err == nil && 0 < n && n <= len(p.args) {
		return p.args[n-1], true
	}
	switch name {
	case "@", "*":
		return strings.Join(p.args, " "), true
	case "PWD":
		return "/" + p.dir, true
	}
	for ; p != nil && !isSet; p = p.parent {
		value, isSet = p.variables[name]
	}
	return value, isSet
}

// export sets variables that are written as NAME=value.
func (p *process) export(variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		p.variables = put(p.variables, name, value)
	}
}
