package githubtest

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Installation is the App installed on one account.
type Installation struct {
	ID int64

	server      *Server
	owner       *account
	all         bool // else only the selected repositories
	selected    []*Repo
	permissions permissions
	created     time.Time
	suspended   time.Time
	budget      budget
	points      budget // GraphQL's
}

// Install installs the App on an account: on the repositories given, or else
// on all that it has and will have.
func (s *Server) Install(owner string, only ...*Repo) *Installation {
	defer s.step()()
	account := s.account(owner, organisation)
	if s.installationOn(account) != nil {
		s.fatalf("the App is already installed on %s", owner)
	}
	i := &Installation{
		ID: s.newID(), server: s, owner: account, all: len(only) == 0, selected: slices.Clone(only),
		permissions: maps.Clone(s.manifest.Permissions), created: s.clock.now(),
	}
	s.installations = append(s.installations, i)
	i.announce("installation", "created", object{"repositories": objects(i.repos(), (*Repo).briefJSON), "requester": nil})
	return i
}

// Add gives the installation more repositories.
func (i *Installation) Add(repos ...*Repo) {
	defer i.server.step()()
	i.selected = append(i.selected, repos...)
	i.announceRepos("added", repos, nil)
}

// Drop takes repositories from the installation.
func (i *Installation) Drop(repos ...*Repo) {
	defer i.server.step()()
	i.selected = filter(i.repos(), func(r *Repo) bool { return !slices.Contains(repos, r) })
	i.all = false
	i.announceRepos("removed", nil, repos)
}

// Suspend stops the installation's tokens and deliveries.
func (i *Installation) Suspend() {
	defer i.server.step()()
	i.suspended = i.server.clock.now()
	i.announce("installation", "suspend", object{})
}

// Unsuspend undoes Suspend. Deliveries missed meanwhile are gone.
func (i *Installation) Unsuspend() {
	defer i.server.step()()
	i.suspended = time.Time{}
	i.announce("installation", "unsuspend", object{})
}

// Remove uninstalls the App.
func (i *Installation) Remove() {
	s := i.server
	defer s.step()()
	i.announce("installation", "deleted", object{"repositories": objects(i.repos(), (*Repo).briefJSON)})
	s.installations = filter(s.installations, func(other *Installation) bool { return other != i })
}

// Withhold takes a permission away, as if the owner had yet to approve it.
func (i *Installation) Withhold(permission string) {
	defer i.server.edit()()
	delete(i.permissions, permission)
}

// Grant gives a permission that the manifest may not ask for.
func (i *Installation) Grant(permission, level string) {
	defer i.server.edit()()
	i.permissions[permission] = level
}

// AcceptPermissions grants all that the manifest asks for. Tokens made
// earlier gain nothing.
func (i *Installation) AcceptPermissions() {
	defer i.server.step()()
	i.permissions = maps.Clone(i.server.manifest.Permissions)
	i.announce("installation", "new_permissions_accepted", object{"repositories": objects(i.repos(), (*Repo).briefJSON)})
}

func (s *Server) installationOn(owner *account) *Installation {
	return find(s.installations, func(i *Installation) bool { return i.owner == owner })
}

func (r *Repo) installation() *Installation {
	return find(r.server.installations, func(i *Installation) bool { return i.covers(r) })
}

func (i *Installation) covers(r *Repo) bool {
	return r.owner == i.owner && !r.deleted && (i.all || slices.Contains(i.selected, r))
}

func (i *Installation) repos() []*Repo { return filter(i.server.repos, i.covers) }

func (i *Installation) selection() string {
	if i.all {
		return "all"
	}
	return "selected"
}

func (i *Installation) announceRepos(action string, added, removed []*Repo) {
	i.announce("installation_repositories", action, object{
		"repository_selection": i.selection(), "requester": nil,
		"repositories_added":   objects(added, (*Repo).briefJSON),
		"repositories_removed": objects(removed, (*Repo).briefJSON),
	})
}

func (i *Installation) announce(event, action string, payload object) {
	s := i.server
	s.post(message{event: event, action: action, installation: i.ID},
		payload.with(object{"installation": i.json(), "sender": s.accountJSON(s.person(DefaultUser))}))
}

func (i *Installation) json() object {
	s := i.server
	var suspender *account
	if !i.suspended.IsZero() {
		suspender = s.person(DefaultUser)
	}
	// The description wants an account to be a user and an enterprise at once.
	owner := s.accountJSON(i.owner).with(object{"name": i.owner.login, "slug": i.owner.login, "created_at": nil, "updated_at": nil})
	return object{
		"id": i.ID, "app_id": AppID, "app_slug": AppSlug, "account": owner,
		"target_id": i.owner.id, "target_type": i.owner.kind, "repository_selection": i.selection(),
		"permissions": i.permissions, "events": s.manifest.Events,
		"single_file_name": nil, "has_multiple_single_files": false, "single_file_paths": []string{},
		"created_at": i.created, "updated_at": i.created,
		"suspended_at": orNull(i.suspended), "suspended_by": s.accountJSON(suspender),
		"access_tokens_url": fmt.Sprintf("%s/app/installations/%d/access_tokens", s.APIURL(), i.ID),
		"repositories_url":  s.APIURL() + "/installation/repositories",
		"html_url":          fmt.Sprintf("%s/settings/installations/%d", s.URL, i.ID),
	}
}

func (s *Server) listInstallations(q *request) reply {
	return listReply(q, "", s.installations, (*Installation).json)
}

func (s *Server) namedInstallation(q *request) *Installation {
	return find(s.installations, func(i *Installation) bool { return i.ID == q.id("installation_id") })
}

func (s *Server) getInstallation(q *request) reply {
	return itemReply(s.namedInstallation(q), (*Installation).json)
}

func (s *Server) listInstallationRepos(q *request) reply {
	return listReply(q, "repositories", filter(s.repos, q.token.covers), (*Repo).json)
}
