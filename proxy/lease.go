package proxy

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"opencodex/proxy/rawjson"
)

// spares are the buffers of the last request. A thread sends much the same size
// again and again, so they save most of the collector's work. The zero value is ready.
type spares struct {
	mu      sync.Mutex // guards buffers
	buffers [][]byte
}

// take returns an empty buffer with room for n bytes.
func (s *spares) take(n int) []byte {
	s.mu.Lock()
	var buffer []byte
	if i := slices.IndexFunc(s.buffers, func(b []byte) bool { return cap(b) >= n && cap(b) <= 3*n }); i >= 0 {
		buffer = s.buffers[i][:0]
		s.buffers = slices.Delete(s.buffers, i, i+1)
	}
	s.mu.Unlock()
	if buffer == nil {
		return make([]byte, 0, n+n/8) // the next turn is a little longer
	}
	return buffer
}

// keep makes the buffers the spares, in place of any others.
func (s *spares) keep(buffers [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffers = buffers
}

// lease is the memory that one request points into. The zero value holds none.
type lease struct {
	spares  *spares
	buffers [][]byte
	// uploads counts the readers that a transport has not closed yet.
	uploads atomic.Int32
}

// end gives the buffers to later requests, so nothing may point into them any
// more. If an upload is still reading, they are left to the collector.
func (l *lease) end() {
	if l.buffers != nil && l.uploads.Load() == 0 {
		l.spares.keep(l.buffers)
	}
	l.buffers = nil
}

// upload returns a reader of a document that points into the lease.
func (l *lease) upload(body *rawjson.Builder) io.ReadCloser {
	l.uploads.Add(1)
	return &upload{lease: l, reader: body.Reader()}
}

type upload struct {
	lease *lease

	mu     sync.Mutex // a transport may close a body while it reads it
	reader io.Reader
}

func (u *upload) Read(p []byte) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.reader == nil {
		return 0, io.ErrClosedPipe
	}
	return u.reader.Read(p)
}

func (u *upload) Close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.reader != nil {
		u.reader = nil
		u.lease.uploads.Add(-1)
	}
	return nil
}
