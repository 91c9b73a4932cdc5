package adopt

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"exitcheck/formats/shell"
	"exitcheck/formats/workflow"
	"exitcheck/text/lazy"
)

const (
	maxDepth = 24     // of scripts, targets and wrappers within each other
	maxCalls = 20_000 // commands that are followed for one step

	// probe is put after a command, to see where flags in its place would arrive.
	probe = "--exitcheck-probe"
	// unknown stands for the part of a word that only a run can tell.
	unknown = "*"
)

// A testRun is one start of a test runner.
type testRun struct {
	*runner           // nil for another program that the probe arrives at
	folder   string   // dir, as the repository names it
	args     []string // without a verb, such as the "test" of go
	dir      string   // an absolute path on the machine that runs the job
	via      []string // the programs that lead to it
	assigned []string // the variables that are set on the way
	looped   bool     // it may start any number of times
	spread   bool     // one command starts it in each of several packages
}

// through reports whether any of the programs stands between the workflow and the runner.
func (r testRun) through(programs ...string) bool {
	return slices.ContainsFunc(r.via, func(program string) bool { return slices.Contains(programs, program) })
}

func (r testRun) line() string { return strings.Join(r.args, " ") }

// option returns the last value that the runner gets for any of the names.
func (r testRun) option(names ...string) (value string, ok bool) { return lastOption(r.args, names...) }

func (r testRun) has(names ...string) bool {
	_, ok := r.option(names...)
	return ok
}

func lastOption(args []string, names ...string) (value string, ok bool) {
	for i, arg := range args {
		name, attached, isAttached := strings.Cut(arg, "=")
		if slices.Contains(names, name) {
			if value, ok = attached, true; !isAttached && i+1 < len(args) {
				value = args[i+1]
			}
		}
	}
	return value, ok
}

// A site is a command of a step's script that leads to tests.
type site struct {
	text       string
	verb, end  int  // offsets in the script: after the runner's name and verb, if they stand there, and after the command
	standalone bool // its output goes to the log
	runs       []testRun
	reached    []testRun // those that get the flags which are put after the command
	dashes     string    // what must stand before such flags
}

// A follower finds the test runners that a step starts, through scripts, make targets and the like. It runs nothing.
type follower struct {
	*Survey
	root  string // where the repository is checked out
	calls int
}

// A place is where a script has got to.
type place struct {
	testRun
	variables map[string]string
}

func (p place) in(dirs ...string) place {
	for _, dir := range dirs {
		p.dir = resolve(p.dir, dir)
	}
	return p
}

