package git

import (
	"bytes"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// maxTips is how many commits a store remembers, to tell the remote what it has.
const maxTips = 128

// A store is the lasting part of a mirror: a folder of packs and a list of them.
// Git only ever reads it. A pack is made elsewhere and moved in when it is whole,
// and there are no refs, so there is nothing to lock and nothing for a crash to
// leave half-made.
type store struct {
	dir        string
	size       atomic.Int64
	cloning    chan struct{} // held during a fetch into the empty store
	cloneBegan atomic.Pointer[time.Time]
	compacting sync.Mutex

	mu       sync.Mutex
	contents contents // replaced, never changed
}

type contents struct {
	Packs map[string]int64 `json:"packs"` // sizes by name, without extension
	Tips  []string         `json:"tips"`  // commits whose whole history is here, newest first
	epoch int              // rises when the store is emptied
}

// packFiles are the parts of a pack. Git sees it only once its index is there.
var packFiles = []string{".pack", ".promisor", ".idx"}

// loadStore reads a store's list, and deletes what is not on it.
func loadStore(dir string) *store {
	s := &store{dir: dir, cloning: make(chan struct{}, 1)}
	var listed contents
	data, err := os.ReadFile(s.listPath())
	if err != nil || json.Unmarshal(data, &listed) != nil || formatSHA1.check(listed.Tips) != nil {
		listed = contents{}
	}
	s.set(listed)
	return s
}

func (s *store) listPath() string { return filepath.Join(s.dir, "contents.json") }

func (s *store) packPath(name string) string { return filepath.Join(s.dir, "pack", name) }

func (s *store) view() contents {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.contents
}

// set makes c the store's contents and deletes all other packs. Where Windows
// keeps one that is open, the next call tries again.
func (s *store) set(c contents) {
	s.contents = c
	var size int64
	for _, packSize := range c.Packs {
		size += packSize
	}
	s.size.Store(size)
	if len(c.Packs) == 0 {
		// Whatever stands in their places, or the next clone could not be kept.
		os.RemoveAll(s.listPath())
		os.RemoveAll(s.packPath(""))
	}
	entries, _ := os.ReadDir(s.packPath(""))
	for _, entry := range entries {
		if _, listed := c.Packs[strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))]; !listed {
			os.RemoveAll(s.packPath(entry.Name()))
		}
	}
}

// discard empties the store, unless that was done since it was seen.
func (s *store) discard(seen contents) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.contents.epoch == seen.epoch {
		s.set(contents{epoch: seen.epoch + 1})
	}
}

var errDiscarded = errors.New("the mirror was emptied during a fetch")

// adopt moves the packs that git wrote in w into the store, in place of those
// that are replaced. They build on what was seen, so that must still be there.
func (s *store) adopt(w workspace, seen contents, tips, replaced []string) error {
	from := filepath.Join(w.dir, "objects", "pack")
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.contents.epoch != seen.epoch {
		return errDiscarded
	}
	next := contents{Packs: map[string]int64{}, Tips: newest(tips, s.contents.Tips), epoch: seen.epoch}
	maps.Copy(next.Packs, s.contents.Packs)
	for _, name := range replaced {
		delete(next.Packs, name)
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".idx"); ok {
			if next.Packs[name], err = s.movePack(from, name); err != nil {
				return diskError(err)
			}
		}
	}
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := writeFile(s.listPath(), data); err != nil {
		return err
	}
	s.set(next)
	return nil
}

func (s *store) movePack(from, name string) (size int64, err error) {
	if size, present := s.contents.Packs[name]; present {
		return size, nil // two fetches brought the same pack
	}
	// The mark tells git that the blobs which the pack lacks are absent by design.
	if err := errors.Join(os.MkdirAll(s.packPath(""), 0o700), os.WriteFile(filepath.Join(from, name+".promisor"), nil, 0o600)); err != nil {
		return 0, err
	}
	for _, extension := range packFiles {
		info, err := os.Stat(filepath.Join(from, name+extension))
		if err != nil {
			return 0, err
		}
		if err := os.Rename(filepath.Join(from, name+extension), s.packPath(name+extension)); err != nil {
			return 0, err
		}
		size += info.Size()
	}
	return size, nil
}

func newest(fetched, earlier []string) []string {
	tips := distinct(fetched)
	for _, tip := range earlier {
		if !slices.Contains(fetched, tip) {
			tips = append(tips, tip)
		}
	}
	return tips[:min(len(tips), maxTips)]
}

// checkPresent empties the store if any of its files is gone or has another size.
func (s *store) checkPresent() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, size := range s.contents.Packs {
		for _, extension := range packFiles {
			if info, err := os.Stat(s.packPath(name + extension)); err == nil {
				size -= info.Size()
			}
		}
		if size != 0 {
			s.set(contents{epoch: s.contents.epoch + 1})
			return
		}
	}
}

// checkSound empties the store if any of its files fails its checksum. Git's
// messages cannot tell damage from a wrong id, and a needless clone is costly.
func (s *store) checkSound() {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.checkPresent()
	seen := s.view()
	for name := range seen.Packs {
		if damaged(s.packPath(name+".pack")) || damaged(s.packPath(name+".idx")) {
			s.discard(seen)
			return
		}
	}
}

// damaged reports whether a file does not end in the checksum of all before it.
func damaged(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return true
	}
	digest := sha1.New()
	if _, err := io.CopyN(digest, file, info.Size()-sha1.Size); err != nil {
		return true
	}
	recorded, err := io.ReadAll(file)
	return err != nil || !bytes.Equal(recorded, digest.Sum(nil))
}
