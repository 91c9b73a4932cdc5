package gate

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"exitcheck/checks"
	"exitcheck/internal/git"
)

// Claims are the places in which a pull request speaks for itself.
type Claims struct {
	Body    string
	Branch  string
	Commits []git.Commit // not yet merged
}

var (
	// Templates explain themselves in comments, and logs are pasted in fences.
	unspoken = regexp.MustCompile("(?sm)<!--.*?-->|^ {0,3}```.*?^ {0,3}```|^ {0,3}~~~.*?^ {0,3}~~~")
	keyLine  = regexp.MustCompile(`(?m)^[ \t\x{FEFF}]*(?:[-*+][ \t]+|#+[ \t]+)?[*_]*([A-Za-z]+)[*_]*:[*_]*(.*)$`)
	taskID   = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,127}$`)
)

// Lines returns the rest of each line of text that starts with the key and a colon,
// in any letter case and with or without Markdown's emphasis.
func Lines(text, key string) []string {
	var values []string
	for _, line := range keyLine.FindAllStringSubmatch(unspoken.ReplaceAllString(text, ""), -1) {
		if strings.EqualFold(line[1], key) {
			values = append(values, strings.TrimSpace(line[2]))
		}
	}
	return values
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
	for _, value := range c.lines("Task") {
		words := strings.Fields(strings.ReplaceAll(value, ",", " "))
		for i, word := range words {
			word, _, _ = strings.Cut(word, "](") // the text of a link
			word = strings.Trim(word, "`*_[]()'\".:;")
			// "Task: fix the login" is prose, and "Task: REQ-9 and so on" is not.
			meant := i == 0 && (len(words) == 1 || strings.ContainsFunc(word, unicode.IsDigit))
			if id := Find(tasks, word); id != "" && (i == 0 || len(n.Named) > 0) {
				n.Named = append(n.Named, id)
			} else if meant && taskID.MatchString(word) {
				n.Unknown = append(n.Unknown, word)
			}
		}
	}
	n.Named = append(n.Named, inBranch(c.Branch, tasks)...)
	n.Named, n.Unknown = distinct(n.Named), distinct(n.Unknown)
	return n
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

// Chosen returns the task whose conditions apply: the one named first, as long as it is still named.
func Chosen(n checks.Naming) string {
	if id := Find(n.Named, n.First); id != "" || len(n.Named) == 0 {
		return id
	}
	return n.Named[0]
}
