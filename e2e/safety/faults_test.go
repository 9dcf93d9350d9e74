//go:build linux

package safety

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sys/unix"

	"opencodex/e2e/rig"
	"opencodex/internal/caller"
	"opencodex/internal/fake"
)

const wholeAnswer = "This answer comes in several pieces, and only all of them together are the answer."

// obey plays the fault that the prompt begins with.
func obey(r *fake.Request) fake.Reply {
	fault, when, _ := strings.Cut(r.Items[len(r.Items)-1].Text, " ")
	switch fault {
	case "fine":
		return fake.Reply{Text: wholeAnswer}
	case "flood":
		return fake.Reply{Text: strings.Repeat("more than any socket buffers ", 300_000)}
	}
	return fake.Reply{Text: wholeAnswer, Fault: fake.Fault(fault), Late: when == "late"}
}

// route is a model and the fake behind it.
type route struct {
	model string
	*fake.Server
}

// everyRoute starts the service with the native route and a provider for each adapter.
func everyRoute(t *testing.T, stallSeconds int) (world, []route) {
	w := newWorldWith(t, fake.Config{Script: obey})
	routes := []route{{nativeModel, w.Native}}
	for _, protocol := range []fake.Protocol{fake.Chat, fake.Anthropic, fake.Gemini, fake.Responses, fake.Azure} {
		p := w.AddProvider("via-"+string(protocol), fake.Config{Protocol: protocol, Script: obey})
		routes = append(routes, route{p.Slug(), p.Server})
	}
	w.Set("stallTimeoutSec", stallSeconds)
	w.Start()
	w.limit(unix.RLIMIT_DATA, 3*memoryCap) // two dozen endless lines arrive at once
	return w, routes
}

func (r route) idle() bool {
	now, _ := r.InFlight()
	return now == 0
}

func recovers(t *testing.T, c *caller.Caller, model, after string) {
	t.Helper()
	if next := c.Ask(model, "fine"); !next.Completed() || next.Text != wholeAnswer {
		t.Errorf("%s over %s, after %s: %v", model, frontName(c.Socket), after, next)
	}
}

func TestAProvidersFaultEndsTheAnswerOnceAndNeverInSuccess(t *testing.T) {
	w, routes := everyRoute(t, 5)
	for _, faults := range [][]fake.Fault{{fake.Cut, fake.EarlyEnd, fake.Stall, fake.Garbage, fake.Overloaded}, {fake.EndlessLine}} {
		var callers sync.WaitGroup
		for _, r := range routes {
			for _, socket := range []bool{false, true} {
				for _, fault := range faults {
					for _, prompt := range []string{string(fault) + " early", string(fault) + " late"} {
						c := w.caller(socket)
						callers.Go(func() {
							got := c.Ask(r.model, prompt)
							if !got.Failed() || !strings.HasPrefix(wholeAnswer, got.Text) {
								t.Errorf("%s over %s, %s: %v", r.model, frontName(socket), prompt, got)
							}
							recovers(t, c, r.model, prompt)
						})
					}
				}
			}
		}
		callers.Wait()
	}
	for _, r := range routes {
		rig.Eventually(t, r.model+" is released", r.idle)
	}
}

// The stall timeout is longer than the test's patience, so only the leaving can release the provider.
func TestACallerThatLeavesReleasesTheProvider(t *testing.T) {
	w, routes := everyRoute(t, 3600)
	var slowest time.Duration
	for _, r := range routes {
		for _, way := range []struct {
			socket bool
			frame  string
			ending string
		}{{}, {socket: true}, {true, `{"type":"response.cancel"}`, "response.incomplete"}, {true, "no JSON", "error"}} {
			c := w.caller(way.socket)
			if got := c.Begin(r.model, "stall late"); got.Text == "" {
				t.Fatalf("%s: %v", r.model, got)
			}
			left := time.Now()
			if way.frame == "" {
				c.Close()
			} else if err, got := c.Write(way.frame), c.Rest(); err != nil || !got.Failed() || got.Endings[0] != way.ending {
				t.Errorf("%s, after %s: %v", r.model, way.frame, got)
			}
			rig.Eventually(t, fmt.Sprintf("%s is released by %+v", r.model, way), r.idle)
			slowest = max(slowest, time.Since(left))
			recovers(t, c, r.model, "leaving")
		}
	}
	t.Logf("the slowest release took %v", slowest)
}

