package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
)

// coverageRows judges a change to 20 files by a Cobertura report of 50 MB. Each gains ten lines, of which every other one is run.
func coverageRows(b bench) []row {
	const total, changed, old, added = 7000, 20, 200, 10
	base, change := files{}, files{}
	var report strings.Builder
	report.WriteString("<?xml version=\"1.0\" ?>\n<coverage>\n<sources><source>.</source></sources>\n<packages><package name=\"p\"><classes>\n")
	for n := range total {
		path, lines := strings.TrimSuffix(sourcePath(n), ".go")+".py", old
		base[path] = statements(n, old)
		if n%(total/changed) == 0 {
			lines += added
			change[path] = statements(n, lines)
		}
		fmt.Fprintf(&report, "<class name=\"c%d\" filename=%q><lines>\n", n, path)
		for line := 1; line <= lines; line++ {
			fmt.Fprintf(&report, "      <line number=\"%d\" hits=\"%d\"/>\n", line, line%2)
		}
		report.WriteString("</lines></class>\n")
	}
	file := b.write("coverage.xml", report.String()+"</classes></package></packages>\n</coverage>\n")
	repo := b.repository("covered", "evidence: {cover: {workflow: ci.yml}}\nconditions: [coverage: {evidence: [cover]}]", base, change)
	run(repo, "git", "checkout", "--quiet", "topic")

	var ourLines, theirLines []string
	ours, theirs := race(func() usage {
		cmd, read := b.watched(repo, b.program(b.binary), "check", "--head", "topic", "--format", "json", "--evidence", "cover="+file)
		var verdict struct {
			Conditions []struct {
				Findings []struct {
					Path string
					Line int
				}
			}
		}
		check(json.Unmarshal([]byte(finish(cmd, rejected)), &verdict))
		ourLines = nil
		for _, condition := range verdict.Conditions {
			for _, f := range condition.Findings {
				if f.Line > 0 {
					ourLines = append(ourLines, fmt.Sprint(f.Path, ":", f.Line))
				}
			}
		}
		return read()
	}, func() usage {
		_, used := b.timed(repo, "diff-cover", file, "--compare-branch=main", "--json-report", b.file("diff-cover.json"))
		var found struct {
			Files map[string]struct {
				Lines []int `json:"violation_lines"`
			} `json:"src_stats"`
		}
		check(json.Unmarshal(must(os.ReadFile(b.file("diff-cover.json"))), &found))
		theirLines = nil
		for path, file := range found.Files {
			for _, line := range file.Lines {
				theirLines = append(theirLines, fmt.Sprint(path, ":", line))
			}
		}
		return used
	})
	slices.Sort(ourLines)
	slices.Sort(theirLines)
	require(len(theirLines) == changed*added/2 && slices.Equal(ourLines, theirLines), "the uncovered lines differ:\n%.300q\n%.300q", ourLines, theirLines)
	return []row{fraction(fmt.Sprintf("Coverage, by a Cobertura report of %d MB", report.Len()/1e6), ours.wall, theirs.wall, 20)}
}

func statements(file, lines int) string {
	var source strings.Builder
	for line := range lines {
		fmt.Fprintf(&source, "record(%d, %d)\n", file, line)
	}
	return source.String()
}
