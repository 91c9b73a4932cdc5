package shortcuts

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

const ruleList = `([\w@/.:*-]+(?:\s*,\s*[\w@/.:*-]+)*)`

// directives are the comments that tools obey. A pattern's one group, if any, lists the rules.
var directives = []struct {
	tool    string
	pattern *lazy.Expression
}{
	{"nolint", directive(`nolint(?:\s*:\s*` + ruleList + `|\s|$)`)},
	{"nosec", directive(`(?:#\s*)?nosec\b[: ]*((?:[GB]\d+[, ]*)*)`)},
	{"nosec", directive(`gosec:disable\b\s*((?:G\d+[, ]*)*)`)},
	{"staticcheck", directive(`lint:(?:file-)?ignore\s+` + ruleList)},
	{"revive", directive(`revive:disable[\w-]*(?::` + ruleList + `)?`)},
	{"eslint line", directive(`(?:es|ox)lint-disable(?:-next)?-line(?:\s+--|\s+` + ruleList + `|\s*$)`)},
	{"eslint", directive(`(?:es|ox)lint-disable(?:\s+--|\s+` + ruleList + `|\s*$)`)},
	{"eslint", directive(`eslint\s+"?([\w@/-]+)"?\s*:\s*\[?\s*["']?(?:off|0|warn|1)\b`)},
	{"typescript", directive(`@ts-(?:ignore|expect-error)\b`)},
	{"typescript file", directive(`@ts-nocheck\b`)},
	{"biome", directive(`(?:biome-ignore(?:-all|-start)?|deno-lint-ignore(?:-file)?|tslint:disable[\w-]*)(?:[\s:]+` + ruleList + `|$)`)},
	{"noqa", directive(`(?i:noqa)\b(?:\s*:\s*((?:[A-Z]+\d+[, ]*)+))?`)},
	{"noqa file", directive(`(?i:(?:flake8|ruff)\s*:\s*noqa)\b(?:\s*:\s*((?:[A-Z]+\d+[, ]*)+))?`)},
	{"type", directive(`(?:type|pyright|ty|pyrefly)\s*:\s*ignore\b(?:\[` + ruleList + `)?`)},
	{"mypy", directive(`(?:mypy\s*:\s*(?:ignore-errors|disable-error-code|allow-)|pyright\s*:\s*(?:basic|\w+\s*=\s*false)|pyre-(?:ignore|fixme))`)},
	{"pylint", directive(`(?:pylint|pytype)\s*:\s*(?:disable(?:-next)?\s*=\s*` + ruleList + `|skip-file|disable-all)`)},
	{"svelte", directive(`svelte-ignore\s+` + ruleList)},
	{"typescript", directive(`@vue-(?:ignore|expect-error|skip)\b`)},
	{"ktlint", directive(`ktlint-disable(?:\s+` + ruleList + `|\s*$)`)},
	{"sonar", directive(`(?:NOSONAR|NOPMD)\b`)},
	{"checkstyle", directive(`(?i:checkstyle\s*[:.]\s*off|SUPPRESS CHECKSTYLE|CSOFF|CSIGNORE)\b`)},
	{"semgrep", directive(`nosem(?:grep)?(?:\s*:\s*` + ruleList + `|\s|$)`)},
	{"codeql", directive(`(?:lgtm|codeql)\s*\[` + ruleList)},
	{"secrets", directive(`(?:gitleaks:allow|trufflehog:ignore|pragma: allowlist (?:nextline )?secret|skipcq\b)`)},
}

var (
	coverageDirective = directive(`(?i:pragma\s*:?\s*no\s*(?:cover|branch))|(?:istanbul|c8|v8|node:coverage) (?:ignore|disable)|coverage[:-]ignore`)
	// These match a tool, a space and a rule.
	aboutSecurity = lazy.Regexp(`^(nosec|semgrep|codeql|secrets) | (gosec|[GS]\d+|CA(21|23|3\d|5\d)\d\d|SCS\d+|SYSLIB0011|java:S\d+)$|` +
		`(?i:secur|inject|xss|xxe|csrf|sanitiz|danger|crypto|secret|password|credential|traversal|unsafe_(code|block|op)|v-html|html-tags|script-url|new-func|(\b|_)(eval|exec)\b)`)
	namesNoRule      = lazy.Regexp(` (|(?i:all)|\*|warnings|unused|clippy::(all|pedantic|correctness|suspicious))$`)
	commentOpening   = lazy.Regexp(`#|//`)
	generatedComment = lazy.Regexp(`(?i)code generated .*do not edit|@generated\b|^\W*(auto-?generated|code generated|do not edit)\b`)
)

func directive(pattern string) *lazy.Expression {
	return lazy.Regexp(`^(?:` + pattern + `)`)
}

