package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/gate"
	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/internal/store"
)

// Limits on one repository, whose calls come out of the rate limit that the server needs.
const (
	maxGuarded   = 20
	maxUnguarded = 50
)

// A site is one repository under examination.
type site struct {
	*examination
	sheet
	github.Repository
	client *github.Installation
	api    *github.Repo
	git    *git.Mirror

	branches []string          // all that exist
	guarded  []string          // those that are examined
	tips     map[string]string // of those and the default branch
	files    map[string]map[string]change.Entry

	layers []contract.Layer // the organisation's and the repository's; none if the contract is broken
	tasks  []contract.Layer // those that are valid and have not expired

	workflows memo[string, map[string]workflow] // by branch
	reports   memo[source, *checks.Evidence]
	checkRuns memo[string, []github.CheckRun]
	heads     memo[string, []string]
	writers   memo[string, bool]
	teams     memo[contract.Person, []github.Account]
}

func (at *site) examine(ctx context.Context, organisation *gate.File) {
	say := at.about("repository")
	if at.Archived {
		say.ok("it is archived, so nothing can be merged")
		return
	}
	var err error
	if at.branches, err = at.api.Branches(ctx); err != nil {
		say.failed("its branches", err)
		return
	}
	at.branches = slices.DeleteFunc(at.branches, func(name string) bool { return strings.HasPrefix(name, "gh-readonly-queue/") })
	if len(at.branches) == 0 {
		say.warning("it is empty, so it has no contract", "Push a first commit, and run exitcheck init.")
		return
	}
	if at.git, err = at.mirrors.Open(ctx, at.ID, git.Remote{URL: at.api.CloneURL(), Token: at.client.Token}); err != nil {
		say.failed("the repository", err)
		return
	}
	defer at.git.Close()

	if err := at.readContract(ctx, organisation); err != nil {
		at.layers, at.tasks = nil, nil
		at.about("contract").failed("the contract", err)
	}
	if at.layers == nil {
		at.guarded = []string{at.DefaultBranch}
		say.unknown("without a valid contract, its patterns, people, evidence and other branches were not looked at", "Mend what is said of the contract, and run this again.")
	}
	clauses := at.clauses()
	at.patterns(ctx, clauses)
	at.people(ctx, clauses)
	at.evidence(ctx, clauses)
	at.enforcement(ctx, clauses)
}

// fetch brings in branches, and lists their files.
func (at *site) fetch(ctx context.Context, branches []string) error {
	branches = slices.DeleteFunc(slices.Clone(branches), func(branch string) bool { return at.tips[branch] != "" })
	tips, err := at.git.Fetch(ctx, branches, nil)
	for branch, tip := range tips {
		if err == nil {
			at.tips[branch] = tip
			at.files[branch], err = at.git.List(ctx, tip, nil, true)
		}
	}
	return err
}

