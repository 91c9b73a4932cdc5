package githubtest

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	heads = "refs/heads/"

	maxPushCommits = 2048 // listed in one delivery
)

// Files maps paths to contents.
type Files map[string]string

// Commit is a commit to make.
type Commit struct {
	By      string // who pushes it
	Message string
	Files   Files
	Delete  []string          // files or whole folders
	Modes   map[string]string // by path; a file otherwise keeps the mode that it has

	Author    string    // a login or "Name <email>"; default By
	Committer string    // likewise
	Date      time.Time // that the commit claims; default now
	Merge     string    // a revision to merge first, as the second parent
}

// Push makes commits on a branch, in one push, and returns the new tip. A new
// branch starts from the default branch.
func (r *Repo) Push(branch string, commits ...Commit) string {
	defer r.server.step()()
	return r.push(branch, cmp.Or(r.refs[heads+branch], r.refs[heads+r.defaultBranch]), commits).id
}

// ForcePush makes a branch, new or not, point at a revision with commits on
// top, and returns the new tip. A revision is a branch, a ref or a commit's id.
func (r *Repo) ForcePush(branch, onto string, commits ...Commit) string {
	defer r.server.step()()
	return r.push(branch, r.mustResolve(onto), commits).id
}

// DeleteBranch deletes a branch and closes the pull requests from or into it.
// If it was merged, those into it are retargeted instead.
func (r *Repo) DeleteBranch(branch string) {
	defer r.server.step()()
	r.mustResolve(heads + branch)
	r.moveBranch(branch, nil, r.server.person(DefaultUser))
}

// Tag pushes a lightweight tag.
func (r *Repo) Tag(name, revision string) {
	defer r.server.step()()
	r.moveRef("refs/tags/"+name, r.mustResolve(revision), r.server.person(DefaultUser))
}

// SHA returns the id of the commit that a revision names.
func (r *Repo) SHA(revision string) string {
	defer r.server.look()()
	return r.mustResolve(revision).id
}

// resolve prefers a tag to a branch of the same name, as git does.
func (r *Repo) resolve(revision string) *commit {
	if revision == "HEAD" {
		revision = heads + r.defaultBranch
	}
	return cmp.Or(r.store.commits[revision], r.refs[revision], r.refs["refs/"+revision], r.refs["refs/tags/"+revision], r.refs[heads+revision])
}

func (r *Repo) mustResolve(revision string) *commit {
	found := cmp.Or(r.refs[heads+revision], r.resolve(revision))
	if found == nil {
		r.server.fatalf("%s has no branch or commit %q", r.fullName(), revision)
	}
	return found
}

func (r *Repo) push(branch string, tip *commit, commits []Commit) *commit {
	pusher := ""
	for _, c := range commits {
		tip, pusher = r.commit(tip, c), c.By
	}
	if tip == nil {
		r.server.fatalf("%s is empty: push a commit", r.fullName())
	}
	r.moveBranch(branch, tip, r.server.person(pusher))
	return tip
}

func (r *Repo) commit(parent *commit, c Commit) *commit {
	made := commit{
		author:    r.server.signature(cmp.Or(c.Author, c.By), c.Date),
		committer: r.server.signature(cmp.Or(c.Committer, c.By), c.Date),
		message:   cmp.Or(c.Message, "Change files"),
	}
	if parent != nil {
		made.tree, made.parents = parent.tree, []*commit{parent}
	}
	if c.Merge != "" {
		other := r.mustResolve(c.Merge)
		made.parents = append(made.parents, other)
		// On a conflict the first parent's files stand, and c.Files settle the rest.
		merged, _ := r.store.merge(parent, other)
		made.tree = cmp.Or(merged, made.tree)
	}
	made.tree = r.store.edit(made.tree, r.edits(made.tree, c))
	return r.store.writeCommit(made)
}

func (r *Repo) edits(treeID string, c Commit) map[string]entry {
	existing := func(path string) entry {
		found := r.store.lookup(treeID, path)
		if found == (entry{}) {
			r.server.fatalf("%s has no path %q to delete or give a mode", r.fullName(), path)
		}
		return found
	}
	edits := map[string]entry{}
	for _, path := range c.Delete {
		existing(path)
		edits[path] = entry{}
	}
	for path, content := range c.Files {
		mode := cmp.Or(c.Modes[path], r.store.lookup(treeID, path).mode, Regular)
		switch mode {
		case Submodule:
			edits[path] = entry{mode, content}
		case folder:
			edits[path] = entry{Regular, r.store.write("blob", content)}
		default:
			edits[path] = entry{mode, r.store.write("blob", content)}
		}
	}
	for path, mode := range c.Modes {
		if _, written := c.Files[path]; !written {
			edits[path] = entry{mode, existing(path).id}
		}
	}
	return edits
}

