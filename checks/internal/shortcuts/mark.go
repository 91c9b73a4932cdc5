package shortcuts

import (
	"slices"
	"strconv"
	"strings"
)

// A mark is something that raises a signal if the change adds it, and none if it was there or has moved.
type mark struct {
	Hit
	file    int
	key     string     // what it is
	context vocabulary // what it applies to
	place   string     // the code around a line too short to be known by its words, or ""
	habit   string     // equal for the suppressions that make one habit; "" if no habit excuses it
	opening string     // a suppression's text before its rules, such as "noqa: "
	ofTypes bool       // it silences the type checker
}

// mark makes a mark whose context is the line of token i.
func (o *outline) mark(signal, key string, i int, message string) mark {
	return o.keepMark(mark{Hit: hit(signal, o.path, o.tokens[i].line, message), file: o.file, key: signal + " " + key, context: o.context(i)})
}

func (o *outline) keepMark(m mark) mark {
	o.keep(findingCost + len(m.Path) + len(m.Message) + 3*len(m.key) + 2*len(m.place))
	m.context = o.keepWords(m.context)
	return m
}

// shortLine is the most words of a line that an ordinary edit may replace altogether.
const shortLine = 4

// placeOfShortLine returns the lines on either side of the one that holds token i, if that one is short.
func (s *source) placeOfShortLine(i int) string {
	if len(s.context(i)) > shortLine {
		return ""
	}
	first, last := s.lineAround(i)
	return s.span(s.lineAround(first-1)) + "\x00" + s.span(s.lineAround(last+1))
}

func (s *source) context(i int) vocabulary {
	var words []string
	first, last := s.lineAround(i)
	for j := first; j <= last; j++ {
		if code := s.token(j); s.is(j, word) || s.is(j, literal) {
			words = append(words, code)
		}
	}
	return newVocabulary(words)
}

func (o *outline) allMarks() []mark {
	marks := o.commentMarks()
	for _, r := range o.rules {
		for _, i := range o.find(r.pattern) {
			marks = append(marks, o.mark(r.signal, o.token(i), i, r.verb+" "+quote(o.lineText(i))))
		}
	}
	if o.marks != nil {
		marks = append(marks, o.marks(o)...)
	}
	return marks
}

// How much of a marked line must be left for the mark on it to be the same mark.
const (
	shareOfEdited = 0.5 // in the same file
	shareOfMoved  = 0.7
)

func hitsOf(marks []mark) (hits []Hit) {
	for _, m := range marks {
		hits = append(hits, m.Hit)
	}
	return hits
}

// newMarks returns the marks of the head that are not old ones, moved or edited.
func newMarks(base, head []mark) []mark {
	p := pairing[mark]{base: base, head: head}
	exact := func(m mark) string { return m.key + "\n" + strings.Join(m.context, " ") }
	inFile := func(m mark) string { return strconv.Itoa(m.file) + " " + m.key }
	likeness := func(was, now mark) float64 {
		if len(was.context) == 0 || len(now.context) == 0 {
			return shareOfEdited
		}
		return max(was.context.shareIn(now.context), now.context.shareIn(was.context))
	}
	p.same(func(m mark) string { return strconv.Itoa(m.file) + " " + exact(m) })
	p.same(exact)
	p.alike(inFile, likeness, shareOfEdited)
	p.alike(func(m mark) string { return m.key }, likeness, shareOfMoved)
	p.same(func(m mark) string {
		if m.place == "" {
			return ""
		}
		return inFile(m) + "\n" + m.place
	})

	// A suppression that named no rule, and now names some, has narrowed.
	blankets := map[string]bool{}
	for _, m := range p.base {
		blankets[exact(m)] = true
	}
	return slices.DeleteFunc(slices.Clone(p.head), func(m mark) bool {
		tool, _, hasRule := strings.Cut(m.key, ruleSeparator)
		m.key = tool
		return hasRule && blankets[exact(m)]
	})
}
