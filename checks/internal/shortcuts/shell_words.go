package shortcuts

import (
	"path"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"exitcheck/text/lazy"
)

// isKnown reports whether a word is free of variables and substitutions whose value is not known. Those stay as they are written.
func isKnown(word string) bool { return !unknownPart.MatchString(word) }

var unknownPart = lazy.Regexp(`\$[\w({]|^\$$`)

// fieldBreak stands where the shell would split a word.
const fieldBreak = "\x00"

var (
	splitFields = strings.NewReplacer(" ", fieldBreak, "\t", fieldBreak, "\n", fieldBreak)
	escaped     = lazy.Regexp(`\\([^\w.])`)
)

// words expands the words of a command.
func (t *tracer) words(f frame, words []*sh.Word) (fields []string) {
	for _, word := range words {
		text := t.expand(f, word.Parts, false)
		if !t.spend(costOfStep * (1 + strings.Count(text, fieldBreak))) {
			return nil
		}
		if source := f.script.source(word); text == "" && strings.IndexAny(source, `"'`) == 0 && !strings.Contains(source, "@") {
			fields = append(fields, "")
		}
		fields = slices.AppendSeq(fields, strings.FieldsFuncSeq(text, func(r rune) bool { return r == 0 }))
	}
	return fields
}

// text expands a word that is not split.
func (t *tracer) text(f frame, word *sh.Word) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(t.expand(f, word.Parts, true), fieldBreak, " ")
}

// expand is the part of the shell's expansion that checks need. The parser's own has no bound on what it makes.
func (t *tracer) expand(f frame, parts []sh.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		value, splits := "$_", !quoted
		switch part := part.(type) {
		case *sh.Lit:
			value, splits = part.Value, false
			if strings.Contains(value, `\`) {
				value = escaped.ReplaceAllString(value, "$1")
			}
		case *sh.SglQuoted:
			value, splits = part.Value, false
		case *sh.DblQuoted:
			value, splits = t.expand(f, part.Parts, true), false
		case *sh.ParamExp:
			value, splits = t.parameter(f, part), splits || strings.Contains(f.script.source(part), "@")
		case *sh.CmdSubst:
			value = t.substitute(f, part)
		}
		if !t.spend(2 * len(value)) {
			return ""
		}
		if splits {
			value = splitFields.Replace(value)
		}
		text.WriteString(value)
	}
	return text.String()
}

func (t *tracer) parameter(f frame, use *sh.ParamExp) string {
	if use.Param == nil {
		return "$_"
	}
	name := use.Param.Value
	value, isSet := f.variable(name)
	switch {
	case name == "0" || name == "BASH_SOURCE":
		return "/" + f.start.path
	case use.Exp != nil && value == "" && among(use.Exp.Op.String(), "- :- = :="):
		return t.text(f, use.Exp.Word)
	case !isSet || use.Length || use.Slice != nil || use.Repl != nil:
		return "$" + name
	}
	return value
}

// substitute follows the commands of a substitution, and returns what they print if that is a folder or a list of what to check.
func (t *tracer) substitute(f frame, substitution *sh.CmdSubst) string {
	inner := f.subshell()
	inner.printed = &[]string{}
	t.statements(inner, substitution.Stmts)
	if len(*inner.printed) == 0 {
		return "$_"
	}
	return strings.Join(*inner.printed, " ")
}

// print notes what a command in a substitution prints. A filter stands as the option that would do the same.
func (f frame) print(program string, args []string) {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch subcommand := append(operands, "")[0]; {
	case f.printed == nil:
	case program == "dirname" && isKnown(subcommand):
		*f.printed = []string{path.Dir(subcommand)}
	case among(program, "echo realpath readlink ls which") || program == "command" && slices.Contains(args, "-v"):
		*f.printed = operands
	case program == "pwd":
		*f.printed = []string{"/" + f.dir}
	case program == "git" && slices.Contains(args, "--show-toplevel"):
		*f.printed = []string{"/."}
	case program == "git" && subcommand == "diff", among(program, "head tail") && len(*f.printed) > 0:
		*f.printed = []string{"--changed"}
	case program == "go" && subcommand == "list" && !slices.Contains(args, "-m") && !slices.Contains(args, "-f"):
		*f.printed = operands[1:]
	case among(program, "grep egrep") && len(*f.printed) > 0:
		option := "--grep="
		if slices.ContainsFunc(args, invertsMatch.MatchString) {
			option = "--exclude="
		}
		for _, pattern := range operands {
			*f.printed = append(*f.printed, option+pattern)
		}
	default:
		*f.printed = nil
	}
}

var invertsMatch = lazy.Regexp(`^-\w*v|^--invert`)

func (t *tracer) assign(f frame, assigns []*sh.Assign) {
	for _, assign := range assigns {
		if assign.Name == nil || assign.Naked {
			continue
		}
		value := t.text(f, assign.Value)
		if assign.Array != nil {
			var items []*sh.Word
			for _, item := range assign.Array.Elems {
				if item.Value != nil {
					items = append(items, item.Value)
				}
			}
			value = strings.Join(t.words(f, items), " ")
		}
		// Options that a branch sets may be in force, and so may those that it replaces.
		if old, isSet := f.variable(assign.Name.Value); isSet && (assign.Append || f.optional && strings.HasPrefix(old, "-")) && t.spend(len(old)) {
			value = old + " " + value
		}
		f.variables = put(f.variables, assign.Name.Value, value)
	}
}
