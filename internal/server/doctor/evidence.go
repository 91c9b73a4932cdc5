package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/openapi"
	"exitcheck/text"
)

const (
	maxCommitsBack = 1000 // as far as a baseline is sought
	maxRunsRead    = 5
	staleCommits   = 20 // past this many, a baseline says little of the tip
)

// An evidenceKey is one need on one branch.
type evidenceKey struct{ need, branch string }

// An evidenceCheck looks for one need's reports on one branch.
type evidenceCheck struct {
	*repository
	reader sources.Reader
	say    reporter
	need   checks.Need
	branch string
}

func (e evidenceCheck) requiresBaseline() bool { return e.need.Baseline && !e.need.BaselineOptional }

func (r *repository) checkEvidence(ctx context.Context) {
	used := map[string]bool{}
	for _, c := range r.conditions {
		for _, need := range c.Needs {
			used[need.Name] = true
		}
		for _, branch := range c.branches {
			found := map[string]checks.Evidence{}
			for _, need := range c.Needs {
				if len(need.When) == 0 {
					need.When = c.When // it is not due unless the condition applies
				}
				if c.Crossed.Has(need) {
					r.checkCrossedRun(ctx, c, need, branch)
				} else if reports := r.reportsFor(ctx, need, branch); reports != nil {
					found[need.Name] = *reports
				}
			}
			if c.CountTests != nil {
				r.checkTestPatterns(ctx, c, branch, found)
			}
			for _, check := range c.CheckRuns {
				r.checkCheckRun(ctx, c, branch, check)
			}
		}
	}
	for _, layer := range r.layers {
		for _, name := range slices.Sorted(maps.Keys(layer.Evidence)) {
			if !used[name] && layer.Level == contract.Repository {
				r.about("evidence").unknown("%s was not looked for, as no condition reads it", name).fix("Name it in a condition or a task, or remove it from %s.", layer.Path)
			}
		}
	}
}

// reportsFor says whether a need's reports are produced, and returns them if so.
func (r *repository) reportsFor(ctx context.Context, need checks.Need, branch string) *checks.Evidence {
	e := evidenceCheck{r, sources.Reader{Cache: r.Reports, Repo: r.api, Repository: r.ID, Git: r.git}, r.about("evidence").on(branch), need, branch}
	reports, err := r.reports.get(evidenceKey{fmt.Sprint(need), branch}, func() (*checks.Evidence, error) {
		if need.CodeScanning != "" {
			return e.fromScanning(ctx)
		}
		return e.fromWorkflow(ctx)
	})
	if err != nil {
		e.say.unreadable(err, "%s", need.Name)
	}
	return reports
}

// workflow returns the need's workflow, and reports what would keep it from running.
func (e evidenceCheck) workflow(ctx context.Context) (_ workflow.Workflow, usable bool, err error) {
	what := sentence("%s: %s", e.need.Name, e.need.Workflow)
	workflows, err := e.workflowsOn(ctx, e.branch)
	w, exists := workflows[e.need.Workflow]
	switch {
	case err != nil:
		return w.Workflow, false, err
	case !exists:
		// Without the need's name, it is said once for all the evidence of that workflow.
		e.say.problem("%s is not in %s", e.need.Workflow, workflow.Folder).fix("%s", e.fixMissingWorkflow(slices.Sorted(maps.Keys(workflows))))
		return w.Workflow, false, nil
	case w.invalid != "":
		e.say.problem("%s is not a valid workflow: %s", what, w.invalid).fix("Fix the workflow.")
		return w.Workflow, false, nil
	}
	e.checkTriggers(what, w.Workflow)
	if state, err := e.api.WorkflowState(ctx, e.need.Workflow); err == nil && state != "active" {
		e.say.problem("%s is %s", what, state).fix("Enable it, in the repository's Actions tab.")
	} else if err != nil && !errors.Is(err, github.ErrNotFound) {
		return w.Workflow, false, err
	}
	return w.Workflow, true, nil
}

