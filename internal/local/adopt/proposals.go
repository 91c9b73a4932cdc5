package adopt

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// maxKinds is how many names of manifests are listed.
const maxKinds = 8

var (
	migrationsFolder = lazy.Regexp(`(?i)^(.*/)?(migrations?|db/migrate|db/changelog|alembic/versions|drizzle)/`)
	// A migration is SQL, or is named for its place in a sequence. A package that only migrates something has neither.
	migrationFile = lazy.Regexp(`(?i)\.sql$|/(v?\d+|[\da-f]{12}|version\d+)[_.-][^/]*\b(py|rb|go|[jt]s|cs|php|exs|java|kt|xml|ya?ml)$`)

	graphQLSchema = lazy.Regexp(`(?m)^\s*(extend )?(type \w+[^{\n]*|schema\s*)\{`)
)

// migrations returns patterns for the folders that hold a database's migrations.
func (s *Survey) migrations() (patterns []string) {
	var names []string
	for _, name := range s.paths {
		if match := migrationsFolder.FindStringSubmatch(name); match != nil && migrationFile.MatchString(name) && !notProduct.MatchString(name) && utf8.ValidString(name) {
			patterns, names = append(patterns, wildcard.ReplaceAllString(match[0], `\$0`)+"**"), append(names, "**/"+match[2]+"/**")
		}
	}
	if patterns = distinct(patterns); len(patterns) > maxNamed { // each part of the product has its own, and so will the next
		return distinct(names)
	}
	return patterns
}

// A recipe is a section of the manual's page on other tools.
type recipe struct{ Found, Says, Job, section string }

// Page returns where the recipe is.
func (r recipe) Page() string { return "docs/recipes.md#" + r.section }

// recipes returns those for the interfaces that the repository has, and that api cannot read.
func (s *Survey) recipes() (found []recipe) {
	has := func(is func(name string) bool, patterns ...string) bool {
		return slices.ContainsFunc(s.named(patterns...), func(name string) bool { return !notProduct.MatchString(name) && is(name) })
	}
	if has(func(string) bool { return true }, "*.proto") {
		found = append(found, recipe{"protobuf", "No change breaks the clients of the protobuf files.", "protobuf", "protobuf"})
	}
	if has(func(name string) bool { return graphQLSchema.MatchString(s.text(name, maxSettings)) }, "*.{graphql,graphqls,gql}") {
		found = append(found, recipe{"GraphQL", "No change breaks the clients of the GraphQL schema.", "graphql", "graphql"})
	}
	if has(migrationsFolder.MatchString, "*.sql") {
		found = append(found, recipe{"SQL migrations", "No migration destroys data.", "sql", "destructive-sql"})
	}
	return found
}

// notRead names the languages that shortcuts does not read, and the manifests that dependencies does not.
func (s *Survey) notRead() (items []string) {
	files := map[string]int{}
	for _, name := range s.paths {
		files[checks.UnreadLanguage(name)]++
	}
	delete(files, "")
	for _, language := range slices.Sorted(maps.Keys(files)) {
		items = append(items, fmt.Sprintf("%s in %s", text.Count(files[language], "file"), language))
	}
	if len(items) > 0 {
		s.note("shortcuts does not see what a change does inside a file in a language that is not read. regression still sees a test that stops passing.")
	}
	if len(s.unread) > 0 {
		items = append(items, report.Text(text.ListUpTo(distinct(s.unread), maxKinds)).Plain())
	}
	if len(s.partlyRead) > 0 {
		items = append(items, "parts of "+report.Text(text.ListUpTo(distinct(s.partlyRead), maxNamed)).Plain())
	}
	if len(s.unread)+len(s.partlyRead) > 0 {
		s.note("A change to a manifest that is not read, or to a part of one, escalates.")
	}
	return items
}
