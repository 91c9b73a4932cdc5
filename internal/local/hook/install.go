package hook

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/text"
)

// How long an agent waits for the hook, in seconds. A stop reads the whole working tree.
const (
	callSeconds = 30
	stopSeconds = 120
)

// SettingsPath returns the file, from the repository's root and with slashes,
// that holds an agent's hooks. It is empty for an agent that is not known.
func SettingsPath(agent string) string { return adapters[agent].settings }

// Install adds the hook to an agent's settings, which may be empty. It only
// inserts text, so keys, their order, layout and comments stay as they are, and
// it leaves alone an event that already runs the hook. The result is UTF-8.
func Install(agent string, existing []byte) (merged []byte, err error) {
	a, err := adapterFor(agent)
	if err != nil {
		return nil, err
	}
	s := settings{text.Decode(existing)}
	if len(bytes.TrimSpace(s.bare())) == 0 {
		s.text = bytes.TrimSpace(s.text) // comments at most
		s.text = bytes.TrimLeft(append(s.text, "\n{}\n"...), "\n")
	}
	if err := s.install(agent, a); err != nil {
		return nil, fmt.Errorf("%s: %w; mend the file, or add the hook by hand", a.settings, err)
	}
	return s.text, nil
}

// settings are the text of a JSON file that may hold comments.
type settings struct{ text []byte }

func (s *settings) install(agent string, a adapter) error {
	var top map[string]jsontext.Value
	if err := json.Unmarshal(s.bare(), &top); err != nil || top == nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(s.text[:syntax.ByteOffset], []byte("\n")), syntax.Err)
		}
		return errors.New("the settings are not a JSON object")
	}
	var err error
	if a.versioned && top["version"] == nil {
		err = s.insert("", "version", "1")
	}
	if top["hooks"] == nil {
		err = errors.Join(err, s.insert("", "hooks", "{}"))
	}
	installed := regexp.MustCompile(`exitcheck(\.exe)?(\\"|')? +hook +` + agent + `\b|"hook",\s*"` + agent + `"`)
	for _, on := range a.events {
		if err != nil {
			break
		}
		entry := a.entry("exitcheck hook "+agent, on.moment)
		list := jsontext.Pointer("/hooks/" + on.name)
		if start, end := s.find(list); start == end {
			err = s.insert("/hooks", on.name, "["+entry+"]")
		} else if !installed.Match(s.bare()[start:end]) {
			err = s.insert(list, "", entry)
		}
	}
	return err
}

var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|(?s:/\*.*?\*/)`)

// bare returns the text with spaces in place of comments, so that offsets hold in both.
func (s *settings) bare() []byte {
	return stringOrComment.ReplaceAllFunc(s.text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return bytes.Repeat([]byte(" "), len(match))
	})
}

// find returns where a value starts and ends, or an empty range if it is absent.
func (s *settings) find(at jsontext.Pointer) (start, end int) {
	decoder := jsontext.NewDecoder(bytes.NewReader(s.bare()))
	for decoder.StackPointer() != at {
		if _, err := decoder.ReadToken(); err != nil {
			return 0, 0
		}
	}
	value, _ := decoder.ReadValue() // the whole text was found valid
	end = int(decoder.InputOffset())
	return end - len(value), end
}

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// insert adds a value at the end of an object, or of a list if it has no name.
func (s *settings) insert(into jsontext.Pointer, name, value string) error {
	bare := s.bare()
	start, end := s.find(into)
	switch {
	case name != "" && bare[start] != '{':
		return fmt.Errorf("%q is not an object", into.LastToken())
	case name == "" && bare[start] != '[':
		return fmt.Errorf("%q is not a list", into.LastToken())
	}
	unit := "  "
	if match := firstIndent.FindSubmatch(bare); match != nil {
		unit = string(match[1])
	}
	outer := strings.Repeat(unit, strings.Count(string(into), "/"))
	formatted := jsontext.Value(value)
	if err := formatted.Indent(jsontext.WithIndentPrefix(outer+unit), jsontext.WithIndent(unit)); err != nil {
		return err
	}
	if name != "" {
		name = `"` + name + `": `
	}
	added := "\n" + outer + unit + name + string(formatted) + "\n" + outer
	if bytes.Contains(s.text, []byte("\r\n")) {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}

	// The comma goes before any comment that follows the last value.
	afterValue, afterComments := len(bytes.TrimRight(bare[:end-1], " \t\r\n")), len(bytes.TrimRight(s.text[:end-1], " \t\r\n"))
	comma := ","
	if afterValue == start+1 {
		comma = ""
	}
	s.text = slices.Concat(s.text[:afterValue], []byte(comma), s.text[afterValue:afterComments], []byte(added), s.text[end-1:])
	return nil
}
