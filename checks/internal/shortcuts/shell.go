package shortcuts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"exitcheck/text/lazy"
)

// A tracer lists the commands that one task reaches, through other tasks and scripts.
type tracer struct {
	*snapshot
	commands []command
	running  map[*task]bool
	unparsed []place // the changed text that is not valid shell
}

// A place is a line of a file.
type place struct {
	path string
	line int
}

// A frame is what holds for a statement because of where it stands.
type frame struct {
	*process
	script *script
	start  place // of the script's text
	blame  place // the last place on the way here that is in a changed file
	depth  int

	// Each of these says how a failure is lost, and is "" if it reaches the task's own status.
	statusLost string // if the statement fails
	exitLost   string // if the shell exits with a failure

	tested   bool   // its status is a condition, so `set -e` does not apply
	optional bool   // it is in a branch of this shell
	guard    string // the condition without which it does not run

	printed   *[]string         // what the substitution that holds it has printed; nil outside one
	overrides map[string]string // the variables on the command line of make
}

// A script is parsed shell.
type script struct {
	statements []*sh.Stmt
	text       string
	valid      bool
	consulted  map[string]bool // the variables that a condition or an exit reads
	waits      bool            // it takes the status of a job in the background
}

const (
	maxDepth    = 200 // of statements, scripts and tasks within each other
	costOfNode  = 100
	costOfStep  = 50
	maxLoopRuns = 50
)

func (c *comparison) parse(text string) *script {
	if known := c.parsed[text]; known != nil {
		return known
	}
	s := &script{text: text, consulted: map[string]bool{}}
	if len(text) > maxScriptBytes {
		c.spend(maxBudget)
	}
	if !c.spend(len(text) + 10*costOfNode) {
		return s
	}
	file, err := sh.NewParser().Parse(strings.NewReader(text), "")
	if c.parsed[text] = s; err != nil {
		return s
	}
	var inCondition []bool
	s.statements, s.valid = file.Stmts, true
	sh.Walk(file, func(node sh.Node) bool {
		if node == nil {
			inCondition = inCondition[:len(inCondition)-1]
			return true
		}
		reads := len(inCondition) > 0 && inCondition[len(inCondition)-1]
		switch node := node.(type) {
		case *sh.TestClause, *sh.ArithmCmd:
			reads = true
		case *sh.CallExpr:
			reads = among(programOf(node), "exit return test [")
			s.waits = s.waits || programOf(node) == "wait" && len(node.Args) > 1
		case *sh.Lit:
			if name, _, _ := strings.Cut(node.Value, "["); reads || name == "PIPESTATUS" {
				s.consulted[name] = true
			}
		}
		if len(inCondition) > 10*maxDepth {
			c.spend(maxBudget)
		}
		if !c.spend(costOfNode) {
			s.statements, s.valid = nil, false
			return false
		}
		inCondition = append(inCondition, reads)
		return true
	})
	return s
}