func resolve(dir, name string) string {
	if name = strings.ReplaceAll(name, `\`, "/"); path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// inRepository returns the repository's name for a path of the job.
func (f *follower) inRepository(name string) (relative string, ok bool) {
	rest, ok := strings.CutPrefix(name+"/", f.root+"/")
	return path.Clean("./" + rest), ok
}

// file returns the text of the first of the files that a folder of the job has.
func (f *follower) file(dir string, names ...string) string {
	for _, name := range names {
		if name, ok := f.inRepository(resolve(dir, name)); ok && f.has(name) {
			return strings.ReplaceAll(f.text(name, maxSettings), "\r\n", "\n")
		}
	}
	return ""
}

// sites returns the commands of a step that lead to tests.
func (f *follower) sites(script string, context workflow.Context, at place) (sites []site) {
	f.calls = 0
	// Each expression becomes a variable of the same length, so that offsets stay.
	masked := workflow.Expression.ReplaceAllStringFunc(script, func(expression string) string {
		name := fmt.Sprintf("E%0*d", len(expression)-len("${E}"), len(at.variables))
		at.variables[name] = context.Fill(expression)
		return "${" + name + "}"
	})
	elsewhere := false // the script has checked out another commit, as it does to compare with the base
	walk(masked, at, func(call *syntax.CallExpr, words []string, at place, standalone bool) {
		if elsewhere = elsewhere || otherCommit.MatchString(strings.Join(words, " ")); elsewhere {
			return
		}
		s := site{end: int(call.End().Offset()), standalone: standalone, runs: f.command(words, at)}
		if len(s.runs) == 0 || s.end > len(script) {
			return
		}
		s.text = script[call.Pos().Offset():s.end]
		if verb := len(words) - len(s.runs[0].args); len(s.runs[0].via) == 0 && len(call.Args) >= verb {
			s.verb = int(call.Args[verb-1].End().Offset())
		}
		// Each npm on the way takes a "--" for itself.
		for dashes := 0; dashes < 4 && len(s.reached) == 0; dashes++ {
			s.dashes = strings.Repeat(" --", dashes)
			s.reached = slices.DeleteFunc(f.command(slices.Concat(words, strings.Fields(s.dashes), []string{probe}), at), func(r testRun) bool { return !r.has(probe) })
			if slices.ContainsFunc(s.reached, func(r testRun) bool {
				return r.runner != s.reached[0].runner || r.runner == nil || r.has("--") || r.looped
			}) {
				s.reached = nil
			}
		}
		sites = append(sites, s)
	})
	return sites
}

var otherCommit = lazy.Regexp(`^git (checkout|switch)( -q| --quiet| --detach| -f| --force)*( [^-. ][^. ]*)?$`)

// walk visits the commands of a script in order. It leaves out functions and the branches of a case, of which few run.
func walk(script string, at place, visit func(call *syntax.CallExpr, words []string, at place, standalone bool)) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return
	}
	variables := maps.Clone(at.variables)
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if value, ok := variables[name]; ok || name == "IFS" || name == "@" {
				return value
			}
			return unknown
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(w, unknown); return err },
	}
	var statements func(list []*syntax.Stmt, standalone bool)
	assign := func(assignments []*syntax.Assign) {
		for _, a := range assignments {
			if a.Name != nil && a.Value != nil && !hasProcess(a.Value) {
				variables[a.Name.Value], _ = expand.Literal(config, a.Value) // what cannot be expanded is empty
				if !strings.Contains(script[a.Value.Pos().Offset():a.Value.End().Offset()], a.Name.Value) {
					at.assigned = append(slices.Clip(at.assigned), a.Name.Value)
				}
			}
		}
	}
	loop := func(body []*syntax.Stmt, standalone bool) {
		before := at.looped
		at.looped = true
		statements(body, standalone)
		at.looped = before
	}
	statements = func(list []*syntax.Stmt, standalone bool) {
		for _, statement := range list {
			standalone := standalone && len(statement.Redirs) == 0
			switch c := statement.Cmd.(type) {
			case *syntax.BinaryCmd:
				statements([]*syntax.Stmt{c.X, c.Y}, standalone && c.Op != syntax.Pipe && c.Op != syntax.PipeAll)
			case *syntax.Block:
				statements(c.Stmts, standalone)
			case *syntax.Subshell:
				before := at
				statements(c.Stmts, standalone)
				at = before
			case *syntax.TimeClause:
				if c.Stmt != nil {
					statements([]*syntax.Stmt{c.Stmt}, standalone)
				}
			case *syntax.IfClause:
				for ; c != nil; c = c.Else {
					statements(slices.Concat(c.Cond, c.Then), standalone)
				}
			case *syntax.ForClause:
				loop(c.Do, standalone)
			case *syntax.WhileClause:
				loop(slices.Concat(c.Cond, c.Do), standalone)
			case *syntax.DeclClause:
				assign(c.Args)
			case *syntax.CallExpr:
				before := at.assigned
				assign(c.Assigns)
				words, _ := expand.Fields(config, slices.DeleteFunc(slices.Clone(c.Args), hasProcess)...) // nor is such a command followed
				switch at.variables = variables; {
				case len(words) == 0:
					continue
				case len(words) == 2 && (words[0] == "cd" || words[0] == "pushd"):
					at = at.in(words[1])
				default:
					visit(c, words, at, standalone)
				}
				at.assigned = before
			}
		}
	}
	statements(file.Stmts, true)
}

func hasProcess(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool { _, is := part.(*syntax.ProcSubst); return is })
}

// script returns the runs of a script. The arguments go after its last word, as npm puts them.
func (f *follower) script(script string, at place, args ...string) (runs []testRun) {
	script = strings.TrimSpace(script)
	for _, arg := range args {
		quoted, _ := syntax.Quote(arg, syntax.LangBash) // a word that cannot be quoted is left out
		script += " " + quoted
	}
	walk(script, at, func(_ *syntax.CallExpr, words []string, at place, _ bool) {
		runs = append(runs, f.command(words, at)...)
	})
	return runs
}

var (
	// programNoise is what does not change which program a word names.
	programNoise = lazy.Regexp(`^\*|(\.(exe|cmd|bat|[cm]?js)|@[^/]*)$`)
	python       = lazy.Regexp(`^(python[\d.]*|py|pypy3?)$`)
)

// command returns the runs of one command.
func (f *follower) command(words []string, at place) []testRun {
	if f.calls++; len(words) == 0 || len(at.via) > maxDepth || f.calls > maxCalls {
		return nil
	}
	program, args := python.ReplaceAllString(programNoise.ReplaceAllString(path.Base(words[0]), ""), "python"), words[1:]
	if program == "go" && len(args) > 2 && args[0] == "-C" {
		at, args = at.in(args[1]), args[2:]
	}
	run := at.testRun
	for i := range runners {
		if rest, starts := runners[i].starts(program, args); starts {
			run.runner, run.args = &runners[i], rest
			if root, ok := run.option("--root"); ok { // Vitest's
				run.dir = resolve(run.dir, root)
			}
			run.folder, _ = f.inRepository(run.dir)
			return []testRun{run}
		}
	}
	at.via = append(slices.Clip(at.via), program)
	runs, followed := f.beneath(words[0], program, args, at)
	if run.args = args; !followed && run.has(probe) {
		runs = append(runs, run)
	}
	return runs
}

// beneath returns the runs that a program leads to, and whether it is seen where the program's last words go.
func (f *follower) beneath(word, program string, args []string, at place) (runs []testRun, followed bool) {
	// These have options of their own, and then a command. The first word that names a runner is taken to start it.
	const measures = " c8 nyc coverage xvfb-run node python "
	switch {
	case program == "node" && len(args) > 1 && args[0] == "--run":
		return f.packageManager("npm", append([]string{"run"}, args[1:]...), at)
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, program):
		return f.packageManager(program, args, at)
	case slices.Contains([]string{"make", "gmake", "just"}, program):
		return f.make(program, args, at), false
	case program == "task":
		return f.task(args, at), false
	case program == "mise" && len(args) > 1 && args[0] == "run":
		return f.mise(args[1:], at), false
	case program == "tox" || program == "nox":
		return f.sessions(program, args, at), false
	case program == "go" && len(args) > 1 && (args[0] == "run" || args[0] == "tool"):
		return f.command(args[1:], at), true
	case strings.Contains(measures, " "+program+" ") || program == "uv" && slices.Contains(args, "run"):
		if dir, ok := lastOption(args, "--directory"); ok {
			at = at.in(dir)
		}
		for i := 0; i < len(args) && args[i] != "install"; i++ {
			if slices.Contains([]string{"--with", "--group", "--only-group", "--extra"}, args[i]) {
				i++
			} else if runs := f.command(args[i:], at); len(runs) > 0 && runs[0].runner != nil {
				return runs, true
			}
		}
		return nil, false
	case shell.IsShell(program):
		call := shell.ParseInvocation(args)
		if len(call.Operands) > 0 && strings.Contains(call.Letters, "c") {
			return f.script(call.Operands[0], at), false
		} else if len(call.Operands) > 0 {
			return f.script(f.file(at.dir, call.Operands[0]), at), false
		}
	}
	if inner, ok := shell.Unwrap(program, args); ok {
		for _, variable := range inner.Variables {
			name, _, _ := strings.Cut(variable, "=")
			at.assigned = append(slices.Clip(at.assigned), name)
		}
		at.looped = at.looped || program == "xargs"
		return append(f.command(inner.Command, at.in(inner.Dirs...)), f.script(inner.Script, at.in(inner.Dirs...))...), len(inner.Command) > 0
	}
	if text := f.file(at.dir, word); strings.Contains(word, "/") && (shellScript.MatchString(text) || path.Ext(word) == ".sh" || path.Ext(word) == "" && !strings.HasPrefix(text, "#!")) {
		return f.script(text, at), false
	}
	return nil, false
}

var shellScript = lazy.Regexp(`^#!.*\b(ba|z|da)?sh\b`)
