package stream

import "io"

// chunksAhead is enough for both cores to keep busy. With one chunk, they would mostly wake each other.
const chunksAhead = 32

// A readAhead has the next chunks unzipped, hashed and decoded while the last is parsed.
type readAhead struct {
	chunks      chan []byte
	stop, ended chan struct{}
	err         error  // the source's, which may be read once chunks is closed
	rest        []byte // of the chunk that is being read
}

func newReadAhead(source io.Reader) *readAhead {
	r := &readAhead{chunks: make(chan []byte, chunksAhead), stop: make(chan struct{}), ended: make(chan struct{})}
	go r.fill(source)
	return r
}

func (r *readAhead) fill(source io.Reader) {
	defer close(r.ended)
	defer close(r.chunks)
	var ring [chunksAhead + 2][]byte // one more is being filled, and one is being read
	for i := 0; r.err == nil; i = (i + 1) % len(ring) {
		if ring[i] == nil {
			ring[i] = make([]byte, chunk)
		}
		filled := 0
		for n := 0; filled < chunk && r.err == nil; filled += n {
			n, r.err = source.Read(ring[i][filled:])
		}
		select {
		case r.chunks <- ring[i][:filled]:
		case <-r.stop:
			r.err = io.ErrClosedPipe
		}
	}
}

func (r *readAhead) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		next, open := <-r.chunks
		if r.rest = next; !open {
			return 0, r.err
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// close returns once the source is no longer read.
func (r *readAhead) close() {
	close(r.stop)
	<-r.ended
}
