package adopt

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"exitcheck/contract"
)

const workflowsFolder = ".github/workflows"

// A workflow is what the survey needs of one that exists.
type workflow struct {
	file string
	On   triggers
	Jobs map[string]job
}

type job struct {
	Strategy struct{ Matrix yaml.Node }
	Steps    []step
}

type step struct {
	If, Uses, Run string
	With          struct{ Name, Path, Repository string }
}

// triggers holds a workflow's events, with the settings of each.
type triggers map[string]yaml.Node

func (t *triggers) UnmarshalYAML(node *yaml.Node) error {
	*t = triggers{}
	if node.Kind == yaml.MappingNode {
		return node.Decode((*map[string]yaml.Node)(t))
	}
	for _, event := range append([]*yaml.Node{node}, node.Content...) {
		(*t)[event.Value] = yaml.Node{}
	}
	return nil
}

func (t triggers) has(event string) bool {
	_, ok := t[event]
	return ok
}

// workflows returns those that run for a pull request's head.
func (s *Survey) workflows() []workflow {
	var found []workflow
	for _, name := range s.paths {
		if extension := path.Ext(name); path.Dir(name) != workflowsFolder || extension != ".yml" && extension != ".yaml" || !utf8.ValidString(name) {
			continue
		}
		w := workflow{file: path.Base(name)}
		if err := yaml.Unmarshal([]byte(s.text(name, maxSettings)), &w); err != nil {
			s.unreadable(name, err)
			continue
		}
		push := w.On["push"]
		limited := slices.ContainsFunc(push.Content, func(key *yaml.Node) bool { return key.Value == "branches" || key.Value == "tags" })
		if w.On.has("pull_request") || w.On.has("push") && !limited {
			found = append(found, w)
		}
	}
	return found
}

// foreign reports whether a path is in another repository that the job checks out.
func (j job) foreign(name string) bool {
	return slices.ContainsFunc(j.Steps, func(st step) bool {
		other := strings.HasPrefix(st.Uses, "actions/checkout@") && st.With.Repository != "" && !strings.Contains(st.With.Repository, "github.")
		return other && st.With.Path != "" && strings.HasPrefix(path.Clean(strings.TrimSpace(name))+"/", path.Clean(st.With.Path)+"/")
	})
}

// commands returns what a job runs, its repository's own actions included, without what only installs.
func (j job) commands() string {
	var lines []string
	for _, step := range j.Steps {
		if strings.HasPrefix(step.Uses, "./") {
			lines = append(lines, "uses "+step.Uses)
		}
		lines = slices.AppendSeq(lines, strings.SplitSeq(strings.ReplaceAll(step.Run, "\\\n", " "), "\n"))
	}
	return strings.Join(slices.DeleteFunc(lines, onlyInstalls.MatchString), "\n")
}

func (w workflow) runs(command *regexp.Regexp) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.Jobs)), func(j job) bool { return command.MatchString(j.commands()) })
}

// An evidence is one entry of a contract's "evidence".
type evidence struct {
	Name, Workflow, Artifact, Files string

	Expect  int  // above 1 for a matrix whose size is plain
	Unsized bool // the artifact's name varies, and how often is not plain
	runners []string
}

var (
	onlyInstalls = regexp.MustCompile(`^\s*(#|[^&;]*\b(pipx?3?|gem|go|cargo|tool) install\b[^&;]*$)`)
	expression   = regexp.MustCompile(`\$\{\{.*?\}\}`)
	afterFailure = regexp.MustCompile(`always\(\)|!\s*cancelled\(\)|success\(\)\s*\|\|\s*failure\(\)|failure\(\)\s*\|\|\s*success\(\)`)
	otherReport  = regexp.MustCompile(`(?i)coverage|cobertura|jacoco|clover|lint|checkstyle|spotbugs|pmd|bom|sarif|bench`)
	testReport   = regexp.MustCompile(`(?i)[jx]unit|test|spec`)
	jvmReports   = regexp.MustCompile(`(surefire-reports|failsafe-reports|build/test-results(/[^/.]+)?)[/*]*$`)
	goJSON       = regexp.MustCompile(`\btest\b.* --?json\b|--jsonfile\b`)
)

