package text_test

import (
	"strings"
	"testing"

	"exitcheck/text"
)

func TestCut(t *testing.T) {
	for _, c := range []struct {
		in    string
		limit int
		want  string
	}{
		{"fits exactly", 12, "fits exactly"},
		{"the key is internal_0123456789", 25, "the key is …"},
		{"dial postgres://app:hunter2@db.example.com failed", 28, "dial postgres://…@db.…"},
		{strings.Repeat("a", 50), 10, "aaaaaaa…"},
		{strings.Repeat("é", 50), 10, "ééé…"},
	} {
		if got := text.Cut(c.in, c.limit); got != c.want || len(got) > c.limit {
			t.Errorf("Cut(%q, %d) = %q, want %q", c.in, c.limit, got, c.want)
		}
	}
}

func TestOutsideTextCannotEndItsQuotes(t *testing.T) {
	if got, want := text.List([]string{"a`b", "2", "3", "4", "5", "6", "7"}), "`a'b`, `2`, `3`, `4`, `5` and 2 more"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDecode(t *testing.T) {
	for _, file := range []string{"é\n", "\uFEFFé\n", "\xFF\xFE\xE9\x00\n\x00", "\xFE\xFF\x00\xE9\x00\n"} {
		if got := string(text.Decode([]byte(file))); got != "é\n" {
			t.Errorf("Decode(%q) = %q", file, got)
		}
	}
}
