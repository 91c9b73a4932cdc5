package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/text"
)

// maxHeads is how many pull requests are searched for a check run.
const maxHeads = 5

// checkCheckRun looks for another app's check run on the latest pull requests into a branch, and on its tip.
func (r *repository) checkCheckRun(ctx context.Context, c condition, branch string, want checks.CheckName) {
	say, check := r.about("ci").on(branch), sentence(`the check "%s" of %s`, want.Name, cmp.Or(want.App, want.Creator))
	heads, err := r.latestHeads(ctx, branch)
	if err != nil {
		say.unreadable(err, "the pull requests that would show %s", check)
		return
	}
	var otherNames, otherApps []string
	for _, sha := range append(slices.Clone(heads), r.tips[branch]) {
		runs, err := r.postedOn(ctx, sha, want)
		if err != nil {
			say.unreadable(err, "%s", check)
			return
		}
		for _, run := range runs {
			switch {
			case run.Name != want.Name && (want.Creator == "" || !strings.EqualFold(run.Name, want.Name)):
				otherNames = append(otherNames, run.Name)
			case !strings.EqualFold(run.AppSlug, want.Creator) && want.Creator != "", !sources.PostedBy(run, want.App) && want.Creator == "":
				otherApps = append(otherApps, run.AppSlug)
			case len(heads) > 0 && !slices.Contains(heads, sha):
				say.warning("%s is on the branch's tip, but on none of the latest pull requests", check).fix("Make it run for pull requests, because they wait for it.")
				return
			default:
				say.ok("%s was seen at %s", check, text.Short(sha))
				return
			}
		}
	}

	place, key := c.place(want.Name), "app"
	if want.Creator != "" {
		key = "creator"
	}
	fix := sentence("Make it run for pull requests, or correct its name at %s", place)
	if len(otherNames) > 0 {
		fix = sentence("%s; %s", fix, contract.Suggest(want.Name, slices.Compact(slices.Sorted(slices.Values(otherNames)))))
	}
	switch {
	case len(otherApps) > 0:
		say.problem("%s was not seen, but one of that name comes from %s", check, otherApps[0]).fix(`If that is the one, write "%s: %s" at %s`, key, otherApps[0], place)
	case len(heads) == 0:
		say.unknown("%s was not seen, and there is no recent pull request to look at", check).fix("Open a pull request, and run this again when its checks have started.")
	case len(c.When) > 0:
		say.unknown(`%s is on none of the latest pull requests, which may all be outside the condition's "when"`, check).fix("%s", fix)
	default:
		say.problem("%s is on none of the latest pull requests, so they wait for a result that never comes", check).fix("%s", fix)
	}
}

// postedOn lists a commit's check runs, or its statuses in that form, with the creator for the app.
func (r *repository) postedOn(ctx context.Context, sha string, want checks.CheckName) ([]github.CheckRun, error) {
	if want.Creator == "" {
		return r.checkRuns.get(sha, func() ([]github.CheckRun, error) { return r.api.CheckRuns(ctx, sha, "", 0) })
	}
	return r.checkRuns.get("statuses "+sha, func() (runs []github.CheckRun, err error) {
		statuses, err := r.api.Statuses(ctx, sha)
		for _, status := range statuses {
			runs = append(runs, github.CheckRun{Name: status.Name, AppSlug: status.Creator})
		}
		return runs, err
	})
}

// latestHeads returns the heads of the pull request that made a branch's tip, and of the newest open ones into it.
func (r *repository) latestHeads(ctx context.Context, branch string) ([]string, error) {
	return r.heads.get(branch, func() (heads []string, err error) {
		merged, err := r.api.PullsOfCommit(ctx, r.tips[branch])
		if err != nil {
			return nil, err
		}
		open, err := r.api.OpenPulls(ctx)
		for _, pull := range append(merged, open...) {
			if pull.BaseRef == branch && len(heads) < maxHeads && !slices.Contains(heads, pull.HeadSHA) {
				heads = append(heads, pull.HeadSHA)
			}
		}
		return heads, err
	})
}
