package githubtest

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Repo is a repository.
type Repo struct {
	ID int64

	server        *Server
	owner         *account
	name          string
	public        bool
	deleted       bool
	parent        *Repo // of a fork
	defaultBranch string
	created       time.Time
	pushed        time.Time
	roles         map[*account]string
	teamRoles     map[*Team]string
	settings      settings

	dir   string
	store *store
	refs  map[string]*commit

	branchLog branchLog

	pulls     []*Pull
	issues    []*Issue
	queue     []*Group
	checkRuns map[string][]*checkRun // by commit
	suites    map[suiteKey]*suite
	history   map[string][]Check // of the App's check runs, by commit
	workflows []*workflow
	runs      []*Run
	scanning  scanning
	statuses  []commitStatus
	unindexed int64 // runs with a higher id are missing from searches, unless it is 0
}

// Repo finds the repository "owner/name", or makes it: private and empty, with
// the default branch main.
func (s *Server) Repo(fullName string) *Repo {
	defer s.step()()
	if r := s.names[strings.ToLower(fullName)]; r != nil && strings.EqualFold(r.fullName(), fullName) {
		return r
	}
	owner, name, ok := strings.Cut(fullName, "/")
	if !ok {
		s.fatalf("repository %q: name it as owner/name", fullName)
	}
	return s.newRepo(s.account(owner, organisation), name, nil)
}

const repoConfig = `[core]
	repositoryformatversion = 0
	bare = true
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
[pack]
	threads = 1
`

func (s *Server) newRepo(owner *account, name string, parent *Repo) *Repo {
	r := &Repo{
		ID: s.newID(), server: s, parent: parent, defaultBranch: "main", created: s.clock.now(), pushed: s.clock.now(),
		roles: map[*account]string{}, teamRoles: map[*Team]string{}, refs: map[string]*commit{},
		checkRuns: map[string][]*checkRun{}, suites: map[suiteKey]*suite{}, history: map[string][]Check{},
	}
	r.dir = filepath.Join(s.dir, strconv.FormatInt(r.ID, 10))
	must(os.MkdirAll(filepath.Join(r.dir, "objects"), 0o755))
	must(os.MkdirAll(filepath.Join(r.dir, "refs"), 0o755))
	r.writeFile("config", repoConfig)
	if parent == nil {
		r.store = s.newStore(r.dir)
	} else {
		r.store, r.public, r.defaultBranch = parent.store, parent.public, parent.defaultBranch
		r.writeFile("objects/info/alternates", filepath.Join(r.store.dir, "objects")+"\n")
	}
	r.writeFile("HEAD", "ref: "+heads+r.defaultBranch+"\n")
	r.setName(owner, name)
	s.repos = append(s.repos, r)
	if i := r.installation(); i != nil {
		i.announceRepos("added", []*Repo{r}, nil)
	}
	r.announceRepo("created", nil)
	return r
}

// writeFile replaces a file in one go, because git may be reading it.
func (r *Repo) writeFile(name, content string) {
	path, staged := filepath.Join(r.dir, name), filepath.Join(r.dir, "staged")
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(staged, []byte(content), 0o644))
	must(os.Rename(staged, path))
}

func (r *Repo) setName(owner *account, name string) {
	key := strings.ToLower(owner.login + "/" + name)
	if other := r.server.names[key]; other != nil && other != r && strings.EqualFold(other.fullName(), key) {
		r.server.fatalf("%s exists already", key)
	}
	r.owner, r.name, r.server.names[key] = owner, name, r
}

func (r *Repo) fullName() string { return r.owner.login + "/" + r.name }
func (r *Repo) apiURL() string   { return r.server.APIURL() + "/repos/" + r.fullName() }
func (r *Repo) htmlURL() string  { return r.server.URL + "/" + r.fullName() }

// FullName returns "owner/name".
func (r *Repo) FullName() string {
	defer r.server.look()()
	return r.fullName()
}

// CloneURL returns the address for git.
func (r *Repo) CloneURL() string {
	defer r.server.look()()
	return r.htmlURL() + ".git"
}

// Dir returns the bare repository on disk, to read or clone without a token.
func (r *Repo) Dir() string { return r.dir }

// MakePublic lets git read the repository without a token, and any installation through REST.
func (r *Repo) MakePublic() *Repo {
	defer r.server.step()()
	r.public = true
	r.announceRepo("publicized", nil)
	return r
}

// MakePrivate undoes MakePublic.
func (r *Repo) MakePrivate() {
	defer r.server.step()()
	r.public = false
	r.announceRepo("privatized", nil)
}

