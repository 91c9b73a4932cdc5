package githubtest

import (
	"errors"
	"io/fs"
	"os"
)

// T is the part of [testing.TB] that the stand-in uses.
type T interface {
	Helper()
	Cleanup(func())
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// New starts a stand-in for one test, with at most one Options. It holds every
// call to GitHub's description, stops when the test ends, and then fails the
// test for each violation.
func New(t T, options ...Options) *Server {
	t.Helper()
	var chosen Options
	if len(options) > 0 {
		chosen = options[0]
	}
	if chosen.Fatal == nil {
		chosen.Fatal = func(message string) {
			t.Helper()
			t.Fatalf("%s", message)
		}
	}
	description, err := sharedDescription()
	switch {
	case errors.Is(err, fs.ErrNotExist) && os.Getenv("EXITCHECK_TEST_ALL") != "1":
		t.Logf("calls are not held to GitHub's description: %v", err)
	case err != nil:
		t.Fatalf("cannot load GitHub's description: %v", err)
	}
	s, err := start(chosen, description, t.Helper)
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("closing the stand-in GitHub: %v", err)
		}
		for _, violation := range s.Violations() {
			t.Errorf("stand-in GitHub: %s", violation)
		}
	})
	return s
}
