//go:build linux && wine

package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/e2e/fake"
	"opencodex/e2e/rig"
)

// wine runs a Windows program. Its output goes through a file, because Wine's own processes would hold a pipe open.
func (w *world) wine(args ...string) string {
	w.t.Helper()
	return w.run("sh", append([]string{"-c", `wine "$@" >out 2>&1; code=$?; cat out; exit $code`, "sh"}, args...)...)
}

func TestUnderWine(t *testing.T) {
	w := &world{World: rig.New(t, rig.Options{}), t: t, program: os.Getenv("OCX_EXE")}
	w.Write(w.ConfigTOML(), usersConfig)
	w.Set("codexPath", "")
	provider := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: fake.Say("hello")})
	w.Env = append(w.Env, "WINEPREFIX="+filepath.Join(w.Home, "wine"), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=",
		"OPENCODEX_HOME=Z:"+w.State, "CODEX_HOME=Z:"+w.CodexHome)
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
	t.Log("a Linux process with no token:", w.Send(w.Request("GET", "/api/v2", "")).Status)
	want(t, "the answer", w.Exec("-m", provider.Slug(), "hi").Answer, "hello")

	old := state().PID
	w.wine("taskkill", "/f", "/pid", fmt.Sprint(old))
	rig.Eventually(t, "it is back", func() bool { return state().PID != old && ready() })
	w.wine(w.program, "restart")
	w.wine(w.program, "stop")
	want(t, "config.toml", w.Read(w.ConfigTOML()), usersConfig)

	_, entry, _ := strings.Cut(w.wine("reg", "query", `HKCU\Software\Microsoft\Windows\CurrentVersion\Run`, "/v", "opencodex service"), "REG_SZ")
	w.Write("login.bat", strings.TrimSpace(entry))
	w.wine("cmd", "/c", "login.bat")
	rig.Eventually(t, "the login entry starts it", ready)
	w.wine(w.program, "uninstall")
	want(t, "the status", state(), status{})
	want(t, "config.toml", w.Read(w.ConfigTOML()), usersConfig)
}
