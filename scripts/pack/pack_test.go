package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %.1500s", part, text)
		}
	}
}

// This test's own program holds the modules of ocx.
func TestNoticesNameEveryModuleAndDataFile(t *testing.T) {
	var notices strings.Builder
	if err := writeNotices(&notices, []string{os.Args[0]}); err != nil {
		t.Fatal(err)
	}
	has(t, notices.String(), "proxy/modeltable/NOTICE", "models.dev", "The standard library of go1", "The Go Authors", "modernc.org/sqlite v")
	build, _ := debug.ReadBuildInfo()
	for _, module := range build.Deps {
		has(t, notices.String(), "\n"+module.Path+" "+module.Version+": ")
	}
}

func TestAModuleWithNoLicenceIsRefused(t *testing.T) {
	if _, err := (source{"bare", t.TempDir(), anyLicence}).read(); err == nil {
		t.Error("it was accepted")
	}
}

func TestPagesAndCompletionsFollowTheCommands(t *testing.T) {
	share := t.TempDir()
	if err := writeCommands(share, nil); err != nil {
		t.Fatal(err)
	}
	for name, parts := range map[string][]string{
		"man/man1/ocx.1":                        {"ocx-provider(1)"},
		"man/man1/ocx-config-set.1":             {"ocx config set <key> <value"},
		"man/man1/ocx-service-logs.1":           {"--follow", "EXAMPLE"},
		"bash-completion/completions/opencodex": {"__start_opencodex opencodex"},
		"zsh/site-functions/_ocx":               {"#compdef ocx"},
	} {
		text, _ := os.ReadFile(filepath.Join(share, name))
		has(t, string(text), parts...)
	}
	if _, err := os.Stat(filepath.Join(share, "man/man1/ocx-service-run.1")); err == nil {
		t.Error("a hidden command has a page")
	}
}

func TestMetadataSaysOnlyWhatTheOwnerHasFilledIn(t *testing.T) {
	for _, homepage := range []string{"", "https://example.org/?a=1&b=2"} {
		t.Setenv("HOMEPAGE", homepage)
		var text strings.Builder
		if err := render(&text, "../../installer/packaging/metainfo.xml"); err != nil {
			t.Fatal(err)
		}
		var component struct {
			URL string `xml:"url"`
		}
		if err := xml.Unmarshal([]byte(text.String()), &component); err != nil || component.URL != homepage {
			t.Errorf("read %q (%v) from %s", component.URL, err, &text)
		}
	}
}
