package checks_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"exitcheck/checks"
	"exitcheck/formats/testreport"
)

// reports are the texts of a side's reports, by artifact.
type reports map[string]string

func (r reports) evidence(t *testing.T) (e checks.Evidence) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(r)) {
		report := r[name]
		if strings.HasPrefix(report, "<") {
			report = "<testsuites>" + report + "</testsuites>"
		}
		tests, err := testreport.Read(strings.NewReader(report))
		if err != nil {
			t.Fatal(err)
		}
		e.Tests, e.Reports = append(e.Tests, tests), append(e.Reports, checks.ReportName{Artifact: name, File: "report"})
	}
	return e
}

// suite writes cases given as class.name. One that ends in "!" fails, and in "?" is skipped.
func suite(attributes string, cases ...string) string {
	text := "<testsuite " + attributes + ">"
	for _, c := range cases {
		class, name, _ := strings.Cut(strings.TrimRight(c, "!?"), ".")
		text += fmt.Sprintf("<testcase classname=%q name=%q>%s</testcase>", class, name, map[byte]string{'!': "<failure/>", '?': "<skipped/>"}[c[len(c)-1]])
	}
	return text + "</testsuite>"
}

func TestWhichTestIsWhich(t *testing.T) {
	s := func(cases ...string) string { return suite(`name="s"`, cases...) }
	one := func(suites ...string) reports { return reports{"unit": strings.Join(suites, "")} }
	const (
		plain      = "regression: {evidence: unit}"
		retries    = "regression: {evidence: unit, flaky: pass}"
		partial    = "regression: {evidence: unit, partial: true}"
		acceptance = "acceptance: {evidence: unit, tests: [c.a]}"

		price, date       = `name="price"`, `name="date"`
		chromium, firefox = `name="a.spec.ts" hostname="chromium"`, `name="a.spec.ts" hostname="firefox"`

		q        = `{"Action":"pass","Package":"q","Test":"TestQ"}` + "\n" + `{"Action":"pass","Package":"q"}` + "\n"
		pRuns    = `{"Action":"pass","Package":"p","Test":"TestP"}` + "\n"
		pPasses  = `{"Action":"pass","Package":"p"}` + "\n"
		pFilters = `{"Action":"output","Package":"p","Output":"testing: warning: no tests to run\n"}` + "\n"
		pBreaks  = `{"Action":"fail","Package":"p","FailedBuild":"p"}` + "\n"
		unloaded = `<testsuite name="pytest"><testcase name="test_pay"><error message="collection failure"/></testcase></testsuite>`
	)
	for name, c := range map[string]struct {
		condition  string
		base, head reports
		want       checks.Outcome
	}{
		"a namesake in another suite is gone": {plain, one(suite(price, "c.a"), suite(date, "c.a")), one(suite(date, "c.a")), checks.Escalate},
		"a namesake in another file is gone":  {plain, one(suite(`file="x"`, "c.a"), suite(`file="y"`, "c.a")), one(suite(`file="x"`, "c.a"), suite(`file="z"`, "c.a")), checks.Escalate},
		"a namesake in one suite is gone":     {plain, one(s("c.a", "c.a")), one(s("c.a")), checks.Escalate},
		"a namesake takes its place":          {plain, one(suite(price, "test.a")), one(suite(date, "test.a")), checks.Escalate},
		"a namesake is added":                 {plain, one(s("c.a")), one(s("c.a?", "c.a")), checks.Accept},
		"namesakes trade a failure":           {plain, one(s("c.a", "c.a!")), one(s("c.a!", "c.a")), checks.Reject},
		"a project skips it":                  {plain, one(suite(chromium, "c.a"), suite(firefox, "c.a")), one(suite(chromium, "c.a"), suite(firefox, "c.a?")), checks.Escalate},
		"projects come in another order":      {plain, one(suite(chromium, "c.a"), suite(firefox, "c.a!")), one(suite(firefox, "c.a!"), suite(chromium, "c.a")), checks.Accept},
		"its suite and machine are others":    {plain, one(suite(`name="x" hostname="m"`, "c.a!", "c.b")), one(suite(`name="y" hostname="n"`, "c.a!", "c.b")), checks.Accept},

		"only the head names a machine": {plain, one(s("c.a", "c.a")), one(suite(`name="s" hostname="m"`, "c.a"), s("c.a")), checks.Accept},
		"so, and one is gone":           {plain, one(s("c.a", "c.a")), one(suite(`name="s" hostname="m"`, "c.a")), checks.Escalate},
		"so, and one fails":             {plain, one(s("c.a", "c.a")), one(suite(`name="s" hostname="m"`, "c.a!"), s("c.a")), checks.Reject},

		"a retry":                        {retries, one(s("c.a")), one(s("c.a!", "c.a!", "c.a")), checks.Accept},
		"no retry: another project":      {retries, one(s("c.b")), one(s("c.b"), suite(chromium, "c.a!"), suite(firefox, "c.a")), checks.Reject},
		"no retry: the baseline has 2":   {retries, one(s("c.a", "c.a")), one(s("c.a!", "c.a")), checks.Reject},
		"the baseline needed a retry":    {plain, one(s("c.a!", "c.a")), one(s("c.a")), checks.Accept},
		"it was flaky, and now it fails": {plain, one(s("c.a!", "c.a")), one(s("c.a!", "c.a!")), checks.Reject},

		"legs trade a failure":    {plain, reports{"linux": s("c.a"), "win": s("c.a!")}, reports{"linux": s("c.a!"), "win": s("c.a")}, checks.Reject},
		"a leg gives way":         {plain, reports{"linux": s("c.a"), "win": s("c.a")}, reports{"linux": s("c.a"), "mac": s("c.a")}, checks.Escalate},
		"a leg's version rises":   {plain, reports{"node-20": s("c.a"), "node-22": s("c.a")}, reports{"node-22": s("c.a"), "node-24": s("c.a")}, checks.Accept},
		"it moves between shards": {plain, reports{"x": s("c.a!", "c.b"), "y": s("c.c")}, reports{"x": s("c.b"), "y": s("c.a!", "c.c")}, checks.Accept},
		"it moves within a leg": {
			plain, reports{"linux-1": s("c.a"), "win-1": s("c.a!"), "win-2": s("c.b")}, reports{"linux-2": s("c.a"), "win-1": s("c.b"), "win-2": s("c.a!")}, checks.Accept,
		},

		"one that failed is skipped":       {plain, one(s("c.a!", "c.b")), one(s("c.a?", "c.b")), checks.Escalate},
		"one that was skipped is gone":     {plain, one(s("c.a?", "c.b")), one(s("c.b")), checks.Accept},
		"a broken package is gone":         {plain, one(pBreaks, q), one(q), checks.Escalate},
		"a broken package is mended":       {plain, one(pBreaks, q), one(pRuns, pPasses, q), checks.Accept},
		"a file that did not load is gone": {plain, one(unloaded, suite(`name="pytest"`, "c.b")), one(suite(`name="pytest"`, "c.b")), checks.Escalate},
		"that file is mended":              {plain, one(unloaded, suite(`name="pytest"`, "c.b")), one(suite(`name="pytest"`, "c.b", "test_pay.a")), checks.Accept},
		"a hook is mended":                 {plain, one(suite(`name="s" errors="1"`, "c.a")), one(s("c.a")), checks.Accept},
		"a package exits early":            {partial, one(pRuns, pPasses, q), one(pPasses, q), checks.Escalate},
		"a package always did":             {plain, one(pPasses, q), one(pPasses, q), checks.Accept},
		"a package is filtered out":        {partial, one(pRuns, pPasses, q), one(pFilters, pPasses, q), checks.Accept},

		"required, and never for that leg":      {acceptance, reports{"linux": s("c.a!"), "win": s("c.a?")}, reports{"linux": s("c.a"), "win": s("c.a?")}, checks.Accept},
		"required, and now skipped on a leg":    {acceptance, reports{"linux": s("c.a!"), "win": s("c.a!")}, reports{"linux": s("c.a"), "win": s("c.a?")}, checks.Reject},
		"required, and its namesake is skipped": {acceptance, one(s("c.b")), one(suite(price, "c.a"), suite(date, "c.a?")), checks.Reject},
		"required, and gone from a leg":         {acceptance, reports{"linux": s("c.a!"), "win": s("c.a!")}, reports{"linux": s("c.a"), "win": s("c.b")}, checks.Reject},
		"required of every change":              {acceptance, one(s("c.a")), one(s("c.a")), checks.Accept},
	} {
		story := newStory("evidence: {unit: {workflow: ci.yml}}\nconditions: [" + c.condition + "]")
		story.baseline, story.head = map[string]checks.Evidence{"unit": c.base.evidence(t)}, map[string]checks.Evidence{"unit": c.head.evidence(t)}
		story.expect(t, c.want, name)
	}
}

func TestNoBaselineNeverRejects(t *testing.T) {
	for missing, want := range map[string]checks.Outcome{"escalate": checks.Escalate, "reject": checks.Escalate, "warn": checks.Accept} {
		s := newStory("evidence: {unit: {workflow: ci.yml}}\nconditions: [regression: {evidence: unit, missing: " + missing + "}]")
		s.head = map[string]checks.Evidence{"unit": reported("a=passed")}
		s.expect(t, want, missing)
	}
}
