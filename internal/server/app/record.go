package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/store"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// record signs and stores a run, unless the last one on this head says the same. It returns the run that stands.
func (rc *repoClient) record(ctx context.Context, turn store.Lease, run *artifacts.Run) (store.Run, *artifacts.Run, error) {
	in := run.Input
	fingerprint, err := fingerprintOf(*run)
	if err != nil {
		return store.Run{}, nil, err
	}
	earlier, err := rc.Store.RunsOfHead(ctx, rc.ID, in.Head)
	if err != nil {
		return store.Run{}, nil, err
	}
	i := slices.IndexFunc(earlier, func(r store.Run) bool { return r.Number == in.PullRequest && r.MergeGroup == in.MergeGroup })
	if i >= 0 && earlier[i].Fingerprint == fingerprint {
		// A verdict holds for the tip that it records. That a poll finds a newer tip is no reason for another.
		if last := earlier[i]; last.Base == in.Base || !turn.Urgent || run.Outcome == checks.Wait {
			run, err = rc.openRun(ctx, last.Digest)
			return last, run, err
		}
	}

	signed, err := run.Sign(rc.Key)
	if err != nil {
		return store.Run{}, nil, err
	}
	record := store.Run{
		ID: strings.ToLower(rand.Text()), Repository: rc.ID, Number: in.PullRequest, Head: in.Head, Base: in.Base, Branch: in.Branch,
		MergeGroup: in.MergeGroup, Preview: in.Preview, Task: in.Task, Verdict: run.Outcome,
		ProjectionDigest: run.ProjectionDigest, Fingerprint: fingerprint, Digest: artifacts.Digest(signed), Overview: overviewOf(run), CreatedAt: time.Now(),
	}
	record.Overview.Took = record.CreatedAt.Sub(turn.WantedAt)
	var reports []string
	for _, receipt := range run.Projection.Evidence {
		reports = slices.AppendSeq(slices.AppendSeq(reports, maps.Values(receipt.Head.Files)), maps.Values(receipt.Baseline.Files))
	}
	if err := rc.Store.SaveRun(ctx, record, signed, reports); err != nil {
		return record, nil, err
	}
	rc.Log.InfoContext(ctx, "judged", "repository", rc.FullName(), "pull_request", in.PullRequest, "head", in.Head,
		"verdict", run.Outcome, "run", record.ID, "delivery", turn.Delivery)
	if rc.Recorded != nil {
		rc.Recorded(record)
	}
	return record, run, nil
}

func (rc *repoClient) openRun(ctx context.Context, digest string) (*artifacts.Run, error) {
	data, err := rc.Store.File(ctx, digest)
	if err != nil {
		return nil, err
	}
	return artifacts.Open(data)
}

// fingerprintOf covers all of a run but what moves on its own: the clock, the tips, other attempts, the title and the release.
func fingerprintOf(run artifacts.Run) (string, error) {
	run.Situation.Now, run.Release, run.Observed, run.Claimed.Title = time.Time{}, "", artifacts.Observed{}, ""
	run.Input.Base, run.Input.Merged, run.Input.ContractCommit = "", "", ""
	data, err := json.Marshal(run)
	return artifacts.Digest(data), err
}

// maxAsked bounds the bytes of an agent's reason that a list shows.
const maxAsked = 300

func overviewOf(run *artifacts.Run) store.Overview {
	overview := store.Overview{
		Title: run.Claimed.Title, Headline: report.Summarise(run).Title, Author: run.Situation.Author.Login,
		PartlyExcused: len(run.Projection.Target.Excused) > 0, Incomplete: run.Incomplete, Blameless: run.Outcome == checks.Reject && !run.FaultsTheWork(),
		Measures: store.Measures{
			Excused: run.Excused != "", Overdue: run.Outcome == checks.Reject && len(run.RefusedBy) == 0,
			Stuck: slices.ContainsFunc(run.Conditions, report.Stuck), RefusedBy: run.RefusedBy,
		},
	}
	if overview.Stuck {
		overview.Asked = text.Cut(run.Situation.Asked, maxAsked)
	}
	if run.Outcome != checks.Accept {
		for _, line := range report.WhoDecides(run) {
			overview.Deciders = append(overview.Deciders, string(line))
		}
	}
	if len(run.Claimed.Marks) > 0 {
		overview.Agent = pull.AgentOf(run.Claimed.Marks[0])
	}
	for _, result := range run.Conditions {
		switch {
		case result.Status == checks.Failed || result.Status == checks.Escalated:
			overview.Stopped = append(overview.Stopped, result.Name)
		case result.Would == checks.Failed || result.Would == checks.Escalated:
			overview.Observed = append(overview.Observed, result.Name)
		}
		if result.Status == checks.Failed && (result.Decision == nil || !result.Decision.Overdue) {
			overview.Overdue = false
		}
	}
	return overview
}

var digits = lazy.Regexp(`\d+`)

func shortDigest(text string) string {
	return strings.TrimPrefix(artifacts.Digest([]byte(text)), "sha256:")[:16]
}
