package shell

import (
	"slices"
	"strings"

	"exitcheck/formats/shell"
)

// among reports whether a word is in a list that is separated by spaces.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// options are a command's words, as getopt reads them.
type options struct {
	values   map[string]string
	operands []string
}

func parseOptions(args []string, valued string) options {
	o := options{values: map[string]string{}}
	for len(args) > 0 {
		switch word := args[0]; {
		case word == "--":
			o.operands, args = append(o.operands, args[1:]...), nil
		case len(word) < 2 || word[0] != '-':
			o.operands, args = append(o.operands, word), args[1:]
		default:
			var next shell.Option
			next, args = shell.NextOption(args, valued)
			o.values[next.Name] = next.Value
			for _, letter := range next.Bundled {
				o.values["-"+string(letter)] = ""
			}
		}
	}
	return o
}

// get returns the value of the first of the names that was given.
func (o options) get(names string) (value string, given bool) {
	for name := range strings.FieldsSeq(names) {
		if value, given = o.values[name]; given {
			break
		}
	}
	return value, given
}

func (o options) has(names string) bool {
	_, given := o.get(names)
	return given
}

// splitGit passes over git's own options, and returns the folders that -C names among them.
func splitGit(args []string) (subcommand string, rest, dirs []string) {
	for strings.HasPrefix(first(args), "-") {
		var o shell.Option
		if o, args = shell.NextOption(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source"); o.Name == "-C" {
			dirs = append(dirs, o.Value)
		}
	}
	return first(args), args[min(len(args), 1):], dirs
}
