package contract_test

import (
	"strings"
	"testing"

	"exitcheck/contract"
)

func TestPatterns(t *testing.T) {
	path, guard := contract.Patterns.Match, contract.Patterns.Guard
	name, repository := contract.Patterns.MatchName, contract.Patterns.MatchRepository
	for _, c := range []struct {
		match             func(contract.Patterns, string) bool
		patterns, yes, no string
	}{
		{path, "src", "src src/a src/a/b src/\xff\n", "src2/a lib/src/a SRC/a"},
		{path, "/src/ ./docs", "src/a docs/a", "a"},
		{path, "*.md", "a.md .md", "docs/a.md"},
		{path, "**/*.md", "a.md docs/.hidden/a.md \xff/\xfe.md", "a.mdx"},
		{path, "** !docs docs/api", "a docs/api/a", "docs/a"},
		{path, "{src,lib/core}/*.go", "src/a.go lib/core/a.go", "lib/a.go"},
		{path, "app/[id]", "app/[id]/page.tsx app/i/a", "app/id/a"},
		{path, "café", "cafe\u0301/a", "cafe/a"},
		{path, ".", "a a/b", ""},
		{guard, "docs/Rules.md **/*Test.java", "DOCS/rules.MD a/PayTest.java", "a/Latest.java"},
		{guard, "secrets !secrets/public", "SECRETS/a secrets/PUBLIC/a", "secrets/public/a"},
		{guard, "τέλος", "ΤΈΛΟΣ/a", "τελ/a"},
		{name, "main release/*", "main release/1", "main/a release/1/a"},
		{repository, "pay-* acme/web !pay-old", "Acme/Pay-API acme/WEB", "acme/pay-old other/web"},
	} {
		var patterns contract.Patterns
		for text := range strings.SplitSeq(c.patterns, " ") {
			var p contract.Pattern
			if err := p.UnmarshalText([]byte(text)); err != nil {
				t.Fatal(err)
			}
			patterns = append(patterns, p)
		}
		for want, names := range map[bool]string{true: c.yes, false: c.no} {
			for each := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ' ' }) {
				if c.match(patterns, each) != want {
					t.Errorf("%s on %q: want %t", c.patterns, each, want)
				}
			}
		}
	}
}
