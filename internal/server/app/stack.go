package app

import (
	"context"
	"fmt"
	"slices"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// maxLayers is the most pull requests in a stack that Exitcheck judges.
const maxLayers = 100

// readLayersBelow finds the pull requests below an upper layer of a stack, the nearest first.
func (g *gatherer) readLayersBelow(ctx context.Context) error {
	for branch := g.pull.StackedOn; branch != "" && g.group == nil; {
		if len(g.below) == maxLayers {
			return fmt.Errorf("%w: the stack has more than %d layers; merge some", git.ErrTooLarge, maxLayers)
		}
		pulls, err := g.api.PullsFromBranch(ctx, g.Owner, branch)
		if err != nil {
			return err
		}
		pulls = slices.DeleteFunc(pulls, func(p github.Pull) bool { return p.HeadRepositoryID != g.ID || p.BaseRef != g.branch })
		if len(pulls) == 0 {
			return errBehind // the stack is being changed
		}
		layer := pulls[max(0, slices.IndexFunc(pulls, func(p github.Pull) bool { return p.Open }))]
		g.below, branch = append(g.below, layer), layer.StackedOn
	}
	return nil
}

// readRunsBelow reads the runs of the layer below, on the commit that this one is built on.
func (g *gatherer) readRunsBelow(ctx context.Context) error {
	if len(g.below) == 0 || g.layers.Absent {
		return nil
	}
	layer := g.below[0]
	if g.base != g.head { // else one look judges both, and would wake itself for ever
		if err := g.watches.Add(ctx, store.LayerTopic(layer.Number)); err != nil {
			return err
		}
	}
	runs, err := g.Store.RunsOfHead(ctx, g.ID, g.base)
	runs = slices.DeleteFunc(runs, func(r store.Run) bool { return r.Number != layer.Number || r.Branch != g.branch || r.MergeGroup })
	g.history.StackedOn, g.history.Behind, g.history.RunsAhead = layer.HeadRef, true, attemptsOf(runs)
	return err
}
