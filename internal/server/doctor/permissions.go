package doctor

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"exitcheck"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
)

var accessLevels = []string{"", "read", "write", "admin"}

// manifestPermissions returns what app.yml asks for.
func manifestPermissions() (github.Grant, error) {
	var manifest struct {
		Permissions map[string]string `yaml:"default_permissions"`
		Events      []string          `yaml:"default_events"`
	}
	err := yaml.Unmarshal([]byte(exitcheck.Manifest()), &manifest)
	return github.Grant(manifest), err
}

// wantedOf returns what an installation should have accepted.
func (d *doctor) wantedOf(settings github.InstallationSettings) github.Grant {
	wanted := github.Grant{Permissions: maps.Clone(d.wanted.Permissions), Events: d.wanted.Events}
	if settings.OwnerIsPerson && settings.Permissions["members"] == "" {
		delete(wanted.Permissions, "members") // only an organisation has any
	}
	return wanted
}

func checkPermissions(s *section, wanted, granted github.Grant, fix report.Text) {
	say := s.about("permissions")
	lacking, extra := exceeding(wanted.Permissions, granted.Permissions), exceeding(granted.Permissions, wanted.Permissions)
	// An installation from before issues could be tasks works without them.
	withoutIssues := granted.Permissions["issues"] == ""
	if needed := slices.DeleteFunc(slices.Clone(lacking), func(p string) bool { return withoutIssues && p == "issues: write" }); len(needed) > 0 {
		say.problem("not granted: %s", needed).fix("%s", fix)
	}
	if withoutIssues {
		say.warning(`not granted: "issues: write", with the event "issues", so only files can be tasks`).fix("%s", fix)
	}
	if len(extra) > 0 {
		say.warning("granted, though app.yml does not ask for it: %s", extra).fix("Take it away in the App's settings: whoever holds the App's key can use it.")
	}
	if len(lacking)+len(extra) == 0 {
		say.ok("exactly those of app.yml")
	}

	subscribed := granted.Events
	if granted.Permissions["checks"] == "write" {
		subscribed = slices.Concat(subscribed, []string{"check_run", "check_suite"}) // GitHub sends these unasked
	}
	if withoutIssues {
		subscribed = slices.Concat(subscribed, []string{"issues"})
	}
	if unsubscribed := slices.DeleteFunc(slices.Clone(wanted.Events), func(event string) bool { return slices.Contains(subscribed, event) }); len(unsubscribed) > 0 {
		s.about("events").problem("not subscribed to %s", unsubscribed).fix("%s", fix)
	} else {
		s.about("events").ok("all those of app.yml")
	}
}

// exceeding lists the permissions in a that are greater than in b.
func exceeding(a, b map[string]string) (greater []string) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if slices.Index(accessLevels, a[name]) > slices.Index(accessLevels, b[name]) {
			greater = append(greater, name+": "+a[name])
		}
	}
	return greater
}
