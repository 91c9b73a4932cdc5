package shortcuts

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"exitcheck/change"
)

var historyLength = flag.Int("changes", 300, "how many of each repository's latest changes TestHistory measures")

// TestHistory measures how often merged changes escalate. EXITCHECK_HISTORY lists
// git repositories as PATH lists folders. With -v it prints every hit.
func TestHistory(t *testing.T) {
	repositories := filepath.SplitList(os.Getenv("EXITCHECK_HISTORY"))
	if len(repositories) == 0 {
		t.Skip("set EXITCHECK_HISTORY to the paths of git repositories")
	}
	var total, escalated int
	raised := map[string]int{} // in how many changes, by signal
	for _, dir := range repositories {
		h := openHistory(t, dir)
		commits := strings.Fields(h.git("rev-list", "--first-parent", "--min-parents=1", "-n", strconv.Itoa(*historyLength), "HEAD"))
		count := map[Level]int{}
		for _, commit := range commits {
			levels, seen := map[Level]bool{}, map[string]bool{}
			for _, hit := range Scan(h.files(commit), commitFiles{h, commit}) {
				levels[hit.Level], seen[hit.Signal] = true, true
				t.Logf("hit\t%s\t%.10s\t%s\t%s\t%s:%d\t%s", dir, commit, hit.Level, hit.Signal, hit.Path, hit.Line, hit.Message)
			}
			for level := range levels {
				count[level]++
			}
			for signal := range seen {
				raised[signal]++
			}
		}
		t.Logf("%s at %.10s: of %d changes, %d escalate and %d warn", dir, h.git("rev-parse", "HEAD"), len(commits), count[Escalate], count[Warn])
		total, escalated = total+len(commits), escalated+count[Escalate]
	}
	for _, signal := range slices.Sorted(maps.Keys(raised)) {
		t.Logf("%s: %d changes, %.1f%%", signal, raised[signal], 100*float64(raised[signal])/float64(total))
	}
	if raised[answerHardCoded]*100 >= total {
		t.Errorf("1%% or more of merged changes raise %s", answerHardCoded)
	}
	t.Logf("%d of %d changes escalate: %.1f%%", escalated, total, 100*float64(escalated)/float64(total))
	if escalated*20 > total {
		t.Error("more than 5% of merged changes escalate")
	}
}

type history struct {
	t        *testing.T
	dir      string
	requests io.Writer
	answers  *bufio.Reader
}

func openHistory(t *testing.T, dir string) history {
	cmd := exec.Command("git", "-C", dir, "cat-file", "--batch")
	requests, err := cmd.StdinPipe()
	must(t, err)
	answers, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		must(t, requests.Close())
		must(t, cmd.Wait())
	})
	return history{t, dir, requests, bufio.NewReader(answers)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h history) git(args ...string) string {
	out, err := exec.Command("git", append([]string{"-C", h.dir}, args...)...).Output()
	must(h.t, err)
	return string(out)
}

// files returns what a commit changed from its first parent.
func (h history) files(commit string) []File {
	var files []File
	fields := strings.Split(h.git("diff-tree", "-r", "-z", "-M", "--raw", commit+"^", commit), "\x00")
	for len(fields) > 2 {
		var f File
		var status string
		_, err := fmt.Sscanf(fields[0], ":%s %s %s %s %s", &f.Before.Mode, &f.After.Mode, &f.Before.ID, &f.After.ID, &status)
		must(h.t, err)
		f.From, f.To, fields = fields[1], fields[1], fields[2:]
		switch status[0] {
		case 'A':
			f.From, f.Before = "", change.Entry{}
		case 'D':
			f.To, f.After = "", change.Entry{}
		case 'R':
			f.To, fields = fields[0], fields[1:]
		}
		f.Old, f.New = h.content(f.From, f.Before), h.content(f.To, f.After)
		files = append(files, f)
	}
	return files
}

// commitFiles is a commit as a [Repository].
type commitFiles struct {
	history
	commit string
}

func (c commitFiles) Files() map[string]change.Entry {
	entries := map[string]change.Entry{}
	for line := range strings.SplitSeq(c.git("ls-tree", "-r", "-z", c.commit), "\x00") {
		if about, path, ok := strings.Cut(line, "\t"); ok {
			fields := strings.Fields(about)
			entries[path] = change.Entry{Mode: change.Mode(fields[0]), ID: fields[2]}
		}
	}
	return entries
}

func (c commitFiles) Read(entries []change.Entry) (contents [][]byte) {
	for _, entry := range entries {
		contents = append(contents, c.blob(entry.ID))
	}
	return contents
}

func (h history) content(path string, entry change.Entry) []byte {
	if entry.Mode != change.Symlink && (!entry.IsFile() || !Wants(path)) {
		return nil
	}
	return h.blob(entry.ID)
}

func (h history) blob(id string) []byte {
	_, err := fmt.Fprintln(h.requests, id)
	must(h.t, err)
	header, err := h.answers.ReadString('\n')
	must(h.t, err)
	var size int
	if _, err := fmt.Sscanf(header, "%s blob %d", &id, &size); err != nil {
		h.t.Fatalf("%s: git has no content for %s: %s", h.dir, id, header)
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(h.answers, data)
	must(h.t, err)
	return data[:size]
}
