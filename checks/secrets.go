package checks

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

func init() { register[secrets, secretFacts]("secrets", "Secrets") }

// maxSecretSearch bounds the work on one change. Rules search only around their keywords.
const maxSecretSearch = 32 << 20

// secrets forbids credentials in added lines.
type secrets struct {
	Paths contract.Patterns `key:"paths"`
}

// secretFacts hold the place and the kind of each credential, and never its text.
type secretFacts struct {
	Found      []foundSecret `json:"found,omitempty"`
	Unlisted   int           `json:"unlisted,omitempty"`
	Unsearched []string      `json:"unsearched,omitempty"`
	TooLarge   []string      `json:"too_large,omitempty"`
}

type foundSecret struct {
	Path    string     `json:"path"`
	Line    int        `json:"line"`
	Kind    secretKind `json:"kind"`
	Certain bool       `json:"certain,omitempty"`

	value string
}

type secretKind string

var (
	// madeUp matches a value that counts, or that is only words and small numbers.
	madeUp    = lazy.Regexp(`(?i:123456|abcdef|abc123)|^(([A-Za-z][a-z]{0,14}\d?|[A-Z]{1,15}|\d{1,4})([^A-Za-z\d]+|$))+$`)
	proseFile = lazy.Regexp(`(?i)\.(mdx?|rst|adoc)$`)
)

// isMadeUp holds for an example in a test or a document. Elsewhere the same value may be a weak password.
func (f foundSecret) isMadeUp() bool {
	return !f.Certain && (usualTests.Match(f.Path) || proseFile.MatchString(f.Path)) && madeUp.MatchString(f.value)
}

func (*secrets) prepare(*declaration) error { return nil }

func (s *secrets) describe(d *Description) { d.looksAt(s.Paths) }

func (s *secrets) project(ctx context.Context, r *reader) (secretFacts, error) {
	var facts secretFacts
	var found []foundSecret
	files, err := r.editedWithin(ctx, s.Paths)
	scanner := text.NewScanner(maxSecretSearch)
	for _, f := range files {
		if f.To == "" {
			continue
		} else if f.tooLarge {
			facts.TooLarge = append(facts.TooLarge, change.Quote(f.To))
			continue
		}
		for _, reading := range f.readings() {
			here, whole := addedSecrets(scanner, f.To, reading)
			if found = append(found, here...); !whole {
				facts.Unsearched = append(facts.Unsearched, change.Quote(f.To))
				break
			}
		}
		if ctx.Err() != nil {
			return facts, ctx.Err()
		}
	}
	if len(found) > 0 {
		known := secretsBefore(files)
		found = slices.DeleteFunc(found, func(f foundSecret) bool { return known[f.value] || f.isMadeUp() })
	}
	facts.Found, facts.Unlisted = onePerLine(found)
	return facts, err
}

// addedSecrets searches the added lines with what surrounds them, since a private key spans lines.
func addedSecrets(scanner *text.Scanner, path string, r reading) (found []foundSecret, whole bool) {
	type run struct{ start, end int }
	var runs []run
	for l := range r.added() {
		if last := len(runs) - 1; last >= 0 && l.offset-runs[last].end <= len("\r\n") {
			runs[last].end = l.offset + len(l.text)
		} else {
			runs = append(runs, run{l.offset, l.offset + len(l.text)})
		}
	}
	content := string(r.new)
	hits, whole := scanner.Find(path, content, func(start, end int) bool {
		at := sort.Search(len(runs), func(i int) bool { return runs[i].end > start })
		return at < len(runs) && runs[at].start < end
	})
	slices.SortStableFunc(hits, func(a, b text.Secret) int { return cmp.Compare(a.Start, b.Start) })
	for l := range linesOf(r.new) {
		for ; len(hits) > 0 && hits[0].Start <= l.offset+len(l.text); hits = hits[1:] {
			found = append(found, foundSecret{change.Quote(path), l.number, secretKind(hits[0].Kind), hits[0].Certain, withoutSpace(content[hits[0].Start:hits[0].End])})
		}
	}
	return found, whole
}

// secretsBefore returns the credentials that the changed files held already. To move or reformat one leaks nothing more.
func secretsBefore(files []edited) map[string]bool {
	known, scanner := map[string]bool{}, text.NewScanner(maxSecretSearch)
	for _, f := range files {
		for _, reading := range f.readings() {
			content := string(reading.old)
			hits, _ := scanner.Find(f.From, content, nil) // one that is missed here counts as new
			for _, hit := range hits {
				known[withoutSpace(content[hit.Start:hit.End])] = true
			}
		}
	}
	return known
}

// withoutSpace leaves out white space, which differs when a private key is indented.
func withoutSpace(secret string) string {
	return string(slices.DeleteFunc([]byte(secret), func(b byte) bool { return b <= ' ' }))
}

// onePerLine keeps the surest finding of each line, and at most maxMatches, the certain ones first.
func onePerLine(found []foundSecret) (listed []foundSecret, unlisted int) {
	seen := map[place]bool{}
	for _, certain := range []bool{true, false} {
		for _, f := range found {
			if f.Certain == certain && !seen[place{f.Path, f.Line}] {
				seen[place{f.Path, f.Line}], listed = true, append(listed, f)
			}
		}
	}
	return listed[:min(len(listed), maxMatches)], max(0, len(listed)-maxMatches)
}

func (*secrets) decide(facts secretFacts, _ inputs) assessment {
	j := assessment{summary: "no credential in the added lines", findings: tooLarge(facts.TooLarge)}
	for _, found := range facts.Found {
		f := Finding{
			Subject: found.Path, Path: found.Path, Line: found.Line,
			Message: "adds a credential of the kind " + text.Code(string(found.Kind)),
			Fix:     "remove the credential, and read it from the environment. It stays in the branch's history, so say in the description that it must be revoked.",
		}
		if !found.Certain {
			f.Status, f.Message = Escalated, "adds what looks like a credential of the kind "+text.Code(string(found.Kind))
			f.Fix = "read the value from the environment. If it is made up, use one that is plainly a placeholder, such as `example-token`."
		}
		j.findings = append(j.findings, f)
	}
	for _, path := range facts.Unsearched {
		j.findings = append(j.findings, Finding{
			Status: Escalated, Subject: path, Path: path,
			Message: "was not searched for credentials: the change has more than 32 MiB of text near words such as `key` and `token`",
		})
	}
	if facts.Unlisted > 0 {
		j.notes = []string{"The change has " + text.Count(facts.Unlisted, "more line") + " with a credential."}
	}
	return j
}
