package githubtest

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"
)

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The kinds of fault.
const (
	// Fail answers with Status (default 502) and applies nothing.
	Fail FaultKind = "fail"
	// Hang holds a call until For has passed or the fault is lifted, then
	// serves it. If the client gives up first, nothing is applied.
	Hang FaultKind = "hang"
	// CutOff serves a call but ends the connection halfway through the body.
	CutOff FaultKind = "cut off"
	// LostReply applies a write, then ends the connection, or answers with
	// Status if there is one.
	LostReply FaultKind = "lost reply"
	// LateWrite answers a write with Status (default 502), yet applies it once
	// For has passed or the fault is lifted.
	LateWrite FaultKind = "late write"
	// PrimaryLimit refuses all the caller's REST calls with Status (403, or 429)
	// and no calls remaining, until For (default one second) has passed.
	PrimaryLimit FaultKind = "primary rate limit"
	// SecondaryLimit is PrimaryLimit with Retry-After, and calls remaining.
	SecondaryLimit FaultKind = "secondary rate limit"
)

// Fault says which calls go wrong, and how.
type Fault struct {
	Kind   FaultKind
	Calls  string  // a pattern as for [Calls.Matching]; default all REST calls, git and downloads
	Times  int     // how often it strikes; default until lifted
	Rate   float64 // the share of matching calls that it strikes; default all
	Status int
	For    time.Duration
}

// Injected is a fault in force.
type Injected struct {
	Fault

	server *Server
	hits   int
	lifted context.Context
	lift   context.CancelFunc
	late   sync.WaitGroup
}

// Inject puts a fault in force. Of several that would strike a call, the first wins.
func (s *Server) Inject(fault Fault) *Injected {
	defer s.edit()()
	switch fault.Kind {
	case Fail, LateWrite:
		fault.Status = cmp.Or(fault.Status, http.StatusBadGateway)
	case PrimaryLimit, SecondaryLimit:
		fault.Status, fault.For = cmp.Or(fault.Status, http.StatusForbidden), cmp.Or(fault.For, time.Second)
	case Hang, CutOff, LostReply:
	default:
		s.fatalf("unknown kind of fault %q", fault.Kind)
	}
	injected := &Injected{Fault: fault, server: s}
	injected.lifted, injected.lift = context.WithCancel(s.closing)
	s.faults = append(s.faults, injected)
	return injected
}

// Lift ends the fault: calls that hang go on, a rate limit ends, and late
// writes have been applied when it returns.
func (f *Injected) Lift() {
	end := f.server.edit()
	f.lift()
	for _, i := range f.server.installations {
		if i.budget.penalty == f.Fault {
			i.budget.penaltyUntil = time.Time{}
		}
	}
	end()
	f.late.Wait()
}

// Hits returns how many calls the fault has struck.
func (f *Injected) Hits() int {
	defer f.server.look()()
	return f.hits
}

// WaitHit waits until the fault has struck a call.
func (f *Injected) WaitHit() {
	f.server.helper()
	f.server.Wait("a call for the fault "+string(f.Kind)+" "+f.Calls, func() bool { return f.Hits() > 0 })
}

// drawFault picks the fault that strikes a call, or nil.
func (s *Server) drawFault(call Call, caller *token) *Injected {
	for _, f := range s.faults {
		if !f.canStrike(call, caller) || f.Rate > 0 && s.random.Float64() >= f.Rate {
			continue
		}
		f.hits++
		switch f.Kind {
		case PrimaryLimit, SecondaryLimit:
			b := &caller.installation.budget
			b.penalty, b.penaltyUntil = f.Fault, wholeSecondAfter(f.For)
		case LateWrite:
			f.late.Add(1) // under the lock, so that Lift cannot miss it
		}
		return f
	}
	return nil
}

func (f *Injected) canStrike(call Call, caller *token) bool {
	if f.lifted.Err() != nil || f.Times > 0 && f.hits >= f.Times || !call.matches(f.Calls) {
		return false
	}
	switch f.Kind {
	case LostReply, LateWrite:
		return call.isWrite()
	case PrimaryLimit, SecondaryLimit:
		return call.Kind == REST && caller.live()
	}
	return true
}

// strike returns what the client gets; the zero reply ends the connection.
func (f *Injected) strike(q *request, answer func() reply) reply {
	if f == nil {
		return answer()
	}
	switch f.Kind {
	case Fail:
		return f.failure()
	case Hang:
		if !f.pause(q.Context()) {
			return reply{}
		}
	case LostReply:
		answer()
		return f.failure()
	case LateWrite:
		f.server.background.Go(func() {
			defer f.late.Done()
			f.pause(context.Background())
			answer()
		})
		return f.failure()
	}
	return answer()
}

func (f *Injected) failure() reply {
	if f.Status == 0 {
		return reply{}
	}
	return errorReply(f.Status, http.StatusText(f.Status))
}

// pause waits out the fault, and reports whether the client did too.
func (f *Injected) pause(client context.Context) bool {
	var elapsed <-chan time.Time
	if f.For > 0 {
		elapsed = time.After(f.For)
	}
	select {
	case <-client.Done():
		return false
	case <-elapsed:
	case <-f.lifted.Done():
	}
	return true
}
