package front

import (
	"io"
	"testing"

	"opencodex/proxy/rawjson"
)

// Otherwise one thread's history could be sent to another thread's provider.
func TestBufferIsNotReusedWhileAnUploadCanReadIt(t *testing.T) {
	pool := new(spares)
	for _, closed := range []bool{false, true} {
		buffer := pool.take(1024)[:1024]
		body := &Body{spares: pool, buffers: [][]byte{buffer}, share: share{budget: new(budget)}}
		reader, _ := body.Upload(new(rawjson.Builder).Value(buffer))()
		if closed {
			_ = reader.Close()
		}
		body.release()
		reused := &pool.take(1000)[:1][0] == &buffer[0]
		if read, _ := io.ReadAll(reader); reused != closed || len(read) > 0 == closed {
			t.Errorf("closed %v: reused %v, and %d bytes could be read", closed, reused, len(read))
		}
	}
}
