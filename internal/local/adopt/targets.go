package adopt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"exitcheck/formats/shell"
	"exitcheck/formats/workflow"
	"exitcheck/text/lazy"
)

var (
	makeVariable  = lazy.Regexp(`^(?:export\s+|override\s+)?([\w.-]+)\s*([:?+]*)=\s*(.*)`)
	makeRule      = lazy.Regexp(`^@?([^\s:#=][^:#]*?)\s*::?\s*([^#;]*)`)
	makeReference = lazy.Regexp(`\$\$|\$\([^()]*(\([^()]*\)[^()]*)*\)|\$\{[^}]*\}|\{\{.*?\}\}`)
)

// A target is a rule of make, a recipe of just, or a task of Task.
type target struct {
	dir             string
	needs, commands []string
}

// targets returns the runs of the named targets, and of those that they need.
func (f *follower) targets(all map[string]target, names []string, at place, done map[string]bool) (runs []testRun) {
	for _, name := range names {
		if t := all[name]; !done[name] {
			done[name] = true
			runs = append(runs, f.targets(all, t.needs, at, done)...)
			for _, command := range t.commands {
				runs = append(runs, f.script(command, at.in(t.dir))...)
			}
		}
	}
	return slices.DeleteFunc(runs, func(r testRun) bool { return r.runner == nil })
}

// make reads the plain rules and variables of a Makefile or a justfile. It takes every branch of a conditional.
func (f *follower) make(program string, args []string, at place) []testRun {
	files := []string{"GNUmakefile", "makefile", "Makefile"}
	if program == "just" {
		files = []string{"justfile", "Justfile", ".justfile"}
	}
	var names []string
	given, variables := map[string]string{"MAKE": "make"}, map[string]string{}
	for len(args) > 0 {
		if !strings.HasPrefix(args[0], "-") {
			if name, value, assigns := strings.Cut(args[0], "="); assigns {
				given[name] = value
			} else {
				names = append(names, name)
			}
			args = args[1:]
			continue
		}
		var o shell.Option
		if o, args = shell.NextOption(args, "-C --directory -f --file --justfile"); o.Name == "-C" || o.Name == "--directory" {
			at = at.in(o.Value)
		} else if o.Name == "-f" || o.Name == "--file" || o.Name == "--justfile" {
			files = []string{o.Value}
		}
	}
	var fill func(text string, depth int) string
	fill = func(text string, depth int) string {
		return makeReference.ReplaceAllStringFunc(text, func(reference string) string {
			name := strings.Trim(reference, "$(){} ")
			switch f.calls++; {
			case reference == "$$":
				return "$"
			case strings.Contains(name, " ") || depth > maxDepth || f.calls > maxCalls:
				return unknown
			}
			return fill(cmp.Or(given[name], variables[name], at.variables[name]), depth+1)
		})
	}

	all := map[string]target{}
	var current []string
	text := f.file(at.dir, files...)
	for _, included := range makeInclude.FindAllStringSubmatch(text, maxDepth) {
		text += "\n" + f.file(at.dir, included[1])
	}
	lines := strings.Split(strings.ReplaceAll(text, "\\\n", " "), "\n")
	for _, line := range lines {
		if match := makeVariable.FindStringSubmatch(line); match != nil && match[2] == "+" {
			variables[match[1]] += " " + match[3]
		} else if match != nil && (match[2] != "?" || at.variables[match[1]] == "") {
			variables[match[1]] = match[3]
			if program == "just" { // whose values are expressions
				variables[match[1]] = unknown
			}
		}
	}
	for _, line := range lines {
		var added target
		if rule := makeRule.FindStringSubmatch(line); rule != nil && !makeVariable.MatchString(line) {
			current, added.needs = strings.Fields(fill(rule[1], 0)), strings.Fields(fill(rule[2], 0))
			if len(names) == 0 && len(current) > 0 && !strings.HasPrefix(current[0], ".") {
				names = current[:1]
			}
		} else if strings.HasPrefix(line, "\t") || program == "just" && strings.HasPrefix(line, " ") {
			added.commands = []string{strings.TrimLeft(fill(line, 0), "\t @-+")}
		}
		for _, name := range current {
			all[name] = target{needs: append(all[name].needs, added.needs...), commands: append(all[name].commands, added.commands...)}
		}
	}
	return f.targets(all, names, at, map[string]bool{})
}

var makeInclude = lazy.Regexp(`(?m)^-?include\s+(\S+)`)

// task reads a Taskfile.
func (f *follower) task(args []string, at place) []testRun {
	var file struct {
		Tasks map[string]struct {
			Dir, Cmd   string
			Deps, Cmds []yaml.Node
		}
	}
	_ = yaml.Unmarshal([]byte(f.file(at.dir, "Taskfile.yml", "Taskfile.yaml", "taskfile.yml")), &file) // a task of another shape is left out
	all := map[string]target{}
	for name, task := range file.Tasks {
		t := target{dir: task.Dir, commands: []string{task.Cmd}}
		for i, step := range slices.Concat(task.Deps, task.Cmds) {
			if other := workflow.Get(&step, "task"); other != nil || i < len(task.Deps) {
				t.needs = append(t.needs, cmp.Or(other, &step).Value)
			} else {
				t.commands = append(t.commands, makeReference.ReplaceAllString(cmp.Or(workflow.Get(&step, "cmd"), &step).Value, unknown))
			}
		}
		all[name] = t
	}
	return f.targets(all, args, at, map[string]bool{})
}

// mise reads the tasks in mise's settings.
func (f *follower) mise(args []string, at place) []testRun {
	var file struct {
		Tasks map[string]struct {
			Dir          string
			Run, Depends any // a text, or a list of them
		}
	}
	for _, name := range []string{"mise.toml", ".mise.toml"} {
		_ = toml.Unmarshal([]byte(f.file(at.dir, name)), &file) // a task of another shape is left out
	}
	texts := func(value any) (list []string) {
		items, ok := value.([]any)
		if !ok {
			items = []any{value}
		}
		for _, item := range items {
			if text, ok := item.(string); ok {
				list = append(list, text)
			}
		}
		return list
	}
	all := map[string]target{}
	for name, task := range file.Tasks {
		all[name] = target{task.Dir, texts(task.Depends), texts(task.Run)}
	}
	return f.targets(all, args, at, map[string]bool{})
}

// testSession matches the usual names of the environments of tox, and the sessions of nox, that run tests.
var testSession = lazy.Regexp(`(^|,)(py(py)?($|[-,\d*])|\d|\*|(unit[-_]?)?tests?\b|unit\b|pytest)`)

// sessions follows tox or nox. They choose their commands as they run, so it goes by the name and by whether pytest is mentioned.
func (f *follower) sessions(program string, args []string, at place) []testRun {
	settings := f.file(at.dir, "noxfile.py")
	name, _ := lastOption(args, "-e", "-s", "--session", "--sessions", "-f")
	if program == "tox" {
		settings = f.file(at.dir, toxFiles...)
		name = cmp.Or(name, at.variables["TOXENV"])
	}
	if _, onlyInstalls := lastOption(args, "--notest", "--install-only"); onlyInstalls || !strings.Contains(settings, "pytest") || name != "" && !testSession.MatchString(name) {
		return nil
	}
	return f.command([]string{"pytest"}, at)
}

var toxFiles = []string{"tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"}
