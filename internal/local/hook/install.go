package hook

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/internal/judge/address"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// How long an agent waits for the hook, in seconds. A stop reads the whole working tree.
const (
	callSeconds = 30
	stopSeconds = 120
)

// SettingsPath returns the file, from the repository's root and with slashes,
// that holds an agent's hooks. It is empty for an agent that is not known.
func SettingsPath(agent string) string { return adapters[agent].settings }

// TrustStep says what each person must do before an agent runs a repository's hooks.
func TrustStep(agent string) string { return adapters[agent].trust }

var switchedOff = lazy.Regexp(`"disableAllHooks"\s*:\s*true|"hooksConfig"\s*:\s*\{[^}]*"enabled"\s*:\s*false`)

// SwitchedOff reports whether an agent's settings have it run no hook at all.
func SwitchedOff(text []byte) bool { return switchedOff.Match((&settings{text}).bare()) }

// Install adds the hook to an agent's settings, which may be empty. Keys, their
// order, layout and comments stay as they are, and so does a command for the hook
// that a person wrote. A server, if given, is where to get the binary. The result is UTF-8.
func Install(agent string, server address.Server, existing []byte) (merged []byte, err error) {
	a, err := adapterFor(agent)
	if err != nil {
		return nil, err
	}
	s := settings{text.Decode(existing)}
	if len(bytes.TrimSpace(s.bare())) == 0 {
		s.text = bytes.TrimSpace(s.text) // comments at most
		s.text = bytes.TrimLeft(append(s.text, "\n{}\n"...), "\n")
	}
	if err := s.install(agent, server, a); err != nil {
		return nil, fmt.Errorf("%s: %w; mend the file, or add the hook by hand", a.settings, err)
	}
	if server != "" {
		s.text = absentNotices.Compiled().ReplaceAllLiteral(s.text, []byte(absentNotice(server)))
	}
	return s.text, nil
}

// settings are the text of a JSON file that may hold comments.
type settings struct{ text []byte }

func (s *settings) install(agent string, server address.Server, a adapter) error {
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
		l := launchOf(agent, on, server)
		entry := a.entry(l, on.moment)
		list := jsontext.Pointer("/hooks/" + on.name)
		if start, end := s.find(list); start == end {
			err = s.insert("/hooks", on.name, "["+entry+"]")
		} else if !installed.Match(s.bare()[start:end]) {
			err = s.insert(list, "", entry)
		} else {
			err = s.upgrade(list, l.plain, entry)
		}
	}
	return err
}

// upgrade puts an entry's commands in the place of the plain ones that an earlier release wrote, which block all work without the binary.
func (s *settings) upgrade(list jsontext.Pointer, plain, entry string) error {
	const windows = "commandWindows"
	wanted := map[string]string{}
	for at, value := range (&settings{[]byte(entry)}).texts() {
		wanted[at.LastToken()] = value
	}
	found := maps.Collect(s.texts())
	for at, value := range found {
		if key := at.LastToken(); !list.Contains(at) || value != plain || !strings.Contains(wanted[key], plain+";") {
			continue
		}
		start, end := s.find(at)
		s.text = slices.Concat(s.text[:start], []byte(strconv.Quote(wanted[at.LastToken()])), s.text[end:])
		if _, has := found[at.Parent().AppendToken(windows)]; !has && wanted[windows] != "" {
			if err := s.insert(at.Parent(), windows, strconv.Quote(wanted[windows])); err != nil {
				return err
			}
		}
	}
	return nil
}

// texts yields every value that is a string, with its place.
func (s *settings) texts() iter.Seq2[jsontext.Pointer, string] {
	return func(yield func(jsontext.Pointer, string) bool) {
		decoder := jsontext.NewDecoder(bytes.NewReader(s.bare()))
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			within, count := decoder.StackIndex(decoder.StackDepth())
			if isName := within == '{' && count%2 == 1; token.Kind() == '"' && !isName && !yield(decoder.StackPointer(), token.String()) {
				return
			}
		}
	}
}

var stringOrComment = lazy.Regexp(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|(?s:/\*.*?\*/)`)

// bare returns the text with spaces in place of comments, so that offsets hold in both.
func (s *settings) bare() []byte {
	return stringOrComment.Compiled().ReplaceAllFunc(s.text, func(match []byte) []byte {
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
		// An item of a list has no name to stop at.
		if within, count := decoder.StackIndex(decoder.StackDepth()); within == '[' && decoder.PeekKind() != ']' {
			list := decoder.StackPointer()
			if count > 0 {
				list = list.Parent()
			}
			if list.AppendToken(strconv.FormatInt(count, 10)) == at {
				break
			}
		}
		if _, err := decoder.ReadToken(); err != nil {
			return 0, 0
		}
	}
	value, _ := decoder.ReadValue() // the whole text was found valid
	end = int(decoder.InputOffset())
	return end - len(value), end
}

var firstIndent = lazy.Regexp(`\n([ \t]+)"`)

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
