package testreport

import (
	"fmt"
	"slices"
	"strings"
)

// A Test is one attempt at one test. It is small, since a comparison may hold millions.
type Test struct {
	// ID is the class or package, a dot and the name. For a package that
	// failed by itself, it is the package alone.
	ID string `json:"id"`
	// The Place is never nil. Tests share it, so it must not be changed.
	*Place
	Outcome Outcome `json:"outcome"`
	// Flaky marks a pass whose case also records an earlier failure.
	Flaky bool `json:"flaky,omitempty"`
	// Broken marks a failure that may have kept other tests from running,
	// such as a failed build, a panic or a test that never ended.
	Broken bool `json:"broken,omitempty"`
	// Bystander marks a broken test that only waited, or was still running, when another ended the run.
	Bystander bool `json:"bystander,omitempty"`
	// StandsFor tells of an entry that is no test.
	StandsFor Whole `json:"stands_for,omitempty"`
	// Message is a short excerpt of why the test failed.
	Message string `json:"message,omitempty"`
	// Line is as the report writes it, if it does.
	Line int `json:"line,omitempty"`
}

// A Place is where a test lies and ran.
type Place struct {
	// Suite is the class or package.
	Suite string `json:"suite,omitempty"`
	// Group tells namesakes apart: the suites around the case, and its file.
	Group string `json:"group,omitempty"`
	// Host is the machine, or for Playwright the project.
	Host string `json:"host,omitempty"`
	// Path is as the report writes it, if it does.
	Path string `json:"path,omitempty"`
}

// Key is what a test is called wherever it runs. That is its id, but node --test
// leaves the suite out of that, and gives all cases one class.
func (t *Test) Key() string {
	if strings.HasPrefix(t.ID, nodeClass+".") {
		return t.ID + "\x00" + t.Suite
	}
	return t.ID
}

// Compare orders tests by their keys.
func (t *Test) Compare(other *Test) int {
	if order := strings.Compare(t.ID, other.ID); order != 0 || !strings.HasPrefix(t.ID, nodeClass+".") {
		return order
	}
	return strings.Compare(t.Suite, other.Suite)
}

// An Outcome is how one attempt at a test ended.
type Outcome int8

// The outcomes, from the one that says least. An error is a failure.
const (
	Absent Outcome = iota // no report gives this one
	Skipped
	Passed
	Failed
)

var outcomeNames = []string{"", "skipped", "passed", "failed"}

func (o Outcome) String() string { return outcomeNames[o] }

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads that name.
func (o *Outcome) UnmarshalText(name []byte) error { return named(o, outcomeNames, name) }

// A Whole is what an entry stands for. One that is no test vanishes once its cause is mended.
type Whole int8

// The wholes.
const (
	Itself   Whole = iota // it is a test
	ItsSuite              // the tests that have the same Suite
	AFile                 // tests that did not load, and whose names are unknown
	TheRun                // no tests but those that the report lists
)

var wholeNames = []string{"", "suite", "file", "run"}

func (w Whole) String() string { return wholeNames[w] }

// MarshalText returns the whole's name.
func (w Whole) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads that name.
func (w *Whole) UnmarshalText(name []byte) error { return named(w, wholeNames, name) }

func named[T ~int8](value *T, names []string, name []byte) error {
	at := slices.Index(names, string(name))
	if at < 0 {
		return fmt.Errorf("%.40q is none of %q", name, names[1:])
	}
	*value = T(at)
	return nil
}
