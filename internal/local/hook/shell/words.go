package shell

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"exitcheck/internal/judge/git"
	"exitcheck/text/lazy"
)

// Characters for private use stand in a word for what is not known.
const (
	anything = "\uE000" // any text, and so any number of words
	aName    = "\uE001" // one word that is no flag: a branch, a file, a message
	aSetup   = "\uE002" // the commands by which a tool sets up its environment
)

func known(word string) bool { return !strings.ContainsAny(word, anything+aName+aSetup) }

// namesAName matches the variables that, by their own name, hold no flag.
var namesAName = lazy.Regexp(`(?i)(branch|ref|remote|upstream|tag|sha|commit|version|file|dir|folder|path|root|tmp|temp|name|url|msg|message|title|body)$`)

// variables are those that a script has set.
type variables map[string]expand.Variable

func (v variables) set(name, value string) {
	v[name] = expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// Get implements [expand.Environ].
func (v variables) Get(name string) expand.Variable {
	if variable, ok := v[name]; ok || name == "IFS" {
		return variable
	} else if name == "@" || name == "*" {
		return list([]string{anything})
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: unknownValue(name)}
}

// Each implements [expand.Environ]. Only ${!prefix*} lists variables.
func (v variables) Each(func(string, expand.Variable) bool) {}

func list(words []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: words}
}

func unknownValue(variable string) string {
	if namesAName.MatchString(variable) {
		return aName
	}
	return anything
}

func (r reader) assign(assign *syntax.Assign) {
	r.substitutions(assign)
	if assign.Name == nil || assign.Naked {
		return
	}
	name := assign.Name.Value
	value := expand.Variable{Set: true, Kind: expand.String}
	var err error
	if assign.Array != nil {
		value.Kind = expand.Indexed
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				value.List = append(value.List, r.words(element.Value)...)
			}
		}
	} else if assign.Value != nil {
		value.Str, err = expand.Literal(r.expansion(), assign.Value)
	}
	before, had := r.variables[name]
	switch {
	case err != nil || assign.Append || assign.Index != nil || value.Str == anything:
		delete(r.variables, name)
	case r.optional && had && (before.Str != value.Str || !slices.Equal(before.List, value.List)):
		delete(r.variables, name) // it may have either value
	default:
		r.variables[name] = value
	}
}

// substitutions reads the commands within a word, also those that its expansion would pass over.
func (r reader) substitutions(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			r.printed[node] = r.subshell().statements(node.Stmts, stream{}).text
		case *syntax.ProcSubst:
			r.printed[node] = r.subshell().statements(node.Stmts, stream{}).text
		default:
			return true
		}
		return false
	})
}

func (r reader) expansion() *expand.Config {
	return &expand.Config{
		Env: r.variables,
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			_, err := io.WriteString(w, r.printed[node])
			return err
		},
		ProcSubst: func(node *syntax.ProcSubst) (string, error) {
			word := aName + strconv.Itoa(len(r.processes))
			r.processes[word] = r.printed[node]
			return word, nil
		},
	}
}

// words expands words whose substitutions were read. Patterns for files stay as they are.
func (r reader) words(words ...*syntax.Word) (fields []string) {
	for _, word := range words {
		for field, err := range expand.FieldsSeq(r.expansion(), word) {
			if err != nil || len(fields) >= maxWords {
				fields = append(fields, anything)
				break
			}
			fields = append(fields, field)
		}
	}
	return fields
}

func (r reader) document(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	r.substitutions(redirect.Hdoc)
	text, err := expand.Document(r.expansion(), redirect.Hdoc)
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		text, err = redirect.Hdoc.Lit(), nil // a quoted delimiter keeps the text as it is
	}
	if err != nil {
		return anything
	}
	return text
}

// absolute places a path in the shell's folder. It leaves ".." alone, which may follow a link.
func (r reader) absolute(path string) string {
	if filepath.IsAbs(path) || path == "" {
		return path
	}
	return r.variables.Get("PWD").Str + string(filepath.Separator) + path
}

var (
	namingGit = strings.Fields("branch describe diff ls-files merge-base remote rev-parse symbolic-ref")
	naming    = strings.Fields("basename date dirname find ls readlink realpath uname whoami")
	setupWord = lazy.Regexp(`^(init|env|shellenv|docker-env|hook|shell\.\w+|activate|export|completion)$`)
)

// prints returns what a program prints, as far as that is known.
func (r reader) prints(c command, in stream) stream {
	program, args := c.program(), c[1:]
	switch {
	case program == "echo" && len(args) > 0 && args[0] == "-n":
		return stream{text: strings.Join(args[1:], " ")}
	case program == "echo" && len(args) > 0 && args[0] == "-e":
		return formatted([]string{`%b\n`, strings.Join(args[1:], " ")})
	case program == "echo":
		return stream{text: strings.Join(args, " ") + "\n"}
	case program == "printf" && len(args) > 0:
		return formatted(args)
	case program == "tee" || program == "cat" && len(args) == 0:
		return in
	case program == "cat" && len(args) == 1:
		return stream{text: anything, file: r.absolute(args[0])}
	case program == "mktemp":
		return stream{text: aName + "/tmp." + aName}
	case program == "nproc":
		return stream{text: "1" + aName} // a number
	case program == "pwd":
		return stream{text: r.variables.Get("PWD").Str}
	case (program == "which" || program == "command") && len(args) > 0:
		return stream{text: aName + "/" + args[len(args)-1]}
	case slices.Contains([]string{"cd", "true", ":"}, program):
		return stream{}
	case program == "git" && slices.Equal(args, []string{"rev-parse", "--show-toplevel"}):
		return stream{text: r.topLevel()}
	case program == "git":
		subcommand, rest, _ := splitGit(args)
		if subcommand == "show" && len(rest) == 1 {
			_, path, _ := strings.Cut(rest[0], ":")
			return stream{text: anything, restored: path}
		} else if slices.Contains(namingGit, subcommand) {
			return stream{text: aName}
		}
	case slices.Contains(naming, program):
		return stream{text: aName}
	case program == "ssh-agent" || len(args) > 0 && setupWord.MatchString(args[0]):
		return stream{text: aSetup}
	}
	return unknownStream
}

// topLevel is the root of the working tree that the shell is in.
func (r reader) topLevel() string {
	if dir := r.variables.Get("PWD").Str; known(dir) {
		return cmp.Or(git.WorkingTreeOf(dir), aName)
	}
	return aName
}

// formatted is printf, which uses its format again while arguments are left.
func formatted(args []string) (out stream) {
	for format, rest := args[0], args[1:]; ; {
		text, used, err := expand.Format(nil, format, rest)
		if err != nil || len(out.text) > maxScriptBytes {
			return unknownStream
		}
		if out.text, rest = out.text+text, rest[used:]; used == 0 || len(rest) == 0 {
			return out
		}
	}
}
