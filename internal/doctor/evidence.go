package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/evidence"
	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/openapi"
)

const (
	maxCommitsBack = 1000 // as far as a baseline is sought
	maxRunsRead    = 5
	staleCommits   = 20 // past this many, a baseline says little of the tip
)

// A source is one need on one branch.
type source struct{ need, branch string }

// A trial looks for one need's reports on one branch.
type trial struct {
	*site
	shelf  evidence.Shelf
	say    pen
	need   checks.Need
	branch string
}

func (at *site) evidence(ctx context.Context, clauses []clause) {
	used := map[string]bool{}
	for _, c := range clauses {
		for _, need := range c.needs {
			used[need.Name] = true
		}
		for _, branch := range c.on {
			found := map[string]checks.Evidence{}
			for _, need := range c.needs {
				if len(need.When) == 0 {
					need.When = c.When // it is not due unless the condition applies
				}
				if reports := at.reportsFor(ctx, need, branch); reports != nil {
					found[need.Name] = *reports
				}
			}
			if c.Kind == "acceptance" {
				at.acceptance(ctx, c, branch, found)
			}
			for _, check := range c.Checks {
				at.ciCheck(ctx, c, branch, check.Name, check.App)
			}
		}
	}
	for _, layer := range at.layers {
		for _, name := range slices.Sorted(maps.Keys(layer.Evidence)) {
			if !used[name] && layer.Level == contract.Repository {
				at.about("evidence").unknown(code(name)+" was not looked for, as no condition reads it", "Name it in a condition or a task, or remove it from "+code(layer.Path)+".")
			}
		}
	}
}

// reportsFor says whether a need's reports are produced, and returns them if so.
func (at *site) reportsFor(ctx context.Context, need checks.Need, branch string) *checks.Evidence {
	t := trial{at, evidence.Shelf{Library: at.library, Repo: at.api, Repository: at.ID}, at.about("evidence").on(branch), need, branch}
	reports, err := at.reports.get(source{fmt.Sprint(need), branch}, func() (*checks.Evidence, error) {
		if need.CodeScanning != "" {
			return t.fromScanning(ctx)
		}
		return t.fromWorkflow(ctx)
	})
	if err != nil {
		t.say.failed(code(need.Name), err)
	}
	return reports
}

func (t trial) fromWorkflow(ctx context.Context) (*checks.Evidence, error) {
	what := code(t.need.Name) + ": " + code(t.need.Workflow)
	workflows, err := t.workflowsOn(ctx, t.branch)
	w, exists := workflows[t.need.Workflow]
	switch {
	case err != nil:
		return nil, err
	case !exists:
		t.say.problem(what+" is not in "+workflowsFolder, `Commit the workflow, or mend "workflow"; `+code(contract.Suggest(t.need.Workflow, slices.Collect(maps.Keys(workflows)))))
		return nil, nil
	case w.fault != "":
		t.say.problem(what+" is not a valid workflow: "+code(w.fault), "Mend the workflow.")
		return nil, nil
	}
	w.checkTriggers(t.say, t.need, t.branch)
	if state, err := t.api.WorkflowState(ctx, t.need.Workflow); err == nil && state != "active" {
		t.say.problem(what+" is "+code(state), "Enable it, in the repository's Actions tab.")
	} else if err != nil && !errors.Is(err, github.ErrNotFound) {
		return nil, err
	}

	runs, behind, err := t.runs(ctx)
	completed := slices.DeleteFunc(slices.Clone(runs), func(run github.WorkflowRun) bool { return run.Status != "completed" })
	switch {
	case err != nil:
		return nil, err
	case len(completed) > 0:
		if n := behind[completed[0].HeadSHA]; n > staleCommits && len(t.need.When) == 0 {
			t.say.warning(fmt.Sprintf("%s last ran to its end %d commits ago", what, n), "Find out why its later runs did not start, or were cancelled.")
		}
		return t.fromRuns(ctx, completed)
	case len(runs) > 0:
		t.say.unknown(what+" has not ended a run here yet", "Run this again when it has: "+code(runs[0].URL))
	case t.need.Baseline && !t.need.BaselineOptional:
		t.say.problem(what+" has no run on this branch, so there is no baseline", "Push to the branch, and let the run end. A run started by hand does not count.")
	default:
		t.say.unknown(what+" has no run to look at", "Open a pull request, and run this again when CI has ended.")
	}
	return nil, nil
}

