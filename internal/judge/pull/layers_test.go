package pull_test

import (
	"fmt"
	"testing"

	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
)

const notAnAgent = "it is for agents' pull requests, and this one has no mark of an agent"

func layerOf(t *testing.T, level contract.Level, settings string) contract.Layer {
	t.Helper()
	layer, err := contract.Parse(level, "exitcheck.yml", []byte("version: 1\n"+settings))
	if err != nil {
		t.Fatal(err)
	}
	return layer
}

func layersOf(t *testing.T, settings string) pull.Layers {
	t.Helper()
	return pull.Layers{Valid: []contract.Layer{layerOf(t, contract.Repository, settings)}, DefaultBranch: "main"}
}

func TestEachSignOfAnAgentIsAMark(t *testing.T) {
	for want, edit := range map[string]func(*pull.History){
		"[]":                              func(*pull.History) {},
		"[Copilot: the author]":           func(h *pull.History) { h.Author.Login = "Copilot" },
		"[build[bot]: the author]":        func(h *pull.History) { h.Author.Login = "build[bot]" },
		"[Codex: the branch's name]":      func(h *pull.History) { h.Branch = "codex/fix" },
		"[Cursor: the description]":       func(h *pull.History) { h.Body = "Made-with: Cursor" },
		"[Cursor: a push]":                func(h *pull.History) { h.Seen = pull.Sightings{saw(pull.SawPusher, "cursoragent")} },
		"[An agent: a named task]":        func(h *pull.History) { h.Body = "Task: T-1" },
		"[An agent: a call for a person]": func(h *pull.History) { h.Claims.Body = "Escalate: stuck" },
		"[Amp: a commit's author or co-author]": func(h *pull.History) {
			h.Commits = []git.Commit{{Message: "Fix\n\nCo-authored-by: Amp <amp@ampcode.com>"}}
		},
	} {
		h := openedBy("person")
		edit(&h)
		h.Seen = append(h.Seen, h.Shown("contract")...)
		equal(t, "marks", fmt.Sprint(h.Marks()), want)
	}
}

func TestADependencyUpdaterIsNoAgentWhateverItQuotes(t *testing.T) {
	h := openedBy("dependabot[bot]")
	h.Author.Bot, h.Body = true, "Task: T-1\nMade-with: Cursor"
	h.Seen = h.Shown("contract")
	equal(t, "marks", len(h.Marks()), 0)
}

func TestWhoseWorkALayerAppliesTo(t *testing.T) {
	const exempt = `agents: {exempt: ["release[bot]"]}`
	own, other := commitBy("release[bot]", "bot@example.com"), commitBy("Someone", "someone@example.com")
	for _, test := range []struct {
		name, settings, author string
		seen                   pull.Sightings
		commits                []git.Commit
		skipped                string
	}{
		{name: "a person", author: "person", skipped: notAnAgent},
		{name: "an agent", author: "copilot"},
		{name: "a mark that was since removed", author: "person", seen: pull.Sightings{saw(pull.SawMark, "Cursor: the description")}},
		{name: "everyone", settings: "applies_to: everyone", author: "person"},
		{name: "an included login", settings: "agents: {include: {logins: [person]}}", author: "Person"},
		{name: "an included pusher", settings: "agents: {include: {logins: [helper]}}", author: "person", seen: pull.Sightings{saw(pull.SawPusher, "helper")}},
		{name: "an included commit author", settings: "agents: {include: {logins: [helper]}}", author: "person", commits: []git.Commit{commitBy("H", "1+helper@users.noreply.github.com")}},
		{name: "an included branch", settings: "agents: {include: {branches: [fix]}}", author: "person"},
		{name: "an included label", settings: "agents: {include: {labels: [ai]}}", author: "person", seen: pull.Sightings{saw(pull.SawLabel, "AI")}},
		{name: "another label", settings: "agents: {include: {labels: [ai]}}", author: "person", seen: pull.Sightings{saw(pull.SawLabel, "bug")}, skipped: notAnAgent},
		{name: "an exempt bot", settings: exempt, author: "release[bot]", commits: []git.Commit{own}, skipped: "`release[bot]` is exempt"},
		{name: "an agent pushes to its branch", settings: exempt, author: "release[bot]", seen: pull.Sightings{saw(pull.SawPusher, "copilot")}},
		{name: "a person adds a commit to it", settings: exempt, author: "release[bot]", commits: []git.Commit{other, own},
			seen: pull.Sightings{saw(pull.SawMark, "release[bot]: a commit's author")}, skipped: notAnAgent},
	} {
		h := openedBy(test.author)
		h.Seen, h.Commits, h.Accounts = test.seen, test.commits, map[string]string{other.Author.Email: "someone"}
		equal(t, test.name, h.Skipped(layersOf(t, test.settings), "main")[contract.Repository], test.skipped)
	}
}

func TestAuthorsAreLookedUpOnlyWhileAnExemptionCanHold(t *testing.T) {
	for _, test := range []struct {
		name, author, account string
		addresses, lookups    int
		exempt                bool
	}{
		{"the author is not exempt", "person", "release", 3, 0, false},
		{"all addresses are the exempt account's", "release", "release", 3, 3, true},
		{"the first is someone else's", "release", "person", 3, 1, false},
		{"there are too many to look up", "release", "release", 21, 20, false},
	} {
		h, layers := openedBy(test.author), layersOf(t, "applies_to: everyone\nagents: {exempt: [release]}")
		h.Accounts = map[string]string{}
		for i := range 2 * test.addresses {
			h.Commits = append(h.Commits, commitBy("R", fmt.Sprint(i/2, "@example.com")))
		}
		for commit := h.NextAuthorToLookUp(layers, "main"); commit != nil; commit = h.NextAuthorToLookUp(layers, "main") {
			h.Accounts[commit.Author.Email] = test.account
		}
		equal(t, test.name, len(h.Accounts), test.lookups)
		equal(t, test.name, len(h.Skipped(layers, "main")) == 1, test.exempt)
	}
}

func TestALayerAppliesOnTheBranchesThatItGuardsAndInPreviews(t *testing.T) {
	both := []contract.Layer{layerOf(t, contract.Organisation, "branches: [release]"), layerOf(t, contract.Repository, "")}
	for _, test := range []struct {
		layers  pull.Layers
		target  string
		guarded bool
		skipped string
	}{
		{pull.Layers{Valid: both}, "main", true, "map[organisation:this layer does not guard `main`]"},
		{pull.Layers{Valid: both}, "release", true, "map[repository:this layer does not guard `release`]"},
		{pull.Layers{Valid: both}, "topic", false, "map[]"},
		{pull.Layers{Broken: true}, "topic", true, "map[]"},
		{pull.Layers{Valid: both[1:], Absent: true}, "topic", true, "map[]"},
	} {
		test.layers.DefaultBranch = "main"
		equal(t, test.target, test.layers.Guards(test.target), test.guarded)
		equal(t, test.target, fmt.Sprint(openedBy("copilot").Skipped(test.layers, test.target)), test.skipped)
	}
}
