package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"opencodex/proxy/responses"
)

// MaxBodyBytes bounds a request, as sent and once decompressed, and a
// WebSocket's frame.
const MaxBodyBytes = 256 << 20

var errTooLarge = fmt.Errorf("the request is over opencodex's limit of %d MiB; compact the thread or start a new one", MaxBodyBytes>>20)

// bodyReader reads request bodies.
type bodyReader struct {
	decoders sync.Pool // of *zstd.Decoder
	// cores has room for one less than the machine's. When a fan-out arrives at
	// once, that lets the first answers flow while the last bodies are read.
	cores  chan struct{}
	spares spares
}

func newBodyReader() *bodyReader {
	return &bodyReader{cores: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1))}
}

// read returns the body as it was sent, and the request in it. Both point into memory.
func (b *bodyReader) read(r *http.Request, memory *lease) (sent []byte, req *responses.Request, err error) {
	switch {
	case r.ContentLength > MaxBodyBytes:
		return nil, nil, errTooLarge
	case r.ContentLength >= 0:
		sent = b.spares.take(int(r.ContentLength))[:r.ContentLength]
		_, err = io.ReadFull(r.Body, sent)
	default:
		sent, err = readBounded(r.Body)
	}
	if err != nil {
		return nil, nil, unreadable(err)
	}
	b.cores <- struct{}{}
	defer func() { <-b.cores }()
	plain, err := b.decompress(strings.ToLower(r.Header.Get("Content-Encoding")), sent)
	if err != nil {
		return nil, nil, unreadable(err)
	}
	if memory.spares, memory.buffers = &b.spares, [][]byte{sent}; len(plain) > len(sent) {
		memory.buffers = append(memory.buffers, plain)
	}
	req, err = responses.Parse(plain)
	return sent, req, err
}

func unreadable(err error) error {
	if errors.Is(err, errTooLarge) || errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return errTooLarge
	}
	return fmt.Errorf("the request's body cannot be read: %w", err)
}

func (b *bodyReader) decompress(encoding string, sent []byte) ([]byte, error) {
	var stream io.Reader
	var err error
	switch encoding {
	case "", "identity":
		return sent, nil
	case "zstd":
		decoder, _ := b.decoders.Get().(*zstd.Decoder)
		if decoder == nil {
			decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBodyBytes)) // the options are valid
		}
		defer b.decoders.Put(decoder)
		stream, err = decoder, decoder.Reset(bytes.NewReader(sent))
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
	guess := min(usualRatio*len(sent), MaxBodyBytes)
	plain := bytes.NewBuffer(b.spares.take(guess + bytes.MinRead))
	if _, err := plain.ReadFrom(io.LimitReader(stream, int64(guess))); err != nil || plain.Len() < guess {
		return plain.Bytes(), err
	}
	return readBounded(io.MultiReader(plain, stream))
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(r), MaxBodyBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, errTooLarge
	}
	return data, err
}

func (b *bodyReader) release() { b.spares.keep(nil) }
