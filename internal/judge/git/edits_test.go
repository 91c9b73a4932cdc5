package git

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"exitcheck/change"
	"exitcheck/internal/rig/gittest"
)

// describe lists edits as "from>to", then "binary" or each hunk.
func describe(edits []change.Edit) []string {
	var lines []string
	for _, edit := range edits {
		line := edit.From + ">" + edit.To
		if edit.Binary {
			line += " binary"
		}
		for _, hunk := range edit.Hunks {
			line += fmt.Sprintf(" -%d,%d+%d,%d", hunk.Old, hunk.Removed, hunk.New, hunk.Added)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEdits(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 64<<10-1) + "@@ -9 +9 @@\n"
	for name, c := range map[string]struct {
		before, after files
		want          []string
	}{
		"nothing":          {files{"a": "1"}, nil, nil},
		"lines":            {files{"a": "1\n2\n3\n4\n"}, files{"a": "0\n1\n3\nfour"}, []string{"a>a -1,0+1,1 -2,1+3,0 -4,1+4,1"}},
		"new and gone":     {files{"a": "1\n"}, files{"a": removed, "b": "2\n3\n", "empty": ""}, []string{"a> -1,1+1,0", ">b -1,0+1,2", ">empty"}},
		"moved and edited": {files{"a": fileOf("a")}, files{"a": removed, "-\n\xff/\"b": fileOf("a", 5)}, []string{"a>-\n\xff/\"b -5,1+5,1"}},
		"moved, then a copy": {
			files{"a/x": "same\n", "a/y": "same\n"}, files{"a": removed, "b/w": "same\n", "b/x": "same\n", "c/y": "same\n"},
			[]string{">b/w -1,0+1,1", "a/x>b/x", "a/y>c/y"}},
		"namesakes moved and edited": {
			files{"a/x": fileOf("a"), "b/x": fileOf("b")}, files{"a": removed, "b": removed, "c/x": fileOf("b", 1), "d/x": fileOf("a", 2)},
			[]string{"b/x>c/x -1,1+1,1", "a/x>d/x -2,1+2,1"}},
		"file to folder":     {files{"a": "1\n"}, files{"a": removed, "a/b": "2\n"}, []string{"a> -1,1+1,0", ">a/b -1,0+1,1"}},
		"binary on one side": {files{"a": "1\n", "b": "\x00"}, files{"a": "\x00", "b": "1\n"}, []string{"a>a binary", "b>b binary"}},
		"binary moved":       {files{"a": "\x00"}, files{"a": removed, "b": "\x00"}, []string{"a>b binary"}},
		"like a patch":       {files{"a": ""}, files{"a": "diff --git a/0 b/7\n@@ -1 +1 @@\nBinary files a\n" + long}, []string{"a>a -1,0+1,4"}},
		"attributes": {
			files{".gitattributes": "* binary\n0 -diff\nb diff\n", "a": "1\n"}, files{"a": "2\n", "b": "\x00"},
			[]string{"a>a -1,1+1,1", ">b binary"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			base := repo.Import("main", c.before)
			head := repo.Import("main", c.after, base)
			equal(t, "edits", describe(must(open(t, repo.Dir).Edits(t.Context(), base, head, nil))(t)), c.want)
		})
	}
}

func TestATypeChangeIsOneEdit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	file := repo.Commit("Start", files{"a": "1\n2\n"})
	link := commitEntry(repo, "a", change.Entry{Mode: change.Symlink, ID: blob(repo, "/target")})
	module := commitEntry(repo, "a", change.Entry{Mode: change.Submodule, ID: noSuch})
	moved := commitEntry(repo, "a", change.Entry{Mode: change.Submodule, ID: file})
	local := open(t, repo.Dir)
	for _, c := range [][3]string{{file, link, "a>a -1,2+1,1"}, {module, file, "a>a -1,0+1,2"}, {module, moved, "a>a"}} {
		equal(t, "edits", describe(must(local.Edits(t.Context(), c[0], c[1], nil))(t)), c[2:])
	}
}

func TestEditsFetchOnlyWhatIsKept(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	base := repo.Import("main", files{"a.go": fileOf("a"), "b.md": fileOf("b"), "c.md": fileOf("c")})
	head := repo.Import("main", files{"a.go": fileOf("a", 1), "b.md": fileOf("b", 1), "c.md": removed, "c.go": fileOf("c", 1)}, base)
	mirror := mirrorOf(t, repo, head)
	edits := must(mirror.Edits(t.Context(), base, head, func(path string) bool { return strings.HasSuffix(path, ".go") }))(t)
	equal(t, "edits", describe(edits), []string{"a.go>a.go -1,1+1,1", ">c.go -1,0+1,20"})
	equal(t, "blobs", countBlobs(t, mirror), 3)
	equal(t, "fetches of blobs", len(mirror.store.view().Packs)-1, 1)
}

func TestAFileTooLargeToCompareIsBinary(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	base := repo.Import("main", files{"a": "1\n"})
	head := repo.Import("main", files{"a": strings.Repeat("x", maxCompareBytes+1)}, base)
	equal(t, "edits", describe(must(open(t, repo.Dir).Edits(t.Context(), base, head, nil))(t)), []string{"a>a binary"})
}

func TestRenamesPastTheLimit(t *testing.T) {
	t.Parallel()
	before, after := files{}, files{"old": removed}
	for i := range renameLimit + 1 {
		edited, exact := fmt.Sprintf("edited%04d", i), fmt.Sprintf("exact%04d", i)
		before["old/"+edited], after["new/"+edited] = fileOf(edited), fileOf(edited, 1)
		before["old/"+exact], after["new/"+exact+".txt"] = exact, exact
	}
	repo := gittest.New(t)
	base := repo.Import("main", before)
	edits := must(open(t, repo.Dir).Edits(t.Context(), base, repo.Import("main", after, base), nil))(t)
	equal(t, "edits", len(edits), len(before))
	for _, edit := range edits {
		equal(t, "source", edit.From, "old"+strings.TrimSuffix(strings.TrimPrefix(edit.To, "new"), ".txt"))
	}
}

func TestHunksTurnTheOldTextIntoTheNew(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	before, after := files{}, files{}
	for i := range 300 {
		for _, side := range []files{before, after} {
			content := make([]byte, random.IntN(30))
			for j := range content {
				content[j] = "ab@\r\n\n\n"[random.IntN(7)]
			}
			side[fmt.Sprint(i)] = string(content)
		}
	}
	repo := gittest.New(t)
	base := repo.Import("main", before)
	edits := must(open(t, repo.Dir).Edits(t.Context(), base, repo.Import("main", after, base), nil))(t)
	for _, edit := range edits {
		lines, target := slices.Collect(strings.Lines(before[edit.From])), slices.Collect(strings.Lines(after[edit.To]))
		for _, h := range slices.Backward(edit.Hunks) {
			lines = slices.Replace(lines, h.Old-1, h.Old-1+h.Removed, target[h.New-1:h.New-1+h.Added]...)
		}
		before[edit.From] = strings.Join(lines, "")
	}
	equal(t, "patched files", before, after)
}

func TestAFileWithTooManyLinesToCompareIsBinary(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	base := repo.Import("main", files{"a": "1\n"})
	head := repo.Import("main", files{"a": strings.Repeat("\n", maxCompareLines+1)}, base)
	equal(t, "edits", describe(must(open(t, repo.Dir).Edits(t.Context(), base, head, nil))(t)), []string{"a>a binary"})
}
