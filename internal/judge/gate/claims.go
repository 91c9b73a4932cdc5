package gate

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"exitcheck/checks"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
)

// Claims are the places in which a pull request speaks for itself.
type Claims struct {
	Body    string
	Branch  string
	Commits []git.Commit // not yet merged
}

// maxTaskID is not part of the expression, where a count would cost every command milliseconds to compile.
const maxTaskID = 128

var (
	fence   = regexp.MustCompile("^ {0,3}(```|~~~)")
	keyLine = regexp.MustCompile(`^[ \t\x{FEFF}]*(?:[-*+][ \t]+|#+[ \t]+)?[*_]*([A-Za-z]+)[*_]*:[*_]*(.*)`)
	taskID  = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)
	ticket  = regexp.MustCompile(`^\pL[\pL\pN_-]*[-_]\d+$`)
)

// Lines returns the rest of each line of a body that starts with the key and a colon,
// in any letter case and with or without Markdown's emphasis. It leaves out comments,
// in which templates explain themselves, and fences, in which logs are pasted.
func Lines(body, key string) []string {
	var values []string
	opened, spoken := "", 0 // the fence that is open, and how many values came before it
	for line := range strings.Lines(withoutComments(strings.ToValidUTF8(body, "\uFFFD"))) {
		line = strings.TrimRight(line, " \t\r\n")
		switch mark := strings.TrimSpace(fence.FindString(line)); {
		case mark != "" && opened == "":
			opened, spoken = mark, len(values)
		case mark != "" && mark == opened: // only now, so that a fence which is never closed hides nothing
			opened, values = "", values[:spoken]
		case strings.Count(line, "`") == 2 && line[0] == '`' && line[len(line)-1] == '`':
			line = strings.Trim(line, "`") // as the summary shows it
		}
		if parts := keyLine.FindStringSubmatch(line); parts != nil && strings.EqualFold(parts[1], key) {
			values = append(values, text.Mask(strings.TrimSpace(parts[2])))
		}
	}
	return values
}

func withoutComments(text string) string {
	var kept strings.Builder
	for {
		before, comment, _ := strings.Cut(text, "<!--")
		_, after, closed := strings.Cut(comment, "-->")
		if !closed {
			return kept.String() + text
		}
		kept.WriteString(before)
		text = after
	}
}

func (c Claims) lines(key string) []string {
	values := Lines(c.Body, key)
	for _, commit := range c.Commits {
		values = append(values, Lines(commit.Message, key)...)
	}
	return values
}

// Asked returns the reason on the first "Escalate:" line, if there is one.
func (c Claims) Asked() string {
	reasons := c.lines("Escalate")
	if len(reasons) == 0 {
		return ""
	}
	if at := slices.IndexFunc(reasons, func(reason string) bool { return reason != "" }); at >= 0 {
		return reasons[at]
	}
	return "no reason given"
}

// Naming finds the tasks that the claims name, among the given ones.
func (c Claims) Naming(tasks []string) checks.Naming {
	var n checks.Naming
	byName := map[string]string{}
	for _, id := range slices.Backward(tasks) {
		byName[strings.ToLower(id)] = id
	}
	for _, value := range c.lines("Task") {
		words := strings.Fields(strings.ReplaceAll(value, ",", " "))
	list:
		for i, word := range words {
			word, _, _ = strings.Cut(word, "](") // the text of a link
			word = strings.Trim(word, "`*_[]()'\".:;")
			switch id := byName[strings.ToLower(word)]; {
			case id != "":
				n.Named = append(n.Named, id)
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

// NamingOr is Naming, unless a person has given the task, as on a command line.
func (c Claims) NamingOr(given string, tasks []string) checks.Naming {
	if given == "" {
		return c.Naming(tasks)
	} else if id := Find(tasks, given); id != "" {
		return checks.Naming{Named: []string{id}}
	}
	return checks.Naming{Unknown: []string{given}}
}

// Find returns the task with that ID in any letter case, or nothing.
func Find(tasks []string, id string) string {
	if at := slices.IndexFunc(tasks, func(task string) bool { return strings.EqualFold(task, id) }); at >= 0 {
		return tasks[at]
	}
	return ""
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
