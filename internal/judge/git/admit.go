package git

import "context"

const (
	// heavyBytes is how much one use of a mirror may read before it counts as heavy.
	heavyBytes = 8 << 20

	// memoryPerByte is about how much memory it takes to compare what was read.
	memoryPerByte = 8

	// maxHeavy is one, since a single use at the limits takes up to half of a server's memory.
	maxHeavy = 1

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

// IsHeavy reports whether this use has its turn among the heavy ones.
func (m *Mirror) IsHeavy() bool {
	m.admitting.Lock()
	defer m.admitting.Unlock()
	return m.heavy
}

// AdmitMemory accounts for memory that the mirror's user is about to take for something else, such as reports.
func (m *Mirror) AdmitMemory(ctx context.Context, bytes int64) error {
	return m.admitBytes(ctx, bytes/memoryPerByte)
}

// admitBytes accounts for bytes that are about to be read. Heavy uses take turns until they are closed, and light ones never wait.
func (m *Mirror) admitBytes(ctx context.Context, bytes int64) error {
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
