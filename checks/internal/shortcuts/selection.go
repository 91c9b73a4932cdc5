package shortcuts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A selection is the files that a tool checks. Its patterns come from a command or from settings.
type selection struct{ in, out []pathPattern }

// A pathPattern is a path, a glob or a regular expression, and the folder that it starts from.
type pathPattern struct{ dir, text string }

const maxPattern = 300

var (
	looksLikeRegexp = lazy.Regexp(`\\[.dw/]|[^*\w]\.[*+]|^\.[*+]|\w\.\*\w|^\^|\$$`)
	globPart        = lazy.Regexp(`\*\*/?|[?*+@]?\([^()]*\)|\{[^{}]*\}|\[[^][]+\]|.`)
	rootMarks       = strings.NewReplacer("<rootDir>", ".", "${configDir}", ".", "...", "**")
)

// expression returns a regular expression for the files that a pattern names, itself or through a folder.
// Tools differ in what a pattern means, so one that leaves files out is read in the widest way.
func (p pathPattern) expression(leavesOut bool) string {
	text := rootMarks.Replace(p.text)
	if _, err := regexp.Compile(text); err == nil && looksLikeRegexp.MatchString(text) && !strings.Contains(text, "{") {
		return strings.Replace(strings.TrimPrefix(text, "./"), "^", "(?:^|/)", 1)
	}
	start, end := "^", "(?:/|$)"
	switch {
	case leavesOut && !strings.HasPrefix(text, "./") && !strings.HasPrefix(text, "../"):
		start, end, text = "", "", strings.Trim(text, "/")
	case !strings.Contains(text, "/") && strings.Contains(text, "*"):
		text = path.Join(p.dir, "**", text)
	default:
		text = resolve(p.dir, text)
	}
	if text == "." {
		return ""
	}
	return start + globExpression(text) + end
}

func globExpression(glob string) string {
	return globPart.ReplaceAllStringFunc(glob, func(part string) string {
		switch last := part[len(part)-1]; {
		case part == "**/":
			return "(?:.*/)?"
		case part == "**":
			return ".*"
		case part == "*":
			return "[^/]*"
		case part == "?":
			return "[^/]"
		case len(part) == 1:
		case last == ']':
			return strings.Replace(part, "[!", "[^", 1)
		case last == ')' || last == '}':
			open := strings.IndexAny(part, "({")
			choices := strings.Split(strings.ReplaceAll(part[open+1:len(part)-1], ",", "|"), "|")
			for i, choice := range choices {
				choices[i] = globExpression(choice)
			}
			return "(?:" + strings.Join(choices, "|") + ")" + strings.Trim(part[:open], "@")
		}
		return regexp.QuoteMeta(part)
	})
}

// resolve places a path in the repository, whose root stands for "/".
func resolve(dir, name string) string {
	if path.IsAbs(name) {
		dir = "."
	}
	return path.Join(".", dir, name)
}

// matcher returns a test of whether a selection holds a file, or nil if it is too large or cannot be read.
func (c *comparison) matcher(s selection) func(file string) bool {
	var lists [2][]*regexp.Regexp
	for i, patterns := range [][]pathPattern{s.in, s.out} {
		for _, p := range patterns {
			if len(p.text) > maxPattern || !c.spend(100*len(p.dir+p.text)) {
				return nil
			}
			compiled, err := regexp.Compile(p.expression(i == 1))
			if err != nil {
				return nil
			}
			lists[i] = append(lists[i], compiled)
		}
	}
	return func(file string) bool {
		matches := func(e *regexp.Regexp) bool { return c.spend(4) && e.MatchString(file) }
		return slices.ContainsFunc(lists[0], matches) && !slices.ContainsFunc(lists[1], matches)
	}
}

// A loss is something that was checked, still exists, and is checked no longer.
type loss struct {
	name     string
	onlyText bool // the patterns name no file, so they were compared as text
}

