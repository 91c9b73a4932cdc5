package githubtest

import (
	"fmt"
	"slices"
)

const queueBot = "github-merge-queue[bot]"

// Group is a merge group: one pull request on top of the entries before it in
// its base's queue. When what it was built on changes, it is destroyed and
// another takes its place; Pull.Group returns the present one.
type Group struct {
	pull       *Pull
	method     MergeMethod
	branch     string
	base, head *commit
}

// Enqueue adds the pull request to its base's merge queue.
func (p *Pull) Enqueue(method MergeMethod) *Group {
	defer p.server.step()()
	p.mustBeOpen()
	if p.group() != nil {
		p.server.fatalf("pull request %d is in the queue already", p.Number)
	}
	p.record("added_to_merge_queue", p.author, nil)
	p.announce("enqueued", p.author, nil)
	g := p.buildGroup(method)
	if g == nil {
		p.server.fatalf("pull request %d conflicts with the queue", p.Number)
	}
	return g
}

// Group returns the pull request's present merge group, or nil.
func (p *Pull) Group() *Group {
	defer p.server.look()()
	return p.group()
}

func (p *Pull) group() *Group {
	return find(p.repo.queue, func(g *Group) bool { return g.pull == p })
}

func (r *Repo) queueOf(base string) []*Group {
	return filter(r.queue, func(g *Group) bool { return g.pull.base == base })
}

func (p *Pull) buildGroup(method MergeMethod) *Group {
	r, by := p.repo, p.server.person(queueBot)
	g := &Group{pull: p, method: method, base: r.refs[heads+p.base]}
	if queue := r.queueOf(p.base); len(queue) > 0 {
		g.base = queue[len(queue)-1].head
	}
	if g.head = p.mergedOnto(g.base, method, by); g.head == nil {
		return nil
	}
	g.branch = fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", p.base, p.Number, g.base.id)
	r.queue = append(r.queue, g)
	r.moveRef(heads+g.branch, g.head, by)
	g.announce("checks_requested", nil)
	return g
}

// Head returns the id of the commit that checks must pass on.
func (g *Group) Head() string { return g.head.id }

// Branch returns the name of the group's gh-readonly-queue branch.
func (g *Group) Branch() string { return g.branch }

// Dequeue takes the pull request out of the queue. The groups behind it are built anew.
func (g *Group) Dequeue() {
	defer g.pull.server.step()()
	g.mustBeQueued()
	g.pull.leaveQueue(g.pull.author)
}

// Merge moves the base to the group's head, which merges the entries before it
// too. No check stops it.
func (g *Group) Merge() {
	s, r := g.pull.server, g.pull.repo
	defer s.step()()
	g.mustBeQueued()
	queue, by := r.queueOf(g.pull.base), s.person(queueBot)
	merged := queue[:slices.Index(queue, g)+1]
	r.queue = filter(r.queue, func(other *Group) bool { return !slices.Contains(merged, other) })
	for _, entry := range merged {
		entry.pull.markMerged(entry.head, between(entry.base, entry.head), by)
	}
	r.moveBranch(g.pull.base, g.head, by)
	for _, entry := range merged {
		entry.destroy("merged")
	}
}

func (g *Group) mustBeQueued() {
	if g.pull.group() != g {
		g.pull.server.fatalf("the merge group %s has been destroyed", g.branch)
	}
}

func (p *Pull) leaveQueue(by *account) {
	if g := p.group(); g != nil {
		g.destroy("dequeued")
		p.announceDequeued(by, "MANUAL")
		p.repo.mendQueue(p.base)
	}
}

func (p *Pull) announceDequeued(by *account, reason string) {
	p.record("removed_from_merge_queue", by, nil)
	p.announce("dequeued", by, object{"reason": reason})
}

// mendQueue builds anew the groups that no longer stand on the one before them.
func (r *Repo) mendQueue(base string) {
	queue, below := r.queueOf(base), r.refs[heads+base]
	for len(queue) > 0 && queue[0].base == below {
		queue, below = queue[1:], queue[0].head
	}
	if r.refs[heads+base] == nil {
		return // each entry leaves as it loses its base
	}
	for _, g := range queue {
		g.destroy("invalidated")
	}
	for _, g := range queue {
		if g.pull.buildGroup(g.method) == nil {
			g.pull.announceDequeued(r.server.person(queueBot), "MERGE_CONFLICT")
		}
	}
}

func (g *Group) destroy(reason string) {
	r := g.pull.repo
	r.queue = filter(r.queue, func(other *Group) bool { return other != g })
	r.moveRef(heads+g.branch, nil, r.server.person(queueBot))
	g.announce("destroyed", object{"reason": reason})
}

func (g *Group) announce(action string, details object) {
	g.pull.repo.announce("merge_group", action, g.pull.author, func() object {
		return object{"merge_group": object{
			"head_sha": g.head.id, "head_ref": heads + g.branch, "head_commit": g.head.briefJSON(),
			"base_sha": g.base.id, "base_ref": heads + g.pull.base,
		}}.with(details)
	})
}
