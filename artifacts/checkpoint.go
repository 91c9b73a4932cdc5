package artifacts

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	strictjson "github.com/go-json-experiment/json"

	"exitcheck/text"
)

const checkpointType = "urn:exitcheck:checkpoint:v1"

// A Kind says how a commit came to be on a guarded branch, or what else happened there.
type Kind string

// The kinds of record in a chain.
const (
	Start    Kind = "start" // the branch's tip when it was first seen; nothing is said of what came before
	Accepted Kind = "accepted"
	Approved Kind = "approved"  // accepted once a person had settled an escalation
	Waived   Kind = "waived"    // accepted once a person had waived a rejection
	Outside  Kind = "outside"   // of the contract: no layer applied, or all that did only observed
	SideDoor Kind = "side_door" // see Door

	// These are events. They bring no commit, and repeat that of the record before.
	Renamed         Kind = "renamed"
	Deleted         Kind = "deleted"
	Recreated       Kind = "recreated"
	Acknowledgement Kind = "acknowledgement" // of earlier side doors
)

// IsEvent reports whether records of this kind bring no commit to the branch.
func (k Kind) IsEvent() bool {
	return k == Renamed || k == Deleted || k == Recreated || k == Acknowledgement
}

// A Door is a way past the required check.
type Door string

// The side doors.
const (
	DirectPush Door = "direct_push"
	Bypass     Door = "bypass" // a merge while the check had not passed
	ForcePush  Door = "force_push"
)

// A Checkpoint is one record in a guarded branch's chain. Each first-parent commit has one,
// and so has each force push and each event.
type Checkpoint struct {
	Repository   string `json:"repository"` // owner/name, at the time
	RepositoryID int64  `json:"repository_id"`
	Branch       string `json:"branch"`
	Sequence     int    `json:"sequence"`           // from 1
	Previous     string `json:"previous,omitempty"` // the digest of the record before

	Commit  string   `json:"commit"`
	Tree    string   `json:"tree"`
	Kind    Kind     `json:"kind"`
	Door    Door     `json:"door,omitempty"`
	Reason  string   `json:"reason,omitempty"`  // for the kind; of a waiver or an acknowledgement, the one given
	Removed []string `json:"removed,omitempty"` // the recorded commits that a force push took off the branch

	// Of a force push, as far as GitHub reported them.
	PushedFrom string `json:"pushed_from,omitempty"`
	PushedTo   string `json:"pushed_to,omitempty"`
	PushedBy   string `json:"pushed_by,omitempty"`

	FormerBranch string `json:"former_branch,omitempty"` // of a rename

	PullRequest int       `json:"pull_request,omitempty"`
	Head        string    `json:"head,omitempty"`    // the commit that the check was on
	PartOf      string    `json:"part_of,omitempty"` // the last commit of its merge, if that is another
	MergedBy    string    `json:"merged_by,omitempty"`
	MergedAt    time.Time `json:"merged_at,omitzero"`

	Run        string   `json:"run,omitempty"` // the digest of the run artifact that stood on the check
	Task       string   `json:"task,omitempty"`
	ApprovedBy []string `json:"approved_by,omitempty"`
	WaivedBy   []string `json:"waived_by,omitempty"`
	TreeJudged bool     `json:"tree_judged"` // this commit's tree is the one that the run judged

	// In place of Run, where a restore lost the run: the App's check run on GitHub, and the digest that it shows.
	CheckRun int64  `json:"check_run,omitempty"`
	LostRun  string `json:"lost_run,omitempty"`

	// Of an acknowledgement.
	Acknowledges   []int  `json:"acknowledges,omitempty"`    // the side doors, by sequence
	AcknowledgedBy string `json:"acknowledged_by,omitempty"` // as given by whoever had the signing key

	// BundleVersion is the lowest version of a bundle that can hold this record.
	// It keeps a bundle with a signed index from being passed off as an older one.
	BundleVersion int `json:"bundle_version,omitempty"`

	RecordedAt time.Time `json:"recorded_at"`
	Signer     string    `json:"signer"` // the public key, in PEM; it proves nothing until one knows whose it is
}

// Sign returns the record, in the same envelope as a run artifact. Credentials in URLs are left out of it.
func (c Checkpoint) Sign(key ed25519.PrivateKey) ([]byte, error) {
	c.Reason, c.AcknowledgedBy = text.Mask(c.Reason), text.Mask(c.AcknowledgedBy)
	c.Signer = string(MarshalPublicKey(key.Public().(ed25519.PublicKey)))
	return seal(key, checkpointType, c.Repository, c.Commit, c)
}

// ErrNotCheckpoint is the error of [OpenCheckpoint] for a file that does not claim to be one.
var ErrNotCheckpoint = errors.New("not a checkpoint")

// OpenCheckpoint is [Open] for a record of a chain.
func OpenCheckpoint(data []byte, keys ...ed25519.PublicKey) (*Checkpoint, error) {
	s, err := unseal(data, checkpointType, keys, func(c Checkpoint) string { return c.Signer })
	switch {
	case s == nil:
		return nil, fmt.Errorf("%w: %w", ErrNotCheckpoint, err)
	case err != nil:
		return nil, err
	case s.commit() != s.Predicate.Commit:
		return nil, fmt.Errorf("the statement is about commit %q, but its record is of %q", s.commit(), s.Predicate.Commit)
	}
	return &s.Predicate, nil
}

// PeekCheckpoint returns what a record claims. It checks no signature, so it is for statistics alone.
func PeekCheckpoint(data []byte) (Checkpoint, error) {
	var s statement[Checkpoint]
	if _, payload, err := openEnvelope(data); err != nil {
		return Checkpoint{}, err
	} else if err := strictjson.Unmarshal(payload, &s); err != nil {
		return Checkpoint{}, err
	}
	return s.Predicate, nil
}
