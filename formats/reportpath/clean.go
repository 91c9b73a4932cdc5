package reportpath

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"exitcheck/text"
)

// The limits of a path in a report.
const (
	MaxBytes   = 8192
	MaxFolders = 256
)

// Clean returns a path of any system with slashes, and in its shortest form. It refuses one that is empty or past a limit.
func Clean(written string) (string, error) {
	written = strings.ReplaceAll(strings.TrimSpace(written), `\`, "/")
	switch {
	case written == "":
		return "", errors.New("a source file has no path")
	case len(written) > MaxBytes:
		return "", fmt.Errorf("a path is longer than the limit of %d bytes", MaxBytes)
	case strings.Count(written, "/") > MaxFolders:
		return "", fmt.Errorf("the path %q is deeper than the limit of %d folders", text.Cut(written, 80), MaxFolders)
	}
	return path.Clean(strings.ToValidUTF8(written, "\uFFFD")), nil
}
