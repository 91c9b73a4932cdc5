package main

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"exitcheck/internal/rig/githubtest"
)

// files are contents by path. In a change, no content removes the file.
type files = githubtest.Files

const contractPath = ".github/exitcheck.yml"

// repository makes a packed repository whose branch named topic holds a change.
// Main has moved on since they parted, so to judge it takes a real merge.
func (b bench) repository(name, contract string, base, change files) string {
	var stream bytes.Buffer
	commit := func(branch, from string, changes ...files) {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter A <a@example.com> 1700000000 +0000\ndata 6\nChange\n%s", branch, from)
		for _, each := range changes {
			for _, path := range slices.Sorted(maps.Keys(each)) {
				if each[path] == "" {
					fmt.Fprintf(&stream, "D %s\n", path)
				} else {
					fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(each[path]), each[path])
				}
			}
		}
	}
	commit("main", "", files{contractPath: "version: 1\n" + contract}, base)
	commit("topic", "from refs/heads/main\n", change)
	commit("main", "", files{"NEWS.md": "Main has moved on.\n"})

	dir := b.file(name)
	run("", "git", "init", "--quiet", "--initial-branch=main", dir)
	importer := command(dir, "git", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet")
	importer.Stdin = &stream
	finish(importer, 0)
	return dir
}

// sourcePath spreads files over services of 40 packages of 50 files.
func sourcePath(n int) string {
	return fmt.Sprintf("services/service%02d/internal/package%02d/file%02d.go", n/2000, n/50%40, n%50)
}
