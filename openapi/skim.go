package openapi

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// skimYAML gives what [decodeYAML] would, or gives up. It follows indentation and reads
// the lines that are plainly a key and a word, which are nearly all. Any other entry goes
// to the library by itself, so no tree of the whole file is built.
func skimYAML(ctx context.Context, text string) (json string, ok bool) {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isUnusual) {
		return "", false
	}
	s := skimmer{ctx: ctx, rest: text, jsonWriter: jsonWriter{line: 1, out: make([]byte, 0, len(text))}}
	if s.advance(); s.indent == 0 && s.content == "---" {
		s.advance()
	}
	if _, _, isEntry := cutKey(s.content); s.indent != 0 || !isEntry || !s.mapping(0) {
		return "", false
	}
	return string(s.out), true
}

// isUnusual finds what the library refuses, or takes for the end of a line.
func isUnusual(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF'
}

type skimmer struct {
	jsonWriter
	ctx context.Context

	// The line in hand, and the text after it. At the end the indent is negative.
	number, indent int
	content, rest  string
}

func cutLine(text string) (indent int, content, rest string) {
	line, rest, _ := strings.Cut(text, "\n")
	content = strings.TrimLeft(line, " ")
	return len(line) - len(content), content, rest
}

// advance moves to the next line that is neither blank nor a comment.
func (s *skimmer) advance() {
	for s.rest != "" {
		s.number++
		if s.indent, s.content, s.rest = cutLine(s.rest); s.content != "" && s.content[0] != '#' {
			return
		}
	}
	s.indent, s.content = -1, ""
}

// continuation returns the lines that belong to the one in hand, and whether any has text.
func (s *skimmer) continuation() (lines string, hasText bool) {
	rest := s.rest
	for rest != "" {
		indent, content, after := cutLine(rest)
		// The value of a key that is written with "?" is no deeper than it.
		if content != "" && (indent < s.indent || indent == s.indent && content[0] != ':') {
			break
		}
		rest, hasText = after, hasText || content != ""
	}
	return s.rest[:len(s.rest)-len(rest)], hasText
}

func isItem(content string) bool { return content == "-" || strings.HasPrefix(content, "- ") }

// plainly reads a scalar that has no escape, comment or punctuation to be understood.
func plainly(text string) (n yaml.Node, ok bool) {
	n = yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if text == "" {
		return n, false
	}
	first, last := text[0], text[len(text)-1]
	if first == '"' || first == '\'' {
		n.Tag, n.Value = "!!str", text[1:max(len(text)-1, 1)]
		return n, len(text) > 1 && last == first && strings.IndexByte(n.Value, first) < 0 && !strings.Contains(n.Value, `\`)
	}
	starts := first < utf8.RuneSelf && (unicode.IsLetter(rune(first)) || unicode.IsDigit(rune(first))) || first == '$' || first == '/'
	return n, starts && last != ' ' && last != ':' && !strings.Contains(text, ": ") && !strings.Contains(text, " #") && !strings.Contains(text, "\t")
}

// cutKey splits a line that plainly starts an entry of a mapping.
func cutKey(content string) (key, value string, ok bool) {
	const longest = 1000 // YAML looks no further than 1,024 characters for the colon
	written, value, ok := strings.Cut(content, ": ")
	if !ok {
		written, ok = strings.CutSuffix(content, ":")
	}
	n, isPlain := plainly(written)
	return n.Value, value, ok && isPlain && len(written) < longest
}

func (s *skimmer) mapping(depth int) bool {
	return s.block(depth, '{', '}', func() bool { return true }, func() bool {
		key, value, ok := cutKey(s.content)
		if !ok {
			return s.delegate(yaml.MappingNode, depth)
		}
		start := func() {
			s.moveTo(s.number)
			s.quote(key)
			s.out = append(s.out, ':')
		}
		if value != "" {
			return s.word(value, start) || s.delegate(yaml.MappingNode, depth)
		}
		next := *s
		next.advance()
		inner := s.mapping
		if isItem(next.content) && next.indent >= s.indent {
			inner = s.sequence
		} else if _, _, ok := cutKey(next.content); !ok || next.indent <= s.indent {
			return s.delegate(yaml.MappingNode, depth)
		}
		start()
		s.advance()
		return inner(depth + 1)
	})
}

func (s *skimmer) sequence(depth int) bool {
	return s.block(depth, '[', ']', func() bool { return isItem(s.content) }, func() bool {
		item := s.content[min(len("- "), len(s.content)):]
		if _, _, ok := cutKey(item); !ok {
			return s.word(item, func() { s.moveTo(s.number) }) || s.delegate(yaml.SequenceNode, depth)
		}
		s.moveTo(s.number)
		s.indent, s.content = s.indent+len("- "), item
		return s.mapping(depth + 1)
	})
}

// block writes the members that start at the indent in hand.
func (s *skimmer) block(depth int, opening, closing byte, more, member func() bool) bool {
	if depth >= maxDepth || s.ctx.Err() != nil {
		return false
	}
	s.out = append(s.out, opening)
	indent := s.indent
	for s.indent == indent && more() {
		if !member() {
			return false
		}
		s.out = append(s.out, ',')
	}
	s.end(closing)
	return s.indent <= indent
}

// word writes a plain value that ends with its line, after what start writes.
func (s *skimmer) word(text string, start func()) bool {
	n, ok := plainly(text)
	if _, continued := s.continuation(); !ok || continued {
		return false
	}
	start()
	s.scalar(&n)
	s.advance()
	return true
}

// delegate has the library read one member of a block. It fails on one that depends on
// the rest of the file, as an alias, a merge or a marker between documents does.
func (s *skimmer) delegate(kind yaml.Kind, depth int) bool {
	if slices.ContainsFunc([]string{"---", "...", "%", "\t", ":", "!", "&"}, func(mark string) bool { return strings.HasPrefix(s.content, mark) }) {
		return false
	}
	lines, _ := s.continuation()
	if s.rest == "" && strings.ContainsAny(s.content, "|>") {
		return false // the text of a block scalar may depend on whether the file ends in a line break
	}
	if mostYAMLValues(s.content)+mostYAMLValues(lines) > maxTreeValues {
		return false
	}
	decoder := yaml.NewDecoder(cancellable{s.ctx, strings.NewReader(strings.Repeat(" ", s.indent) + s.content + "\n" + lines)})
	var document yaml.Node
	if decoder.Decode(&document) != nil || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return false
	}
	n, write, nodes := document.Content[0], s.items, 1
	if kind == yaml.MappingNode {
		write, nodes = s.entries, 2
	}
	if n.Kind != kind || n.Style != 0 || len(n.Content) != nodes || n.Content[0].Tag == "!!merge" {
		return false
	}
	// The library places a value that is left out after "?" at whatever follows.
	absent := s.content[0] == '?' && n.Content[nodes-1].Tag == "!!null"
	s.above = s.number - 1
	if write(n, depth); absent || s.err != nil {
		return false
	}
	s.out = s.out[:len(s.out)-len(",")]
	s.number, s.rest = s.number+strings.Count(lines, "\n"), s.rest[len(lines):]
	s.advance()
	return true
}
