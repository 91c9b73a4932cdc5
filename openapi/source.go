package openapi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A source reads the files of one description, each once and only when the
// wire depends on it.
type source struct {
	*budget
	tree    fs.FS
	root    object
	swagger bool    // the root is Swagger 2.0
	twin    *source // the other side, whose files need not be parsed again

	files         map[string]*file
	texts         map[string]string
	order         []string // the files in the order they were read, the root first
	bytes, values int

	targets map[reference]node
	indexed map[node]object
	names   map[*file]schemaNames
}

// open reads the root file and checks that it is a description.
func open(ctx context.Context, d Description, twin *source) (*source, error) {
	name := path.Clean(d.Path)
	if d.FS == nil || !fs.ValidPath(name) {
		return nil, fmt.Errorf("%s: not a path inside the repository", d.Path)
	}
	s := &source{
		budget: readingBudget(ctx, name), tree: d.FS, twin: twin,
		files: map[string]*file{}, texts: map[string]string{},
		targets: map[reference]node{}, indexed: map[node]object{}, names: map[*file]schemaNames{},
	}
	f, err := s.file(name)
	if err != nil {
		return nil, err
	}
	s.root = object{f.root(), s.object(f.root()).entries}
	switch swagger, openapi := s.root.get("swagger"), s.root.get("openapi"); {
	case openapi.isSet() && swagger.isSet():
		s.fail(swagger.errorf("the description has both a swagger and an openapi version; remove one"))
	case openapi.isSet():
		s.fail(checkVersion(openapi, "3"))
	case swagger.isSet():
		s.swagger = true
		s.fail(checkVersion(swagger, "2"))
	default:
		s.fail(fmt.Errorf("%s: not an API description: it has no openapi or swagger version", name))
	}
	if s.err != nil {
		return nil, s.err
	}
	return s, nil
}

func checkVersion(version node, want string) error {
	if major, _, _ := strings.Cut(version.text(), "."); major != want {
		return version.errorf("version %q is not read; use Swagger 2.0 or OpenAPI 3", clip(version.text()))
	}
	return nil
}

func (s *source) file(name string) (*file, error) {
	if f := s.files[name]; f != nil {
		return f, nil
	}
	text, err := s.text(name)
	if err != nil {
		return nil, err
	}
	var f *file
	if s.twin != nil && s.twin.files[name] != nil && s.twin.texts[name] == text {
		f = s.twin.files[name]
	} else if f, err = parse(s.ctx, name, text); err != nil {
		return nil, err
	}
	// What aliases add counts too, or many small files could each add the most.
	s.bytes += max(0, len(f.text)-2*len(text))
	s.values += len(f.tokens)
	if s.values > maxValues {
		return nil, tooManyValues(name)
	}
	s.files[name] = f
	return f, nil
}

func (s *source) text(name string) (string, error) {
	if text, ok := s.texts[name]; ok {
		return text, nil
	}
	if len(s.texts) >= maxFiles {
		return "", fmt.Errorf("%s: the description has more than the limit of %d files; bundle it", name, maxFiles)
	}
	// Where a size can be had without opening the file, a huge one is never read.
	if tree, ok := s.tree.(fs.StatFS); ok {
		if info, err := tree.Stat(name); err == nil && info.Size() > maxBytes {
			return "", tooLarge(name)
		}
	}
	data, err := fs.ReadFile(s.tree, name)
	if err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if s.bytes += len(data); s.bytes > maxBytes {
		return "", tooLarge(name)
	}
	s.texts[name], s.order = decode(data), append(s.order, name)
	return s.texts[name], nil
}

// plain reads an object as it is written.
func (s *source) plain(n node) object {
	if s.err != nil {
		return object{at: n}
	}
	steps := 1
	if n.isObject() {
		for key := n.index + 1; key < n.token().next; key = n.file.tokens[key+1].next {
			steps += 1 + len(node{n.file, key}.raw())/bytesPerStep
		}
	}
	if !s.spend(steps) {
		return object{at: n}
	}
	return n.object()
}

// object reads an object through its $ref. Tools disagree on keys beside a
// $ref, so they count as well, and one that the target has too is kept apart.
func (s *source) object(n node) object {
	o := s.plain(n)
	for depth := 0; o.get("$ref").isString(); depth++ {
		if depth == maxDepth {
			s.fail(endlessReference(o.get("$ref")))
			return object{at: n}
		}
		target := s.plain(s.follow(o.get("$ref")))
		var beside []entry
		for _, e := range o.without("$ref").entries {
			if shadowed := target.get(e.key); shadowed.exists() {
				if isProse(e.key) || s.literal(shadowed) == s.literal(e.value) {
					continue
				}
				e.key += " beside $ref"
			}
			beside = append(beside, e)
		}
		s.spend(len(beside))
		o = newObject(target.at, append(target.entries, beside...))
	}
	return o
}

// list reads an array, which may be behind a $ref.
func (s *source) list(n node) []node {
	if n.isObject() {
		n = s.object(n).at
	}
	if !n.isArray() || s.err != nil {
		return nil
	}
	items := slices.Collect(n.children())
	if !s.spend(len(items)) {
		return nil
	}
	return items
}

// oneOrMore reads an array, or a value that was written in place of an array of one.
func (s *source) oneOrMore(n node) []node {
	if n.isObject() {
		n = s.object(n).at
	}
	if n.isSet() && !n.isArray() {
		return []node{n}
	}
	items := s.list(n)
	if !s.spend(stepsPerField * len(items)) {
		return nil
	}
	return items
}

// literal is [node.literal] at its cost.
func (s *source) literal(n node) string {
	if !n.exists() || !s.spend(int(n.token().next-n.index)+len(n.raw())/bytesPerStep) {
		return ""
	}
	return n.literal()
}

// word is [node.text] at its cost.
func (s *source) word(n node) string {
	if !s.spend(len(n.raw()) / bytesPerStep) {
		return ""
	}
	return n.text()
}
