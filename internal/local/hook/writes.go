package hook

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/local/hook/shell"
	"exitcheck/text"
)

// judgeWrites sorts targets by where they are, and judges those in a working tree of this clone.
func (p *workspace) judgeWrites(ctx context.Context, targets []target, o *assessment) error {
	byTree := map[string][]target{}
	for _, t := range targets {
		if t.action == shell.Remove && holds(t.path, p.top) {
			o.add(p.ifEnforced(deny), code(p.displayPath(t.path))+" cannot be removed, because the repository is in it.")
		}
		if p.isControlFile(t) && t.action != shell.Restore {
			o.add(p.ifEnforced(ask), code(p.displayPath(t.path))+" governs the gate or its agents.")
		}
		if top := p.treeOf(t.path); top != "" && t.action != shell.Restore {
			byTree[top] = append(byTree[top], t)
		}
	}
	for _, top := range slices.Sorted(maps.Keys(byTree)) {
		there := p
		if top != p.top { // it has its own branch, and so its own task
			if there = openWorkspace(ctx, p.options, top); there == nil {
				continue
			}
			defer there.close()
		}
		if there.fault != nil {
			return there.fault
		}
		if err := there.judgeInTree(ctx, byTree[top], o); err != nil {
			return err
		}
	}
	return nil
}

func (p *workspace) ifEnforced(d decision) decision {
	if slices.ContainsFunc(p.layers, p.enforces) {
		return d
	}
	return ""
}

// treeOf returns the working tree of this clone that holds a path, if one does.
func (p *workspace) treeOf(path string) string {
	top := git.WorkingTreeOf(filepath.Dir(path))
	pointer, _ := os.ReadFile(filepath.Join(top, ".git")) // only a linked working tree and a submodule have a file
	gitDir := resolve(within(top, strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))), true)
	common := resolve(p.repo.CommonDir(), true)
	if filepath.Dir(gitDir) != filepath.Join(common, "worktrees") && filepath.Join(top, ".git") != common {
		top = p.top
	}
	if relative, ok := beneath(top, path); !ok || relative == "." || slices.Contains(strings.Split(relative, "/"), ".git") {
		return ""
	}
	return top
}

// judgeInTree decides the change that would consist of these targets alone.
func (p *workspace) judgeInTree(ctx context.Context, targets []target, o *assessment) error {
	entries, err := p.entriesFor(ctx, targets)
	if err != nil {
		return err
	}
	merged, err := p.repo.Overlay(ctx, p.base.Commit, entries)
	if err != nil {
		return err
	}
	changes, err := p.repo.Changes(ctx, p.base.Commit, merged)
	if err != nil {
		return err
	}
	var first assessment
	if err := p.decide(ctx, plannedChange{p.repo, changes}, merged, &first); err != nil || len(first.reasons) == 0 {
		return err
	}
	// Finding what would never reach a pull request takes more runs of git, so it waits for an objection.
	if changes, err = p.withoutIrrelevant(ctx, changes); err != nil {
		return err
	}
	return p.decide(ctx, plannedChange{p.repo, changes}, merged, o)
}

func (p *workspace) entriesFor(ctx context.Context, targets []target) (map[string]change.Entry, error) {
	var paths []string
	for _, t := range targets {
		paths = append(paths, p.displayPath(t.path))
	}
	before, err := p.repo.List(ctx, p.base.Commit, paths, false)
	entries := map[string]change.Entry{}
	for i, t := range targets {
		was := before[paths[i]]
		entry := change.Entry{Mode: change.Regular, ID: p.repo.BlobID([]byte("unknown\x00" + t.path))}
		if was.IsFile() {
			entry.Mode = was.Mode
		}
		switch t.action {
		case shell.Remove:
			entry = change.Entry{}
		case shell.Link:
			entry.Mode = change.Symlink
		case shell.Put:
			// Git may have checked the file out with other line endings.
			if entry.ID = p.repo.BlobID([]byte(t.content)); p.repo.BlobID([]byte(strings.ReplaceAll(t.content, "\r\n", "\n"))) == was.ID {
				entry.ID = was.ID
			}
		}
		entries[paths[i]] = entry
	}
	return entries, err
}

// withoutIrrelevant leaves out ignored files, and those that stay as they were when the branch left the base.
func (p *workspace) withoutIrrelevant(ctx context.Context, changes []change.File) ([]change.File, error) {
	var paths, added []string
	for _, f := range changes {
		if paths = append(paths, f.Path); f.Added() {
			added = append(added, f.Path)
		}
	}
	var ignored []string
	var tracked, atFork map[string]change.Entry
	var err error
	if len(added) > 0 {
		if ignored, err = p.repo.Ignored(ctx, added); err == nil {
			tracked, err = p.repo.List(ctx, p.head.Commit, added, false)
		}
	}
	if err == nil && p.head.Commit != p.base.Commit {
		var fork string
		if fork, err = p.repo.MergeBase(ctx, p.base.Commit, p.head.Commit); err == nil {
			atFork, err = p.repo.List(ctx, fork, paths, false)
		} else if errors.Is(err, git.ErrUnrelated) { // a shallow clone
			err = nil
		}
	}
	slices.Sort(ignored)
	return slices.DeleteFunc(changes, func(f change.File) bool {
		_, isIgnored := slices.BinarySearch(ignored, f.Path)
		return isIgnored && !tracked[f.Path].Exists() || atFork != nil && atFork[f.Path] == f.After
	}), err
}

var decisions = map[checks.Status]decision{checks.Failed: deny, checks.Escalated: ask}

func (p *workspace) decide(ctx context.Context, what plannedChange, merged string, o *assessment) error {
	if len(what.changes) == 0 {
		return nil
	}
	verdict, err := gate.JudgePaths(ctx, p.conditions, what, artifacts.Input{
		Repository: p.repository, Branch: p.base.Branch, Base: p.base.Commit, Merged: merged, ContractCommit: p.base.Commit,
	})
	if err != nil {
		return err
	}
	changed := map[string]change.File{}
	for _, f := range what.changes {
		changed[change.Quote(f.Path)] = f
	}
	for _, result := range verdict.Conditions {
		for _, f := range result.Findings {
			// The rest, such as a copy that is still missing, is not this write's doing.
			file, concerned := changed[f.Path]
			if !concerned && f.Reason != checks.NeedsApproval || decisions[f.Status] == "" {
				continue
			}
			reason := report.Visible(strings.TrimSpace(result.Name + ": " + text.Code(f.Subject) + " " + f.Message + ". " + advice(f)))
			if result.Would != "" {
				o.add("", "only observing: "+reason)
				continue
			}
			o.add(decisions[f.Status], reason)
			if result.Hint != "" {
				o.advise("Hint: " + report.Visible(result.Hint))
			}
			if file.Before.Exists() && o.decision == deny {
				o.advise(p.howToUndo())
			}
		}
	}
	return nil
}

func (p *workspace) howToUndo() string {
	if adapters[p.options.Agent].sandboxed { // git restore would lock the index
		return "To undo an earlier edit, run `git show " + p.base.Commit[:12] + ":./FILE > FILE`."
	}
	return "To undo an earlier edit, run `git restore --source=" + p.base.Commit[:12] + " FILE`."
}

// advice returns a finding's fix, except that a write which has not happened yet needs no undoing.
func advice(f checks.Finding) string {
	switch {
	case f.Reason == checks.MustNotChange:
		return f.Limits
	case f.Fix != "":
		return "To pass, " + f.Fix
	}
	return ""
}
