package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// An Analysis is one upload to code scanning.
type Analysis struct {
	ID          int64
	CommitSHA   string // for refs/pull/N/merge, the test merge
	Category    string
	AnalysisKey string
	Error       string // why it failed, if it did
	CreatedAt   time.Time
}

// enoughAnalyses keeps a busy branch's whole history from being read.
const enoughAnalyses = 100

// Analyses lists a tool's latest analyses of a ref, such as refs/pull/7/merge, newest
// first. None is an empty list; a repository without code scanning is [ErrScanningOff].
func (r *Repo) Analyses(ctx context.Context, ref, tool string) ([]Analysis, error) {
	filter := filterOf(map[string]string{"ref": ref, "tool_name": tool})
	var analyses []Analysis
	err := walk(ctx, r.client, r.route.to("code-scanning", "analyses"), filter, func(page []*gh.ScanningAnalysis) (int, bool) {
		for _, a := range page {
			analyses = append(analyses, Analysis{
				ID:          a.GetID(),
				CommitSHA:   a.GetCommitSHA(),
				Category:    a.GetCategory(),
				AnalysisKey: a.GetAnalysisKey(),
				Error:       a.GetError(),
				CreatedAt:   a.GetCreatedAt().Time,
			})
		}
		return len(page), len(analyses) >= enoughAnalyses
	})
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, r.scanningError(err)
	}
	return analyses, nil
}

// SARIF writes GitHub's copy of an analysis to w. Past limit bytes it fails with
// a [*TooLarge]. After any error, discard what was written.
func (r *Repo) SARIF(ctx context.Context, id int64, w io.Writer, limit int64) error {
	if err := r.sarif(ctx, id, w, limit); err != nil {
		return fmt.Errorf("downloading the code scanning analysis %d: %w", id, r.scanningError(err))
	}
	return nil
}

func (r *Repo) sarif(ctx context.Context, id int64, w io.Writer, limit int64) error {
	req, err := r.client.request(ctx, http.MethodGet, r.route.to("code-scanning", "analyses", decimal(id)), nil, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/sarif+json")
	resp, err := r.installation.stream(req)
	if err != nil {
		return ofListed(err)
	}
	return r.installation.app.wire.save(ctx, resp, w, limit)
}

// scanningError tells the feature being off from a missing permission. Both are
// a 403, and only the words differ.
func (r *Repo) scanningError(err error) error {
	if answer, ok := refused(err, http.StatusForbidden); ok && (answer.says("be enabled") || answer.says("not enabled")) {
		return fmt.Errorf("%s/%s: %w (%s)", r.owner, r.name, ErrScanningOff, answer.message)
	}
	return err
}
