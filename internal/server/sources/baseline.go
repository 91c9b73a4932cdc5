package sources

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/formats/testreport"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// How far back a baseline is sought.
const (
	maxCommitsBack  = 1000
	maxCommitsAsked = 10 // one by one; for the rest, the target's own runs are listed
	maxRunsListed   = 100
	maxRunsRead     = 5
)

// A baselineSearch looks for one need's baseline.
type baselineSearch struct {
	*Collector
	need   checks.Need
	before time.Time // when the head's run merged the base, if only that is known
	kept   []store.Evidence
	asked  int

	tested string       // the commit of the base that the head's run tested
	found  []runReports // from there back
}

// baseline finds the reports for the base commit that the head's run tested, or for the nearest earlier one that has them whole.
func (c *Collector) baseline(ctx context.Context, need checks.Need, headRun github.WorkflowRun) (_ checks.Evidence, err error) {
	// A pull request's run tests a merge with the tip of its day, or an earlier one; a push's run tests the head as it is.
	s, from := baselineSearch{Collector: c, need: need}, c.Tip
	switch headRun.Event {
	case "pull_request":
		if from, err = c.testMergeBase(ctx, headRun); from == "" {
			from, s.before = c.Tip, headRun.CreatedAt
		}
	case "push":
		from, err = c.Git.MergeBase(ctx, c.Tip, c.Head)
	}
	if err != nil {
		return checks.Evidence{}, err
	}
	history, err := c.history(ctx, from)
	if err == nil {
		s.kept, err = c.storedBaselines(ctx, need)
	}
	if err != nil {
		return checks.Evidence{}, err
	}
	for _, commit := range history {
		running, err := s.visit(ctx, commit)
		if err != nil {
			return checks.Evidence{}, err
		} else if running {
			return stillRunning(commit.ID), nil
		}
		if s.done() {
			break
		}
	}
	if len(s.found) == 0 {
		none := checks.Evidence{Missing: "needs a run of " + text.Code(need.Workflow) + " on " + text.Code(c.Branch) + ", and there is none"}
		none.Needless, err = c.predatesTests(ctx, from, need.Workflow)
		return none, err
	}
	best := s.best()
	if best.Origin.Commit != s.tested && need.Format == checks.TestReports {
		since, err := c.Git.Changes(ctx, best.Origin.Commit, s.tested)
		best.Stale = slices.ContainsFunc(since, func(f change.File) bool { return len(need.When) == 0 || need.When.Match(f.Path) })
		return best, err
	}
	return best, nil
}

// storedBaselines lists what was read from a branch while it was guarded, whatever has become of the branch or the run.
func (s Reader) storedBaselines(ctx context.Context, need checks.Need) ([]store.Evidence, error) {
	kept, err := s.store.Baselines(ctx, s.Repository, keyOf(need), maxCommitsBack)
	if err != nil || need.Format != checks.TestReports {
		return kept, err
	}
	// Tests in the first form lack only what tells namesakes apart, and their artifacts may have expired.
	older, err := s.store.Baselines(ctx, s.Repository, keyInVersion(need, 1), maxCommitsBack)
	return append(kept, older...), err
}

