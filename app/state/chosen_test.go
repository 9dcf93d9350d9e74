package state

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/proxy"
	"opencodex/proxy/combo"
	"opencodex/proxy/provider"
	"opencodex/proxy/record"
	"opencodex/proxy/upstream"
)

// The names that the test's user may give to things. Their clashes are on purpose.
var (
	providerNames = []string{"local", "cloud", "anthropic"}
	modelIDs      = []string{"m", "gpt-oss-120b", "gpt-5.5", "claude-x", "local/m", "worker"}
	aliases       = []string{"", "worker", "helper", "local/m"}
)

// user changes the settings at random, and knows whom each name was meant for.
type user struct {
	scratch
	t *rapid.T
	// defaultModel is the last that they picked.
	defaultModel string
	// called has the providers that got a request. They all fail, so that each fallback is taken.
	called map[string]bool
}

func pick[T any](t *rapid.T, what string, from ...T) T { return rapid.SampledFrom(from).Draw(t, what) }

func (u *user) anyName() string {
	prefix := pick(u.t, "prefix", "", "", "local/", "cloud/", "anthropic/", "combo/", "gone/")
	return prefix + pick(u.t, "id", append([]string{"c", "helper", "codex-auto-review", "gpt-oss-20b", "o3"}, modelIDs...)...)
}

// RoundTrip is the whole network. The host tells who is asked.
func (u *user) RoundTrip(r *http.Request) (*http.Response, error) {
	u.called[strings.TrimSuffix(r.URL.Hostname(), ".invalid")] = true
	spent := `{"error":{"code":"insufficient_quota","type":"usage_limit_reached","message":"spent"}}`
	return &http.Response{StatusCode: http.StatusPaymentRequired, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(spent))}, nil
}

// change makes an edit. One that the store refuses changes nothing, which is as good.
func (u *user) change(edit func(*config.Config)) {
	_, _, _ = u.Update(func(change *Change) error {
		edit(change.Config)
		return nil
	})
}

func (u *user) remove(name string) {
	u.change(func(c *config.Config) {
		c.Providers = slices.DeleteFunc(c.Providers, func(p *config.Provider) bool { return p.Name == name })
	})
}

func (u *user) changes() map[string]func(*rapid.T) {
	anyProvider := func(t *rapid.T) string { return pick(t, "provider", providerNames...) }
	return map[string]func(*rapid.T){
		"add a provider": func(t *rapid.T) {
			added := &config.Provider{Name: anyProvider(t)}
			added.Config = provider.Config{Adapter: provider.Chat, BaseURL: "http://" + added.Name + ".invalid", LiveModels: new(false)}
			added.KeyOptional = true
			added.Models = rapid.SliceOfNDistinct(rapid.SampledFrom(modelIDs), 1, 3, rapid.ID).Draw(t, "models")
			added.Disabled = pick(t, "disabled", false, false, true)
			u.remove(added.Name)
			u.change(func(c *config.Config) { c.Providers = append(c.Providers, added) })
		},
		"remove a provider": func(t *rapid.T) { u.remove(anyProvider(t)) },
		"set the default provider": func(t *rapid.T) {
			u.change(func(c *config.Config) { c.DefaultProvider = pick(t, "default", "openai", anyProvider(t)) })
		},
		"set the combo": func(t *rapid.T) {
			targets := []combo.Target{{Provider: anyProvider(t), Model: "m"}, {Provider: pick(t, "second", "openai", "cloud"), Model: "gpt-5.5"}}
			u.change(func(c *config.Config) {
				c.Combos = map[string]combo.Config{"c": {Alias: pick(t, "alias", aliases...), Targets: targets}}
			})
		},
		"remove the combo": func(*rapid.T) { u.change(func(c *config.Config) { c.Combos = nil }) },
		"hide a model":     func(*rapid.T) { u.change(func(c *config.Config) { c.DisabledModels = []string{u.anyName()} }) },
		"set the chain":    func(*rapid.T) { u.change(func(c *config.Config) { c.Fallback = []string{u.anyName(), u.anyName()} }) },
		"set the helper": func(t *rapid.T) {
			u.change(func(c *config.Config) { c.HelperModel = pick(t, "helper", "", u.anyName()) })
		},
		"pick a routed default": u.pickDefault,
		"sign in or out": func(t *rapid.T) {
			u.write(u.options.Codex.AuthPath(), pick(t, "login", "{}", `{"auth_mode":"apikey","OPENAI_API_KEY":"sk-made-up"}`))
			u.Reload()
		},
		"": u.check,
	}
}

