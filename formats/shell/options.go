package shell

import (
	"slices"
	"strings"
)

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// An Option is one of a command's options, with its dashes.
type Option struct {
	Name, Value string
	Bundled     string // the letters that stood before it in one word
}

// NextOption takes the option that args start with, and its value if it is among
// the valued, which are separated by spaces.
func NextOption(args []string, valued string) (o Option, rest []string) {
	word, rest := args[0], args[1:]
	var attached bool
	if strings.HasPrefix(word, "--") || len(word) < 2 {
		o.Name, o.Value, attached = strings.Cut(word, "=")
	} else {
		at := 1
		for at < len(word)-1 && !among("-"+word[at:at+1], valued) {
			at++
		}
		o = Option{Name: "-" + word[at:at+1], Value: word[at+1:], Bundled: word[1:at]}
		attached = o.Value != ""
	}
	if !attached && among(o.Name, valued) && len(rest) > 0 {
		o.Value, rest = rest[0], rest[1:]
	}
	return o, rest
}
