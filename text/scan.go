package text

import (
	"math"
	"strings"
)

// A confidence says how sure a rule is that it has found a secret.
type confidence int

const (
	possible confidence = iota // masked in prompts
	likely                     // masked everywhere
	probable                   // reported in a file too
	certain                    // has its issuer's own form
)

// A Secret is the place of a credential in a text.
type Secret struct {
	Start, End int
	Kind       string // the id of the rule that found it, such as "github-pat"
	Certain    bool   // it has its issuer's own form, and does not merely look random beside a telling name
}

// A Scanner finds credentials in files, within a limit on its work.
type Scanner struct {
	least confidence
	limit int // on the bytes that all rules together search; 0 for none
	spent int
}

// NewScanner returns a scanner whose rules search at most limit bytes in all.
// A rule searches only around its keywords, so ordinary source code costs a fraction of its size.
func NewScanner(limit int) *Scanner { return &Scanner{least: probable, limit: limit} }

// Find returns the credentials in a file that overlap what wanted accepts.
// If whole is false, the scanner reached its limit and there may be more.
func (sc *Scanner) Find(path, content string, wanted func(start, end int) bool) (secrets []Secret, whole bool) {
	for _, search := range sc.searches(path, content, wanted) {
		r := search.rule
		for _, window := range search.windows {
			for _, at := range r.find(path, content[window.start:window.end]) {
				found := Secret{window.start + at.start, window.start + at.end, r.ID, r.confidence == certain}
				if wanted == nil || wanted(found.Start, found.End) {
					secrets = append(secrets, found)
				}
			}
		}
	}
	return secrets, sc.spent <= sc.limit
}

// A search is one rule with the parts of a text that hold its keywords.
type search struct {
	rule    *rule
	windows []span
}

// searches goes through a text once. The rules' expressions are slow, and most are never needed.
func (sc *Scanner) searches(path, s string, wanted func(start, end int) bool) []*search {
	const shortest = 6
	if len(s) < shortest {
		return nil
	}
	var searches []*search
	byRule := map[*rule]*search{}
	for at, r := range rules().keywordsIn(s) {
		if r.confidence < sc.least {
			continue
		}
		current, known := byRule[r]
		if !known {
			if r.appliesTo(path) {
				current = &search{rule: r}
				searches = append(searches, current)
			}
			byRule[r] = current
		}
		if current == nil {
			continue
		}
		sc.spent += current.add(s, at, wanted)
		if sc.limit > 0 && sc.spent > sc.limit {
			return nil
		}
	}
	return searches
}

// add takes in the text around a keyword, and returns how many more bytes that makes.
func (se *search) add(s string, keyword int, wanted func(start, end int) bool) int {
	const before, slack = 128, 32
	reach, last := se.rule.reach, len(se.windows)-1
	if last >= 0 && se.windows[last].end >= min(keyword+reach, len(s)) {
		return 0
	}
	window := span{max(0, keyword-before), min(keyword+reach, len(s))}
	if reach == lineReach {
		window.start += strings.LastIndexByte(s[window.start:keyword], '\n') + 1
		// The slack lets a value stand on the line after its name.
		from := min(keyword+slack, window.end)
		if end := strings.IndexByte(s[from:window.end], '\n'); end >= 0 {
			window.end = from + end
		}
	}
	// A token may be of any length, so a window ends with a word.
	if end := strings.IndexAny(s[window.end:min(len(s), window.end+blockReach)], " \t\r\n\"`"); end >= 0 {
		window.end += end + 1
	} else {
		window.end = min(len(s), window.end+blockReach)
	}
	switch {
	case wanted != nil && !wanted(window.start, window.end):
		return 0
	case last >= 0 && se.windows[last].end >= window.start:
		more := max(0, window.end-se.windows[last].end)
		se.windows[last].end += more
		return more
	}
	se.windows = append(se.windows, window)
	return window.end - window.start
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) float64 {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	bits := 0.0
	for _, n := range counts {
		if share := float64(n) / float64(len(s)); n > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
