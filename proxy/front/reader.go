package front

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"opencodex/proxy/responses"
)

// bodyReader reads request bodies, within one budget for all of them.
type bodyReader struct {
	budget   budget
	spares   spares
	decoders sync.Pool // of *zstd.Decoder
	// cores has room for one less than the machine's. When a fan-out arrives at
	// once, that lets the first answers flow while the last bodies are read.
	cores chan struct{}
	// intake has room for the large bodies that are being read or parsed.
	intake chan struct{}
	// joining lets one body at a time exist twice, in pieces and whole.
	joining sync.Mutex
}

func newBodyReader() *bodyReader {
	cores := max(1, runtime.GOMAXPROCS(0)-1)
	return &bodyReader{cores: make(chan struct{}, cores), intake: make(chan struct{}, cores+1)}
}

// newBody returns a body that holds nothing yet. Its release must follow.
func (r *bodyReader) newBody() *Body {
	return &Body{share: share{budget: &r.budget}, spares: &r.spares}
}

// readHTTP fills body from an HTTP request.
func (r *bodyReader) readHTTP(request *http.Request, body *Body) (err error) {
	defer r.awaitIntake(request.ContentLength)()
	body.Sent, err = r.readSent(request, &body.share)
	if err != nil {
		return unreadable(err)
	}
	body.buffers = [][]byte{body.Sent}

	r.cores <- struct{}{}
	defer func() { <-r.cores }()
	plain := body.Sent
	if encoding := strings.ToLower(request.Header.Get("Content-Encoding")); encoding != "" && encoding != "identity" {
		plain, err = r.decompress(encoding, body.Sent, &body.share)
		if err != nil {
			return unreadable(err)
		}
		body.buffers = append(body.buffers, plain)
	}
	body.Frame, err = responses.Parse(plain)
	body.Request = body.Frame
	return err
}

// awaitIntake leaves a large body with its sender until a core is nearly free for it, so that a
// fan-out is not all in memory at once. The wait is short, because those ahead may be slow to send.
func (r *bodyReader) awaitIntake(size int64) (leave func()) {
	const largeBody, longestWait = 128 << 10, 200 * time.Millisecond
	if size < largeBody {
		return func() {}
	}
	select {
	case r.intake <- struct{}{}:
		return func() { <-r.intake }
	case <-time.After(longestWait):
		return func() {}
	}
}

func (r *bodyReader) readSent(request *http.Request, share *share) ([]byte, error) {
	if request.ContentLength > MaxBodyBytes {
		return nil, errTooLarge
	}
	if request.ContentLength < 0 {
		return r.readAll(request.Body, 0, share)
	}
	size := int(request.ContentLength)
	if err := share.grow(size); err != nil {
		return nil, err
	}
	sent := r.spares.take(size)[:size]
	_, err := io.ReadFull(request.Body, sent)
	return sent, err
}

func unreadable(err error) error {
	switch {
	case errors.Is(err, errBusy):
		return errBusy
	case errors.Is(err, errTooLarge), errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, zstd.ErrWindowSizeExceeded):
		return errTooLarge
	}
	return fmt.Errorf("the request's body cannot be read: %w", err)
}

// refusalOf returns the status and the code for a body that could not be had.
func refusalOf(err error) (status int, code string) {
	switch {
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge, "request_too_large"
	case errors.Is(err, errBusy):
		return http.StatusServiceUnavailable, "too_much_in_flight"
	}
	return http.StatusBadRequest, "invalid_request"
}

func (r *bodyReader) decompress(encoding string, sent []byte, share *share) ([]byte, error) {
	var stream io.Reader
	var err error
	switch encoding {
	case "zstd":
		decoder, _ := r.decoders.Get().(*zstd.Decoder)
		if decoder == nil {
			decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBodyBytes)) // valid options
		}
		defer r.decoders.Put(decoder)
		stream = decoder
		err = errors.Join(share.grow(zstdWindow(sent)), decoder.Reset(bytes.NewReader(sent)))
	case "gzip", "x-gzip":
		stream, err = gzip.NewReader(bytes.NewReader(sent))
	case "deflate":
		stream, err = zlib.NewReader(bytes.NewReader(sent))
	default:
		err = fmt.Errorf("its Content-Encoding must be zstd, gzip or deflate, not %q", encoding)
	}
	if err != nil {
		return nil, err
	}
	// Codex does not state the size. Text seldom shrinks more than this.
	const usualRatio = 6
	return r.readAll(stream, min(usualRatio*len(sent), collectFrom), share)
}

// zstdWindow returns the memory that the sender makes the decoder set aside.
func zstdWindow(sent []byte) int {
	var header zstd.Header
	_ = header.Decode(sent) // the decoder reports a bad one
	return int(min(header.WindowSize, MaxBodyBytes))
}

// readAll reads a stream of unknown length, in pieces that are each paid for first.
// One that is within the guess takes one piece, and is not copied.
func (r *bodyReader) readAll(stream io.Reader, guess int, share *share) ([]byte, error) {
	const minPiece, maxPiece = 4 << 10, 4 << 20
	var pieces [][]byte
	total := 0
	for size := max(guess, minPiece); ; size = min(total, maxPiece) {
		if err := share.grow(size); err != nil {
			return nil, err
		}
		piece, err := fill(r.spares.take(size), stream)
		pieces = append(pieces, piece)
		total += len(piece)
		switch {
		case total > MaxBodyBytes:
			return nil, errTooLarge
		case err == io.EOF: //nolint:errorlint // a reader's EOF is never wrapped
			return r.join(pieces), nil
		case err != nil:
			return nil, err
		}
	}
}

// fill reads until the buffer is full. Unlike io.ReadFull, it tells the end of a
// stream from one that was cut.
func fill(buffer []byte, stream io.Reader) ([]byte, error) {
	for len(buffer) < cap(buffer) {
		n, err := stream.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		if err != nil {
			return buffer, err
		}
	}
	return buffer, nil
}

func (r *bodyReader) join(pieces [][]byte) []byte {
	if len(pieces) == 1 {
		return pieces[0]
	}
	r.joining.Lock()
	defer r.joining.Unlock()
	whole := bytes.Join(pieces, nil)
	if len(whole) >= collectFrom {
		clear(pieces)
		runtime.GC()
	}
	return whole
}
