package shortcuts

import "exitcheck/change"

// A Repository gives [Scan] the files that a change leaves alone, such as a script
// that a changed Makefile calls. It is asked only when commands or lists of paths change.
type Repository interface {
	// Files returns every file after the change, by its path.
	Files() map[string]change.Entry
	// Read returns the content of each entry, or nil for one that is too large.
	Read(entries []change.Entry) [][]byte
}
