package githubtest

import (
	"cmp"
	"fmt"
	"time"
)

// MergeMethod is a way to merge a pull request.
type MergeMethod string

// The methods.
const (
	MergeCommit MergeMethod = "merge"
	Squash      MergeMethod = "squash"
	Rebase      MergeMethod = "rebase"
)

// testMerge is refs/pull/N/merge. It lags behind a base that moves, and stays
// as it was on a conflict.
type testMerge struct {
	base   *commit // the tip that was last tried
	commit *commit // the last that was clean
	clean  bool
	asked  bool // whether REST has been asked since
}

// testMergeLife is how long GitHub keeps a test merge whose base has moved.
const testMergeLife = 12 * time.Hour

func (p *Pull) refreshTestMerge() {
	tip := p.repo.refs[heads+p.base]
	if below := p.layerBelow(); below != nil {
		below.refreshTestMerge()
		tip = cmp.Or(below.test.commit, tip)
	}
	if tip == p.test.base {
		return
	}
	merged := p.repo.mergeCommit(tip, p.head, p.author, fmt.Sprintf("Merge %s into %s", p.head.id, tip.id))
	p.test = testMerge{base: tip, commit: p.test.commit, clean: merged != nil}
	if merged != nil {
		p.test.commit = merged
		p.repo.setRef(p.ref("merge"), merged)
	}
}

// mustTestMerge returns the test merge with the base's present tip.
func (p *Pull) mustTestMerge() *commit {
	p.mustBeOpen()
	p.refreshTestMerge()
	if !p.test.clean {
		p.server.fatalf("pull request %d conflicts with %s, so no workflow runs for it", p.Number, p.base)
	}
	return p.test.commit
}

// mergeCommit makes GitHub's merge of two commits, or nil on a conflict.
func (r *Repo) mergeCommit(ours, theirs *commit, by *account, message string) *commit {
	tree, clean := r.store.merge(ours, theirs)
	if !clean {
		return nil
	}
	return r.webCommit(tree, by, message, ours, theirs)
}

func (r *Repo) webCommit(tree string, by *account, message string, parents ...*commit) *commit {
	s := r.server
	return r.store.writeCommit(commit{
		tree: tree, parents: parents, message: message,
		author: s.signature(by.login, s.clock.now()), committer: s.signature(webFlow, s.clock.now()),
	})
}

// UpdateBranch merges the base into the head, as the button does, and returns
// the new head. Approvals of the old head move to it.
func (p *Pull) UpdateBranch(by string) string {
	defer p.server.step()()
	p.mustBeOpen()
	who, from, tip := p.server.person(by), p.head, p.repo.refs[heads+p.base]
	if ancestry(from)[tip] {
		p.server.fatalf("pull request %d is up to date with %s", p.Number, p.base)
	}
	merged := p.repo.mergeCommit(from, tip, who, fmt.Sprintf("Merge branch '%s' into %s", p.base, p.branch))
	if merged == nil {
		p.server.fatalf("pull request %d conflicts with %s", p.Number, p.base)
	}
	p.headRepo.moveBranch(p.branch, merged, who)
	for _, review := range p.reviews {
		if review.state == approved && review.commit == from {
			review.commit = merged
		}
	}
	return merged.id
}

// Merge merges the pull request and returns the base's new tip. No check stops
// it, so a story can play someone who bypasses the rules.
func (p *Pull) Merge(method MergeMethod, by string) string {
	defer p.server.step()()
	p.mustBeOpen()
	return p.merge(method, p.server.person(by))
}

func (p *Pull) merge(method MergeMethod, who *account) string {
	tip := p.repo.refs[heads+p.base]
	merged := p.mergedOnto(tip, method, who)
	if merged == nil {
		p.server.fatalf("pull request %d conflicts with %s", p.Number, p.base)
	}
	p.markMerged(merged, between(tip, merged), who)
	p.repo.moveBranch(p.base, merged, who)
	return merged.id
}

// mergedOnto makes the commits of a merge and returns the last, or nil on a conflict.
func (p *Pull) mergedOnto(tip *commit, method MergeMethod, by *account) *commit {
	s, r := p.server, p.repo
	switch method {
	case MergeCommit:
		return r.mergeCommit(tip, p.head, by, fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", p.Number, p.headRepo.owner.login, p.branch, p.title))
	case Squash:
		tree, clean := r.store.merge(tip, p.head)
		if !clean {
			return nil
		}
		message := fmt.Sprintf("%s (#%d)", p.title, p.Number)
		for _, c := range between(tip, p.head) {
			message += "\n\n* " + c.message
		}
		return r.webCommit(tree, p.author, message, tip)
	case Rebase:
		for _, c := range filter(between(tip, p.head), func(c *commit) bool { return len(c.parents) < 2 }) {
			tree, clean := r.store.pick(tip, c)
			if !clean {
				return nil
			}
			tip = r.store.writeCommit(commit{
				tree: tree, parents: []*commit{tip}, message: c.message, author: c.author, committer: s.signature(by.login, s.clock.now()),
			})
		}
		return tip
	}
	s.fatalf("unknown merge method %q", method)
	return nil
}

func (p *Pull) markMerged(as *commit, landed []*commit, by *account) {
	p.mergeCommit, p.landed, p.mergedBy = as, landed, by
	p.record("merged", by, object{"commit_id": as.id})
	p.close(by)
	p.closeIssues(by)
}
