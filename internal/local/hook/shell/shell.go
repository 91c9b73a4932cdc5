// Package shell says what a shell script would run and write, without running it.
//
//	script := shell.Read(`cd src && sudo git push -f`, dir)
//	rule, err := shell.ParseRule("git push --force")
//	rule.Match(script) // shell.Yes
//
// The rules:
//
//   - Every branch counts as taken, and every function as called.
//   - Words are expanded as Bash does, with the variables that the script sets,
//     and HOME, TMPDIR and PWD. Any other part of a word is unknown.
//   - Wrappers such as sudo, and text given to a shell or to eval, are followed.
//     Files of commands, and other languages, are not.
package shell

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Past these limits, a script counts as unread.
const (
	maxScriptBytes = 4 << 20
	maxDepth       = 16   // of scripts within scripts
	maxStatements  = 5000 // with loops unrolled
	maxWords       = 5000 // of one command
)

// A Script is what a text would do.
type Script struct {
	Writes []Write
	Unread string // why a part of it could be anything, if one could
	// Interactive says that it opens a shell, which runs whatever is typed later.
	Interactive bool

	commands       []command
	statementsRead int
}

// A command is a program and its arguments. A wrapper and what it runs are one each.
type command []string

func (c command) program() string {
	name := path.Base(strings.ReplaceAll(c[0], `\`, "/"))
	return strings.TrimSuffix(strings.ToLower(name), ".exe") // macOS and Windows ignore case
}

// Read reads a script that starts in the folder dir.
func Read(text, dir string) Script {
	home, _ := os.UserHomeDir()
	r := reader{Script: &Script{}, input: stream{text: anything, typed: true}, variables: variables{}, printed: map[syntax.Node]string{}, processes: map[string]string{}, folders: map[string]bool{}}
	r.variables.set("PWD", dir)
	r.variables.set("TMPDIR", os.TempDir())
	if home != "" {
		r.variables.set("HOME", home)
	}
	r.script(text)
	return *r.Script
}

// Programs returns the names of the programs that the script runs, with "?" for one that is unknown.
func (s Script) Programs() []string {
	var names []string
	for _, c := range s.commands {
		name := c.program()
		if !known(name) {
			name = "?"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

var (
	readingPrograms = strings.Fields("cat cd cut diff echo exitcheck false file find grep head ls nl printf pwd rg stat tail test [ tr true wc which bash sh zsh")
	readingGit      = strings.Fields("blame diff grep log ls-files ls-tree rev-parse show status")
)

// OnlyReads reports whether all that the script runs is well known to change nothing.
func (s Script) OnlyReads() bool {
	return s.Unread == "" && !s.Interactive && len(s.Writes) == 0 && !slices.ContainsFunc(s.commands, func(c command) bool {
		switch c.program() {
		case "git":
			subcommand, _, _ := splitGit(c[1:])
			return !slices.Contains(readingGit, subcommand)
		case "sed":
			return !slices.Contains(c, "-n")
		}
		return !slices.Contains(readingPrograms, c.program()) || slices.Contains(c, "-delete")
	})
}

// A reader is one shell. A copy with its own variables is a subshell.
type reader struct {
	*Script
	variables variables
	input     stream // of the commands that are being read
	depth     int
	optional  bool // what is being read may not run

	// These are shared with every subshell.
	printed   map[syntax.Node]string // by each substitution
	processes map[string]string      // what each <(…) prints, by the word that stands for it
	folders   map[string]bool        // that the script makes
}

func (r reader) subshell() reader {
	r.variables, r.optional = maps.Clone(r.variables), false
	return r
}

func (r reader) script(text string) {
	if r.depth++; r.depth > maxDepth || len(text) > maxScriptBytes {
		r.Unread = "it is too long, or too deeply nested, to read"
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		r.Unread = "Bash cannot parse it"
		// A shell runs the lines before the fault.
		for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
			if err != nil {
				break
			}
			r.statement(stmt, r.input)
		}
		return
	}
	r.statements(file.Stmts, r.input)
}

// A stream is what flows through a pipe, as far as that is known.
type stream struct {
	text     string // has an unknown part unless all is known
	file     string // the file whose content it is
	restored string // the path whose committed content it is
	typed    bool   // it is the script's own input, to which an agent may write later
}

var unknownStream = stream{text: anything}

func (r reader) statements(list []*syntax.Stmt, in stream) (out stream) {
	for _, stmt := range list {
		out = out.then(r.statement(stmt, in))
	}
	return out
}

func (s stream) then(next stream) stream {
	if s == (stream{}) {
		return next
	} else if next == (stream{}) {
		return s
	}
	return stream{text: s.text + next.text, typed: s.typed || next.typed}
}

func (r reader) statement(stmt *syntax.Stmt, in stream) stream {
	if r.statementsRead++; r.statementsRead > maxStatements {
		r.Unread = "it has too many commands to read"
		return unknownStream
	}
	if stmt.Background {
		r = r.subshell()
	}
	in, outputs := r.redirect(stmt.Redirs, in)
	out := r.compound(stmt.Cmd, in)
	for _, o := range outputs {
		if o.whole {
			r.put(o.path, out)
		} else {
			r.put(o.path, unknownStream)
		}
	}
	if slices.ContainsFunc(outputs, func(o output) bool { return o.whole }) {
		return stream{}
	}
	return out
}

// An output is a file that a redirection writes.
type output struct {
	path  string
	whole bool // its content becomes what the command prints
}

func (r reader) redirect(redirects []*syntax.Redirect, in stream) (stream, []output) {
	var outputs []output
	for _, redirect := range redirects {
		r.substitutions(redirect.Word)
		target := strings.Join(r.words(redirect.Word), " ")
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = stream{text: r.document(redirect)}
		case syntax.WordHdoc:
			in = stream{text: target + "\n"}
		case syntax.RdrIn:
			in = stream{text: anything, file: r.absolute(target)}
		case syntax.DplIn:
		case syntax.DplOut:
			if strings.Trim(target, "0123456789-") != "" {
				outputs = append(outputs, output{path: r.absolute(target)})
			}
		default:
			replaces := redirect.Op == syntax.RdrOut || redirect.Op == syntax.RdrClob
			outputs = append(outputs, output{r.absolute(target), replaces && (redirect.N == nil || redirect.N.Value == "1")})
		}
	}
	return in, outputs
}

func (r reader) compound(cmd syntax.Command, in stream) stream {
	switch cmd := cmd.(type) {
	case nil:
		return stream{}
	case *syntax.CallExpr:
		return r.call(cmd, in)
	case *syntax.Block:
		return r.statements(cmd.Stmts, in)
	case *syntax.Subshell:
		return r.subshell().statements(cmd.Stmts, in)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			return r.subshell().statement(cmd.Y, r.subshell().statement(cmd.X, in))
		}
		first := r.statement(cmd.X, in)
		r.optional = true
		return first.then(r.statement(cmd.Y, in))
	case *syntax.DeclClause:
		for _, assign := range cmd.Args {
			r.assign(assign)
		}
		return stream{}
	case *syntax.FuncDecl:
		r.subshell().statement(cmd.Body, in)
		return stream{}
	case *syntax.ForClause:
		if each, ok := cmd.Loop.(*syntax.WordIter); ok {
			r.loop(each, cmd.Do, in)
			return unknownStream
		}
	}
	r.optional = true
	syntax.Walk(cmd, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			r.statement(node, in)
		case *syntax.Word:
			r.substitutions(node)
		default:
			return true
		}
		return false
	})
	return unknownStream
}

func (r reader) loop(each *syntax.WordIter, body []*syntax.Stmt, in stream) {
	const maxTurns = 50
	for _, item := range each.Items {
		r.substitutions(item)
	}
	items := r.words(each.Items...)
	if len(items) == 0 || len(items) > maxTurns {
		items = []string{anything}
	}
	r.optional = true
	for _, item := range items {
		r.variables.set(each.Name.Value, strings.ReplaceAll(item, anything, aName))
		r.statements(body, in)
	}
}

func (r reader) call(call *syntax.CallExpr, in stream) stream {
	for _, word := range call.Args {
		r.substitutions(word)
	}
	words := r.words(call.Args...)
	if len(words) > 0 && len(call.Assigns) > 0 {
		r = r.subshell() // they hold for this command alone
	}
	for _, assign := range call.Assigns {
		r.assign(assign)
	}
	return r.run(words, in)
}
