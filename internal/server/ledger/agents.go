package ledger

import (
	"context"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/store"
)

// A Way says what part people had in a merge.
type Way int

// The ways. The last that applies wins.
const (
	NoPerson       Way = iota // accepted by an enforced contract, and merged by a bot or an agent's account
	PersonMerged              // GitHub names a person as the merger: they merged it, or only enabled auto-merge
	PersonTookPart            // a person approved, waived, requested changes or pushed
	NotAccepted               // a side door, outside the contract, or a damaged record

	Ways = iota // how many there are
)

// An AgentMerge is the merge of a pull request that has a mark of an agent.
type AgentMerge struct {
	At  time.Time
	Way Way
}

// AgentMerges returns those that are among the newest limit merges recorded since a time, and whether there were more merges.
func AgentMerges(ctx context.Context, db *store.Store, repositories []int64, since time.Time, limit int) (merges []AgentMerge, cut bool, err error) {
	rows, err := db.Merges(ctx, repositories, since, limit+1)
	if err != nil || len(rows) == 0 {
		return nil, false, err
	}
	byRepository, numbers := map[int64][]store.Merge{}, map[int64][]int64{}
	for _, row := range rows[:min(len(rows), limit)] {
		if id := row.Repository; row.Overview.Agent != "" {
			byRepository[id], numbers[id] = append(byRepository[id], row), append(numbers[id], row.Number)
		}
	}
	for id, own := range byRepository {
		people, err := db.People(ctx, id, numbers[id])
		if err != nil {
			return nil, false, err
		}
		for _, row := range own {
			// Like the rest of what is counted here, a record is believed. Its signature is for the chain's page and for audits.
			record, _ := artifacts.PeekCheckpoint(row.Record) // a damaged one is of no kind
			merge := AgentMerge{record.MergedAt, wayOf(record, people[int(row.Number)], row.Overview.Author)}
			if merge.At.IsZero() {
				merge.At = row.CreatedAt
			}
			if !merge.At.Before(since) {
				merges = append(merges, merge)
			}
		}
	}
	return merges, len(rows) > limit, nil
}

func wayOf(c artifacts.Checkpoint, people pull.Record, author string) Way {
	switch {
	case c.Kind == artifacts.Approved || c.Kind == artifacts.Waived:
		return PersonTookPart
	case c.Kind != artifacts.Accepted:
		return NotAccepted
	case people.HadPerson(author, c.MergedAt):
		return PersonTookPart
	case pull.IsPerson(c.MergedBy): // as is a merger whom GitHub does not name
		return PersonMerged
	}
	return NoPerson
}
