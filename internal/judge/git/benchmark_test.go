package git

import (
	"fmt"
	"testing"

	"exitcheck/internal/rig/gittest"
)

const manyFiles = 100_000

// generated returns every step-th of the many files, in one version.
func generated(folder, version string, step int) files {
	all := files{}
	for i := 0; i < manyFiles; i += step {
		all[fmt.Sprintf("%s/%02d/%02d/file%d.go", folder, i/2500, i/50%50, i)] = fmt.Sprintf("package p\n\n// File %d\n// %s\n", i, version)
	}
	return all
}

func BenchmarkManyFiles(b *testing.B) {
	repo, ctx := gittest.New(b), b.Context()
	root := repo.Import("main", generated("src", "first", 1))
	base := repo.Import("main", files{"go.mod": "module example.com/m\n"}, root)
	few := repo.Import("few", generated("src", "second", manyFiles/20), root)
	all := repo.Import("all", generated("src", "second", 1), root)
	moves := generated("lib", "first", 1)
	moves["src"] = removed
	moved := repo.Import("moved", moves, root)
	repo.Git("reset", "--quiet", "--hard")
	local, url := open(b, repo.Dir), repo.Serve(token)
	warm := openMirror(b, newMirrors(b), 1, url)
	tipOf(b, warm, "main")

	measure := func(name string, want int, work func(b *testing.B) int) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				equal(b, "count", work(b), want)
			}
		})
	}
	b.Run("20 changed/merge-base and diff-tree", func(b *testing.B) {
		for b.Loop() {
			repo.Git("diff-tree", "-r", "-z", "--raw", repo.Git("merge-base", base, few), few)
		}
	})
	measure("20 changed/all that check asks", 20, func(b *testing.B) int {
		local := must(Open(ctx, repo.Dir))(b)
		defer local.Close()
		tip, head := must(local.DefaultBranch(ctx))(b).Commit, must(local.Resolve(ctx, "few"))(b).Commit
		must(local.Commits(ctx, tip, head))(b)
		contentAt(b, &local.Repo, tip, "go.mod")
		return len(must(local.Changes(ctx, tip, must(local.Merge(ctx, tip, head))(b).Tree))(b))
	})
	measure("20 changed/Edits", 20, func(b *testing.B) int { return len(must(local.Edits(ctx, root, few, nil))(b)) })
	measure("all changed/Changes", manyFiles, func(b *testing.B) int { return len(must(local.Changes(ctx, root, all))(b)) })
	measure("all changed/Edits", manyFiles, func(b *testing.B) int { return len(must(local.Edits(ctx, root, all, nil))(b)) })
	measure("all changed/Edits in a new mirror", manyFiles, func(b *testing.B) int {
		return len(must(mirrorOf(b, repo, all).Edits(ctx, root, all, nil))(b))
	})
	measure("all moved/Edits", manyFiles, func(b *testing.B) int { return len(must(local.Edits(ctx, root, moved, nil))(b)) })
	measure("List", manyFiles, func(b *testing.B) int { return len(must(local.List(ctx, root, nil, true))(b)) })
	measure("Snapshot", len(base), func(b *testing.B) int { return len(must(local.Snapshot(ctx))(b)) })
	measure("Fetch in a warm mirror", len(base), func(b *testing.B) int { return len(tipOf(b, warm, "main")) })
}