func (u *user) pickDefault(t *rapid.T) {
	row := pick(t, "row", u.View().Catalog().Rows...)
	if row.Native() {
		return
	}
	_, _, err := u.Update(func(change *Change) error {
		change.Codex = codex.Edit{Model: &row.Slug, ModelRouted: true}
		return nil
	})
	must(t, err)
	u.defaultModel = row.Slug
}

// meantFor returns the providers that the settings name for a model. It knows nothing of precedence.
func meantFor(c *config.Config, name string) (names []string) {
	for id, pool := range c.Combos {
		if name == "combo/"+id || name == pool.Alias {
			for _, target := range pool.Targets {
				names = append(names, target.Provider)
			}
		}
	}
	if prefix, _, prefixed := strings.Cut(name, "/"); prefixed {
		return append(names, prefix)
	}
	for _, p := range c.Providers {
		if slices.Contains(p.Models, name) || p.Name == c.DefaultProvider || p.Name == "anthropic" && strings.HasPrefix(name, "claude-") {
			names = append(names, p.Name)
		}
	}
	if slices.Contains([]string{"gpt-5.5", "o3", "codex-auto-review"}, name) {
		names = append(names, "openai")
	}
	return names
}

type noRecords struct{}

func (noRecords) Begin(*record.Record) error { return nil }
func (noRecords) End(*record.Record)         {}
func (noRecords) ModelOf(string) string      { return "" }

// ask sends one request through the real proxy, and returns who was called.
func (u *user) ask(model, role string, hasLogin bool) []string {
	snapshot := *u.Snapshot()
	snapshot.NativeURL = "http://openai.invalid"
	snapshot.Upstream.Network = &upstream.Network{HTTP: &http.Client{Transport: u}}
	request := httptest.NewRequest(http.MethodPost, "/v1/responses", strings.NewReader(`{"model":"`+model+`","input":"hi"}`))
	if role != "" {
		request.Header.Set("X-Openai-Subagent", role)
	}
	if hasLogin {
		request.Header.Set("Authorization", "Bearer sk-made-up")
	}
	u.called = map[string]bool{}
	proxy.New(func() *proxy.Snapshot { return &snapshot }, noRecords{}).ServeHTTP(httptest.NewRecorder(), request)
	return slices.Collect(maps.Keys(u.called))
}

func (u *user) check(t *rapid.T) {
	v := u.View()
	if toml := u.read(u.options.Codex.ConfigPath()); u.defaultModel != "" && !strings.Contains(toml, `model = "`+u.defaultModel+`"`) {
		t.Fatalf("the default model %s has been replaced in\n%s", u.defaultModel, toml)
	}
	hasLogin := v.Codex.Login != codex.NoLogin
	for range 5 {
		model := u.anyName()
		role := pick(t, "role", "", "collab_spawn", "guardian")
		chosen := []string{model}
		isHelper := role == "guardian" || model == "codex-auto-review"
		if role != "" || isHelper {
			chosen = append(chosen, v.Config.Fallback...)
		}
		if isHelper && slices.Contains(meantFor(v.Config, model), "openai") {
			chosen = append(chosen, v.Config.HelperModel, v.Codex.DefaultModel)
		}
		for _, called := range u.ask(model, role, hasLogin) {
			meant := slices.ContainsFunc(chosen, func(name string) bool { return name != "" && slices.Contains(meantFor(v.Config, name), called) })
			if !meant || called == "openai" && !hasLogin {
				t.Fatalf("%s went to %s under\n%s", model, called, u.read(u.options.Dir.Config()))
			}
		}
	}
}

func TestOnlyAProviderThatTheUserChoseIsCalled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp("", "state")
		must(t, err)
		defer os.RemoveAll(root)
		u := &user{scratch: openScratch(t, root, `{"keychain":false}`), t: t}
		defer func() { must(t, u.Close(nil)) }()
		if called := u.ask("gpt-5.5", "", true); !slices.Equal(called, []string{"openai"}) {
			t.Fatalf("the test does not see who is called: %v", called)
		}
		t.Repeat(u.changes())
	})
}
