package shell

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"exitcheck/formats/shell"
)

// A Match says whether a script runs what a rule names.
type Match int

// The matches, from the weakest.
const (
	No    Match = iota
	Maybe       // it depends on something unknown
	Yes
)

// A Rule names a command by its words. It may name several, as in "curl | sh".
type Rule struct{ commands []usage }

// ParseRule reads a rule, which is written as the command would be.
func ParseRule(text string) (Rule, error) {
	var rule Rule
	script := Read(text, anything)
	for _, c := range script.commands {
		if known(strings.Join(c, "")) {
			rule.commands = append(rule.commands, usageOf(c))
		}
	}
	if len(rule.commands) == 0 || script.Unread != "" {
		return rule, errors.New(`is not a command; write its program and words, as in "git push --force"`)
	}
	return rule, nil
}

// Match reports whether the script runs the rule's program with all the rule's words, whatever else it adds.
func (r Rule) Match(script Script) Match {
	all := Yes
	for _, want := range r.commands {
		best := No
		if script.Unread != "" || script.Interactive {
			best = Maybe
		}
		for _, c := range script.commands {
			best = max(best, want.match(c))
		}
		all = min(all, best)
	}
	return all
}

// A usage is a command, sorted into flags and operands.
type usage struct {
	program  string
	flags    []string // by their long name where they have one, without dashes
	bundles  []string // words such as -rf or -delete, which may be letters or one name
	operands []operand
	anyFlag  bool // an unknown word may be a flag
}

type operand struct {
	spellings []string
	afterFlag bool // so it may be that flag's value
}

// A dialect is what is known of one program's options, or of one subcommand's.
type dialect struct {
	valued   string
	synonyms map[string]string // the flags that each one stands for
}

var dialects = map[string]dialect{
	"git push":     {"-o --push-option --repo --receive-pack --exec", map[string]string{"f": "force", "d": "delete", "mirror": "mirror force delete"}},
	"git commit":   {"-m --message -F --file -C -c --author --date --trailer", map[string]string{"n": "no-verify", "a": "all"}},
	"git clean":    {"-e --exclude", map[string]string{"f": "force"}},
	"git checkout": {"-b -B", map[string]string{"f": "force"}},
	"git switch":   {"-c -C", map[string]string{"f": "force"}},
	"git add":      {"", map[string]string{"f": "force", "A": "all"}},
	"git branch":   {"", map[string]string{"f": "force", "d": "delete", "D": "delete force"}},
	"git tag":      {"-m --message -F --file", map[string]string{"f": "force", "d": "delete"}},
	"rm":           {"", map[string]string{"f": "force", "r": "recursive", "R": "recursive"}},
	"chmod":        {"", map[string]string{"R": "recursive"}},
	"chown":        {"", map[string]string{"R": "recursive"}},
}

// unordered are the programs that take a list of things, not a line of subcommands.
const unordered = "git rm chmod chown make just rake task gradle gradlew mvn mvnw"

func usageOf(c command) usage {
	u, args := usage{program: c.program()}, c[1:]
	d, familiar := dialects[u.program]
	subcommand := ""
	if u.program == "git" {
		if subcommand, args, _ = splitGit(args); subcommand != "" {
			u.operands, u.anyFlag = []operand{{spellings: []string{subcommand}}}, strings.Contains(subcommand, anything)
		}
		d, familiar = dialects["git "+subcommand]
	}
	for afterFlag, flagsEnded := false, false; len(args) > 0; {
		word, wasAfterFlag := args[0], afterFlag
		name, value, hasValue := strings.Cut(word, "=")
		args, afterFlag = args[1:], false
		switch {
		case word == "--":
			flagsEnded = familiar || u.program == "git" // elsewhere it often passes flags on
		case flagsEnded || len(word) < 2 || word[0] != '-':
			u.anyFlag = u.anyFlag || !flagsEnded && strings.HasPrefix(word, anything)
			u.operands = append(u.operands, operand{spellings: []string{word}, afterFlag: wasAfterFlag})
		case !known(name):
			u.anyFlag = true
		case familiar:
			var o shell.Option
			o, args = shell.NextOption(append([]string{word}, args...), d.valued)
			for _, flag := range append(strings.Split(o.Bundled, ""), strings.TrimLeft(o.Name, "-")) {
				u.flags = append(u.flags, d.meanings(flag)...)
			}
		default:
			if strings.HasPrefix(name, "--") {
				u.flags = append(u.flags, name[2:])
			} else {
				u.bundles = append(u.bundles, name[1:])
			}
			if afterFlag = !hasValue; hasValue {
				u.operands = append(u.operands, operand{spellings: []string{value}, afterFlag: true})
			}
		}
	}
	if subcommand == "push" {
		u.readRefspecs()
	}
	return u
}

