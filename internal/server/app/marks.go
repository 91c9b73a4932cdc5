package app

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// An agent is known by any of these. All but the account can be turned off or
// forged, so a mark only ever makes the contract apply.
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

// A sign finds the agents that leave one kind of mark in a text.
type sign func(text string) []string

func signOf(where string, expression func(agent) string) sign {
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
var signs = sync.OnceValue(func() (s struct{ branch, body, person, message sign }) {
	s.branch = signOf("the branch's name", func(a agent) string { return a.branch })
	s.body = signOf("the description", func(a agent) string { return a.text })
	s.person = signOf("a commit's author or co-author", func(a agent) string { return a.person })
	s.message = signOf("a commit's message", func(a agent) string { return a.text })
	return s
})

var (
	coAuthor = regexp.MustCompile(`(?im)^[ \t]*co-authored-by:.*$`)
	logLink  = regexp.MustCompile(`(?i)(?:Agent-Logs-Url|Claude-Session):[ \t]*(https://[^\s<>)]+)|(https://(?:claude\.ai/code/session_|chatgpt\.com/codex/tasks/task_|app\.devin\.ai/sessions/|jules\.google\.com/task/)[\w-]+)`)
)

func bodyMarks(body string) []string {
	return append(signs().body(body), signs().person(strings.Join(coAuthor.FindAllString(body, -1), "\n"))...)
}

func commitMarks(commit git.Commit) []string {
	people := append(coAuthor.FindAllString(commit.Message, -1), commit.Author.Name, commit.Author.Email, commit.Committer.Name, commit.Committer.Email)
	marks := append(signs().person(strings.Join(people, "\n")), signs().message(commit.Message)...)
	if len(marks) == 0 && strings.HasSuffix(commit.Author.Name, "[bot]") {
		return accountMarks(commit.Author.Name, true, "a commit's author")
	}
	return marks
}

// marksOfAll returns the commits' distinct marks. Each commit can claim another bot for its author, so they are cut.
func marksOfAll(commits []git.Commit) []string {
	const most = 100
	var marks []string
	for _, commit := range commits {
		for _, mark := range commitMarks(commit) {
			if !slices.Contains(marks, mark) {
				marks = append(marks, mark)
			}
		}
		if len(marks) >= most {
			break
		}
	}
	return marks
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

const byAuthor = "the author"

// marks returns every mark that the pull request has ever shown, each as "who: where".
func (j *judgement) marks() []string {
	marks := slices.Concat(accountMarks(j.pull.Author.Login, j.pull.Author.Bot, byAuthor), signs().branch(j.pull.HeadRef), j.seen.Of(store.SawMark))
	for _, pusher := range j.seen.Of(store.SawPusher) {
		marks = append(marks, accountMarks(pusher, false, "a push")...)
	}
	if len(j.seen.Of(store.SawClaim))+len(j.seen.Of(store.SawTask)) > 0 {
		marks = append(marks, unnamedAgent+": a named task")
	}
	if j.claims.Asked() != "" {
		marks = append(marks, unnamedAgent+": a call for a person")
	}
	return marks
}

const unnamedAgent = "An agent"

// included reports whether a layer's own list makes this an agent's pull request.
func (j *judgement) included(layer contract.Layer) bool {
	include := layer.Agents.Include
	named := func(login string) bool { return isAmong(login, include.Logins) }
	labelled := func(label string) bool {
		return slices.ContainsFunc(include.Labels, func(listed string) bool { return strings.EqualFold(listed, label) })
	}
	return named(j.pull.Author.Login) || slices.ContainsFunc(j.seen.Of(store.SawPusher), named) ||
		slices.ContainsFunc(j.commits, func(c git.Commit) bool { return writtenBy(c, include.Logins) }) ||
		include.Branches.MatchName(j.pull.HeadRef) || slices.ContainsFunc(j.seen.Of(store.SawLabel), labelled)
}

func isAmong(login string, people []contract.Person) bool {
	return slices.Contains(people, contract.Person(strings.ToLower(login)))
}

// writtenBy reports whether a commit claims one of the accounts as its author.
func writtenBy(commit git.Commit, people []contract.Person) bool {
	local, isNoReply := strings.CutSuffix(commit.Author.Email, "@users.noreply.github.com")
	return isAmong(commit.Author.Name, people) || isNoReply && isAmong(local[strings.Index(local, "+")+1:], people)
}

// excuse says why a layer does not apply to the pull request, or nothing if it does.
func (j *judgement) excuse(ctx context.Context, layer contract.Layer) (string, error) {
	if j.guarded && !j.contract.Absent() && !guards(layer, j.branch, j.DefaultBranch) {
		return "this layer does not guard " + text.Code(j.branch), nil
	}
	marks, author := j.marks(), j.pull.Author.Login
	if isAmong(author, layer.Agents.Exempt) {
		if own, err := j.ownWork(ctx, layer.Agents.Exempt); err != nil || own {
			return text.Code(author) + " is exempt", err
		}
		marks = slices.DeleteFunc(marks, func(mark string) bool {
			who, where, _ := strings.Cut(mark, ": ")
			return where == byAuthor || isAmong(who, layer.Agents.Exempt)
		})
	}
	if layer.AppliesTo == "everyone" || len(marks) > 0 || j.included(layer) {
		return "", nil
	}
	return "it is for agents' pull requests, and this one has no mark of an agent", nil
}

// ownWork reports whether exempt accounts made every push and every commit.
func (j *judgement) ownWork(ctx context.Context, exempt []contract.Person) (bool, error) {
	if slices.ContainsFunc(j.seen.Of(store.SawPusher), func(login string) bool { return !isAmong(login, exempt) }) {
		return false, nil
	}
	const maxLookups = 20
	accounts := map[string]string{} // by address
	for _, commit := range j.commits {
		if _, known := accounts[commit.Author.Email]; !known && !writtenBy(commit, exempt) && len(accounts) < maxLookups {
			author, _, err := j.api.CommitPeople(ctx, commit.ID)
			if err != nil {
				return false, err
			}
			accounts[commit.Author.Email] = author.Login
		}
		if !writtenBy(commit, exempt) && !isAmong(accounts[commit.Author.Email], exempt) {
			return false, nil
		}
	}
	return true, nil
}

func guards(layer contract.Layer, branch, defaultBranch string) bool {
	return store.Repository{Guarded: []contract.Patterns{layer.Branches}, DefaultBranch: defaultBranch}.Guards(branch)
}

// agentLog returns the link that an agent gives to its own log, if any.
func (j *judgement) agentLog() string {
	texts := []string{j.claims.Body}
	for _, commit := range j.claims.Commits {
		texts = append(texts, commit.Message)
	}
	if found := logLink.FindStringSubmatch(strings.Join(texts, "\n")); found != nil {
		return report.Text(text.Code(found[1] + found[2])).Plain()
	}
	return ""
}
