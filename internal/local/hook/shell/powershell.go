package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ReadPowerShell is [Read] for PowerShell.
func ReadPowerShell(text, dir string) Script { return Read(asBash(text), dir) }

// powerShellToken matches a here-string, a quoted text, a comment, an escape, a
// variable with any assignment to it, an operator, a word, or any other sign.
var powerShellToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)@'\n.*?\n'@|@"\n.*?\n"@|'[^']*'|"(?:[^"\x60]|\x60.)*"|\x60.|#[^\n]*|\$\{[^}]*\}|\$[\w:]+[ \t]*=|[$@]?\(|&&|\|\||[\w./\\:-][\w./\\:#-]*|.`)
})

// In PowerShell a backslash parts folders, and a backtick escapes.
var bashSigns = strings.NewReplacer("`", `\`, `\`, "/")

// asBash rewrites PowerShell as Bash that runs the same commands. A block becomes
// lines of its own, a group a substitution, and an expression the words of echo.
func asBash(text string) string {
	var b strings.Builder
	starts, called := true, false // whether a statement starts here, and whether & stood before it
	for _, token := range powerShellToken().FindAllString(strings.ReplaceAll(text, "\r\n", "\n"), -1) {
		token = bashSigns.Replace(token)
		switch {
		case token[0] == '#', starts && (token == ";" || token[0] == '$' && strings.HasSuffix(token, "=")):
			continue
		case starts && token == "&":
			called = true
			continue
		case token == " " || token == "\t" || token == "\\\n":
			b.WriteString(token)
			continue
		case token == "{" || token == "}":
			token = "\n"
		case !starts || token == "\n" || token == ")":
		case !called && strings.ContainsAny(token[:1], `$@("'[`):
			b.WriteString("echo ")
		default:
			b.WriteString(`""`) // so that no word is one of Bash's own
		}
		if among(token, "( $( @(") {
			token = "$( "
		} else if len(token) > 1 && token[0] == '@' {
			token = aName // a here-string
		}
		starts, called = token == "\n" || token == "$( " || among(token, "; | || &&"), false
		b.WriteString(token)
	}
	return b.String()
}

// windows follows the text that one of Windows' shells is told to run.
func (r reader) windows(args []string) {
	if at := slices.IndexFunc(args, func(word string) bool { return among(strings.ToLower(word), "-c -command /c //c") }); at >= 0 {
		r.evaluate(asBash(strings.Join(args[at+1:], " ")))
	}
}
