package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Proposal is a pull request to open.
type Proposal struct {
	By     string
	Branch string // the head; default a new one, change-N
	Base   string // default the default branch
	From   *Repo  // the fork that has the head
	Title  string
	Body   string
	Labels []string
	Draft  bool
	Files  Files // if any, committed to the head first; a new head starts from Base
}

// Pull is a pull request.
type Pull struct {
	thread

	headRepo     *Repo
	branch, base string
	draft        bool
	stack        *stack
	head         *commit
	baseSnapshot *commit   // base.sha: the base's tip at the last push or retarget
	commits      []*commit // as of then
	test         testMerge
	autoMergeBy  *account
	mergedBy     *account
	mergeCommit  *commit
	landed       []*commit // what the merge added to the base

	reviews []*Review
	asked   []string // every review request ever made
	awaited []*account
	teams   []*Team // whose review is awaited
}

// Open opens a pull request.
func (r *Repo) Open(proposal Proposal) *Pull {
	defer r.server.step()()
	return r.open(proposal)
}

func (r *Repo) open(proposal Proposal) *Pull {
	s := r.server
	p := &Pull{
		thread: r.newThread(proposal.By, proposal.Title, proposal.Body), headRepo: cmp.Or(proposal.From, r),
		base: cmp.Or(proposal.Base, r.defaultBranch), draft: proposal.Draft,
	}
	p.branch, p.title = cmp.Or(proposal.Branch, fmt.Sprint("change-", p.Number)), cmp.Or(p.title, fmt.Sprint("Change ", p.Number))
	if p.headRepo != r && p.headRepo.parent != r {
		s.fatalf("%s is no fork of %s", p.headRepo.fullName(), r.fullName())
	}
	if proposal.Files != nil {
		start := cmp.Or(p.headRepo.refs[heads+p.branch], r.mustResolve(heads+p.base))
		p.headRepo.push(p.branch, start, []Commit{{By: proposal.By, Message: p.title, Files: proposal.Files}})
	}
	p.setHead(p.headRepo.mustResolve(heads + p.branch))
	if len(p.commits) == 0 {
		s.fatalf("no commits between %s and %s", p.base, p.branch)
	}
	r.pulls = append(r.pulls, p)
	p.announce("opened", p.author, nil)
	for _, label := range proposal.Labels {
		p.label(label, p.author)
	}
	return p
}

func (r *Repo) openPulls() []*Pull { return filter(r.pulls, (*Pull).open) }

func (p *Pull) mustBeOpen() {
	if !p.open() {
		p.server.fatalf("pull request %d is closed", p.Number)
	}
}

func (p *Pull) ref(name string) string { return fmt.Sprintf("refs/pull/%d/%s", p.Number, name) }

// Head returns the id of the head commit.
func (p *Pull) Head() string {
	defer p.server.look()()
	return p.head.id
}

// Branch returns the name of the head's branch.
func (p *Pull) Branch() string { return p.branch }

// Push pushes commits, by default as the author, and returns the new head.
func (p *Pull) Push(commits ...Commit) string {
	return p.headRepo.Push(p.branch, p.byAuthor(commits)...)
}

// ForcePush replaces the head with a revision of the base's repository and
// commits on top, by default as the author.
func (p *Pull) ForcePush(onto string, commits ...Commit) string {
	return p.headRepo.ForcePush(p.branch, p.repo.SHA(onto), p.byAuthor(commits)...)
}

func (p *Pull) byAuthor(commits []Commit) []Commit {
	commits = slices.Clone(commits)
	for i := range commits {
		commits[i].By = cmp.Or(commits[i].By, p.author.login)
	}
	return commits
}

// SetBody edits the description.
func (p *Pull) SetBody(body string) {
	defer p.server.step()()
	former := p.body
	p.body = body
	p.announce("edited", p.author, object{"changes": object{"body": object{"from": former}}})
}

// SetTitle edits the title.
func (p *Pull) SetTitle(title string) {
	defer p.server.step()()
	former := p.title
	p.title = title
	p.record("renamed", p.author, object{"rename": object{"from": former, "to": title}})
	p.announce("edited", p.author, object{"changes": object{"title": object{"from": former}}})
}

