package checks

import (
	"bytes"
	"slices"
	"strings"

	"exitcheck/formats/coverage"
	"exitcheck/text"
)

// Limits on the source text that a run records.
const (
	maxDrawnLines  = 400
	maxDrawnOfFile = 150
	maxDrawnBytes  = 200 // of one line
)

// A SourceLine is an added line, for a page to show.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
	Run    *bool  `json:"run,omitempty"` // nil if the line does not count
}

// A drawing takes the text of added lines, until it has no more room.
type drawing struct {
	room    int
	scanner *text.Scanner
}

func newDrawing() *drawing { return &drawing{maxDrawnLines, text.NewScanner(maxSecretSearch)} }

// draw returns a file's added lines, and the number of those that it leaves out.
// If they do not all fit, it starts just above the first that is uncovered.
func (d *drawing) draw(f addedFile, states map[int]coverage.State) (drawn []SourceLine, undrawn int) {
	const context = 5
	room, content := min(d.room, maxDrawnOfFile), bytes.TrimPrefix(f.content, []byte("\uFEFF"))
	if hasLoneReturn(content) {
		content = bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	var added []line
	firstMiss, hunks := -1, f.hunks
	for l := range linesOf(content) {
		for len(hunks) > 0 && l.number >= hunks[0].New+hunks[0].Added {
			hunks = hunks[1:]
		}
		if len(hunks) > 0 && l.number >= hunks[0].New {
			if firstMiss < 0 && states[l.number] == coverage.Uncovered {
				firstMiss = len(added)
			}
			added = append(added, l)
		}
	}
	if room == 0 || bytes.IndexByte(content, 0) >= 0 { // no mask can read UTF-16
		return nil, len(added)
	}
	// The mask on facts sees one line at a time, and a private key spans many.
	secrets, searched := d.scanner.Find(f.path, string(content), nil)
	start := max(0, min(firstMiss-context, len(added)-room))
	for _, l := range added[start:min(len(added), start+room)] {
		shown := SourceLine{Number: l.number, Text: text.Cut(strings.TrimRight(string(l.text), " \t"), maxDrawnBytes)}
		overlaps := func(secret text.Secret) bool { return secret.Start < l.offset+len(l.text) && secret.End > l.offset }
		if !searched || slices.ContainsFunc(secrets, overlaps) {
			shown.Text = "…"
		}
		if state := states[l.number]; state != coverage.Unlisted {
			shown.Run = new(state == coverage.Covered)
		}
		drawn = append(drawn, shown)
	}
	d.room -= len(drawn)
	return drawn, len(added) - len(drawn)
}
