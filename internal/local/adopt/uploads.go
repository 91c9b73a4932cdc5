package adopt

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/text/lazy"
)

// The names of the artifacts that init adds start with these. In a matrix, they end in a dot and the leg's number.
const (
	testsArtifact    = "tests-"
	coverageArtifact = "exitcheck-coverage-"
	crossedArtifact  = "crossed-"
	legNumber        = ".${{ strategy.job-index }}"

	anyReport = "**/*.{json,xml,trx}"
)

// An evidence is one entry of a contract's "evidence".
type evidence struct {
	Name, Workflow, Artifact string
	Files, When              []string

	Expect  int  // above 1 for a matrix whose size is known
	Unsized bool // the number of artifacts is not known
	step    int  // that uploads it
}

var (
	otherReport = lazy.Regexp(`(?i)coverage|cobertura|jacoco|clover|lint|checkstyle|spotbugs|pmd|bom|sarif|bench`)
	testReport  = lazy.Regexp(`(?i)[jx]unit|test|spec`)
	jvmReports  = lazy.Regexp(`(surefire-reports|failsafe-reports|build/test-results(/[^/.]+)?)[/*]*$`)
	ownArtifact = lazy.Regexp(`^` + testsArtifact + `((?:go|jest|vitest|mocha|node|bun|pytest|dotnet|maven|gradle|nextest|rspec)(?:-\d+)?)(?:` + regexp.QuoteMeta(legNumber) + `)?$`)
)

// reportPattern returns the pattern for the test reports among what a step uploads, or "".
func (j *job) reportPattern(step workflow.Step) string {
	writesJSON := slices.ContainsFunc(j.runs(), func(r testRun) bool { return r.ID == "go" && r.has("-json", "--json", "--jsonfile") })
	for line := range strings.Lines(step.With["path"]) {
		line = workflow.Expression.ReplaceAllString(strings.TrimSpace(line), "*")
		extension := path.Ext(line)
		switch named := testReport.MatchString(step.With["name"] + line); {
		case strings.HasPrefix(line, "!") || otherReport.MatchString(path.Base(line)) || path.Base(line) == "*.xml" && otherReport.MatchString(line):
		case strings.Contains(line, "exitcheck-tests-") || ownArtifact.MatchString(step.With["name"]) && extension != "":
			return anyReport
		case jvmReports.MatchString(line):
			return "**/TEST-*.xml"
		case named && extension == ".xml", extension == ".trx", named && (extension == ".json" || extension == ".jsonl") && writesJSON:
			return "**/" + path.Base(line)
		case extension == "" && line != "" && strings.Contains(strings.ToLower(step.With["name"]+line), "junit"):
			return "**/*.xml"
		}
	}
	return ""
}

// uploaded returns the artifact that a step uploads for a pull request, as evidence without a name.
func (j *job) uploaded(i int) (e evidence, ok bool) {
	step := j.Steps[i]
	name := cmp.Or(step.With["name"], "artifact")
	e = evidence{Workflow: j.caller.name, Artifact: workflow.Expression.ReplaceAllString(name, "*"), When: j.when(), step: i, Unsized: !j.sized}
	var names []string
	for _, l := range j.legs {
		if allows, certain := l.context.Allows(step.If); allows && !j.inOtherRepository(l.context, resolve(workspaceFolder, strings.TrimSpace(step.With["path"]))) {
			names, e.Unsized = append(names, l.context.Fill(name)), e.Unsized || !certain
		}
	}
	if e.Expect = len(distinct(names)); e.Unsized || j.doubt != "" {
		e.Expect, e.Unsized = 1, e.Artifact != name
	}
	// A name that is all expressions would match every other artifact too.
	return e, step.UsesAction("actions/upload-artifact") && len(names) > 0 && strings.Trim(e.Artifact, "*-_. ") != "" && isPattern(e.Artifact)
}

// reports returns the test reports that the job uploads.
func (j *job) reports() (found []evidence) {
	for i, step := range j.Steps {
		if e, ok := j.uploaded(i); ok && isPattern(j.reportPattern(step)) {
			e.Files = []string{j.reportPattern(step)}
			found = append(found, e)
		}
	}
	return found
}

// coverage returns the coverage that the job uploads under the name that init gave it.
func (j *job) coverage() (e evidence, ok bool) {
	if i := slices.IndexFunc(j.Steps, func(s workflow.Step) bool { return strings.HasPrefix(s.With["name"], coverageArtifact) }); i >= 0 {
		e, ok = j.uploaded(i)
		// What writes coverage up afterwards may not work with the oldest version of a matrix.
		if i > 1 && j.Steps[i-2].Name == "Write the coverage report" {
			e.Expect = 1
		}
	}
	return e, ok
}

var anyDepth = lazy.Regexp(`\*\*([^/])`)

// when mirrors the path filter of the job's workflow. A job that decides as it runs is taken to run when its code changes.
func (j *job) when() (patterns []string) {
	if j.doubt != "" && len(j.runs()) > 0 {
		return sourcePatterns(j.runs())
	}
	trigger, ok := j.caller.On[workflow.PullRequest]
	if !ok {
		trigger = j.caller.On[workflow.Push]
	}
	if patterns = slices.Clone(trigger.Paths); len(trigger.PathsIgnore) > 0 {
		patterns = []string{"**"}
	}
	for _, ignored := range trigger.PathsIgnore {
		patterns = append(patterns, strings.TrimPrefix("!"+ignored, "!!"))
	}
	for i, pattern := range patterns {
		patterns[i] = anyDepth.ReplaceAllString(pattern, "**/*$1")
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return !isPattern(strings.TrimPrefix(pattern, "!")) })
}

func isPattern(text string) bool {
	return !strings.HasPrefix(text, "!") && new(contract.Pattern).UnmarshalText([]byte(text)) == nil
}
