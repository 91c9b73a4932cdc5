package shortcuts

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v3"
)

// A setting is one value in a tool's settings. A list is one setting for each item.
type setting struct {
	key   string // the names that lead to it, in lower case with "_" for "-", each after a space
	value string
	line  int

	written string // the last name of the key, as the file has it
	item    int    // the same for all that one object or list within a list holds; 0 outside any
}

// A flattener reads one format of settings. Every key that it returns starts with root.
type flattener func(root, text string) ([]setting, error)

// maxKey is the most bytes of a key that are kept. No setting that matters lies deeper.
const maxKey = 300

var keySpelling = strings.NewReplacer("-", "_", " ", "_", "\n", "_")

func child(key, name string) string {
	if len(key) >= maxKey {
		return key
	}
	return key + " " + keySpelling.Replace(strings.ToLower(name[:min(len(name), maxKey/2)]))
}

// emptyList is the value of a list without items.
const emptyList = "[]"

// in returns the place of what a name holds, within the place of s.
func (s setting) in(name string) setting {
	s.key, s.written = child(s.key, name), name
	return s
}

func (s setting) is(value string, line int) setting {
	s.value, s.line = value, line
	return s
}

// flattenScript reads JSON, with or without comments, and the object literals of JavaScript.
func flattenScript(root, text string) ([]setting, error) {
	s := lex(text, javascript.syntax)
	var settings []setting
	here := setting{key: root}
	outer := []setting{here}
	for i, t := range s.tokens {
		name := text[t.from:t.to]
		if t.kind == literal {
			name = stringValue(name)
		}
		switch {
		case s.mate(i) > i:
			if len(outer) > maxDepth {
				return nil, errTooDeep
			} else if s.oneOf(s.within(i), "[", "(") {
				here.item = i
			} else if s.span(i-1, i+1) == ":[]" {
				settings = append(settings, here.is(emptyList, t.line))
			}
			outer = append(outer, here)
		case s.mate(i) < i:
			outer = outer[:max(1, len(outer)-1)]
			here = outer[len(outer)-1]
		case s.oneOf(i, ",", ";"):
			here = outer[len(outer)-1]
		case t.kind == symbol:
		case s.oneOf(i+1, ":", "=") && s.token(i+2) != ">", name == "globalIgnores":
			here = outer[len(outer)-1].in(name)
		case s.span(i-1, i) == ".configs":
			// ESLint's presets are counted and not named, so that a stricter one may take another's place.
			settings = append(settings, setting{key: child(root, "extends")}.is("a preset", t.line))
		case t.kind == literal:
			settings = append(settings, here.is(name, t.line))
		case s.token(i-1) != "." && (isNumber(name) || s.oneOf(i, "true", "false", "null")):
			settings = append(settings, here.is(s.number(i), t.line))
		}
	}
	return settings, nil
}

