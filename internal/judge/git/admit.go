package git

import "context"

const (
	// heavyBytes is how much one use of a mirror may read before it counts as heavy.
	// Comparing what it has read can take tens of times as much memory.
	heavyBytes = 8 << 20

	maxHeavy = 2

	// bytesPerChange is what a changed path counts for: its entry, its findings and its share of a run artifact.
	bytesPerChange = 1 << 10
)

// StayLight makes what would turn this use into a heavy one fail with [ErrTooLarge].
func (m *Mirror) StayLight() {
	m.admitting.Lock()
	defer m.admitting.Unlock()
	m.light = true
}

func (r *Repo) account(ctx context.Context, bytes int64) error {
	if r.admit == nil {
		return nil
	}
	return r.admit(ctx, bytes)
}

// Admit accounts for bytes that the mirror's user is about to hold, as Read does
// itself. Heavy uses take turns until they are closed, and light ones never wait.
func (m *Mirror) Admit(ctx context.Context, bytes int64) error {
	m.admitting.Lock()
	defer m.admitting.Unlock()
	if m.admitted += bytes; m.heavy || m.admitted <= heavyBytes {
		return nil
	}
	if m.light {
		return tooManyBytes("the change", heavyBytes)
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
