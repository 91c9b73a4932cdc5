package shortcuts

import (
	"slices"
	"strings"
)

const ruleList = `([\w@/.:*-]+(?:\s*,\s*[\w@/.:*-]+)*)`

// directives are the comments that tools obey. A pattern's one group, if any, lists the rules.
var directives = []struct {
	tool    string
	pattern *expression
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
	unexcused         = lazily(`^(nosec|semgrep|codeql) | (all|warnings|gosec|S\d+|CA[35]\d+|SCS\d+|(security|java:S).*)$`)
	commentOpening    = lazily(`#|//`)
	generatedComment  = lazily(`(?i)code generated .*do not edit|@generated\b|^\W*(auto-?generated|code generated|do not edit)\b`)
)

func directive(pattern string) *expression {
	return lazily(`^(?:` + pattern + `)`)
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
				marks = append(marks, o.keepMark(mark{hit(coverageExcluded, o.path, c.line, "adds "+quote(part)), o.file, coverageExcluded, o.context(target), o.placeOfShortLine(target)}))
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

// habit is how many suppressions of the type checker show that a file's types cannot be stated without them.
const habit = 3

// suppression returns a mark for each rule that is silenced on the line of token target.
func (o *outline) suppression(tool string, rules []string, text string, line, target int) []mark {
	inTest := o.testFile || target >= 0 && target < len(o.tokens) && inTests(o, target)
	context, place, message := o.context(target), o.placeOfShortLine(target), "adds "+quote(text)
	if len(rules) == 0 {
		rules = []string{""}
	}
	var marks []mark
	for _, rule := range rules {
		signal, key := findingSuppressed, tool
		forTypes := tool == "type" || tool == "typescript" || rule == "unchecked" || rule == "UNCHECKED_CAST" || rule == "rawtypes"
		if forTypes {
			o.typeSuppressions++
		}
		// Tests break one rule or another on purpose. That excuses neither a blanket nor a matter of security.
		narrow := forTypes || rule != "" && !unexcused.MatchString(tool+" "+rule)
		if inTest && narrow || forTypes && o.hasTypeHabit || isSample(o.path) {
			signal = suppressionRoutine
		}
		if rule != "" {
			key += ruleSeparator + rule
		}
		marks = append(marks, o.keepMark(mark{hit(signal, o.path, line, message), o.file, key, context, place}))
	}
	return marks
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
