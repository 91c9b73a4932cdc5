package manifest

import "fmt"

// Limits on one file.
const (
	MaxSize = 32 << 20
	// MaxValues bounds the parsers' memory, which follows the number of values and not of bytes.
	MaxValues   = 1_000_000
	maxDepth    = 200 // of code within code
	maxPackages = 100_000
	maxSettings = 2000 // of each kind, since each may be held against every package
)

// ErrTooLarge is the refusal of a file past [MaxSize].
var ErrTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", MaxSize>>20)

// Values counts, without parsing, the places where a line, word or value can start.
func Values(text []byte) int {
	values, inWord := 0, false
	for _, b := range text {
		switch b {
		case '\n', '\r', '\v', '\f', '\x1c', '\x1d', '\x1e', '\x85':
			values, inWord = values+1, false
		case ',', '[', '{', '<', '(':
			values, inWord = values+1, true
		case ' ', '\t':
			if inWord {
				values++
			}
			inWord = false
		default:
			inWord = true
		}
	}
	return values
}

// Entries counts what is kept of a file.
func (f *File) Entries() int {
	return len(f.Packages) + len(f.Registries) + len(f.Includes) + len(f.Unread) + len(f.Safeguards)
}

func (f *File) checkLimits() error {
	switch {
	case len(f.Packages) > maxPackages || len(f.Unread) > maxPackages:
		return fmt.Errorf("the file mentions more than the limit of %d packages", maxPackages)
	case max(len(f.Registries), len(f.Members), len(f.Includes), len(f.Runs), len(f.Safeguards)) > maxSettings:
		return fmt.Errorf("the file has more than the limit of %d registries, members, includes or settings", maxSettings)
	}
	return nil
}