func (s *Server) signature(who string, when time.Time) signature {
	when = cmp.Or(when, s.clock.now()).UTC().Truncate(time.Second)
	if name, email, ok := strings.Cut(who, " <"); ok {
		return signature{name, strings.TrimSuffix(email, ">"), when}
	}
	account := s.person(who)
	if who == webFlow {
		return signature{"GitHub", account.email(), when}
	}
	return signature{account.login, account.email(), when}
}

// setRef points a ref at a commit, or with nil deletes it.
func (r *Repo) setRef(ref string, to *commit) {
	if !fs.ValidPath(ref) {
		r.server.fatalf("%q is no name for a ref", ref)
	}
	switch {
	case to != nil:
		r.refs[ref] = to
		r.writeFile(ref, to.id+"\n")
	case r.refs[ref] != nil:
		delete(r.refs, ref)
		must(os.Remove(filepath.Join(r.dir, ref)))
	}
}

// moveBranch is a push with all that follows from it.
func (r *Repo) moveBranch(branch string, to *commit, by *account) {
	from := r.refs[heads+branch]
	if from == to {
		return
	}
	r.moveRef(heads+branch, to, by)
	if to != nil {
		r.requestSuite(branch, from, to, by)
	}
	for _, base := range filter([]*Repo{r, r.parent}, func(base *Repo) bool { return base != nil }) {
		for _, p := range base.openPulls() {
			if p.headRepo == r && p.branch == branch {
				p.followHead(to, by)
			}
		}
	}
	arrived := between(from, to)
	for _, p := range r.openPulls() {
		switch {
		case p.base != branch:
		case to == nil:
			p.loseBase(by)
		case slices.Contains(arrived, p.head):
			p.markMerged(p.head, nil, by)
		}
	}
	r.mendQueue(branch)
}

func (r *Repo) moveRef(ref string, to *commit, by *account) {
	from := r.refs[ref]
	r.setRef(ref, to)
	r.pushed = r.server.clock.now()
	r.logActivity(ref, from, to, by)
	r.announce("push", "", by, func() object {
		commits := between(cmp.Or(from, r.refs[heads+r.defaultBranch]), to)
		return object{
			"ref": ref, "before": from.sha(), "after": to.sha(), "base_ref": nil,
			"created": from == nil, "deleted": to == nil, "forced": from != nil && to != nil && !ancestry(to)[from],
			"compare":     r.htmlURL() + "/compare/" + from.sha() + "..." + to.sha(),
			"commits":     objects(commits[max(0, len(commits)-maxPushCommits):], r.pushedCommitJSON),
			"head_commit": r.pushedCommitJSON(to),
			"pusher":      object{"name": by.login, "email": by.email()},
			// In this event alone, two of a repository's times are numbers.
			"repository": r.json().with(object{
				"created_at": r.created.Unix(), "pushed_at": r.pushed.Unix(), "master_branch": r.defaultBranch, "stargazers": 0,
				"owner": r.server.accountJSON(r.owner).with(object{"name": r.owner.login, "email": nil}),
			}),
		}
	})
}

func (r *Repo) pushedCommitJSON(c *commit) object {
	if c == nil {
		return nil
	}
	person := func(s signature) object {
		rendered := s.json()
		if account := r.server.accountByEmail(s.email); account != nil {
			rendered["username"] = account.login
		}
		return rendered
	}
	rendered := c.briefJSON().with(object{
		"distinct": true, "url": r.htmlURL() + "/commit/" + c.id, "author": person(c.author), "committer": person(c.committer),
	})
	for how, paths := range r.store.diff(c.parentTree(), c.tree) {
		rendered[how] = paths
	}
	return rendered
}

func (s signature) json() object { return object{"name": s.name, "email": s.email} }

func (c *commit) briefJSON() object {
	return object{
		"id": c.id, "tree_id": c.tree, "message": c.message, "timestamp": c.committer.when,
		"author": c.author.json(), "committer": c.committer.json(),
	}
}
