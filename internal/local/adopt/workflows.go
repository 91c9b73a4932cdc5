package adopt

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"exitcheck/contract"
	"exitcheck/formats/workflow"
)

// A workflowFile is a workflow that the repository already has.
type workflowFile struct {
	workflow.Workflow
	name string
}

// workflows returns those that run for a pull request's head.
func (s *Survey) workflows() []workflowFile {
	var found []workflowFile
	for _, file := range s.paths {
		name, ok := workflow.FileName(file)
		if !ok || !utf8.ValidString(name) {
			continue
		}
		w, err := workflow.Parse([]byte(s.text(file, maxSettings)))
		if err != nil {
			s.unreadable(file, err)
		} else if push, ok := w.On[workflow.Push]; w.On.Has(workflow.PullRequest) || ok && len(push.Branches)+len(push.Tags) == 0 {
			found = append(found, workflowFile{w, name})
		}
	}
	return found
}

// inOtherRepository reports whether a path is in another repository that the job checks out.
func inOtherRepository(job workflow.Job, name string) bool {
	return slices.ContainsFunc(job.Steps, func(step workflow.Step) bool {
		repository, folder := step.With["repository"], step.With["path"]
		other := step.UsesAction("actions/checkout") && repository != "" && !strings.Contains(repository, "github.")
		return other && folder != "" && strings.HasPrefix(path.Clean(strings.TrimSpace(name))+"/", path.Clean(folder)+"/")
	})
}

// commandsOf returns what a job runs, its repository's own actions included, without what only installs.
func commandsOf(job workflow.Job) string {
	var lines []string
	for _, step := range job.Steps {
		if strings.HasPrefix(step.Uses, "./") {
			lines = append(lines, "uses "+step.Uses)
		}
		lines = slices.AppendSeq(lines, strings.SplitSeq(strings.ReplaceAll(step.Run, "\\\n", " "), "\n"))
	}
	return strings.Join(slices.DeleteFunc(lines, onlyInstalls.MatchString), "\n")
}

func (w workflowFile) runs(command *regexp.Regexp) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.Jobs)), func(job workflow.Job) bool { return command.MatchString(commandsOf(job)) })
}

// isPrinted reports whether an artifact is one that the printed jobs upload. Such jobs are printed again, to take the place of the old.
func isPrinted(artifact string) bool {
	return strings.HasPrefix(artifact, "exitcheck-") || slices.ContainsFunc(runners, func(r runner) bool {
		return artifact == "tests-"+r.ID || strings.HasPrefix(artifact, "crossed-"+r.ID+"-")
	})
}

func (w workflowFile) hasPrintedJobs() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.Jobs)), func(job workflow.Job) bool {
		return slices.ContainsFunc(job.Steps, func(step workflow.Step) bool {
			return step.UsesAction("actions/upload-artifact") && isPrinted(step.With["name"])
		})
	})
}

// An evidence is one entry of a contract's "evidence".
type evidence struct {
	Name, Workflow, Artifact, Files string

	Expect  int  // above 1 for a matrix whose size is known
	Unsized bool // the artifact's name varies, and the number of artifacts is not known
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

// reportPattern returns the pattern for the test reports among what a step uploads, or "".
func reportPattern(step workflow.Step, commands string) string {
	for line := range strings.Lines(step.With["path"]) {
		line = expression.ReplaceAllString(strings.TrimSpace(line), "*")
		extension := path.Ext(line)
		switch named := testReport.MatchString(step.With["name"] + line); {
		case strings.HasPrefix(line, "!") || otherReport.MatchString(path.Base(line)):
		case jvmReports.MatchString(line):
			return "**/TEST-*.xml"
		case named && extension == ".xml", named && (extension == ".json" || extension == ".jsonl") && goJSON.MatchString(commands):
			return "**/" + path.Base(line)
		case extension == "" && line != "" && strings.Contains(strings.ToLower(step.With["name"]+line), "junit"):
			return "**/*.xml"
		}
	}
	return ""
}

// uploads returns the test reports that a workflow already uploads, as evidence without names.
func (s *Survey) uploads(w workflowFile, suites []suite) []evidence {
	var found []evidence
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		job := w.Jobs[id]
		commands := commandsOf(job)
		for _, step := range job.Steps {
			files := reportPattern(step, commands)
			name := cmp.Or(step.With["name"], "artifact")
			e := evidence{Workflow: w.name, Artifact: expression.ReplaceAllString(name, "*"), Files: files}
			if !step.UsesAction("actions/upload-artifact") || isPrinted(name) || inOtherRepository(job, step.With["path"]) || !isPattern(e.Files) || !isPattern(e.Artifact) {
				continue
			}
			if e.Artifact != name {
				e.Expect = job.MatrixSize()
				e.Unsized = e.Expect == 0
			}
			for _, suite := range suites {
				if len(suites) == 1 || suite.command.MatchString(commands) {
					e.runners = append(e.runners, suite.ID)
				}
			}
			if !afterFailure.MatchString(step.If) {
				s.note("%s: the job %s does not upload %s whether tests pass or fail. Give that step \"if: ${{ !cancelled() }}\".", w.name, id, name)
			}
			found = append(found, e)
		}
	}
	return found
}

func isPattern(text string) bool {
	return !strings.HasPrefix(text, "!") && new(contract.Pattern).UnmarshalText([]byte(text)) == nil
}

// checkTriggers notes what keeps a workflow from giving evidence for every head and baseline.
func (s *Survey) checkTriggers(w workflowFile) {
	if !w.On.Has(workflow.PullRequest) {
		s.note("%s: add the trigger pull_request. Without it, a pull request from a fork has no evidence.", w.name)
	}
	if !w.On.Has(workflow.Push) {
		s.note("%s: add the trigger push. Without it, there is no baseline.", w.name)
	}
	if !w.On.Has(workflow.MergeGroup) {
		s.note("%s: add the trigger merge_group. Without it, a merge queue has no evidence.", w.name)
	}
	if w.On[workflow.PullRequest].FiltersPaths() {
		s.note(`%s: it has a path filter. Mirror that in the evidence's "when", or other changes will wait for a run that never comes.`, w.name)
	}
}
