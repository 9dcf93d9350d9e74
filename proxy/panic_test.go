package proxy

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"opencodex/internal/caller"
	"opencodex/internal/fake"
)

// landmine is a transport whose answers panic where they would end, while it is armed.
type landmine struct {
	http.RoundTripper
	armed atomic.Bool
}

func (l *landmine) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := l.RoundTripper.RoundTrip(r)
	if err == nil && l.armed.Swap(false) {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(resp.Body, iotest.OneByteReader(nil)), resp.Body}
	}
	return resp, err
}

func TestAPanicCostsOneRequest(t *testing.T) {
	const text = "an answer of several pieces"
	mine := new(landmine)
	b := newBench(t, fake.Config{Protocol: fake.Chat}, func(s *Snapshot) {
		mine.RoundTripper = s.Upstream.HTTP.Transport
		s.Upstream.HTTP.Transport = mine
		s.Providers[0].Config.MaxConcurrency = 1 // a slot that was lost would block the next request
	})
	for _, socket := range []bool{false, true} {
		for _, late := range []bool{false, true} {
			b.upstream.SetScript(fake.Sequence(fake.Reply{Text: text, Fault: fake.EarlyEnd, Late: late}, fake.Reply{Text: text}))
			c := &caller.Caller{URL: strings.TrimSuffix(b.url, "/v1/responses"), Socket: socket}
			mine.armed.Store(true)
			if got := c.Ask("p/"+b.upstream.Model(), "hello"); !got.Failed() || (<-b.records).ErrorCode != "internal_error" {
				t.Errorf("socket %v, late %v: %v", socket, late, got)
			}
			if got := c.Ask("p/"+b.upstream.Model(), "hello"); !got.Completed() || got.Text != text || (<-b.records).Status != http.StatusOK {
				t.Errorf("socket %v, late %v, the next request: %v", socket, late, got)
			}
			c.Close()
		}
	}
}
