package hook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"exitcheck/change"
	"exitcheck/internal/git"
	"exitcheck/internal/hook/shell"
)

// minKeptListing is the size from which a listing is worth keeping between calls.
const minKeptListing = 2000

// A prospect is a change that is not made yet. It has paths, and no lines.
type prospect struct {
	*git.Browser
	repo    *git.Local
	changes []change.File
}

func (p prospect) Changes(context.Context, string, string) ([]change.File, error) {
	return p.changes, nil
}

func (prospect) Edits(context.Context, string, string, func(string) bool) ([]change.Edit, error) {
	return nil, nil
}

// List gives only the symbolic links of a recursive listing, which is all that
// the conditions on paths seek there. A protected folder may hold every file of
// the repository, so the links in a large one are kept for the next call.
func (p prospect) List(ctx context.Context, tree string, paths []string, recursive bool) (map[string]change.Entry, error) {
	if !recursive {
		return p.Browser.List(ctx, tree, paths, false)
	}
	dir := filepath.Join(p.repo.CommonDir(), "exitcheck", "links")
	kept := filepath.Join(dir, fmt.Sprintf("%.16x.json", sha256.Sum256(fmt.Appendf(nil, "%s %q", tree, paths))))
	links := map[string]change.Entry{}
	if data, err := os.ReadFile(kept); err == nil && json.Unmarshal(data, &links) == nil {
		return links, nil
	}
	links, err := p.Browser.List(ctx, tree, paths, true)
	listed := len(links)
	maps.DeleteFunc(links, func(_ string, e change.Entry) bool { return e.Mode != change.Symlink })
	if err == nil && listed >= minKeptListing {
		keep(kept, links)
	}
	return links, err
}

// keep is free to fail, even halfway: what cannot be read is listed again.
func keep(name string, links map[string]change.Entry) {
	if data, err := json.Marshal(links); err == nil && os.MkdirAll(filepath.Dir(name), 0o700) == nil {
		prune(filepath.Dir(name))
		_ = os.WriteFile(name, data, 0o600)
	}
}

// warmUp judges a write that is never made, so that the first real one finds the links kept.
func (p *place) warmUp(ctx context.Context) {
	if p.fault == nil {
		_ = p.judgeWrites(ctx, []target{{path: filepath.Join(p.top, "any file"), action: shell.Alter}}, &objection{}) // a fault will come up again
	}
}
