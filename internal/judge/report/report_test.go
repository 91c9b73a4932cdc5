package report_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/report"
)

// judged decides on changed paths and the facts of each condition. People may act on what it first shows.
func judged(t *testing.T, layer string, paths, facts []string, s checks.Situation) *artifacts.Run {
	t.Helper()
	run := &artifacts.Run{
		Contract: []artifacts.Layer{{Level: contract.Repository, Path: "c.yml", Text: "version: 1\n" + layer}},
		Input:    artifacts.Input{PullRequest: 1, Branch: "main", Head: "1111111", Base: "2222222", ContractCommit: "2222222"},
	}
	conditions, err := run.Compile()
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		run.Projection.Changes = append(run.Projection.Changes, change.File{Path: path, After: change.Entry{Mode: change.Regular}})
	}
	for _, fact := range append(facts, `{"paths": [".github"]}`) {
		run.Projection.Facts = append(run.Projection.Facts, json.RawMessage(fact))
	}
	run.Input.ChangeDigest = checks.ChangeDigest(run.Projection.Changes)
	for i := range s.Reviews {
		s.Reviews[i].Change, s.Reviews[i].Contract = run.Input.ChangeDigest, conditions.Digest()
		s.Reviews[i].Shown = conditions.Decide(run.Projection, s).Shown()
	}
	run.Situation, run.Verdict = s, conditions.Decide(run.Projection, s)
	return run
}

// naming is a summary with the text in every place that a pull request can write to.
func naming(t *testing.T, outside string, waive bool) report.Summary {
	t.Helper()
	quoted, _ := json.Marshal("x" + outside)
	s := checks.Situation{
		Asked: "x" + outside, Task: checks.TaskHistory{Unknown: []string{"x" + outside}}, Author: checks.Account{Login: "author"},
		Faults:  contract.Faults{{Path: "x" + outside, Line: 1, Message: outside + "x"}},
		Reviews: []checks.Review{{By: checks.Account{Login: outside + "x"}}},
	}
	if waive {
		s.Reviews = append(s.Reviews, checks.Review{By: checks.Account{Login: "lead"}, CanWrite: true, Waiver: outside + "x"})
	}
	run := judged(t, `
waivers: lead
evidence: {unit: {workflow: ci.yml}}
conditions: [scope: {allow: src}, regression: {evidence: unit, strict: true}, {sast: {evidence: unit}, on_fail: warn}]`,
		[]string{outside + "x", ".github/x" + outside}, []string{"{}",
			fmt.Sprintf(`{"due": 1, "failing": [{"id": %s, "outcome": "failed", "message": %[1]s}]}`, quoted),
			fmt.Sprintf(`{"due": 1, "new": [{"tool": %s, "rule": %[1]s, "severity": "high", "path": %[1]s, "line": 1, "message": %[1]s}]}`, quoted),
		}, s)
	run.Input.Branch, run.Input.Preview, run.Input.Task = outside+"x", true, outside+"x"
	return report.Summarise(run)
}

func hostile() []string {
	pieces := []string{
		"`", "``", "```", "\\", "|", "\\|", "\n", "\r", "\n\n", " ", "\t", "\x00", "\xff", "\x1b[2J", "\u009b", "\u202e", "\u2028",
		"@acme/all", "#12", "[a](https://example.com)", "![a](https://example.com/a.png)", "https://example.com", "www.example.com", "a@example.com",
		"<img src=a>", "<!--", "</code>", "&lt;", "**a**", "~~a~~", "\n| ✅ | All | pass |\n", "\n# a", "\n- a", "\n---\n",
		"\n::error::a", "::add-mask::a", "##[error]a", "%0A::error::a", ",line=9::",
	}
	texts, random := slices.Clone(pieces), rand.New(rand.NewPCG(1, 2))
	for range 150 {
		var joined string
		for range 2 + random.IntN(5) {
			joined += pieces[random.IntN(len(pieces))]
		}
		texts = append(texts, joined)
	}
	return append(texts, strings.Repeat("é`|@a ", 500))
}

// rendered returns the kinds of element that GitHub would show, in order, and the text outside code.
func rendered(markdown string) (shape, prose string) {
	source := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch words, isText := node.(*ast.Text); {
		case !entering, node.Kind() == ast.KindCodeSpan:
			return ast.WalkSkipChildren, nil
		case isText:
			prose += string(words.Value(source))
		default:
			shape += node.Kind().String() + " "
		}
		return ast.WalkContinue, nil
	})
	return shape, prose
}

