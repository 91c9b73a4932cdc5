package adopt

import (
	"maps"
	"slices"
	"strings"

	"exitcheck/formats/workflow"
	"exitcheck/text"
)

const logJob = "exitcheck-log"

// addLogJob adds the job that runs check to the first workflow that gives evidence, or else to one of its own.
func (p *plan) addLogJob() {
	if p.Server == "" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.workflows)) {
		if job, ok := p.workflows[name].Jobs[logJob]; ok {
			if !slices.ContainsFunc(job.Steps, func(s workflow.Step) bool { return strings.Contains(s.Run, string(p.Server)+"/download/") }) {
				p.note("The job %s of %s gets the binary from elsewhere. To get it from this server, delete that job and run init again.", logJob, text.Name(name))
			}
			return
		}
	}
	job, w := p.dialect.of(render("log", p.Server.InstallCommand("$RUNNER_TEMP"))), p.workflows[newWorkflow]
	if len(p.suites) > 0 {
		w = p.suites[0].caller
	} else if w == nil {
		p.workflows[newWorkflow] = &workflowFile{name: newWorkflow, file: workflow.File{Text: render("starter", starter{Branch: p.branchFilter()}) + indent(2, job) + "\n"}}
		return
	}
	file := w.file
	file.Append(job, "jobs")
	if err := w.apply(file); err != nil {
		p.note("The job %s cannot be added to %s: %s.", logJob, text.Name(w.name), err)
	}
}
