package shell

import (
	"slices"
	"strings"
)

// among reports whether a word is in a list that is separated by spaces.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

type option struct {
	name, value string
	bundled     string // the letters that stood before it in one word
}

// nextOption takes the option that args start with, and its value if it is among the valued.
func nextOption(args []string, valued string) (o option, rest []string) {
	word, rest := args[0], args[1:]
	var attached bool
	if strings.HasPrefix(word, "--") || len(word) < 2 {
		o.name, o.value, attached = strings.Cut(word, "=")
	} else {
		at := 1
		for at < len(word)-1 && !among("-"+word[at:at+1], valued) {
			at++
		}
		o = option{name: "-" + word[at:at+1], value: word[at+1:], bundled: word[1:at]}
		attached = o.value != ""
	}
	if !attached && among(o.name, valued) && len(rest) > 0 {
		o.value, rest = rest[0], rest[1:]
	}
	return o, rest
}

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
			var next option
			next, args = nextOption(args, valued)
			o.values[next.name] = next.value
			for _, letter := range next.bundled {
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
		var o option
		if o, args = nextOption(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source"); o.name == "-C" {
			dirs = append(dirs, o.value)
		}
	}
	return first(args), args[min(len(args), 1):], dirs
}
