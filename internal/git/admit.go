package git

import "context"

const (
	// heavyBytes is how much one use of a mirror may read before it counts as heavy.
	// Comparing what it has read can take tens of times as much memory.
	heavyBytes = 8 << 20

	maxHeavy = 2
)

// Admit accounts for bytes that the mirror's user is about to hold, as Read does
// itself. Heavy uses take turns until they are closed, and light ones never wait.
func (m *Mirror) Admit(ctx context.Context, bytes int64) error {
	m.admitting.Lock()
	defer m.admitting.Unlock()
	if m.admitted += bytes; m.heavy || m.admitted <= heavyBytes {
		return nil
	}
	select {
	case m.mirrors.heavy <- struct{}{}:
		m.heavy = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Mirror) leave() {
	m.admitting.Lock()
	defer m.admitting.Unlock()
	if m.heavy {
		<-m.mirrors.heavy
	}
	m.heavy, m.admitted = false, 0
}
