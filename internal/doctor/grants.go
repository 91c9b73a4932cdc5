package doctor

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"exitcheck"
	"exitcheck/internal/github"
)

var accessLevels = []string{"", "read", "write", "admin"}

// manifestGrant returns what app.yml asks for.
func manifestGrant() (github.Grant, error) {
	var manifest struct {
		Permissions map[string]string `yaml:"default_permissions"`
		Events      []string          `yaml:"default_events"`
	}
	err := yaml.Unmarshal([]byte(exitcheck.Manifest()), &manifest)
	return github.Grant(manifest), err
}

// wantedOf returns what an installation should have accepted.
func (e *examination) wantedOf(terms github.Terms) github.Grant {
	wanted := github.Grant{Permissions: maps.Clone(e.wanted.Permissions), Events: e.wanted.Events}
	if terms.OnPerson && terms.Permissions["members"] == "" {
		delete(wanted.Permissions, "members") // only an organisation has any
	}
	return wanted
}

func compareGrant(s *sheet, wanted, granted github.Grant, mend string) {
	say := s.about("permissions")
	lacking, spare := beyond(wanted.Permissions, granted.Permissions), beyond(granted.Permissions, wanted.Permissions)
	if len(lacking) > 0 {
		say.problem("not granted: "+listed(lacking), mend)
	}
	if len(spare) > 0 {
		say.warning("granted, though app.yml does not ask for it: "+listed(spare), "Take it away in the App's settings: whoever holds the App's key can use it.")
	}
	if len(lacking)+len(spare) == 0 {
		say.ok("exactly those of app.yml")
	}

	heard := granted.Events
	if granted.Permissions["checks"] == "write" {
		heard = slices.Concat(heard, []string{"check_run", "check_suite"}) // GitHub sends these unasked
	}
	if unheard := slices.DeleteFunc(slices.Clone(wanted.Events), func(event string) bool { return slices.Contains(heard, event) }); len(unheard) > 0 {
		s.about("events").problem("not subscribed to "+listed(unheard), mend)
	} else {
		s.about("events").ok("all those of app.yml")
	}
}

// beyond lists the permissions in a that are greater than in b.
func beyond(a, b map[string]string) (greater []string) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if slices.Index(accessLevels, a[name]) > slices.Index(accessLevels, b[name]) {
			greater = append(greater, name+": "+a[name])
		}
	}
	return greater
}
