package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"exitcheck/text/lazy"
)

const (
	localBranches  = "refs/heads/"
	remoteBranches = "refs/remotes/"
	originBranches = remoteBranches + "origin/"
)

// A Ref is a commit, with the name of the branch that it was asked for by, if any.
type Ref struct{ Commit, Branch string }

// defaultBranches are where the default branch is looked for, in order.
var defaultBranches = []string{originBranches + "HEAD", localBranches + "main", originBranches + "main", localBranches + "master", originBranches + "master"}

// Resolve finds the commit that a revision names, or returns [ErrNoCommit].
// Unlike git it prefers a branch to a tag of the same name, and takes a name
// that is neither from origin.
func (l *Local) Resolve(ctx context.Context, rev string) (Ref, error) {
	return l.resolve(ctx, rev, l.readRefs(ctx, l.refNames(rev)))
}

// DefaultBranch returns the branch that origin/HEAD names, else main or master,
// else [ErrNoBranch].
func (l *Local) DefaultBranch(ctx context.Context) (Ref, error) { return l.Resolver(ctx, "")("") }

// Resolver returns a function that resolves each of these revisions, and takes an empty one
// for the default branch. It asks git for all their refs at once, so it finds no other branch.
func (l *Local) Resolver(ctx context.Context, revs ...string) func(rev string) (Ref, error) {
	var names []string
	for _, rev := range revs {
		if names = append(names, l.refNames(rev)...); rev == "" {
			names = append(names, defaultBranches...)
		}
	}
	refs := l.readRefs(ctx, names)
	return func(rev string) (Ref, error) {
		if rev != "" {
			return l.resolve(ctx, rev, refs)
		}
		ref, err := refs.first(defaultBranches)
		if err == nil && ref.Commit == "" {
			err = fmt.Errorf("%w: the clone has no commit on origin/HEAD, main or master; make a first commit, or run git remote set-head origin --auto", ErrNoBranch)
		}
		return ref, err
	}
}

// refNames returns the refs that a revision may mean, in order.
func (l *Local) refNames(rev string) []string {
	names := []string{localBranches + rev, "refs/tags/" + rev, originBranches + rev}
	switch {
	case isHead(rev) || !isRefName(rev) || l.format.isID(rev):
		return nil
	case strings.HasPrefix(rev, "refs/"):
		return []string{rev}
	case strings.Contains(rev, "/"):
		return append([]string{remoteBranches + rev}, names...)
	}
	return names
}

func isHead(rev string) bool { return rev == "HEAD" || rev == "@" }

func (l *Local) resolve(ctx context.Context, rev string, refs refList) (Ref, error) {
	if isHead(rev) {
		return l.head(ctx)
	}
	if names := l.refNames(rev); names != nil {
		if ref, err := refs.first(names); err != nil || ref.Branch != "" {
			return ref, err
		}
	}
	output, err := l.inClone("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}").output(ctx)
	if commit := strings.TrimSpace(output); err == nil && l.format.isID(commit) {
		return Ref{Commit: commit}, nil
	} else if err != nil && !saidNo(err) {
		return Ref{}, fmt.Errorf("resolving %q: %w", rev, err)
	}
	return Ref{}, fmt.Errorf("%w: %q; check the name, or fetch it", ErrNoCommit, rev)
}

func (l *Local) head(ctx context.Context) (Ref, error) {
	output, err := l.inClone("rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--").output(ctx)
	if strings.HasPrefix(complaint(err), "fatal: bad revision") {
		return Ref{}, fmt.Errorf("%w: HEAD; make a first commit", ErrNoCommit)
	} else if err != nil {
		return Ref{}, err
	}
	commit, rest, _ := strings.Cut(output, "\n")
	name, _, _ := strings.Cut(rest, "\n")
	if name == "HEAD" {
		name = l.beingRebased()
	}
	return Ref{commit, branchOf(name)}, nil
}

// beingRebased returns the ref that a rebase has detached HEAD from, or "".
func (l *Local) beingRebased() string {
	for _, folder := range []string{"rebase-merge", "rebase-apply"} {
		if name, err := os.ReadFile(filepath.Join(l.gitDir, folder, "head-name")); err == nil {
			return strings.TrimSpace(string(name))
		}
	}
	return ""
}

// A refList gives a line for each of some refs that exists. Git is asked when it is first needed.
type refList func() (string, error)

func (l *Local) readRefs(ctx context.Context, names []string) refList {
	return sync.OnceValues(func() (string, error) {
		return l.inClone(append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"}, names...)...).output(ctx)
	})
}

// first returns the first of the refs that exists, or the zero Ref.
func (list refList) first(names []string) (Ref, error) {
	output, err := list()
	if err != nil {
		return Ref{}, err
	}
	for _, name := range names {
		for line := range strings.Lines(output) {
			if rest, ok := strings.CutPrefix(line, name+" "); ok {
				commit, target, _ := strings.Cut(strings.TrimSuffix(rest, "\n"), " ")
				if target != "" {
					name = target
				}
				return Ref{commit, branchOf(name)}, nil
			}
		}
	}
	return Ref{}, nil
}

func branchOf(ref string) string {
	if branch, ok := strings.CutPrefix(ref, localBranches); ok {
		return branch
	}
	if rest, ok := strings.CutPrefix(ref, remoteBranches); ok {
		_, branch, _ := strings.Cut(rest, "/")
		return branch
	}
	return ""
}

// notInRefNames holds the rules of git check-ref-format.
var notInRefNames = lazy.Regexp(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^/|[/.]$`)

func isRefName(name string) bool { return name != "" && !notInRefNames.MatchString(name) }