// programOf returns the name of a simple command, if it is written out.
func programOf(cmd sh.Command) string {
	if call, ok := cmd.(*sh.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func (s *script) source(node sh.Node) string {
	from, to := min(int(node.Pos().Offset()), len(s.text)), min(int(node.End().Offset()), len(s.text))
	return s.text[from:max(from, min(to, from+maxKey))]
}

// lost says how a failure of the statement is lost, or is "" if it fails the task.
func (f frame) lost() string {
	switch {
	case f.trapped:
		return "a `trap` that exits with success"
	case f.statusLost != "" && f.errexit && !f.tested:
		return f.exitLost
	}
	return f.statusLost
}

// subshell returns the frame of a copy of the shell.
func (f frame) subshell() frame {
	f.statusLost = f.lost()
	f.exitLost, f.guard, f.optional = f.statusLost, cmp.Or(f.guard, f.leavesIf), false
	f.process = &process{parent: f.process, args: f.args, dir: f.dir, errexit: f.errexit, pipefail: f.pipefail}
	return f
}

// child returns the frame of a new program.
func (f frame) child(args []string) frame {
	f = f.subshell()
	f.args, f.errexit, f.pipefail, f.tested = args, false, false, false
	return f
}

// losing returns the frame of a statement whose status is not that of what holds it.
func (f frame) losing(how string) frame {
	f.statusLost = cmp.Or(f.exitLost, how)
	return f
}

// testing returns the frame of a condition. Its failure counts only if what follows it fails in turn.
func (f frame) testing(how string, handled bool) frame {
	if f.tested = true; handled {
		how = ""
	}
	return f.losing(how)
}

func (f frame) branch(guard string) frame {
	f.optional, f.guard = true, cmp.Or(f.guard, guard)
	return f
}

// enter notes that the trace has come to a place.
func (t *tracer) enter(f frame, at place) frame {
	if t.changed[at.path] || !t.changed[f.blame.path] {
		f.blame = at
	}
	return f
}

// shell follows text that starts at a place.
func (t *tracer) shell(f frame, text string, start place) {
	f.script, f.start = t.parse(text), start
	if f.script.valid {
		t.statements(f, f.script.statements)
		return
	}
	if t.changed[start.path] && t.budget > 0 {
		t.unparsed = append(t.unparsed, start)
	}
	// Most lines of PowerShell and of templates are commands that sh can read.
	for line := range strings.Lines(text) {
		if f.script = t.parse(line); t.budget > 0 {
			t.statements(f, f.script.statements)
		}
		f.start.line++
	}
}

func (t *tracer) statements(f frame, list []*sh.Stmt) {
	for i, stmt := range list {
		switch {
		case i == len(list)-1:
			t.statement(f, stmt)
		case readsStatus.MatchString(f.script.source(list[i+1])) && t.fails(f, list[i+1]):
			t.statement(f.losing(""), stmt)
		default:
			t.statement(f.losing("the commands after it, without `set -e`"), stmt)
		}
	}
}

var (
	readsStatus = lazy.Regexp(`^[^\n;]*\$\{?\?|^(exit|return)\s*;?$`)
	// These read a runner's output, and fail if it tells of a failure.
	passesFailureOn = lazy.Regexp(`\b(?:tparse|gotestfmt|tap-\w+|faucet)\b|-set-exit-code`)
	asksQuestion    = lazy.Regexp(`^(!\s*)?(\[|test |command -v|which |type |hash |grep |git diff)`)
)

func (t *tracer) statement(f frame, stmt *sh.Stmt) {
	if f.depth++; f.depth > maxDepth {
		t.spend(maxBudget)
	}
	if f.ended || f.returned || !t.spend(costOfStep) {
		return
	}
	f = t.enter(f, place{f.start.path, f.start.line + int(stmt.Pos().Line()) - 1})
	if stmt.Background {
		f = f.testing("`&`", f.script.waits).subshell()
	} else if stmt.Negated && !f.tested {
		f = f.testing("`!`", false)
	}
	switch cmd := stmt.Cmd.(type) {
	case *sh.CallExpr:
		t.call(f, cmd, stmt.Redirs)
	case *sh.DeclClause:
		t.assign(f.testing("`"+cmd.Variant.Value+"`", false), cmd.Args)
	case *sh.Block:
		t.statements(f, cmd.Stmts)
	case *sh.Subshell:
		t.statements(f.subshell(), cmd.Stmts)
	case *sh.TimeClause:
		if cmd.Stmt != nil {
			t.statement(f, cmd.Stmt)
		}
	case *sh.FuncDecl:
		if cmd.Name != nil {
			f.functions = put(f.functions, cmd.Name.Value, function{cmd.Body, f.script, f.start})
		}
	case *sh.BinaryCmd:
		t.binary(f, cmd)
	case *sh.IfClause:
		t.choice(f, cmd)
	case *sh.CaseClause:
		t.cases(f, cmd)
	case *sh.WhileClause:
		t.statements(f.testing("a loop", t.fails(f, cmd)), cmd.Cond)
		if len(cmd.Cond) > 0 && (programOf(cmd.Cond[0].Cmd) != "false" || cmd.Until) {
			t.statements(f.branch(question(f.script.source(cmd.Cond[0]))), cmd.Do)
		}
	case *sh.ForClause:
		t.loop(f, cmd)
	}
}

// question returns a condition if it only asks something, and otherwise "".
func question(condition string) string {
	if asksQuestion.MatchString(condition) {
		return condition
	}
	return ""
}

func put[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// outcome returns whether a condition succeeds, if that is plain to see.
func outcome(stmt *sh.Stmt) (succeeds, known bool) {
	program := programOf(stmt.Cmd)
	return (program != "false") != stmt.Negated, among(program, "true : false echo")
}

func (t *tracer) binary(f frame, cmd *sh.BinaryCmd) {
	left, right := f.script.source(cmd.X), f.script.source(cmd.Y)
	succeeds, known := outcome(cmd.X)
	switch cmd.Op {
	case sh.AndStmt:
		first := f
		first.tested = true
		if t.statement(first, cmd.X); asksQuestion.MatchString(left) {
			t.statement(f.branch(left), cmd.Y)
		} else if succeeds || !known {
			t.statement(f, cmd.Y)
		}
	case sh.OrStmt:
		if t.statement(f.testing(quote("|| "+right), t.fails(f, cmd.Y)), cmd.X); !known {
			t.statement(f.branch(left+" ||"), cmd.Y)
		} else if !succeeds {
			t.statement(f, cmd.Y)
		}
	default:
		first := f
		if !f.pipefail && !f.script.consulted["PIPESTATUS"] && !passesFailureOn.MatchString(right) {
			first = f.testing("a pipe without `pipefail`", false)
		} else if !f.pipefail {
			first = f.losing("")
		}
		t.statement(first.subshell(), cmd.X)
		t.statement(f.subshell(), cmd.Y)
	}
}

func (t *tracer) choice(f frame, cmd *sh.IfClause) {
	if len(cmd.Cond) == 0 { // else
		t.statements(f, cmd.Then)
		return
	}
	last := cmd.Cond[len(cmd.Cond)-1]
	t.statements(f.testing("an `if`", t.fails(f, cmd)), cmd.Cond)
	succeeds, known := outcome(last)
	guard, inner := f.script.source(last), f
	if !known {
		inner = f.branch(guard)
	}
	first := len(t.commands)
	if succeeds || !known {
		t.statements(inner, cmd.Then)
	}
	second, thenChecks := len(t.commands), t.checksSince(first)
	if inner.depth++; cmd.Else != nil && (!succeeds || !known) && inner.depth < maxDepth {
		t.choice(inner, cmd.Else)
	}
	if f.guard == "" && thenChecks && t.checksSince(second) {
		t.unguard(first, guard)
	}
}

// cases follows the branch that a known word chooses, and otherwise all of them.
func (t *tracer) cases(f frame, cmd *sh.CaseClause) {
	word, guard := t.text(f, cmd.Word), "case "+f.script.source(cmd.Word)
	first, checking := len(t.commands), 0
	for _, item := range cmd.Items {
		chosen := slices.ContainsFunc(item.Patterns, func(pattern *sh.Word) bool {
			matches, _ := path.Match(t.text(f, pattern), word)
			return matches
		})
		if before := len(t.commands); !isKnown(word) {
			if t.statements(f.branch(guard), item.Stmts); t.checksSince(before) {
				checking++
			}
		} else if chosen {
			t.statements(f.branch(""), item.Stmts)
			return
		}
	}
	if checking > 1 && f.guard == "" {
		t.unguard(first, guard)
	}
}

func (t *tracer) checksSince(first int) bool {
	return slices.ContainsFunc(t.commands[first:], func(c command) bool { return t.spend(1) && c.checks() })
}

// unguard takes back a condition whose branches all check, so that one of them always does.
func (t *tracer) unguard(first int, guard string) {
	for i := first; i < len(t.commands) && t.spend(1); i++ {
		if t.commands[i].guard == guard {
			t.commands[i].guard = ""
		}
	}
}

func (t *tracer) loop(f frame, cmd *sh.ForClause) {
	name, items := "", []string{"$"}
	if each, ok := cmd.Loop.(*sh.WordIter); ok {
		name = each.Name.Value
		if listed := t.words(f, each.Items); len(listed) > 0 && len(listed) <= maxLoopRuns {
			items = listed
		}
	}
	for _, item := range items {
		f.variables = put(f.variables, name, item)
		t.statements(f.branch("").losing("a loop without `set -e`"), cmd.Do)
	}
}

// fails reports whether some code makes the script fail, at once or through a variable that is read later.
func (t *tracer) fails(f frame, node sh.Node) (fails bool) {
	sh.Walk(node, func(node sh.Node) bool {
		switch node := node.(type) {
		case *sh.Assign:
			fails = fails || node.Name != nil && f.script.consulted[node.Name.Value]
		case *sh.ArithmCmd:
			fails = true // it counts failures
		case *sh.CallExpr:
			switch program := programOf(node); {
			case program == "exit" || program == "return":
				fails = fails || len(node.Args) == 1 || t.text(f, node.Args[1]) != "0"
			case f.function(program).body != nil:
				if f.depth += maxDepth / 4; f.depth < maxDepth {
					fails = fails || t.fails(f, f.function(program).body)
				}
				f.depth -= maxDepth / 4
			default:
				fails = fails || among(program, "false die fail fatal abort")
			}
		}
		return !fails && t.spend(1)
	})
	return fails
}
