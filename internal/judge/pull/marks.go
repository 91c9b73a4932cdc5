package pull

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitcheck/internal/judge/git"
	"exitcheck/text/lazy"
)

// An agent is recognised by any of these marks. All but the account can be turned off
// or forged, so a mark can make a contract apply, and can never lift one.
type agent struct {
	name     string
	accounts []string // logins, in lower case
	branch   string   // each of these is a regular expression, or empty
	person   string   // in the author, the committer or a co-author of a commit
	text     string   // in the description or a commit's message
}

var agents = []agent{
	{"Copilot", []string{"copilot", "copilot-swe-agent[bot]"}, `^copilot/`, `\+copilot@users\.noreply|copilot-swe-agent`, `(?m)^Agent-Logs-Url:`},
	{"Claude", []string{"claude[bot]", "anthropic-code-agent[bot]", "anthropic-code-agent"}, `^claude/`, `noreply@anthropic\.com|claude\[bot\]`,
		`(?m)^Claude-Session:|Generated with \[?Claude Code|claude\.ai/code/session_`},
	{"Codex", []string{"codex", "chatgpt-codex-connector[bot]", "openai-code-agent[bot]"}, `^codex/`, `(noreply|codex)@openai\.com|\+codex@users\.noreply`, `chatgpt\.com/codex/tasks/task_`},
	{"Devin", []string{"devin-ai-integration[bot]"}, `^devin/\d{10}-`, `devin-ai-integration`, `app\.devin\.ai/sessions/`},
	{"Cursor", []string{"cursor[bot]", "cursoragent"}, `^cursor/`, `cursoragent@cursor\.com`, `(?m)^Made-with: Cursor|CURSOR_AGENT_PR_BODY_BEGIN`},
	{"Jules", []string{"google-labs-jules[bot]"}, ``, `google-labs-jules`, `jules\.google\.com/task/\d`},
	{"OpenHands", []string{"openhands-agent"}, `^openhands-fix-issue-\d`, `openhands@all-hands\.dev`, ``},
	{"Amazon Q", []string{"amazon-q-developer[bot]"}, `^Q-DEV-issue-\d`, `amazon-q-developer`, ``},
	{"Aider", nil, ``, `aider@aider\.chat|\(aider\)`, ``},
	{"Kiro", []string{"kiro-agent", "kiro-agent[bot]"}, ``, `kiro-agent`, ``},
	{"Amp", nil, ``, `amp@ampcode\.com`, ``},
	{"Junie", nil, ``, `junie@jetbrains\.com`, ``},
	{"Replit", nil, ``, `agent@replit\.com`, ``},
	{"Factory", []string{"factory-droid[bot]"}, ``, `factory-droid`, ``},
}

// A markFinder finds the agents that leave one kind of mark in a text.
type markFinder func(text string) []string

func newMarkFinder(where string, expression func(agent) string) markFinder {
	var names []string
	var patterns []*regexp.Regexp
	for _, a := range agents {
		if e := expression(a); e != "" {
			names, patterns = append(names, a.name), append(patterns, regexp.MustCompile("(?i)"+e))
		}
	}
	return func(text string) (marks []string) {
		for i, pattern := range patterns {
			if pattern.MatchString(text) {
				marks = append(marks, names[i]+": "+where)
			}
		}
		return marks
	}
}

// Compiling these would slow the start of every command, so it waits for the first pull request.
var markFinders = sync.OnceValue(func() (s struct{ branch, body, person, message markFinder }) {
	s.branch = newMarkFinder("the branch's name", func(a agent) string { return a.branch })
	s.body = newMarkFinder("the description", func(a agent) string { return a.text })
	s.person = newMarkFinder("a commit's author or co-author", func(a agent) string { return a.person })
	s.message = newMarkFinder("a commit's message", func(a agent) string { return a.text })
	return s
})

var (
	coAuthor = lazy.Regexp(`(?im)^[ \t]*co-authored-by:.*$`)
	logLink  = lazy.Regexp(`(?i)(?:Agent-Logs-Url|Claude-Session):[ \t]*(https://[^\s<>)]+)|(https://(?:claude\.ai/code/session_|chatgpt\.com/codex/tasks/task_|app\.devin\.ai/sessions/|jules\.google\.com/task/)[\w-]+)`)
)

