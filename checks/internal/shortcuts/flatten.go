package shortcuts

import (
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

// flattenScript reads JSON, with or without comments, and the object literals of JavaScript.
func flattenScript(root, text string) ([]setting, error) {
	s := lex(text, javascript.syntax)
	var settings []setting
	outer, key := []string{root}, root
	for i, t := range s.tokens {
		name := unquote(text[t.from:t.to])
		switch {
		case s.mate(i) > i:
			outer = append(outer, key)
		case s.mate(i) < i:
			key, outer = outer[len(outer)-1], outer[:max(1, len(outer)-1)]
		case s.oneOf(i, ",", ";"):
			key = outer[len(outer)-1]
		case t.kind == symbol:
		case s.oneOf(i+1, ":", "=") && s.token(i+2) != ">", name == "globalIgnores":
			key = child(outer[len(outer)-1], name)
		case s.span(i-1, i) == ".configs":
			// ESLint's presets are counted and not named, so that a stricter one may take another's place.
			settings = append(settings, setting{child(root, "extends"), "a preset", t.line})
		case t.kind == literal:
			settings = append(settings, setting{key, strings.ReplaceAll(text[t.from+1:max(t.from+1, t.to-1)], `\"`, `"`), t.line})
		case s.token(i-1) != "." && (isNumber(name) || s.oneOf(i, "true", "false", "null")):
			settings = append(settings, setting{key, s.number(i), t.line})
		}
	}
	return settings, nil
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
			settings = append(settings, setting{key, value, t.line})
			if s.oneOf(i-2, "named", "getByName") || s.span(i-3, i-2) == "Test>" {
				key = child(key, value)
			}
		case code == "true" || code == "false" || isNumber(code) && s.token(i-1) != ".":
			settings = append(settings, setting{key, s.number(i), t.line})
		case code == "useJUnitPlatform":
			settings = append(settings, setting{child(root, "framework"), code, t.line})
			key = child(key, code)
		case t.kind == word && code != "set":
			key = child(key, code)
		}
	}
	return settings, nil
}

func flattenYAML(root, text string) ([]setting, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	var settings []setting
	var walk func(key string, node *yaml.Node)
	walk = func(key string, node *yaml.Node) {
		switch node.Kind {
		case yaml.ScalarNode:
			line := node.Line
			if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
				line++
			}
			settings = append(settings, setting{key, node.Value, line})
		case yaml.AliasNode:
			// Expanding aliases has no bound, so the name stands for the value.
			settings = append(settings, setting{key, "*" + node.Value, node.Line})
		case yaml.MappingNode:
			for i := 0; i+1 < len(node.Content); i += 2 {
				walk(child(key, node.Content[i].Value), node.Content[i+1])
			}
		default:
			for _, item := range node.Content {
				walk(key, item)
			}
		}
	}
	walk(root, &document)
	return settings, nil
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
	extend := func(key string, node *unstable.Node) string {
		for parts := node.Key(); parts.Next(); {
			locate(parts.Node())
			key = child(key, string(parts.Node().Data))
		}
		return key
	}
	var walk func(key string, node *unstable.Node)
	walk = func(key string, node *unstable.Node) {
		switch node.Kind {
		case unstable.KeyValue:
			walk(extend(key, node), node.Value())
		case unstable.Array, unstable.InlineTable:
			for items := node.Children(); items.Next(); {
				walk(key, items.Node())
			}
		default:
			locate(node)
			settings = append(settings, setting{key, string(node.Data), line})
		}
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for table := root; parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			walk(table, node)
		} else {
			table = extend(root, node)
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
		if strings.HasSuffix(key, " commands") {
			items = []string{value}
		}
		for _, item := range items {
			settings = append(settings, setting{key, item, i + 1})
		}
	}
	return settings, nil
}

// flattenLines reads a list with one item on each line, such as an ignore file.
func flattenLines(root, text string) ([]setting, error) {
	var settings []setting
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			settings = append(settings, setting{root, line, i + 1})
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
			key = child(key, token.Name.Local)
			keys = append(keys, key)
			for _, attribute := range token.Attr {
				settings = append(settings, setting{child(key, attribute.Name.Local), attribute.Value, line})
			}
		case xml.EndElement:
			keys = keys[:max(1, len(keys)-1)]
		case xml.CharData:
			value := strings.TrimSpace(string(token))
			if value != "" {
				settings = append(settings, setting{key, value, line})
			}
			// What a Maven plugin's settings mean depends on which plugin it is.
			if value != "" && len(keys) > 1 && strings.HasSuffix(key, " plugin artifactid") {
				keys[len(keys)-2] = child(keys[len(keys)-2], value)
			}
		}
	}
}
