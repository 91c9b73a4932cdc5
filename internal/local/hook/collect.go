package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/trace"
)

// Collect returns the trace of the work that a head holds, as [trace.Read] takes it.
func Collect(ctx context.Context, repo *git.Local, head git.Ref) ([]byte, error) {
	w, err := workOf(ctx, repo, head)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(recordsDir(repo))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var sessions []artifacts.Session
	for _, file := range files {
		r, err := readRecord(filepath.Join(recordsDir(repo), file.Name()))
		if err != nil {
			return nil, err
		}
		if w.includes(r) {
			sessions = append(sessions, r.Session)
		}
	}
	switch {
	case len(sessions) == 0:
		return nil, errors.New("no session was recorded for this branch; add the hook with exitcheck init --hooks AGENT before the agent starts")
	case len(sessions) > trace.MaxSessions:
		return nil, fmt.Errorf("this branch has more than the limit of %d sessions; remove old ones from %s", trace.MaxSessions, recordsDir(repo))
	}
	slices.SortStableFunc(sessions, func(a, b artifacts.Session) int { return a.Started.Compare(b.Started) })
	return trace.Encode(sessions)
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
