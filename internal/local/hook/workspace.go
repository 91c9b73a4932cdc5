package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/trace"
	"exitcheck/internal/local/hook/shell"
	"exitcheck/text"
)

// A workspace is a working tree that has a contract, with the task that is being done in it.
type workspace struct {
	options    Options
	top        string // resolved
	repo       *git.Local
	base, head git.Ref
	repository string // owner/name, if known
	contract   *gate.Contract
	history    pull.History
	task       string
	conditions *checks.Conditions
	layers     []contract.Layer
	rules      []commandRule

	// fault is why nothing can be judged. Any of the above may then be missing.
	fault error
}

// A commandRule is one entry under "commands".
type commandRule struct {
	shell.Rule
	text     string
	decision decision
	enforced bool
}

// workspaceOf returns the workspace that an event concerns, if any. An agent may start
// above a repository, or its shell may wander off, so its folder is only the first guess.
func workspaceOf(ctx context.Context, o Options, e event) *workspace {
	tried := map[string]bool{}
	firstOf := func(paths ...string) *workspace {
		for _, path := range paths {
			if path == "" {
				continue
			}
			if top := git.WorkingTreeOf(resolve(path, true)); top != "" && !tried[top] {
				tried[top] = true
				if p := openWorkspace(ctx, o, top); p != nil {
					return p
				}
			}
		}
		return nil
	}
	if p := firstOf(append([]string{cmp.Or(e.dir, "."), os.Getenv("CLAUDE_PROJECT_DIR")}, e.roots...)...); p != nil || e.moment != beforeCall {
		return p
	}
	does, _ := effectsOf(e, canonical(e.input)) // an input that cannot be read names no path
	var written []string
	for _, w := range does.writes[:min(len(does.writes), trace.MaxListed)] {
		written = append(written, w.path)
	}
	return firstOf(written...)
}

// openWorkspace takes the resolved root of a working tree, and returns nil if that has no contract.
func openWorkspace(ctx context.Context, o Options, top string) *workspace {
	text.LoadRules()
	p := &workspace{options: o, top: top}
	if p.repo, p.fault = git.Open(ctx, top); p.fault == nil {
		p.fault = p.load(ctx)
	}
	hasContract := o.Organisation != nil
	if p.contract != nil {
		written := slices.ContainsFunc(p.contract.Layers(), func(l contract.Layer) bool { return l.Path != "" })
		hasContract = written || p.contract.Broken() || len(p.contract.Tasks()) > 0
	} else if !errors.Is(p.fault, git.ErrNoCommit) {
		// Git cannot tell, so the working tree has to.
		layers, _ := filepath.Glob(filepath.Join(top, ".github", "exitcheck*"))
		hasContract = hasContract || len(layers) > 0
	}
	if !hasContract {
		p.close()
		return nil
	}
	return p
}

// checkGit makes a git that is too old a fault at once. It may be able to read the contract, and fail only to merge.
func (p *workspace) checkGit(ctx context.Context) { p.fault = cmp.Or(p.fault, git.CheckVersion(ctx)) }

func (p *workspace) close() {
	if p.repo != nil {
		p.repo.Close()
	}
}

func (p *workspace) load(ctx context.Context) (err error) {
	// Starting git is most of the hook's time, so these run side by side.
	var asking sync.WaitGroup
	var headErr error
	asking.Go(func() { p.head, headErr = p.repo.Resolve(ctx, "HEAD") })
	asking.Go(func() { p.repository = p.repo.Origin(ctx) })
	if p.base, err = p.repo.DefaultBranch(ctx); err == nil {
		p.contract, err = gate.Load(ctx, &p.repo.Repo, p.base.Commit, p.options.Organisation)
	}
	asking.Wait()
	if err = cmp.Or(headErr, err); err != nil {
		return err
	}
	if err := p.chooseTask(ctx); err != nil {
		return err
	}
	if p.layers, p.conditions, err = p.contract.Compile(ctx, p.task); err != nil {
		return err
	}
	return p.readRules()
}

func (p *workspace) chooseTask(ctx context.Context) (err error) {
	h := &p.history
	h.Now, h.Claims = time.Now(), pull.Claims{Branch: p.head.Branch, Given: p.options.Task}
	if p.head.Commit != p.base.Commit {
		if h.Claims.Commits, err = p.repo.Commits(ctx, p.base.Commit, p.head.Commit); err != nil {
			return err
		}
	}
	h.Task = pull.ChooseTask(h.Claims, p.contract.Tasks(), nil)
	if p.task = h.Task.Chosen(); p.options.Task != "" && p.task == "" {
		return fmt.Errorf("EXITCHECK_TASK names %q, and the default branch has no such file in .github/exitcheck/tasks/", p.options.Task)
	}
	return nil
}

func (p *workspace) readRules() error {
	for _, layer := range p.layers {
		for i, text := range slices.Concat(layer.Commands.Deny, layer.Commands.Ask) {
			rule, err := shell.ParseRule(string(text))
			if err != nil {
				return fmt.Errorf("%s: %q under \"commands\" %w", layer.Path, text, err)
			}
			decision := ask
			if i < len(layer.Commands.Deny) {
				decision = deny
			}
			p.rules = append(p.rules, commandRule{rule, string(text), decision, p.enforces(layer)})
		}
	}
	return nil
}

// enforces reports whether a layer's own settings can stop an agent here. A task has none.
func (p *workspace) enforces(layer contract.Layer) bool {
	return layer.Level != contract.Task && layer.Enforces(p.repository)
}
