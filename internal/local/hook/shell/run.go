package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/formats/shell"
)

// run notes a command, and follows whatever it runs in turn.
func (r reader) run(c command, in stream) stream {
	if len(c) == 0 {
		return stream{}
	}
	if c[0] != "?" { // PowerShell's Where-Object
		c = append(command{patternSigns.Replace(c[0])}, c[1:]...)
	}
	r.commands, r.input = append(r.commands, c), in
	program, args := c.program(), c[1:]
	if !strings.HasPrefix(c[0], ".") && opensShell(program, args) { // ./script is the project's own
		r.subshell().source([]string{"/dev/stdin"}, in)
		return unknownStream
	}
	if inner, ok := shell.Unwrap(program, args); ok {
		return r.unwrap(program, inner, in)
	}
	switch {
	case shell.IsShell(program):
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

// opensShell reports whether a program that is no shell like sh starts one, with no command to run.
func opensShell(program string, args []string) bool {
	inner, _ := shell.Unwrap(program, args)
	has := func(words string) bool {
		return slices.ContainsFunc(args, func(word string) bool { return among(strings.ToLower(word), words) })
	}
	switch {
	case len(inner.Command) > 0 || inner.Script != "" || has("--version -version --help -h"):
		return false
	case among(program, "sudo doas"):
		return has("-i -s --login --shell")
	case among(program, "powershell pwsh cmd"):
		return has("-noexit /k") || !slices.ContainsFunc(args, func(word string) bool { return !strings.HasPrefix(word, "-") })
	case among(program, "poetry pipenv hatch pixi devbox"):
		return first(args) == "shell"
	case program == "script":
		return !parseOptions(args, "-c --command").has("-c --command")
	}
	return among(program, "su nix-shell") || among(program, "tmux screen") && len(args) == 0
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

func (r reader) unwrap(program string, inner shell.Inner, in stream) stream {
	if program != "command" && program != "builtin" {
		r = r.subshell()
	}
	for _, variable := range inner.Variables {
		name, value, _ := strings.Cut(variable, "=")
		r.variables.set(name, value)
	}
	for _, dir := range inner.Dirs {
		r.changeDir(dir)
	}
	switch {
	case inner.Script != "":
		r.evaluate(inner.Script)
		return unknownStream
	case program == "xargs" && len(inner.Command) > 0:
		return r.run(withInput(inner.Command, in, inner.Placeholder), stream{})
	}
	return r.run(inner.Command, in)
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
	for i := 0; i+1 < len(args) && strings.HasPrefix(args[i], "--") && args[i] != "--"; i++ {
		if among(args[i], "--rcfile --init-file") { // its value is run first, and is not the script
			r.source(args[i+1:i+2], stream{})
			r.shell(slices.Concat(args[:i], args[i+2:]), in)
			return
		}
	}
	call := shell.ParseInvocation(args)
	options := args[:len(args)-len(call.Operands)]
	switch args = call.Operands; {
	case strings.Contains(call.Letters, "n"): // it only checks the syntax
	case slices.Contains(options, "--version") || slices.Contains(options, "--help"):
	case strings.Contains(call.Letters, "c") && len(args) > 0:
		for i, value := range args[1:min(len(args), 11)] {
			r.variables.set(string(rune('0'+i)), value)
		}
		r.variables["@"] = list(args[min(len(args), 2):])
		r.evaluate(args[0])
	case strings.Contains(call.Letters, "s") || len(args) == 0:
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
	case in.typed:
		r.Interactive = true
	case in.file != "":
		r.run(command{in.file}, stream{})
	default:
		r.input = stream{}
		r.evaluate(in.text)
	}
}

// evaluate reads text that a shell is told to run.
func (r reader) evaluate(text string) {
	r.script(strings.ReplaceAll(text, aSetup, ":"))
}
