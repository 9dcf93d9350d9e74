package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/internal/home"
)

const (
	natives = `{"models":[
		{"slug":"gpt-5.5","visibility":"list","supported_in_api":true,"priority":1},
		{"slug":"gpt-two","visibility":"list","supported_in_api":true,"priority":2,"multi_agent_version":"v2"}]}`
	local    = `"providers":{"local":{"adapter":"openai-chat","baseUrl":"http://127.0.0.1:1","liveModels":false,"models":["m"]}}`
	apiLogin = `{"auth_mode":"apikey","OPENAI_API_KEY":"sk-made-up"}`
)

// viewOf returns the state of a running service with these files.
func viewOf(t testing.TB, settings, toml, auth string) *state.View {
	root := t.TempDir()
	for name, text := range map[string]string{
		"config.json": "{" + settings + "}", "config.toml": "model_catalog_json = 'natives.json'\n" + toml,
		"auth.json": auth, "natives.json": natives,
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	store := state.Open(state.Options{Dir: home.Dir(root), Codex: codex.Home(root), BaseURL: "http://127.0.0.1:1/v1", Quick: true})
	t.Cleanup(func() { _ = store.Close(nil) })
	return store.View()
}

// idsOf leaves out what depends on the machine: whether it has a Codex.
func idsOf(t *testing.T, problems []api.Problem) (ids []messages.ID) {
	for _, p := range problems {
		if strings.Contains(p.Message, "%[") || p.Message == "" {
			t.Errorf("%s reads %q", messages.Of(p), p.Message)
		}
		if messages.Of(p) != messages.CodexNotFound {
			ids = append(ids, messages.Of(p))
		}
	}
	return ids
}

func TestStatus(t *testing.T) {
	for _, c := range []struct {
		name, settings, toml string
		want                 messages.ID
	}{
		{"all is well", local, "", ""},
		{"a broken config.json", `"port":`, "", messages.ConfigBroken},
		{"a broken config.toml", local, "model =", messages.CodexConfigBroken},
		{"another provider", local, "model_provider = 'x'", messages.ForeignRouting},
		{"routing off", `"clientIntegrations":{"codex":false}`, "", messages.RoutingOff},
		{"a default model that is gone", local, "model = 'gone/m'", messages.DefaultModelGone},
		{"a mistyped helper", local + `,"helperModel":"local/n"`, "", messages.MistypedModel},
		{"a combo of nobody", `"combos":{"c":{"targets":[{"provider":"gone","model":"m"}]}}`, "", messages.ComboOmitted},
		{"an adapter that we lack", `"providers":{"p":{"adapter":"cursor"}}`, "", messages.ProviderUnsupported},
		{"a missing key", `"providers":{"anthropic":{"liveModels":false}}`, "", messages.MissingKey},
	} {
		got := idsOf(t, All(viewOf(t, c.settings, c.toml, apiLogin)))
		if c.want == "" && got != nil || c.want != "" && !slices.Contains(got, c.want) {
			t.Errorf("%s: got %v, want %q", c.name, got, c.want)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		name, settings, auth, parent, child string
		want                                messages.ID
	}{
		{"v1 to a routed child", local + `,"multiAgentMode":"v1"`, apiLogin, "gpt-two", "local/m", messages.LacksSearch},
		{"an encrypted task", local, apiLogin, "gpt-two", "local/m", messages.UnreadableTask},
		{"its native fallback", local + `,"subagentModelFallback":["gpt-5.5"]`, apiLogin, "gpt-two", "local/m", messages.NativeFallbackRuns},
		{"an unknown child", local, apiLogin, "gpt-5.5", "nothing/like-it-at-all", messages.UnknownModel},
		{"no login", "", "{}", "gpt-5.5", "gpt-5.5", messages.NoLogin},
		{"a worker that nothing names", local + `,"injectionModel":"local/m"`, apiLogin, "gpt-5.5", "", messages.NotSteered},
	} {
		got := idsOf(t, Check(viewOf(t, c.settings, "", c.auth), api.CheckQuery{Parent: c.parent, Child: c.child}).Problems)
		if c.want == "" && got != nil || c.want != "" && !slices.Contains(got, c.want) {
			t.Errorf("%s: got %v, want %q", c.name, got, c.want)
		}
	}
}

func BenchmarkCheckOfEveryRole(b *testing.B) {
	for _, count := range []int{3, setting.MaxRoles} {
		var roles []string
		for i := range count {
			roles = append(roles, fmt.Sprintf(`"r%d":{"model":"local/m"}`, i))
		}
		v := viewOf(b, local+`,"subagentRoles":{`+strings.Join(roles, ",")+"}", "", apiLogin)
		b.Run(fmt.Sprint(count, " roles"), func(b *testing.B) {
			for b.Loop() {
				Check(v, api.CheckQuery{})
			}
		})
	}
}
