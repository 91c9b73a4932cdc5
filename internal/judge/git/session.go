package git

import "context"

// catalogue talks to the git cat-file that the last call left running, if it is free.
// To start one costs more than most conversations do.
func (r *Repo) catalogue(ctx context.Context, talk func(*catalogue) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := r.idle.Swap(nil)
	if s == nil {
		if s, err = r.startSession(); err != nil {
			return err
		}
	}
	unwatch := context.AfterFunc(ctx, s.kill)
	err = talk(s.catalogue)
	// Git also calls an object missing that it cannot read, and only its end tells which it was.
	if alive := unwatch(); alive && err == nil && !s.missed && r.idle.CompareAndSwap(nil, s) {
		return nil
	}
	if err = s.end(err); err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// endSession ends the git cat-file that was left running.
func (r *Repo) endSession() {
	if s := r.idle.Swap(nil); s != nil {
		_ = s.end(nil) // it has answered all that it was asked
	}
}

// A session is a catalogue that outlasts one call.
type session struct {
	*catalogue
	kill           func()
	outcome, ended chan error
}

func (w workspace) startSession() (*session, error) {
	ctx, kill := context.WithCancel(context.Background())
	s := &session{kill: kill, outcome: make(chan error), ended: make(chan error)}
	started := make(chan *catalogue)
	go func() {
		defer kill()
		s.ended <- w.catalogue(ctx, func(c *catalogue) error {
			started <- c
			return <-s.outcome
		})
	}()
	select {
	case s.catalogue = <-started:
		return s, nil
	case err := <-s.ended:
		return nil, err
	}
}

// end waits for git to end, and explains the last conversation's outcome by how it did.
func (s *session) end(outcome error) error {
	s.outcome <- outcome
	return <-s.ended
}
