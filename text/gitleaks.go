package text

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"

	"exitcheck/text/lazy"
)

// How far after its keyword a rule looks.
const (
	lineReach  = 256
	blockReach = 16 << 10 // the longest private key in use has 13 KB
)

// A rule finds one kind of credential. The exported fields are those of gitleaks' rule set.
//
// Only that data is taken from gitleaks. Its own detector compiles all rules before its first scan, which
// takes 100 ms of every hook call, and lets a comment in the scanned file switch it off.
type rule struct {
	ID          string
	Regex       *lazy.Expression
	Path        *lazy.Expression
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist

	confidence confidence
	reach      int
	accepts    func(secret string) bool // a further test, if any
	search     func(s string) []span    // in place of Regex
}

// An allowlist describes what looks like a secret and is none, such as a placeholder.
type allowlist struct {
	Condition   string // "AND" if both the path and the text must match
	RegexTarget string // "match" or "line", if not the secret itself
	Paths       []*lazy.Expression
	Regexes     []*lazy.Expression
	Stopwords   []string
}

func anyMatches(expressions []*lazy.Expression, s string) bool {
	return slices.ContainsFunc(expressions, func(e *lazy.Expression) bool { return e.MatchString(s) })
}

type ruleSet struct {
	Allowlist allowlist
	Rules     []*rule

	byStart [1 << 10][]keyword // by the first two bytes
}

type keyword struct {
	word string
	rule *rule
}

var rules = sync.OnceValue(func() *ruleSet {
	set := new(ruleSet)
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), set); err != nil {
		panic(err) // the text is part of the binary, and every test of this package reads it
	}
	set.Rules = slices.DeleteFunc(set.Rules, func(r *rule) bool { return r.Regex == nil })
	for _, r := range set.Rules {
		r.adapt(set.Allowlist)
	}
	set.Rules = append(set.Rules, ownRules()...)
	for _, r := range set.Rules {
		for _, word := range r.Keywords {
			at := startOf(word)
			set.byStart[at] = append(set.byStart[at], keyword{word, r})
		}
	}
	return set
})

// LoadRules starts to read the rules for secrets, which takes about as long as one run of git. A command calls it before it waits for git.
func LoadRules() { go rules() }

// adapt works out what gitleaks does not say of a rule.
func (r *rule) adapt(global allowlist) {
	const byName, endOfValue = `[\w.-]{0,50}?`, `(?:[\x60'"\s;]|\\[nr]|$)`
	source := r.Regex.String()
	r.confidence, r.reach = certain, lineReach
	if strings.Contains(source, `[\s\S`) {
		r.reach = blockReach
	} else if strings.Contains(source, `(?s:`) || strings.HasPrefix(r.ID, "curl-") {
		r.reach = 2 * lineReach
	}
	if strings.Contains(source, byName) || r.Path != nil || strings.HasPrefix(r.ID, "curl-") || strings.HasPrefix(r.ID, "jwt") {
		r.confidence = probable
		r.Allowlists = append(r.Allowlists, mavenCoordinates)
	} else {
		// A token in its issuer's form is one wherever it stands: before a bracket or a comma, and in a lock file.
		r.Regex, global.Paths = lazy.New(strings.ReplaceAll(source, endOfValue, `(?:[^\w-]|$)`)), nil
	}
	r.Allowlists = append(r.Allowlists, global)
}

// mavenCoordinates, such as com.google.api:gax2, read like a name and its value.
var mavenCoordinates = allowlist{RegexTarget: "match", Regexes: []*lazy.Expression{lazy.Regexp(`^[a-z]+\.[a-z0-9.-]+:[a-z]`)}}

// startOf ignores letter case.
func startOf(s string) int { return int(s[0]&0x1f)<<5 | int(s[1]&0x1f) }

// keywordsIn yields the place of each keyword, with its rule.
func (set *ruleSet) keywordsIn(s string) iter.Seq2[int, *rule] {
	return func(yield func(int, *rule) bool) {
		for at := range len(s) - 1 {
			for _, k := range set.byStart[startOf(s[at:])] {
				if end := at + len(k.word); end <= len(s) && strings.EqualFold(s[at:end], k.word) && !yield(at, k.rule) {
					return
				}
			}
		}
	}
}

func (r *rule) appliesTo(path string) bool {
	return (r.Path == nil || r.Path.MatchString(path)) &&
		(path == "" || !slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.Condition != "AND" && anyMatches(a.Paths, path) }))
}

// find returns the secrets in a part of a text.
func (r *rule) find(path, s string) []span {
	if r.search != nil {
		return r.search(s)
	}
	var spans []span
	for _, at := range r.Regex.Compiled().FindAllStringSubmatchIndex(s, -1) {
		match, secret := span{at[0], at[1]}, span{at[0], at[1]}
		for group := max(r.SecretGroup, 1); 2*group < len(at); group++ {
			if at[2*group] < at[2*group+1] {
				secret = span{at[2*group], at[2*group+1]}
				break
			}
		}
		value := s[secret.start:secret.end]
		allowed := func(a allowlist) bool { return a.allows(path, s, match, value) }
		if (r.Entropy == 0 || entropy(value) > r.Entropy) && (r.accepts == nil || r.accepts(value)) && !slices.ContainsFunc(r.Allowlists, allowed) {
			spans = append(spans, secret)
		}
	}
	return spans
}

func (a allowlist) allows(path, s string, match span, secret string) bool {
	target := secret
	switch a.RegexTarget {
	case "match":
		target = s[match.start:match.end]
	case "line":
		target, _, _ = strings.Cut(s[strings.LastIndexByte(s[:match.start], '\n')+1:], "\n")
	}
	lower := strings.ToLower(secret)
	return (a.Condition != "AND" || anyMatches(a.Paths, path)) &&
		(slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) }) || anyMatches(a.Regexes, target))
}
