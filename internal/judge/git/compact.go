package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// maxPacks is how many packs a mirror collects before the small ones are joined.
const maxPacks = 24

// compact joins small packs, since each fetch adds one and git opens them all.
// Git's own repack rewrites the whole of a blobless repository.
func (m *Mirror) compact(ctx context.Context) error {
	if !m.store.compacting.TryLock() {
		return nil
	}
	defer m.store.compacting.Unlock()
	seen := m.store.view()
	if len(seen.Packs) <= maxPacks {
		return nil
	}
	small := smallPacks(seen.Packs)
	var ids bytes.Buffer
	for _, name := range small {
		if err := appendIndexed(&ids, m.store.packPath(name+".idx")); err != nil {
			return err
		}
	}
	return m.inQuarantine(func(w workspace) error {
		cmd := w.git("pack-objects", "--quiet", "--window=0", "--delta-base-offset", filepath.Join("objects", "pack", "pack"))
		cmd.stdin, cmd.tethered = &ids, true
		if err := cmd.run(ctx); err != nil {
			return err
		}
		return m.store.adopt(w, seen, nil, small)
	})
}

// smallPacks leaves out each pack that is twice the size of all smaller ones
// together, so that a byte is rewritten only a logarithmic number of times.
func smallPacks(sizes map[string]int64) []string {
	names := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	count, smaller := 0, int64(0)
	for i, name := range names {
		if i < maxPacks/2 || sizes[name] < 2*smaller {
			count = i + 1
		}
		smaller += sizes[name]
	}
	return names[:count]
}

// appendIndexed writes the ids in a pack's index, one on each line. In version 2
// they follow a table of 256 running totals.
func appendIndexed(ids *bytes.Buffer, path string) error {
	const signature, idsStart = "\xfftOc\x00\x00\x00\x02", 8 + 256*4
	index, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if len(index) < idsStart || !bytes.HasPrefix(index, []byte(signature)) {
		return fmt.Errorf("%s is not a pack index of version 2", path)
	}
	end := idsStart + sha1.Size*int64(binary.BigEndian.Uint32(index[idsStart-4:]))
	if end > int64(len(index)) {
		return fmt.Errorf("%s is cut short", path)
	}
	for id := range slices.Chunk(index[idsStart:end], sha1.Size) {
		fmt.Fprintf(ids, "%x\n", id)
	}
	return nil
}
