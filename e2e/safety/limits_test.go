//go:build linux

package safety

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/front"
)

const memoryCap = 1536 << 20

// capped starts the service under caps on memory and on processor time, which
// unlike the clock does not depend on how busy the machine is.
func capped(t *testing.T) world {
	const seconds = 10
	w := newWorld(t)
	w.Start()
	w.limit(unix.RLIMIT_DATA, memoryCap)
	check(t, unix.Prlimit(w.Process().Pid, unix.RLIMIT_CPU, &unix.Rlimit{Cur: seconds, Max: seconds}, nil))
	return w
}

// survived checks that the next request works.
func (w world) survived() {
	w.t.Helper()
	if got := w.Ask(w.p.Slug(), "hello"); !got.Completed() {
		w.t.Fatalf("the next request: %v", got.Response)
	}
	w.t.Logf("peak memory %s", regexp.MustCompile(`VmHWM:\s*(.*)`).FindStringSubmatch(w.proc("status"))[1])
}

func (w world) post(body io.Reader, encoding string) rig.Response {
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.URL+"/v1/responses", body)
	check(w.t, err)
	request.Header = w.Credentials()
	request.Header.Set("Content-Encoding", encoding)
	return w.Send(request)
}

// dial sends text on a new connection.
func (w world) dial(text string) net.Conn {
	w.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(w.URL, "http://"))
	check(w.t, err)
	w.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(conn, text) // the refusal may come first
	return conn
}

func rest(conn net.Conn) string {
	answer, _ := io.ReadAll(conn) // a reset may follow the answer
	return string(answer)
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func list(n int, element string) string {
	return "[" + strings.Repeat(element+",", n-1) + element + "]"
}

// numbered joins n elements, each with its number in place of the #.
func numbered(n int, element string) string {
	elements := make([]string, n)
	for i := range elements {
		elements[i] = strings.ReplaceAll(element, "#", strconv.Itoa(i))
	}
	return strings.Join(elements, ",")
}

func TestBodiesPastTheLimit(t *testing.T) {
	var gzipped bytes.Buffer
	megabyte := bytes.Repeat([]byte(" "), 1<<20)
	compressor := gzip.NewWriter(&gzipped)
	_, err := compressor.Write(megabyte)
	check(t, err)
	check(t, compressor.Close())
	// Both formats may repeat, so these hold 4 GiB.
	for encoding, body := range map[string]io.Reader{
		"gzip":     bytes.NewReader(bytes.Repeat(gzipped.Bytes(), 4096)),
		"zstd":     bytes.NewReader(bytes.Repeat(zstd.EncodeTo(nil, megabyte), 4096)),
		"identity": io.LimitReader(spaces{}, front.MaxBodyBytes+1),
	} {
		t.Run(encoding, func(t *testing.T) {
			w := capped(t)
			has(t, w.post(body, encoding).String(), "HTTP 413", "limit of 256 MiB")
			w.survived()
		})
	}
	t.Run("as announced", func(t *testing.T) {
		w := capped(t)
		const head = " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n"
		has(t, rest(w.dial("POST /v1/responses"+head)), " 413 ", "limit of 256 MiB")
		has(t, rest(w.dial("PUT /api/v2"+head)), " 413 ", "limit of 2 MiB")
		has(t, rest(w.dial("GET /healthz HTTP/1.1\r\nHost: localhost\r\nX: "+strings.Repeat("a", 2<<20))), " 431 ")
		w.survived()
	})
	t.Run("a frame", func(t *testing.T) {
		w := capped(t)
		address := "ws" + strings.TrimPrefix(w.URL, "http") + "/v1/responses"
		conn, _, err := new(websocket.Dialer).Dial(address, nil) //nolint:bodyclose // it needs no closing
		check(t, err)
		defer conn.Close()
		frame, err := conn.NextWriter(websocket.TextMessage)
		check(t, err)
		_, _ = io.CopyN(frame, spaces{}, 2*front.MaxBodyBytes) // it fails past the limit
		if _, _, err := conn.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseMessageTooBig) {
			t.Errorf("it ended in %v", err)
		}
		w.survived()
	})
}

func TestBodiesUpToTheLimitAreServedHoweverWellTheyShrink(t *testing.T) {
	w := capped(t)
	request := `{"model":"` + w.p.Slug() + `","input":"hello"}`
	for _, size := range []int64{10 << 10, 200 << 10, 5 << 20, front.MaxBodyBytes} {
		// As Codex sends it: one frame that does not state its size.
		var body bytes.Buffer
		compressor, err := zstd.NewWriter(&body)
		check(t, err)
		_, err = io.CopyN(compressor, io.MultiReader(strings.NewReader(request), spaces{}), size)
		check(t, errors.Join(err, compressor.Flush(), compressor.Close()))
		has(t, w.post(&body, "zstd").String(), "HTTP 200", `"status":"completed"`)
	}
	w.survived()
}

