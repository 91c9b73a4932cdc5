package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// Snapshot returns a commit of the working tree: what committing everything that
// is not ignored would give, but for linked working trees within it. Its parents
// are HEAD and, during a merge, what is being merged; the same state always gives
// the same id. A clean working tree, or a bare repository, gives HEAD itself.
//
// No filter runs. A file under Git LFS that still matches its pointer is
// unchanged; any other filtered file that was touched is taken as it is on disk.
func (l *Local) Snapshot(ctx context.Context) (string, error) {
	head, err := l.head(ctx)
	if l.bare || err != nil && !errors.Is(err, ErrNoCommit) {
		return head.Commit, err
	}
	if l.top == "" {
		return "", fmt.Errorf("%s is not in the working tree: name a folder that is", l.gitDir)
	}
	tree, err := l.workingTree(ctx)
	if err != nil {
		return "", fmt.Errorf("reading the working tree: %w", err)
	}
	if head.Commit == "" {
		return l.commit(tree, nil, 0)
	}
	merging, err := os.ReadFile(filepath.Join(l.gitDir, "MERGE_HEAD"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	parents := append([]string{head.Commit}, strings.Fields(string(merging))...)
	commits, err := l.log(ctx, parents, slices.Concat([]string{"--no-walk=sorted"}, parents, []string{"--"})...)
	if err != nil {
		return "", err
	}
	if len(commits) == 0 {
		return "", fmt.Errorf("%w: HEAD", ErrNoCommit)
	}
	if len(parents) == 1 && commits[0].Tree == tree {
		return head.Commit, nil
	}
	return l.commit(tree, parents, commits[0].Time.Unix())
}

func (l *Local) commit(tree string, parents []string, seconds int64) (string, error) {
	body := fmt.Appendf(nil, "tree %s\n", tree)
	for _, parent := range parents {
		body = fmt.Appendf(body, "parent %s\n", parent)
	}
	body = fmt.Appendf(body, "author Exitcheck <> %[1]d +0000\ncommitter Exitcheck <> %[1]d +0000\n\nWorking tree\n", seconds)
	return l.writeObject("commit", body)
}

var emptyRepositoryWords = lazy.Regexp(`error: (.*): is a directory - add files inside`)

// workingTree brings a copy of the index up to date and writes it as a tree.
// It does not use git add, which runs git status in each submodule, under the
// submodule's own settings.
func (l *Local) workingTree(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp(l.dir, "stage-")
	if err != nil {
		return "", diskError(err)
	}
	defer os.RemoveAll(dir)
	s, err := l.newStage(ctx, dir)
	if err != nil {
		return "", err
	}
	untracked, err := s.survey(ctx)
	if err != nil {
		return "", err
	}
	touched, err := s.touched(ctx)
	if err != nil {
		return "", err
	}
	sameInLFS, err := s.matchingPointers(ctx, touched)
	if err != nil {
		return "", err
	}
	var gone, present []string
	for _, file := range touched {
		if file.Removed() {
			gone = append(gone, file.Path)
		} else if !sameInLFS[file.Path] {
			present = append(present, file.Path)
		}
	}
	if err := s.update(ctx, gone, "--force-remove", "--stdin"); err != nil {
		return "", err
	}
	err = s.update(ctx, append(present, untracked...), "--add", "--remove", "--replace", "--stdin")
	if match := emptyRepositoryWords.FindStringSubmatch(complaint(err)); match != nil {
		return "", fmt.Errorf("%q is a repository without commits: commit in it, ignore it or remove its .git", match[1])
	} else if err != nil {
		return "", err
	}
	tree, err := s.git("write-tree", "--missing-ok").output(ctx)
	return strings.TrimSpace(tree), err
}

// survey returns the untracked paths, and clears the marks that tell git not to
// look at a file. Only a sparse checkout may leave one out.
func (s *stage) survey(ctx context.Context) (untracked []string, err error) {
	output, err := s.git("ls-files", "-z", "-v", "--stage", "--cached", "--others", "--exclude-standard").output(ctx)
	if err != nil {
		return nil, err
	}
	var unmarked []string
	for _, record := range records(output) {
		tag, rest, _ := strings.Cut(record, " ")
		switch tag {
		case "?":
			if path, isRepository := strings.CutSuffix(rest, "/"); !isRepository || !s.isLinkedTree(path) {
				untracked = append(untracked, path)
			}
		case "h": // assume-unchanged
			unmarked = append(unmarked, rest)
		case "S", "s": // skip-worktree
			_, path, _ := strings.Cut(rest, "\t")
			if _, err := os.Lstat(s.onDisk(path)); err == nil || !s.sparse {
				unmarked = append(unmarked, rest)
			}
		}
	}
	return untracked, s.update(ctx, unmarked, "--index-info")
}

// isLinkedTree reports whether a folder is another working tree of this repository.
// Agents keep those within the first, and they are no part of its change.
func (s *stage) isLinkedTree(path string) bool {
	marker := s.onDisk(filepath.Join(path, ".git"))
	if info, err := os.Lstat(marker); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := os.ReadFile(marker)
	dir, ok := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	if err != nil || !ok {
		return false
	}
	if !filepath.IsAbs(dir) {
		dir = s.onDisk(filepath.Join(path, dir))
	}
	theirs, theirErr := os.Stat(filepath.Dir(dir))
	ours, ourErr := os.Stat(filepath.Join(s.local.commonDir, "worktrees"))
	return theirErr == nil && ourErr == nil && os.SameFile(theirs, ours)
}
