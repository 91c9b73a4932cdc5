package hook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/internal/local/hook/acs"
	"exitcheck/text/lazy"
)

// Standard names any agent that speaks the Agent Control Standard. It has no settings of a known form, and so no adapter.
const Standard = "acs"

var standardMoments = map[string]moment{
	acs.SessionStart: atStart, acs.AgentTrigger: atPrompt, acs.UserMessage: atPrompt, acs.ToolCall: beforeCall, acs.AgentResponse: atStop, acs.Inventory: afterResponse,
}

// Guard is the guardian of an agent that works in the current folder, until its input ends.
func Guard(ctx context.Context, o Options, secret []byte, in io.Reader, out io.Writer) error {
	guardian := acs.Guardian{Secret: secret, CanAsk: !o.NoAsk, StepTimeout: callSeconds * time.Second, ResponseTimeout: stopSeconds * time.Second}
	guardian.Judge = func(step acs.Step) acs.Verdict {
		e := standardEvent(step)
		a := respond(ctx, o, e)
		if e.moment == atStart && a.text == "" {
			a.text = messagePrefix + "no contract applies in " + code(resolve(".", true)) + ", so every step is allowed."
			fmt.Fprintln(o.Warnings, a.text)
		}
		return acs.Verdict{Decision: string(a.decision), Reasoning: a.text, NoOneAsks: a.unasked}
	}
	ended := make(chan error, 1)
	go func() { ended <- guardian.Serve(in, out) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done(): // a read of standard input cannot be interrupted
		return nil
	}
}

func standardEvent(step acs.Step) event {
	e := event{
		moment: standardMoments[step.Method], agent: Standard, hook: Standard, session: step.Session, subagent: step.Subagent,
		model: step.Model, canAsk: true, tool: step.Tool, callID: step.RequestID,
	}
	switch e.moment {
	case atPrompt:
		e.prompt = step.Text
	case atStop:
		e.message = step.Text
	case beforeCall:
		e.kind, e.input = standardCall(step)
	}
	return e
}

var standardKinds = map[string]kind{"process.execute": runsShell, "filesystem.write": writesFile, "filesystem.delete": deletesFile}

// standardCall gives a call the form of a known agent's. The standard names capabilities, but no tools and no arguments.
func standardCall(step acs.Step) (kind, jsontext.Value) {
	args := inSnakeCase(step.Arguments)
	set := func(name, text string) { args[name], _ = json.Marshal(text, asSent) } // any string has a JSON form
	var path string
	for _, name := range []string{"file_path", "path", "notebook_path", "file", "filepath", "filename", "file_name", "target_file", "uri"} {
		if path = textOf(args[name]); path != "" {
			set("file_path", localPath(path))
			break
		}
	}
	for _, name := range []string{"cwd", "dir_path", "workdir"} {
		if dir := textOf(args[name]); dir != "" {
			set(name, localPath(dir))
		}
	}
	command := firstCommand(args, "command", "cmd", "argv", "program", "executable")
	if rest := firstCommand(args, "args", "arguments"); command != "" && rest != "" {
		command += " " + rest
	}

	named, able := tools[strings.ToLower(step.Tool)], standardKinds[step.Capability]
	k := cmp.Or(able, named)
	switch {
	case strings.EqualFold(step.Tool, "apply_patch"):
		k = writesFile
	case named == runsShell || step.Command != "" && (k == runsShell || path == ""):
		k = runsShell
	case step.Capability == "" && path == "" && firstCommand(args, "command", "cmd", "argv") != "":
		k = runsShell // a call need not name its capability
	case able == 0 && path == "":
		k = 0 // a tool named "create" may well make no file
	}
	if k == runsShell {
		// A program that is not named may be any.
		commands := slices.Compact([]string{cmp.Or(command, step.Command, `"$UNNAMED"`), cmp.Or(step.Command, command, `"$UNNAMED"`)})
		set("command", strings.Join(commands, "\n"))
	}
	setAsideMisfits(args)
	input, _ := json.Marshal(args) // its values were read as JSON
	return k, input
}

var wordStart = lazy.Regexp(`([a-z])-?([A-Z])|-`)

// inSnakeCase renames filePath and file-path to file_path. A name that is in that form already comes first.
func inSnakeCase(given map[string]jsontext.Value) map[string]jsontext.Value {
	args := maps.Clone(given)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if plain := strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}")); args[plain] == nil {
			args[plain] = given[name]
		}
	}
	return args
}

// setAsideMisfits renames each argument that has a known agent's name and another type, such as content that is an object.
// It then counts as unknown, and is still part of the call's digest.
func setAsideMisfits(args map[string]jsontext.Value) {
	for name, value := range maps.Clone(args) {
		if alone, _ := json.Marshal(map[string]jsontext.Value{name: value}); json.Unmarshal(alone, new(arguments)) != nil {
			delete(args, name)
			args["other "+name] = value
		}
	}
}

// firstCommand returns the first of some arguments that is a text or a list of words.
func firstCommand(args map[string]jsontext.Value, names ...string) (command string) {
	for _, name := range names {
		command = cmp.Or(command, textOf(args[name]), commandOf(args[name]))
	}
	return command
}

func textOf(value jsontext.Value) (text string) {
	_ = json.Unmarshal(value, &text) // any other value has no text
	return text
}

// commandOf quotes a list of words as one command.
func commandOf(value jsontext.Value) string {
	var items []jsontext.Value
	if json.Unmarshal(value, &items) != nil {
		return ""
	}
	words := make([]string, len(items))
	for i, item := range items {
		word := string(item) // a number, say
		_ = json.Unmarshal(item, &word)
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

// localPath reads the standard's forms of a path, file:///a and posix:///a, and leaves any other as it is.
func localPath(given string) string {
	scheme, rest, _ := strings.Cut(given, ":")
	if !strings.EqualFold(scheme, "file") && !strings.EqualFold(scheme, "posix") || !strings.HasPrefix(rest, "/") {
		return given
	}
	if hostAndPath, hasHost := strings.CutPrefix(rest, "//"); hasHost {
		_, rest, _ = strings.Cut(hostAndPath, "/")
		rest = "/" + rest
	}
	if unescaped, err := url.PathUnescape(rest); err == nil {
		rest = unescaped
	}
	if filepath.VolumeName(rest[1:]) != "" {
		return rest[1:]
	}
	return rest
}
