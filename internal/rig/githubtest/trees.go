package githubtest

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
)

// subtree is the id of the tree that e names, or "".
func (e entry) subtree() string {
	if e.mode != folder {
		return ""
	}
	return e.id
}

// lookup returns the entry at a path, or the zero entry.
func (s *store) lookup(treeID, path string) entry {
	found := entry{folder, treeID}
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		found = s.tree(found.subtree())[name]
	}
	return found
}

// edit returns a tree with entries set at paths; the zero entry deletes.
func (s *store) edit(treeID string, edits map[string]entry) string {
	edited := tree{}
	maps.Copy(edited, s.tree(treeID))
	beneath := map[string]map[string]entry{}
	for path, e := range edits {
		name, rest, nested := strings.Cut(path, "/")
		if !nested {
			edited[name] = e
			continue
		}
		if beneath[name] == nil {
			beneath[name] = map[string]entry{}
		}
		beneath[name][rest] = e
	}
	for name, inner := range beneath {
		if _, replaced := edits[name]; replaced && edited[name] != (entry{}) {
			continue // a file takes the folder's place
		}
		edited[name] = entry{folder, s.edit(edited[name].subtree(), inner)}
	}
	return s.writePruned(edited)
}

// writePruned writes a tree without its deleted entries and empty folders.
func (s *store) writePruned(t tree) string {
	maps.DeleteFunc(t, func(_ string, e entry) bool {
		return e == entry{} || e.mode == folder && len(s.tree(e.id)) == 0
	})
	return s.writeTree(t)
}

func (s *store) namesIn(treeIDs ...string) []string {
	var names []string
	for _, id := range treeIDs {
		names = slices.AppendSeq(names, maps.Keys(s.tree(id)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// changedPaths maps "added", "removed" and "modified" to paths.
type changedPaths map[string][]string

func (s *store) diff(before, after string) changedPaths {
	changed := changedPaths{"added": {}, "removed": {}, "modified": {}}
	s.diffInto(changed, "", before, after)
	return changed
}

func (s *store) diffInto(changed changedPaths, prefix, before, after string) {
	if before == after {
		return
	}
	for _, name := range s.namesIn(before, after) {
		was, is := s.tree(before)[name], s.tree(after)[name]
		s.diffInto(changed, prefix+name+"/", was.subtree(), is.subtree())
		wasFile, isFile := was.id != was.subtree(), is.id != is.subtree()
		switch {
		case wasFile && isFile && was != is:
			changed["modified"] = append(changed["modified"], prefix+name)
		case wasFile && !isFile:
			changed["removed"] = append(changed["removed"], prefix+name)
		case isFile && !wasFile:
			changed["added"] = append(changed["added"], prefix+name)
		}
	}
}

// merge returns the tree that git would make of two commits, or false on a conflict.
func (s *store) merge(ours, theirs *commit) (treeID string, clean bool) {
	if bases := mergeBases(ours, theirs); len(bases) == 1 {
		if treeID, clean = s.mergeApart(bases[0].tree, ours.tree, theirs.tree); clean {
			return treeID, true
		}
	}
	command := exec.Command(s.server.gitPath, "--git-dir", s.dir, "merge-tree", "--write-tree", "--allow-unrelated-histories", ours.id, theirs.id)
	command.Env = gitEnvironment
	output, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		if failed.ExitCode() == 1 {
			return "", false
		}
		err = fmt.Errorf("git merge-tree: %w: %s", err, failed.Stderr)
	}
	must(err)
	return strings.TrimSpace(string(output)), true
}

// mergeApart merges trees whose changes do not meet, and else gives up: lines
// and renames are git's to judge.
func (s *store) mergeApart(base, ours, theirs string) (treeID string, apart bool) {
	merged := tree{}
	for _, name := range s.namesIn(base, ours, theirs) {
		was, our, their := s.tree(base)[name], s.tree(ours)[name], s.tree(theirs)[name]
		switch {
		case our == was:
			merged[name] = their
		case their == was:
			merged[name] = our
		case our.mode == folder && their.mode == folder && was.id == was.subtree():
			id, apart := s.mergeApart(was.id, our.id, their.id)
			if !apart {
				return "", false
			}
			merged[name] = entry{folder, id}
		default:
			return "", false
		}
	}
	return s.writePruned(merged), true
}

func mergeBases(a, b *commit) []*commit {
	ofA := ancestry(a)
	var common, older []*commit
	for c := range ancestry(b) {
		if ofA[c] {
			common, older = append(common, c), append(older, c.parents...)
		}
	}
	superseded := ancestry(older...)
	return filter(common, func(c *commit) bool { return !superseded[c] })
}

// pick returns the tree of onto with the change of c applied, or false on a conflict.
func (s *store) pick(onto, c *commit) (treeID string, clean bool) {
	// merge-tree takes no explicit base before git 2.40, so onto's tree is
	// grafted beside c.
	graft := s.writeCommit(commit{tree: onto.tree, parents: c.parents, author: c.author, committer: c.committer, message: "graft"})
	return s.merge(graft, c)
}
