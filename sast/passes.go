package sast

import (
	"bytes"
	"slices"
	"unicode"

	"exitcheck/formats/reportpath"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// pairUntouched matches at one glance the files that have no edit and the same
// findings on both sides, which are nearly all. The next pass would match them too.
func (m *matcher) pairUntouched() {
	same := func(a, b *site) bool {
		return a.file.edit == nil && b.file.edit == nil && a.line == b.line && a.snippet == b.snippet &&
			a.Tool == b.Tool && a.Rule == b.Rule && a.Severity == b.Severity && a.Message == b.Message && a.Advisories == b.Advisories
	}
	for old, fresh := m.old, m.fresh; len(old) > 0 && len(fresh) > 0; {
		path := min(old[0].file.path, fresh[0].file.path)
		was, is := leading(old, path), leading(fresh, path)
		if slices.EqualFunc(was, is, same) {
			for i := range was {
				was[i].matched, is[i].matched = true, true
			}
		}
		old, fresh = old[len(was):], fresh[len(is):]
	}
	m.dropMatched()
}

// leading returns the sites at the start that have the path.
func leading(sites []*site, path string) []*site {
	if end := slices.IndexFunc(sites, func(s *site) bool { return s.file.path != path }); end >= 0 {
		return sites[:end]
	}
	return sites
}

// pairInPlace matches findings that stayed where they were.
func (m *matcher) pairInPlace() {
	m.pair(func(t *tree, s *site) (likeness, bool) {
		return likeness{file: s.file.headPath(), line: t.headLine(s), message: s.Message, code: s.snippet}, s.hunk == none
	})
	m.pair(func(_ *tree, s *site) (likeness, bool) {
		if !s.anchorless() && s.Advisories == "" {
			return likeness{}, false
		}
		return likeness{file: s.file.headPath(), message: m.gist(s.Message), advisories: s.Advisories, code: s.snippet}, true
	})
	// A finding that lists advisories stays the same one when some of them are fixed.
	m.pairIf(func(_ *tree, s *site) (likeness, bool) {
		return likeness{file: s.file.headPath()}, s.anchorless() && s.Advisories != ""
	}, func(old, fresh *site) bool { return old.Advisories != fresh.Advisories })
	// Code elsewhere can change what a tool says of a line.
	m.pairIf(func(t *tree, s *site) (likeness, bool) {
		return likeness{file: s.file.headPath(), line: t.headLine(s)}, s.hunk == none
	}, m.mayBeOne)
}

// mayBeOne guards the passes that go by place or count alone. Where the place
// says nothing, the message must agree, unless the finding has grown milder.
func (m *matcher) mayBeOne(old, fresh *site) bool {
	return !old.anchorless() || !fresh.anchorless() ||
		!fresh.Severity.AtLeast(old.Severity) || m.gist(old.Message) == m.gist(fresh.Message)
}

// smallHunk is how many lines a hunk may remove, and add, to count as one edited statement.
const smallHunk = 5

// pairChanged matches findings on lines that were edited or moved.
func (m *matcher) pairChanged() {
	inHunk := func(code func(*tree, *site) uint64) pass {
		return func(t *tree, s *site) (likeness, bool) {
			like := likeness{file: s.file.headPath(), line: int(s.hunk), code: code(t, s)}
			return like, s.hunk != none && like.code != 0
		}
	}
	m.pair(inHunk((*tree).lineCode))
	m.pair(inHunk(func(_ *tree, s *site) uint64 { return s.code() }))

	// A line that moved takes its neighbours along. The same line written
	// afresh, while the old one is fixed, does not.
	for _, step := range []int{-1, 1} {
		m.pair(func(t *tree, s *site) (likeness, bool) {
			like := likeness{code: t.lineCode(s), beside: t.movedNeighbour(s, step)}
			return like, like.code != 0 && like.beside != 0
		})
	}
	m.pairIf(func(t *tree, s *site) (likeness, bool) {
		like := likeness{file: s.file.headPath(), code: t.lineCode(s)}
		return like, s.hunk != none && like.code != 0
	}, func(old, _ *site) bool { return old.file.edit.Hunks[old.hunk].Added == 0 })
	m.pairIf(func(_ *tree, s *site) (likeness, bool) {
		return likeness{code: s.code()}, s.hunk != none && s.code() != 0
	}, m.movedUnseen)

	m.pairIf(func(_ *tree, s *site) (likeness, bool) {
		return likeness{file: s.file.headPath(), line: int(s.hunk)}, s.hunk != none
	}, m.edited)
}

// lineCode identifies the text of a changed line, or is 0 if it was not read.
func (t *tree) lineCode(s *site) uint64 {
	if s.hunk == none {
		return 0
	}
	return lineDigest(t.text(s.file.path, s.line))
}

// movedNeighbour identifies the nearest line with a word in it, above or below
// a changed one. It is 0 if the baseline's neighbour stayed where it was.
func (t *tree) movedNeighbour(s *site, step int) uint64 {
	const reach = 5
	for distance := 1; s.hunk != none && distance <= reach; distance++ {
		line := s.line + step*distance
		if code := t.text(s.file.path, line); bytes.ContainsFunc(code, unicode.IsLetter) {
			if !t.isHead && t.hunkAt(s.file, line) == none {
				break
			}
			return lineDigest(code)
		}
	}
	return 0
}

// movedUnseen judges by the hunk where the files cannot be read: code that
// moves leaves a gap, while a fix puts as much in its place.
func (m *matcher) movedUnseen(old, fresh *site) bool {
	h := old.file.edit.Hunks[old.hunk]
	return (m.before.lineCode(old) == 0 || m.after.lineCode(fresh) == 0) && h.Removed > h.Added
}

// edited reports whether a line of a hunk is a new form of one that the hunk removes.
func (m *matcher) edited(old, fresh *site) bool {
	h := old.file.edit.Hunks[old.hunk]
	before, after := m.before.text(old.file.path, old.line), m.after.text(fresh.file.path, fresh.line)
	sameRow := old.line-h.Old == fresh.line-h.New
	switch {
	case h.Removed == h.Added && sameRow:
		return true
	case before == nil || after == nil:
		return h.Removed <= smallHunk && h.Added <= smallHunk
	}
	return h.Removed <= smallHunk && sameRow || shareMostWords(before, after)
}

// shareMostWords goes by the shorter line, since a formatter may have wrapped the other.
func shareMostWords(a, b []byte) bool {
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	few, many := bytes.FieldsFunc(a, apart), bytes.FieldsFunc(b, apart)
	const maxWords = 32
	few, many = few[:min(len(few), maxWords)], many[:min(len(many), maxWords)]
	if len(few) > len(many) {
		few, many = many, few
	}
	shared := 0
	for _, word := range few {
		if slices.ContainsFunc(many, func(other []byte) bool { return bytes.Equal(word, other) }) {
			shared++
		}
	}
	return 2*shared > len(few)
}

// pairShifted matches findings whose lines cannot be trusted: CI scanned a
// tree that differs a little from the head's, or the file is a guess.
func (m *matcher) pairShifted() {
	// In an edited file, only a finding whose line the edits leave alone may have shifted.
	m.pair(func(t *tree, s *site) (likeness, bool) {
		return likeness{file: s.file.headPath(), line: s.line, message: s.Message, code: s.code()}, t.isHead || s.hunk == none
	})
	m.pair(func(_ *tree, s *site) (likeness, bool) {
		return likeness{file: s.file.headPath(), message: s.Message, code: s.code()}, s.hunk == none && s.code() != 0
	})

	// In a file without edits, only what reads the same can be the same.
	m.pairByCount(func(f *file) (string, bool) { return f.headPath(), !f.hasHunks() }, func(old, fresh *site) bool {
		if old.anchorless() && fresh.anchorless() || old.file.unsure || fresh.file.unsure {
			return m.mayBeOne(old, fresh)
		}
		return m.gist(old.Message) == m.gist(fresh.Message) && (old.snippet == fresh.snippet || old.snippet == 0 || fresh.snippet == 0)
	})
	if !slices.ContainsFunc(m.before.files, isUnsure) && !slices.ContainsFunc(m.after.files, isUnsure) {
		return
	}
	eitherUnsure := func(old, fresh *site) bool {
		return (old.file.unsure || fresh.file.unsure) && m.mayBeOne(old, fresh)
	}
	m.pairByCount(func(f *file) (string, bool) { return reportpath.Base(f.headPath()), true }, eitherUnsure)
	// The name of an image or an archive often holds a version or a commit.
	m.pairByCount(func(f *file) (string, bool) { return m.gist(reportpath.Base(f.written)), true }, eitherUnsure)
}

func isUnsure(f *file) bool { return f.unsure }

// pairByCount matches within groups of files. It goes by code and message
// first, so that what is left over is the finding that was added.
func (m *matcher) pairByCount(group func(*file) (string, bool), accept func(old, fresh *site) bool) {
	for _, detail := range []func(*site) likeness{
		func(s *site) likeness { return likeness{code: s.code(), message: s.Message} },
		func(s *site) likeness { return likeness{message: m.gist(s.Message)} },
		func(*site) likeness { return likeness{} },
	} {
		m.pairIf(func(_ *tree, s *site) (likeness, bool) {
			name, ok := group(s.file)
			if !ok {
				return likeness{}, false
			}
			like := detail(s)
			like.file = name
			return like, true
		}, accept)
	}
}

// incidental finds what may differ between two reports of one finding: the
// folders of an absolute path, a hash, a version or any other number.
var incidental = lazy.Regexp(`(?:\B/|\b[A-Za-z]:[/\\])\S*[/\\]|\b[0-9a-f]{7,}\b|\bv?\d[\w.+~:-]*`)

// gist returns a message without what is incidental, a password included.
func (m *matcher) gist(message string) string {
	gist, known := m.gists[message]
	if !known {
		gist = incidental.ReplaceAllString(text.Mask(message), "")
		m.gists[message] = gist
	}
	return gist
}
