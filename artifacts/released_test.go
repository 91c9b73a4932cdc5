package artifacts_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"exitcheck/artifacts"
)

// The files in testdata/v1 were written by release 348f38d. They are never made again.
func TestTheRunArtifactsOfAReleaseStillVerify(t *testing.T) {
	names := must(filepath.Glob("testdata/v1/*.json"))
	if len(names) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, name := range names {
		run, err := artifacts.Open(must(os.ReadFile(name)))
		if err == nil {
			err = run.Replay()
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnApprovalOutlastsARewordedFinding(t *testing.T) {
	run := must(artifacts.Open(must(os.ReadFile("testdata/v1/the-agents-request-approved.json"))))
	today := run.ShownToday()

	// The same run, as a release with other words would have recorded it.
	for _, result := range run.Conditions {
		for i := range result.Findings {
			result.Findings[i].Message = "was put in other words"
		}
	}
	for i := range run.Situation.Reviews {
		run.Situation.Reviews[i].Shown = run.Shown()
	}
	if slices.Equal(run.Shown(), today) {
		t.Fatal("the approval is not bound to these words, so this test shows nothing")
	}
	if err := run.Replay(); err != nil {
		t.Error(err)
	}
	if got := run.ShownToday(); !slices.Equal(got, today) {
		t.Errorf("the approval covers %q, want %q", got, today)
	}
}
