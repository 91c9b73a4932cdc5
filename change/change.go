// Package change describes the difference between two git trees. It is the
// vocabulary shared by the code that runs git and the code that judges.
//
// A path is relative to the repository's root, separated by slashes, and may
// hold any bytes. [Quote] gives the form that is safe to store.
package change

import (
	"encoding/json"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	strictjson "github.com/go-json-experiment/json"
)

// A Mode is the kind of a tree entry, as git prints it.
type Mode string

// The modes that git knows.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = "160000"
	Folder     Mode = "040000"
)

// An Entry is what a tree holds at one path. The zero Entry is nothing there.
type Entry struct {
	Mode Mode   `json:"mode"`
	ID   string `json:"id"`
}

// Exists reports whether there is anything at the path.
func (e Entry) Exists() bool { return e.Mode != "" }

// IsFile reports whether the entry is an ordinary file, executable or not.
func (e Entry) IsFile() bool { return e.Mode == Regular || e.Mode == Executable }

// A File is one changed path. A rename is two of them: one removed, one added.
type File struct {
	Path          string
	Before, After Entry
}

// Added reports whether the path is new.
func (f File) Added() bool { return !f.Before.Exists() }

// Removed reports whether the path is gone.
func (f File) Removed() bool { return !f.After.Exists() }

type storedFile struct {
	Path   string `json:"path"`
	Before Entry  `json:"before,omitzero"`
	After  Entry  `json:"after,omitzero"`
}

// MarshalJSON writes the file with its path quoted.
func (f File) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedFile{Quote(f.Path), f.Before, f.After})
}

// UnmarshalJSON reverses MarshalJSON.
func (f *File) UnmarshalJSON(data []byte) error {
	var stored storedFile
	if err := strictjson.Unmarshal(data, &stored); err != nil {
		return err
	}
	*f = File{Unquote(stored.Path), stored.Before, stored.After}
	return nil
}

// An Edit is a changed file followed through a rename, with its changed lines.
// From is empty for a new file, and To for a removed one.
type Edit struct {
	From, To      string
	Before, After Entry
	Hunks         []Hunk // in order; none for a submodule or a binary file
	Binary        bool   // either side holds a NUL byte near its start, or is too large to compare
}

// A Hunk replaces Removed lines, from line Old, with Added lines, from line New.
// Lines count from 1. Where a count is 0, its line is the one after the gap, so
// the lines that follow a hunk are always Old+Removed and New+Added.
type Hunk struct {
	Old, Removed int
	New, Added   int
}

// NewLine returns where a line is after the edit, and whether it is still there.
func (e Edit) NewLine(old int) (line int, kept bool) {
	return follow(e.Hunks, old, func(h Hunk) Hunk { return h })
}

// OldLine returns where a line was before the edit, and whether it was there.
func (e Edit) OldLine(now int) (line int, kept bool) {
	return follow(e.Hunks, now, func(h Hunk) Hunk { return Hunk{h.New, h.Added, h.Old, h.Removed} })
}

// follow shifts a line by the hunks that end above it.
func follow(hunks []Hunk, line int, turn func(Hunk) Hunk) (int, bool) {
	above := sort.Search(len(hunks), func(i int) bool { h := turn(hunks[i]); return h.Old+h.Removed > line })
	kept := above == len(hunks) || turn(hunks[above]).Old > line
	if above > 0 {
		h := turn(hunks[above-1])
		line += h.New + h.Added - h.Old - h.Removed
	}
	return line, kept
}

// Quote returns a path as valid UTF-8. Nearly every path is returned as it is;
// one that is not UTF-8, or starts with a double quote, becomes a Go string literal.
func Quote(path string) string {
	if utf8.ValidString(path) && !strings.HasPrefix(path, `"`) {
		return path
	}
	return strconv.QuoteToASCII(path)
}

// Unquote reverses [Quote].
func Unquote(quoted string) string {
	if !strings.HasPrefix(quoted, `"`) {
		return quoted
	}
	if path, err := strconv.Unquote(quoted); err == nil {
		return path
	}
	return quoted
}
