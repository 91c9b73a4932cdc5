package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
)

// Limits on one repository, whose calls come out of the rate limit that the server needs.
const (
	maxGuarded   = 20
	maxUnguarded = 50
)

// A repository holds what is known of one repository while it is checked.
type repository struct {
	*doctor
	section
	github.Repository
	installation *github.Installation
	api          *github.Repo
	git          *git.Mirror
	writesCode   bool // the installation has granted more than the App asks for

	branches []string          // all that exist
	guarded  []string          // those that are examined
	tips     map[string]string // of those and the default branch
	files    map[string]map[string]change.Entry

	layers     []contract.Layer // the organisation's and the repository's; none if the contract is broken
	conditions []condition      // of those layers, and of the tasks that are valid and have not expired

	workflows cache[string, map[string]workflowFile] // by branch
	reports   cache[evidenceKey, *checks.Evidence]
	checkRuns cache[string, []github.CheckRun]
	heads     cache[string, []string]
	canWrite  cache[string, bool]
	teams     cache[contract.Person, []github.Account]
}

func (r *repository) check(ctx context.Context, organisation *gate.File) {
	say := r.about("repository")
	defer func() { // a server may be the caller, and must outlive a fault in a reader
		if fault := recover(); fault != nil {
			say.unreadable(fmt.Errorf("a fault in Exitcheck: %v", fault), "the repository")
		}
	}()
	if r.Archived {
		say.ok("it is archived, so nothing can be merged")
		return
	}
	var err error
	if r.branches, err = r.api.Branches(ctx); err != nil {
		say.unreadable(err, "its branches")
		return
	}
	r.branches = slices.DeleteFunc(r.branches, func(name string) bool { return strings.HasPrefix(name, "gh-readonly-queue/") })
	if len(r.branches) == 0 {
		say.warning("it is empty, so it has no contract").fix("Push a first commit, and run exitcheck init.")
		return
	}
	if r.git, err = r.Mirrors.Open(ctx, r.ID, git.Remote{URL: r.api.CloneURL(), Token: r.installation.Token}); err != nil {
		say.unreadable(err, "the repository")
		return
	}
	defer r.git.Close()

	if err := r.readContract(ctx, organisation); err != nil {
		r.layers, r.conditions = nil, nil
		r.about("contract").unreadable(err, "the contract")
	}
	if r.layers == nil {
		r.guarded = []string{r.DefaultBranch}
		say.unknown("without a valid contract, its patterns, people, evidence and other branches were not checked").fix("Fix the contract, and run this again.")
	}
	r.checkPatterns(ctx)
	r.checkPeople(ctx)
	r.checkEvidence(ctx)
	r.checkEnforcement(ctx)
}

// fetch fetches branches, and lists their files.
func (r *repository) fetch(ctx context.Context, branches []string) error {
	branches = slices.DeleteFunc(slices.Clone(branches), func(branch string) bool { return r.tips[branch] != "" })
	tips, err := r.git.Fetch(ctx, branches, nil)
	for branch, tip := range tips {
		if err == nil {
			r.tips[branch] = tip
			r.files[branch], err = r.git.List(ctx, tip, nil, true)
		}
	}
	return err
}

func (r *repository) readContract(ctx context.Context, organisation *gate.File) error {
	r.tips, r.files = map[string]string{}, map[string]map[string]change.Entry{}
	if err := r.fetch(ctx, []string{r.DefaultBranch}); err != nil {
		return err
	}
	found, err := gate.Load(ctx, &r.git.Repo, r.tips[r.DefaultBranch], organisation)
	if err != nil {
		return err
	}
	say := r.about("contract")
	layers, compiled, err := found.Compile(ctx, "")
	if faults, broken := errors.AsType[contract.Faults](err); broken {
		ofOrganisation := func(f contract.Fault) bool { return organisation != nil && f.Path == organisation.Path }
		reportFaults(say, slices.DeleteFunc(faults, ofOrganisation), "Fix the repository's layer. Until then, every pull request here fails.")
		if organisation != nil && len(organisation.Faults) > 0 {
			say.unknown("it cannot be compiled without the organisation's layer").fix("Fix the problems listed under %s.", r.Owner)
		}
		return nil
	} else if err != nil {
		return err
	}

	r.layers = layers
	switch {
	case found.HasRepositoryLayer():
		say.ok("the repository's layer is valid")
	case organisation != nil || len(found.Tasks()) > 0:
		say.ok("the repository has no layer of its own")
	default:
		say.warning("there is no contract, so Exitcheck only observes").fix("Run exitcheck init, and merge what it writes.")
	}
	for _, layer := range layers {
		r.checkMode(say, layer)
	}

	r.guarded = slices.DeleteFunc(slices.Clone(r.branches), func(branch string) bool { return !r.guards(branch) })
	if i := slices.Index(r.guarded, r.DefaultBranch); i > 0 {
		r.guarded = slices.Insert(slices.Delete(r.guarded, i, i+1), 0, r.DefaultBranch)
	}
	if len(r.guarded) > maxGuarded {
		r.about("repository").unknown("past the limit of %d guarded branches, these were not checked: %s", maxGuarded, r.guarded[maxGuarded:]).fix(`Delete old branches, or narrow "branches".`)
		r.guarded = r.guarded[:maxGuarded]
	}
	for _, layer := range layers {
		r.addConditions(compiled, layer)
	}
	if err := r.readTasks(ctx, found); err != nil {
		return err
	}
	r.checkCanStop(say)
	return r.fetch(ctx, r.guarded)
}

