package doctor

import (
	"cmp"
	"context"
	"slices"

	"exitcheck/contract"
	"exitcheck/internal/evidence"
	"exitcheck/internal/github"
)

const (
	actionsApp = "github-actions"
	maxHeads   = 5
)

// ciCheck looks for another app's check run on the latest pull requests into a branch, and on its tip.
func (at *site) ciCheck(ctx context.Context, c clause, branch, name, app string) {
	app = cmp.Or(app, actionsApp)
	say, what := at.about("ci").on(branch), "the check "+quoted(name)+" of "+code(app)
	heads, err := at.latestHeads(ctx, branch)
	if err != nil {
		say.failed("the pull requests that would show "+what, err)
		return
	}
	var names, impostors []string
	for _, sha := range append(slices.Clone(heads), at.tips[branch]) {
		runs, err := at.checkRuns.get(sha, func() ([]github.CheckRun, error) { return at.api.CheckRuns(ctx, sha, "", 0) })
		if err != nil {
			say.failed(what, err)
			return
		}
		for _, run := range runs {
			switch {
			case run.Name != name:
				names = append(names, run.Name)
			case !evidence.PostedBy(run, app):
				impostors = append(impostors, run.AppSlug)
			case len(heads) > 0 && !slices.Contains(heads, sha):
				say.warning(what+" is on the branch's tip, but on none of the latest pull requests", "Make it run for pull requests: they wait for it.")
				return
			default:
				say.ok(what + " was seen at " + short(sha))
				return
			}
		}
	}

	mend := "Make it run for pull requests, or mend its name at " + c.place(name)
	if len(names) > 0 {
		mend += "; " + code(contract.Suggest(name, slices.Compact(slices.Sorted(slices.Values(names)))))
	}
	switch missing := what + " is on none of the latest pull requests"; {
	case len(impostors) > 0:
		say.problem(what+" was not seen, but one of that name comes from "+code(impostors[0]), `If that is the one, write "app: `+code(impostors[0])+`" at `+c.place(name))
	case len(heads) == 0:
		say.unknown(what+" was not seen, and there is no recent pull request to look at", "Open a pull request, and run this again when its checks have started.")
	case len(c.When) > 0:
		say.unknown(missing+`, which may all be outside the condition's "when"`, mend)
	default:
		say.problem(missing+", so they wait in vain", mend)
	}
}

// latestHeads returns the heads of the pull request that made a branch's tip, and of the newest open ones into it.
func (at *site) latestHeads(ctx context.Context, branch string) ([]string, error) {
	return at.heads.get(branch, func() (heads []string, err error) {
		merged, err := at.api.PullsOfCommit(ctx, at.tips[branch])
		if err != nil {
			return nil, err
		}
		open, err := at.api.OpenPulls(ctx)
		for _, pull := range append(merged, open...) {
			if pull.BaseRef == branch && len(heads) < maxHeads && !slices.Contains(heads, pull.HeadSHA) {
				heads = append(heads, pull.HeadSHA)
			}
		}
		return heads, err
	})
}
