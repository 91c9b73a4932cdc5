package github

import (
	"context"
	"encoding/json"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// A Grant is what an App asks for, or what an installation has accepted of that.
// It is read without go-github, whose type for permissions drops those that it does not know.
type Grant struct {
	Permissions map[string]string `json:"permissions"` // read, write or admin, by name
	Events      []string          `json:"events"`
}

// A Registration is the App as GitHub has it.
type Registration struct {
	Slug string `json:"slug"`
	Grant
}

// Registration returns the App's slug, permissions and events.
func (a *App) Registration(ctx context.Context) (Registration, error) {
	return rawGet[Registration](ctx, a.client, route{"app"})
}

// InstallationSettings are what an account agreed to when it installed the App.
type InstallationSettings struct {
	Grant
	AllRepositories bool
	OwnerIsPerson   bool   // who has no organisation's permissions to give
	URL             string // of the installation's settings
}

// InstallationSettings returns the settings of an installation.
func (a *App) InstallationSettings(ctx context.Context, installation int64) (InstallationSettings, error) {
	reply, err := rawGet[struct {
		Grant
		Selection string `json:"repository_selection"`
		Target    string `json:"target_type"`
		URL       string `json:"html_url"`
	}](ctx, a.client, route{"app", "installations", decimal(installation)})
	return InstallationSettings{Grant: reply.Grant, AllRepositories: reply.Selection == "all", OwnerIsPerson: reply.Target == "User", URL: reply.URL}, err
}

// A Hook says where and how deliveries are sent.
type Hook struct {
	URL       string // may hold credentials
	HasSecret bool
	Insecure  bool // the receiver's certificate is not verified
}

// Hook returns the App's webhook. An App without an active one may give [ErrNotFound].
func (a *App) Hook(ctx context.Context) (Hook, error) {
	reply, err := rawGet[struct {
		URL      string          `json:"url"`
		Secret   string          `json:"secret"`
		Insecure json.RawMessage `json:"insecure_ssl"` // a string or a number, but go-github takes only a string
	}](ctx, a.client, route{"app", "hook", "config"})
	return Hook{URL: reply.URL, HasSecret: reply.Secret != "", Insecure: strings.Trim(string(reply.Insecure), `"`) == "1"}, err
}

// TeamMembers lists the members of a team, given by its slug, and of the teams
// beneath it. A team that the installation cannot see is [ErrNotFound].
func (i *Installation) TeamMembers(ctx context.Context, org, team string) ([]Account, error) {
	return list(func(page *gh.ListOptions) ([]*gh.User, *gh.Response, error) {
		return i.client.Teams.ListTeamMembersBySlug(ctx, escape(org), escape(team), &gh.TeamListTeamMembersOptions{ListOptions: *page})
	}, toAccount)
}

// WorkflowState returns "active" for a workflow that can run, else why it cannot,
// such as "disabled_manually". One that GitHub has never seen is [ErrNotFound].
func (r *Repo) WorkflowState(ctx context.Context, file string) (string, error) {
	workflow, err := read(r.client.Actions.GetWorkflowByFileName(ctx, r.owner, r.name, escape(file)))
	return workflow.GetState(), err
}