// stringValue returns what a literal of JavaScript or JSON holds.
func stringValue(literal string) (value string) {
	if !strings.Contains(literal, `\`) || json.Unmarshal([]byte(literal), &value) != nil {
		return strings.ReplaceAll(literal[1:max(1, len(literal)-1)], `\\`, `\`)
	}
	return value
}

// number returns token i with its fraction, if it has one.
func (s *source) number(i int) string {
	if s.token(i+1) == "." && isNumber(s.token(i+2)) {
		return s.span(i, i+2)
	}
	return s.token(i)
}

// flattenGradle takes the words that come before a value, in its statement and above its braces, for its key.
func flattenGradle(root, text string) ([]setting, error) {
	s := lex(text, java.syntax)
	var settings []setting
	outer, key := []string{root}, root
	for i, t := range s.tokens {
		if i > 0 && t.line > s.tokens[i-1].line && !s.oneOf(s.within(i), "(", "[") && s.token(i) != "{" {
			key = outer[len(outer)-1]
		}
		switch code := s.token(i); {
		case code == "{":
			outer = append(outer, key)
		case code == "}":
			outer = outer[:max(1, len(outer)-1)]
		case t.kind == literal:
			value := unquote(text[t.from:t.to])
			settings = append(settings, setting{key: key}.is(value, t.line))
			if s.oneOf(i-2, "named", "getByName") || s.span(i-3, i-2) == "Test>" {
				key = child(key, value)
			}
		case code == "true" || code == "false" || isNumber(code) && s.token(i-1) != ".":
			settings = append(settings, setting{key: key}.is(s.number(i), t.line))
		case code == "useJUnitPlatform":
			settings = append(settings, setting{key: child(root, "framework")}.is(code, t.line))
			key = child(key, code)
		case t.kind == word && code != "set":
			key = child(key, code)
		}
	}
	return settings, nil
}

// maxYAMLNodes bounds what aliases may expand to.
const maxYAMLNodes = 100_000

func flattenYAML(root, text string) ([]setting, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	var settings []setting
	var nodes int
	var fault error
	var walk func(here setting, node *yaml.Node, depth int)
	walk = func(here setting, node *yaml.Node, depth int) {
		switch nodes++; {
		case fault != nil:
		case nodes > maxYAMLNodes:
			fault = errTooMany
		case depth > maxDepth:
			fault = errTooDeep
		case node.Kind == yaml.ScalarNode:
			line := node.Line
			if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
				line++
			}
			settings = append(settings, here.is(node.Value, line))
		case node.Kind == yaml.AliasNode:
			walk(here, node.Alias, depth+1)
		case node.Kind == yaml.MappingNode:
			for i := 0; i+1 < len(node.Content) && fault == nil; i += 2 {
				if name := node.Content[i].Value; name == "<<" {
					walk(here, node.Content[i+1], depth+1)
				} else {
					walk(here.in(name), node.Content[i+1], depth+1)
				}
			}
		default:
			for _, item := range node.Content {
				inner := here
				if node.Kind == yaml.SequenceNode && cmp.Or(item.Alias, item).Kind == yaml.MappingNode {
					inner.item = nodes
				}
				walk(inner, item, depth+1)
			}
		}
	}
	walk(setting{key: root}, &document, 0)
	return settings, fault
}

// flattenRC reads a file such as .eslintrc, which may be JSON or YAML.
func flattenRC(root, text string) ([]setting, error) {
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "/") {
		return flattenScript(root, text)
	}
	return flattenYAML(root, text)
}

func flattenTOML(root, text string) ([]setting, error) {
	var lineEnds []int
	for i := range len(text) {
		if text[i] == '\n' {
			lineEnds = append(lineEnds, i)
		}
	}
	var settings []setting
	line := 1
	locate := func(node *unstable.Node) {
		if node.Raw.Length > 0 {
			line = sort.SearchInts(lineEnds, int(node.Raw.Offset)) + 1
		}
	}
	extend := func(here setting, node *unstable.Node) setting {
		for parts := node.Key(); parts.Next(); {
			locate(parts.Node())
			here = here.in(string(parts.Node().Data))
		}
		return here
	}
	var walk func(here setting, node *unstable.Node)
	walk = func(here setting, node *unstable.Node) {
		switch node.Kind {
		case unstable.KeyValue:
			walk(extend(here, node), node.Value())
		case unstable.Array, unstable.InlineTable:
			for items := node.Children(); items.Next(); {
				inner := here
				if kind := items.Node().Kind; kind == unstable.Array || kind == unstable.InlineTable {
					inner.item = len(settings) + 1
				}
				walk(inner, items.Node())
			}
		default:
			locate(node)
			settings = append(settings, here.is(string(node.Data), line))
		}
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for table := (setting{key: root}); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			walk(table, node)
		} else {
			table = extend(setting{key: root}, node)
		}
	}
	return settings, parser.Error()
}

// flattenINI reads INI and Java properties. Commas, spaces and lines part the items of a list.
func flattenINI(root, text string) ([]setting, error) {
	var settings []setting
	section, key, indent := root, root, 0
	for i, line := range strings.Split(text, "\n") {
		value, _, _ := strings.Cut(strings.TrimSpace(line), " #")
		depth := len(line) - len(strings.TrimLeft(line, " \t"))
		switch sign := strings.IndexAny(value, "=:"); {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case value[0] == '[' && depth == 0:
			section = root
			for _, name := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("[]:.", r) }) {
				section = child(section, name)
			}
			key = section
			continue
		case sign > 0 && (key == section || depth <= indent):
			key, value, indent = child(section, strings.TrimSpace(value[:sign])), value[sign+1:], depth
		}
		items := splitList(value)
		if strings.HasSuffix(key, " commands") || strings.HasSuffix(key, " addopts") {
			items = []string{value}
		}
		for _, item := range items {
			settings = append(settings, setting{key: key}.is(item, i+1))
		}
	}
	return settings, nil
}

// flattenLines reads a list with one item on each line, such as an ignore file.
func flattenLines(root, text string) ([]setting, error) {
	var settings []setting
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			settings = append(settings, setting{key: root}.is(line, i+1))
		}
	}
	return settings, nil
}

func flattenXML(root, text string) ([]setting, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var settings []setting
	keys := []string{root}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return settings, nil
		} else if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		key := keys[len(keys)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(keys) > maxDepth {
				return nil, errTooDeep
			}
			key = child(key, token.Name.Local)
			keys = append(keys, key)
			for _, attribute := range token.Attr {
				settings = append(settings, setting{key: child(key, attribute.Name.Local)}.is(attribute.Value, line))
			}
		case xml.EndElement:
			keys = keys[:max(1, len(keys)-1)]
		case xml.CharData:
			value := strings.TrimSpace(string(token))
			items := []string{value}
			if root == "msbuild" {
				items = strings.Split(value, ";")
			}
			for _, item := range items {
				if item != "" {
					settings = append(settings, setting{key: key}.is(item, line))
				}
			}
			// What a Maven plugin's settings mean depends on which plugin it is.
			if value != "" && len(keys) > 1 && strings.HasSuffix(key, " plugin artifactid") {
				keys[len(keys)-2] = child(keys[len(keys)-2], value)
			}
		}
	}
}
