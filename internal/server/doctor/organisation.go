package doctor

import (
	"context"
	"errors"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
)

// readOrganisation returns the owner's layer, or nil if there is none to apply.
// One that is invalid or unreachable comes back with faults.
func readOrganisation(ctx context.Context, say reporter, client *github.Installation, owner string, settings github.InstallationSettings) *gate.File {
	repo, name := client.Repo(owner, ".github"), owner+"/.github"
	file, err := organisationFile(ctx, repo, name)
	if errors.Is(err, github.ErrNotFound) {
		// GitHub answers alike for an empty repository, one that is not there, and one that the App may not see.
		if _, err = repo.Get(ctx); errors.Is(err, github.ErrNotFound) {
			if err = nil; !settings.AllRepositories {
				say.unknown("no layer of the organisation is applied: %s does not exist, or the App may not see it", name).fix("If it exists, add it to the installation at %s", settings.URL)
				return nil
			}
		}
	}
	switch {
	case err != nil:
		say.unreadable(err, "no pull request is judged while the organisation's layer is unreachable, and %s", name)
		return &gate.File{Path: name, Faults: contract.Faults{{Path: name, Message: "is unreachable"}}}
	case file == nil:
		say.ok("the organisation has no layer: there is no %s/%s", name, gate.OrganisationFiles[0])
		return nil
	}

	if len(file.Faults) == 0 {
		layer, err := contract.Parse(contract.Organisation, file.Path, file.Data)
		if err == nil {
			_, err = checks.Compile(layer)
		}
		if !errors.As(err, &file.Faults) {
			say.ok("the organisation's layer, %s, is valid", file.Path)
		}
	}
	reportFaults(say, file.Faults, sentence("Fix the organisation's layer. Until then, every pull request of %s fails.", owner))
	return file
}

func organisationFile(ctx context.Context, repo *github.Repo, name string) (*gate.File, error) {
	entries, err := repo.Folder(ctx, "")
	if err != nil {
		return nil, err
	}
	layer, err := sources.ReadLayer(ctx, repo, name, entries, sources.Layer{})
	return layer.File, err
}

func reportFaults(say reporter, faults contract.Faults, fix report.Text) {
	for _, fault := range faults {
		say.problem("%s", contract.Faults{fault}.Error()).fix("%s", fix)
	}
}
