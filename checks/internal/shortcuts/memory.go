package shortcuts

import (
	"runtime"
	"slices"
	"strings"
)

// MaxInput is the most bytes of changed files that [Scan] should be given, both versions together.
const MaxInput = 64 << 20

// maxMemory bounds what is held of source files at one time: the version that is
// being read, and what is kept of all those before it. No limit on size could stand
// in for it, since a byte of comment costs a byte and a byte of brackets costs 50.
const maxMemory = 160 << 20

// What each thing costs in bytes, with its share of the lists and maps that hold it.
const (
	tokenCost   = 44
	wordCost    = 96  // a distinct word in a file or on a side
	matchCost   = 160 // a comment, a block, or a match of a pattern
	stringCost  = 32  // besides its text
	findingCost = 640 // a test, a helper or a mark, which may become a hit
)

// An allowance counts the memory that reading source files takes. A nil one has no limit.
type allowance struct {
	kept    int // until the whole change is compared
	working int // until the file in hand is put down
}

// outOfMemory is the panic that gives a file up, from however deep in its reading.
type outOfMemory struct{}

func (a *allowance) use(bytes int) {
	if a == nil {
		return
	}
	if a.working += bytes; a.kept+a.working > maxMemory {
		panic(outOfMemory{})
	}
}

func (a *allowance) keep(bytes int) {
	if a != nil {
		a.kept += bytes
		a.use(0)
	}
}

// keepWords returns a vocabulary that does not hold on to the file's text.
func (a *allowance) keepWords(words []string) vocabulary {
	distinct := newVocabulary(words)
	kept := make(vocabulary, len(distinct))
	for i, w := range distinct {
		kept[i] = a.keepText(w)
	}
	return kept
}

// keepSome returns some words of a vocabulary that is kept already.
func (a *allowance) keepSome(words vocabulary, wanted func(string) bool) vocabulary {
	some := slices.Clone(slices.DeleteFunc(slices.Clone(words), func(w string) bool { return !wanted(w) }))
	a.keep(stringCost / 2 * len(some))
	return some
}

func (a *allowance) keepText(text string) string {
	a.keep(stringCost + 2*len(text)) // pairing copies it into keys
	return strings.Clone(text)
}

// putDown ends the reading of one version of a file.
func (a *allowance) putDown() {
	// The collector would otherwise let the next large file grow beside the remains of this one.
	if a.working > maxMemory/4 {
		runtime.GC()
	}
	a.working = 0
}

// attempt runs read, and reports whether the allowance lasted. If not, all that read took is given back.
func (a *allowance) attempt(read func()) (lasted bool) {
	before := a.kept
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case outOfMemory{}:
			a.working, a.kept = a.working+a.kept-before, before
			a.putDown()
		default:
			panic(cause)
		}
	}()
	read()
	return true
}
