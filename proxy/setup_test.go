package proxy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"opencodex/internal/fake"
	"opencodex/proxy/catalog"
	"opencodex/proxy/provider"
	"opencodex/proxy/record"
	"opencodex/proxy/route"
	"opencodex/proxy/upstream"
)

// recordLog is a sink that a test reads.
type recordLog chan *record.Record

func (l recordLog) End(r *record.Record) { l <- r }

// bench is a proxy with short pauses in front of one provider, "p".
type bench struct {
	*testing.T
	url      string
	upstream *fake.Server
	records  recordLog
	proxy    *Proxy
}

func newBench(t *testing.T, config fake.Config, adjust func(*Snapshot)) bench {
	b := bench{T: t, upstream: fake.Start(t, config), records: make(recordLog, 1000)}
	network, err := upstream.NewNetwork("", "")
	if err != nil {
		t.Fatal(err)
	}
	key := func() (string, error) { return b.upstream.Key, nil }
	p := provider.New("p", provider.Config{Adapter: provider.Protocol(config.Protocol), BaseURL: b.upstream.URL}, nil, key)
	snapshot := &Snapshot{
		Settings: route.Settings{
			Catalog:         catalog.Build(catalog.Input{}),
			Providers:       []*provider.Provider{p},
			DefaultProvider: "p",
			NativeDisabled:  true,
		},
		Upstream:   upstream.Client{Network: network, HeaderTimeout: time.Minute, StallTimeout: time.Minute},
		WebSockets: true,
	}
	if adjust != nil {
		adjust(snapshot)
	}
	proxy := New(func() *Snapshot { return snapshot }, b.records)
	proxy.firstBackoff = time.Millisecond
	if config.Script != nil {
		proxy.front.KeepAlive = 5 * time.Millisecond
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	b.proxy = proxy
	b.url = server.URL + "/v1/responses"
	return b
}

func (b bench) request(front, input string) string {
	return fmt.Sprintf(`{%s"model":"p/%s","stream":true,"input":[%s]}`, front, b.upstream.Model(), input)
}

func (b bench) open(body []byte, encoding string) io.ReadCloser {
	req, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, b.url, bytes.NewReader(body))
	req.Header.Set("Content-Encoding", encoding)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		b.Fatal(err)
	}
	return resp.Body
}

func (b bench) post(body []byte, encoding string) string {
	stream := b.open(body, encoding)
	defer stream.Close()
	answer, _ := io.ReadAll(stream)
	return string(answer)
}