// fixMissingWorkflow suggests only a near namesake: more often the contract was merged without its own.
func (e evidenceCheck) fixMissingWorkflow(present []string) report.Text {
	if e.files[e.DefaultBranch][workflow.Folder+e.need.Workflow].Exists() {
		return sentence("Bring the workflow from %s to this branch.", e.DefaultBranch)
	}
	stem := func(name string) string { return strings.ToLower(strings.TrimSuffix(name, path.Ext(name))) }
	if i := slices.IndexFunc(present, func(name string) bool { return stem(name) == stem(e.need.Workflow) }); i >= 0 {
		return sentence(`Correct the evidence's "workflow": did you mean "%s"?`, present[i])
	}
	const add report.Text = `Add the workflow. If "exitcheck init" wrote the contract, run "exitcheck init --write" and merge what it writes.`
	if len(present) == 0 {
		return add
	}
	return sentence(`%s If the reports come from a workflow that is there (%s), correct the evidence's "workflow".`, add, present)
}

func (e evidenceCheck) fromWorkflow(ctx context.Context) (*checks.Evidence, error) {
	if _, usable, err := e.workflow(ctx); !usable {
		return nil, err
	}
	what := sentence("%s: %s", e.need.Name, e.need.Workflow)
	runs, behind, err := e.runs(ctx)
	completed := slices.DeleteFunc(slices.Clone(runs), func(run github.WorkflowRun) bool { return run.Status != "completed" })
	switch {
	case err != nil:
		return nil, err
	case len(completed) > 0:
		if n := behind[completed[0].HeadSHA]; n > staleCommits && len(e.need.When) == 0 {
			e.say.warning("%s last finished a run %d commits ago", what, n).fix("Find out why its later runs did not start, or were cancelled.")
		}
		return e.fromRuns(ctx, completed)
	case len(runs) > 0:
		e.say.unknown("%s has not ended a run here yet", what).fix("Run this again when it has: %s", runs[0].URL)
	case e.requiresBaseline():
		e.say.problem("%s has no run on this branch, so there is no baseline", what).fix("Push to the branch, and let the run end. A run started by hand does not count.")
	default:
		e.say.unknown("%s has no run to look at", what).fix("Open a pull request, and run this again when CI has ended.")
	}
	return nil, nil
}

// checkTriggers reports what would keep the workflow from making the evidence for pull requests into the branch.
func (e evidenceCheck) checkTriggers(what report.Text, w workflow.Workflow) {
	head := w.On[workflow.PullRequest]
	if !w.RunsOn(workflow.PullRequest, e.branch) {
		// No filter can be known to match the name of a future head, but one that lets any name through does.
		if head = w.On[workflow.Push]; !w.RunsOn(workflow.Push, "any/branch") {
			e.say.problem("%s does not run for pull requests into this branch, so they wait for evidence that never comes", what).
				fix(`Add "pull_request" to its "on", with no "branches" that leaves this one out.`)
			return
		}
	}
	if len(head.Types) > 0 && (!head.Types.Match("opened") || !head.Types.Match("synchronize")) {
		e.say.warning("%s does not run for every head of a pull request", what).fix(`Add "opened" and "synchronize" to its "types".`)
	}
	if head.FiltersPaths() && len(e.need.When) == 0 {
		e.say.warning("%s has a path filter, so a pull request outside it waits for evidence that never comes", what).
			fix(`Give the evidence a "when" that mirrors the filter, or remove the filter.`)
	}
	if e.requiresBaseline() && !w.RunsOn(workflow.Push, e.branch) && !w.RunsOn(workflow.MergeGroup, e.branch) {
		e.say.problem("%s does not run for pushes to this branch, so no new baseline is made", what).fix(`Add "push" to its "on", for this branch.`)
	}
}

