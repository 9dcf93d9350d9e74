//go:build linux

package install_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// wireAsPredecessor leaves Codex's home as the TypeScript opencodex with that pid would.
func (w *world) wireAsPredecessor(pid int) (config string) {
	server := httptest.NewServer(http.NotFoundHandler())
	w.t.Cleanup(server.Close)
	catalog := filepath.Join(w.CodexHome, "opencodex-catalog.json")
	address := server.URL + "/v1"
	config = fmt.Sprintf("%smodel_catalog_json = %q\n# Auto-injected by opencodex\nopenai_base_url = %q\n", usersConfig, catalog, address)
	w.Write(w.ConfigTOML(), config)
	w.Write(catalog, `{"models":[]}`)
	original := base64.StdEncoding.EncodeToString([]byte(usersConfig))
	journal := fmt.Sprintf(`{"version":1,"originalConfig":%q,"originalProfile":null,"injectedOpenaiBaseUrl":%q,"injectedCatalogPath":%q,`+
		`"pid":%d,"timestamp":"2026-06-01T00:00:00.000Z"}`, original, address, catalog, pid)
	w.Write(filepath.Join(w.CodexHome, "opencodex-journal.json"), journal)
	return config
}

func TestMovingOverKeepsSettingsAndOldThreads(t *testing.T) {
	w := newWorld(t)
	provider := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
	w.Set("providers/openai",
		map[string]string{"adapter": "openai-responses", "baseUrl": w.Native.URL, "authMode": "forward", "codexAccountMode": "pool"})
	w.Set("providers/subscription", map[string]string{"adapter": "anthropic", "baseUrl": provider.URL, "authMode": "oauth"})
	w.Set("providers/editor", map[string]string{"adapter": "cursor", "baseUrl": provider.URL})
	w.Set("defaultProvider", "openai")
	w.Set("webSearchSidecar", map[string]bool{"enabled": true})
	settings := w.Read(w.ConfigJSON())
	const noSuchProcess = 1 << 23
	w.wireAsPredecessor(noSuchProcess)

	said := w.ocx("service", "install")
	for _, name := range []string{"subscription (", "editor ("} {
		want(t, "how often it names "+name, strings.Count(said, name), 1)
	}
	w.wantWired()
	want(t, "config.json", w.Read(w.ConfigJSON()), settings)

	summary := base64.StdEncoding.EncodeToString([]byte("the old notes"))
	for model, upstream := range map[string]*fake.Server{provider.Slug(): provider.Server, "gpt-5.5": w.Native} {
		input := `{"type":"compaction","encrypted_content":"ocx1:` + summary + `"},` +
			`{"type":"message","role":"user","content":[{"type":"input_text","text":"go on"}]}`
		stream := w.Respond(`{"model":"` + model + `","stream":true,"store":false,"input":[` + input + `]}`)
		if requests := upstream.Requests(); !stream.Completed() || !requests[len(requests)-1].Has("the old notes") {
			t.Errorf("%s did not get the summary: %s", model, stream)
		}
	}
	w.ocx("stop")
	w.wantDown()
	want(t, "that its journal stays", exists(filepath.Join(w.CodexHome, "opencodex-journal.json")), false)
}

func TestRunningPredecessorIsReportedAndNotFought(t *testing.T) {
	w := newWorld(t)
	old := w.Command("sleep", "600")
	w.check(old.Start())
	end := func() { _, _ = old.Process.Kill(), old.Wait() }
	defer end()
	config := w.wireAsPredecessor(old.Process.Pid)
	w.refuses("ensure", "TypeScript opencodex is still running")
	want(t, "config.toml", w.Read(w.ConfigTOML()), config)
	end()
	rig.Eventually(t, "we take over", func() bool { return strings.Contains(w.Read(w.ConfigTOML()), w.URL) })
}

func TestInstalledPredecessorIsReportedAndNotFought(t *testing.T) {
	w := newWorld(t)
	unit := filepath.Join(w.Home, ".config", "systemd", "user", "opencodex-proxy.service")
	w.check(os.MkdirAll(filepath.Dir(unit), 0o700))
	w.Write(unit, "[Service]\n")
	w.refuses("service install", "TypeScript opencodex", "opencodex-proxy")
	has(t, w.ocx("status"), "TypeScript opencodex")
	want(t, "that ours is installed", w.status().Installed, false)
	want(t, "its unit", w.Read(unit), "[Service]\n")
}
