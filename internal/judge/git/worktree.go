package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/text"
)

// A Worktree is a clone's working tree, lent out to show other trees. HEAD never moves.
// It runs git with the user's settings, so that files are written as their own checkout would.
type Worktree struct {
	// Saved holds a commit for each time that files were found edited or added, before that was undone.
	Saved []string

	local     *Local
	head      string
	isOutput  func(path string) bool
	shown     string   // the tree, if it is not HEAD's own and untouched
	untracked []string // when it was first shown
}

// Borrow takes the working tree, which must have no uncommitted change but for untracked output. The caller returns it.
func (l *Local) Borrow(ctx context.Context, isOutput func(path string) bool) (*Worktree, error) {
	if l.top == "" {
		return nil, fmt.Errorf("%s has no working tree", l.gitDir)
	}
	head, err := l.head(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := l.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := l.Changes(ctx, head.Commit, snapshot)
	if err != nil {
		return nil, err
	}
	w := &Worktree{local: l, head: head.Commit, isOutput: isOutput}
	staged, err := w.git(ctx, "", "diff-index", "--cached", "--name-only", "-z", head.Commit)
	if err != nil {
		return nil, err
	}
	dirty := records(staged)
	for _, f := range changes {
		if !f.Added() || !isOutput(f.Path) {
			dirty = append(dirty, f.Path)
		}
	}
	if len(dirty) > 0 {
		slices.Sort(dirty)
		return nil, fmt.Errorf("there are uncommitted changes in %s: commit them, stash them with `git stash -u`, or ignore them", text.List(slices.Compact(dirty)))
	} else if len(changes) == 0 && snapshot != head.Commit {
		return nil, errors.New("a merge is under way: finish or abort it first")
	}
	return w, nil
}

// Show makes the working tree and the index hold a commit, with some entries replaced. The zero entry removes a file.
func (w *Worktree) Show(ctx context.Context, commit string, replaced map[string]change.Entry) error {
	// Git must not be stopped halfway, and the tree must come back after an interrupt.
	ctx = context.WithoutCancel(ctx)
	if err := w.stageLeftovers(ctx); err != nil {
		return err
	}
	tree, err := w.treeOf(ctx, commit, replaced)
	if err != nil {
		return err
	}
	if err := w.refuseOverwriting(ctx, tree); err != nil {
		return err
	}
	w.shown = tree
	if _, err := w.git(ctx, "", "read-tree", "--reset", "-u", "--no-recurse-submodules", tree); err != nil {
		return err
	}
	w.untracked, err = w.listUntracked(ctx)
	return err
}

// Return puts HEAD's files back.
func (w *Worktree) Return(ctx context.Context) error {
	if w.shown == "" {
		return nil
	}
	if err := w.Show(ctx, w.head, nil); err != nil {
		return fmt.Errorf("the working tree could not be put back, so run `git reset --hard`: %w", err)
	}
	return nil
}

func (w *Worktree) treeOf(ctx context.Context, commit string, replaced map[string]change.Entry) (string, error) {
	// Removals come first, since a file may give way to a folder.
	var removals, additions strings.Builder
	for path, entry := range replaced {
		if entry.Exists() {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", entry.Mode, entry.ID, path)
		} else {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", len(commit)), path)
		}
	}
	index := "GIT_INDEX_FILE=" + filepath.Join(w.local.dir, "crossed-index")
	var tree string
	for _, args := range [][]string{{"read-tree", "--no-sparse-checkout", commit}, {"update-index", "-z", "--replace", "--index-info"}, {"write-tree"}} {
		c := w.command(removals.String()+additions.String(), args...)
		c.variables = append(c.variables, index)
		var err error
		if tree, err = c.output(ctx); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(tree), nil
}

// refuseOverwriting protects the ignored files, which git replaces without a word.
func (w *Worktree) refuseOverwriting(ctx context.Context, tree string) error {
	arriving, err := w.git(ctx, "", "diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=D", tree)
	if err != nil {
		return err
	}
	for _, path := range records(arriving) {
		if info, err := os.Lstat(filepath.Join(w.local.top, path)); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is ignored here and tracked on the other side of the change, whose copy would replace it: move it aside first", text.Code(path))
		}
	}
	return nil
}

// stageLeftovers adds to the index what was edited or added since a tree was shown, so that showing the next undoes it.
// That is the work of a test, but it could be a person's, so it is saved first.
func (w *Worktree) stageLeftovers(ctx context.Context) error {
	if w.shown == "" {
		return nil
	}
	untracked, err := w.listUntracked(ctx)
	if err != nil {
		return err
	}
	var added strings.Builder
	for _, path := range untracked {
		switch _, was := slices.BinarySearch(w.untracked, path); {
		case was || strings.HasSuffix(path, "/"): // a repository of its own
		case w.isOutput(path):
			err = errors.Join(err, w.remove(path))
		default:
			added.WriteString(path + "\x00")
		}
	}
	_, errEdited := w.git(ctx, "", "add", "--update")
	_, errAdded := w.git(ctx, added.String(), "update-index", "--add", "--replace", "-z", "--stdin")
	tree, errTree := w.git(ctx, "", "write-tree")
	if err = errors.Join(err, errEdited, errAdded, errTree); err != nil || strings.TrimSpace(tree) == w.shown {
		return err
	}
	commit := func(tree, parent string) (string, error) {
		body := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\nFiles during a run of the tests\n", strings.TrimSpace(tree), parent, "Exitcheck <exitcheck@invalid> 1 +0000")
		id, err := w.git(ctx, body, "hash-object", "-w", "-t", "commit", "--stdin")
		return strings.TrimSpace(id), err
	}
	before, err := commit(w.shown, w.head)
	if err != nil {
		return err
	}
	after, err := commit(tree, before)
	w.Saved = append(w.Saved, after)
	return err
}

// remove deletes a file, and the folders that this leaves empty.
func (w *Worktree) remove(path string) error {
	err := os.Remove(filepath.Join(w.local.top, path))
	for dir := filepath.Dir(path); dir != "." && os.Remove(filepath.Join(w.local.top, dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}

func (w *Worktree) listUntracked(ctx context.Context) ([]string, error) {
	listed, err := w.git(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	return slices.Sorted(slices.Values(records(listed))), err
}

func (w *Worktree) git(ctx context.Context, input string, args ...string) (string, error) {
	return w.command(input, args...).output(ctx)
}

func (w *Worktree) command(input string, args ...string) command {
	return command{
		args: args, dir: w.local.top, stdin: strings.NewReader(input), asUser: true,
		variables: []string{"GIT_DIR=" + w.local.gitDir, "GIT_WORK_TREE=" + w.local.top},
	}
}