func (at *site) readContract(ctx context.Context, organisation *gate.File) error {
	at.tips, at.files = map[string]string{}, map[string]map[string]change.Entry{}
	if err := at.fetch(ctx, []string{at.DefaultBranch}); err != nil {
		return err
	}
	found, err := gate.Load(ctx, &at.git.Repo, at.tips[at.DefaultBranch], organisation)
	if err != nil {
		return err
	}
	say := at.about("contract")
	layers, _, err := found.Compile(ctx, "")
	if faults, broken := errors.AsType[contract.Faults](err); broken {
		ofOrganisation := func(f contract.Fault) bool { return organisation != nil && f.Path == organisation.Path }
		sayFaults(say, slices.DeleteFunc(faults, ofOrganisation), "Mend the repository's layer: until then, every pull request here fails.")
		if organisation != nil && len(organisation.Faults) > 0 {
			say.unknown("it cannot be compiled without the organisation's layer", "Mend what is said of that layer, under "+code(at.Owner)+".")
		}
		return nil
	} else if err != nil {
		return err
	}

	at.layers = layers
	switch {
	case found.HasRepositoryLayer():
		say.ok("the repository's layer is valid")
	case organisation != nil || len(found.Tasks()) > 0:
		say.ok("the repository has no layer of its own")
	default:
		say.warning("there is no contract, so Exitcheck only observes", "Run exitcheck init, and merge what it writes.")
	}
	for _, layer := range layers {
		if layer.Path != "" && !at.enforces(layer) {
			var steps []string
			if layer.Mode == "observe" {
				steps = append(steps, `set "mode: enforce"`)
			}
			if layer.EnforceIn != nil && !layer.EnforceIn.MatchRepository(at.of) {
				steps = append(steps, `add this repository to "enforce_in"`)
			}
			say.warning("the "+string(layer.Level)+"'s layer only observes here, so it stops nothing", "When its warnings look right, "+strings.Join(steps, " and ")+" in "+code(layer.Path)+".")
		}
	}
	if err := at.readTasks(ctx, found); err != nil {
		return err
	}

	at.guarded = slices.DeleteFunc(slices.Clone(at.branches), func(branch string) bool { return !at.guards(branch) })
	if i := slices.Index(at.guarded, at.DefaultBranch); i > 0 {
		at.guarded = slices.Insert(slices.Delete(at.guarded, i, i+1), 0, at.DefaultBranch)
	}
	if len(at.guarded) > maxGuarded {
		at.about("repository").unknown(fmt.Sprintf("past the limit of %d guarded branches, these were not looked at: %s", maxGuarded, listed(at.guarded[maxGuarded:])), `Delete old branches, or narrow "branches".`)
		at.guarded = at.guarded[:maxGuarded]
	}
	return at.fetch(ctx, at.guarded)
}

func (at *site) readTasks(ctx context.Context, found *gate.Contract) error {
	if _, err := at.readFolder(ctx, at.DefaultBranch, ".github/exitcheck/tasks/"); err != nil { // in one fetch, not one for each
		return err
	}
	say, ids, valid := at.about("contract"), found.Tasks(), 0
	for _, id := range ids {
		layers, _, err := found.Compile(ctx, id)
		if faults, broken := errors.AsType[contract.Faults](err); broken {
			sayFaults(say, faults, "Mend the task: until then, every pull request that names "+code(id)+" fails.")
			continue
		} else if err != nil {
			return err
		}
		valid++
		if task := layers[len(layers)-1]; task.Task.Expires.IsZero() || time.Now().Before(task.Task.Expires) {
			at.tasks = append(at.tasks, task)
		}
	}
	if valid > 0 {
		say.ok(fmt.Sprintf("valid tasks: %d of %d, with %d expired and looked at no further", valid, len(ids), valid-len(at.tasks)))
	}
	return nil
}

// readFolder returns the files directly in a folder of a branch, by name. Those past a limit are nil.
func (at *site) readFolder(ctx context.Context, branch, folder string) (map[string][]byte, error) {
	const limit = 64 << 20
	ids := map[string]string{}
	for path, entry := range at.files[branch] {
		if name, ok := strings.CutPrefix(path, folder); ok && !strings.Contains(name, "/") && entry.IsFile() {
			ids[name] = entry.ID
		}
	}
	blobs, err := at.git.Read(ctx, slices.Collect(maps.Values(ids)), limit)
	files := map[string][]byte{}
	for name, id := range ids {
		files[name] = blobs[id]
	}
	return files, err
}

func (at *site) enforces(layer contract.Layer) bool {
	return layer.Mode != "observe" && (layer.EnforceIn == nil || layer.EnforceIn.MatchRepository(at.of))
}

func (at *site) layerGuards(layer contract.Layer, branch string) bool {
	return store.Repository{Guarded: []contract.Patterns{layer.Branches}, DefaultBranch: at.DefaultBranch}.Guards(branch)
}

func (at *site) guards(branch string) bool {
	return slices.ContainsFunc(at.layers, func(layer contract.Layer) bool { return at.layerGuards(layer, branch) })
}
