// Package artifacts signs, opens and replays run artifacts.
//
// A run artifact is the record of one verdict: an in-toto Statement about the
// head commit, as canonical JSON (RFC 8785) in a DSSE envelope, signed with Ed25519.
//
//	data, err := run.Sign(key)
//	run, err := artifacts.Open(data, publicKey) // checks the signature
//	err = run.Replay()                          // decides again, from the artifact alone
//
// An artifact that one release wrote opens in every later one. Fields are only
// ever added to a version of the predicate.
package artifacts

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/text"
)

const runType = "urn:exitcheck:run:v1"

// A Run is the predicate of a run artifact.
type Run struct {
	checks.Verdict
	Rules   int    `json:"rules"`   // the version of the rules that decided
	Release string `json:"release"` // of Exitcheck
	Signer  string `json:"signer"`  // the public key, in PEM; it proves nothing until one knows whose it is

	Input    Input    `json:"input"`
	Contract []Layer  `json:"contract"`
	Claimed  Claimed  `json:"claimed"`
	Observed Observed `json:"observed"`

	Projection checks.Projection `json:"projection"`
	Situation  checks.Situation  `json:"situation"`
}

// Input is the state that was judged.
type Input struct {
	Repository  string `json:"repository,omitempty"` // owner/name
	PullRequest int    `json:"pull_request,omitempty"`
	URL         string `json:"url,omitempty"`
	MergeGroup  bool   `json:"merge_group,omitempty"` // the head is the pull request's entry in a merge queue
	Preview     bool   `json:"preview,omitempty"`     // the branch is not guarded
	Branch      string `json:"branch,omitempty"`

	Base   string `json:"base"`   // the commit at the branch's tip
	Head   string `json:"head"`   // the commit proposed
	Merged string `json:"merged"` // the tree that merging them gives

	Task           string `json:"task,omitempty"`
	ContractCommit string `json:"contract_commit"`
	ContractDigest string `json:"contract_digest"`
	ChangeDigest   string `json:"change_digest"`
}

// A Layer is one file of the contract. Of the organisation's, it has only what applied.
type Layer struct {
	Level  contract.Level `json:"level"`
	Path   string         `json:"path,omitempty"` // none for a layer that Exitcheck supplied
	Text   string         `json:"text"`
	Digest string         `json:"digest,omitempty"` // of the organisation's whole file
}

// Parse reads the layer.
func (l Layer) Parse() (contract.Layer, error) {
	return contract.Reopen(l.Level, l.Path, l.Text, l.Digest)
}

// Claimed is what the agent says of itself.
type Claimed struct {
	Title string   `json:"title,omitempty"`
	Marks []string `json:"marks,omitempty"` // the signs that it is an agent
	Log   string   `json:"log,omitempty"`   // its link to its own log
	Trace *Trace   `json:"trace,omitempty"`
}

// Observed is what Exitcheck saw.
type Observed struct {
	Commits  []string  `json:"commits,omitempty"`  // not yet merged, newest first
	Attempts []Attempt `json:"attempts,omitempty"` // earlier heads of this pull request or its task, oldest first
}

// An Attempt is the last verdict on an earlier head.
type Attempt struct {
	PullRequest      int            `json:"pull_request"`
	Head             string         `json:"head"`
	Outcome          checks.Outcome `json:"verdict"`
	ProjectionDigest string         `json:"projection_digest"`
	At               time.Time      `json:"at"`
}

// EquivalentTo reports whether an earlier attempt had the same projection. A run that lacks evidence is equivalent to none.
func (r *Run) EquivalentTo(a Attempt) bool {
	return a.ProjectionDigest == r.ProjectionDigest && !r.Incomplete && a.Outcome != checks.Wait
}

// Sign returns the run artifact.
func (r Run) Sign(key ed25519.PrivateKey) ([]byte, error) {
	if err := r.Mask(); err != nil {
		return nil, err
	}
	r.Signer = string(MarshalPublicKey(key.Public().(ed25519.PublicKey)))
	return seal(key, runType, r.Input.Repository, r.Input.Head, r)
}

// Mask hides the secrets in what no verdict depends on: the agent's claims and the names of reports.
// The contract, the facts and the situation were masked before the decision, so that a replay sees the same.
func (r *Run) Mask() error {
	conditions, err := r.Compile()
	if err != nil {
		return err
	}
	r.Input.URL, r.Projection.Evidence = text.Mask(r.Input.URL), slices.Clone(r.Projection.Evidence)
	for i := range r.Projection.Evidence {
		receipt := &r.Projection.Evidence[i]
		receipt.Head, receipt.Baseline = maskOrigin(receipt.Head, conditions), maskOrigin(receipt.Baseline, conditions)
	}
	claims, err := text.MaskedJSON(r.Claimed, conditions.Mask)
	if err != nil {
		return err
	}
	r.Claimed = Claimed{} // or the copy would be written into the caller's lists
	return json.Unmarshal(claims, &r.Claimed)
}

func maskOrigin(origin checks.Origin, conditions *checks.Conditions) checks.Origin {
	files := origin.Files
	origin.URL, origin.Files = text.Mask(origin.URL), maps.Clone(files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if masked := conditions.Mask(name); masked != name {
			delete(origin.Files, name)
			for origin.Files[masked] != "" { // two names may be masked alike
				masked += "…"
			}
			origin.Files[masked] = files[name]
		}
	}
	return origin
}

// Open checks a run artifact's signature against the keys, and returns its run.
// With no key it uses the one in the artifact, which shows that the artifact is
// whole, but not who signed it.
func Open(data []byte, keys ...ed25519.PublicKey) (*Run, error) {
	s, err := unseal(data, runType, keys, func(r Run) string { return r.Signer })
	if err != nil {
		return nil, err
	}
	if head := s.Predicate.Input.Head; s.commit() != head {
		return nil, fmt.Errorf("the statement is about commit %q, but its run judged %q", s.commit(), head)
	}
	return &s.Predicate, nil
}

// Digest returns the digest by which check runs and checkpoints name an artifact: that of its bytes.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
