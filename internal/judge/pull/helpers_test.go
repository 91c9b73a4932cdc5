package pull_test

import (
	"reflect"
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

// openedBy returns the history of pull request 7, which has shown nothing yet.
func openedBy(login string) pull.History {
	return pull.History{
		Request: pull.Request{Number: 7, Author: checks.Account{Login: login}, Head: "head", Branch: "fix", HeadRepository: 1, CreatedAt: noon, UpdatedAt: noon},
		Now:     noon, Timeouts: pull.Timeouts{Evidence: time.Hour, Escalation: 24 * time.Hour},
	}
}

func saw(kind pull.SightingKind, value string) pull.Sighting {
	return pull.Sighting{Kind: kind, Value: value, At: noon}
}

func commitBy(name, email string) git.Commit {
	return git.Commit{ID: "by " + email, Author: git.Person{Name: name, Email: email}}
}

func equal[T any](t *testing.T, name string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
	}
}