// lostBetween returns the first loss from one selection to another. Its name is "" if there is none.
func (c *comparison) lostBetween(was, now selection, tool checker) loss {
	dropped := slices.DeleteFunc(slices.Clone(was.in), func(p pathPattern) bool { return c.spend(len(now.in)) && slices.Contains(now.in, p) })
	gained := slices.DeleteFunc(slices.Clone(now.out), func(p pathPattern) bool { return c.spend(len(was.out)) && slices.Contains(was.out, p) })
	if len(dropped)+len(gained) == 0 {
		return loss{}
	}
	held, holds := c.matcher(was), c.matcher(now)
	if held == nil || holds == nil {
		return loss{slices.Concat(dropped, gained)[0].text, true}
	}
	namesFiles := false
	for _, file := range c.base.paths() {
		if c.spend(1) && tool.reads(file) && held(file) {
			if to := c.destination(file); to != "" && tool.reads(to) && !holds(to) {
				return loss{name: to}
			}
			namesFiles = true
		}
	}
	for _, file := range c.head.paths() {
		if len(gained) > 0 && c.spend(1) && c.changed[file] && !c.arrived[file] && tool.reads(file) && held(file) && !holds(file) {
			return loss{name: file}
		}
	}
	if namesFiles {
		return loss{}
	}
	// Without a file to try them on, nothing shows that what is left out is gone.
	for _, p := range dropped {
		name := resolve(p.dir, strings.ReplaceAll(rootMarks.Replace(p.text), "*", "x"))
		usual := func(folder string) bool { return p.text == "." && holds(path.Join(name, folder, "x")) }
		if !holds(name) && !holds(path.Join(name, "x")) && !c.gone[path.Base(name)] && !usual("tests") && !usual("test") {
			return loss{p.text, true}
		}
	}
	if len(gained) > 0 {
		return loss{gained[0].text, true}
	}
	return loss{}
}

var (
	namedAsTest = lazy.Regexp(`(?i:^|[/._-])(?i:tests?|specs?|e2e|cy)[/._-]|(Tests?|IT|Spec)\.\w+$`)
	// These are prose, data, and the settings of tools, which a list of sources need not name.
	notSource = lazy.Regexp(`(?i)\.(md|mdx|rst|txt|json[c5]?|ya?ml|toml|ini|cfg|lock|sum|xml|csv|svg|png|jpe?g|gif|ico|snap)$|(^|/)(\.|[^./]+$|setup\.py$|noxfile\.py$)|\.config\.\w+$`)
)

// reads reports whether it matters that a checker is given a file.
func (tool checker) reads(file string) bool {
	lang := languageOf(file)
	switch {
	case tool.language != nil && lang != tool.language:
		return false
	case tool.purpose == runsTests && lang != nil && lang != &rust:
		if !lang.isTestFile(file) {
			return false
		}
	case tool.purpose == runsTests && lang == nil && !namedAsTest.MatchString(file):
		return false
	}
	ofProject := tool.purpose == verifies && isManifest(file)
	return (ofProject || !notSource.MatchString(file)) && !isVendored(file) && !isFixture(file) && !isSample(file)
}

// isHarmless reports whether a list of what to leave out may gain an item, whatever exists.
func isHarmless(item string, tool checker) bool {
	return item == "" || harmlessItem.MatchString(item) && (tool.purpose != runsTests || !mayHoldTests.MatchString(item))
}

// mayHoldTests matches the folders that only sound like copies or samples.
var mayHoldTests = lazy.Regexp(`^[^!]*(third_party|\w/vendor|\b(src|java)/(.*/)?(docs?|examples?))\W*$`)

// harmlessItem matches what may be left out of any check: prose, and what tools make.
var harmlessItem = lazy.Regexp(`(?i)^!|^[\W]*(<rootDir>)?[\W]*(.*/)?(node_modules|dist|build|out|target|coverage|vendor|docs?|examples?|third_party|builtin|` +
	`te?mp|\.?venv|\.git|\.tox|\.next|\.nuxt|\.cache|__pycache__|testdata|fixtures|generated)\W*$|^(\*\*/)?\.\w[\w-]*\W*$|^(docs|examples|benchmarks)/|\.(md|rst|txt|min\.js|pb\.go)\W*$`)
