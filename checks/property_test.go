package checks_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/formats/testreport"
	"exitcheck/sast"
)

var (
	loosest = []checks.Outcome{checks.Reject, checks.Wait, checks.Escalate, checks.Accept}

	somePaths      = []string{"src/a.go", "src/b.go", "src/c.go", "docs/a.md", "src/\xff", "tests/a.go", workflow}
	someConditions = []string{
		"scope: {allow: [src, docs]}", "scope: {deny: docs}", "protected: {paths: tests}", "approval: {sample: 0.3}",
		"regression: {evidence: [unit, slow]}", "regression: {evidence: unit, flaky: pass, missing: warn}",
		"regression: {evidence: slow, strict: true, ignore: a}", "acceptance: {evidence: [unit, slow], tests: [a, b]}",
		"sast: {evidence: scan}", "ci: {checks: [name: build]}",
	}
)

// A draft is a story whose layers are still lists: its settings, then its conditions.
type draft struct {
	story
	random *rand.Rand
	lists  [3][]string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func (d *draft) addCondition(layer int) {
	d.lists[layer] = append(d.lists[layer], fmt.Sprintf("{%s, on_fail: %s%s}",
		pick(d.random, someConditions...), pick(d.random, "reject", "escalate", "warn"), pick(d.random, "", "", ", when: docs")))
}

func (d *draft) addLayer(layer int) {
	settings := pick(d.random, "", "", "mode: observe", "require_trace: true", "approvers: [lead]")
	if layer == 2 {
		settings = "task: {agent: {model: model-a}}"
	}
	d.lists[layer] = []string{settings + "\nevidence: {unit: &ci {workflow: ci.yml}, slow: *ci, scan: *ci}"}
	for range d.random.IntN(3) {
		d.addCondition(layer)
	}
}

func (d *draft) evidence() (e checks.Evidence) {
	for range 1 + d.random.IntN(3) {
		var tests []testreport.Test
		for range 1 + d.random.IntN(5) {
			tests = append(tests, testreport.Test{
				ID: pick(d.random, "a", "b", "c"), Place: &testreport.Place{},
				Outcome: pick(d.random, testreport.Passed, testreport.Passed, testreport.Passed, testreport.Passed, testreport.Failed, testreport.Skipped),
			})
		}
		scan := sast.Report{Tools: []string{"scanner"}}
		for range d.random.IntN(2) {
			scan.Findings = append(scan.Findings, sast.Finding{
				Tool: "scanner", Rule: pick(d.random, "x", "y"), Severity: pick(d.random, sast.Low, sast.Medium, sast.High), Path: "lib.go", Line: 2,
			})
		}
		e.Tests, e.Scans = append(e.Tests, tests), append(e.Scans, scan)
		e.Reports = append(e.Reports, checks.ReportName{File: []string{"linux", "mac", "windows"}[len(e.Reports)]})
	}
	return pick(d.random, e, e, e, e, e, checks.Evidence{Pending: "is queued"}, checks.Evidence{Missing: "has expired"})
}

func (d *draft) verdict(t *testing.T) checks.Verdict {
	t.Helper()
	for i, text := range []*string{&d.organisation, &d.repository, &d.task} {
		if list := d.lists[i]; list != nil {
			*text = list[0] + "\nconditions: [" + strings.Join(list[1:], ", ") + "]"
		}
	}
	return d.decide(t)
}

// forAll holds a property for random stories, among which is every outcome.
func forAll(t *testing.T, holds func(d *draft, before checks.Verdict) bool) {
	t.Helper()
	seen := map[checks.Outcome]bool{}
	for seed := range uint64(400) {
		d := &draft{story: newStory(""), random: rand.New(rand.NewPCG(seed, 0))}
		d.addLayer(1)
		for _, layer := range []int{0, 2} {
			if d.random.IntN(2) == 0 {
				d.addLayer(layer)
			}
		}
		d.changed = slices.DeleteFunc(slices.Clone(somePaths), func(string) bool { return d.random.IntN(3) > 0 })
		d.head = map[string]checks.Evidence{"unit": d.evidence(), "slow": d.evidence(), "scan": d.evidence()}
		d.baseline = map[string]checks.Evidence{"unit": d.evidence(), "slow": d.evidence(), "scan": d.evidence()}
		d.runs = map[string]checks.CheckRun{"github-actions/build": {Conclusion: pick(d.random, "success", "success", "failure")}}
		d.Draw, d.WaitUntil, d.DecideBy = d.random.Float64(), pick(d.random, time.Time{}, time.Time{}, noon), pick(d.random, time.Time{}, time.Time{}, noon)

		before := d.verdict(t)
		if seen[before.Outcome] = true; !holds(d, before) {
			t.Fatalf("seed %d: %+v\nbecame %+v\nin %+v", seed, before, d.verdict(t), d.story)
		}
	}
	if len(seen) != len(loosest) {
		t.Errorf("the stories give only %v", seen)
	}
}

func noLooser(after, before checks.Verdict) bool {
	return slices.Index(loosest, after.Outcome) <= slices.Index(loosest, before.Outcome)
}

func TestOrderDoesNotCount(t *testing.T) {
	forAll(t, func(d *draft, before checks.Verdict) bool {
		shuffle(d.random, d.changed)
		for _, list := range d.lists {
			shuffle(d.random, list[min(1, len(list)):])
		}
		for _, name := range []string{"unit", "slow", "scan"} {
			for _, evidence := range []checks.Evidence{d.head[name], d.baseline[name]} {
				d.random.Shuffle(len(evidence.Tests), func(i, j int) {
					evidence.Tests[i], evidence.Tests[j] = evidence.Tests[j], evidence.Tests[i]
					evidence.Reports[i], evidence.Reports[j] = evidence.Reports[j], evidence.Reports[i]
				})
				shuffle(d.random, evidence.Scans)
			}
		}
		after := d.verdict(t)
		return after.Outcome == before.Outcome && after.ProjectionDigest == before.ProjectionDigest && slices.Equal(after.Shown(), before.Shown())
	})
}

func TestAnotherConditionOrLayerNeverLoosens(t *testing.T) {
	forAll(t, func(d *draft, before checks.Verdict) bool {
		if layer := d.random.IntN(3); d.lists[layer] == nil {
			d.addLayer(layer)
		} else {
			d.addCondition(layer)
		}
		return noLooser(d.verdict(t), before)
	})
}

func TestATraceImprovesNothingButRequireTrace(t *testing.T) {
	forAll(t, func(d *draft, before checks.Verdict) bool {
		if strings.Contains(d.organisation+d.repository, "require_trace") {
			for _, list := range d.lists {
				for i := range list {
					list[i] = strings.Replace(list[i], "require_trace: true", "", 1)
				}
			}
			// It can do no better than if none were required.
			before = d.verdict(t)
			d.lists[1][0] += "\nrequire_trace: true"
		}
		d.Trace = checks.Traced{Present: true, Unreadable: pick(d.random, "", "", "it is cut off"), Models: []string{pick(d.random, "model-a", "model-b")}}
		after := d.verdict(t)
		return noLooser(after, before) && after.ProjectionDigest == before.ProjectionDigest
	})
}
