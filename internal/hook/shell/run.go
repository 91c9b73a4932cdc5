package shell

import (
	"cmp"
	"path/filepath"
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
	"nix-shell":   {operands: maxWords, script: "--run --command"},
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

var shells = strings.Fields("sh bash zsh dash ksh ash fish")

// run notes a command, and follows whatever it runs in turn.
func (r reader) run(c command, in stream) stream {
	if len(c) == 0 {
		return stream{}
	}
	if c[0] != "?" { // PowerShell's Where-Object
		c = append(command{patternSigns.Replace(c[0])}, c[1:]...)
	}
	r.commands = append(r.commands, c)
	program, args := c.program(), c[1:]
	if w, ok := wrappers[program]; ok && (program != "command" || !slices.Contains([]string{"-v", "-V"}, first(args))) {
		return r.unwrap(program, w, args, in)
	} else if w, ok := wrappers[program+" "+first(args)]; ok {
		return r.unwrap(program, w, args[1:], in)
	}
	switch {
	case slices.Contains(shells, program):
		r.subshell().shell(args, in)
	case among(program, "powershell pwsh cmd"):
		r.subshell().windows(args)
	case among(program, "invoke-expression iex"):
		r.evaluate(asBash(strings.Join(args, " ")))
	case among(program, "yarn pnpm bun"):
		r.packageProgram(args)
	case program == "git":
		r.subshell().git(args)
	case program == "eval":
		r.evaluate(strings.Join(args, " "))
	case program == "trap":
		r.subshell().evaluate(first(args))
	case program == "source" || program == ".":
		r.source(args, in)
	case program == "find":
		r.find(args)
	case among(program, "cd pushd set-location push-location"):
		r.changeDir(cmp.Or(first(parseOptions(args, "").operands), r.variables.Get("HOME").Str))
	case among(program, "popd pop-location"):
		r.changeDir("-")
	case program == "read":
		for _, name := range parseOptions(args, "-d -n -p -t -u").operands {
			r.variables.set(name, nameFrom(in))
		}
	default:
		r.writes(c, in)
	}
	return r.prints(c, in)
}

// nameFrom is what "read" takes from its input: a name, unless the input is seen to hold a flag.
func nameFrom(in stream) string {
	if slices.ContainsFunc(strings.Fields(in.text), func(word string) bool { return len(word) > 1 && strings.ContainsAny(word[:1], "-+") }) {
		return anything
	}
	return aName
}

// patternSigns make a program's name depend on what is on the disk.
var patternSigns = strings.NewReplacer("*", aName, "?", aName)

func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

func (r reader) changeDir(dir string) {
	if dir == "-" {
		dir = r.variables.Get("OLDPWD").Str
	}
	r.variables["OLDPWD"] = r.variables.Get("PWD")
	if dir = r.absolute(dir); known(dir) {
		dir = filepath.Clean(dir)
	}
	r.variables.set("PWD", dir)
}

func (r reader) unwrap(program string, w wrapper, args []string, in stream) stream {
	if program != "command" && program != "builtin" {
		r = r.subshell()
	}
	if w.after != "" {
		if at := slices.IndexFunc(args, func(word string) bool { return among(word, w.after) }); at >= 0 {
			return r.run(args[at+1:], in)
		}
	}
	placeholder := ""
	for operands := w.operands; len(args) > 0; {
		word := args[0]
		if name, value, ok := strings.Cut(word, "="); ok && !strings.HasPrefix(word, "-") {
			r.variables.set(name, value)
		} else if strings.HasPrefix(word, "-") {
			var option option
			option, args = nextOption(args, w.valued+" "+w.script+" "+w.dir)
			switch {
			case among(option.name, w.script):
				r.evaluate(strings.Join(append([]string{option.value}, args...), " "))
				return unknownStream
			case among(option.name, w.dir):
				r.changeDir(option.value)
			case option.name == "-I":
				placeholder = option.value
			}
			continue
		} else if operands--; operands < 0 {
			break
		}
		args = args[1:]
	}
	switch {
	case len(args) == 0:
	case program == "xargs":
		args, in = withInput(args, in, placeholder), stream{}
	case program == "watch":
		r.evaluate(strings.Join(args, " "))
		return unknownStream
	case strings.LastIndex(args[0], "@") > 0: // a package to run, with its version
		args = append([]string{args[0][:strings.LastIndex(args[0], "@")]}, args[1:]...)
	}
	return r.run(args, in)
}

// packageProgram notes the program that "yarn NAME" may be. It is not followed: "yarn rm" removes no file.
func (r reader) packageProgram(args []string) {
	if first(args) == "run" {
		args = args[1:]
	}
	if name := first(args); name != "" && known(name) && !strings.HasPrefix(name, "-") {
		r.commands = append(r.commands, args)
	}
}

// git notes what git writes, and follows the commands that it is told to run.
func (r reader) git(args []string) {
	subcommand, rest, dirs := splitGit(args)
	for _, dir := range dirs {
		r.changeDir(dir)
	}
	r.gitWrites(subcommand, rest)
	for _, setting := range args[:len(args)-len(rest)] {
		if key, value, _ := strings.Cut(setting, "="); strings.EqualFold(key, "alias."+subcommand) {
			script, isScript := strings.CutPrefix(value, "!")
			if !isScript {
				script = "git " + value
			}
			r.variables["@"] = list(rest)
			r.evaluate(script + ` "$@"`)
		}
	}
	if script, given := parseOptions(rest, "-x --exec").get("-x --exec"); given && subcommand == "rebase" {
		r.evaluate(script)
	} else if at := slices.Index(rest, "foreach"); at >= 0 && subcommand == "submodule" {
		r.changeDir(aName)
		r.evaluate(strings.Join(slices.DeleteFunc(slices.Clone(rest[at+1:]), func(word string) bool { return word == "--recursive" }), " "))
	}
}

// withInput is the command that xargs makes. Input that is not known is taken for names.
func withInput(args []string, in stream, placeholder string) []string {
	text := strings.ReplaceAll(strings.TrimSpace(in.text), anything, aName)
	if placeholder == "" {
		return slices.Concat(args, strings.Fields(text))
	}
	return replaceIn(args, placeholder, cmp.Or(text, aName))
}

func replaceIn(words []string, old, with string) (replaced []string) {
	for _, word := range words {
		replaced = append(replaced, strings.ReplaceAll(word, old, with))
	}
	return replaced
}

func (r reader) find(args []string) {
	for start, word := range args {
		if among(word, "-exec -execdir -ok -okdir") {
			rest := args[start+1:]
			if end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "+" }); end >= 0 {
				r.subshell().run(replaceIn(rest[:end], "{}", aName), stream{})
			}
		}
	}
}

