package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/gate"
	"exitcheck/text/lazy"
)

const (
	due           = "steps.cross.outputs.due"
	unbuiltReport = "exitcheck-unbuilt.xml"
)

var (
	crossedRuns = []string{"old-code", "old-tests"}

	// A change's tests do not pass these on the old code, and need not.
	onlyChecks = lazy.Regexp(`(?i)lint|prettier|\b(fmt|gofmt|format|vet|ruff|mypy|pyright|staticcheck|clippy|audit|type-?check|codecov|coveralls)\b|test:types|upload-artifact|actions/cache/save`)
	setsUp     = lazy.Regexp(`(?i)\b(install|npm ci|sync|restore|download|get|add|setup|deps|GITHUB_(ENV|PATH|OUTPUT))\b|^yarn\s*(--|$)`)
	builds     = lazy.Regexp(`(?i)\b(build|compile|tsc|tests?|mvnw?|gradlew?)\b`)
)

// addCrossedJob adds a copy of the job that makes the crossed runs. If there is one, it only brings its test paths up to date.
func (p *plan) addCrossedJob(t *suite) error {
	id, file := "exitcheck-"+t.name+"-crossed", t.in.file
	if _, ok := t.in.Jobs[id]; !ok {
		copied, err := t.crossedJob()
		if err != nil {
			return err
		}
		var b strings.Builder
		encoder := yaml.NewEncoder(&b)
		encoder.SetIndent(2)
		if err := encoder.Encode(map[string]*yaml.Node{id: copied}); err != nil {
			return err
		}
		file.Append("\n# For Exitcheck's proof: the change's tests on the base's code, and the base's tests on the change's code.\n"+
			"# Keep it in step with the job "+t.id+".\n"+b.String(), "jobs")
	}
	if err := t.in.apply(file); err != nil {
		return err
	}
	for i, step := range t.in.Jobs[id].Steps {
		if paths, ok := step.Env["TEST_PATHS"]; ok && !slices.Equal(strings.Fields(paths), strings.Fields(p.testPaths)) {
			file.Replace("TEST_PATHS: >-\n"+indent(2, p.testPaths), "jobs", id, "steps", strconv.Itoa(i), "env", "TEST_PATHS")
		}
	}
	if err := t.in.apply(file); err != nil {
		return err
	}
	e := evidence{Workflow: t.caller.name, Files: distinct(append(slices.Clone(t.Tests[0].Files), "**/"+unbuiltReport)), When: t.when()}
	if t.Tests[0].Files[0] == anyReport {
		e.Files = t.Tests[0].Files
	}
	legs, complete := t.in.Jobs[id].Legs()
	suffix := ""
	if e.Expect = len(legs) / len(crossedRuns); !complete || e.Expect > 1 {
		suffix = ".*"
	}
	if !complete || t.doubt != "" {
		e.Expect = 1
	}
	oldCode, oldTests := e, e
	oldCode.Name, oldTests.Name = t.name+"-old-code", t.name+"-old-tests"
	oldCode.Artifact, oldTests.Artifact = crossedArtifact+oldCode.Name+suffix, crossedArtifact+oldTests.Name+suffix
	t.OldCode, t.OldTests = &oldCode, &oldTests
	return nil
}

