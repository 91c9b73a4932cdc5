package shortcuts

import (
	"encoding/json"
	"strings"

	"exitcheck/formats/document"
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
			}
			if s.oneOf(s.within(i), "[", "(") {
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

// maxSettings bounds what the aliases of a file may expand to.
const maxSettings = 100_000

var (
	flattenYAML = flattenDocument(document.YAML)
	flattenTOML = flattenDocument(document.TOML)
	flattenXML  = flattenDocument(document.XML)
)

func flattenDocument(parse func([]byte) (*document.Node, error)) flattener {
	return func(root, text string) ([]setting, error) {
		top, err := parse([]byte(text))
		if err != nil {
			return nil, err
		}
		var settings []setting
		items := 0
		var walk func(here setting, node *document.Node)
		walk = func(here setting, node *document.Node) {
			switch {
			case len(settings) > maxSettings:
			case node.IsList():
				for _, item := range node.Items() {
					inner := here
					if node != top && item.IsTable() { // the top of YAML lists its documents
						items++
						inner.item = items
					}
					walk(inner, item)
				}
			case node.IsTable():
				for _, field := range node.Fields() {
					walk(here.in(field.Key), field)
				}
			case node.IsElement():
				settings = appendElement(settings, root, here.key, node)
			default:
				settings = append(settings, here.is(node.Text(), node.TextLine()))
			}
		}
		if walk(setting{key: root}, top); len(settings) > maxSettings {
			return nil, errTooMany
		}
		return settings, nil
	}
}

func appendElement(settings []setting, root, key string, element *document.Node) []setting {
	key = child(key, element.Key)
	for _, attribute := range element.Attributes() {
		settings = append(settings, setting{key: child(key, attribute.Key)}.is(attribute.Text(), element.Line))
	}
	items := []string{element.Text()}
	if root == "msbuild" {
		items = strings.Split(element.Text(), ";")
	}
	for _, item := range items {
		if item != "" {
			settings = append(settings, setting{key: key}.is(item, element.Line))
		}
	}
	// What a Maven plugin's settings mean depends on which plugin it is.
	if name := element.Get("artifactId").Text(); name != "" && element.Key == "plugin" {
		key = child(key, name)
	}
	for _, field := range element.Fields() {
		settings = appendElement(settings, root, key, field)
	}
	return settings
}

// flattenRC reads a file such as .eslintrc, which may be JSON or YAML.
func flattenRC(root, text string) ([]setting, error) {
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "/") {
		return flattenScript(root, text)
	}
	return flattenYAML(root, text)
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
