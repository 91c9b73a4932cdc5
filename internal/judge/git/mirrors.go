package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// stallTime is how long a transfer may stand still. One that moves has no limit.
const stallTime = time.Minute

// clonePatience is for how long of a first clone other callers wait for it.
const clonePatience = 15 * time.Second

// Mirrors is a cache of blobless copies of remote repositories, in a folder that
// belongs to one process and may be deleted at any time.
type Mirrors struct {
	dir      string
	budget   int64
	stall    time.Duration
	patience time.Duration
	heavy    chan struct{} // one for each heavy use

	mu     sync.Mutex
	stores map[int64]*usage
}

// A usage says whether a store may be evicted, and how soon.
type usage struct {
	store    *store
	users    int
	lastUsed time.Time
}

const storeSuffix = ".mirror"

// NewMirrors takes over the cache in dir, or starts one. While it holds more than
// budget bytes (0 for no limit), it evicts idle mirrors, least recently used first.
func NewMirrors(dir string, budget int64) (*Mirrors, error) {
	if err := CheckVersion(context.Background()); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	m := &Mirrors{dir: dir, budget: budget, stall: stallTime, patience: clonePatience, heavy: make(chan struct{}, maxHeavy), stores: map[int64]*usage{}}
	if err := errors.Join(os.RemoveAll(m.workDir()), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("preparing the folder of mirrors: %w", diskError(err))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		digits, isStore := strings.CutSuffix(entry.Name(), storeSuffix)
		id, nameErr := strconv.ParseInt(digits, 10, 64)
		if info, err := entry.Info(); isStore && nameErr == nil && err == nil {
			m.stores[id] = &usage{store: loadStore(filepath.Join(dir, entry.Name())), lastUsed: info.ModTime()}
		}
	}
	m.keepBudget()
	return m, nil
}

// workDir holds all that is unfinished, so that a crash leaves litter nowhere else.
func (m *Mirrors) workDir() string { return filepath.Join(m.dir, "unfinished") }

func (m *Mirrors) newWorkspace(s *store) workspace {
	return workspace{dir: filepath.Join(m.workDir(), rand.Text()), borrowed: s.dir, format: formatSHA1, inMirror: true}
}

// Open returns the mirror of a repository, without calling the remote. The
// mirror is not evicted until the caller closes it.
func (m *Mirrors) Open(ctx context.Context, repositoryID int64, remote Remote) (*Mirror, error) {
	if err := errors.Join(ctx.Err(), remote.check()); err != nil {
		return nil, err
	}
	m.mu.Lock()
	use := m.stores[repositoryID]
	if use == nil {
		use = &usage{store: loadStore(filepath.Join(m.dir, strconv.FormatInt(repositoryID, 10)+storeSuffix))}
		m.stores[repositoryID] = use
	}
	use.users++
	m.mu.Unlock()

	mirror := &Mirror{mirrors: m, store: use.store, remote: remote, commits: map[string]bool{}, merges: map[[2]string]bool{}}
	mirror.Repo = Repo{workspace: m.newWorkspace(use.store), maxPaths: mostPaths, source: mirror, admit: mirror.admitBytes}
	mirror.keptLinks = linkCache(filepath.Join(use.store.dir, "links"))
	mirror.release = sync.OnceFunc(func() { m.release(use) })
	if err := mirror.attempt(ctx, mirror.create); err != nil {
		mirror.Close()
		return nil, err
	}
	return mirror, nil
}

func (m *Mirrors) release(use *usage) {
	now := time.Now()
	_ = os.Chtimes(use.store.dir, now, now) // only for the order of eviction after a restart
	m.mu.Lock()
	use.users--
	use.lastUsed = now
	m.mu.Unlock()
	m.keepBudget()
}

func (m *Mirrors) keepBudget() {
	if m.budget > 0 {
		m.evict(func(total int64) bool { return total > m.budget })
	}
}

// MakeRoom evicts half of the cache, as far as it is idle, and reports whether that freed anything.
func (m *Mirrors) MakeRoom() bool {
	var before int64
	return m.evict(func(total int64) bool {
		before = max(before, total)
		return total > before/2
	})
}

// evict empties idle stores while their total size is too much.
func (m *Mirrors) evict(tooMuch func(total int64) bool) (freed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var total int64
	for _, use := range m.stores {
		total += use.store.size.Load()
	}
	if !tooMuch(total) {
		return false
	}
	oldestFirst := slices.SortedFunc(maps.Values(m.stores), func(a, b *usage) int { return a.lastUsed.Compare(b.lastUsed) })
	for _, use := range oldestFirst {
		if size := use.store.size.Load(); use.users == 0 && size > 0 && tooMuch(total) {
			use.store.discard(use.store.view())
			os.RemoveAll(use.store.dir)
			total, freed = total-size, true
		}
	}
	return freed
}
