package checks

import (
	"context"

	"exitcheck/change"
)

// mergedFiles shows the merged tree to package shortcuts. The reader keeps any failure of git.
type mergedFiles struct {
	ctx context.Context
	r   *reader
}

func (m mergedFiles) Files() map[string]change.Entry {
	entries, err := m.r.Git.List(m.ctx, m.r.Merged, nil, true)
	m.r.fail(err)
	return entries
}

func (m mergedFiles) Read(entries []change.Entry) [][]byte {
	m.r.load(m.ctx, entries...)
	contents := make([][]byte, len(entries))
	for i, entry := range entries {
		contents[i] = m.r.blob(m.ctx, entry.ID)
	}
	return contents
}