// runs returns the runs for the branch's commits, nearest the tip first, and how far behind it each commit is.
// Evidence that needs no baseline may come from pull requests instead.
func (t trial) runs(ctx context.Context) (runs []github.WorkflowRun, behind map[string]int, err error) {
	var history []git.Commit
	if history, err = t.git.FirstParents(ctx, t.tips[t.branch], "", maxCommitsBack); err != nil {
		return nil, nil, err
	}
	behind = map[string]int{}
	for i, commit := range history {
		behind[commit.ID] = i
	}
	runs, err = t.shelf.Runs(ctx, t.need.Workflow, t.branch, t.tips[t.branch])
	runs = slices.DeleteFunc(runs, func(run github.WorkflowRun) bool { _, landed := behind[run.HeadSHA]; return !landed })
	slices.SortStableFunc(runs, func(a, b github.WorkflowRun) int { return behind[a.HeadSHA] - behind[b.HeadSHA] })
	if err == nil && len(runs) == 0 && (!t.need.Baseline || t.need.BaselineOptional) {
		runs, err = t.api.WorkflowRuns(ctx, t.need.Workflow, github.RunFilter{Event: "pull_request", Limit: 30})
		// A pull request may be at fault itself, so only one that passed shows what the workflow makes.
		runs = slices.DeleteFunc(runs, func(run github.WorkflowRun) bool { return run.Conclusion != "success" || run.HeadRepositoryID != t.ID })
	}
	return runs, behind, err
}

// fromRuns reads the first run. If that failed before it made its reports, it reads earlier ones, as a judgement would.
func (t trial) fromRuns(ctx context.Context, runs []github.WorkflowRun) (*checks.Evidence, error) {
	name, newest := code(t.need.Name), runs[0]
	listing, err := t.api.Artifacts(ctx, newest.ID)
	if err != nil {
		return nil, err
	}
	var names, matching []string
	expired := false
	for _, artifact := range listing {
		if names = append(names, artifact.Name); t.need.Artifact.MatchName(artifact.Name) {
			matching, expired = append(matching, artifact.Name), expired || artifact.Expired
		}
	}
	if expired {
		t.say.unknown(name+": the artifacts of the last run have expired", "Run it again: "+code(newest.URL))
		return nil, nil
	}

	found, err := t.read(ctx, newest)
	if err != nil {
		return nil, err
	} else if found.Missing == "" {
		if n := len(slices.Compact(slices.Sorted(slices.Values(matching)))); n > t.need.Expect {
			t.say.warning(fmt.Sprintf("%s has %d artifacts, but is taken as whole with %d", name, n, t.need.Expect), fmt.Sprintf(`Give the evidence "expect: %d", so that a lost job is noticed.`, n))
		}
		t.sayFound(found, code(t.need.Workflow))
		return &found, nil
	}

	message := name + ", at " + short(newest.HeadSHA) + ", " + found.Missing
	for i := 1; i < min(len(runs), maxRunsRead) && runs[i-1].Conclusion == "failure"; i++ {
		earlier, err := t.read(ctx, runs[i])
		if err != nil {
			return nil, err
		} else if earlier.Missing == "" {
			t.say.warning(message+"; that run failed, and the one at "+short(runs[i].HeadSHA)+" has it whole", `Upload reports after a failure too, with "if: ${{ !cancelled() }}": `+code(newest.URL))
			return &earlier, nil
		}
	}
	has := "The run has no artifact at all"
	if len(names) > 0 {
		has = "The run has " + listed(names)
	}
	t.say.problem(message, `Make the workflow's uploads and the evidence's "artifact", "files" and "expect" agree. `+has+": "+code(newest.URL))
	return nil, nil
}

