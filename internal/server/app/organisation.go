package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/internal/server/store"
)

// organisationRepository is the repository that holds an owner's layer.
const organisationRepository = ".github"

// organisationSetting names the setting that holds the blob of an owner's layer, as last seen.
func organisationSetting(owner string) string { return "organisation " + strings.ToLower(owner) }

// absenceCachedFor is how long a 404 for the owner's repository is believed. Unlike a 304, each one costs rate limit.
const absenceCachedFor = time.Minute

type cachedLayer struct {
	sources.Layer
	absentUntil time.Time
}

// An unreachable error says that the organisation's layer may exist, and could not be read.
type unreachable struct{ cause error }

func (e unreachable) Unwrap() error { return e.cause }
func (e unreachable) Error() string {
	return "the organisation's layer is unreachable: " + e.cause.Error()
}

// organisation reads the owner's layer. One that is absent is nil, one that is
// invalid comes back for its faults to be shown, and one that is unreachable is an error.
func (rc *repoClient) organisation(ctx context.Context) (*gate.File, error) {
	found, err := rc.readOrganisation(ctx)
	if err != nil {
		return nil, unreachable{err}
	}
	rc.organisations.Store(rc.Installation, found)
	return found.File, rc.surveyIfLayerChanged(ctx, found.Blob)
}

func (rc *repoClient) readOrganisation(ctx context.Context) (cachedLayer, error) {
	repo, name := rc.installation.Repo(rc.Owner, organisationRepository), rc.Owner+"/"+organisationRepository
	last, _ := rc.organisations.Load(rc.Installation)
	known, _ := last.(cachedLayer)
	if time.Now().Before(known.absentUntil) {
		// Any delivery from that repository, to any replica, ends the belief.
		if _, err := rc.Store.RepositoryNamed(ctx, name); errors.Is(err, store.ErrNotFound) {
			return known, nil
		}
	}
	entries, err := repo.Folder(ctx, "")
	if errors.Is(err, github.ErrNotFound) {
		// GitHub answers alike for a repository that is not there and for one that the App may not see.
		if last, err := rc.Store.Setting(ctx, organisationSetting(rc.Owner)); err != nil || last == "" {
			return cachedLayer{absentUntil: time.Now().Add(absenceCachedFor)}, err
		}
		if _, err = repo.Get(ctx); errors.Is(err, github.ErrNotFound) {
			err = fmt.Errorf("%s had a layer, and the App can no longer see that repository; give it access again, and delete the file to end the layer: %w", name, github.ErrForbidden)
		}
	}
	if err != nil {
		return cachedLayer{}, err
	}
	layer, err := sources.ReadLayer(ctx, repo, name, entries, known.Layer)
	return cachedLayer{Layer: layer}, err
}

// hideOrganisationFaults leaves only the place of each fault in the organisation's layer. A message may quote
// the file, and those who read this repository's checks may have no access to it.
func (rc *repoClient) hideOrganisationFaults(faults contract.Faults) contract.Faults {
	home := rc.Owner + "/" + organisationRepository
	faults = slices.Clone(faults)
	for i, fault := range faults {
		if strings.HasPrefix(fault.Path, home+"/") && !strings.EqualFold(rc.Name, organisationRepository) {
			faults[i].Message = "this line is not valid; exitcheck doctor tells an admin why"
		}
	}
	return slices.Compact(faults)
}

// surveyIfLayerChanged has the owner's repositories surveyed when the layer is not the one last seen.
func (rc *repoClient) surveyIfLayerChanged(ctx context.Context, blob string) error {
	setting := organisationSetting(rc.Owner)
	if last, err := rc.Store.Setting(ctx, setting); err != nil || last == blob {
		return err
	}
	if err := rc.surveyAll(ctx); err != nil {
		return err
	}
	return rc.Store.SaveSetting(ctx, setting, blob)
}
