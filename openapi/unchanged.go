package openapi

import (
	"slices"
	"strings"
)

// dropUnchanged removes from both sides the routes whose text is the same, and
// the text of all that they refer to, so that only the others are built and
// compared. It understands plain pointers into the root file. A route that
// leads to anything else stays, and so do all if a root-level setting moved.
func dropUnchanged(base, head *source, before, after map[route]node) {
	if base.swagger != head.swagger || !base.hasPlainPointers() || !head.hasPlainPointers() {
		return
	}
	s := scan{base: base, head: head, parts: map[[2]node]*part{}, targets: map[string]*part{}, left: 2 * maxBytes}
	var settings []*part
	for _, pointer := range inherited {
		settings = append(settings, s.part(base.plainTarget(pointer), head.plainTarget(pointer)))
	}
	routes := map[route]*part{}
	for r, item := range after {
		if before[r].exists() {
			routes[r] = s.part(before[r], item)
		}
	}
	s.run()
	if s.left < 0 || slices.ContainsFunc(settings, func(p *part) bool { return p.doubtful }) {
		return
	}
	for r, p := range routes {
		if !p.doubtful {
			delete(before, r)
			delete(after, r)
		}
	}
}

// hasFilesOf reports whether every file that the head needed is the same in the
// base. In the head's order, each is one that the base needs too.
func (s *source) hasFilesOf(head *source) bool {
	return s.order[0] == head.order[0] && !slices.ContainsFunc(head.order, func(name string) bool {
		text, err := s.text(name)
		return err != nil || text != head.texts[name]
	})
}

// inherited points at all that an operation depends on without referring to it.
var inherited = []string{
	"#/servers", "#/security", "#/components/securitySchemes",
	"#/host", "#/basePath", "#/schemes", "#/consumes", "#/produces", "#/securityDefinitions",
}

// hasPlainPointers reports whether a pointer means what it seems to: no schema
// has an $id, and no section that operations inherit from is behind a $ref.
func (s *source) hasPlainPointers() bool {
	return s.schemaNames(s.root.at.file).ids == nil && !s.plainTarget("#/$ref").exists() && !s.plainTarget("#/components/$ref").exists()
}

// plainTarget follows a pointer into the root file, and nothing else.
func (s *source) plainTarget(ref string) node {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local || pointer == "" {
		return node{}
	}
	n := s.root.at
	for step := range strings.SplitSeq(unescape(pointer), "/") {
		n = s.child(n, pointerUnescaper.Replace(step))
	}
	return n
}

// A part is the same place in both root files.
type part struct {
	before, after node
	users         []*part
	doubtful      bool // it, or something that it refers to, may have changed
}

type scan struct {
	base, head *source
	parts      map[[2]node]*part
	targets    map[string]*part
	queue      []*part
	left       int // bytes that may still be read: targets can lie inside each other
}

func (s *scan) part(before, after node) *part {
	key := [2]node{before, after}
	if s.parts[key] == nil {
		s.parts[key] = &part{before: before, after: after}
		s.queue = append(s.queue, s.parts[key])
	}
	return s.parts[key]
}

// target returns the part that a plain reference points at, or nil.
func (s *scan) target(ref string) *part {
	target, known := s.targets[ref]
	if !known {
		before, after := s.base.plainTarget(ref), s.head.plainTarget(ref)
		// A reference to a reference may be a loop, which only building finds.
		if before.exists() && after.exists() && !s.head.child(after, "$ref").exists() {
			target = s.part(before, after)
		}
		s.targets[ref] = target
	}
	return target
}

func (s *scan) run() {
	var doubtful []*part
	for i := 0; i < len(s.queue) && s.left >= 0; i++ {
		if p := s.queue[i]; !s.understands(p) {
			p.doubtful = true
			doubtful = append(doubtful, p)
		}
	}
	for i := 0; i < len(doubtful); i++ {
		for _, user := range doubtful[i].users {
			if !user.doubtful {
				user.doubtful = true
				doubtful = append(doubtful, user)
			}
		}
	}
}

// understands reports whether a part's own text is unchanged and all its
// references are plain, and queues what they point at.
func (s *scan) understands(p *part) bool {
	s.left -= len(p.after.raw())
	if p.before.raw() != p.after.raw() {
		return false
	}
	if !p.after.exists() {
		return true
	}
	f := p.after.file
	if f != s.head.root.at.file || p.before.file != s.base.root.at.file {
		return false
	}
	for i := p.after.index; i < p.after.token().next; i++ {
		n := node{f, i}
		switch key := n.keyword(); {
		case key == "discriminator", key == "$dynamicRef":
			return false
		case key == "$ref" && int(i)+1 < len(f.tokens) && node{f, i + 1}.isString():
			target := s.target(node{f, i + 1}.text())
			if target == nil {
				return false
			}
			target.users = append(target.users, p)
		case int(i)+1 < len(f.tokens) && node{f, i + 1}.isArray() && n.isString() && strings.Contains(n.text(), "#/"):
			return false // a security requirement that names its scheme by reference
		}
	}
	return true
}
