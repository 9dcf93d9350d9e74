package system

import (
	"os"
	"strings"
	"testing"
	"time"

	"opencodex/internal/home"
)

func newDesktop(t *testing.T, pages map[string][]byte) *Desktop {
	t.Helper()
	d, err := New(home.Dir(t.TempDir()), func(name string) []byte { return pages[name] })
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestHelpKeepsItsLinksOffline(t *testing.T) {
	d := newDesktop(t, map[string][]byte{
		"subagents.md": []byte("See [limits](other.md#tree-limits) and [elsewhere](https://example.com/a.md).\n\n|a|\n|-|\n|b|\n"),
		"other.md":     []byte("## Tree limits\n[Back](subagents.md)"),
	})
	if _, err := d.writePage("subagents", map[string]bool{}); err != nil {
		t.Fatal(err)
	}
	for name, texts := range map[string][]string{
		"subagents.html": {`href="other.html#tree-limits"`, `href="https://example.com/a.md"`, "<td>b</td>"},
		"other.html":     {`id="tree-limits"`, `href="subagents.html"`},
	} {
		page, err := os.ReadFile(d.file(name))
		for _, text := range texts {
			if !strings.Contains(string(page), text) {
				t.Errorf("%s lacks %s: %v\n%s", name, text, err, page)
			}
		}
	}
}

func TestOneProcessHasEachRole(t *testing.T) {
	d := newDesktop(t, nil)
	release, err := d.Claim(Window)
	if release == nil {
		t.Fatal("a free role was refused:", err)
	}
	if second, err := d.Claim(Window); second != nil || err != nil || !d.Taken(Window) || d.Taken(Tray) {
		t.Fatal("the role is not held by the first claim alone:", err)
	}
	release()
	if d.Taken(Window) {
		t.Fatal("the role is still taken")
	}
}

func TestRaiseCarriesItsPage(t *testing.T) {
	d := newDesktop(t, nil)
	heard := make(chan string, 16)
	if err := d.Listen(t.Context(), func(signal Signal, text string) { heard <- string(signal) + " " + text }); err != nil {
		t.Fatal(err)
	}
	if err := d.RaiseWindow("agents"); err != nil {
		t.Fatal(err)
	}
	select {
	case got := <-heard:
		if got != "raise agents" {
			t.Errorf("heard %q", got)
		}
	case <-time.After(time.Minute):
		t.Fatal("heard nothing")
	}
}