// visit reads the reports of one commit, or reports that they are still to come.
func (s *baselineSearch) visit(ctx context.Context, commit git.Commit) (running bool, err error) {
	kept := slices.DeleteFunc(slices.Clone(s.kept), func(e store.Evidence) bool { return e.SHA != commit.ID })
	later := func(at time.Time) bool { return s.tested == "" && !s.before.IsZero() && at.After(s.before) }
	keptBefore := slices.ContainsFunc(kept, func(e store.Evidence) bool { return !later(e.RunAt) })
	if later(commit.Time) && !keptBefore {
		return false, nil
	}
	topic := store.WorkflowTopic(commit.ID, s.need.Workflow)
	defer s.Watches.Drop(topic)
	runs, err := s.runsOf(ctx, commit.ID, topic)
	// A commit can be pushed long after it was made, and then only its runs tell when.
	ranBefore := keptBefore || slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return !later(run.CreatedAt) })
	if err != nil || len(runs)+len(kept) > 0 && !ranBefore {
		return false, err
	}
	s.tested = cmp.Or(s.tested, commit.ID)

	// The newest attempt comes first. What was kept outlives its artifacts and its run.
	var reads []func() (runReports, error)
	for _, run := range runs {
		if running = running || run.Status != "completed" && !awaitsApproval(run); ranToEnd(run) {
			reads = append(reads, func() (runReports, error) { return s.read(ctx, s.need, run, s.Branch) })
			kept = slices.DeleteFunc(kept, func(e store.Evidence) bool {
				return e.Run == run.ID && e.Attempt == run.Attempt && e.Need == keyOf(s.need)
			})
		}
	}
	for _, entry := range kept {
		reads = append(reads, func() (runReports, error) {
			return s.cached(ctx, entry, func() (parsed, bool, error) {
				return missing("has expired on GitHub, and Exitcheck has no copy"), false, nil
			})
		})
	}
	for _, read := range reads {
		found, err := read()
		if s.found = append(s.found, found); err != nil || s.done() {
			return false, err
		}
	}
	if running = running && !slices.ContainsFunc(s.found, runReports.built); running {
		s.Watches.Keep(topic, true)
	}
	return running, nil
}

// runsOf lists a commit's runs that can give a baseline: those of merge groups, and of pushes to any guarded branch.
func (s *baselineSearch) runsOf(ctx context.Context, sha string, topic store.Topic) ([]github.WorkflowRun, error) {
	workflow := s.need.Workflow
	key, list := "base "+workflow, func() ([]github.WorkflowRun, error) { return s.branchRuns(ctx, workflow, s.Branch, "") }
	if s.asked++; s.asked <= maxCommitsAsked {
		if err := s.Watches.Add(ctx, topic); err != nil {
			return nil, err
		}
		key, list = "base "+sha+" "+workflow, func() ([]github.WorkflowRun, error) {
			return s.runsOnCommit(ctx, workflow, sha)
		}
	}
	runs, err := s.runs.get(key, list)
	return slices.DeleteFunc(slices.Clone(runs), func(run github.WorkflowRun) bool {
		trusted := run.Event == "merge_group" || run.Event == "push" && (run.HeadBranch == s.Branch || s.Guards(run.HeadBranch))
		return !trusted || run.HeadSHA != sha || !isOf(run, workflow) || run.HeadRepositoryID != s.Repository
	}), err
}

// runsOnCommit lists a workflow's runs on a commit of the target. A search that finds none may be stale, so the newest runs are looked at too.
func (c *Collector) runsOnCommit(ctx context.Context, workflow, sha string) ([]github.WorkflowRun, error) {
	runs, err := c.Repo.WorkflowRuns(ctx, workflow, github.RunFilter{HeadSHA: sha})
	if err != nil || slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return run.Event != "pull_request" }) {
		return runs, err
	}
	runs, err = c.runs.get("newest "+workflow, func() ([]github.WorkflowRun, error) {
		return c.Repo.WorkflowRuns(ctx, workflow, github.RunFilter{Limit: maxRunsListed})
	})
	return slices.DeleteFunc(slices.Clone(runs), func(run github.WorkflowRun) bool { return run.HeadSHA != sha }), err
}

// done reports whether looking further back is of no use. Only an earlier run can show that a failed one lost a shard.
func (s *baselineSearch) done() bool {
	return len(s.found) >= maxRunsRead || slices.ContainsFunc(s.found, func(r runReports) bool { return r.built() && !r.mayLackShard() })
}

// best returns the nearest baseline that is whole, or else the nearest that can be read, or else the nearest.
func (s *baselineSearch) best() checks.Evidence {
	for i := range s.found {
		r := &s.found[i]
		for _, earlier := range s.found[i+1:] {
			r.Lacks = cmp.Or(r.Lacks, r.lostShards(earlier.Evidence))
		}
		if r.built() && r.Lacks == "" {
			return r.Evidence
		}
	}
	return s.found[max(0, slices.IndexFunc(s.found, func(r runReports) bool { return r.Missing == "" }))].Evidence
}