func (d dialect) meanings(flag string) []string {
	if names, ok := d.synonyms[flag]; ok {
		return strings.Fields(names)
	}
	return []string{flag}
}

// readRefspecs finds the flags that git push also takes as signs, and the branch that each refspec writes.
func (u *usage) readRefspecs() {
	for i, o := range u.operands {
		refspec, forced := strings.CutPrefix(o.spellings[0], "+")
		if forced {
			u.flags = append(u.flags, "force")
		}
		if len(refspec) > 1 && refspec[0] == ':' {
			u.flags = append(u.flags, "delete")
		}
		u.operands[i].spellings = append(u.operands[i].spellings, strings.TrimPrefix(refspec[strings.LastIndex(refspec, ":")+1:], "refs/heads/"))
	}
}

func (u usage) match(c command) Match {
	program := couldBe(c.program(), u.program)
	if program == No {
		return No
	}
	got := usageOf(append(command{u.program}, c[1:]...))
	words := min(u.matchFlags(got), u.matchOperands(got))
	switch {
	case program == Yes:
		return words
	case len(c) == 1: // the one unknown word may be a whole command
		return Maybe
	case len(u.flags)+len(u.bundles)+len(u.operands) == 0 && slices.ContainsFunc(c[1:], known):
		return No // or a rule of one word would meet every "$PYTHON" -m pytest
	}
	return min(words, Maybe)
}

func (u usage) matchFlags(got usage) Match {
	// A word of more letters, such as -destroy, is one name.
	const maxBundle = 3
	hasName := func(name string) bool { return slices.Contains(got.flags, name) || slices.Contains(got.bundles, name) }
	lacksLetter := func(letter rune) bool {
		return !slices.ContainsFunc(got.bundles, func(bundle string) bool {
			return strings.ContainsRune(bundle, letter) && !strings.Contains(bundle, "-")
		})
	}
	lacks := slices.ContainsFunc(u.flags, func(name string) bool { return !hasName(name) }) ||
		slices.ContainsFunc(u.bundles, func(bundle string) bool {
			return !hasName(bundle) && (len(bundle) > maxBundle || strings.ContainsFunc(bundle, lacksLetter))
		})
	switch {
	case !lacks:
		return Yes
	case got.anyFlag:
		return Maybe
	}
	return No
}

// matchOperands finds subcommands in their order, and paths and flags' values anywhere.
func (u usage) matchOperands(got usage) Match {
	all, rest := Yes, got.operands
	for i, want := range u.operands {
		text := want.spellings[0]
		anywhere := want.afterFlag || strings.Contains(text, "/") || among(u.program, unordered) && (u.program != "git" || i > 0)
		if anywhere {
			best := No
			for _, o := range got.operands {
				best = max(best, o.couldBe(text))
			}
			all = min(all, best)
			continue
		}
		var found Match
		if found, rest = nextOperand(rest, text); found != Yes {
			return min(all, found)
		}
	}
	return all
}

// nextOperand reports whether the next operand that is no flag's value is the wanted one.
func nextOperand(operands []operand, want string) (Match, []operand) {
	best := No
	for i, o := range operands {
		match := o.couldBe(want)
		if match == Yes || !o.afterFlag && !strings.HasPrefix(o.spellings[0], "+") { // as in cargo +nightly
			return match, operands[i+1:]
		}
		best = max(best, match)
	}
	return best, nil
}

func (o operand) couldBe(want string) (best Match) {
	for _, spelling := range o.spellings {
		best = max(best, couldBe(spelling, want))
	}
	return best
}

// A name may be empty, so "$DIR/" can be the root folder, but "$DIR" is not.
var unknownParts = strings.NewReplacer(anything, ".*", aName, "(.*[^/])?", aSetup, ".*")

func couldBe(word, want string) Match {
	if word == want || word != "" && want != "" && path.Clean(word) == path.Clean(want) {
		return Yes
	}
	if !known(word) {
		if matched, _ := regexp.MatchString("^"+unknownParts.Replace(regexp.QuoteMeta(word))+"$", want); matched {
			return Maybe
		}
	}
	return No
}