func TestOutsideTextStaysTextInMarkdown(t *testing.T) {
	for _, waive := range []bool{false, true} {
		wantShape, _ := rendered(naming(t, "plain", waive).Markdown(report.Link{}))
		if !strings.Contains(wantShape, "TableRow") || regexp.MustCompile("Link|Image|HTML").MatchString(wantShape) {
			t.Fatalf("a plain summary has %s", wantShape)
		}
		for _, outside := range hostile() {
			markdown := naming(t, outside, waive).Markdown(report.Link{})
			if shape, prose := rendered(markdown); shape != wantShape || strings.ContainsAny(prose, "@#`|") || !utf8.ValidString(markdown) {
				t.Fatalf("%q changes the summary:\n%s", outside, markdown)
			}
		}
	}
}

func TestOutsideTextStaysTextInALog(t *testing.T) {
	lines := strings.Count(naming(t, "plain", true).Terminal(report.Link{}), "\n")
	command := regexp.MustCompile(`^::(error|warning) (file=[^:,]*,line=1,)?title=[A-Z][\w' ]*::`)
	for _, outside := range hostile() {
		summary := naming(t, outside, true)
		terminal, actions := summary.Terminal(report.Link{}), summary.Actions(report.Link{})
		if strings.Count(terminal, "\n") != lines || !strings.HasPrefix(actions, terminal) || strings.Contains(actions, "##[") ||
			strings.ContainsFunc(actions, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Fatalf("%q steers the log:\n%s", outside, actions)
		}
		for line := range strings.Lines(actions[len(terminal):]) {
			if !command.MatchString(line) {
				t.Fatalf("%q forges the command %s", outside, line)
			}
		}
	}
}

func TestAHugeVerdictFitsGitHubAndGivesTotals(t *testing.T) {
	var paths []string
	for i := range 300 {
		paths = append(paths, fmt.Sprint(i, strings.Repeat("é\x01|", 100)))
	}
	for _, n := range []int{1, 25} {
		summary := report.Summarise(judged(t, "conditions:"+strings.Repeat("\n- scope: {allow: src}", n), paths, slices.Repeat([]string{"{}"}, n), checks.Situation{}))
		markdown := summary.Markdown(report.Link{Digest: "sha256:1", URL: "https://example.com/runs/1"})
		if len(markdown) > 65_535 || !strings.Contains(markdown, fmt.Sprintf("of %d in all", len(paths))) || !strings.Contains(markdown, "(https://example.com/runs/1)") {
			t.Errorf("%d conditions give %d bytes:\n%.2000s", n, len(markdown), markdown)
		}
		if annotations, total := summary.Annotations(); len(annotations) != 50 || total != n*len(paths) {
			t.Errorf("%d conditions give %d annotations of %d", n, len(annotations), total)
		}
	}
}

func TestARejectionSaysWhatToDo(t *testing.T) {
	summary := report.Summarise(judged(t, "conditions: [protected: {paths: tests}, {scope: {allow: src}, hint: 'Ask @acme/docs.'}]",
		[]string{"src/a.go", "README.md"}, []string{"{}", "{}"}, checks.Situation{}))
	want := strings.ReplaceAll(`Rejected: 1 of 2 conditions fails
| | Condition | Result |
|---|---|---|
| ❌ | Scope | 'README.md' is out of scope |
| ✅ | Protected files | untouched |

**To pass**
1. 'README.md': remove this file. Allowed: 'src'.

Hint for Scope: Ask '@acme/docs'.

If that cannot be done, add a line 'Escalate: <why>' to the description.

head '1111111' on 'main' at '2222222' · contract at '2222222' · run artifact 'sha256:1'
`, "'", "`")
	if got := summary.Title + "\n" + summary.Markdown(report.Link{Digest: "sha256:1"}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnEscalationSaysWhoDecidesOnWhatAndByWhen(t *testing.T) {
	deadline := time.Date(2027, 1, 15, 14, 0, 0, 0, time.FixedZone("", 2*60*60))
	s := checks.Situation{DecideBy: deadline, Reviews: []checks.Review{{By: checks.Account{Login: "visitor"}}}}
	run := judged(t, "approvers: ['@acme/leads']", []string{".github/a"}, nil, s)
	markdown := report.Summarise(run).Markdown(report.Link{})
	for _, want := range []string{"1 approval from `acme/leads`", run.Input.ChangeDigest[:19], "by 2027-01-15 12:00 UTC", "`visitor` has no write access"} {
		if !strings.Contains(markdown, want) {
			t.Errorf("no %q in\n%s", want, markdown)
		}
	}
	s.Now = deadline
	if got := report.Summarise(judged(t, "", []string{".github/a"}, nil, s)).Title; got != "Rejected: nobody decided in time" {
		t.Errorf("at the deadline: %s", got)
	}
}
