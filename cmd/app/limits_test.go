package main

import (
	"slices"
	"strings"
	"testing"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/rig/gittest"
)

func TestAContractIsReadUpToItsLimit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	text := "version: 1\nconditions:\n" + strings.Repeat("  - protected: {paths: [tests/]}\n", 1000)
	for size, want := range map[int]int{contract.MaxSize: 1, contract.MaxSize + 1: cannot} {
		repo.Commit("Start", gittest.Files{".github/exitcheck.yml": text + strings.Repeat("#", size-len(text)), "tests/a": "a"})
		repo.Write(gittest.Files{"tests/a": "b"})
		if _, status := runJSON[checks.Verdict](t, "check", "--repo", repo.Dir); status != want {
			t.Errorf("%d bytes: exit status %d, want %d", size, status, want)
		}
	}
}

func TestManyMatchesAreCountedAndEveryFileIsNamed(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{".github/exitcheck.yml": "version: 1\nconditions: [content: {forbid: debugger}]"})
	repo.Write(gittest.Files{"a.js": strings.Repeat("debugger\n", 1500), "b.js": "debugger\ndebugger\n"})
	verdict, _ := runJSON[checks.Verdict](t, "check", "--repo", repo.Dir)
	got := verdict.Conditions[0]
	if len(got.Findings) != 1001 || got.Findings[1000].Path != "b.js" || !slices.Equal(got.Notes, []string{"The files that are named have 501 more matches, of 1502 in all."}) {
		t.Errorf("%d findings, with the notes %q", len(got.Findings), got.Notes)
	}
}
