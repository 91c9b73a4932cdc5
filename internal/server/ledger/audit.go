package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/store"
)

// A Report is the audit of some chains.
type Report struct {
	Chains []*Chain `json:"chains"`
	Proven bool     `json:"signer_proven"` // the auditor gave the keys; they did not come with the records

	// Of a bundle, written or read:
	Damage  []string `json:"damage,omitempty"`            // what is wrong beside the chains
	NotKept []string `json:"evidence_not_kept,omitempty"` // the digests of reports that were too large to keep

	keys     keyring
	scope    string // what was chosen, unless that is everything
	exported bool   // it was read from a bundle
	unsigned bool   // a bundle of version 1, whose index has no signature
}

// A Chain is one branch's records, checked.
type Chain struct {
	Repository string   `json:"repository"`
	Branch     string   `json:"branch"`
	Entries    []Entry  `json:"records"`                      // oldest first
	Damage     []string `json:"damage,omitempty"`             // what is wrong with the records
	Unrecorded []string `json:"lacks,omitempty"`              // the branch's commits that have no record, oldest first
	Unchecked  []string `json:"unchecked,omitempty"`          // what could not be looked at
	Compared   bool     `json:"compared"`                     // with the branch's tip; otherwise a lost end would not show
	Earlier    bool     `json:"earlier_repository,omitempty"` // another repository has since taken the name

	repository int64
	deleted    bool
	records    [][]byte
	runs       map[string]bool // the digests of those that opened
	evidence   map[string]bool // the digests of their reports
}

// Counts sums up a report.
type Counts struct {
	Records      int `json:"records"`
	SideDoors    int `json:"side_doors"`
	Acknowledged int `json:"acknowledged"` // of the side doors
	Damage       int `json:"faults"`
	Unchecked    int `json:"unchecked"`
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
			if entry.AcknowledgedIn != 0 {
				n.Acknowledged++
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
	if scope.Repository != "" || scope.Clone != nil {
		for _, repository := range repositories {
			report.scope = repository.FullName()
		}
	}
	if scope.Branch != "" {
		report.scope = "the branch " + scope.Branch + " of " + cmp.Or(report.scope, "each repository")
	}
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
			chain := &Chain{Repository: repository.FullName(), Branch: branch, Earlier: isEarlier(repository, repositories), repository: repository.ID}
			if err := chain.auditStored(ctx, db, repository, report.keys, scope.Clone); err != nil {
				return nil, err
			}
			report.Chains = append(report.Chains, chain)
		}
	}
	if len(report.Chains) == 0 {
		name := cmp.Or(strings.TrimSpace(scope.Repository+" "+scope.Branch), "any repository")
		return nil, fmt.Errorf("there is no chain for %s; one starts when the server first sees a guarded branch", name)
	}
	return report, nil
}

// isEarlier reports whether another repository has taken the name of one.
func isEarlier(r store.Repository, all []store.Repository) bool {
	return slices.ContainsFunc(all, func(other store.Repository) bool {
		return strings.EqualFold(other.FullName(), r.FullName()) && (other.Installed && !r.Installed || other.Installed == r.Installed && other.ID > r.ID)
	})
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
	if s.Clone == nil || !slices.ContainsFunc(all, func(r store.Repository) bool { return !strings.EqualFold(r.FullName(), all[0].FullName()) }) {
		return all, nil
	}
	if s.Repository = s.Clone.Origin(ctx); s.Repository == "" {
		return nil, errors.New("the clone's origin does not say which repository it is; name it as OWNER/NAME")
	}
	return s.repositories(ctx, db)
}

func (c *Chain) auditStored(ctx context.Context, db *store.Store, repository store.Repository, keys keyring, clone *git.Local) error {
	branch := c.Branch
	// Asked before the records are read, so that what the server was busy with is either in them or is not called damage.
	busy, err := db.Busy(ctx, repository.Subject(store.Ledger, branch), time.Now().Add(mergeWait))
	if err != nil {
		return err
	}
	rows, err := db.Checkpoints(ctx, repository.ID, branch, store.CheckpointFilter{}, 0)
	if err != nil {
		return err
	}
	slices.Reverse(rows)
	for _, row := range rows {
		c.records = append(c.records, row.Record)
	}
	if err := c.check(keys, storedFiles(ctx, db)); err != nil {
		return err
	}
	if len(c.Damage) == 0 {
		c.checkColumns(rows)
	}

	lacking := "the chain was cut short, or the server has not heard of the push"
	if clone != nil {
		err = c.compare(ctx, clone)
	}
	// The last survey saw the default branch's tip, so the chain must have that commit.
	if tip := repository.Surveyed; branch == repository.DefaultBranch && tip != "" && repository.Guards(branch) && len(c.Unrecorded) == 0 {
		if c.Compared = c.Compared || clone == nil; !c.commits()[tip] {
			c.Unrecorded, lacking = []string{tip}, "the chain was cut short, since the server has seen that commit"
		}
	}
	switch {
	case len(c.Unrecorded) > 0 && busy:
		c.Unchecked = append(c.Unchecked, c.describeUnrecorded()+": the server is still working on it, so audit again in a few minutes")
	case len(c.Unrecorded) > 0:
		c.Damage = append(c.Damage, c.describeUnrecorded()+": "+lacking)
	}
	return err
}

// checkColumns compares the unsigned columns, which the server acts on, with the signed records.
func (c *Chain) checkColumns(rows []store.Checkpoint) {
	for i, row := range rows {
		e := c.Entries[i]
		if row.Sequence != e.Sequence || row.SHA != e.Commit || row.Number != e.PullRequest || row.Task != finishedTask(e.Checkpoint) ||
			row.SideDoor != (e.Kind == artifacts.SideDoor) || row.Removed != e.Gone {
			c.damaged(e.Sequence, "its row in the database was edited, and no longer agrees with it")
		}
	}
}
