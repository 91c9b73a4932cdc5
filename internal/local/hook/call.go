package hook

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/trace"
	"exitcheck/internal/local/hook/shell"
)

// maxWrites keeps a call well within the time after which some agents go ahead unanswered.
const maxWrites = 5000

// A tool's kind says what its input means.
type kind int

const (
	runsShell kind = iota + 1
	writesFile
	deletesFile
)

// tools go by name in lower case, for all agents at once. Any other tool is only recorded.
var tools = map[string]kind{
	"bash": runsShell, "shell": runsShell, "powershell": runsShell, "run_shell_command": runsShell, "monitor": runsShell,
	"write": writesFile, "write_file": writesFile, "create": writesFile, "edit": writesFile, "multiedit": writesFile, "replace": writesFile,
	"notebookedit": writesFile, "str_replace": writesFile, "str_replace_editor": writesFile, "apply_patch": writesFile,
	"delete": deletesFile,
}

// arguments are the inputs of those tools, under each agent's names.
type arguments struct {
	Command string `json:"command"`
	Input   string `json:"input"`
	Patch   string `json:"patch"`
	Cwd     string `json:"cwd"`
	DirPath string `json:"dir_path"`
	Workdir string `json:"workdir"`

	FilePath     string `json:"file_path"`
	Path         string `json:"path"`
	NotebookPath string `json:"notebook_path"`

	Content  *string `json:"content"`
	FileText *string `json:"file_text"`
	replacement
	Edits []replacement `json:"edits"`
}

type replacement struct {
	OldString     string `json:"old_string"`
	NewString     string `json:"new_string"`
	OldStr        string `json:"old_str"`
	NewStr        string `json:"new_str"`
	ReplaceAll    bool   `json:"replace_all"`
	AllowMultiple bool   `json:"allow_multiple"`
}

// canonical gives an input one form, whichever hook it came through. Copilot
// may send JSON within a string, and sends a patch as a bare one.
func canonical(input jsontext.Value) jsontext.Value {
	var text string
	if input.Kind() == '"' && json.Unmarshal(input, &text, asSent) == nil && jsontext.Value(text).IsValid(asSent) {
		input = jsontext.Value(text)
	}
	sorted := input.Clone()
	if sorted.Canonicalize() != nil {
		return input
	}
	return sorted
}

// effects are what a call would do.
type effects struct {
	script *shell.Script
	writes []write
	reads  string // the path that any other tool names
}

func effectsOf(e event, input jsontext.Value) (effects, error) {
	kind := e.kind
	var args arguments
	var err error
	if input.Kind() == '"' {
		err = json.Unmarshal(input, &args.Command, asSent)
	} else {
		err = json.Unmarshal(input, &args, asSent)
	}
	if err != nil && kind != 0 {
		return effects{}, fmt.Errorf("the input of %s has a form that this version of Exitcheck does not know", code(e.tool))
	}

	dir := within(cmp.Or(e.dir, "."), cmp.Or(args.Cwd, args.DirPath, args.Workdir))
	path := cmp.Or(args.FilePath, args.Path, args.NotebookPath)
	switch {
	case kind == 0 && path == "":
		return effects{}, nil
	case kind == 0 || kind == writesFile && args.Command == "view":
		return effects{reads: within(dir, path)}, nil
	case kind == runsShell && (args.Command != "" || strings.EqualFold(e.tool, "monitor")):
		read := shell.Read
		if strings.EqualFold(e.tool, "powershell") {
			read = shell.ReadPowerShell
		}
		script := read(args.Command, dir)
		return effects{script: &script, writes: writesOf(script)}, nil
	case kind == runsShell:
		return effects{}, fmt.Errorf("the input of %s has no command", code(e.tool))
	case path == "":
		if writes := patchWrites(dir, cmp.Or(args.Patch, args.Input, args.Command)); len(writes) > 0 {
			return effects{writes: writes}, nil
		}
		return effects{}, fmt.Errorf("the input of %s names no file", code(e.tool))
	case kind == deletesFile:
		return effects{writes: []write{{path: within(dir, path), action: shell.Remove}}}, nil
	}
	return effects{writes: []write{args.write(within(dir, path))}}, nil
}

