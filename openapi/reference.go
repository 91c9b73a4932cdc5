package openapi

import (
	"io/fs"
	"net/url"
	"path"
	"sort"
	"strconv"
	"strings"
)

// A reference is the text of a $ref and the schema or file that it is relative to.
type reference struct {
	scope node
	text  string
}

// follow returns what the value of a $ref points at. If that cannot be read,
// the source fails and the node is absent.
func (s *source) follow(ref node) node {
	key := reference{s.scope(ref), s.word(ref)}
	target, known := s.targets[key]
	if !known && s.err == nil {
		target = s.resolve(ref, key, 0)
		s.targets[key] = target
	}
	return target
}

func (s *source) resolve(ref node, r reference, depth int) node {
	if depth == maxDepth || !s.spend(1) {
		s.fail(endlessReference(ref))
		return node{}
	}
	address, fragment, _ := strings.Cut(r.text, "#")
	start := r.scope
	if named := s.schemaNames(ref.file).ids[address]; named.exists() {
		start = named
	} else if address != "" {
		f, err := s.referredFile(ref, address)
		if s.fail(err); err != nil {
			return node{}
		}
		start = f.root()
	}
	fragment = unescape(fragment)
	target := s.descend(start, fragment, depth)
	if !target.exists() && address == "" && start.index != 0 {
		// Most tools ignore $id, so descriptions point from inside one at the whole file.
		target = s.descend(ref.file.root(), fragment, depth)
	}
	if !target.exists() {
		s.fail(ref.errorf("$ref points at #%s, which %s does not have", clip(fragment), start.file.path))
	}
	return target
}

func (s *source) referredFile(ref node, address string) (*file, error) {
	const longestPath = 4096
	relative := strings.ReplaceAll(unescape(address), `\`, "/")
	name := path.Join(path.Dir(ref.file.path), relative)
	// The address is left out of the message because a URL may hold credentials.
	if first, _, _ := strings.Cut(relative, "/"); first == "" || strings.Contains(first, ":") || !fs.ValidPath(name) || len(name) > longestPath {
		return nil, ref.errorf("$ref leaves the repository; copy the file in and refer to it by a relative path")
	}
	f, err := s.file(name)
	if err != nil {
		// Not wrapped: fs.ErrNotExist is kept for the root file.
		return nil, ref.errorf("$ref cannot be followed: %v", err)
	}
	return f, nil
}

// descend follows a fragment from start. The node is absent if nothing is there.
func (s *source) descend(start node, fragment string, depth int) node {
	if fragment == "" || fragment == "/" {
		return start
	}
	if !strings.HasPrefix(fragment, "/") {
		return s.schemaNames(start.file).anchors[reference{start, fragment}]
	}
	n := start
	for step := range strings.SplitSeq(fragment[1:], "/") {
		step = pointerUnescaper.Replace(step)
		// Bundlers let a whole section, such as components, be a $ref.
		for !s.child(n, step).exists() && s.child(n, "$ref").isString() {
			ref := s.child(n, "$ref")
			depth++
			n = s.resolve(ref, reference{s.scope(ref), s.word(ref)}, depth)
		}
		n = s.child(n, step)
	}
	return n
}

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// child is one step of a JSON pointer.
func (s *source) child(n node, step string) node {
	o, known := s.indexed[n]
	if !known {
		o = n.object()
		if n.isArray() {
			var entries []entry
			for item := range n.children() {
				entries = append(entries, entry{strconv.Itoa(len(entries)), item})
			}
			o = newObject(n, entries)
		}
		s.indexed[n] = o
	}
	return o.get(step)
}

// unescape undoes percent-encoding, and leaves a stray percent sign alone.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// referredName is the name that a reference gives to its target: that of the
// component, or of the file.
func referredName(ref string) string {
	address, fragment, _ := strings.Cut(ref, "#")
	if fragment == "" {
		return strings.TrimSuffix(path.Base(address), path.Ext(address))
	}
	return pointerUnescaper.Replace(path.Base(unescape(fragment)))
}

func endlessReference(ref node) error {
	return ref.errorf("$ref leads to itself, or through more than the limit of %d references in a row", maxDepth)
}

// schemaNames are the names that a file's schemas give themselves.
type schemaNames struct {
	ids     map[string]node
	anchors map[reference]node
	scopes  []scopeStart
}

// A scopeStart says which schema or file references are relative to, from one token on.
type scopeStart struct {
	index uint32
	scope node
}

// scope is the nearest schema around n that has an $id, or else the file.
func (s *source) scope(n node) node {
	scopes := s.schemaNames(n.file).scopes
	after := sort.Search(len(scopes), func(i int) bool { return scopes[i].index > n.index })
	if after == 0 {
		return n.file.root()
	}
	return scopes[after-1].scope
}

func (s *source) schemaNames(f *file) schemaNames {
	names, known := s.names[f]
	if known {
		return names
	}
	for index := range f.tokens {
		if key := (node{f, uint32(index)}).keyword(); key == "$id" || key == "$anchor" || key == "$dynamicAnchor" {
			names = schemaNames{ids: map[string]node{}, anchors: map[reference]node{}}
			names.collect(f.root(), f.root())
			break
		}
	}
	s.names[f] = names
	return names
}

// shortText is the text of a string that could be a keyword, however it is escaped.
func (n node) shortText() string {
	const longest = len(`"$dynamicAnchor"`) * len(`\u0000`)
	if !n.isString() || len(n.raw()) > longest {
		return ""
	}
	return n.text()
}

// keyword is shortText for scans, which ask every token for "discriminator" or a keyword that starts with $.
func (n node) keyword() string {
	if raw := n.raw(); len(raw) < 2 || raw[1] != '$' && raw[1] != 'd' && raw[1] != '\\' {
		return ""
	}
	return n.shortText()
}

func (names *schemaNames) collect(n, scope node) {
	o := n.object()
	outer := scope
	if id := o.get("$id"); id.isString() && !strings.HasPrefix(id.text(), "#") && id.text() != "" {
		scope = n
		names.ids[strings.TrimSuffix(id.text(), "#")] = n
		names.scopes = append(names.scopes, scopeStart{n.index, n})
	}
	for _, keyword := range []string{"$anchor", "$dynamicAnchor", "$id"} {
		if anchor := o.get(keyword); anchor.isString() {
			names.anchors[reference{scope, strings.TrimPrefix(anchor.text(), "#")}] = n
		}
	}
	for child := range n.children() {
		names.collect(child, scope)
	}
	if scope != outer {
		names.scopes = append(names.scopes, scopeStart{n.token().next, outer})
	}
}
