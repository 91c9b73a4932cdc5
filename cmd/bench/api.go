package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitcheck/internal/rig/githubtest"

	"go.yaml.in/yaml/v3"
)

const (
	oasdiffModule            = "github.com/oasdiff/oasdiff@v1.39.0"
	oasdiffError             = 3 // the level above a warning
	olderRelease, newRelease = "23.0.2", "24.0.0"
	changedOperation         = "POST /repos/{owner}/{repo}/issues"
)

func jsonRows(b bench) []row {
	a := b.apiCases("json", func(text string) string { return text })
	one, oneBase := a.compare("one", a.current, a.edited)
	release, releaseBase := a.compare("release", a.older, a.current)
	return []row{
		fraction("API, one operation changed", one.wall, oneBase.wall, 20),
		fraction("… memory", one.peak, oneBase.peak, 10),
		fraction("API, release "+olderRelease+" to "+newRelease, release.wall, releaseBase.wall, 3),
		a.unchanged("API unchanged, on the server"),
	}
}

func yamlRows(b bench) []row {
	a := b.apiCases("yaml", toYAML)
	one, oneBase := a.compare("one", a.current, a.edited)
	release, releaseBase := a.compare("release", a.older, a.current)
	return []row{
		within("API as YAML, one operation changed", one.wall, oneBase.wall, 1),
		within("API as YAML, release to release", release.wall, releaseBase.wall, 1),
		a.unchanged("API as YAML, unchanged, on the server"),
	}
}

// apiCases are three states of GitHub's description, in one format.
type apiCases struct {
	bench
	spec, contract         string
	older, current, edited string
}

func (b bench) apiCases(format string, convert func(string) string) apiCases {
	if _, err := os.Stat(b.program("oasdiff")); err != nil {
		run(b.cache, "go", "install", oasdiffModule)
	}
	current, spec := b.description(newRelease), "openapi."+format
	return apiCases{
		bench: b, spec: spec, contract: fmt.Sprintf("conditions: [api: {spec: %s, permit: compatible}]", spec),
		older: convert(b.description(olderRelease)), current: convert(current), edited: convert(withRequiredParameter(current)),
	}
}

// description returns a release of GitHub's description, which it downloads once.
func (b bench) description(release string) string {
	const member = "package/generated/api.github.com.json"
	kept := filepath.Join(b.cache, "octokit-openapi-"+release+".json")
	if _, err := os.Stat(kept); err != nil {
		run(b.dir, "tar", "-xzf", run(b.dir, "npm", "pack", "--silent", "@octokit/openapi@"+release), member)
		check(os.Rename(b.file(member), kept))
	}
	return string(must(os.ReadFile(kept)))
}

func withRequiredParameter(description string) string {
	const list = `"parameters": [`
	at := strings.Index(description, `"operationId": "issues/create",`)
	return description[:at] + strings.Replace(description[at:], list, list+`{"name": "team", "in": "query", "required": true, "schema": {"type": "string"}},`, 1)
}

// toYAML writes JSON in block style, with its keys in the same order.
func toYAML(text string) string {
	var document yaml.Node
	check(yaml.Unmarshal([]byte(text), &document))
	for nodes := document.Content; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		nodes[0].Style = 0
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	check(encoder.Encode(&document))
	return out.String()
}

// compare requires that Exitcheck reject every operation in which oasdiff finds an error.
func (a apiCases) compare(name, base, head string) (ours, theirs usage) {
	repo := a.repository(name, a.contract, files{a.spec: base}, files{a.spec: head})
	baseFile, headFile := a.write("base-"+a.spec, base), a.write("head-"+a.spec, head)
	var broken []string
	oasdiff := func() usage {
		output, used := a.timed("", a.program("oasdiff"), "breaking", "--format", "json", baseFile, headFile)
		var changes []struct {
			Operation, Path string
			Level           int
		}
		check(json.Unmarshal([]byte(output), &changes))
		for _, c := range changes {
			if c.Level == oasdiffError {
				broken = append(broken, c.Operation+" "+c.Path)
			}
		}
		require(len(broken) > 0, "%s: oasdiff finds nothing breaking", repo)
		return used
	}
	if head == a.edited {
		return race(a.rejection(repo, changedOperation), oasdiff)
	}
	return race(func() usage {
		subjects, used := a.judge(repo, rejected)
		for _, operation := range broken {
			require(slices.Contains(subjects, operation), "%s: oasdiff finds %s broken, and Exitcheck does not", repo, operation)
		}
		return used
	}, oasdiff)
}

// unchanged times a server's later heads that leave the description alone, beside those of a server without the condition.
func (a apiCases) unchanged(work string) row {
	heads := func(contract string) (judge, stop func() usage) {
		w, n := a.serve("version: 1\n"+contract), 0
		w.repo.Push("main", githubtest.Commit{Files: files{a.spec: a.current}})
		judge = func() usage {
			n++
			w.Hold()
			pr := w.propose(n)
			start := time.Now()
			w.Release()
			pr.WaitCheck("success")
			took := since(start)
			w.settle()
			return usage{wall: took}
		}
		judge() // the first reads it
		return judge, w.stop
	}
	with, stopWith := heads(a.contract)
	defer stopWith()
	without, stopWithout := heads("conditions: [scope: {allow: [services/]}]")
	defer stopWithout()
	ours, theirs := race(with, without)
	return within(work, ours.wall, theirs.wall, 2)
}
