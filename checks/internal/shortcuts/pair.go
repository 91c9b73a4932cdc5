package shortcuts

import (
	"slices"
	"strings"
)

// A vocabulary is the sorted, distinct names and values in some code.
type vocabulary []string

// commonWords say nothing of what some code is about.
var commonWords = func() map[string]bool {
	set := map[string]bool{}
	for _, w := range strings.Fields(`if else for in not is and or return func function def fn let const var mut new await async
		with as range self this t T testing err nil got want expected actual result assert require expect void public throws Exception
		Fatal Fatalf Error Errorf Fail Equal NoError Parallel Helper assert_eq assertEqual assertEquals assertThat assertTrue isEqualTo
		toBe toEqual equal strictEqual unwrap pytest _`) {
		set[w] = true
	}
	return set
}()

func newVocabulary(words []string) vocabulary {
	words = slices.DeleteFunc(words, func(w string) bool { return commonWords[w] })
	slices.Sort(words)
	return slices.Compact(words)
}

func (v vocabulary) has(word string) bool {
	_, found := slices.BinarySearch(v, word)
	return found
}

// shareIn returns the share of v's words that other has too.
func (v vocabulary) shareIn(other vocabulary) float64 {
	shared := 0
	for _, w := range v {
		if other.has(w) {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(v)))
}

// A pairing follows things from the base to the head, in rounds from the surest likeness to the loosest.
type pairing[T any] struct {
	base, head []T // not yet paired
	pairs      [][2]T
}

// maxCandidates is how many things each one is compared with in a round. It keeps the work linear.
const maxCandidates = 64

// same pairs things that have the same key, in order. The empty key pairs nothing.
func (p *pairing[T]) same(key func(T) string) {
	p.alike(key, func(_, _ T) float64 { return 1 }, 1)
}

// alike pairs each old thing with the new one of the same key that scores best, and at least enough.
func (p *pairing[T]) alike(key func(T) string, score func(base, head T) float64, enough float64) {
	waiting := map[string][]int{}
	for i, thing := range p.head {
		if k := key(thing); k != "" {
			waiting[k] = append(waiting[k], i)
		}
	}
	taken := make([]bool, len(p.head))
	var left []T
	for _, base := range p.base {
		k := key(base)
		queue, best, top := waiting[k], -1, 0.0
		for c := 0; c < min(len(queue), maxCandidates) && top < 1; c++ {
			if s := score(base, p.head[queue[c]]); s >= enough && s > top {
				best, top = c, s
			}
		}
		if best < 0 {
			left = append(left, base)
			continue
		}
		chosen := queue[best]
		taken[chosen] = true
		p.pairs = append(p.pairs, [2]T{base, p.head[chosen]})
		copy(queue[1:], queue[:best])
		waiting[k] = queue[1:]
	}
	var unclaimed []T
	for i, thing := range p.head {
		if !taken[i] {
			unclaimed = append(unclaimed, thing)
		}
	}
	p.base, p.head = left, unclaimed
}
