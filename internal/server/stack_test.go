package server_test

import (
	"slices"
	"testing"

	"exitcheck/artifacts"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

// stacked opens a pull request for each set of files, each on the one before, and links them.
func stacked(repo *githubtest.Repo, changes ...files) (layers []*githubtest.Pull) {
	base := "main"
	for _, change := range changes {
		layer := repo.Open(proposal{By: agent, Base: base, Files: change})
		layers, base = append(layers, layer), layer.Branch()
	}
	repo.Stack(layers...)
	return layers
}

func TestALayerPassesOnlyIfThoseBelowItDo(t *testing.T) {
	w, repo := start(t, scoped)
	layers := stacked(repo, outOfScope, files{"src/b": "b"}, files{"src/c": "c"})
	stays(t, w, layers[0], "failure", "is out of scope")
	for _, upper := range layers[1:] {
		run := w.Run(stays(t, w, upper, "failure", "is the layer below this one, and is rejected"))
		if run.FaultsTheWork() || len(run.Projection.Changes) != 1 || run.Input.Branch != "main" {
			t.Errorf("want its own change alone, for main and without blame, got %+v", run)
		}
		neverPassed(t, repo, upper.Head())
	}

	layers[0].ForcePush("main", push("src/a", "a"))
	layers[1].ForcePush(layers[0].Branch(), push("src/b", "b"))
	layers[2].ForcePush(layers[1].Branch(), push("src/c", "c"))
	stays(t, w, layers[2], "success")

	layers[0].SetBody("Escalate: unsure")
	stays(t, w, layers[1], "in_progress", "is the layer below this one, and needs a person")
	stays(t, w, layers[2], "in_progress", "is the layer below this one")
	layers[0].Approve(maintainer, "")
	stays(t, w, layers[2], "success")
}

func TestALayerHasTheBaselineOfTheStacksBase(t *testing.T) {
	w, repo := start(t, tested)
	layers := stacked(repo, files{"src/a": "a"}, files{"src/b": "b"})
	tip := repo.Push("main", push("src/other", "other"))
	finish(repo.Run("ci.yml", "main"), "A", "B", "C!")
	finish(layers[0].Run("ci.yml"), "A", "B", "C!")
	run := finish(layers[1].Run("ci.yml"), "A", "C!")
	stays(t, w, layers[1], "action_required", "`pay.B` passed in the baseline")
	finish(run.RerunAll(), "A", "B", "C!")
	if from := w.Run(stays(t, w, layers[1], "success")).Projection.Evidence[0].Baseline.Commit; from != tip {
		t.Errorf("the baseline is of %s, not of %s", from, tip)
	}
}

func TestALayersRunDoesNotCountIfALowerBranchHeldSomethingElse(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A")
	layers := stacked(repo, files{"src/a": "a"}, files{"src/b": "b"}, files{"src/c": "c"})
	honest := layers[0].Head()
	finish(layers[0].Run("ci.yml"), "A")
	finish(layers[1].Run("ci.yml"), "A")
	w.Settle()
	w.Hold() // so that the server never fetches the forged commit
	layers[0].Push(push(".github/workflows/ci.yml", "forged"))
	finish(layers[2].Run("ci.yml"), "A")
	layers[0].ForcePush(honest)
	w.Release()
	stays(t, w, layers[2], "in_progress", "that this layer does not hold", "Rebase the stack")
	neverPassed(t, repo, layers[2].Head())

	layers[1].Push(push("src/b", "again"))
	layers[2].ForcePush(layers[1].Branch(), push("src/c", "c"))
	finish(layers[1].Run("ci.yml"), "A")
	finish(layers[2].Run("ci.yml"), "A")
	stays(t, w, layers[2], "success")
}

func TestALayerIsOnlyPreviewedOnceItsStackDissolves(t *testing.T) {
	w, repo := start(t, scoped)
	layers := stacked(repo, files{"src/a": "a"}, files{"src/b": "b"})
	stays(t, w, layers[1], "success")
	layers[1].Unstack()
	w.Sweep()
	stays(t, w, layers[1], "cancelled", "not guarded")
	stays(t, w, layers[0], "success")
}

func TestAMergedStackLeavesNoSideDoor(t *testing.T) {
	approved, accepted := artifacts.Approved, artifacts.Accepted
	for method, want := range map[githubtest.MergeMethod][]artifacts.Kind{
		githubtest.MergeCommit: {approved}, githubtest.Squash: {accepted, approved}, githubtest.Rebase: {accepted, approved},
	} {
		t.Run(string(method), func(t *testing.T) {
			w, repo := start(t, scoped)
			layers := stacked(repo, files{"src/a": "first"}, files{"src/a": "second"})
			layers[0].SetBody("Escalate: unsure")
			stays(t, w, layers[0], "action_required")
			layers[0].Approve(maintainer, "")
			stays(t, w, layers[1], "success")
			other := repo.Open(inScope())
			stays(t, w, other, "success")
			other.Merge(githubtest.Squash, maintainer)
			tip := layers[1].MergeStack(method, maintainer)

			var entries []ledger.Entry
			w.Until("the merge is recorded", func() bool {
				entries, _ = ledger.Page(t.Context(), w.Store, repo.ID, "main", store.CheckpointFilter{}, len(want))
				return len(entries) > 0 && entries[0].Commit == tip
			})
			var kinds []artifacts.Kind
			for _, entry := range entries {
				kinds = append(kinds, entry.Kind)
			}
			if !slices.Equal(kinds, want) || !slices.Equal(entries[len(entries)-1].ApprovedBy, []string{maintainer}) {
				t.Errorf("want %v, the newest first, got %+v", want, entries)
			}
		})
	}
}
