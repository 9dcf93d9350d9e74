package diagnose

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/messages"
	"opencodex/proxy/upstream/sysproxy"
)

// ProxyVariables returns a problem if a Codex started with this process's
// environment would send its requests for us to a proxy. Unlike Go, it does not
// exempt loopback by itself.
func ProxyVariables(codexHome codex.Home) []api.Problem {
	dotEnv := filepath.Join(string(codexHome), ".env")
	own, _ := os.ReadFile(dotEnv) // most people have none
	exempt := strings.FieldsFunc(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy")), func(r rune) bool { return r == ',' || r == ' ' })
	coversUs := func(host string) bool { return host == "*" || host == "127.0.0.1" || host == "127.0.0.0/8" }
	if strings.Contains(string(own), "127.0.0.1") || slices.ContainsFunc(exempt, coversUs) {
		return nil
	}
	var f findings
	const system = "The system's proxy" // whose list of exceptions Codex ignores on Windows
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", system} {
		if os.Getenv(name) != "" || name == system && runtime.GOOS == "windows" && sysproxy.Read().URL != nil {
			fix := messages.NewFix(messages.ExemptLoopback, `echo NO_PROXY=127.0.0.1,localhost >> "`+dotEnv+`"`)
			f.add(api.Warning, messages.ProxyCatchesLocal, fix, name)
			break
		}
	}
	return f
}
