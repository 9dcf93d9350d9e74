//go:build unix

// Package soak keeps the service under load for long, to show that it leaks nothing. `make soak` runs it.
package soak

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"opencodex/app/codex"
	"opencodex/app/daemon"
	"opencodex/app/state"
	"opencodex/e2e/rig"
	"opencodex/internal/caller"
	"opencodex/internal/fake"
	"opencodex/internal/home"
)

var (
	requests  = flag.Int("requests", 2000, "how many requests TestSoak makes")
	playFakes = flag.Bool("fakes", false, "makes TestSoak the process that serves its fakes")
)

const soakCallers = 256

func soakProtocols() []fake.Protocol {
	return []fake.Protocol{fake.Native, fake.Chat, fake.Anthropic, fake.Gemini, fake.Responses, fake.Azure}
}

// TestSoak runs the service in this process, to count what it holds. The fakes,
// which keep every request, run in another.
func TestSoak(t *testing.T) {
	if *playFakes {
		serveFakes(t)
		return
	}
	w := rig.New(t, rig.Options{})
	models, stopFakes := startFakes(t, w)
	startService(t, w)
	before := measure(t)
	began := time.Now()

	var next, faults atomic.Int64
	var callers sync.WaitGroup
	for n := range soakCallers {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(n)))
			c := &caller.Caller{URL: w.URL, Header: w.Credentials(), Socket: n%2 == 0}
			defer c.Close()
			c.Header.Set("Session-Id", fmt.Sprint("thread-", n))
			if n%4 == 1 {
				c.Header.Set("Content-Encoding", "zstd")
			}
			for id := next.Add(1); id <= int64(*requests) && !t.Failed(); id = next.Add(1) {
				if !exchange(t, c, models[random.IntN(len(models))], id, random) {
					faults.Add(1)
				}
				if id%200 == 0 {
					useTheWindow(t, w, id/200)
				}
			}
		})
	}
	callers.Wait()
	took := time.Since(began)

	var stacks strings.Builder
	var after holdings
	defer func() {
		t.Logf("%d requests, %d with a fault, in %v\nbefore: %+v\nafter:  %+v", *requests, faults.Load(), took, before, after)
		if t.Failed() {
			t.Log(stacks.String())
		}
	}()
	rig.Eventually(t, "no goroutine is left in the proxy", func() bool {
		stacks.Reset()
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // a Builder never fails
		return !strings.Contains(stacks.String(), "opencodex/proxy")
	})
	stopFakes() // which closes the connections that are kept for the next request
	rig.Eventually(t, "the service holds no more than it began with", func() bool {
		// The first request opens the database, and the runtime keeps its goroutines' records for reuse.
		const goroutines, descriptors, heapKiB = 2, 4, 3 << 10
		after = measure(t)
		return after.Goroutines <= before.Goroutines+goroutines && after.Descriptors <= before.Descriptors+descriptors &&
			after.HeapKiB <= before.HeapKiB+heapKiB
	})
}

// exchange makes one request, and reports whether it was one with no fault.
func exchange(t *testing.T, c *caller.Caller, model string, id int64, random *rand.Rand) bool {
	fault := fake.Fault("none")
	when := []string{"early", "late", "late", "late"}[random.IntN(4)]
	switch n := random.IntN(2000); {
	case n == 0:
		fault = fake.EndlessLine
		when = "late"
	case n < 300:
		fault = []fake.Fault{fake.Cut, fake.EarlyEnd, fake.Garbage, fake.Overloaded, fake.Stall}[n%5]
	}
	ask := c.Ask
	text := strings.Repeat(fmt.Sprintf("<%d>", id), 1+random.IntN(40))
	if fault == fake.Stall {
		ask = c.Begin
		when = "late"
		defer c.Close()
	}
	got := ask(model, fmt.Sprintf("%s %s %s", fault, when, text))
	sound := got.Failed()
	switch fault {
	case "none":
		sound = got.Completed() && got.Text == text
	case fake.Stall:
		sound = got.Text != "" && got.Endings == nil
	}
	if !sound || !strings.HasPrefix(text, got.Text) {
		t.Errorf("request %d to %s (socket: %v) with the fault %s, %s: %v", id, model, c.Socket, fault, when, got)
	}
	return fault == "none"
}

// useTheWindow changes a setting and reads the activity, while requests run.
func useTheWindow(t *testing.T, w *rig.World, n int64) {
	for _, r := range []*http.Request{
		w.Request(http.MethodPut, "/api/v2", fmt.Sprintf(`{"multiAgentMode":"v%d"}`, 1+n%2)),
		w.Request(http.MethodGet, "/api/agents", ""), w.Request(http.MethodGet, "/api/logs", ""),
	} {
		if reply := w.Send(r); reply.Status != http.StatusOK {
			t.Errorf("%s: %v", r.URL, reply)
		}
	}
}

// serveFakes prints where the fakes are, and serves until its input ends.
func serveFakes(t *testing.T) {
	script := func(r *fake.Request) fake.Reply {
		words := strings.Fields(r.Items[len(r.Items)-1].Text)
		return fake.Reply{Fault: fake.Fault(strings.TrimPrefix(words[0], "none")), Late: words[1] == "late", Text: words[2]}
	}
	var servers []*fake.Server
	for _, protocol := range soakProtocols() {
		server := fake.Start(t, fake.Config{Protocol: protocol, Script: script})
		fmt.Println(server.URL, server.Key, server.Model())
		servers = append(servers, server)
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // any end will do
	for _, server := range servers {
		rig.Eventually(t, string(server.Protocol)+" is released", func() bool {
			now, _ := server.InFlight()
			return now == 0
		})
	}
}

func startFakes(t *testing.T, w *rig.World) (models []string, stop func()) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSoak$", "-fakes")
	cmd.Stderr = os.Stderr
	input, _ := cmd.StdinPipe() // Start fails too if these do
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(output)
	for _, protocol := range soakProtocols() {
		var url, key, model string
		if _, err := fmt.Fscanln(lines, &url, &key, &model); err != nil {
			t.Fatal(err)
		}
		if protocol == fake.Native {
			w.Env = append(w.Env, "OPENCODEX_NATIVE_BASE_URL="+url)
		} else {
			w.Set("providers/via-"+string(protocol), map[string]string{"adapter": string(protocol), "baseUrl": url, "apiKey": key})
			model = "via-" + string(protocol) + "/" + model
		}
		models = append(models, model)
	}
	return models, func() {
		_ = input.Close() // Wait tells how it went
		report, _ := io.ReadAll(lines)
		if err := cmd.Wait(); err != nil {
			t.Errorf("the fakes: %v\n%s", err, report)
		}
	}
}

func startService(t *testing.T, w *rig.World) {
	for _, variable := range w.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	ctx, stop := context.WithCancel(context.Background())
	ready := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		ended <- daemon.Run(ctx, daemon.Options{
			Dir: home.Dir(w.State), Codex: codex.Home(w.CodexHome), Hurry: ctx.Done(),
			OnReady: func(home.Runtime, *state.View) { close(ready) },
		})
	}()
	select {
	case <-ready:
	case err := <-ended:
		stop()
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	w.API(http.MethodPost, "/api/sync", "", nil)
}

type holdings struct{ Goroutines, Descriptors, HeapKiB int }

func measure(t *testing.T) holdings {
	runtime.GC()
	runtime.GC() // pools are emptied by the second collection
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	return holdings{runtime.NumGoroutine(), len(descriptors), int(memory.HeapAlloc >> 10)}
}
