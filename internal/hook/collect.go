package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/internal/git"
	"exitcheck/internal/report"
)

// Collect returns the trace of the work that a head holds, as [ReadTrace] takes it.
func Collect(ctx context.Context, repo *git.Local, head git.Ref) ([]byte, error) {
	w, err := workOf(ctx, repo, head)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(recordsDir(repo))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	trace := artifacts.Trace{Version: traceVersion}
	for _, file := range files {
		r, err := readRecord(filepath.Join(recordsDir(repo), file.Name()))
		if err != nil {
			return nil, err
		}
		if w.includes(r) {
			trace.Sessions = append(trace.Sessions, r.Session)
		}
	}
	switch {
	case len(trace.Sessions) == 0:
		return nil, errors.New("no session was recorded for this branch; add the hook with exitcheck init --hooks AGENT before the agent starts")
	case len(trace.Sessions) > maxSessions:
		return nil, fmt.Errorf("this branch has more than the limit of %d sessions; remove old ones from %s", maxSessions, recordsDir(repo))
	}
	slices.SortStableFunc(trace.Sessions, func(a, b artifacts.Session) int { return a.Started.Compare(b.Started) })
	return encode(trace)
}

// encode halves the calls and the prompts until the trace fits.
func encode(trace artifacts.Trace) ([]byte, error) {
	for calls, promptBytes := maxCalls, maxPromptBytes; calls > 0; calls, promptBytes = calls/2, promptBytes/2 {
		bound(&trace, calls, promptBytes)
		if data, err := json.Marshal(trace); err != nil || len(data) <= MaxTraceBytes {
			return data, err
		}
	}
	return nil, fmt.Errorf("the trace is larger than the limit of %d MiB", MaxTraceBytes>>20)
}

// work is what a branch adds to the default branch.
type work struct {
	branch, defaultBranch string
	commits, parents      []string
	changes               []change.File
}

func workOf(ctx context.Context, repo *git.Local, head git.Ref) (work, error) {
	base, err := repo.DefaultBranch(ctx)
	if err != nil {
		return work{}, err
	}
	commits, err := repo.Commits(ctx, base.Commit, head.Commit)
	if err == nil && len(commits) == 0 { // the head is merged, and stands for itself
		commits, err = repo.FirstParents(ctx, head.Commit, "", 1)
	}
	if err != nil {
		return work{}, err
	}
	w := work{branch: head.Branch, defaultBranch: base.Branch}
	for _, commit := range commits {
		w.parents = append(w.parents, commit.Parents...)
		if commit.ID != base.Commit || head.Branch == base.Branch {
			w.commits = append(w.commits, commit.ID)
		}
	}
	if start := commits[len(commits)-1].Parents; len(start) > 0 {
		w.changes, err = repo.Changes(ctx, start[0], head.Commit)
	}
	return w, err
}

// includes reports whether a session was on this branch or at one of its commits,
// or wrote one of its files just before a person made the branch.
func (w work) includes(r record) bool {
	ownBranch := func(branch string) bool { return branch != "" && branch != w.defaultBranch }
	if slices.ContainsFunc(r.Visits, func(v git.Ref) bool {
		return ownBranch(v.Branch) && v.Branch == w.branch || slices.Contains(w.commits, v.Commit)
	}) {
		return true
	}
	justBefore := slices.ContainsFunc(last(r.Visits, 1), func(v git.Ref) bool { return !ownBranch(v.Branch) && slices.Contains(w.parents, v.Commit) })
	return justBefore && slices.ContainsFunc(r.Session.Calls, func(c artifacts.Call) bool {
		return wrote(c) && slices.ContainsFunc(w.changes, func(f change.File) bool { return slices.Contains(c.Paths, f.Path) })
	})
}

// Describe words a trace for a terminal.
func Describe(trace *artifacts.Trace) string {
	var b strings.Builder
	line := func(format string, args ...any) {
		b.WriteString(strings.TrimRight(report.Visible(fmt.Sprintf(format, args...)), " ") + "\n")
	}
	for i, s := range trace.Sessions {
		if i > 0 {
			line("")
		}
		line("%s, from %s", s.Agent, s.Started.Format("2006-01-02 15:04 UTC"))
		for _, field := range [][2]string{{"task", s.Task}, {"model", strings.Join(s.Models, ", ")}, {"permissions", strings.Join(s.Permissions, ", ")}} {
			if field[1] != "" {
				line("  %-11s  %s", field[0], field[1])
			}
		}
		for _, prompt := range s.Prompts {
			line("  %-11s  %s", "prompt", prompt)
		}
		if s.Omitted > 0 {
			line("  (%d calls are left out)", s.Omitted)
		}
		for _, c := range s.Calls {
			line("  %s  %-4s  %s  %s", c.At.Format("15:04:05"), c.Decision, c.Tool, strings.Join(slices.Concat(c.Programs, c.Paths), " "))
			if c.Reason != "" {
				line("                  %s", c.Reason)
			}
		}
	}
	return b.String()
}
