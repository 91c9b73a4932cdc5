package sast

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// A matcher pairs the sites of two trees, in passes from the surest evidence
// to the weakest, so that a weak likeness never takes the partner of a sure one.
type matcher struct {
	before, after *tree
	old, fresh    []*site // still without a partner
	gists         map[string]string
}

// A likeness is what two sites must share in one pass, beside tool and rule.
type likeness struct {
	file, message, advisories string
	line                      int
	code, beside              uint64
}

// A pass describes a site, or declines it.
type pass func(t *tree, s *site) (likeness, bool)

// unmatched returns the head's sites that have no partner, in order.
func (m *matcher) unmatched() ([]*site, error) {
	both(func() { m.old = m.before.placed() }, func() { m.fresh = m.after.placed() })
	m.gists = map[string]string{}
	m.pairUntouched()
	m.pairInPlace()
	if err := m.loadChanged(); err != nil {
		return nil, fmt.Errorf("reading the changed files that a scan names: %w", err)
	}
	m.pairChanged()
	m.pairShifted()
	return m.fresh, nil
}

// loadChanged reads the files in which a changed line may yet find a partner.
func (m *matcher) loadChanged() error {
	load := func(t *tree, sites, others []*site) error {
		rules, paths := map[[2]string]bool{}, map[string]bool{}
		for _, s := range others {
			if s.hunk != none {
				rules[[2]string{s.Tool, s.Rule}] = true
			}
		}
		for _, s := range sites {
			if s.hunk != none && rules[[2]string{s.Tool, s.Rule}] {
				paths[s.file.path] = true
			}
		}
		return t.load(paths)
	}
	if err := load(m.before, m.old, m.fresh); err != nil {
		return err
	}
	return load(m.after, m.fresh, m.old)
}

// pair matches sites that a pass describes alike.
func (m *matcher) pair(describe pass) { m.pairIf(describe, nil) }

// maxTried keeps a pass linear where sites that are alike must also be accepted.
const maxTried = 16

// pairIf matches sites that a pass describes alike and that accept, if given, takes.
// In no pass does a finding account for one that names another advisory.
func (m *matcher) pairIf(describe pass, accept func(old, fresh *site) bool) {
	if len(m.old) == 0 || len(m.fresh) == 0 {
		return
	}
	queues := newQueues(m.old, func(s *site) (likeness, bool) { return describe(m.before, s) })
	// The gravest choose first, and each takes the mildest partner that covers it.
	for rank := topRank; rank >= 0; rank-- {
		for _, s := range m.fresh {
			if s.Severity.rank() != rank {
				continue
			}
			like, ok := describe(m.after, s)
			for cover := rank; ok && cover <= topRank && !s.matched; cover++ {
				s.matched = queues.take(key{s.Tool, s.Rule, cover, like}, func(old *site) bool {
					return coversAdvisories(old, s) && (accept == nil || accept(old, s))
				})
			}
		}
	}
	m.dropMatched()
}

func (m *matcher) dropMatched() {
	matched := func(s *site) bool { return s.matched }
	m.old, m.fresh = slices.DeleteFunc(m.old, matched), slices.DeleteFunc(m.fresh, matched)
}

type key struct {
	tool, rule string
	rank       int
	likeness
}

// queues holds sites in order for each key, as linked lists. It keeps a key's
// digest, which is a seventh of its size.
type queues struct {
	sites  []*site
	first  map[uint64]int32
	next   []int32
	ranks  [topRank + 1]bool
	packed []byte
}

func newQueues(sites []*site, describe func(*site) (likeness, bool)) *queues {
	q := &queues{sites: sites, next: make([]int32, len(sites))}
	for i, s := range slices.Backward(sites) {
		like, ok := describe(s)
		if !ok {
			continue
		}
		if q.first == nil {
			q.first = make(map[uint64]int32, i+1)
		}
		q.ranks[s.Severity.rank()] = true
		id := q.digest(key{s.Tool, s.Rule, s.Severity.rank(), like})
		if q.next[i], ok = q.first[id]; !ok {
			q.next[i] = none
		}
		q.first[id] = int32(i)
	}
	return q
}

func (q *queues) digest(k key) uint64 {
	q.packed = q.packed[:0]
	for _, text := range [...]string{k.tool, k.rule, k.file, k.message, k.advisories} {
		q.packed = append(binary.AppendUvarint(q.packed, uint64(len(text))), text...)
	}
	for _, number := range [...]uint64{uint64(k.rank), uint64(k.line), k.code, k.beside} {
		q.packed = binary.AppendUvarint(q.packed, number)
	}
	return digest(q.packed)
}

// take marks and removes the first site of a queue that is accepted.
func (q *queues) take(k key, accept func(*site) bool) bool {
	if !q.ranks[k.rank] {
		return false
	}
	id := q.digest(k)
	at, ok := q.first[id]
	previous := int32(none)
	for tried := 0; ok && at != none && tried < maxTried; tried++ {
		if accept(q.sites[at]) {
			if previous == none {
				q.first[id] = q.next[at]
			} else {
				q.next[previous] = q.next[at]
			}
			q.sites[at].matched = true
			return true
		}
		previous, at = at, q.next[at]
	}
	return false
}
