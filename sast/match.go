package sast

import (
	"fmt"
	"hash/maphash"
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
	waiting, ranks := queues{}, [topRank + 1]bool{}
	for _, s := range m.old {
		if like, ok := describe(m.before, s); ok {
			ranks[s.Severity.rank()] = true
			id := like.queue(s, s.Severity.rank())
			waiting[id] = append(waiting[id], s)
		}
	}
	// The gravest choose first, and each takes the mildest partner that covers it.
	for rank := topRank; rank >= 0; rank-- {
		for _, s := range m.fresh {
			if s.Severity.rank() != rank {
				continue
			}
			like, ok := describe(m.after, s)
			for cover := rank; ok && cover <= topRank && !s.matched; cover++ {
				s.matched = ranks[cover] && waiting.take(like.queue(s, cover), func(old *site) bool {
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

// queues holds the sites that are alike, in order. Its keys are digests, which have a seventh of the size.
type queues map[uint64][]*site

var queueSeed = maphash.MakeSeed()

// queue returns the key for the sites of a rank that have this likeness, and the tool and rule of s.
func (like likeness) queue(s *site, rank int) uint64 {
	type key struct {
		tool, rule string
		rank       int
		likeness
	}
	return maphash.Comparable(queueSeed, key{s.Tool, s.Rule, rank, like})
}

// take marks and removes the first site of a queue that is accepted.
func (q queues) take(id uint64, accept func(*site) bool) bool {
	sites := q[id]
	at := slices.IndexFunc(sites[:min(len(sites), maxTried)], accept)
	if at >= 0 {
		sites[at].matched = true
		copy(sites[1:], sites[:at]) // closing the gap from the front keeps a pass linear
		q[id] = sites[1:]
	}
	return at >= 0
}
