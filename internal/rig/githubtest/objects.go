package githubtest

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Modes of a path, for Commit.Modes.
const (
	Regular    = "100644"
	Executable = "100755"
	Symlink    = "120000" // the content is the target
	Submodule  = "160000" // the content is the commit's id
	folder     = "40000"
)

// store holds the git objects of a repository and its forks: in memory for the
// stand-in, and as loose objects for git to serve. Writing them directly costs
// no process, which is what makes hundreds of pull requests cheap.
type store struct {
	server  *Server
	dir     string // a bare repository
	trees   map[string]tree
	commits map[string]*commit
	zlib    *zlib.Writer
}

type entry struct{ mode, id string }

// tree maps names to entries. The id "" stands for a tree that is not there.
type tree map[string]entry

type signature struct {
	name, email string
	when        time.Time
}

func (s signature) String() string {
	return fmt.Sprintf("%s <%s> %d +0000", s.name, s.email, s.when.Unix())
}

type commit struct {
	id, tree          string
	parents           []*commit
	author, committer signature
	message           string
}

func (s *Server) newStore(dir string) *store {
	compressor, err := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	must(err)
	return &store{s, dir, map[string]tree{}, map[string]*commit{}, compressor}
}

func (s *store) path(id string) string { return filepath.Join(s.dir, "objects", id[:2], id[2:]) }

func (s *store) write(kind, content string) (id string) {
	raw := fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)
	id = fmt.Sprintf("%x", sha1.Sum(raw))
	if _, err := os.Stat(s.path(id)); err == nil {
		return id
	}
	var packed bytes.Buffer
	s.zlib.Reset(&packed)
	_, err := s.zlib.Write(raw)
	must(err)
	must(s.zlib.Close())
	must(os.MkdirAll(filepath.Dir(s.path(id)), 0o755))
	must(os.WriteFile(s.path(id), packed.Bytes(), 0o444))
	return id
}

func (s *store) read(id string) (content string) {
	packed, err := os.ReadFile(s.path(id))
	must(err)
	reader, err := zlib.NewReader(bytes.NewReader(packed))
	must(err)
	raw, err := io.ReadAll(reader)
	must(err)
	_, content, _ = strings.Cut(string(raw), "\x00")
	return content
}

func (s *store) writeTree(t tree) string {
	sortKey := func(name string) string {
		if t[name].mode == folder {
			return name + "/"
		}
		return name
	}
	var content strings.Builder
	for _, name := range slices.SortedFunc(maps.Keys(t), func(a, b string) int { return strings.Compare(sortKey(a), sortKey(b)) }) {
		id, err := hex.DecodeString(t[name].id)
		must(err)
		fmt.Fprintf(&content, "%s %s\x00%s", t[name].mode, name, id)
	}
	id := s.write("tree", content.String())
	s.trees[id] = t
	return id
}

// tree reads from disk only the trees that git made in a merge.
func (s *store) tree(id string) tree {
	if known, ok := s.trees[id]; ok || id == "" {
		return known
	}
	t := tree{}
	for rest := s.read(id); rest != ""; rest = rest[sha1.Size:] {
		var mode, name string
		mode, rest, _ = strings.Cut(rest, " ")
		name, rest, _ = strings.Cut(rest, "\x00")
		t[name] = entry{mode, hex.EncodeToString([]byte(rest[:sha1.Size]))}
	}
	s.trees[id] = t
	return t
}

func (s *store) writeCommit(c commit) *commit {
	var content strings.Builder
	fmt.Fprintf(&content, "tree %s\n", c.tree)
	for _, parent := range c.parents {
		fmt.Fprintf(&content, "parent %s\n", parent.id)
	}
	c.message = strings.TrimRight(c.message, "\n")
	fmt.Fprintf(&content, "author %s\ncommitter %s\n\n%s\n", c.author, c.committer, c.message)
	c.id = s.write("commit", content.String())
	if s.commits[c.id] == nil {
		s.commits[c.id] = &c
	}
	return s.commits[c.id]
}

// ancestry returns the commits reachable from tips, themselves included.
func ancestry(tips ...*commit) map[*commit]bool {
	seen := map[*commit]bool{}
	for _, tip := range tips {
		walk(tip, seen, func(*commit) {})
	}
	return seen
}

// between returns the commits that head has and base lacks, parents first.
func between(base, head *commit) (commits []*commit) {
	walk(head, ancestry(base), func(c *commit) { commits = append(commits, c) })
	return commits
}

func walk(c *commit, seen map[*commit]bool, visit func(*commit)) {
	if c == nil || seen[c] {
		return
	}
	seen[c] = true
	for _, parent := range c.parents {
		walk(parent, seen, visit)
	}
	visit(c)
}

func (c *commit) sha() string {
	if c == nil {
		return strings.Repeat("0", 2*sha1.Size)
	}
	return c.id
}

// parentTree is the tree that c was made from.
func (c *commit) parentTree() string {
	if len(c.parents) == 0 {
		return ""
	}
	return c.parents[0].tree
}