// Label adds a label.
func (p *Pull) Label(name string) {
	defer p.server.step()()
	p.label(name, p.author)
}

func (p *Pull) label(name string, by *account) {
	p.labels = append(p.labels, name)
	p.record("labeled", by, object{"label": p.labelJSON(name)})
	p.announce("labeled", by, object{"label": p.labelJSON(name)})
}

// Unlabel removes a label.
func (p *Pull) Unlabel(name string) {
	defer p.server.step()()
	p.labels = filter(p.labels, func(label string) bool { return label != name })
	p.record("unlabeled", p.author, object{"label": p.labelJSON(name)})
	p.announce("unlabeled", p.author, object{"label": p.labelJSON(name)})
}

// SetDraft converts the pull request to a draft, or marks it ready for review.
func (p *Pull) SetDraft(draft bool) {
	defer p.server.step()()
	p.draft = draft
	event, action := "ready_for_review", "ready_for_review"
	if draft {
		event, action = "convert_to_draft", "converted_to_draft"
	}
	p.record(event, p.author, nil)
	p.announce(action, p.author, nil)
}

// Retarget changes the base. As on GitHub, no workflow runs again.
func (p *Pull) Retarget(base string) {
	defer p.server.step()()
	p.mustBeOpen()
	p.retarget(base, "base_ref_changed", p.author)
}

func (p *Pull) retarget(base, event string, by *account) {
	p.repo.mustResolve(heads + base)
	p.leaveQueue(by)
	former := object{"ref": object{"from": p.base}, "sha": object{"from": p.baseSnapshot.id}}
	p.base = base
	p.setHead(p.head)
	p.record(event, by, nil) // which does not say what the base was
	p.announce("edited", by, object{"changes": object{"base": former}})
}

// Close closes the pull request without merging it.
func (p *Pull) Close() {
	defer p.server.step()()
	p.mustBeOpen()
	p.close(p.author)
}

func (p *Pull) close(by *account) {
	p.leaveQueue(by)
	p.closed = p.server.clock.now()
	p.repo.setRef(p.ref("merge"), nil)
	p.record("closed", by, nil)
	p.announce("closed", by, nil)
}

// Reopen reopens a closed pull request, at the tip of its branch.
func (p *Pull) Reopen() {
	defer p.server.step()()
	if p.open() || p.mergedBy != nil {
		p.server.fatalf("pull request %d is open or merged", p.Number)
	}
	p.closed = time.Time{}
	p.setHead(p.headRepo.mustResolve(heads + p.branch))
	p.record("reopened", p.author, nil)
	p.announce("reopened", p.author, nil)
}

func (p *Pull) setHead(head *commit) {
	p.head, p.baseSnapshot = head, p.repo.mustResolve(heads+p.base)
	p.commits = between(p.baseSnapshot, head)
	p.repo.setRef(p.ref("head"), head)
	p.test.base = nil
	p.refreshTestMerge()
}

// followHead is called when the head's branch has moved, or with nil has gone.
func (p *Pull) followHead(to *commit, by *account) {
	if to == nil {
		p.close(by)
		return
	}
	p.leaveQueue(by)
	from := p.head
	p.setHead(to)
	if !ancestry(to)[from] {
		p.record("head_ref_force_pushed", by, object{"commit_id": to.id})
	}
	p.announce("synchronize", by, object{"before": from.id, "after": to.id})
}

// loseBase is called when the base's branch has gone.
func (p *Pull) loseBase(by *account) {
	parent := find(p.repo.pulls, func(other *Pull) bool {
		return other.mergedBy != nil && other.headRepo == p.repo && other.branch == p.base
	})
	if parent == nil {
		p.close(by)
		return
	}
	p.retarget(parent.base, "automatic_base_change_succeeded", by)
}

func (p *Pull) announce(action string, by *account, details object) {
	p.updated = p.server.clock.now()
	p.repo.announce("pull_request", action, by, func() object {
		return object{"number": p.Number, "pull_request": p.fullJSON()}.with(details)
	})
}
