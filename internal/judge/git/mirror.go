package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

// maxMends is how often one call mends its mirror and starts again.
const maxMends = 2

// A Mirror is one use of a remote repository's copy. It fetches the blobs that a
// call needs. If the copy is damaged or deleted, it gets back all that was fetched
// and merged through it, and the call goes on.
type Mirror struct {
	Repo
	mirrors *Mirrors
	store   *store
	remote  Remote
	release func()

	mu      sync.Mutex
	commits map[string]bool
	merges  map[[2]string]bool

	untraced sync.Map // commits that a fetch has just shown to have no trace

	admitting sync.Mutex
	admitted  int64
	heavy     bool
	light     bool // it may not become heavy
}

// Close removes the merges that were made, and lets the mirror be evicted.
func (m *Mirror) Close() {
	m.endSession()
	os.RemoveAll(m.dir) // what stays is removed at the next start
	m.leave()
	m.release()
}

// Fetch returns the tip that each branch has on the remote now, and makes the
// history of those tips and of the commits present. It calls the remote only if
// there is a branch to ask about or a commit is absent.
//
// Its errors include [ErrNoBranch], [ErrNoCommit], [ErrAuth], [ErrCloning] and [ErrDiskFull].
func (m *Mirror) Fetch(ctx context.Context, branches, commits []string) (map[string]string, error) {
	for _, branch := range branches {
		if !isRefName(branch) {
			return nil, fmt.Errorf("%w: %q is not a name that git allows", ErrNoBranch, branch)
		}
	}
	return attempt(ctx, &m.Repo, commits, func() (map[string]string, error) {
		tips, err := m.fetchHistory(ctx, distinct(branches), distinct(commits))
		if err != nil {
			return nil, err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, commit := range slices.AppendSeq(slices.Clone(commits), maps.Values(tips)) {
			m.commits[commit] = true
		}
		return tips, nil
	})
}

func (m *Mirror) fetchHistory(ctx context.Context, branches, commits []string) (map[string]string, error) {
	m.store.checkPresent()
	if len(m.store.view().Tips) == 0 {
		// One caller clones; the others wait and then need only what it left out.
		if err := m.awaitClone(ctx); err != nil {
			return nil, err
		}
		if len(m.store.view().Tips) == 0 {
			m.store.cloneBegan.Store(new(time.Now()))
			defer func() { m.store.cloneBegan.Store(nil); <-m.store.cloning }()
		} else {
			<-m.store.cloning
		}
	}
	absent, err := m.absentCommits(ctx, commits)
	if err != nil || len(branches)+len(absent) == 0 {
		return map[string]string{}, err
	}
	if len(absent) == 0 {
		if tips, ok := m.heldTips(ctx, branches, commits); ok {
			return tips, nil
		}
	}
	return m.download(ctx, request{branches: branches, commits: absent})
}

// awaitClone takes the right to clone. Once another's clone has gone on for long, nobody waits for it.
func (m *Mirror) awaitClone(ctx context.Context) error {
	wait := m.mirrors.patience
	if began := m.store.cloneBegan.Load(); began != nil {
		wait -= time.Since(*began)
	}
	select {
	case m.store.cloning <- struct{}{}:
		return nil
	case <-time.After(wait):
		return remoteError{ErrCloning}
	case <-ctx.Done():
		return fmt.Errorf("waiting for the first clone: %w", ctx.Err())
	}
}

func (m *Mirror) absentCommits(ctx context.Context, commits []string) (absent []string, err error) {
	if len(commits) == 0 {
		return nil, nil
	}
	err = m.catalogue(ctx, func(c *catalogue) error {
		headers, err := c.headers(commits)
		for i, h := range headers {
			if h.kind == kindMissing {
				absent = append(absent, commits[i])
			} else if h.kind != "commit" {
				return fmt.Errorf("%w: %s is a %s", ErrNoCommit, commits[i], h.kind)
			}
		}
		return err
	})
	return absent, err
}

// inQuarantine gives work a repository of its own to make packs in.
func (m *Mirror) inQuarantine(work func(workspace) error) error {
	w := m.mirrors.newWorkspace(m.store)
	defer os.RemoveAll(w.dir)
	if err := w.create(); err != nil {
		return err
	}
	return work(w)
}

func (m *Mirror) supply(ctx context.Context, blobs []string) error {
	for size := maxBlobsPerFetch; len(blobs) > 0; {
		size = min(size, len(blobs))
		switch _, err := m.download(ctx, request{blobs: blobs[:size]}); {
		case err == nil:
			blobs = blobs[size:]
		case size > fewBlobs && ctx.Err() == nil && !errors.Is(err, ErrTooLarge) && !errors.Is(err, ErrDiskFull):
			size = fewBlobs
		default:
			return err
		}
	}
	return nil
}

func (m *Mirror) merged(base, head string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.merges[[2]string{base, head}] = true
}

func (m *Mirror) attempt(ctx context.Context, work func() error) error {
	err := work()
	for range maxMends {
		if err == nil || ctx.Err() != nil || !mayBeDamage(err) {
			break
		}
		if errors.Is(err, ErrDiskFull) && !m.mirrors.MakeRoom() {
			break
		}
		m.endSession()
		m.store.checkSound()
		if err = m.restore(ctx); err == nil {
			err = work()
		}
	}
	return err
}

// mayBeDamage reports whether the cause of an error could be on this disk.
func mayBeDamage(err error) bool {
	if _, remote := errors.AsType[remoteError](err); remote {
		return false
	}
	return !errors.Is(err, ErrUnrelated) && !errors.Is(err, ErrTooLarge)
}

// restore brings back what the caller was promised.
func (m *Mirror) restore(ctx context.Context) error {
	m.mu.Lock()
	commits, merges := slices.Collect(maps.Keys(m.commits)), slices.Collect(maps.Keys(m.merges))
	m.mu.Unlock()
	if err := m.create(); err != nil {
		return err
	}
	// A commit that another use fetched may have been merged through this one.
	for _, pair := range merges {
		commits = append(commits, pair[:]...)
	}
	if len(commits) == 0 {
		return nil
	}
	if _, err := m.fetchHistory(ctx, nil, distinct(commits)); err != nil {
		return err
	}
	for _, pair := range merges {
		merge, err := m.mergeTree(ctx, pair[0], pair[1])
		if _, err = m.retryWithBlobs(ctx, pair[0], pair[1], merge, err); err != nil {
			return err
		}
	}
	return nil
}
