// Package shell finds the command inside a command: what sudo, npx or sh -c is told to run.
//
//	inner, ok := shell.Unwrap("env", []string{"CI=1", "go", "test"})
//	// inner.Variables is [CI=1], and inner.Command is [go test]
//
// It works on words that are already expanded, and runs nothing.
package shell

import (
	"math"
	"slices"
	"strings"
)

// A wrapper is a program that runs the rest of its words.
type wrapper struct {
	valued   string // its options that take a value
	operands int    // how many stand before the command
	script   string // its options whose value is a script
	dir      string // and those whose value is the folder to run in
	after    string // the words of which one stands right before the command, where the rest is its own affair
}

var dashed = wrapper{after: "--"}

// wrappers go by their program, or by that and its first word.
var wrappers = map[string]wrapper{
	"builtin": {}, "busybox": {}, "command": {}, "nohup": {}, "noglob": {}, "setsid": {}, "unbuffer": {}, "chronic": {}, "winpty": {},
	"bunx": {}, "pnpm exec": {}, "pnpm dlx": {}, "yarn dlx": {}, "yarn exec": {}, "bundle exec": {}, "poetry run": {}, "pipenv run": {}, "pipx run": {},
	"python -m": {}, "python3 -m": {}, "corepack": {}, "cross-env": {}, "bun x": {}, "devbox run": {}, "hatch run": {}, "pdm run": {}, "pixi run": {},

	// These hand a command its tools, or the credentials for a deploy.
	"aws-vault exec": dashed, "chamber exec": dashed, "doppler run": dashed, "dotenv": dashed, "dotenvx run": dashed,
	"infisical run": dashed, "mise exec": dashed, "mise x": dashed, "op run": dashed,
	"nix develop": {after: "-c --command"}, "nix shell": {after: "-c --command"},

	"caffeinate":  {valued: "-t -w"},
	"conda run":   {valued: "-n --name -p --prefix", dir: "--cwd"},
	"direnv exec": {operands: 1},
	"doas":        {valued: "-u -C"},
	"env":         {valued: "-u --unset -P", script: "-S --split-string", dir: "-C --chdir"},
	"exec":        {valued: "-a"},
	"flock":       {valued: "-w --timeout -E", operands: 1, script: "-c --command"},
	"gtimeout":    {valued: "-s --signal -k --kill-after", operands: 1},
	"ionice":      {valued: "-c --class -n --classdata"},
	"nice":        {valued: "-n --adjustment"},
	"nix-shell":   {operands: math.MaxInt, script: "--run --command"},
	"npm exec":    {valued: "-p --package -w --workspace", script: "-c --call"},
	"npx":         {valued: "-p --package", script: "-c --call"},
	"stdbuf":      {valued: "-i -o -e"},
	"strace":      {valued: "-e -o -p -s"},
	"su":          {valued: "-s --shell -g", operands: 1, script: "-c --command"},
	"sudo":        {valued: "-u --user -g --group -h --host -p --prompt -C -R -r -t -T -U", dir: "-D --chdir"},
	"taskset":     {operands: 1},
	"time":        {valued: "-f --format -o --output"},
	"timeout":     {valued: "-s --signal -k --kill-after", operands: 1},
	"uv run":      {valued: "--with -p --python --project --extra --group --env-file", dir: "--directory"},
	"uvx":         {valued: "--from --with -p --python"},
	"watch":       {valued: "-n --interval"},
	"xargs":       {valued: "-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s"},
}

// An Inner is what a wrapper runs: a command, a script, or nothing.
type Inner struct {
	Command     []string
	Script      string
	Variables   []string // each as NAME=value
	Dirs        []string // the folders that it goes to first, in order
	Placeholder string   // the word in whose place xargs puts its input
}

// Unwrap returns what a program runs, if it is a wrapper such as sudo.
func Unwrap(program string, args []string) (inner Inner, isWrapper bool) {
	if len(args) == 0 || program == "command" && among(args[0], "-v -V") {
		return inner, false
	}
	w, isWrapper := wrappers[program]
	if !isWrapper {
		if w, isWrapper = wrappers[program+" "+args[0]]; !isWrapper {
			return inner, false
		}
		args = args[1:]
	}
	if w.after != "" {
		if at := slices.IndexFunc(args, func(word string) bool { return among(word, w.after) }); at >= 0 {
			return Inner{Command: args[at+1:]}, true
		}
	}
	for operands := w.operands; len(args) > 0; {
		if strings.HasPrefix(args[0], "-") {
			var option Option
			switch option, args = NextOption(args, w.valued+" "+w.script+" "+w.dir); {
			case among(option.Name, w.script):
				inner.Script = strings.Join(append([]string{option.Value}, args...), " ")
				return inner, true
			case among(option.Name, w.dir):
				inner.Dirs = append(inner.Dirs, option.Value)
			case option.Name == "-I":
				inner.Placeholder = option.Value
			}
			continue
		}
		if strings.Contains(args[0], "=") {
			inner.Variables = append(inner.Variables, args[0])
		} else if operands--; operands < 0 {
			break
		}
		args = args[1:]
	}
	switch {
	case len(args) == 0:
	case program == "watch":
		inner.Script = strings.Join(args, " ")
	case program != "xargs" && strings.LastIndex(args[0], "@") > 0: // a package to run, with its version
		inner.Command = append([]string{args[0][:strings.LastIndex(args[0], "@")]}, args[1:]...)
	default:
		inner.Command = args
	}
	return inner, true
}

// IsShell reports whether a program reads commands as sh does.
func IsShell(program string) bool { return among(program, "sh bash zsh dash ksh ash fish") }

// An Invocation is how a shell is started.
type Invocation struct {
	Letters  string   // its one-letter options: "c" makes the first operand a script, and "n" runs nothing
	Named    []string // the options that -o sets, such as pipefail
	Operands []string
}

// ParseInvocation reads the arguments of a shell.
func ParseInvocation(args []string) (call Invocation) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		sets, letters := args[0][0] == '-', args[0][1:]
		if args = args[1:]; strings.HasPrefix(letters, "-") {
			if (letters == "-rcfile" || letters == "-init-file") && len(args) > 0 {
				args = args[1:]
			}
			continue
		}
		if sets || strings.ContainsAny(letters, "cs") { // +c is -c
			call.Letters += letters
		}
		if strings.ContainsAny(letters, "oO") && len(args) > 0 {
			if sets {
				call.Named = append(call.Named, args[0])
			}
			args = args[1:]
		}
	}
	call.Operands = args
	return call
}
