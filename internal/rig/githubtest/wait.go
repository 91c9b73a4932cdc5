package githubtest

import (
	"fmt"
	"strings"
	"time"
)

// shownOnFailure is how many of the latest calls and deliveries a failed wait lists.
const shownOnFailure = 15

// Wait returns once done reports true. It asks again whenever anything happens
// at the stand-in, so done should look at nothing else. After Options.Patience
// it ends the story, saying what it waited for and what happened last.
func (s *Server) Wait(what string, done func() bool) {
	s.helper()
	s.wait(done, func() string { return what })
}

func (s *Server) wait(done func() bool, what func() string) {
	s.helper()
	deadline := time.After(s.options.Patience)
	for {
		changed := s.nextChange()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			s.fatalf("waited %s in vain for %s\n%s", s.options.Patience, what(), s.lately())
		}
	}
}

func (s *Server) nextChange() <-chan struct{} {
	defer s.look()()
	return s.changed
}

func (s *Server) lately() string {
	var text strings.Builder
	calls, deliveries := s.Calls(), s.Deliveries()
	fmt.Fprintf(&text, "the latest of %d calls:%s", len(calls), calls[max(0, len(calls)-shownOnFailure):])
	fmt.Fprintf(&text, "\nthe latest of %d deliveries:", len(deliveries))
	for _, d := range deliveries[max(0, len(deliveries)-shownOnFailure):] {
		fmt.Fprintf(&text, "\n  %s %s: %d", d.Event, d.Action, d.Status)
	}
	for _, violation := range s.Violations() {
		fmt.Fprintf(&text, "\nviolation: %s", violation)
	}
	return text.String()
}
