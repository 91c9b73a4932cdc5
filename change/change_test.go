package change_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"unicode/utf8"

	"exitcheck/change"
)

func TestQuoteLeavesOrdinaryPathsAlone(t *testing.T) {
	for path, want := range map[string]string{
		"src/é b.go": "src/é b.go",
		`a"b\n`:      `a"b\n`,
		"a\xffé":     `"a\xff\u00e9"`,
		`"a"`:        `"\"a\""`,
	} {
		if got := change.Quote(path); got != want {
			t.Errorf("Quote(%q) = %s, want %s", path, got, want)
		}
	}
}

func TestAnyPathSurvivesJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `\`, `\x`, "ff", "\xff", "\xc3", "\xa9", "\xed\xa0\x80", "\uFFFD", "\u2028", "\n", "/", "a", "<"}
	for range 5000 {
		file := change.File{After: change.Entry{Mode: change.Symlink, ID: "1"}}
		for range random.IntN(7) {
			file.Path += pieces[random.IntN(len(pieces))]
		}
		if quoted := change.Quote(file.Path); !utf8.ValidString(quoted) || change.Unquote(quoted) != file.Path {
			t.Fatalf("%q is quoted as %q", file.Path, quoted)
		}
		var back change.File
		data, err := json.Marshal(file)
		if err == nil {
			err = json.Unmarshal(data, &back)
		}
		if err != nil || back != file {
			t.Fatalf("%+v came back as %+v: %v", file, back, err)
		}
	}
}

func TestLinesAreFollowedThroughAnEdit(t *testing.T) {
	// Two lines are put before line 2, and lines 4 and 5 become one.
	edit := change.Edit{Hunks: []change.Hunk{{Old: 2, New: 2, Added: 2}, {Old: 4, Removed: 2, New: 6, Added: 1}}}
	for old, want := range map[int]int{1: 1, 2: 4, 3: 5, 4: 0, 5: 0, 6: 7} {
		now, kept := edit.NewLine(old)
		if back, was := edit.OldLine(now); kept != (want > 0) || kept && (now != want || back != old || !was) {
			t.Errorf("line %d: got %d, %v, and back %d, %v", old, now, kept, back, was)
		}
	}
	if _, was := edit.OldLine(3); was {
		t.Error("an added line was there before")
	}
}
