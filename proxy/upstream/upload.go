package upstream

import (
	"context"
	"io"
	"net"
	"sync"
)

const uploadBufferBytes = 128 << 10

var uploadBuffers = sync.Pool{New: func() any { return new([uploadBufferBytes]byte) }}

// uploadConn sends a body in large writes, from a shared buffer. Without TLS, as for a local
// model, net/http would make a new buffer for each request, and a system call for each 32 KB.
type uploadConn struct{ net.Conn }

func (c uploadConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := uploadBuffers.Get().(*[uploadBufferBytes]byte)
	defer uploadBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:]) // the wrapper hides the connection's own ReadFrom
}

func dialForUploads(dialer *net.Dialer) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return uploadConn{conn}, nil
	}
}
