package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/git"
	"exitcheck/internal/store"
)

// A Report is the audit of some chains.
type Report struct {
	Chains []*Chain `json:"chains"`
	Proven bool     `json:"signer_proven"` // the auditor gave the keys; they did not come with the records

	// Of a bundle, written or read:
	Damage  []string `json:"damage,omitempty"`            // what is wrong beside the chains
	NotKept []string `json:"evidence_not_kept,omitempty"` // the digests of reports that were too large to keep

	keys keyring
}

// A Chain is one branch's records, checked.
type Chain struct {
	Repository string   `json:"repository"`
	Branch     string   `json:"branch"`
	Entries    []Entry  `json:"records"`             // oldest first
	Damage     []string `json:"damage,omitempty"`    // what is wrong with the records
	Lacks      []string `json:"lacks,omitempty"`     // the branch's commits that have no record, oldest first
	Unchecked  []string `json:"unchecked,omitempty"` // what could not be looked at
	Compared   bool     `json:"compared"`            // with the branch's tip; otherwise a lost end would not show

	repository int64
	records    [][]byte
	runs       map[string]bool // the digests of those that opened
	evidence   map[string]bool // the digests of their reports
}

// Counts sums up a report.
type Counts struct {
	Records   int `json:"records"`
	SideDoors int `json:"side_doors"`
	Damage    int `json:"faults"`
	Unchecked int `json:"unchecked"`
}

// Counts returns the totals over all chains.
func (r *Report) Counts() (n Counts) {
	n.Damage = len(r.Damage)
	for _, chain := range r.Chains {
		n.Records, n.Damage, n.Unchecked = n.Records+len(chain.Entries), n.Damage+len(chain.Damage), n.Unchecked+len(chain.Unchecked)
		for _, entry := range chain.Entries {
			if entry.Kind == artifacts.SideDoor {
				n.SideDoors++
			}
		}
	}
	return n
}

// A Scope says what to audit, and against what. Every field may be left out.
type Scope struct {
	Repository, Branch string
	Keys               keyring    // to trust; default: those kept with the records
	Clone              *git.Local // of the one repository
}

// Audit checks the chains in a server's database. An error means that it could not look.
func Audit(ctx context.Context, db *store.Store, scope Scope) (*Report, error) {
	repositories, err := scope.repositories(ctx, db)
	if err != nil {
		return nil, err
	}
	report := &Report{Proven: len(scope.Keys) > 0, keys: scope.Keys}
	if !report.Proven {
		if report.keys, err = serverKeys(ctx, db); err != nil {
			return nil, err
		}
	}
	for _, repository := range repositories {
		chains, err := db.Chains(ctx, repository.ID)
		if err != nil {
			return nil, err
		}
		var branches []string
		if repository.Surveyed != "" && repository.Guards(repository.DefaultBranch) {
			branches = append(branches, repository.DefaultBranch) // even if every record of it is gone
		}
		for _, chain := range chains {
			branches = append(branches, chain.Branch)
		}
		for _, branch := range slices.Compact(slices.Sorted(slices.Values(branches))) {
			if scope.Branch != "" && branch != scope.Branch {
				continue
			}
			chain, err := auditStored(ctx, db, repository, branch, report.keys, scope.Clone)
			if err != nil {
				return nil, err
			}
			report.Chains = append(report.Chains, chain)
		}
	}
	if len(report.Chains) == 0 {
		return nil, fmt.Errorf("there is no chain for %s; one starts when the server first sees a guarded branch", scope)
	}
	return report, nil
}

func (s Scope) String() string {
	if name := strings.TrimSpace(s.Repository + " " + s.Branch); name != "" {
		return name
	}
	return "any repository"
}

func (s Scope) repositories(ctx context.Context, db *store.Store) ([]store.Repository, error) {
	all, err := db.Audited(ctx)
	if err != nil {
		return nil, err
	}
	if s.Repository != "" && !strings.Contains(s.Repository, "/") {
		return nil, fmt.Errorf("%q is not a repository's full name; give it as OWNER/NAME", s.Repository)
	} else if s.Repository != "" {
		return slices.DeleteFunc(all, func(r store.Repository) bool { return !strings.EqualFold(r.FullName(), s.Repository) }), nil
	}
	if s.Clone == nil || len(all) <= 1 {
		return all, nil
	}
	if s.Repository = s.Clone.Origin(ctx); s.Repository == "" {
		return nil, errors.New("the clone's origin does not say which repository it is; name it as OWNER/NAME")
	}
	return s.repositories(ctx, db)
}

func auditStored(ctx context.Context, db *store.Store, repository store.Repository, branch string, keys keyring, clone *git.Local) (*Chain, error) {
	// Asked before the records are read, so that what the server was busy with is either in them or excused.
	busy, err := db.Busy(ctx, repository.Subject(store.Ledger, branch), time.Now().Add(patience))
	if err != nil {
		return nil, err
	}
	rows, err := db.Checkpoints(ctx, repository.ID, branch, 0, 0)
	if err != nil {
		return nil, err
	}
	slices.Reverse(rows)
	c := &Chain{Repository: repository.FullName(), Branch: branch, repository: repository.ID}
	for _, row := range rows {
		c.records = append(c.records, row.Record)
	}
	if err := c.check(keys, storedFiles(ctx, db)); err != nil {
		return nil, err
	}
	if len(c.Damage) == 0 {
		c.checkColumns(rows)
	}

	lacking := "the chain was cut short, or the server has not heard of the push"
	if clone != nil {
		err = c.compare(ctx, clone)
	}
	// The last survey is the server's own sight of the default branch's tip.
	if tip := repository.Surveyed; branch == repository.DefaultBranch && tip != "" && repository.Guards(branch) && len(c.Lacks) == 0 {
		if c.Compared = c.Compared || clone == nil; !c.commits()[tip] {
			c.Lacks, lacking = []string{tip}, "the chain was cut short, since the server has seen that commit"
		}
	}
	switch {
	case len(c.Lacks) > 0 && busy:
		c.Unchecked = append(c.Unchecked, c.lacking()+": the server is still working on it, so audit again in a few minutes")
	case len(c.Lacks) > 0:
		c.Damage = append(c.Damage, c.lacking()+": "+lacking)
	}
	return c, err
}

// checkColumns holds the columns that the server acts on, which are not signed, to the records.
func (c *Chain) checkColumns(rows []store.Checkpoint) {
	for i, row := range rows {
		e := c.Entries[i]
		if row.Sequence != e.Sequence || row.SHA != e.Commit || row.Number != e.PullRequest || row.Task != finishes(e.Checkpoint) ||
			row.SideDoor != (e.Kind == artifacts.SideDoor) || row.Removed != e.Gone {
			c.damaged(e.Sequence, "its row in the database was edited, and no longer agrees with it")
		}
	}
}
