package hook

import (
	"context"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"exitcheck/change"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/local/hook/shell"
)

// A plannedChange is a change that is not made yet. It has paths, and no lines.
type plannedChange struct {
	*git.Browser
	repo    *git.Local
	changes []change.File
}

func (p plannedChange) Changes(context.Context, string, string) ([]change.File, error) {
	return p.changes, nil
}

func (plannedChange) Edits(context.Context, string, string, func(string) bool) ([]change.Edit, error) {
	return nil, nil
}

// Links are found by a walk of the whole tree, so they are kept for the next call.
func (p plannedChange) Links(ctx context.Context, tree string) (map[string]change.Entry, error) {
	kept := filepath.Join(p.repo.CommonDir(), "exitcheck", "links", tree+".json")
	links := map[string]change.Entry{}
	if data, err := os.ReadFile(kept); err == nil && json.Unmarshal(data, &links) == nil {
		return links, nil
	}
	links, err := p.Browser.Links(ctx, tree)
	if err == nil {
		cacheLinks(kept, links)
	}
	return links, err
}

// cacheLinks is free to fail, even halfway: what cannot be read is listed again.
func cacheLinks(name string, links map[string]change.Entry) {
	if data, err := json.Marshal(links); err == nil && os.MkdirAll(filepath.Dir(name), 0o700) == nil {
		prune(filepath.Dir(name))
		_ = os.WriteFile(name, data, 0o600)
	}
}

// warmUp judges a write that is never made, so that the first real one finds the links kept.
func (p *workspace) warmUp(ctx context.Context) {
	if p.fault == nil {
		_ = p.judgeWrites(ctx, []target{{path: filepath.Join(p.top, "any file"), action: shell.Alter}}, &assessment{}) // a fault will come up again
	}
}
