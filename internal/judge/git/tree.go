package git

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strconv"

	"exitcheck/change"
)

// A treeEntry is one entry of a tree object. Its slices point into the object.
type treeEntry struct {
	name, id []byte
	mode     change.Mode
}

func (e treeEntry) entry() change.Entry {
	return change.Entry{Mode: e.mode, ID: hex.EncodeToString(e.id)}
}

// compare orders entries as a tree does, in which a folder's name ends in a slash.
func (e treeEntry) compare(other treeEntry) int {
	if e.mode == other.mode && bytes.Equal(e.name, other.name) {
		return 0
	}
	return bytes.Compare(e.sortKey(), other.sortKey())
}

func (e treeEntry) sortKey() []byte {
	if e.mode == change.Folder {
		return append(bytes.Clone(e.name), '/')
	}
	return e.name
}

var errMalformedTree = errors.New("a tree is malformed: run git fsck")

// parseTree reads entries of the form MODE, space, NAME, NUL, ID.
func (f objectFormat) parseTree(tree []byte) ([]treeEntry, error) {
	entries := make([]treeEntry, 0, len(tree)/(f.size()+len("100644 a.go\x00")))
	for len(tree) > 0 {
		label, rest, _ := bytes.Cut(tree, []byte{0})
		digits, name, _ := bytes.Cut(label, []byte{' '})
		bits, err := strconv.ParseUint(string(digits), 8, 32)
		if err != nil || len(name) == 0 || len(rest) < f.size() {
			return nil, errMalformedTree
		}
		entries = append(entries, treeEntry{name, rest[:f.size()], modeOf(bits)})
		tree = rest[f.size():]
	}
	return entries, nil
}

// modeOf reads a mode as git does. Old trees hold others, such as 100664.
func modeOf(bits uint64) change.Mode {
	switch kind := bits & 0o170000; {
	case kind == 0o100000 && bits&0o100 != 0:
		return change.Executable
	case kind == 0o100000:
		return change.Regular
	case kind == 0o120000:
		return change.Symlink
	case kind == 0o040000:
		return change.Folder
	}
	return change.Submodule
}

// maxKeptTrees bounds the bytes of the trees that a catalogue keeps.
const maxKeptTrees = 1 << 20

// A parsedTree is a tree's entries, with the bytes that the object takes.
type parsedTree struct {
	entries []treeEntry
	size    int
}

// trees visits the named trees in order. A verdict asks for the same few folders again and again, so those are read once.
func (c *catalogue) trees(names []string, visit func(i int, tree *parsedTree) error) error {
	var unread []string
	known := make([]*parsedTree, len(names))
	for i, name := range names {
		if known[i] = c.parsed[name]; known[i] == nil {
			unread = append(unread, name)
		}
	}
	if len(unread) > 0 {
		if err := c.ask("contents", unread); err != nil {
			return err
		}
	}
	for i, tree := range known {
		var err error
		if tree == nil {
			tree, err = c.nextTree(names[i])
		}
		if err == nil {
			err = visit(i, tree)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *catalogue) nextTree(name string) (*parsedTree, error) {
	object, err := c.nextObject(name)
	if err != nil {
		return nil, err
	}
	tree := &parsedTree{size: len(object)}
	if tree.entries, err = c.format.parseTree(object); err == nil && c.kept+tree.size < maxKeptTrees {
		c.parsed[name], c.kept = tree, c.kept+tree.size+len(name)
	}
	return tree, err
}
