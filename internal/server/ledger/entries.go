package ledger

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/internal/server/store"
)

// An Entry is a record of a chain, opened.
type Entry struct {
	artifacts.Checkpoint
	Digest string `json:"digest"`           // of the signed record
	Gone   bool   `json:"gone,omitempty"`   // a later force push took the commit off the branch
	Damage string `json:"damage,omitempty"` // why the record does not open; then only its place and commit are known
	RunID  string `json:"-"`                // opens the run's page to whoever has it, so no export holds it

	AcknowledgedIn int `json:"acknowledged_in,omitempty"` // the record that acknowledges this side door

	// ReviewedBy names the other people whose approving reviews stood at the merge. It comes from the database, and is not signed.
	ReviewedBy []string `json:"-"`
}

// Page returns up to limit of a chain's entries, the newest first.
// It checks each signature against the server's keys. The links between records are for an audit.
func Page(ctx context.Context, db *store.Store, repository int64, branch string, filter store.CheckpointFilter, limit int) ([]Entry, error) {
	rows, err := db.Checkpoints(ctx, repository, branch, filter, limit)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	keys, err := serverKeys(ctx, db)
	if err != nil {
		return nil, err
	}
	numbers := make([]int64, len(rows))
	for i, row := range rows {
		numbers[i] = int64(row.Number)
	}
	people, err := db.People(ctx, repository, numbers)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		e := openEntry(row.Sequence, row.Record, keys)
		if e.Gone, e.RunID = row.Removed, row.Run; e.Damage != "" {
			e.Branch, e.Commit = row.Branch, row.SHA
		}
		e.ReviewedBy = slices.DeleteFunc(people[row.Number].Approvers(e.MergedAt), func(login string) bool {
			return slices.Contains(e.ApprovedBy, login) || slices.Contains(e.WaivedBy, login)
		})
		entries[i] = e
	}
	events, err := db.Events(ctx, repository, branch)
	for _, row := range events {
		acknowledge(entries, openEntry(row.Sequence, row.Record, keys))
	}
	return entries, err
}

func openEntry(sequence int, record []byte, keys keyring) Entry {
	entry := Entry{Digest: artifacts.Digest(record)}
	if opened, err := artifacts.OpenCheckpoint(record, keys...); err != nil {
		entry.Sequence, entry.Damage = sequence, err.Error()
		if _, err := artifacts.OpenCheckpoint(record); err == nil {
			entry.Damage = "the signature does not hold by any trusted key: it was forged, or the key was rotated since /keys was copied"
		}
	} else {
		entry.Checkpoint = *opened
	}
	return entry
}

func serverKeys(ctx context.Context, db *store.Store) (keyring, error) {
	pems, err := db.PublicKeys(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := artifacts.ParsePublicKeys([]byte(strings.Join(pems, "")))
	if err != nil {
		return nil, fmt.Errorf("the keys in the database: %w", err)
	}
	return keys, nil
}

// Description says in a few words how the commit came in, such as "approved by dana".
func (e Entry) Description() string {
	switch {
	case e.Damage != "":
		return "damaged record"
	case e.Kind == artifacts.Start:
		return "start of the chain"
	case e.Kind == artifacts.Approved:
		return "approved by " + strings.Join(e.ApprovedBy, ", ")
	case e.Kind == artifacts.Waived:
		return "waived by " + strings.Join(e.WaivedBy, ", ")
	case e.Kind == artifacts.Outside:
		return "outside the contract"
	case e.Kind == artifacts.Renamed:
		return "renamed from " + e.FormerBranch
	case e.Kind == artifacts.Deleted:
		return "branch deleted"
	case e.Kind == artifacts.Recreated:
		return "branch made again"
	case e.Kind == artifacts.Acknowledgement:
		return "acknowledged by " + e.AcknowledgedBy
	case e.Kind == artifacts.SideDoor:
		return "side door: " + strings.ReplaceAll(string(e.Door), "_", " ")
	}
	return string(e.Kind)
}

// finishedTask returns the task that a record finishes, if any.
func finishedTask(c artifacts.Checkpoint) string {
	if c.PartOf == "" && slices.Contains([]artifacts.Kind{artifacts.Accepted, artifacts.Approved, artifacts.Waived}, c.Kind) {
		return c.Task
	}
	return ""
}

type keyring = []ed25519.PublicKey
