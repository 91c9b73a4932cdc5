package git

import (
	"context"
	"strings"
)

// Checkout returns the root of the working tree, or "" if Open was not given a folder of one.
func (l *Local) Checkout() string { return l.top }

// IsCutOff reports whether a commit that shows no parents has some that a shallow clone lacks.
func (l *Local) IsCutOff(ctx context.Context, commit Commit) (bool, error) {
	if !l.shallow || len(commit.Parents) > 0 {
		return false, nil
	}
	object, err := l.git("cat-file", "commit", commit.ID).output(ctx)
	headers, _, _ := strings.Cut(object, "\n\n")
	return strings.Contains(headers, "\nparent "), err
}