func TestACallerThatStopsReadingIsDropped(t *testing.T) {
	w, routes := everyRoute(t, 3)
	for _, r := range routes {
		var deaf []*caller.Caller
		for _, socket := range []bool{false, true} {
			deaf = append(deaf, w.caller(socket))
			if got := deaf[len(deaf)-1].Begin(r.model, "flood"); got.Text == "" {
				t.Fatalf("%s: %v", r.model, got)
			}
			recovers(t, w.caller(socket), r.model, "another caller stopped reading")
		}
		defer func() {
			for _, c := range deaf {
				if got := c.Rest(); got.Completed() {
					t.Errorf("%s over %s was kept for a caller that did not read", r.model, frontName(c.Socket))
				}
			}
		}()
	}
	rig.Eventually(t, "each request has ended", func() bool {
		return strings.Count(w.TryAPI("GET", "/api/logs", "").Body, `"status":`) == 4*len(routes)
	})
	for _, r := range routes {
		rig.Eventually(t, r.model+" is released", r.idle)
	}
}

func TestHalfOfANativeBodyIsNoAnswer(t *testing.T) {
	w := newWorld(t)
	w.replaceNative(func(out http.ResponseWriter, in *http.Request) {
		_, _ = io.Copy(io.Discard, in.Body)
		_, _ = io.WriteString(out, `{"id":"resp_1","status":"completed","output":[{"type":"mess`)
	})
	w.Start()
	if got := w.Respond(`{"model":"` + nativeModel + `","input":"hello"}`); got.Status != http.StatusBadGateway {
		t.Errorf("got %v", got.Response)
	}
}

func TestCodexKeepsNoHalfAnswer(t *testing.T) {
	w := newWorld(t)
	cut := fake.Reply{Text: "Delete everything but the backups.", Fault: fake.EarlyEnd, Late: true}
	w.p.SetScript(fake.Sequence(cut, fake.Reply{Text: wholeAnswer}))
	w.Start()
	turn := w.Exec("-m", w.p.Slug(), "hello")
	if requests := w.p.Requests(); turn.Answer != wholeAnswer || len(requests) != 2 || requests[1].Has("Delete ev") {
		t.Errorf("after %d requests: %v", len(requests), turn)
	}
}

func TestANativeAnswerWithNoEndIsCut(t *testing.T) {
	w := newWorld(t)
	item := []byte(`{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"` + strings.Repeat("a", 1<<20) + `"}}`)
	w.replaceNative(func(out http.ResponseWriter, in *http.Request) {
		if !websocket.IsWebSocketUpgrade(in) {
			out.WriteHeader(http.StatusInternalServerError)
			_, _ = io.Copy(out, spaces{})
			return
		}
		conn, err := new(websocket.Upgrader).Upgrade(out, in, nil)
		if err != nil {
			return
		}
		defer conn.Close()
		for _, _, err = conn.ReadMessage(); err == nil; {
			err = conn.WriteMessage(websocket.TextMessage, item)
		}
	})
	w.Start()
	w.limit(unix.RLIMIT_DATA, memoryCap)
	if got := w.Ask(nativeModel, "hello"); got.Status != http.StatusInternalServerError || len(got.Body) > 1<<20 {
		t.Errorf("an error with no end: status %d, %d bytes", got.Status, len(got.Body))
	}
	has(t, w.caller(true).Ask(nativeModel, "hello").Last, "response.failed", "limit of 256 MiB")
}

// OpenAI takes the turn's handshake, or its frame, and goes no further.
func TestATurnCanBeCancelledBeforeOpenAIHasIt(t *testing.T) {
	for _, upgrades := range []bool{false, true} {
		w := newWorld(t)
		reached := make(chan struct{}, 1)
		w.replaceNative(func(out http.ResponseWriter, in *http.Request) {
			if !websocket.IsWebSocketUpgrade(in) {
				return
			}
			if upgrades {
				if conn, err := new(websocket.Upgrader).Upgrade(out, in, nil); err == nil {
					defer conn.Close()
					_, _, _ = conn.NextReader() // the frame has begun
				}
			}
			reached <- struct{}{}
			<-t.Context().Done()
		})
		w.Start()
		c := w.caller(true)
		check(t, c.Write(`{"type":"response.create","model":"`+nativeModel+`","input":"`+strings.Repeat("a", 32<<20)+`"}`))
		<-reached
		check(t, c.Write(`{"type":"response.cancel"}`))
		has(t, c.Rest().Last, "response.incomplete", "cancelled")
	}
}
