package githubtest

// DeliveryFaults are the shares of deliveries, from 0 to 1, that go wrong in each way.
type DeliveryFaults struct {
	Lose   float64 // never sent and never listed: only a sweep finds what they told
	Drop   float64 // never sent, but listed as failed, so they can be asked for again
	Double float64 // sent twice
	Delay  float64 // sent after a later one, or at Release
}

// Disrupt makes deliveries go wrong from now on. The zero value ends that.
func (s *Server) Disrupt(faults DeliveryFaults) {
	defer s.edit()()
	s.hook.faults = faults
}

// Hold keeps deliveries back until Release or Shuffle.
func (s *Server) Hold() {
	defer s.edit()()
	s.hook.holding = true
}

// Release ends Hold and sends the deliveries that were held or delayed.
func (s *Server) Release() {
	defer s.step()()
	s.hook.release()
}

// Shuffle is Release in a random order.
func (s *Server) Shuffle() {
	defer s.step()()
	s.hook.release()
	due := s.hook.outbox
	s.random.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
}

func (h *hook) release() {
	h.outbox = append(append(h.outbox, h.delayed...), h.held...)
	h.holding, h.held, h.delayed = false, nil, nil
}

// dispatch decides the fate of a message.
func (s *Server) dispatch(m *message) {
	h := &s.hook
	strikes := func(share float64) bool { return share > 0 && s.random.Float64() < share }
	if len(h.urls) == 0 || strikes(h.faults.Lose) {
		return
	}
	if strikes(h.faults.Drop) {
		s.logAttempt(m, 0)
		return
	}
	copies := []*message{m}
	if strikes(h.faults.Double) {
		copies = append(copies, m)
	}
	switch {
	case h.holding:
		h.held = append(h.held, copies...)
	case strikes(h.faults.Delay):
		h.delayed = append(h.delayed, copies...)
	default:
		h.outbox = append(append(h.outbox, copies...), reversed(h.delayed)...)
		h.delayed = nil
	}
}
