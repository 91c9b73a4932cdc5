package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A File is the text of a workflow. Its edits change no other byte, so comments, layout and line endings stay.
//
// An edit names its place by the keys and indexes that lead there, as in "jobs", "test", "steps", "2".
// It refuses a place that an anchor shares, and adds no line to a collection in flow style.
// After a refusal the file stays as it is, and Err says why.
type File struct {
	Text string
	Err  error
}

// Get returns the node that keys and indexes lead to, or nil.
func Get(node *yaml.Node, place ...string) *yaml.Node {
	if node == nil || len(place) == 0 {
		return node
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode && strconv.Itoa(i) == place[0]:
			return Get(child, place[1:]...)
		case node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == place[0]:
			return Get(child, place[1:]...)
		}
	}
	return nil
}

// Node returns what is at a place, or nil. Changing it does not change the file.
func (f *File) Node(place ...string) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(f.Text), &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return Get(document.Content[0], place...)
}

// edit gives change the node at a place and the file's lines, and keeps the lines that it returns.
func (f *File) edit(place []string, change func(node *yaml.Node, lines []string) ([]string, error)) {
	if f.Err != nil {
		return
	}
	root := f.Node()
	var err error
	for i := range place {
		if node := Get(root, place[:i+1]...); node == nil || node.Anchor != "" || node.Alias != nil {
			err = errors.New("is shared by an anchor, or is not there")
		}
	}
	if !utf8.ValidString(f.Text) {
		err = errors.New("is not in UTF-8")
	}
	if err == nil {
		body, _ := strings.CutPrefix(f.Text, "\uFEFF")
		var lines []string
		lines, err = change(Get(root, place...), slices.Collect(strings.Lines(body)))
		edited := File{Text: strings.TrimSuffix(f.Text, body) + strings.Join(lines, "")}
		if err == nil && edited.Node(place...) == nil {
			err = errLayout
		} else if err == nil {
			f.Text = edited.Text
		}
	}
	if err != nil {
		f.Err = fmt.Errorf("%s %w", strings.Join(place, "."), err)
	}
}

var errLayout = errors.New("is laid out in a way that cannot be edited")

// Splice inserts words in the text at a place, after its first "at" bytes.
func (f *File) Splice(at int, words string, place ...string) {
	before, want := f.Text, ""
	f.edit(place, func(node *yaml.Node, lines []string) ([]string, error) {
		want = node.Value[:at] + words + node.Value[at:]
		if node.Line > len(lines) {
			return nil, errLayout
		}
		source, offset := strings.Join(lines[node.Line-1:], ""), byteOf(lines[node.Line-1], node.Column)
		switch node.Style {
		case yaml.LiteralStyle, yaml.FoldedStyle:
			offset = len(lines[node.Line-1])
		case yaml.DoubleQuotedStyle:
			offset, words = offset+1, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(words)
		case yaml.SingleQuotedStyle:
			offset, words = offset+1, strings.ReplaceAll(words, "'", "''")
		}
		// The source has the value's letters in order, with other space and with escapes between them.
		for _, letter := range node.Value[:at] {
			if found := strings.IndexRune(source[offset:], letter); found >= 0 && !unicode.IsSpace(letter) {
				offset += found + utf8.RuneLen(letter)
				if letter == '\'' && node.Style == yaml.SingleQuotedStyle {
					offset++
				}
			}
		}
		offset = min(offset, len(source))
		return append(lines[:node.Line-1], source[:offset], words, source[offset:]), nil
	})
	if f.Err == nil && f.Node(place...).Value != want {
		f.Text, f.Err = before, fmt.Errorf("%s %w", strings.Join(place, "."), errLayout)
	}
}

func byteOf(line string, column int) int {
	runes := []rune(line)
	return len(string(runes[:min(column-1, len(runes))]))
}

// Append adds lines of YAML to the end of the mapping at a place.
func (f *File) Append(text string, place ...string) { f.Insert(-1, text, place...) }

// Insert adds lines of YAML to the list at a place, after its first n items. With n below 0, that is after all of them.
func (f *File) Insert(n int, text string, place ...string) {
	f.edit(place, func(node *yaml.Node, lines []string) ([]string, error) {
		if node.Style&yaml.FlowStyle != 0 || len(node.Content) == 0 || node.Line > len(lines) {
			return nil, errLayout
		}
		if n < 0 {
			n = len(node.Content)
		}
		at := node.Line - 1
		if node.Kind == yaml.MappingNode {
			n-- // to the last key
		}
		if n > 0 {
			at = endOf(lines, min(node.Content[n-1].Line, len(lines)), node)
		}
		return replaceLines(lines, at, at, node.Column-1, text), nil
	})
}

// Replace puts lines of YAML in the place of one entry of a mapping, key and value.
func (f *File) Replace(text string, place ...string) {
	last := len(place) - 1
	f.edit(place, func(value *yaml.Node, lines []string) ([]string, error) {
		parent := f.Node(place[:last]...)
		i := slices.IndexFunc(parent.Content, func(n *yaml.Node) bool { return n.Line == value.Line && n.Column == value.Column })
		if parent.Style&yaml.FlowStyle != 0 || i < 1 || value.Line > len(lines) {
			return nil, errLayout
		}
		key := parent.Content[i-1]
		if indentOf(lines[key.Line-1]) != key.Column-1 { // it shares its line with a dash
			return nil, errLayout
		}
		return replaceLines(lines, key.Line-1, endOf(lines, key.Line, parent), key.Column-1, text), nil
	})
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// endOf returns the number of the last line of a collection's entry, which starts on the line first.
func endOf(lines []string, first int, collection *yaml.Node) (last int) {
	last = first
	for i := first; i < len(lines); i++ {
		line, depth := strings.TrimSpace(lines[i]), indentOf(lines[i])-(collection.Column-1)
		isItem := line == "-" || strings.HasPrefix(line, "- ") // a list may stand right under its key
		switch {
		case line == "":
		case depth > 0 || depth == 0 && isItem && collection.Kind == yaml.MappingNode:
			last = i + 1
		case line[0] != '#':
			return last
		}
	}
	return last
}

func replaceLines(lines []string, from, to, indent int, text string) []string {
	ending := "\n"
	if strings.HasSuffix(lines[0], "\r\n") {
		ending = "\r\n"
	}
	if from > 0 && !strings.HasSuffix(lines[from-1], "\n") {
		lines[from-1] += ending
	}
	var added []string
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		if line != "" {
			line = strings.Repeat(" ", indent) + line
		}
		added = append(added, line+ending)
	}
	return slices.Replace(lines, from, to, added...)
}
