package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

const (
	// maxPredecessors is enough, since each of them holds what it inherited itself.
	maxPredecessors = 10

	// nameReusedAfter is when a branch's name, with none of its commits, no longer means the same work.
	nameReusedAfter = 30 * 24 * time.Hour
)

// inherited returns the tasks and marks of the pull requests that proposed this work before and were closed
// unmerged. Without them, closing a pull request and opening another would shed its conditions.
func (j *judgement) inherited(ctx context.Context) ([]store.Sighting, error) {
	candidates, err := j.Store.Predecessors(ctx, storedPull(j.ID, j.pull), j.pull.HeadRepositoryID, maxPredecessors)
	if err != nil {
		return nil, err
	}
	var inherited []store.Sighting
	mergedUpTo := 0 // the last pull request from this branch that was merged, which finished the work before it
	for _, candidate := range candidates {
		if candidate.Number < mergedUpTo {
			continue
		}
		earlier, err := j.api.Pull(ctx, candidate.Number)
		if errors.Is(err, github.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		sameBranch := earlier.HeadRef == j.pull.HeadRef
		sameCommits := slices.ContainsFunc(j.commits, func(c git.Commit) bool { return c.ID == earlier.HeadSHA })
		switch {
		case earlier.HeadRepositoryID != j.pull.HeadRepositoryID: // or a stranger could put marks on anyone's work
		case earlier.Merged && sameBranch:
			mergedUpTo = earlier.Number
		case earlier.Merged, sameBranch && !sameCommits && j.pull.CreatedAt.Sub(earlier.ClosedAt) > nameReusedAfter:
		default:
			seen, err := j.Store.Sightings(ctx, j.ID, earlier.Number)
			if err != nil {
				return nil, err
			}
			inherited = append(inherited, legacyOf(earlier, seen, sameCommits)...)
		}
	}
	return inherited, nil
}

// legacyOf returns what a closed pull request hands on. Those who pushed to it count as pushers only while its commits remain.
func legacyOf(earlier github.Pull, seen store.Sightings, sameCommits bool) []store.Sighting {
	const where = "an earlier pull request"
	var legacy []store.Sighting
	add := func(kind store.SightingKind, values ...string) {
		for _, value := range values {
			legacy = append(legacy, store.Sighting{Kind: kind, Value: value, At: earlier.CreatedAt})
		}
	}
	add(store.SawMark, accountMarks(earlier.Author.Login, earlier.Author.Bot, where)...)
	add(store.SawMark, signs().branch(earlier.HeadRef)...)
	if sameCommits {
		add(store.SawPusher, earlier.Author.Login)
	}
	for _, s := range seen {
		switch {
		case s.Kind == store.SawPusher && !sameCommits:
			add(store.SawMark, accountMarks(s.Value, false, where)...)
		case slices.Contains([]store.SightingKind{store.SawPusher, store.SawMark, store.SawLabel, store.SawClaim, store.SawTask}, s.Kind):
			legacy = append(legacy, s)
		}
	}
	return legacy
}
