package manifest

import (
	"cmp"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/text/lazy"
)

// A Gemfile is a Ruby program. These match the statements that mean the same
// whenever they run; any other is reported as not read.
const (
	rubyString  = `(?:"[^"\\#]*"|'[^'\\]*')`
	rubyLiteral = `(?:` + rubyString + `|\d+|:\w+|true|false|nil|%[wi]\[[\w\s/.-]*\]|%[wi]\([\w\s/.-]*\)|\[(?:\s*(?:` + rubyString + `|:\w+)\s*,?)*\s*\])`
	rubyKey     = `(?:(\w+):\s*|:(\w+)\s*=>\s*)`
)

var (
	rubyCode      = lazy.Regexp(`^(?:[^"'#]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*`)
	rubyCall      = lazy.Regexp(`^(?:\w+\.)?(\w+)[ (]*((?:` + rubyKey + `?` + rubyLiteral + `(?:\.freeze)?\s*,?\s*)*)\)?\s*(.*)$`)
	rubyArgument  = lazy.Regexp(rubyKey + `?(` + rubyLiteral + `)`)
	rubyCondition = lazy.Regexp(`^(if|unless|elsif)\b(?:[\s\d.<>=!&|()]|` + rubyString + `|RUBY_\w+|ENV\[` + rubyString + `\]|Gem::Version\.new|Gem\.win_platform\?|defined\?|JRUBY_VERSION)+$`)
	rubyQuoted    = lazy.Regexp(rubyString)
	gemExact      = lazy.Regexp(`^(?:=\s*)?(\d[\w.]*)$`)
	gemspecNeeds  = lazy.Regexp(`add_\w*dependency|\.\w*dependencies\b`)
	gemspecBuilds = lazy.Regexp(`\.extensions\s*(\+?=|<<|\.(push|concat|append))`)
	githubSource  = lazy.Regexp(`^git_source\(:github\) \{ \|\w+\| "https://github\.com/#\{\w+\}(\.git)?" \}$`)
)

// rubyStatements returns each statement without its comment, joined across trailing commas.
func rubyStatements(text []byte) []Statement {
	var statements []Statement
	var pending strings.Builder
	first := 0
	for i, line := range append(splitLines(text), "end") {
		if code := rubyCode.FindString(line); strings.HasPrefix(line[len(code):], "#") && !strings.HasPrefix(line[len(code):], "#{") {
			line = code
		}
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if pending.Len() == 0 {
			first = i + 1
		}
		pending.WriteString(line + " ")
		if !strings.HasSuffix(line, ",") {
			statements = append(statements, Statement{Text: strings.TrimSpace(pending.String()), Line: first})
			pending.Reset()
		}
	}
	return statements
}

// A call is a Ruby method with its literal arguments, and the text after them.
type call struct {
	method, rest string
	arguments    []string
	options      map[string]string
}

func parseCall(text string) call {
	match := rubyCall.FindStringSubmatch(text)
	if match == nil {
		return call{rest: text}
	}
	c := call{method: match[1], rest: match[5], options: map[string]string{}}
	for _, argument := range rubyArgument.FindAllStringSubmatch(match[2], -1) {
		if key := argument[1] + argument[2]; key != "" {
			c.options[key] = strings.Trim(argument[3], `"'`)
			continue
		}
		for _, quoted := range rubyQuoted.FindAllString(argument[3], -1) {
			c.arguments = append(c.arguments, strings.Trim(quoted, `"'`))
		}
	}
	return c
}

func (c call) plain() bool { return c.rest == "" || rubyCondition.MatchString(c.rest) }

// gem returns the gem that a call declares, inside a block that gives a source.
func (c call) gem(block Package, line int) Package {
	p := block.requiring(strings.Join(c.arguments[1:], ", "), gemExact.Compiled())
	p.Name, p.Line = c.arguments[0], line
	for _, option := range []string{"source", "path", "github", "gitlab", "bitbucket", "gist", "git"} {
		if value, ok := c.options[option]; ok {
			p = c.from(p, option, value)
		}
	}
	return p
}

func (c call) from(p Package, kind, value string) Package {
	p.Source, p.Path, p.Registry = "", "", false
	switch kind {
	case "source":
		p.Source, p.Registry = registryAddress(value), true
	case "path":
		p.Path = value
	case "git":
		p.Source = address.Repository(value)
	default:
		p.Source = address.Repository(npmForges[kind] + "/" + value)
	}
	p.Revision, p.Unlisted = cmp.Or(c.options["ref"], c.options["tag"], c.options["branch"]), p.Path != ""
	return p
}

var gemOptions = lazy.Regexp(`^(source|path|git|github|gitlab|bitbucket|gist|ref|tag|branch|glob|submodules|require|groups?|platforms?|force_ruby_platform)$`)

func (f *File) readGemfile(text []byte) error {
	blocks := []Package{{}}
	for _, statement := range rubyStatements(text) {
		c := parseCall(statement.Text)
		block := blocks[len(blocks)-1]
		understood := c.plain() || c.rest == "do"
		switch c.method {
		case "gem", "plugin":
			if understood = c.plain() && len(c.arguments) > 0; len(c.arguments) > 0 {
				f.add(c.gem(block, statement.Line))
			}
			for option := range c.options {
				understood = understood && gemOptions.MatchString(option) // any other is a source defined in code
			}
		case "source", "git", "github", "path":
			if days, ok := c.options["cooldown"]; ok && len(c.arguments) == 1 {
				f.noteSetting(registryAddress(c.arguments[0]), "cooldown", days, statement.Line)
			}
			switch {
			case len(c.arguments) != 1:
				understood = false
			case c.method == "source" && c.rest != "do":
				f.addRegistry("", c.arguments[0], statement.Line)
			default:
				block = c.from(block, c.method, c.arguments[0])
			}
		case "eval_gemfile":
			understood = false
			for _, quoted := range rubyQuoted.FindAllString(statement.Text, -1) {
				f.Runs = append(f.Runs, strings.Trim(quoted, `"'`))
			}
		case "end":
			blocks = blocks[:max(1, len(blocks)-1)]
		case "group", "platform", "platforms", "ruby", "gemspec", "else":
		default:
			understood = rubyCondition.MatchString(statement.Text) || githubSource.MatchString(statement.Text)
		}
		if c.method == "if" || c.method == "unless" || c.method == "case" || c.method == "begin" || c.method == "def" || rubyBlock.MatchString(statement.Text) {
			blocks = append(blocks, block)
		}
		if !understood {
			f.Unread = append(f.Unread, statement)
		}
	}
	return nil
}

var rubyBlock = lazy.Regexp(`\bdo(\s*\|[^|]*\|)?$`)

func (f *File) readGemspec(text []byte) error {
	for _, statement := range rubyStatements(text) {
		if gemspecBuilds.MatchString(statement.Text) {
			f.noteScript(statement.Text, statement.Line)
		}
		if !gemspecNeeds.MatchString(statement.Text) {
			continue
		}
		c := parseCall(statement.Text)
		declares := gemspecNeeds.MatchString(c.method) && len(c.arguments) > 0
		if declares {
			f.add(c.gem(Package{}, statement.Line))
		}
		if !declares || !c.plain() {
			f.Unread = append(f.Unread, statement)
		}
	}
	return nil
}