func bodyMarks(body string) []string {
	return append(markFinders().body(body), markFinders().person(strings.Join(coAuthor.FindAllString(body, -1), "\n"))...)
}

func commitMarks(commit git.Commit) []string {
	people := append(coAuthor.FindAllString(commit.Message, -1), commit.Author.Name, commit.Author.Email, commit.Committer.Name, commit.Committer.Email)
	marks := append(markFinders().person(strings.Join(people, "\n")), markFinders().message(commit.Message)...)
	if len(marks) == 0 && strings.HasSuffix(commit.Author.Name, "[bot]") {
		return accountMarks(commit.Author.Name, true, "a commit's author")
	}
	return marks
}

// marksOfCommits returns the commits' distinct marks, up to a limit: each commit can name another bot as its author.
func marksOfCommits(commits []git.Commit) []string {
	const most = 100
	var marks []string
	for _, commit := range commits {
		marks = distinct(append(marks, commitMarks(commit)...))
		if len(marks) >= most {
			break
		}
	}
	return marks
}

// mergedBranch finds the branch in the message that GitHub or git gives a merge.
var mergedBranch = lazy.Regexp(`^Merge (?:pull request #\d+ from [^/\s]+/|branch '|remote-tracking branch '[^/\s]+/)([^'\s]+)`)

// MarksOfMerged returns the marks that git keeps of a merged change: those of its commit,
// of the commits that a merge brought in, and of the branch that a merge's message names.
func MarksOfMerged(commit git.Commit, brought []git.Commit) []string {
	marks := marksOfCommits(append([]git.Commit{commit}, brought...))
	if branch := mergedBranch.FindStringSubmatch(commit.Message); branch != nil {
		marks = append(marks, markFinders().branch(branch[1])...)
	}
	return marks
}

// OwnWords returns a pull request's description, or "" if its author is a bot that
// updates dependencies. Their descriptions quote other people's release notes.
func OwnWords(author, body string) string {
	if isUpdater(author) {
		return ""
	}
	return body
}

func isUpdater(login string) bool {
	return slices.Contains([]string{"dependabot[bot]", "renovate[bot]"}, strings.ToLower(login))
}

func accountMarks(login string, bot bool, where string) []string {
	if at := slices.IndexFunc(agents, func(a agent) bool { return slices.Contains(a.accounts, strings.ToLower(login)) }); at >= 0 {
		return []string{agents[at].name + ": " + where}
	}
	if (bot || strings.HasSuffix(login, "[bot]")) && !isUpdater(login) {
		return []string{login + ": " + where}
	}
	return nil
}

// Marks returns every mark of an agent that the pull request has ever shown, each as "who: where".
func (h History) Marks() []string {
	return append(accountMarks(h.Author.Login, h.Author.Bot, "the author"), h.marksOfWork()...)
}

// marksOfWork returns all marks except that of the author's account.
func (h History) marksOfWork() []string {
	marks := append(markFinders().branch(h.Branch), h.Seen.Of(SawMark)...)
	for _, pusher := range h.Seen.Of(SawPusher) {
		marks = append(marks, accountMarks(pusher, false, "a push")...)
	}
	if len(h.Seen.Of(SawClaim))+len(h.Seen.Of(SawTask)) > 0 {
		marks = append(marks, "An agent: a named task")
	}
	if h.Claims.Asked() != "" {
		marks = append(marks, "An agent: a call for a person")
	}
	return marks
}

// AgentOf returns whom a mark names. Marks are stored and signed as text, so their form is fixed.
func AgentOf(mark string) string {
	who, _, _ := strings.Cut(mark, ": ")
	return who
}

// AgentLog returns the link that an agent gives to its own log, or "".
func (c Claims) AgentLog() string {
	if found := logLink.FindStringSubmatch(strings.Join(c.texts(), "\n")); found != nil {
		return found[1] + found[2]
	}
	return ""
}