// runs returns the runs for the branch's commits, nearest the tip first, and how far behind it each commit is.
// Evidence that needs no baseline may come from pull requests instead.
func (e evidenceCheck) runs(ctx context.Context) (runs []github.WorkflowRun, behind map[string]int, err error) {
	var history []git.Commit
	if history, err = e.git.FirstParents(ctx, e.tips[e.branch], "", maxCommitsBack); err != nil {
		return nil, nil, err
	}
	behind = map[string]int{}
	for i, commit := range history {
		behind[commit.ID] = i
	}
	runs, err = e.reader.Runs(ctx, e.need.Workflow, e.branch, e.tips[e.branch])
	runs = slices.DeleteFunc(runs, func(run github.WorkflowRun) bool { _, landed := behind[run.HeadSHA]; return !landed })
	slices.SortStableFunc(runs, func(a, b github.WorkflowRun) int { return behind[a.HeadSHA] - behind[b.HeadSHA] })
	if err == nil && len(runs) == 0 && !e.requiresBaseline() {
		runs, err = e.api.WorkflowRuns(ctx, e.need.Workflow, github.RunFilter{Event: "pull_request", Limit: 30})
		// A pull request may be at fault itself, so only one that passed shows what the workflow makes.
		runs = slices.DeleteFunc(runs, func(run github.WorkflowRun) bool { return run.Conclusion != "success" || run.HeadRepositoryID != e.ID })
	}
	return runs, behind, err
}

// fromRuns reads the first run. If that failed before it made its reports, it reads earlier ones, as the server would.
func (e evidenceCheck) fromRuns(ctx context.Context, runs []github.WorkflowRun) (*checks.Evidence, error) {
	name, newest := e.need.Name, runs[0]
	listing, err := e.api.Artifacts(ctx, newest.ID)
	if err != nil {
		return nil, err
	}
	var names, matching []string
	expired := false
	for _, artifact := range listing {
		if names = append(names, artifact.Name); e.need.Artifact.MatchName(artifact.Name) {
			matching, expired = append(matching, artifact.Name), expired || artifact.Expired
		}
	}
	if expired {
		e.say.unknown("%s: the artifacts of the last run have expired", name).fix("Run it again: %s", newest.URL)
		return nil, nil
	}

	found, err := e.read(ctx, newest)
	if err != nil {
		return nil, err
	} else if found.Missing == "" {
		if n := len(slices.Compact(slices.Sorted(slices.Values(matching)))); n > e.need.Expect {
			e.say.warning("%s: expected %s, found %d", name, text.Count(e.need.Expect, "artifact"), n).fix(`Give the evidence "expect: %d", so that a lost job is noticed.`, n)
		}
		e.reportFound(found, sentence("%s", e.need.Workflow))
		return &found, nil
	}

	missing := sentence("%s, at %s, %s", name, text.Short(newest.HeadSHA), report.Text(found.Missing))
	for i := 1; i < min(len(runs), maxRunsRead) && runs[i-1].Conclusion == "failure"; i++ {
		earlier, err := e.read(ctx, runs[i])
		if err != nil {
			return nil, err
		} else if earlier.Missing == "" {
			e.say.warning("%s; that run failed, and the run at %s has all of it", missing, text.Short(runs[i].HeadSHA)).
				fix(`Upload reports after a failure too, with "if: ${{ !cancelled() }}": %s`, newest.URL)
			return &earlier, nil
		}
	}
	uploaded := sentence(`The run has no artifact at all, and "exitcheck init --write" adds the upload`)
	if len(names) > 0 {
		uploaded = sentence("The run has %s", names)
	}
	e.say.problem("%s", missing).fix(`Make the workflow's uploads and the evidence's "artifact", "files" and "expect" agree. %s: %s`, uploaded, newest.URL)
	return nil, nil
}

func (e evidenceCheck) read(ctx context.Context, run github.WorkflowRun) (checks.Evidence, error) {
	found, err := e.reader.TryRun(ctx, e.need, run)
	if err == nil && found.Missing == "" && e.need.Format == checks.APIDescription {
		if _, unreadable := openapi.Operations(ctx, found.Description); unreadable != nil {
			found.Missing = "cannot be read: " + text.Code(unreadable.Error())
		}
	}
	return found, err
}