// crossedJob copies a job up to its last tests, with the step that crosses them after its checkout.
func (t *suite) crossedJob() (*yaml.Node, error) {
	tests := t.testSteps()
	switch {
	case len(tests) == 0:
		return nil, errors.New("it is not known which of its steps run the tests")
	case t.checkout < 0 || t.checkout > tests[0]:
		return nil, errors.New("it has no step that uses actions/checkout")
	case slices.ContainsFunc(t.Steps[:tests[0]], func(s workflow.Step) bool { return s.UsesAction("actions/download-artifact") }):
		return nil, errors.New("it tests what another job built")
	}
	matrix, suffix, err := t.crossedMatrix()
	if err != nil {
		return nil, err
	}
	original := plain(t.in.file.Node("jobs", t.id))
	copied := &yaml.Node{Kind: yaml.MappingNode}
	set(copied, "if", scalar(both("github.event_name == 'pull_request' || github.event_name == 'merge_group'", t.If)))
	for _, key := range []string{"needs", "runs-on", "container", "services", "environment", "permissions", "timeout-minutes", "defaults", "env"} {
		set(copied, key, workflow.Get(original, key))
	}
	set(copied, "strategy", parseYAML("fail-fast: false"))
	set(workflow.Get(copied, "strategy"), "matrix", matrix)

	var steps []*yaml.Node
	var failed []string
	for i, step := range t.Steps[:tests[len(tests)-1]+1] {
		node := workflow.Get(original, "steps", strconv.Itoa(i))
		if node == nil {
			return nil, errors.New("it takes its steps from another job")
		}
		isTest, says := slices.Contains(tests, i), step.Uses+step.Run
		if i == t.checkout {
			with := ensure(node, "with")
			set(with, "ref", nil) // the merge, and not the head
			if step.With["fetch-depth"] != "0" {
				set(with, "fetch-depth", scalar("${{ github.event_name == 'merge_group' && '0' || '2' }}"))
			}
			folder := t.checkoutPath()
			if folder == "" && t.folder(workflow.Step{}) != "" {
				folder = "."
			}
			steps = append(steps, node, parseYAML(render("cross", folder)).Content[0])
			continue
		} else if !isTest && onlyChecks.MatchString(says) && !setsUp.MatchString(says) && workflow.Get(node, "id") == nil && !strings.Contains(says, "exitcheck-") {
			continue
		}
		if i > t.checkout {
			set(node, "if", scalar(both(due, step.If)))
		}
		if step.UsesAction("actions/cache") { // what is built here must not be saved as the head's
			workflow.Get(node, "uses").Value = strings.Replace(step.Uses, "@", "/restore@", 1)
			set(workflow.Get(node, "with"), "save-always", nil)
		}
		// Tests are meant to fail here, and a build may. What only installs may not.
		if isTest || i > t.checkout && step.Run != "" && (!setsUp.MatchString(says) || builds.MatchString(says) || onlyChecks.MatchString(says)) {
			set(node, "continue-on-error", parseYAML("true"))
		}
		if isTest {
			if workflow.Get(node, "id") == nil {
				set(node, "id", scalar(fmt.Sprint("tests-", len(failed)+1)))
			}
			failed = append(failed, "steps."+workflow.Get(node, "id").Value+".outcome == 'failure'")
			if slices.ContainsFunc(t.runs(), func(r testRun) bool { return r.ID == "pytest" }) { // or one file that does not load stops all
				options := cmp.Or(step.Env["PYTEST_ADDOPTS"], t.Env["PYTEST_ADDOPTS"], t.in.Env["PYTEST_ADDOPTS"])
				set(ensure(node, "env"), "PYTEST_ADDOPTS", scalar(strings.TrimSpace(options+" --continue-on-collection-errors")))
			}
		}
		steps = append(steps, node)
	}

	var paths []string
	for _, e := range t.Tests {
		paths = append(paths, strings.Split(strings.TrimSpace(t.Steps[e.step].With["path"]), "\n")...)
	}
	paths = slices.Compact(paths)
	steps = append(steps, parseYAML(render("unbuilt", upload{If: strings.Join(failed, " || "), Paths: paths})+
		t.dialect.of(render("upload", upload{crossedArtifact + t.name + "-${{ matrix.crossed }}" + suffix, both("!cancelled()", due), append(paths, temp+"/"+unbuiltReport)}))).Content...)
	set(copied, "steps", &yaml.Node{Kind: yaml.SequenceNode, Content: steps})
	return copied, nil
}

// crossedMatrix keeps one leg for each set of tests that the job runs: every shard and package, but one system and version.
func (t *suite) crossedMatrix() (matrix *yaml.Node, suffix string, err error) {
	var legs []workflow.Leg
	seen := map[string]bool{}
	candidates := slices.DeleteFunc(slices.Clone(t.legs), func(l leg) bool {
		uploads, _ := l.context.Allows(t.Steps[t.Tests[0].step].If)
		return !uploads
	})
	rank := func(l leg) int { return slices.Index([]string{"Linux", "", "macOS", "Windows"}, t.system(l.Leg)) }
	slices.SortStableFunc(candidates, func(a, b leg) int { return rank(a) - rank(b) })
	for _, l := range candidates {
		var tests []string
		for _, i := range slices.Sorted(maps.Keys(l.sites)) {
			for _, s := range l.sites[i] {
				for _, r := range s.runs {
					tests = append(tests, l.follower.key(r))
				}
			}
		}
		if slices.ContainsFunc(tests, func(test string) bool { return !seen[test] }) {
			legs = append(legs, l.Leg)
		}
		for _, test := range tests {
			seen[test] = true
		}
	}
	if len(legs) == 0 || legs[0] == nil || len(legs) > 1 && !t.sized {
		return nil, "", errors.New("an expression lists the jobs of its matrix")
	} else if len(legs) > 1 || !t.sized {
		suffix = legNumber
	}

	for _, l := range t.legs { // linters want every name that the steps use
		for axis := range l.Leg {
			if _, ok := legs[0][axis]; !ok {
				legs[0][axis] = *scalar("")
			}
		}
	}
	matrix = &yaml.Node{Kind: yaml.MappingNode}
	if len(legs) == 1 {
		for _, axis := range slices.Sorted(maps.Keys(legs[0])) {
			value := legs[0][axis]
			if set(matrix, axis, plain(&value)); t.sized || !strings.Contains(value.Value, "${{") {
				set(matrix, axis, &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{plain(&value)}})
			}
		}
		set(matrix, "crossed", parseYAML("["+strings.Join(crossedRuns, ", ")+"]"))
		return matrix, suffix, nil
	}
	include := &yaml.Node{Kind: yaml.SequenceNode}
	for _, l := range legs {
		for _, run := range crossedRuns {
			entry := parseYAML("{crossed: " + run + "}")
			for _, axis := range slices.Sorted(maps.Keys(l)) {
				value := l[axis]
				set(entry, axis, plain(&value))
			}
			include.Content = append(include.Content, entry)
		}
	}
	set(matrix, "include", include)
	return matrix, suffix, nil
}

