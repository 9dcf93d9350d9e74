//go:build linux

// Package safety holds the built ocx to the promises of docs/safety.md.
package safety

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"opencodex/e2e/rig"
	"opencodex/internal/caller"
	"opencodex/internal/fake"
)

const nativeModel = "gpt-5.5"

func TestMain(m *testing.M) { rig.Main(m) }

// world has the native route and one routed provider, "p". Its service is not started.
type world struct {
	*rig.World
	t *testing.T
	p rig.Provider
}

func newWorld(t *testing.T) world { return newWorldWith(t, fake.Config{}) }

func newWorldWith(t *testing.T, native fake.Config) world {
	w := world{World: rig.New(t, rig.Options{Native: native}), t: t}
	w.p = w.AddProvider("p", fake.Config{Protocol: fake.Chat})
	return w
}

func (w world) caller(socket bool) *caller.Caller {
	c := &caller.Caller{URL: w.URL, Header: w.Credentials(), Socket: socket}
	w.t.Cleanup(c.Close)
	return c
}

func frontName(socket bool) string {
	if socket {
		return "WebSocket"
	}
	return "HTTP"
}

// limit sets a soft limit of the running service.
func (w world) limit(resource int, value uint64) {
	w.t.Helper()
	check(w.t, unix.Prlimit(w.Process().Pid, resource, &unix.Rlimit{Cur: value, Max: unix.RLIM_INFINITY}, nil))
}

func (w world) proc(name string) string {
	return w.Read(fmt.Sprintf("/proc/%d/%s", w.Process().Pid, name))
}

// files returns the content of each file under dir.
func (w world) files(dir string) map[string]string {
	w.t.Helper()
	found := map[string]string{}
	check(w.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // a temporary one may be gone
			found[path] = string(content)
		}
		return err
	}))
	return found
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.1000q", part, text)
		}
	}
}

// serve runs an upstream that does what no fake would.
func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func (w world) replaceNative(handler http.HandlerFunc) {
	w.Env = append(w.Env, "OPENCODEX_NATIVE_BASE_URL="+serve(w.t, handler))
}
