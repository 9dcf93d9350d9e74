package front

import (
	"io"
	"strings"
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

func TestAnOpenUploadKeepsItsDocumentsMemory(t *testing.T) {
	write := func(word string) *rawjson.Builder {
		document := new(rawjson.Builder)
		for range 100_000 {
			document.Raw(word)
		}
		return document
	}
	body := &Body{spares: new(spares), share: share{budget: new(budget)}}
	reader, _ := body.Upload(write("mine"))()
	body.release()
	write("your")
	if read, _ := io.ReadAll(reader); string(read) != strings.Repeat("mine", 100_000) {
		t.Error("the upload has another request's text")
	}
}

func TestSparesStaySmallButForTheLastRequests(t *testing.T) {
	pool := new(spares)
	for range 64 {
		pool.keep([][]byte{make([]byte, 400<<10)})
	}
	if len(pool.buffers) != 5 {
		t.Errorf("a fan-out left %d buffers", len(pool.buffers))
	}
	pool.keep([][]byte{make([]byte, 1<<20), make([]byte, 5<<20)})
	if pool.bytes() != 6<<20 {
		t.Errorf("a long request left %d bytes", pool.bytes())
	}
}