func (t trial) read(ctx context.Context, run github.WorkflowRun) (checks.Evidence, error) {
	found, err := t.shelf.TryRun(ctx, t.need, run)
	if err == nil && found.Missing == "" && t.need.Format == checks.APIDescription {
		if _, unreadable := openapi.Operations(ctx, found.Description); unreadable != nil {
			found.Missing = "cannot be read: " + code(unreadable.Error())
		}
	}
	return found, err
}

func (t trial) sayFound(found checks.Evidence, from string) {
	name := code(t.need.Name)
	for _, scan := range found.Scans {
		if scan.Incomplete != "" {
			t.say.warning(name+" is an incomplete scan, which cannot show that nothing is new: "+code(scan.Incomplete), "Mend what the scanner complains of.")
			return
		}
	}
	t.say.ok(name + " is whole and readable, from " + from + " at " + short(found.Origin.Commit))
}

func (t trial) fromScanning(ctx context.Context) (*checks.Evidence, error) {
	name, tool := code(t.need.Name), code(t.need.CodeScanning)
	analyses, err := t.latestAnalyses(ctx)
	switch {
	case errors.Is(err, github.ErrScanningOff):
		t.say.problem(name+": code scanning is off", "Turn it on in the repository's settings, or upload the SARIF as an artifact.")
		return nil, nil
	case err != nil:
		return nil, err
	case len(analyses) == 0:
		t.say.problem(name+": code scanning has no analysis of this branch by "+tool, `Scan pushes to the branch, and spell "code_scanning" as the Security tab names the tool.`)
		return nil, nil
	case len(analyses) < t.need.Expect:
		t.say.problem(fmt.Sprintf("%s has %d of the %d analyses that make it whole", name, len(analyses), t.need.Expect), `Upload one for each category, or lower "expect".`)
		return nil, nil
	}
	var all checks.Evidence
	for _, analysis := range analyses {
		found := checks.Evidence{Missing: "comes from an analysis that failed: " + code(analysis.Error)}
		if analysis.Error == "" {
			if found, err = t.shelf.TryAnalysis(ctx, t.need, analysis); err != nil {
				return nil, err
			}
		}
		if found.Missing != "" {
			t.say.problem(name+" "+found.Missing, "Mend the scan: the Security tab shows its status.")
			return nil, nil
		}
		all.Origin, all.Scans = found.Origin, append(all.Scans, found.Scans...)
	}
	t.sayFound(all, "code scanning by "+tool)
	return &all, nil
}

// latestAnalyses returns the newest analysis of each category, over the last two commits
// that have any: the last may still be under way, and older ones may have categories since dropped.
func (t trial) latestAnalyses(ctx context.Context) (latest []github.Analysis, err error) {
	analyses, err := t.api.Analyses(ctx, "refs/heads/"+t.branch, t.need.CodeScanning)
	commits, categories := map[string]bool{}, map[string]bool{}
	for _, analysis := range analyses {
		if commits[analysis.CommitSHA] = true; len(commits) <= 2 && !categories[analysis.Category] {
			latest, categories[analysis.Category] = append(latest, analysis), true
		}
	}
	return latest, err
}

// acceptance holds a condition's patterns against the tests that ran.
func (at *site) acceptance(ctx context.Context, c clause, branch string, reports map[string]checks.Evidence) {
	say := at.about("acceptance").on(branch)
	if len(reports) < len(c.needs) {
		say.unknown(c.place("tests")+": without its evidence, the tests cannot be looked for", "Mend what is said of the evidence, and run this again.")
		return
	}
	found, err := at.rehearse(ctx, c.alone(), branch, reports)
	if err != nil {
		say.failed(c.place("tests")+": the tests", err)
	}
	const mend = "An id is the class or package, a dot and the name; exitcheck inspect lists those in a report."
	for _, pattern := range slices.Sorted(maps.Keys(found.Matched)) {
		switch what, n := c.place(pattern)+": "+quoted(pattern), found.Matched[pattern]; {
		case n > 0:
			say.ok(what + " matches " + count(n, "test"))
		case c.layer.Level == contract.Task:
			say.unknown(what+" matches no test yet, and the task may be meant to add it", "If the test is there already, mend the pattern. "+mend)
		default:
			say.problem(what+" matches no test, so a pull request fails unless it adds one", "Mend the pattern. "+mend)
		}
	}
}
