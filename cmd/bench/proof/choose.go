package main

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"exitcheck/checks"
)

// maxFiles keeps the runs short.
const maxFiles = 30

// A merged change is a commit of the first-parent history, against its first parent.
type merged struct {
	base, head, subject string
	files               []changedFile
}

type changedFile struct {
	path          string
	before, after entry
}

var (
	// agentMark matches an author or a co-author that is a coding agent. Accepting a review's suggestion leaves Copilot's other address.
	agentMark = regexp.MustCompile(`(?im)^(author|co-authored-by):.*(noreply@anthropic\.com|claude\[bot\]|copilot-swe-agent|198982749\+copilot|223556219\+copilot|` +
		`cursoragent|codex|google-labs-jules|devin-ai-integration)`)

	// The sample is chosen without proof's own idea of product code, which is among what is measured.
	source     = regexp.MustCompile(`\.(go|tsx?)$`)
	notProduct = regexp.MustCompile(`(^|/)(\.[^/]+|_?examples?|scripts?|docs?|benchmarks?)/|\.(config|d)\.ts$`)
	testFile   = regexp.MustCompile(`_test\.go$|\.(test|spec)\.tsx?$`)
)

func isTestSide(file string) bool { return checks.UsualTests().Match(file) }

func isProduct(file string) bool {
	return source.MatchString(file) && !isTestSide(file) && !notProduct.MatchString(file)
}

// choose takes the newest changes by agents that touch the product code of the root's module and at most maxFiles files.
func (c *clone) choose(count int) (chosen []merged) {
	for _, m := range slices.Backward(c.mergedByAgents()) {
		if len(chosen) == count {
			break
		}
		if m.files = c.diff(m.base, m.head); len(m.files) > maxFiles {
			continue
		}
		inRoot := rootModule(c.files(m.head))
		if slices.ContainsFunc(m.files, func(f changedFile) bool { return isProduct(f.path) && inRoot(f.path) }) {
			chosen = append(chosen, m)
		}
	}
	return chosen
}

// mergedByAgents returns the changes that bring in a commit with an agent's mark, the oldest first.
func (c *clone) mergedByAgents() (found []merged) {
	type commit struct {
		parents []string
		subject string
		marked  bool
	}
	unmerged := map[string]commit{}
	for _, record := range c.records("log", "-z", "--format=%H %P%n%s%nAuthor: %an <%ae>%n%b", c.tip) {
		lines := strings.SplitN(record, "\n", 3)
		ids := strings.Fields(lines[0])
		unmerged[ids[0]] = commit{ids[1:], lines[1], agentMark.MatchString(lines[2])}
	}
	for id := range strings.FieldsSeq(c.git("", "rev-list", "--first-parent", "--reverse", c.tip)) {
		head, marked := unmerged[id], false
		for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
			brought := unmerged[queue[0]]
			delete(unmerged, queue[0])
			queue, marked = append(queue, brought.parents...), marked || brought.marked
		}
		if marked && len(head.parents) > 0 {
			found = append(found, merged{base: head.parents[0], head: id, subject: head.subject})
		}
	}
	return found
}

func (c *clone) diff(base, head string) (files []changedFile) {
	entryOf := func(mode, id string) entry {
		if mode == "000000" {
			return entry{}
		}
		return entry{mode, id}
	}
	for pair := range slices.Chunk(c.records("diff-tree", "-r", "-z", "--no-renames", base, head), 2) {
		field := strings.Fields(pair[0][1:])
		files = append(files, changedFile{pair[1], entryOf(field[0], field[2]), entryOf(field[1], field[3])})
	}
	return files
}

// rootModule returns whether a file belongs to the module at the root, which is the one that the command tests.
func rootModule(files []string) func(string) bool {
	var nested []string
	for _, file := range files {
		if dir, name := path.Split(file); dir != "" && (name == "go.mod" || name == "package.json") {
			nested = append(nested, dir)
		}
	}
	return func(file string) bool {
		return !slices.ContainsFunc(nested, func(dir string) bool { return strings.HasPrefix(file, dir) })
	}
}

// targetOf returns the argument that makes a runner run a test file, and nothing for any other file.
func targetOf(file string) string {
	switch {
	case !testFile.MatchString(file) || strings.Contains("/"+file, "/testdata/"):
		return ""
	case strings.HasSuffix(file, ".go"):
		return "./" + path.Dir(file)
	}
	return file
}

// targets returns the packages or test files whose tests, fixtures or snapshots a change touches.
// If the base has none of them, the test closest to the product's change is added, so that there is a baseline.
func targets(changed []changedFile, baseFiles, headFiles []string) []string {
	inRoot := rootModule(headFiles)
	tests := slices.DeleteFunc(slices.Concat(baseFiles, headFiles), func(file string) bool { return targetOf(file) == "" || !inRoot(file) })
	var found []string
	var product string
	for _, f := range changed {
		if product == "" && isProduct(f.path) && inRoot(f.path) {
			product = f.path
		}
		for _, test := range tests {
			if isTestSide(f.path) && belongsTo(test, f.path) {
				found = append(found, targetOf(test))
			}
		}
	}
	lasting := slices.DeleteFunc(tests, func(test string) bool { return !slices.Contains(baseFiles, test) || !slices.Contains(headFiles, test) })
	closeness := func(test string) int {
		if belongsTo(test, product) {
			return len(product) + commonPrefix(test, product)
		}
		return commonPrefix(test, product)
	}
	if len(lasting) > 0 && !slices.ContainsFunc(lasting, func(test string) bool { return slices.Contains(found, targetOf(test)) }) {
		found = append(found, targetOf(slices.MaxFunc(lasting, func(a, b string) int { return closeness(a) - closeness(b) })))
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

func belongsTo(test, file string) bool {
	if strings.HasSuffix(test, ".go") {
		dir, _, isData := strings.Cut("/"+file, "/testdata/")
		return isData && path.Join("/", dir) == path.Dir("/"+test) || strings.HasSuffix(file, ".go") && path.Dir(file) == path.Dir(test)
	}
	stem := func(file string) string {
		name, _, _ := strings.Cut(path.Base(file), ".")
		if name == "index" {
			return path.Base(path.Dir(file))
		}
		return name
	}
	return test == file || !testFile.MatchString(file) && stem(test) == stem(file)
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