func TestMalformedAndOvergrownRequestsAreNotForwarded(t *testing.T) {
	w := capped(t)
	for rest, cause := range map[string]string{
		`"input":[`:           "unexpected EOF",
		`"input":[]} {}`:      "after top-level value",
		`"input":[],}`:        "invalid character",
		"\"input\":\"\xff\"}": "invalid UTF-8",
		`"input":7}`:          "must be a list",
		`"model":"` + strings.Repeat("m", 513) + `"}`:                "1 to 512 bytes",
		`"x":` + strings.Repeat("[", 1<<20):                          "max depth",
		strings.Repeat(`"tools":[{`, 1<<20):                          "max depth",
		strings.Repeat(`"x":1,`, 1000) + `"y":1}`:                    "more than 1000 fields",
		`"input":` + list(200_001, "{}") + "}":                       "more than 200000 input items",
		`"tools":` + list(20_001, "{}") + "}":                        "more than 20000 tools",
		`"input":[{"content":` + list(20_001, `{"text":""}`) + "}]}": "more than 20000 parts",
	} {
		for _, model := range []string{nativeModel, w.p.Slug()} {
			body := `{"type":"response.create","model":"` + model + `",` + rest
			has(t, w.post(strings.NewReader(body), "").String(), "HTTP 400", cause)
			c := w.caller(true)
			check(t, c.Write(body))
			has(t, c.Rest().Last, `"status":400`, cause)
		}
	}
	if n := len(w.p.Requests()) + len(w.Native.Requests()); n != 0 {
		t.Errorf("%d were forwarded", n)
	}
	w.survived()
}

// Each of these would outrun the caps if its cost grew faster than its size, and
// must be served or refused.
func TestLimitsLeaveNoCostlyRequest(t *testing.T) {
	tool := func(schema string) string {
		return `"input":"hello","tools":[{"type":"function","name":"f","parameters":` + schema + `}]`
	}
	var doubling []string
	for i := range 60 {
		const definition = `"d%d":{"type":"object","properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`
		doubling = append(doubling, fmt.Sprintf(definition, i, i+1))
	}
	call := `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`
	result := `{"type":"function_call_output","call_id":"c","output":"o"}`
	for name, fields := range map[string]string{
		"a long history":      `"input":` + list(100_000, `{"role":"user","content":"a"},{"role":"assistant","content":"b"}`),
		"one id on each call": `"input":` + list(50_000, call+","+result),
		"calls in one step":   `"input":[` + strings.Repeat(call+",", 50_000) + list(50_000, result)[1:],
		"a deep schema":       tool(strings.Repeat(`{"type":"object","properties":{"a":`, 4000) + "{}" + strings.Repeat("}}", 4000)),
		"doubling references": tool(`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(doubling, ",") + `}}`),
		"many found tools": `"input":[{"type":"tool_search_output","call_id":"c","tools":` +
			list(20_000, `{"type":"function","name":"`+strings.Repeat("n", 400)+`"}`) + `}]`,
		"many loaded tools": `"input":` + list(100_000, `{"type":"additional_tools","tools":[{"type":"function","name":"f"}]}`),
		"a wide schema": tool(`{"type":"object","properties":{` + numbered(100_000, `"p#":{"type":"string"}`) + `},"required":[` +
			numbered(100_000, `"p#"`) + `]}`),
		"names that clash": `"input":"hello","tools":[` + numbered(20_000, `{"type":"function","name":"`+strings.Repeat("é", 80)+`#"}`) + `]`,
		"many empty parts": `"input":` + list(250, `{"role":"user","content":`+list(20_000, `{"text":""}`)+`}`),
		"a long task": `"input":[{"type":"agent_message","content":[{"type":"encrypted_content","encrypted_content":"` +
			strings.Repeat("[CXC-a] b ", 1<<20) + `"}]}]`,
	} {
		t.Run(name, func(t *testing.T) {
			w := capped(t)
			upstream := serve(t, func(out http.ResponseWriter, in *http.Request) {
				_, _ = io.Copy(io.Discard, in.Body)
				http.Error(out, "that will do", http.StatusUnauthorized)
			})
			for _, protocol := range []fake.Protocol{fake.Chat, fake.Anthropic, fake.Gemini, fake.Responses} {
				add := fmt.Sprintf(`{"name":"via-%s","provider":{"adapter":%[1]q,"baseUrl":%q,"liveModels":false}}`, protocol, upstream)
				w.API("POST", "/api/providers", add, nil)
				if got := w.Respond(`{"model":"via-` + string(protocol) + `/m","stream":true,` + fields + "}"); len(got.Endings()) != 1 &&
					got.Status != http.StatusBadRequest {
					t.Fatalf("%s: %v", protocol, got.Response)
				}
			}
			w.survived()
		})
	}
}

func TestSilentConnectionsAreCountedAndDropped(t *testing.T) {
	const maxConnections = 2048
	w := capped(t)
	silent := make([]net.Conn, maxConnections)
	for i := range silent {
		silent[i] = w.dial("GET /healthz HTTP/1.1\r\n")
	}
	has(t, rest(w.dial("")), " 503 ", "limit of 2048 connections")
	for _, conn := range silent {
		if _, err := io.ReadAll(conn); err != nil {
			t.Fatalf("a connection that never finished its header: %v", err)
		}
	}
	w.survived()
}
