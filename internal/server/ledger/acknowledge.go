package ledger

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/internal/server/store"
)

// A Span is the records from one sequence number to another, both included.
type Span struct{ From, To int }

// An Acknowledgement says that someone has looked into side doors.
type Acknowledgement struct {
	Repository   string
	RepositoryID int64  // to choose an earlier repository of that name
	Branch       string // default: the default branch
	Records      []Span
	By, Reason   string
}

// Acknowledge adds a record to an undamaged chain, and returns it. The side doors stay, but no longer fail an audit.
// Only the holder of one of the server's signing keys is entitled to that.
func Acknowledge(ctx context.Context, db *store.Store, key ed25519.PrivateKey, a Acknowledgement) (Entry, error) {
	keys, err := serverKeys(ctx, db)
	if err != nil {
		return Entry{}, err
	}
	if !slices.ContainsFunc(keys, func(known ed25519.PublicKey) bool { return known.Equal(key.Public()) }) {
		return Entry{}, errors.New("the server has never signed with that key; give its own with --signing-key-file")
	}
	repositories, err := Scope{Repository: a.Repository}.repositories(ctx, db)
	if err != nil {
		return Entry{}, err
	}
	at := slices.IndexFunc(repositories, func(r store.Repository) bool {
		return r.ID == a.RepositoryID || a.RepositoryID == 0 && !isEarlier(r, repositories)
	})
	if at < 0 || a.Repository == "" {
		return Entry{}, fmt.Errorf("there is no chain for %q; exitcheck audit lists those that there are", a.Repository)
	}
	e := &extender{Service: &Service{Store: db, Key: key, Log: slog.New(slog.DiscardHandler)}, Repository: repositories[at], branch: cmp.Or(a.Branch, repositories[at].DefaultBranch)}
	if err := e.load(ctx); err != nil {
		return Entry{}, err
	} else if e.last.Sequence == 0 {
		return Entry{}, fmt.Errorf("there is no chain for %s %s; name the branch with --branch", e.FullName(), e.branch)
	}
	chain := &Chain{Repository: e.FullName(), Branch: e.branch, repository: e.ID}
	if err := chain.auditStored(ctx, db, e.Repository, keys, nil); err != nil {
		return Entry{}, err
	} else if len(chain.Damage) > 0 {
		return Entry{}, fmt.Errorf("the chain is damaged, and that cannot be acknowledged: %s", chain.Damage[0])
	}
	record := artifacts.Checkpoint{Kind: artifacts.Acknowledgement, AcknowledgedBy: strings.TrimSpace(a.By), Reason: strings.TrimSpace(a.Reason)}
	if record.Acknowledges, err = chain.unacknowledged(a.Records); err != nil {
		return Entry{}, err
	}
	if err := e.appendEvent(ctx, record, nil); err != nil {
		return Entry{}, err
	}
	return openEntry(e.last.Sequence, e.last.Record, keys), nil
}

// unacknowledged returns the side doors in the spans that nobody has acknowledged. Each span must have one.
func (c *Chain) unacknowledged(spans []Span) (doors []int, err error) {
	for _, span := range spans {
		if span.To > len(c.Entries) {
			return nil, fmt.Errorf("there is no record %d: the chain of %s ends at %d", span.To, c.Branch, len(c.Entries))
		}
		before := len(doors)
		for _, e := range c.Entries {
			if span.From <= e.Sequence && e.Sequence <= span.To && e.Kind == artifacts.SideDoor && e.AcknowledgedIn == 0 {
				doors = append(doors, e.Sequence)
			}
		}
		switch {
		case len(doors) > before:
		case span.From == span.To:
			return nil, fmt.Errorf("record %d of %s is no side door, or is already acknowledged", span.From, c.Branch)
		default:
			return nil, fmt.Errorf("records %d to %d of %s hold no side door that is left to acknowledge", span.From, span.To, c.Branch)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(doors))), nil
}

// acknowledge marks the side doors among the entries that a record acknowledges. It returns the numbers that name no side door.
func acknowledge(entries []Entry, record Entry) (others []int) {
	if record.Kind != artifacts.Acknowledgement {
		return nil
	}
	doors := map[int]*Entry{}
	for i, e := range entries {
		if e.Kind == artifacts.SideDoor && e.Sequence < record.Sequence {
			doors[e.Sequence] = &entries[i]
		}
	}
	for _, sequence := range record.Acknowledges {
		if door := doors[sequence]; door != nil {
			door.AcknowledgedIn = record.Sequence
		} else {
			others = append(others, sequence)
		}
	}
	return others
}