// reports returns the pattern for the test reports among what a step uploads, or "".
func (st step) reports(commands string) string {
	for line := range strings.Lines(st.With.Path) {
		line = expression.ReplaceAllString(strings.TrimSpace(line), "*")
		extension := path.Ext(line)
		switch named := testReport.MatchString(st.With.Name + line); {
		case strings.HasPrefix(line, "!") || otherReport.MatchString(path.Base(line)):
		case jvmReports.MatchString(line):
			return "**/TEST-*.xml"
		case named && extension == ".xml", named && (extension == ".json" || extension == ".jsonl") && goJSON.MatchString(commands):
			return "**/" + path.Base(line)
		case extension == "" && line != "" && strings.Contains(strings.ToLower(st.With.Name+line), "junit"):
			return "**/*.xml"
		}
	}
	return ""
}

// uploads returns the test reports that a workflow already uploads, as evidence without names.
func (s *Survey) uploads(w workflow, suites []suite) []evidence {
	var found []evidence
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		j := w.Jobs[id]
		commands := j.commands()
		for _, st := range j.Steps {
			files := st.reports(commands)
			name := cmp.Or(st.With.Name, "artifact")
			e := evidence{Workflow: w.file, Artifact: expression.ReplaceAllString(name, "*"), Files: files}
			if !strings.HasPrefix(st.Uses, "actions/upload-artifact@") || j.foreign(st.With.Path) || !isPattern(e.Files) || !isPattern(e.Artifact) {
				continue
			}
			if e.Artifact != name {
				e.Expect = j.size()
				e.Unsized = e.Expect == 0
			}
			for _, suite := range suites {
				if len(suites) == 1 || suite.command.MatchString(commands) {
					e.runners = append(e.runners, suite.ID)
				}
			}
			if !afterFailure.MatchString(st.If) {
				s.note(fmt.Sprintf("%s: the job %s does not upload %s whether tests pass or fail. Give that step \"if: ${{ !cancelled() }}\".", w.file, id, name))
			}
			found = append(found, e)
		}
	}
	return found
}

func isPattern(text string) bool {
	return !strings.HasPrefix(text, "!") && new(contract.Pattern).UnmarshalText([]byte(text)) == nil
}

// size returns how often a job runs, or 0 if that takes more than multiplying lists.
func (j job) size() int {
	matrix := j.Strategy.Matrix
	var axes map[string][]yaml.Node
	if matrix.IsZero() {
		return 1
	} else if matrix.Decode(&axes) != nil || axes["exclude"] != nil || axes["include"] != nil && len(axes) > 1 {
		return 0
	}
	const maxJobs = 256 // GitHub's limit
	size := 1
	for _, values := range axes {
		size = min(size*len(values), maxJobs)
	}
	return size
}

// review notes what keeps a workflow from giving evidence for every head and baseline.
func (s *Survey) review(w workflow) {
	for _, needed := range [][2]string{
		{"pull_request", "a pull request from a fork has no evidence"},
		{"push", "there is no baseline"},
		{"merge_group", "a merge queue has no evidence"},
	} {
		if !w.On.has(needed[0]) {
			s.note(fmt.Sprintf("%s: add the trigger %s. Without it, %s.", w.file, needed[0], needed[1]))
		}
	}
	if slices.ContainsFunc(w.On["pull_request"].Content, func(key *yaml.Node) bool { return strings.HasPrefix(key.Value, "paths") }) {
		s.note(w.file + ": it has a path filter. Mirror that in the evidence's \"when\", or other changes will wait for a run that never comes.")
	}
}
