package web

import (
	"cmp"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/server/ledger"
)

// These are the API's own types, so that no change elsewhere alters an answer. openapi.yaml describes each field.

type apiRuns struct {
	Runs       []apiRun `json:"runs"`
	NextCursor string   `json:"next_cursor,omitempty"`
}

type apiRun struct {
	ID          string `json:"id"`
	URL         string `json:"url"`
	Repository  string `json:"repository"`
	PullRequest int    `json:"pull_request"`
	Title       string `json:"title,omitempty"`
	Author      string `json:"author,omitempty"`
	Agent       string `json:"agent,omitempty"`
	Task        string `json:"task,omitempty"`
	Branch      string `json:"branch"`
	Base        string `json:"base"`
	Head        string `json:"head"`
	MergeGroup  bool   `json:"merge_group"`
	Preview     bool   `json:"preview"`

	Verdict          checks.Outcome `json:"verdict"`
	Headline         string         `json:"headline"`
	Excused          bool           `json:"excused"`
	Overdue          bool           `json:"overdue"`
	Incomplete       bool           `json:"incomplete"`
	Superseded       bool           `json:"superseded"`
	RefusedBy        []string       `json:"refused_by,omitempty"`
	StoppedBy        []string       `json:"stopped_by"`
	WouldStop        []string       `json:"would_stop"`
	ProjectionDigest string         `json:"projection_digest"`
	ArtifactDigest   string         `json:"artifact_digest"`
	ArtifactURL      string         `json:"artifact_url"`
	CreatedAt        time.Time      `json:"created_at"`
}

func (s *site) apiRun(r listedRun) apiRun {
	link := s.PublicURL + "/runs/" + r.ID
	return apiRun{
		ID: r.ID, URL: link, Repository: r.In.FullName(), PullRequest: r.Number, Title: r.Overview.Title, Author: r.Overview.Author, Agent: r.Overview.Agent,
		Task: r.Task, Branch: r.Branch, Base: r.Base, Head: r.Head, MergeGroup: r.MergeGroup, Preview: r.Preview,
		Verdict: r.Verdict, Headline: r.Overview.Headline, Excused: r.Overview.Excused, Overdue: r.Overview.Overdue, Incomplete: r.Overview.Incomplete || r.Verdict == checks.Wait,
		StoppedBy: append([]string{}, r.Overview.Stopped...), WouldStop: append([]string{}, r.Overview.Observed...), Superseded: r.Superseded, RefusedBy: r.Overview.RefusedBy,
		ProjectionDigest: r.ProjectionDigest, ArtifactDigest: r.Digest, ArtifactURL: link + "/artifact", CreatedAt: r.CreatedAt,
	}
}

type apiCheckpoints struct {
	Repository  string          `json:"repository"`
	Branch      string          `json:"branch"`
	Branches    []string        `json:"branches"`
	Checkpoints []apiCheckpoint `json:"checkpoints"`
	NextCursor  string          `json:"next_cursor,omitempty"`
}

type apiCheckpoint struct {
	Sequence int            `json:"sequence"`
	Commit   string         `json:"commit"`
	Kind     artifacts.Kind `json:"kind"`
	Door     artifacts.Door `json:"door,omitempty"`
	Reason   string         `json:"reason,omitempty"`
	Removed  bool           `json:"removed"`

	AcknowledgedIn int    `json:"acknowledged_in,omitempty"`
	AcknowledgedBy string `json:"acknowledged_by,omitempty"`

	PullRequest int      `json:"pull_request,omitempty"`
	MergedBy    string   `json:"merged_by,omitempty"`
	Task        string   `json:"task,omitempty"`
	Run         string   `json:"run,omitempty"`
	ApprovedBy  []string `json:"approved_by,omitempty"`
	WaivedBy    []string `json:"waived_by,omitempty"`
	ReviewedBy  []string `json:"reviewed_by,omitempty"`
	TreeJudged  bool     `json:"tree_judged"`

	Digest     string    `json:"digest"`
	Previous   string    `json:"previous,omitempty"`
	RecordedAt time.Time `json:"recorded_at,omitzero"`
}

func apiCheckpointOf(e ledger.Entry) apiCheckpoint {
	return apiCheckpoint{
		Sequence: e.Sequence, Commit: e.Commit, Kind: cmp.Or(e.Kind, "damaged"), Door: e.Door, Reason: cmp.Or(e.Damage, e.Reason), Removed: e.Gone,
		PullRequest: e.PullRequest, MergedBy: e.MergedBy, Task: e.Task, Run: e.RunID, ApprovedBy: e.ApprovedBy, WaivedBy: e.WaivedBy, ReviewedBy: e.ReviewedBy,
		TreeJudged: e.TreeJudged, Digest: e.Digest, Previous: e.Previous, RecordedAt: e.RecordedAt, AcknowledgedIn: e.AcknowledgedIn, AcknowledgedBy: e.AcknowledgedBy,
	}
}
