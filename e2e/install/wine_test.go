//go:build linux && wine

package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// wine runs a Windows program. Its output goes through a file, because Wine's own processes would hold a pipe open.
func (w *world) wine(args ...string) string {
	w.t.Helper()
	return w.run(
		"sh",
		append(
			[]string{"-c", `OPENCODEX_HOME="Z:$OPENCODEX_HOME" CODEX_HOME="Z:$CODEX_HOME" wine "$@" >out 2>&1; code=$?; cat out; exit $code`, "sh"},
			args...)...)
}

// relay returns an origin whose requests reach the service from a Windows process. Under
// Wine the Windows Codex lists its models but cannot start a turn, so the Linux one takes that.
func (w *world) relay() string {
	program := filepath.Join(w.Home, "relay.exe")
	spare := rig.New(w.t, rig.Options{})
	build := exec.Command("go", "build", "-o", program, "./testdata/relay")
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64")
	build.Stderr = os.Stderr
	w.check(build.Run())
	w.wine("start", "/unix", program, fmt.Sprint("127.0.0.1:", spare.Port), fmt.Sprint("127.0.0.1:", w.Port))
	rig.Eventually(w.t, "the same user needs no token", func() bool { return spare.Send(spare.Request("GET", "/api/v2", "")).Status == 200 })
	return spare.URL
}

func TestUnderWine(t *testing.T) {
	w := &world{World: rig.New(t, rig.Options{}), t: t, program: os.Getenv("OCX_EXE")}
	w.Write(w.ConfigTOML(), usersConfig)
	codex := filepath.Join(rig.Root(), ".tools/codex-windows/node_modules/@openai/codex/vendor/x86_64-pc-windows-msvc/bin/codex.exe")
	w.Set("codexPath", "Z:"+codex)
	provider := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: fake.Say("hello")})
	w.Env = append(w.Env, "WINEPREFIX="+filepath.Join(w.Home, "wine"), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=")
	t.Cleanup(func() { // the server of this prefix alone
		w.Run(w.Command("sh", "-c", "wineserver -k; wineserver -w"))
		log, _ := os.ReadFile(filepath.Join(w.State, "service.log"))
		t.Logf("service.log: %s", log)
	})
	w.wine("wineboot", "--init")
	if library := filepath.Join(w.Home, "wine/drive_c/windows/system32/bcryptprimitives.dll"); !exists(library) {
		w.run("x86_64-w64-mingw32-gcc", "-shared", "-o", library, filepath.Join(rig.Root(), "e2e/install/testdata/bcryptprimitives.c"))
	}
	state := func() (s status) {
		w.check(json.Unmarshal([]byte(w.wine(w.program, "service", "status", "--json")), &s))
		return s
	}
	ready := func() bool { return w.Send(w.Request("GET", "/readyz", "")).Status == 200 }

	t.Log(w.wine(w.program, "service", "install"))
	w.wantWired()
	// Wine lists the connections of its own processes only, so a Linux one has no known owner.
	want(t, "the status for a stranger", w.Send(w.Request("GET", "/api/v2", "")).Status, 401)
	// With the plain address, only the same-user gate lets Codex in.
	has(t, w.Read(w.ConfigTOML()), w.URL+"/v1")
	has(t, w.Read(filepath.Join(w.CodexHome, "opencodex-catalog.json")), "gpt-", provider.Slug())
	want(t, "the answer", w.Exec("-c", fmt.Sprintf("openai_base_url=%q", w.relay()+"/v1"), "-c", fmt.Sprintf("model_catalog_json=%q",
		filepath.Join(w.CodexHome, "opencodex-catalog.json")), "-m", provider.Slug(), "hi").Answer, "hello")

	old := state().PID
	w.wine("taskkill", "/f", "/pid", fmt.Sprint(old))
	rig.Eventually(t, "it is back", func() bool { return state().PID != old && ready() })
	w.wine(w.program, "restart")
	w.wine(w.program, "stop")
	want(t, "config.toml", w.Read(w.ConfigTOML()), usersConfig)

	listing := w.wine("reg", "query", `HKCU\Software\Microsoft\Windows\CurrentVersion\Run`, "/v", "opencodex service")
	_, entry, _ := strings.Cut(listing, "REG_SZ")
	w.Write("login.bat", strings.TrimSpace(entry))
	w.wine("cmd", "/c", "login.bat")
	rig.Eventually(t, "the login entry starts it", ready)
	w.wine(w.program, "uninstall")
	want(t, "the status", state(), status{})
	want(t, "config.toml", w.Read(w.ConfigTOML()), usersConfig)
}
