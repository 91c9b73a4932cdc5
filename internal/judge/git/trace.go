package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"exitcheck/text/lazy"
)

// A trace travels as a commit without parents that holds one file. Hosts and
// tools take such a ref more readily than one that names a blob, and the remote
// can hold the file back if it is too large.
const (
	traceRefs = "refs/exitcheck/traces/"
	traceFile = "trace.json"

	// maxTraceWrapping bounds the commit and the tree around the file.
	maxTraceWrapping = 64 << 10
)

// ErrBadTrace means that a trace's ref names something else than a trace.
var ErrBadTrace = errors.New("not a trace")

// Trace returns the trace that the remote now has for a head, or nil if it has
// none. Its errors include [ErrTooLarge], [ErrBadTrace] and [ErrAuth].
func (m *Mirror) Trace(ctx context.Context, head string, limit int64) (trace []byte, err error) {
	if err := m.format.check([]string{head}); err != nil {
		return nil, err
	}
	if _, known := m.untraced.LoadAndDelete(head); known {
		return nil, nil
	}
	if ids, ok := m.remote.peek(ctx, []string{traceRefs + head}); ok && len(ids) == 0 {
		return nil, nil
	}
	err = m.inQuarantine(func(w workspace) error {
		// The ref can name anything, so what it brings neither builds on the store nor enters it.
		w.borrowed = filepath.Join(w.dir, "unshared")
		if err := w.create(); err != nil {
			return err
		}
		cmd, err := m.fetchCommand(ctx, w, request{})
		if err != nil {
			return err
		}
		filter := fmt.Sprintf("blob:limit=%d", limit+1)
		cmd.args = []string{"fetch", "--progress", "--depth=1", "--filter=" + filter, "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "origin", traceRefs + head}
		cmd.settings = append(cmd.settings, setting{"remote.origin.partialCloneFilter", filter})
		if err := cmd.run(ctx); err != nil {
			if err = m.explain(err, request{}); errors.Is(err, ErrNoBranch) {
				return nil
			}
			return blameTrace(err)
		}
		return blameTrace(w.catalogue(ctx, func(c *catalogue) (err error) {
			trace, err = w.format.unwrapTrace(c, "FETCH_HEAD", limit)
			return err
		}))
	})
	if err != nil {
		return nil, fmt.Errorf("%s%.12s: %w", traceRefs, head, err)
	}
	return trace, nil
}

var malformedWords = lazy.Regexp(`bogus commit object|bad tree|bad parents|not a (tree|blob|commit)|malformed mode|too-short tree|empty filename`)

// blameTrace tells git's complaints about a malformed object from faults that may pass.
func blameTrace(err error) error {
	if malformedWords.MatchString(complaint(err)) {
		return fmt.Errorf("%w: %w", ErrBadTrace, err)
	}
	return err
}

func (f objectFormat) unwrapTrace(c *catalogue, commit string, limit int64) ([]byte, error) {
	bad := func(what string) error {
		return fmt.Errorf("%w: %s; run exitcheck trace push again", ErrBadTrace, what)
	}
	for _, step := range [][2]string{{commit, "commit"}, {commit + "^{tree}", "tree"}} {
		headers, err := c.headers(step[:1])
		if err != nil {
			return nil, err
		}
		if h := headers[0]; h.kind != step[1] || h.size > maxTraceWrapping {
			return nil, bad(fmt.Sprintf("found a %s object of %d bytes in place of a small %s", h.kind, h.size, step[1]))
		}
	}
	tree, err := c.object(commit + "^{tree}")
	if err != nil {
		return nil, err
	}
	entries, err := f.parseTree(tree)
	at := slices.IndexFunc(entries, func(e treeEntry) bool { return string(e.name) == traceFile && e.entry().IsFile() })
	if err != nil || at < 0 {
		return nil, bad("the commit holds no file " + traceFile)
	}
	blob := entries[at].entry().ID
	headers, err := c.headers([]string{blob})
	switch {
	case err != nil:
		return nil, err
	case headers[0].kind == kindMissing || headers[0].size > limit: // the filter held it back
		return nil, fmt.Errorf("%w: the trace is over the limit of %d bytes", ErrTooLarge, limit)
	case headers[0].kind != "blob":
		return nil, bad(traceFile + " is a " + headers[0].kind)
	}
	return c.object(blob)
}

func (c *catalogue) object(name string) (object []byte, err error) {
	err = c.contents([]string{name}, func(_ int, content []byte) error {
		object = content
		return nil
	})
	return object, err
}
