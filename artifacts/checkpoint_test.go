package artifacts_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pb33f/jsonschema/v6"

	"exitcheck/artifacts"
)

var chainKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))

// fullCheckpoint has every field set.
func fullCheckpoint() artifacts.Checkpoint {
	id, at := func(digit string) string { return strings.Repeat(digit, 40) }, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return artifacts.Checkpoint{
		Repository: "acme/payments", RepositoryID: 1, Branch: "main", Sequence: 2, Previous: artifacts.Digest(nil),
		Commit: id("1"), Tree: id("2"), Kind: artifacts.SideDoor, Door: artifacts.Bypass, Reason: "the café <closed>", Removed: []string{id("3")},
		PullRequest: 7, Head: id("4"), PartOf: id("5"), MergedBy: "maintainer", MergedAt: at,
		Run: artifacts.Digest([]byte("run")), Task: "T-1", ApprovedBy: []string{"dba"}, WaivedBy: []string{"maintainer"}, TreeJudged: true,
		PushedFrom: id("6"), PushedTo: id("7"), PushedBy: "admin", FormerBranch: "master", CheckRun: 9, LostRun: artifacts.Digest([]byte("lost")),
		Acknowledges: []int{1}, AcknowledgedBy: "admin", BundleVersion: 2,
		RecordedAt: at, Signer: string(artifacts.MarshalPublicKey(chainKey.Public().(ed25519.PublicKey))),
	}
}

func TestACheckpointIsSignedAndOpened(t *testing.T) {
	want := fullCheckpoint()
	record := must(want.Sign(chainKey))
	if diff := cmp.Diff(&want, must(artifacts.OpenCheckpoint(record, chainKey.Public().(ed25519.PublicKey)))); diff != "" {
		t.Error(diff)
	}
	if _, err := artifacts.OpenCheckpoint(record, make(ed25519.PublicKey, ed25519.PublicKeySize)); err == nil || errors.Is(err, artifacts.ErrNotCheckpoint) {
		t.Errorf("with another key: %v", err)
	}
	if _, err := artifacts.Open(record); err == nil {
		t.Error("a checkpoint opens as a run artifact")
	}
	if _, err := artifacts.OpenCheckpoint(must(artifacts.Run{}.Sign(chainKey))); !errors.Is(err, artifacts.ErrNotCheckpoint) {
		t.Errorf("a run artifact: %v", err)
	}

	want.Reason = "see https://user:secret@example.com/"
	if opened := must(artifacts.OpenCheckpoint(must(want.Sign(chainKey)))); strings.Contains(opened.Reason, "secret") {
		t.Error(opened.Reason)
	}
}

func TestTheCheckpointSchemaKnowsEveryField(t *testing.T) {
	schema := jsonschema.NewCompiler().MustCompile("../schema/checkpoint.schema.json")
	full := fullCheckpoint()
	for _, c := range []artifacts.Checkpoint{full, {Sequence: 1, Commit: full.Commit, Tree: full.Tree, Kind: artifacts.Start}} {
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(payloadOf(must(c.Sign(chainKey))))))); err != nil {
			t.Error(err)
		}
	}
	var written map[string]json.RawMessage
	if err := json.Unmarshal(must(json.Marshal(full)), &written); err != nil || len(written) != reflect.TypeOf(full).NumField() {
		t.Fatalf("a field is not set: %v", err)
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(written)), slices.Sorted(maps.Keys(schema.Properties["predicate"].Properties))); diff != "" {
		t.Error(diff)
	}
}