// checkCanStop warns of a contract that is enforced, and yet has nothing to stop a change with.
func (r *repository) checkCanStop(say reporter) {
	enforced := slices.DeleteFunc(slices.Clone(r.layers), func(l contract.Layer) bool { return l.Path == "" || !l.Enforces(r.subject) })
	if len(enforced) == 0 || slices.ContainsFunc(enforced, func(l contract.Layer) bool { return l.RequireTask || l.RequireTrace }) ||
		slices.ContainsFunc(r.conditions, condition.canStop) {
		return
	}
	say.stopsNothing("no enforced condition can stop a change here, so anything passes that leaves the contract, workflows and other controls alone").
		fix(`Add conditions to %s, or remove "on_fail: warn" and any filter that leaves out this repository or its guarded branches.`, enforced[len(enforced)-1].Path)
}

// checkMode warns of a layer that only observes, and says which settings make it so.
func (r *repository) checkMode(say reporter, layer contract.Layer) {
	if layer.Path == "" || layer.Enforces(r.subject) {
		return
	}
	fix := `When its warnings look right, set "mode: enforce" and add this repository to "enforce_in" in %s.`
	if layer.Lists(r.subject) {
		fix = `When its warnings look right, set "mode: enforce" in %s.`
	} else if !layer.Observes() {
		fix = `When its warnings look right, add this repository to "enforce_in" in %s.`
	}
	say.stopsNothing("the %s's layer only observes here, so it stops nothing", layer.Level).fix(fix, layer.Path)
}

func (r *repository) readTasks(ctx context.Context, found *gate.Contract) error {
	if _, err := r.readFolder(ctx, r.DefaultBranch, ".github/exitcheck/tasks/"); err != nil { // in one fetch, not one for each
		return err
	}
	say, ids, valid, expired := r.about("contract"), found.Tasks(), 0, 0
	for _, id := range ids {
		layers, compiled, err := found.Compile(ctx, id)
		if faults, broken := errors.AsType[contract.Faults](err); broken {
			reportFaults(say, faults, sentence("Fix the task. Until then, every pull request that names %s fails.", id))
			continue
		} else if err != nil {
			return err
		}
		valid++
		if task := layers[len(layers)-1]; task.Task.Expires.IsZero() || time.Now().Before(task.Task.Expires) {
			r.addConditions(compiled, task)
		} else {
			expired++
		}
	}
	if valid > 0 {
		say.ok("valid tasks: %d of %d, with %d expired and not checked further", valid, len(ids), expired)
	}
	return nil
}

// readFolder returns the files directly in a folder of a branch, by name. Those past a limit are nil.
func (r *repository) readFolder(ctx context.Context, branch, folder string) (map[string][]byte, error) {
	const limit = 64 << 20
	ids := map[string]string{}
	for path, entry := range r.files[branch] {
		if name, ok := strings.CutPrefix(path, folder); ok && !strings.Contains(name, "/") && entry.IsFile() {
			ids[name] = entry.ID
		}
	}
	blobs, err := r.git.Read(ctx, slices.Collect(maps.Values(ids)), limit)
	files := map[string][]byte{}
	for name, id := range ids {
		files[name] = blobs[id]
	}
	return files, err
}

// A workflowFile is a workflow, or the reason why it cannot be read.
type workflowFile struct {
	workflow.Workflow
	invalid string
}

// workflowsOn returns a branch's workflows, by file name.
func (r *repository) workflowsOn(ctx context.Context, branch string) (map[string]workflowFile, error) {
	return r.workflows.get(branch, func() (map[string]workflowFile, error) {
		files, err := r.readFolder(ctx, branch, workflow.Folder)
		found := map[string]workflowFile{}
		for name, data := range files {
			if _, ok := workflow.FileName(workflow.Folder + name); ok {
				if w, err := workflow.Parse(data); err != nil {
					found[name] = workflowFile{invalid: err.Error()}
				} else {
					found[name] = workflowFile{Workflow: w}
				}
			}
		}
		return found, err
	})
}

func (r *repository) layerGuards(layer contract.Layer, branch string) bool {
	return pull.Guards(layer.Branches, branch, r.DefaultBranch)
}

func (r *repository) guards(branch string) bool {
	return slices.ContainsFunc(r.layers, func(layer contract.Layer) bool { return r.layerGuards(layer, branch) })
}

// A cache loads each value once. It keeps an error too, because the call has been retried already.
type cache[K comparable, V any] map[K]func() (V, error)

func (c *cache[K, V]) get(key K, load func() (V, error)) (V, error) {
	if *c == nil {
		*c = cache[K, V]{}
	}
	if (*c)[key] == nil {
		(*c)[key] = sync.OnceValues(load)
	}
	return (*c)[key]()
}
