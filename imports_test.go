// Package opencodex holds only the tests that keep the module's imports running one way.
package opencodex

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// dependencies returns what each package of the module needs, directly or not.
func dependencies(t *testing.T) map[string][]string {
	list := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}}: {{join .Deps " "}}`, "./...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), "opencodex/", "")) {
		name, needs, _ := strings.Cut(line, ": ")
		all[name] = strings.Fields(needs)
	}
	return all
}

func under(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

func TestImportsRunOneWay(t *testing.T) {
	adapters := []string{
		"proxy/provider/anthropic", "proxy/provider/bedrock", "proxy/provider/chat", "proxy/provider/google", "proxy/provider/openai",
		"proxy/provider/vertex",
	}
	service := []string{
		"app/activity",
		"app/balance",
		"app/cli",
		"app/codex",
		"app/config",
		"app/control",
		"app/daemon",
		"app/diagnose",
		"app/discovery",
		"app/state",
		"app/wiring",
	}
	rules := []struct{ packages, never []string }{
		{[]string{"proxy"}, []string{"app", "tray", "settings", "installer", "internal/fake"}},
		{[]string{"proxy/provider"}, append([]string{"proxy/responses", "proxy/subagent", "proxy/catalog"}, adapters...)},
		{[]string{"proxy/llm"}, []string{"proxy/responses", "proxy/provider", "net/http"}},
		{[]string{"proxy/route"}, []string{"proxy/front", "proxy/native", "proxy/routed", "proxy/upstream", "os/exec"}},
		{[]string{"app/api", "app/feed", "app/messages", "app/setting"}, service},
		{[]string{"proxy/catalog"}, []string{"net/http", "os/exec"}},
		{[]string{"tray", "settings", "cmd/ocx-desktop"}, service},
		{[]string{"cmd/ocx", "app", "installer"}, []string{"fyne.io", "tray", "settings", "internal/fake", "github.com/spf13/cobra/doc"}},
		{[]string{"internal"}, []string{"proxy", "app", "installer"}},
		{[]string{"installer"}, []string{"app", "proxy"}},
	}
	all := dependencies(t)
	for _, rule := range rules {
		checked := 0
		for name, needs := range all {
			if !under(name, rule.packages...) {
				continue
			}
			checked++
			if i := slices.IndexFunc(needs, func(need string) bool { return under(need, rule.never...) }); i >= 0 {
				t.Errorf("%s depends on %s", name, needs[i])
			}
		}
		if checked == 0 {
			t.Errorf("no package is under %v", rule.packages)
		}
	}
}
