//go:build unix

package codex

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func program(t *testing.T, path, script string) string {
	t.Helper()
	put(t, path, "#!/bin/sh\n"+script+"\n")
	must(t, os.Chmod(path, 0o700))
	return path
}

func find(t *testing.T, setting string) Install {
	t.Helper()
	install, err := Find(setting)
	must(t, err)
	return install
}

// npmInstall lays out a global npm install, and returns its launcher and its native program.
func npmInstall(t *testing.T, prefix string) (launcher, native string) {
	t.Helper()
	root := filepath.Join(prefix, "lib/node_modules/@openai/codex")
	put(t, filepath.Join(root, "package.json"), "{}")
	launcher = filepath.Join(prefix, "bin/codex")
	must(t, os.MkdirAll(filepath.Dir(launcher), 0o700))
	must(t, os.Symlink(program(t, filepath.Join(root, "bin/codex.js"), "exit 127"), launcher))
	native = "node_modules/@openai/codex-" + runtime.GOOS + "-x64/vendor/x86_64-any-" + runtime.GOOS + "/bin/codex"
	return launcher, realPath(program(t, filepath.Join(root, native), "exit 0"))
}

func TestFindPrefersTheSettingThenPathThenUsualPlaces(t *testing.T) {
	userHome := t.TempDir()
	bin := t.TempDir()
	t.Setenv("HOME", userHome)
	t.Setenv("PATH", bin)
	for _, path := range []string{filepath.Join(userHome, ".local/bin/codex"), filepath.Join(bin, "codex")} {
		program(t, path, "")
		if find(t, "").Path != path {
			t.Errorf("got %+v, want %s", find(t, ""), path)
		}
	}
	if path := program(t, filepath.Join(userHome, "my codex"), ""); find(t, "~/my codex").Path != path {
		t.Error("the setting did not win")
	}
	if install, err := Find("~/gone"); install != (Install{}) || !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "codexPath") {
		t.Errorf("got %+v, %v", install, err)
	}
}

func TestTheNewestOfSeveralIsTaken(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "[not a pattern]")
	must(t, os.Chtimes(program(t, filepath.Join(dir, "v9/codex"), ""), time.Time{}, time.Now().Add(-time.Hour)))
	newest := program(t, filepath.Join(dir, "v22/codex"), "")
	put(t, filepath.Join(dir, "v23/codex"), "not a program")
	if got := firstProgram([]place{{"", "bin/sh"}, {dir, "*/codex"}}); got != newest {
		t.Errorf("got %q", got)
	}
}

func TestAnUpdateChangesTheIdentity(t *testing.T) {
	userHome := t.TempDir()
	t.Setenv("HOME", userHome)
	launcher, native := npmInstall(t, filepath.Join(userHome, ".asdf/installs/nodejs/22"))
	if got := find(t, launcher).binary(); got != native {
		t.Errorf("would run %s", got)
	}
	for _, path := range []string{launcher, program(t, filepath.Join(userHome, ".asdf/shims/codex"), "")} {
		before := find(t, path)
		if find(t, path) != before || !slices.Contains(before.WatchDirs(), filepath.Dir(native)) {
			t.Errorf("%+v watches %v", before, before.WatchDirs())
		}
		program(t, native, "# "+path)
		if find(t, path).Identity == before.Identity {
			t.Errorf("an update behind %s went unnoticed", path)
		}
	}
}

func TestAFailureToRunIsNoRejection(t *testing.T) {
	broken := Install{Path: program(t, filepath.Join(t.TempDir(), "codex"), "echo 'node: not found' >&2; exit 127")}
	for install, want := range map[Install]string{broken: "node: not found", {}: "cannot find Codex"} {
		_, probeErr := install.Probe(t.Context())
		for _, err := range []error{probeErr, install.CheckCatalog(t.Context(), []byte(testCatalog))} {
			if _, rejected := errors.AsType[*RejectedError](err); rejected || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestLogin(t *testing.T) {
	const key, tokens = `{"OPENAI_API_KEY":"sk-made-up"}`, `{"OPENAI_API_KEY":null,"tokens":{"access_token":"made-up"}}`
	for _, c := range []struct {
		store, auth, answer string
		exit                int
		want                Login
	}{
		{"file", "", "Logged in using ChatGPT", 0, NoLogin},
		{"file", "{", "", 0, NoLogin},
		{"file", key, "Not logged in", 1, APIKey},
		{"file", tokens, "", 0, ChatGPT},
		{"file", `{"auth_mode":"chatgpt","OPENAI_API_KEY":"sk-made-up"}`, "", 0, ChatGPT},
		{"file", `{"auth_mode":"apikey","OPENAI_API_KEY":"sk-made-up","tokens":{}}`, "", 0, APIKey},
		{"keyring", key, "Logged in using ChatGPT", 0, ChatGPT},
		{"keyring", key, "Not logged in", 1, NoLogin},
		{"keyring", "", "the keyring is locked", 1, ChatGPT},
		{"auto", key, "the keyring is locked", 1, APIKey},
	} {
		h := homeWith(t, "cli_auth_credentials_store = '"+c.store+"'")
		if c.auth != "" {
			put(t, h.AuthPath(), c.auth)
		}
		install := Install{Path: program(t, h.file("codex"), "echo '"+c.answer+"' >&2; exit "+strconv.Itoa(c.exit))}
		if got := h.Login(t.Context(), install); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
