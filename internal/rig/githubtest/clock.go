package githubtest

import "time"

// clock is the story's clock: the real one, shifted, cut to whole seconds and
// pushed on by each step.
type clock struct {
	offset time.Duration
	floor  time.Time // the latest time given out
}

func (c *clock) now() time.Time {
	if shifted := time.Now().Add(c.offset).UTC().Truncate(time.Second); shifted.After(c.floor) {
		c.floor = shifted
	}
	return c.floor
}

func (c *clock) tick() {
	c.floor = c.floor.Add(time.Second)
	c.now()
}

// Now reads the story's clock. A server in the same process can use it as its own.
func (s *Server) Now() time.Time {
	defer s.look()()
	return s.clock.now()
}

// Advance moves the story's clock forward.
func (s *Server) Advance(by time.Duration) {
	defer s.edit()()
	s.clock.floor = s.clock.now().Add(by).Truncate(time.Second)
	s.clock.offset += by
}