// Fork forks the repository to a person's account.
func (r *Repo) Fork(owner string) *Repo {
	defer r.server.step()()
	fork := r.server.newRepo(r.server.person(owner), r.name, r)
	for ref, tip := range r.refs {
		if strings.HasPrefix(ref, heads) {
			fork.setRef(ref, tip)
		}
	}
	return fork
}

// Rename renames the repository. The former name redirects until it is used again.
func (r *Repo) Rename(name string) {
	defer r.server.step()()
	former := r.name
	r.setName(r.owner, name)
	r.announceRepo("renamed", object{"repository": object{"name": object{"from": former}}})
}

// Transfer gives the repository to another owner, whose installation alone hears of it.
func (r *Repo) Transfer(owner string) {
	s := r.server
	defer s.step()()
	former, left := r.owner, r.installation()
	r.setName(s.account(owner, organisation), r.name)
	clear(r.teamRoles)
	if left != nil {
		left.announceRepos("removed", nil, []*Repo{r})
	}
	if joined := r.installation(); joined != nil {
		joined.announceRepos("added", []*Repo{r}, nil)
	}
	r.announceRepo("transferred", object{"owner": object{"from": object{strings.ToLower(former.kind): s.accountJSON(former)}}})
}

// SetDefaultBranch makes another branch the default.
func (r *Repo) SetDefaultBranch(branch string) {
	defer r.server.step()()
	r.setDefaultBranch(branch)
}

func (r *Repo) setDefaultBranch(branch string) {
	former := r.defaultBranch
	r.defaultBranch = branch
	r.writeFile("HEAD", "ref: "+heads+branch+"\n")
	r.announceRepo("edited", object{"default_branch": object{"from": former}})
}

// Delete deletes the repository. Pull requests from a deleted fork have a null head.repo.
func (r *Repo) Delete() {
	defer r.server.step()()
	r.announceRepo("deleted", nil)
	r.deleted = true
	maps.DeleteFunc(r.server.names, func(_ string, named *Repo) bool { return named == r })
}

func (r *Repo) announceRepo(action string, changes object) {
	r.announce("repository", action, r.server.person(DefaultUser), func() object {
		if changes == nil {
			return nil
		}
		return object{"changes": changes}
	})
}

func (r *Repo) briefJSON() object {
	return object{"id": r.ID, "node_id": nodeID("R", r.ID), "name": r.name, "full_name": r.fullName(), "private": !r.public}
}

func (r *Repo) json() object {
	if r.deleted {
		return nil
	}
	visibility := "private"
	if r.public {
		visibility = "public"
	}
	host := r.server.site.Listener.Addr()
	return r.briefJSON().with(object{
		"owner": r.server.accountJSON(r.owner), "default_branch": r.defaultBranch, "visibility": visibility, "fork": r.parent != nil,
		"created_at": r.created, "updated_at": r.created, "pushed_at": r.pushed,
		"url": r.apiURL(), "html_url": r.htmlURL(), "clone_url": r.htmlURL() + ".git", "svn_url": r.htmlURL(),
		"git_url": fmt.Sprintf("git://%s/%s.git", host, r.fullName()), "ssh_url": fmt.Sprintf("ssh://git@%s/%s.git", host, r.fullName()),
		"description": nil, "homepage": nil, "language": nil, "license": nil, "mirror_url": nil, "topics": []string{}, "custom_properties": object{},
		"archived": false, "disabled": false, "is_template": false, "allow_forking": true, "web_commit_signoff_required": false,
		"has_issues": true, "has_projects": false, "has_wiki": false, "has_pages": false, "has_downloads": false, "has_discussions": false,
		"size": 0, "forks": 0, "forks_count": 0, "open_issues": 0, "open_issues_count": 0,
		"watchers": 0, "watchers_count": 0, "stargazers_count": 0,
	}).withURLs(r.apiURL(), "archive", "assignees", "blobs", "branches", "collaborators", "comments", "commits", "compare",
		"contents", "contributors", "deployments", "downloads", "events", "forks", "git_commits", "git_refs", "git_tags",
		"hooks", "issue_comment", "issue_events", "issues", "keys", "labels", "languages", "merges", "milestones",
		"notifications", "pulls", "releases", "stargazers", "statuses", "subscribers", "subscription", "tags", "teams", "trees")
}

func (s *Server) getRepo(q *request) reply {
	return jsonReply(http.StatusOK, q.repo.json().with(object{"network_count": 0, "subscribers_count": 0}))
}
