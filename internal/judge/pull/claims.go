package pull

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// Claims are the texts in which an author names a task, or asks for a person.
type Claims struct {
	Repository string // as owner/name, to tell its issues from another's
	Body       string
	Branch     string
	Commits    []git.Commit // those that are not merged yet
	Given      string       // a task given on the command line, which overrides the rest
}

// maxTaskID is checked outside the regular expression, where a count would cost every command milliseconds to compile.
const maxTaskID = 128

var (
	comment = lazy.Regexp(`(?s)<!--.*?-->`)
	fence   = lazy.Regexp("^ {0,3}(```|~~~)")
	keyLine = lazy.Regexp(`^[ \t\x{FEFF}]*(?:[-*+][ \t]+|#+[ \t]+)?[*_]*([A-Za-z]+)[*_]*:[*_]*(.*)`)
	taskID  = lazy.Regexp(`^[\pL\pN][\pL\pN._-]*$`)
	ticket  = lazy.Regexp(`^\pL[\pL\pN_-]*[-_]\d+$`)

	issueLink = lazy.Regexp(`^(?i:#|GH-|([\w.-]+/[\w.-]+)#|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d+)\b`)
	closing   = lazy.Regexp(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]*:?[*_]*[ \t]+[*_[]*(\S+)`)
)

// proseLines returns the lines of some bodies without their comments, in which
// templates explain themselves, and their fences, in which logs are pasted.
func proseLines(bodies ...string) []string {
	var lines []string
	for _, body := range bodies {
		opened, before := "", 0 // the fence that is open, and how many lines came before it
		for line := range strings.Lines(comment.ReplaceAllString(strings.ToValidUTF8(body, "\uFFFD"), "")) {
			line = strings.TrimRight(line, " \t\r\n")
			switch mark := strings.TrimSpace(fence.FindString(line)); {
			case mark != "" && opened == "":
				opened, before = mark, len(lines)
			case mark != "" && mark == opened: // only now, so that a fence which is never closed hides nothing
				opened, lines = "", lines[:before]
			case strings.Count(line, "`") == 2 && line[0] == '`' && line[len(line)-1] == '`':
				line = strings.Trim(line, "`") // as the summary shows it
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// linesOf returns the rest of each line of some bodies that starts with the key and
// a colon, in any letter case and with or without Markdown's emphasis.
func linesOf(key string, bodies ...string) []string {
	var values []string
	for _, line := range proseLines(bodies...) {
		if parts := keyLine.FindStringSubmatch(line); parts != nil && strings.EqualFold(parts[1], key) {
			values = append(values, text.Mask(strings.TrimSpace(parts[2])))
		}
	}
	return values
}

// texts returns the description, and then the commits' messages.
func (c Claims) texts() []string {
	texts := []string{c.Body}
	for _, commit := range c.Commits {
		texts = append(texts, commit.Message)
	}
	return texts
}

// Asked returns the reason on the first "Escalate:" line, if there is one.
func (c Claims) Asked() string {
	reasons := linesOf("Escalate", c.texts()...)
	if len(reasons) == 0 {
		return ""
	}
	return cmp.Or(cmp.Or(reasons...), "no reason given")
}

// Silent reports whether the texts neither name a task nor ask for a person.
func (c Claims) Silent(tasks []string) bool {
	return c.Asked() == "" && len(c.Tasks(tasks).Named)+len(c.Tasks(nil).Unknown)+len(c.Issues()) == 0
}

// Tasks sorts the IDs in the texts into those that are among the tasks and those that are not.
func (c Claims) Tasks(tasks []string) checks.TaskHistory {
	var n checks.TaskHistory
	byName := map[string]string{}
	for _, id := range slices.Backward(tasks) {
		byName[strings.ToLower(id)] = id
	}
	for _, value := range linesOf("Task", c.texts()...) {
		words := strings.Fields(strings.ReplaceAll(value, ",", " "))
	list:
		for i, word := range words {
			word, _, _ = strings.Cut(word, "](") // the text of a link
			word = strings.Trim(word, "`*_[]()'\".:;")
			switch id := byName[strings.ToLower(word)]; {
			case id != "":
				n.Named = append(n.Named, id)
			case c.issueIn(word) != "":
				n.Unknown = append(n.Unknown, c.issueIn(word))
			// "Task: fix the login" and "Task: 2FA for admins" are prose; "Task: REQ-9 and so on" is not.
			case taskID.MatchString(word) && utf8.RuneCountInString(word) <= maxTaskID && (len(words) == 1 || ticket.MatchString(word)):
				n.Unknown = append(n.Unknown, word)
			case i == 0 || word != "and" && word != "&":
				break list
			}
		}
	}
	n.Named = append(n.Named, inBranch(c.Branch, tasks)...)
	n.Named, n.Unknown = distinct(n.Named), distinct(n.Unknown)
	return n
}

// issueIn returns the ID of the repository's issue that a word starts with, or nothing.
func (c Claims) issueIn(word string) string {
	link := issueLink.FindStringSubmatch(word)
	if link == nil || link[1]+link[2] != "" && !strings.EqualFold(link[1]+link[2], c.Repository) {
		return ""
	}
	if number, fits := contract.IssueNumber("#" + link[3]); fits && number > 0 {
		return contract.IssueID(number)
	}
	return ""
}

func isIssue(id string) bool {
	_, is := contract.IssueNumber(id)
	return is
}

// Issues returns the IDs of the issues on a "Task:" line, and then of those after a closing keyword.
func (c Claims) Issues() []string {
	ids := slices.DeleteFunc(c.Tasks(nil).Unknown, func(id string) bool { return !isIssue(id) })
	for _, match := range closing.FindAllStringSubmatch(strings.Join(proseLines(c.texts()...), "\n"), -1) {
		if id := c.issueIn(match[1]); id != "" {
			ids = append(ids, id)
		}
	}
	return distinct(ids)
}

// inBranch returns the tasks whose whole ID is in a branch's name. The longer of two that overlap wins.
func inBranch(branch string, tasks []string) []string {
	var found []string
	branch = strings.ToLower(branch)
	for _, id := range slices.SortedStableFunc(slices.Values(tasks), func(a, b string) int { return len(b) - len(a) }) {
		if !strings.Contains(branch, strings.ToLower(id)) {
			continue
		}
		whole := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToLower(strings.ToValidUTF8(id, "?"))) + `($|[^\pL\pN])`)
		if whole.MatchString(branch) {
			found, branch = append(found, id), whole.ReplaceAllString(branch, "/")
		}
	}
	return found
}

func distinct(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) bool {
		was := seen[s]
		seen[s] = true
		return was
	})
}
