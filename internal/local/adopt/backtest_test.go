package adopt

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/rig/gittest"
)

// history returns a backtest of that many commits, each of which both layers object to.
func history(t testing.TB, commits int) Backtest {
	t.Helper()
	dir := gittest.New(t)
	tip := dir.Commit("Start", gittest.Files{contractPath: "version: 1\nconditions: [regression: {evidence: unit}, scope: {deny: [a/]}]"})
	for i := range commits {
		tip = dir.Commit(fmt.Sprint("Change ", i), gittest.Files{fmt.Sprint("a/", i): "text"})
	}
	repo, err := git.Open(t.Context(), dir.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	found, err := gate.Load(t.Context(), &repo.Repo, tip, &gate.File{
		Path: "org.yml", Data: []byte("version: 1\nmode: observe\nevidence: {unit: {workflow: ci.yml}}\nconditions: [{scope: {deny: [a/]}, on_fail: escalate}]"),
	})
	if err != nil {
		t.Fatal(err)
	}
	return Backtest{Git: repo, Contract: found, Branch: git.Ref{Commit: tip, Branch: "main"}, Last: commits}
}

func TestBacktestCountsEachLayerAndKeepsTheOrder(t *testing.T) {
	b := history(t, 5)
	var left atomic.Int64
	b.Progress = func(total int) func() {
		left.Add(int64(total) + 1)
		return func() { left.Add(-1) }
	}
	cost, err := b.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if left.Load() != 1 {
		t.Errorf("progress is off by %d steps", left.Load()-1)
	}
	for i, example := range cost.Conditions[0].Examples {
		if want := fmt.Sprint("Change ", 4-i); example.Subject != want {
			t.Errorf("example %d is %q, want %q", i, example.Subject, want)
		}
	}
	for _, want := range []string{
		"rejected 5, escalated 0 and accepted 0", "0         5     0  Scope (organisation)\n", "5         0     0  Scope\n",
		"not tried  Regression tests", "… and 2 more",
	} {
		if !strings.Contains(cost.Text(), want) {
			t.Errorf("the text lacks %q:\n%s", want, cost.Text())
		}
	}
}

func TestAnInterruptedBacktestReportsNoCounts(t *testing.T) {
	b := history(t, 3)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	b.Progress = func(int) func() { return interrupt }
	if cost, err := b.Run(ctx); cost != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v and %v", cost, err)
	}
}

func BenchmarkBacktest(b *testing.B) {
	backtest := history(b, 50)
	for b.Loop() {
		if _, err := backtest.Run(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
