package checks

import (
	"bytes"
	"context"
	"hash/maphash"
	"iter"
	"slices"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// A reading is both sides of a file, taken as text in one way.
type reading struct{ old, new []byte }

// readings returns the ways in which programs take a file for text. An editor goes by a byte order mark.
// A shell ignores the mark and drops NUL bytes, which also turns UTF-16 without a mark into plain text.
// A line that either of them sees must not get past a condition.
func (f edited) readings() []reading {
	asEditor := func(data []byte) []byte {
		if !bytes.HasPrefix(data, []byte{0xEF}) && !bytes.HasPrefix(data, []byte{0xFE}) && !bytes.HasPrefix(data, []byte{0xFF}) {
			return data // saves a copy
		}
		return text.Decode(data)
	}
	asShell := func(data []byte) []byte {
		if bytes.IndexByte(data, 0) >= 0 {
			data = bytes.ReplaceAll(data, []byte{0}, nil)
		}
		for _, mark := range []string{"\xEF\xBB\xBF", "\xFE\xFF", "\xFF\xFE"} {
			data = bytes.TrimPrefix(data, []byte(mark))
		}
		return data
	}
	first, second := reading{asEditor(f.old), asEditor(f.new)}, reading{asShell(f.old), asShell(f.new)}
	if bytes.Equal(first.new, second.new) && len(f.new) > 0 {
		return []reading{first}
	}
	return []reading{first, second}
}

// A line is a line's text, without its ending.
type line struct {
	text           []byte
	number, offset int
}

// linesOf ends a line at a lone carriage return too, as most languages do. It numbers lines as git does.
func linesOf(data []byte) iter.Seq[line] {
	return func(yield func(line) bool) {
		number, start := 0, 0
		for whole := range bytes.Lines(data) {
			offset := start
			number, start = number+1, start+len(whole)
			for part := range bytes.SplitSeq(bytes.TrimRight(whole, "\r\n"), []byte("\r")) {
				if !yield(line{part, number, offset}) {
					return
				}
				offset += len(part) + 1
			}
		}
	}
}

// added yields the lines that a file has more often than it had. So a line that moves, or gets another ending, is not added.
func (r reading) added() iter.Seq[line] {
	return func(yield func(line) bool) {
		seed, had := maphash.MakeSeed(), map[uint64]int32{}
		for l := range linesOf(r.old) {
			had[maphash.Bytes(seed, l.text)]++
		}
		for l := range linesOf(r.new) {
			if key := maphash.Bytes(seed, l.text); had[key] > 0 {
				had[key]--
			} else if !yield(l) {
				return
			}
		}
	}
}

func (r reading) removed() iter.Seq[line] { return reading{r.new, r.old}.added() }

func lineBreaks(data []byte) int {
	return max(bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r")))
}

func length[T any](items iter.Seq[T]) (n int) {
	for range items {
		n++
	}
	return n
}

// editedWithin returns the files within some paths, or all if there are none, whose contents changed.
// A file moved in from elsewhere is not paired with its source, so all its lines are new here.
func (r *reader) editedWithin(ctx context.Context, paths contract.Patterns) (_ []edited, err error) {
	var edits []change.Edit
	if len(paths) == 0 {
		edits, err = r.editsFrom(ctx, r.Base)
	} else {
		edits, err = r.Git.Edits(ctx, r.Base, r.Merged, paths.Guard)
	}
	files := r.contents(ctx, slices.DeleteFunc(slices.Clone(edits), func(e change.Edit) bool { return e.Before.ID == e.After.ID }))
	for i, f := range files {
		if max(lineBreaks(f.old), lineBreaks(f.new)) > maxLines {
			files[i] = edited{Edit: f.Edit, tooLarge: true}
		}
	}
	return files, err
}
