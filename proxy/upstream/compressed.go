package upstream

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
)

// decompress unpacks an answer that a gateway compressed, although nothing asked it to.
func decompress(response *http.Response) {
	body := &compressedBody{ReadCloser: response.Body}
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		body.open = func(packed io.Reader) (io.Reader, error) { return gzip.NewReader(packed) }
	case "deflate":
		body.open = func(packed io.Reader) (io.Reader, error) { return zlib.NewReader(packed) }
	default:
		return
	}
	response.Body = body
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
}

// compressedBody opens at its first read, because opening waits for the first bytes.
type compressedBody struct {
	io.ReadCloser
	open  func(io.Reader) (io.Reader, error)
	plain io.Reader
}

func (b *compressedBody) Read(p []byte) (int, error) {
	if b.plain == nil {
		plain, err := b.open(b.ReadCloser)
		if err != nil {
			return 0, err
		}
		b.plain = plain
	}
	return b.plain.Read(p)
}