// predatesTests reports whether a commit has neither the workflow nor any code, as in a repository that was just made.
func (c *Collector) predatesTests(ctx context.Context, commit, workflow string) (bool, error) {
	if found, err := c.Git.List(ctx, commit, []string{workflowsFolder + workflow}, false); err != nil || len(found) > 0 {
		return false, err
	}
	files, err := c.Git.List(ctx, commit, nil, true)
	for name, entry := range files {
		extension := strings.ToLower(path.Ext(strings.TrimPrefix(path.Base(name), ".")))
		plain := extension == ".md" || extension == "" && entry.Mode == change.Regular // such as LICENSE or .gitignore
		if !plain && !strings.HasPrefix(name, ".github/") {
			return false, err
		}
	}
	return true, err
}

func stillRunning(sha string) checks.Evidence {
	return checks.Evidence{Pending: "is still running, for commit " + text.Code(text.Short(sha))}
}

// built reports whether a baseline was read, and every package of it got as far as running tests.
func (r runReports) built() bool {
	return r.Missing == "" && !slices.ContainsFunc(r.Tests, func(tests []testreport.Test) bool {
		return slices.ContainsFunc(tests, func(t testreport.Test) bool { return t.Broken })
	})
}

func (c *Collector) history(ctx context.Context, from string) ([]git.Commit, error) {
	return c.histories.get(from, func() ([]git.Commit, error) { return c.Git.FirstParents(ctx, from, "", maxCommitsBack) })
}

// branchRuns lists a workflow's runs for the target branch: those of pushes and then those of merge groups, each newest first.
// Filtered lists come from a search index and can be stale, so they serve only to reach further back, if the wanted commit's run is not found.
func (s Reader) branchRuns(ctx context.Context, workflow, branch, wanted string) (runs []github.WorkflowRun, _ error) {
	for i, filter := range []github.RunFilter{{}, {Branch: branch, Event: "push"}, {Event: "merge_group"}} {
		filter.Limit = maxRunsListed
		listed, err := s.Repo.WorkflowRuns(ctx, workflow, filter)
		if err != nil {
			return nil, err
		}
		for _, run := range listed {
			ofBranch := run.Event == "push" && run.HeadBranch == branch || run.Event == "merge_group" && strings.HasPrefix(run.HeadBranch, "gh-readonly-queue/"+branch+"/")
			known := slices.ContainsFunc(runs, func(other github.WorkflowRun) bool { return other.ID == run.ID })
			if ofBranch && !known && isOf(run, workflow) && run.HeadRepositoryID == s.Repository {
				runs = append(runs, run)
			}
		}
		if i == 0 && len(listed) < maxRunsListed || slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return run.HeadSHA == wanted && ranToEnd(run) }) {
			break
		}
	}
	// A merge group may never be merged, so a push speaks first.
	slices.SortStableFunc(runs, func(a, b github.WorkflowRun) int { return strings.Compare(b.Event, a.Event) })
	return runs, nil
}

// CacheBaselines reads a branch's newest reports before their artifacts can expire.
func (s Reader) CacheBaselines(ctx context.Context, needs []checks.Need, branch, tip string) error {
	var listed listCache[string, []github.WorkflowRun]
	var failed error
	for _, need := range needs {
		runs, err := listed.get(need.Workflow, func() ([]github.WorkflowRun, error) {
			return s.branchRuns(ctx, need.Workflow, branch, tip)
		})
		at := slices.IndexFunc(runs, func(run github.WorkflowRun) bool { return run.HeadSHA == tip && ranToEnd(run) })
		if at < 0 {
			at = slices.IndexFunc(runs, ranToEnd)
		}
		if at >= 0 && err == nil {
			_, err = s.read(ctx, need, runs[at], branch)
		}
		failed = errors.Join(failed, err)
	}
	return failed
}
