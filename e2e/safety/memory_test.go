//go:build linux

package safety

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"opencodex/e2e/rig"
	"opencodex/internal/caller"
	"opencodex/internal/fake"
	"opencodex/proxy/front"
)

// residentMiB returns the memory that the service holds now.
func (w world) residentMiB() int {
	kibibytes, err := strconv.Atoi(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindStringSubmatch(w.proc("status"))[1])
	check(w.t, err)
	return kibibytes >> 10
}

func TestOversizedBodiesAtOnceShareOneBound(t *testing.T) {
	w := capped(t)
	w.limit(unix.RLIMIT_DATA, 1<<30)
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() {
			// The refusal may close the connection while the body is still being sent.
			got := w.post(io.LimitReader(spaces{}, front.MaxBodyBytes+1), "identity")
			if got.Err == nil && got.Status != http.StatusRequestEntityTooLarge && got.Status != http.StatusServiceUnavailable {
				t.Errorf("an oversized body got %v", got)
			}
		})
	}
	senders.Wait()
	w.survived()
}

func TestClosedWebSocketsGiveTheirMemoryBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.p = w.AddProvider("wide", fake.Config{Protocol: fake.Chat, Models: []fake.Model{{ID: "m", Window: 10_000_000}}})
	w.Start()
	var callers []*caller.Caller
	for range 40 {
		c := w.caller(true)
		if got := c.Ask(w.p.Slug(), strings.Repeat("word ", 600_000)); !got.Completed() {
			t.Fatal(got)
		}
		callers = append(callers, c)
	}
	t.Logf("%d MiB with the sockets open", w.residentMiB())
	for _, c := range callers {
		c.Close()
	}
	rig.Eventually(t, "the service is back under 60 MiB", func() bool { return w.residentMiB() < 60 })
}

func TestCommandsGiveUpOnASuspendedService(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Start()
	check(t, w.Process().Signal(syscall.SIGSTOP))
	var commands sync.WaitGroup
	for _, command := range []string{"status", "doctor", "health", "ready", "stop", "ensure", "v2 mode v1", "models", "agent tree", "logs"} {
		commands.Go(func() {
			result := w.TryOcx(strings.Fields(command)...)
			if result.Code == 0 || !strings.Contains(result.Stderr, "may be suspended") {
				t.Errorf("ocx %s: %v", command, result)
			}
		})
	}
	commands.Wait()
	check(t, w.Process().Signal(syscall.SIGCONT))
	has(t, w.Ocx("status"), "running on port", "base")
}