// plain copies a node without its anchors, and with what its aliases stand for.
func plain(node *yaml.Node) *yaml.Node {
	copied := *cmp.Or(node.Alias, node)
	copied.Anchor, copied.HeadComment, copied.FootComment, copied.Content = "", "", "", slices.Clone(copied.Content)
	for i, child := range copied.Content {
		copied.Content[i] = plain(child)
	}
	return &copied
}

func scalar(value string) *yaml.Node {
	var node yaml.Node
	node.SetString(value)
	return &node
}

// parseYAML reads a text of this package's own.
func parseYAML(text string) *yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		panic(err)
	}
	return document.Content[0]
}

// set gives a key of a mapping a value, or with nil removes it.
func set(mapping *yaml.Node, key string, value *yaml.Node) {
	if mapping == nil {
		return
	}
	at := slices.Index(mapping.Content, workflow.Get(mapping, key))
	switch {
	case at > 0 && value == nil:
		mapping.Content = slices.Delete(mapping.Content, at-1, at+1)
	case at > 0:
		mapping.Content[at] = value
	case value != nil:
		if at = len(mapping.Content); at > 2 && (key == "if" || key == "id" || key == "continue-on-error") {
			at = 2 // where they are seen
		}
		mapping.Content = slices.Insert(mapping.Content, at, scalar(key), value)
	}
}

// ensure returns the mapping under a key, which it adds if it must.
func ensure(mapping *yaml.Node, key string) *yaml.Node {
	if node := workflow.Get(mapping, key); node == nil || node.Kind != yaml.MappingNode {
		set(mapping, key, &yaml.Node{Kind: yaml.MappingNode})
	}
	return workflow.Get(mapping, key)
}

// contractsTests returns the test-side paths of the working tree's contract, or else the usual ones.
func (s *Survey) contractsTests(ctx context.Context) (contract.Patterns, error) {
	found, err := gate.Load(ctx, &s.repo.Repo, s.snapshot, nil)
	if err != nil {
		return nil, err
	}
	_, conditions, err := found.Compile(ctx, "")
	if _, broken := errors.AsType[contract.Faults](err); broken { // it may use the organisation's evidence, which is not here
		s.note(`The contract cannot be compiled here, so TEST_PATHS has the default "tests" of proof.`)
		return checks.UsualTests(), nil
	} else if err != nil {
		return nil, err
	}
	for _, d := range conditions.Describe() {
		if d.Crossed != nil {
			return d.Crossed.Tests, nil
		}
	}
	return checks.UsualTests(), nil
}

// testPaths returns the pathspecs of the test-side paths, a few to a line.
func testPaths(tests contract.Patterns) (string, error) {
	const width = 110
	specs, err := tests.Pathspecs()
	if err != nil {
		return "", fmt.Errorf(`the crossed jobs cannot be given the "tests" of proof: %w`, err)
	}
	var lines []string
	for _, spec := range specs {
		if strings.Contains(spec, "${{") { // within brackets
			return "", fmt.Errorf(`the "tests" of proof hold %q, which Actions would evaluate; use a wildcard there`, "${{")
		}
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(spec) < width {
			lines[last] += " " + spec
		} else {
			lines = append(lines, spec)
		}
	}
	return strings.Join(lines, "\n"), nil
}
