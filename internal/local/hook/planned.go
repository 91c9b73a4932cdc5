package hook

import (
	"context"
	"path/filepath"

	"exitcheck/change"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/local/hook/shell"
)

// A plannedChange is a change that is not made yet. It has paths, and no lines.
type plannedChange struct {
	*git.Local
	changes []change.File
}

func (p plannedChange) Changes(context.Context, string, string) ([]change.File, error) {
	return p.changes, nil
}

func (plannedChange) Edits(context.Context, string, string, func(string) bool) ([]change.Edit, error) {
	return nil, nil
}

// warmUp judges a write that is never made, so that the first real one finds the links kept.
func (p *workspace) warmUp(ctx context.Context) {
	if p.fault == nil {
		_ = p.judgeWrites(ctx, []target{{path: filepath.Join(p.top, "any file"), action: shell.Alter}}, &assessment{}) // a fault will come up again
	}
}
