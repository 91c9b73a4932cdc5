package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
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
	Clean       bool   // it has no results
	CreatedAt   time.Time
}

// maxAnalyses keeps a busy branch's whole history from being read.
const maxAnalyses = 100

// Analyses lists a tool's latest analyses of a ref, such as refs/pull/7/merge, newest
// first. None is an empty list; a repository without code scanning is [ErrScanningOff].
func (r *Repo) Analyses(ctx context.Context, ref, tool string) ([]Analysis, error) {
	filter := url.Values{"ref": {ref}}
	if tool != "" {
		filter.Set("tool_name", tool) // go-github v66 lacks this filter
	}
	var analyses []Analysis
	err := walk(rawPages[*gh.ScanningAnalysis](ctx, r.client, r.route.to("code-scanning", "analyses"), filter), func(a *gh.ScanningAnalysis) bool {
		analyses = append(analyses, Analysis{
			ID:          a.GetID(),
			CommitSHA:   a.GetCommitSHA(),
			Category:    a.GetCategory(),
			AnalysisKey: a.GetAnalysisKey(),
			Error:       a.GetError(),
			Clean:       a.ResultsCount != nil && *a.ResultsCount == 0 && a.GetError() == "",
			CreatedAt:   a.GetCreatedAt().Time,
		})
		return len(analyses) < maxAnalyses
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
func (r *Repo) SARIF(ctx context.Context, analysis Analysis, w io.Writer, limit int64) error {
	var clean bytes.Buffer
	to := w
	if analysis.Clean {
		to, limit = &clean, min(limit, maxReplyBytes)
	}
	err := r.sarif(ctx, analysis.ID, to, limit)
	if err == nil && analysis.Clean {
		_, err = w.Write(withResults(clean.Bytes()))
	}
	if err != nil {
		return fmt.Errorf("downloading the code scanning analysis %d: %w", analysis.ID, r.scanningError(err))
	}
	return nil
}

// withResults gives a clean analysis the empty list of results that GitHub may leave out. In SARIF, no list means that the scan did not run.
func withResults(sarif []byte) []byte {
	var log struct {
		Version string                       `json:"version"`
		Runs    []map[string]json.RawMessage `json:"runs"`
	}
	if json.Unmarshal(sarif, &log) != nil || len(log.Runs) != 1 || log.Runs[0] == nil || bytes.HasPrefix(log.Runs[0]["results"], []byte("[")) {
		return sarif
	}
	log.Runs[0]["results"] = []byte("[]")
	mended, _ := json.Marshal(log) // it was just read
	return mended
}

func (r *Repo) sarif(ctx context.Context, id int64, w io.Writer, limit int64) error {
	// go-github v66 cannot ask for SARIF.
	resp, err := r.startDownload(ctx, r.route.to("code-scanning", "analyses", decimal(id)), "application/sarif+json")
	if err != nil {
		return transientIfNotFound(err)
	}
	return r.installation.app.network.save(ctx, resp, w, limit)
}

// scanningError tells the feature being off from a missing permission. Both are
// a 403, and only the words differ.
func (r *Repo) scanningError(err error) error {
	if answer, ok := hasStatus(err, http.StatusForbidden); ok && (answer.mentions("be enabled") || answer.mentions("not enabled")) {
		return fmt.Errorf("%s/%s: %w (%s)", r.owner, r.name, ErrScanningOff, answer.message)
	}
	return err
}
