package git

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

// Git compresses and shares objects, so a push of a few kilobytes can stand for
// billions of paths or lines. Past one of these limits, the error is [ErrTooLarge].
const (
	mostPaths        = 2_000_000 // in one listing
	mostChangedPaths = 200_000   // in one comparison; each may become a finding
	mostHunks        = 2_000_000

	maxTreeBytes   = 32 << 20 // of one folder
	maxWalkedBytes = 1 << 30  // of all the folders of one comparison
	maxPatchBytes  = 1 << 30

	// What a command prints and is held whole, such as commits' messages. In a clone, that may be a whole history.
	maxMirrorOutput, maxCloneOutput = 64 << 20, 1 << 30

	// maxGitMemory is for each git that reads a mirror. Comparing lines can take 80 times their size.
	maxGitMemory = 1 << 30
)

// A pathLimit bounds the number of paths, and their total length with it.
type pathLimit int

func (limit pathLimit) check(paths, bytes int) error {
	const bytesPerPath = 160
	if paths > int(limit) || bytes > bytesPerPath*int(limit) {
		return fmt.Errorf("%w: more than %d paths, or %d bytes of them", ErrTooLarge, limit, bytesPerPath*limit)
	}
	return nil
}

func tooManyBytes(what string, limit int64) error {
	return fmt.Errorf("%w: %s takes more than %s; split the change", ErrTooLarge, what, humanize.IBytes(uint64(limit)))
}

// A boundedReader fails once it has given more than its limit, where io.LimitReader would end in silence.
type boundedReader struct {
	from        io.Reader
	what        string
	limit, read int64
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	if b.read += int64(n); b.read > b.limit {
		return 0, tooManyBytes(b.what, b.limit)
	}
	return n, err
}