func (r reader) shell(args []string, in stream) {
	var given, fromInput bool
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		letters := args[0][1:]
		if args = args[1:]; strings.HasPrefix(letters, "-") {
			continue
		}
		given, fromInput = given || strings.Contains(letters, "c"), fromInput || strings.Contains(letters, "s")
		if strings.Contains(letters, "n") {
			return // it only checks the syntax
		} else if strings.ContainsAny(letters, "oO") && len(args) > 0 {
			args = args[1:]
		}
	}
	switch {
	case given && len(args) > 0:
		for i, value := range args[1:min(len(args), 11)] {
			r.variables.set(string(rune('0'+i)), value)
		}
		r.variables["@"] = list(args[min(len(args), 2):])
		r.evaluate(args[0])
	case fromInput || len(args) == 0:
		r.source([]string{"/dev/stdin"}, in)
	default:
		r.source(args, in)
	}
}

// source follows a file of commands where the script itself makes it. Any other counts as a program.
func (r reader) source(args []string, in stream) {
	switch text, made := r.processes[first(args)]; {
	case made:
		r.evaluate(text)
	case len(args) > 0 && !known(command(args).program()): // a file, so not any command at all
	case first(args) != "/dev/stdin":
		r.run(args, in)
	case in.file != "":
		r.run(command{in.file}, stream{})
	default:
		r.evaluate(in.text)
	}
}

// evaluate reads text that a shell is told to run.
func (r reader) evaluate(text string) {
	r.script(strings.ReplaceAll(text, aSetup, ":"))
}
