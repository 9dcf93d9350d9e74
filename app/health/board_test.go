package health

import (
	"cmp"
	"net/http"
	"os"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/internal/home"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
)

func providerWith(key string) *provider.Provider {
	return provider.New("p", provider.Config{Adapter: provider.Chat, BaseURL: "http://127.0.0.1:1", APIKey: key}, nil, nil)
}

func brief(c api.Condition) string { return cmp.Or(c.Code, string(c.State)) }

func TestTheNewestFactDecides(t *testing.T) {
	p := providerWith("first")
	news := 0
	b := Open(home.Dir(t.TempDir()), func() { news++ })
	b.Follow([]*provider.Provider{p})
	answer := func(slug string, failure *llm.Error) func() { return func() { b.NoteAnswer(p, slug, failure) } }
	list := func(failure *llm.Error) func() { return func() { b.NoteList(p, failure) } }
	refused := &llm.Error{Fault: llm.Auth, Status: http.StatusUnauthorized}
	down := &llm.Error{Fault: llm.Unavailable, Unreachable: true}
	for _, step := range []struct {
		name   string
		happen func()
		// want is the provider, its model a, and its model b.
		want   string
		isNews bool
	}{
		{"its list is read", list(nil), "untried untried untried", false},
		{"a answers", answer("a", nil), "working working untried", true},
		{"a answers again", answer("a", nil), "working working untried", false},
		{"one thread is too long", answer("a", &llm.Error{Fault: llm.Overflow}), "working working untried", false},
		{"the key may not list", list(refused), "working working untried", false},
		{"b is missing", answer("b", &llm.Error{Fault: llm.NotFound}), "working working not_found", true},
		{"the key is revoked", answer("a", refused), "authentication authentication authentication", true},
		{"its list is public", list(nil), "authentication authentication authentication", false},
		{"b answers", answer("b", nil), "working untried working", true},
		{"it is down", list(down), "unreachable unreachable unreachable", true},
		{"it is back", list(nil), "untried untried untried", true},
		{"the keychain is locked", func() { b.NoteKeychain("p", true) }, "keychain_locked keychain_locked keychain_locked", true},
		{"it is open", func() { b.NoteKeychain("p", false) }, "untried untried untried", true},
		{"the credit is gone", answer("a", &llm.Error{Fault: llm.Quota}), "quota_exhausted quota_exhausted quota_exhausted", true},
		{"it gets another key", func() { b.Follow([]*provider.Provider{providerWith("second")}) }, "untried untried untried", false},
		{"the old key fails late", answer("a", refused), "untried untried untried", false},
	} {
		news = 0
		step.happen()
		got := brief(b.Provider("p").Condition) + " " + brief(b.Model("p", "a")) + " " + brief(b.Model("p", "b"))
		if got != step.want || (news > 0) != step.isNews {
			t.Errorf("%s: got %q and %d changes, want %q", step.name, got, news, step.want)
		}
	}
}

func TestARestartKeepsTheFactsAndNotTheWords(t *testing.T) {
	dir := home.Dir(t.TempDir())
	p := providerWith("sk-secret")
	b := Open(dir, func() {})
	b.Follow([]*provider.Provider{p})
	b.NoteAnswer(p, "a", &llm.Error{Fault: llm.Rejected, Status: http.StatusBadRequest, Message: "you wrote: secret plans"})
	b.Save()
	stored, err := os.ReadFile(dir.File(File))
	if err != nil || strings.Contains(string(stored), "secret") {
		t.Fatalf("the file holds %s (%v)", stored, err)
	}
	b = Open(dir, func() {})
	b.Follow([]*provider.Provider{p})
	if got := b.Model("p", "a"); got.State != api.Failing || got.Status != http.StatusBadRequest || got.Cause != "" {
		t.Errorf("after a restart: %+v", got)
	}
}
