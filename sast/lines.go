package sast

import (
	"bytes"
	"sort"
)

// lines finds a file's lines by number. It marks one line in each kilobyte,
// since a mark for every line could take many times the size of the file.
type lines struct {
	text  []byte
	marks []lineMark
}

type lineMark struct{ number, offset int }

func newLines(text []byte) lines {
	const spacing = 1 << 10
	l := lines{text: bytes.TrimPrefix(text, []byte("\uFEFF"))}
	at := lineMark{number: 1}
	for line := range bytes.Lines(l.text) {
		if len(l.marks) == 0 || at.offset-l.marks[len(l.marks)-1].offset >= spacing {
			l.marks = append(l.marks, at)
		}
		at = lineMark{at.number + 1, at.offset + len(line)}
	}
	return l
}

// maxCompared bounds the work for each finding in a minified file.
const maxCompared = 1000

// start returns the start of a line, or nil if there is no such line.
func (l lines) start(number int) []byte {
	next := sort.Search(len(l.marks), func(i int) bool { return l.marks[i].number > number })
	if next == 0 {
		return nil
	}
	rest := l.text[l.marks[next-1].offset:]
	for at := l.marks[next-1].number; at < number && len(rest) > 0; at++ {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for line := range bytes.Lines(rest[:min(len(rest), maxCompared)]) {
		return line
	}
	return nil
}