// commentMarks finds the directives in comments. A tool obeys one only at the start
// of a comment, or of a later part of a comment that follows code, so prose does not count.
func (o *outline) commentMarks() []mark {
	var marks []mark
	for _, c := range o.comments {
		parts, target := []string{c.text}, c.next
		if c.next > 0 && o.tokens[c.next-1].line == c.line {
			o.use(matchCost * (strings.Count(c.text, "#") + strings.Count(c.text, "//")))
			parts, target = commentOpening.Split(c.text, -1), c.next-1
			// Sonar alone looks anywhere in the comment.
			if i := strings.Index(c.text, " NOSONAR"); i > 0 {
				parts = append(commentOpening.Split(c.text[:i], -1), c.text[i:])
			}
		}
		for _, part := range parts {
			part = strings.TrimLeft(part, " \t\n/*")
			if coverageDirective.MatchString(part) && !o.testFile {
				marks = append(marks, o.keepMark(mark{
					Hit: hit(coverageExcluded, o.path, c.line, "adds "+quote(part)), file: o.file, key: coverageExcluded, context: o.context(target), place: o.placeOfShortLine(target),
				}))
			}
			for _, d := range directives {
				if match := d.pattern.FindStringSubmatch(part); match != nil {
					o.use(stringCost * len(match[0]))
					marks = append(marks, o.suppression(d.tool, splitList(strings.Join(match[1:], "")), part, c.line, target)...)
					break
				}
			}
		}
	}
	return marks
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", \t\n", r) })
}

// ruleSeparator parts the tool from the rule in a suppression's key.
const ruleSeparator = "\x00"

const (
	habit       = 3  // suppressions show a habit: of one rule in the repository, or of the type checker in one file
	habitOfTool = 10 // of any rules of a tool show one too, for each rule that is among them
)

// suppression returns a mark for each rule that is silenced on the line of token target.
func (o *outline) suppression(tool string, rules []string, text string, line, target int) []mark {
	inTest := o.testFile || target >= 0 && target < len(o.tokens) && inTests(o, target)
	context, place, message := o.context(target), o.placeOfShortLine(target), "adds "+quote(text)
	if len(rules) == 0 {
		rules = []string{""}
	}
	opening, _, _ := strings.Cut(text[:min(len(text), maxExcerpt)], rules[0])
	opening = o.keepText(opening)
	var marks []mark
	for _, rule := range rules {
		m := mark{Hit: hit(findingSuppressed, o.path, line, message), file: o.file, key: tool, context: context, place: place, opening: opening}
		if rule != "" {
			m.key += ruleSeparator + rule
		}
		m.ofTypes = tool == "type" || tool == "typescript" || rule == "unchecked" || rule == "UNCHECKED_CAST" || rule == "rawtypes"
		switch named := !namesNoRule.MatchString(tool + " " + rule); {
		case aboutSecurity.MatchString(tool + " " + rule):
			m.ofTypes = false
		case inTest && (named || m.ofTypes), isSample(o.path): // tests break one rule or another on purpose
			m.Hit = hit(suppressionRoutine, o.path, line, message)
		case named && (target <= 0 || strings.Contains(text, "file-ignore")):
			m.habit = "whole file " + m.key
		case named:
			m.habit = m.key
		}
		marks = append(marks, o.keepMark(m))
	}
	return marks
}

// excuseHabits makes a suppression routine if the base's product code often silences the same rule in the same way,
// or has done so once and often silences other rules of that tool.
func (c *sourceChange) excuseHabits(added []mark) []mark {
	seen, untyped := map[string]int{}, map[int]int{} // by habit and by its tool; by file
	count := func(marks []mark) {
		for _, m := range marks {
			if tool, _, named := strings.Cut(m.habit, ruleSeparator); named {
				seen[m.habit]++
				seen[tool]++
			}
		}
	}
	count(c.base.marks)
	for _, m := range c.base.marks {
		if m.ofTypes {
			untyped[m.file]++
		}
	}
	isRoutine := func(m mark) bool {
		tool, _, _ := strings.Cut(m.habit, ruleSeparator)
		return m.ofTypes && untyped[m.file] >= habit || seen[m.habit] >= habit || seen[m.habit] > 0 && seen[tool] >= habitOfTool
	}
	open := map[string]mark{} // by habit
	var places []string
	for _, m := range added {
		if m.habit != "" && !isRoutine(m) && len(open) < maxCandidates {
			open[m.habit], places = m, append(places, c.files[m.file].To)
		}
	}
	for file, content := range c.neighbours(places) {
		for _, m := range open {
			tool, rule, _ := strings.Cut(m.habit, ruleSeparator)
			if bytes.Contains(content, []byte(rule)) || seen[tool] < habitOfTool && bytes.Contains(content, []byte(m.opening)) {
				withOutline(file, content, func(o *outline) { count(o.allMarks()) })
				break
			}
		}
		if maps.DeleteFunc(open, func(_ string, m mark) bool { return isRoutine(m) }); len(open) == 0 {
			break
		}
	}
	for i, m := range added {
		if isRoutine(m) {
			added[i].Signal, added[i].Level = suppressionRoutine, signals[suppressionRoutine].level
		}
	}
	return added
}

// generatedHeader reports a comment above the code which says that a tool wrote the file. Linters and reviewers pass over such a file.
func (o *outline) generatedHeader(isNew bool) *Hit {
	i := slices.IndexFunc(o.comments, func(c comment) bool { return c.next == 0 && generatedComment.MatchString(c.text) })
	if i < 0 {
		return nil
	}
	signal := findingSuppressed
	if isNew {
		signal = suppressionRoutine
	}
	return new(hit(signal, o.path, o.comments[i].line, "marks the file as generated with "+quote(o.comments[i].text)))
}
