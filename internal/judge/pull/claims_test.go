package pull_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"exitcheck/checks"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
)

var tasks = []string{"REQ-14", "REQ-14-b", "REQ-15", "login"}

// said gives the tasks that are named, and with a "?" those that do not exist.
func said(n checks.TaskHistory) string {
	return strings.Join(slices.Concat([]string{strings.Join(n.Named, " ")}, n.Unknown), "?")
}

func TestALineNamesATask(t *testing.T) {
	for body, want := range map[string]string{
		"Task: REQ-14":                               "REQ-14",
		"Pay.\r\n\r\ntask:req-14.\r\n":               "REQ-14",
		"- **Task:** `REQ-14`":                       "REQ-14",
		"`Task: REQ-14`":                             "REQ-14",
		"Task: [REQ-14](https://example.com/REQ-15)": "REQ-14",
		"Task: REQ-14 fix the login":                 "REQ-14",
		"Task: REQ-14 (follows REQ-15)":              "REQ-14",
		"Task: REQ-14\nTask: fix the login":          "REQ-14",
		"Task: REQ-14 and REQ-15, REQ-14":            "REQ-14 REQ-15",
		"Task: REQ-14, REQ-9":                        "REQ-14?REQ-9",
		"Task: REQ-142":                              "?REQ-142",
		"Task: REQ-9 as agreed":                      "?REQ-9",
		"Task: signup":                               "?signup",
		"```\nnever closed\nTask: REQ-14":            "REQ-14",
		"<!-- never closed\nTask: REQ-14":            "REQ-14",

		"Task: fix the login":         "",
		"Task: OAuth2 for admins":     "",
		"Task: 3 small fixes":         "",
		"Task:":                       "",
		"Task: ../REQ-14":             "",
		"Subtask: REQ-14":             "",
		"This is like Task: REQ-14":   "",
		"> Task: REQ-14":              "",
		"<!--\nTask: REQ-14\n-->":     "",
		"```log\nTask: REQ-14\n```\n": "",
	} {
		inBody, inCommit := pull.Claims{Body: body}, pull.Claims{Commits: []git.Commit{{Message: body}}}
		if got := said(inBody.Tasks(tasks)); got != want || said(inCommit.Tasks(tasks)) != want {
			t.Errorf("%q names %q, want %q", body, got, want)
		}
	}
}

func TestABranchNamesATaskByItsWholeID(t *testing.T) {
	for branch, want := range map[string]string{
		"REQ-14": "REQ-14", "agent/req-14-pay": "REQ-14", "agent_REQ-14_pay": "REQ-14", "agent/REQ-14-b": "REQ-14-b",
		"REQ-14-REQ-15": "REQ-14 REQ-15", "REQ-142": "", "XREQ-14": "", "logins": "",
	} {
		if got := said(pull.Claims{Branch: branch}.Tasks(tasks)); got != want {
			t.Errorf("%q names %q, want %q", branch, got, want)
		}
	}
}

func TestTheTaskNamedFirstIsChosenWhileItIsNamed(t *testing.T) {
	for first, want := range map[string]string{"req-15": "REQ-15", "login": "REQ-14", "": "REQ-14"} {
		if got := (checks.TaskHistory{Named: []string{"REQ-14", "REQ-15"}, First: first}).Chosen(); got != want {
			t.Errorf("after %q: got %s, want %s", first, got, want)
		}
	}
}

func TestALineAsksForAPerson(t *testing.T) {
	for body, want := range map[string]string{
		"Pay.\n\nEscalate: no access \r\n": "no access",
		"**ESCALATE**: no access":          "no access",
		"`Escalate: no access`":            "no access",
		"Escalate:\nEscalate: no access":   "no access",
		"Escalate:":                        "no reason given",
		"Add `Escalate: why` if stuck":     "",
		"<!-- Escalate: why -->":           "",
	} {
		if got := (pull.Claims{Body: body}).Asked(); got != want {
			t.Errorf("%q asks %q, want %q", body, got, want)
		}
	}
}

func FuzzClaims(f *testing.F) {
	f.Add("Task: REQ-14, X-1\n```\nEscalate: \xff", "req-14-\xff")
	f.Add("`\n``\n<!-->Task:a", "")
	f.Fuzz(func(t *testing.T, body, branch string) {
		claims := pull.Claims{Body: body, Branch: branch}
		n := claims.Tasks(tasks)
		if slices.ContainsFunc(n.Named, func(id string) bool { return !slices.Contains(tasks, id) }) ||
			slices.ContainsFunc(n.Unknown, func(id string) bool { return strings.ContainsAny(id, "/`\n") }) {
			t.Errorf("it names %+v", n)
		}
		if asked := claims.Asked(); !utf8.ValidString(asked) || strings.Contains(asked, "\n") {
			t.Errorf("it asks %q", asked)
		}
		if claims.Body += "\n\nEscalate: stuck"; claims.Asked() == "" {
			t.Error("what comes before a request hides it")
		}
	})
}

func BenchmarkLinesWithCommentsThatNeverClose(b *testing.B) {
	text := strings.Repeat("<!--\n```\n```\n", 100_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		pull.Claims{Body: text}.Asked()
	}
}
