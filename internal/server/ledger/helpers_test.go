package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

type (
	files    = githubtest.Files
	commit   = githubtest.Commit
	proposal = githubtest.Proposal
)

const (
	agent      = "agent[bot]"
	maintainer = servertest.Maintainer
	start      = "start of the chain"

	scoped = "version: 1\nwaivers: [maintainer]\nconditions:\n  - scope: {allow: [src/]}\n"
	tested = "version: 1\nevidence:\n  unit: {workflow: ci.yml, artifact: junit}\nconditions:\n  - regression: {evidence: [unit]}\n"
	green  = `<testsuite><testcase classname="pay" name="works"/></testsuite>`
)

var tasks = files{
	".github/exitcheck/tasks/T-1.yml": "version: 1\ntask: {title: First}\n",
	".github/exitcheck/tasks/T-2.yml": "version: 1\ntask: {title: Second, after: [T-1]}\n",
}

// A story is a world with one repository.
type story struct {
	*servertest.World
	t    *testing.T
	repo *githubtest.Repo
	made int
}

func begin(t *testing.T, contract string, more ...files) *story {
	t.Helper()
	t.Parallel()
	s := &story{World: servertest.New(t, func(c *server.Config, _ *githubtest.Options) { c.SigningKey = serverKey }), t: t}
	s.repo = s.Repo("acme/payments", contract, more...)
	s.Until("the chain to start", func() bool { return len(s.entries("main")) > 0 })
	return s
}

// edit is a commit that adds a new file to a folder.
func (s *story) edit(folder string) commit {
	s.made++
	return commit{Message: fmt.Sprint("Add file ", s.made), Files: files{fmt.Sprintf("%s/%d.txt", folder, s.made): "text\n"}}
}

// propose opens an agent's pull request with a new file in a folder, and waits for its check.
func (s *story) propose(folder, body, state string) *githubtest.Pull {
	s.t.Helper()
	pr := s.repo.Open(proposal{By: agent, Body: body, Files: s.edit(folder).Files})
	pr.WaitCheck(state)
	s.Settle()
	return pr
}

// entries returns a chain, oldest first.
func (s *story) entries(branch string) []ledger.Entry {
	s.t.Helper()
	entries, err := ledger.Page(s.t.Context(), s.Store, s.repo.ID, branch, store.CheckpointFilter{}, 0)
	if err != nil {
		s.t.Fatal(err)
	}
	slices.Reverse(entries)
	return entries
}

// chain waits for main's chain to reach the tip, and requires those standings and a sound audit. It returns the entries.
func (s *story) chain(want ...string) []ledger.Entry {
	s.t.Helper()
	return s.chainOf("main", want...)
}

func (s *story) chainOf(branch string, want ...string) []ledger.Entry {
	s.t.Helper()
	s.Until("the chain to reach the tip", func() bool {
		entries := s.entries(branch)
		return len(entries) > 0 && entries[len(entries)-1].Commit == s.repo.SHA(branch)
	})
	s.Settle()
	entries := s.entries(branch)
	var got []string
	for _, e := range entries {
		got = append(got, e.Description())
	}
	audit := s.audit(ledger.Scope{Branch: branch, Clone: s.clone()})
	if n := audit.Counts(); !slices.Equal(got, want) || n.Damage+n.Unchecked > 0 {
		s.t.Fatalf("%s\n%s", cmp.Diff(want, got), audit.Text())
	}
	return entries
}

func (s *story) audit(scope ledger.Scope) *ledger.Report {
	s.t.Helper()
	audit, err := ledger.Audit(s.t.Context(), s.Store, scope)
	if err != nil {
		s.t.Fatal(err)
	}
	return audit
}

func (s *story) clone() *git.Local {
	s.t.Helper()
	clone, err := git.Open(s.t.Context(), s.repo.Dir())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = clone.Close() })
	return clone
}

// wake has the server look at one of the repository's subjects, as a sweep or a timer would.
func (s *story) wake(kind store.Kind, name string) {
	s.t.Helper()
	repository, err := s.Store.Repository(s.t.Context(), s.repo.ID)
	if err == nil {
		err = s.Store.Wake(s.t.Context(), store.Cause{}, repository.Subject(kind, name))
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.Settle()
}

// outwait makes the wait for GitHub that is under way look as if it had run its course.
func (s *story) outwait() {
	s.t.Helper()
	setting := ledger.WaitSetting(s.repo.ID, "main")
	value, err := s.Store.Setting(s.t.Context(), setting)
	tip, _, waiting := strings.Cut(value, " ")
	if err != nil || !waiting {
		s.t.Fatalf("the ledger is not waiting: %v", err)
	}
	if err := s.Store.SaveSetting(s.t.Context(), setting, tip+" "+time.Now().Add(-ledger.Patience).Format(time.RFC3339)); err != nil {
		s.t.Fatal(err)
	}
	s.wake(store.Ledger, "main")
}

func (s *story) finished(task string) bool {
	s.t.Helper()
	finished, err := s.Store.Finished(s.t.Context(), s.repo.ID, task)
	if err != nil {
		s.t.Fatal(err)
	}
	return finished
}

// requireRun requires that an entry names the run artifact on a check run.
func (s *story) requireRun(e ledger.Entry, check githubtest.Check) {
	s.t.Helper()
	if e.Run == "" || !strings.Contains(check.Summary, e.Run) || !strings.HasSuffix(check.DetailsURL, "/"+e.RunID) {
		s.t.Fatalf("record %d names run %q, which is not that of %s", e.Sequence, e.Run, check)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
