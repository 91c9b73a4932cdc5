package contract_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/rig/gittest"
)

func patternsOf(t *testing.T, texts ...string) contract.Patterns {
	t.Helper()
	patterns := make(contract.Patterns, len(texts))
	for i, text := range texts {
		if err := patterns[i].UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return patterns
}

func TestGitListsWhatThePatternsMatch(t *testing.T) {
	var paths []string
	files := gittest.Files{}
	for _, folder := range []string{"", "src/", "src/test/", "test/", "tests/a/", "Test/", "AppTests/", "a_test.d/", "app/[id]/", "app/i/", "my tests/", ".hid/e2e/", "é/", "src/tsconfig.json/"} {
		for _, name := range []string{"a.go", "a_test.go", "a.test.tsx", "a.spec.mjs", "test_a.py", "tsconfig.e2e.json", "spec", "a,b", "{a}", "*", ":a"} {
			paths, files[folder+name] = append(paths, folder+name), "text"
		}
	}
	slices.Sort(paths)
	repo := gittest.New(t)
	base := repo.Commit("Start", gittest.Files{"kept": ""})
	head := repo.Import("work", files, base)

	texts := []string{
		".", "src", "/test/", "**/test", "**/spec/**", "**/spec/**/*", "*", "*/*", "*.go", "**/*_test.*", "te?t*", "src/**/a.go", "s**/a.go", "**.go",
		"{src,tests/a}/*.go", "**/a{_test,}.{go,{test,spec}.*}", "app/[id]", "**/[id]/*.go", "**/[!a]*.py", "**/a[,_]*", "my tests", "é", `**/\{a\}`, `**/\*`, "**/:a", "nothing",
	}
	lists := []contract.Patterns{checks.UsualTests()}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return texts[random.IntN(len(texts))] }
	for _, text := range texts {
		lists = append(lists, patternsOf(t, text), patternsOf(t, "**", "!"+text), patternsOf(t, text, pick(), "!"+pick()))
	}
	for _, patterns := range lists {
		specs, err := patterns.Pathspecs()
		if err != nil {
			t.Fatal(err)
		}
		listed := repo.Git(append([]string{"diff", "--name-only", "--no-renames", "-z", base, head, "--"}, strings.Fields(strings.Join(specs, " "))...)...)
		got := strings.FieldsFunc(listed, func(r rune) bool { return r == 0 })
		want := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !patterns.Match(path) })
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%q as %q (-patterns +git):\n%s", patterns, specs, cmp.Diff(want, got))
		}
	}
}

func TestPatternsThatGitCannotExpressAreRefused(t *testing.T) {
	for want, texts := range map[string][]string{
		"put the exclusions last": {"**", "!docs", "docs/api"},
		"use wildcards":           {strings.Repeat("{a,b,c,d,e,f,g,h}", 4)},
	} {
		if specs, err := patternsOf(t, texts...).Pathspecs(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q and %v, want an error with %q", texts, specs, err, want)
		}
	}
}
