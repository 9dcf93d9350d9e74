package front

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

// Body is the one owner of a request's memory. Whatever points into the request is
// either a field here or lives no longer than the call that reads one, so that release
// frees it all while the answer is still streaming.
type Body struct {
	// Request has the whole history. Over streaming HTTP it is nil once the answer is committed.
	Request *responses.Request
	// Frame is the request as it came, which on a WebSocket may hold only what is new.
	Frame *responses.Request
	// Input is the history as it is to be sent, with its guidance. The handler of the Call sets it.
	Input responses.Items
	// Sent is an HTTP request's body as it came, still compressed.
	Sent []byte

	share share
	// buffers go to spares at the release, for later requests.
	buffers [][]byte
	spares  *spares
	// documents were made for upstreams, and point into the buffers.
	documents []*rawjson.Builder
	// uploads counts the readers of documents that a transport has not closed yet.
	uploads atomic.Int32
}

// Upload returns the opener of a document that points into the body.
func (b *Body) Upload(document *rawjson.Builder) func() (io.ReadCloser, error) {
	b.dropDocuments() // those of earlier attempts
	b.documents = append(b.documents, document)
	return func() (io.ReadCloser, error) {
		b.uploads.Add(1)
		return &upload{body: b, reader: document.Reader()}, nil
	}
}

// dropDocuments empties them, because an http.Response keeps its request's opener.
func (b *Body) dropDocuments() {
	for _, document := range b.documents {
		if b.uploads.Load() == 0 {
			document.Recycle()
		} else {
			*document = rawjson.Builder{} // its memory is still being read
		}
	}
	b.documents = b.documents[:0]
}

// release gives the buffers to later requests. If an upload is still reading them,
// they are left to the collector.
func (b *Body) release() {
	b.dropDocuments()
	if b.buffers != nil && b.uploads.Load() == 0 && b.share.bytes < collectFrom {
		b.spares.keep(b.buffers)
	}
	b.Request = nil
	b.Frame = nil
	b.Input = nil
	b.Sent = nil
	b.buffers = nil
	b.share.giveBack()
}

type upload struct {
	body *Body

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
		u.body.uploads.Add(-1)
	}
	return nil
}

// spares are the buffers of the last requests. A thread sends much the same size
// again and again, so they save most of the collector's work. The zero value is ready.
type spares struct {
	mu      sync.Mutex // guards buffers
	buffers [][]byte
}

// take returns an empty buffer with room for n bytes.
func (s *spares) take(n int) []byte {
	if buffer := s.remove(n); buffer != nil {
		return buffer[:0]
	}
	return make([]byte, 0, n+min(n/8, 512<<10)) // the next turn is a little longer
}

func (s *spares) remove(n int) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.buffers, func(b []byte) bool { return cap(b) >= n && cap(b) <= 3*n })
	if i < 0 {
		return nil
	}
	buffer := s.buffers[i]
	s.buffers = slices.Delete(s.buffers, i, i+1)
	return buffer
}

// keep adds a request's buffers. Older ones stay only while all are small, as in a fan-out.
func (s *spares) keep(buffers [][]byte) {
	const maxBytes, maxCount = 2 << 20, 16
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffers = append(s.buffers, buffers...)
	for len(s.buffers) > len(buffers) && (s.bytes() > maxBytes || len(s.buffers) > maxCount) {
		s.buffers = slices.Delete(s.buffers, 0, 1)
	}
}

func (s *spares) bytes() (total int) {
	for _, buffer := range s.buffers {
		total += cap(buffer)
	}
	return total
}

func (s *spares) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffers = nil
}