func (a arguments) write(path string) write {
	if content := cmp.Or(a.Content, a.FileText); content != nil {
		return write{path: path, action: shell.Put, content: *content}
	}
	if len(a.Edits) == 0 {
		a.Edits = []replacement{a.replacement}
	}
	return write{path: path, action: shell.Copy, source: path, edit: func(text string) (string, bool) {
		for _, r := range a.Edits {
			old, times := cmp.Or(r.OldString, r.OldStr), 1
			// An edit with no text at all has its content under a name that is not known.
			if !strings.Contains(text, old) || old == "" && (text != "" || r == replacement{}) {
				return "", false
			} else if r.ReplaceAll || r.AllowMultiple {
				times = -1
			}
			text = strings.Replace(text, old, cmp.Or(r.NewString, r.NewStr), times)
		}
		return text, true
	}}
}

// wrote reports whether a recorded call went ahead and changed its paths.
func wrote(call artifacts.Call) bool {
	return tools[strings.ToLower(call.Tool)] != 0 && len(call.Paths) > 0 && call.Decision != string(deny)
}

// judgeCall judges a call, and fills in what the trace keeps of it.
func (p *workspace) judgeCall(ctx context.Context, e event, call *artifacts.Call) (o assessment) {
	input := canonical(e.input)
	call.Digest = artifacts.Digest(input)
	does, err := effectsOf(e, input)
	if err != nil {
		o.add(deny, err.Error()+", so it cannot be judged.")
		return o
	}
	if does.script != nil {
		call.Programs = does.script.Programs()
	} else if does.reads != "" {
		call.Paths = []string{p.displayPath(resolve(does.reads, true))}
	}
	if len(does.writes) > maxWrites {
		o.add(p.ifEnforced(ask), fmt.Sprintf("this call writes more than the limit of %d paths that are judged at once. Name their folder, or split it.", maxWrites))
	}
	targets := targetsOf(does.writes[:min(len(does.writes), maxWrites)])
	for _, t := range targets[:min(len(targets), trace.MaxListed)] {
		call.Paths = append(call.Paths, p.displayPath(t.path))
	}

	if p.fault != nil {
		return p.whileBroken(does, targets)
	}
	if does.script != nil {
		p.judgeScript(*does.script, &o)
	}
	if err := p.judgeWrites(ctx, targets, &o); err != nil {
		return cannotJudge(deny, err)
	}
	return o
}

func (p *workspace) judgeScript(script shell.Script, o *assessment) {
	for _, rule := range p.rules {
		switch match, name := rule.Match(script), code(rule.text); {
		case match == shell.No:
		case !rule.enforced:
			o.add("", "only observing: the contract restricts the command "+name+".")
		case match == shell.Maybe && script.Interactive:
			o.add(ask, "this command opens a shell, and what is typed there cannot be checked against the commands that the contract restricts. Run each command in a call of its own.")
		case match == shell.Maybe:
			why := cmp.Or(script.Unread, "a part of it is known only once it runs")
			o.add(ask, "this command may be "+name+", which the contract restricts, but "+why+". Write the command out in full.")
		case rule.decision == deny:
			o.add(deny, "the contract denies the command "+name+".")
		default:
			o.add(ask, "the contract wants a person to allow the command "+name+".")
		}
	}
}

// whileBroken lets an agent read, and with a person's consent repair the contract.
func (p *workspace) whileBroken(does effects, targets []target) assessment {
	if does.script != nil && !does.script.OnlyReads() {
		return cannotJudge(deny, p.fault)
	}
	var o assessment
	for _, t := range targets {
		if strings.HasPrefix(p.displayPath(t.path), ".github/exitcheck") {
			o = cannotJudge(ask, p.fault)
		} else if holds(p.top, t.path) || t.setsPermissions() {
			return cannotJudge(deny, p.fault)
		}
	}
	return o
}