func (e evidenceCheck) reportFound(found checks.Evidence, from report.Text) {
	for _, scan := range found.Scans {
		if scan.Incomplete != "" {
			e.say.warning("%s is an incomplete scan, which cannot show that nothing is new: %s", e.need.Name, scan.Incomplete).fix("Fix the error that the scanner reports.")
			return
		}
	}
	e.say.ok("%s is complete and readable, from %s at %s", e.need.Name, from, text.Short(found.Origin.Commit))
}

func (e evidenceCheck) fromScanning(ctx context.Context) (*checks.Evidence, error) {
	name, tool := e.need.Name, e.need.CodeScanning
	analyses, err := e.latestAnalyses(ctx, e.branch, tool)
	switch {
	case errors.Is(err, github.ErrScanningOff):
		e.say.problem("%s: code scanning is off", name).fix("Turn it on in the repository's settings, or upload the SARIF as an artifact.")
		return nil, nil
	case err != nil:
		return nil, err
	case len(analyses) == 0:
		e.say.problem("%s: code scanning has no analysis of this branch by %s", name, tool).fix(`Scan pushes to the branch, and spell "code_scanning" as the Security tab names the tool.`)
		return nil, nil
	case len(analyses) < e.need.Expect:
		e.say.problem("%s has only %d of the %d expected analyses", name, len(analyses), e.need.Expect).fix(`Upload one for each category, or lower "expect".`)
		return nil, nil
	}
	var all checks.Evidence
	for _, analysis := range analyses {
		found := checks.Evidence{Missing: "comes from an analysis that failed: " + text.Code(analysis.Error)}
		if analysis.Error == "" {
			if found, err = e.reader.TryAnalysis(ctx, e.need, analysis); err != nil {
				return nil, err
			}
		}
		if found.Missing != "" {
			e.say.problem("%s %s", name, report.Text(found.Missing)).fix("Fix the scan. The Security tab shows its status.")
			return nil, nil
		}
		all.Origin, all.Scans = found.Origin, append(all.Scans, found.Scans...)
	}
	e.reportFound(all, sentence("code scanning by %s", tool))
	return &all, nil
}

// latestAnalyses returns the newest analysis of each category, over the last two commits
// that have any: the last may still be under way, and older ones may have categories since dropped.
func (r *repository) latestAnalyses(ctx context.Context, branch, tool string) (latest []github.Analysis, err error) {
	analyses, err := r.api.Analyses(ctx, "refs/heads/"+branch, tool)
	commits, categories := map[string]bool{}, map[string]bool{}
	for _, analysis := range analyses {
		if commits[analysis.CommitSHA] = true; len(commits) <= 2 && !categories[analysis.Category] {
			latest, categories[analysis.Category] = append(latest, analysis), true
		}
	}
	return latest, err
}

// checkTestPatterns checks that each of a condition's patterns matches a test that ran.
func (r *repository) checkTestPatterns(ctx context.Context, c condition, branch string, reports map[string]checks.Evidence) {
	say := r.about(c.Kind).on(branch)
	if len(reports) < len(c.Needs) {
		say.unknown("%s: without its evidence, the tests cannot be looked for", c.place("tests")).fix("Fix the evidence, and run this again.")
		return
	}
	matched, err := c.CountTests(ctx, r.source(branch, reports))
	if err != nil {
		say.unreadable(err, "%s: the tests", c.place("tests"))
		return
	}
	const aboutIDs = "An id is the class or package, a dot and the name; exitcheck inspect lists those in a report."
	for _, pattern := range slices.Sorted(maps.Keys(matched)) {
		switch place, n := c.place(pattern), matched[pattern]; {
		case n > 0:
			say.ok(`%s: "%s" matches %s`, place, pattern, text.Count(n, "test"))
		case c.Level == contract.Task:
			say.unknown(`%s: "%s" matches no test yet, and the task may be meant to add it`, place, pattern).fix("If the test is there already, correct the pattern. " + aboutIDs)
		default:
			say.problem(`%s: "%s" matches no test, so a pull request fails unless it adds one`, place, pattern).fix("Correct the pattern. " + aboutIDs)
		}
	}
}
