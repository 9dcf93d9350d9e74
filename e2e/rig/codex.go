package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
)

// CodexCommand prepares Codex with no use of the network but its model requests.
// The settings go on the command line, so that config.toml is the test's alone.
// Where that file names no base URL, the native fake takes OpenAI's place.
func (w *World) CodexCommand(args ...string) *exec.Cmd {
	settings := []string{
		"chatgpt_base_url=" + strconv.Quote(w.deadEnd+"/"), `cli_auth_credentials_store="file"`, `mcp_oauth_credentials_store="file"`,
		`approval_policy="never"`, `sandbox_mode="danger-full-access"`, "allow_login_shell=false",
		"check_for_update_on_startup=false", "analytics.enabled=false", "feedback.enabled=false",
	}
	for _, feature := range []string{"plugins", "remote_plugin", "apps", "shell_snapshot", "daemon_auto_start", "daemon_updates"} {
		settings = append(settings, "features."+feature+"=false")
	}
	var config struct {
		BaseURL string `toml:"openai_base_url"`
	}
	// A file that is missing or broken names none, and Codex reports it better than we could.
	content, _ := os.ReadFile(w.ConfigTOML())
	_ = toml.Unmarshal([]byte(strings.TrimPrefix(string(content), "\ufeff")), &config)
	if config.BaseURL == "" && w.systemConfig == "" {
		settings = append(settings, "openai_base_url="+strconv.Quote(w.Native.URL))
	}
	var flags []string
	for _, setting := range settings {
		flags = append(flags, "-c", setting)
	}
	// Flags given to a subcommand replace those before it, so the caller's join ours.
	for i := slices.Index(args, "-c"); i >= 0; i = slices.Index(args, "-c") {
		flags = append(flags, args[i:i+2]...)
		args = slices.Concat(args[:i], args[i+2:])
	}
	if w.systemConfig == "" {
		return w.Command(w.CodexPath, append(flags, args...)...)
	}
	const overlay = `mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"`
	return w.Command("unshare", slices.Concat([]string{"--mount", "sh", "-c", overlay, w.systemConfig, w.CodexPath}, flags, args)...)
}

// MakeNativeTheSystemDefault has Codex find the native fake in /etc/codex/config.toml, which
// every other setting outranks. A request that would bypass us and reach OpenAI then reaches
// the fake, whatever config.toml holds at that moment. The tests must run under MainInNamespace.
func (w *World) MakeNativeTheSystemDefault() {
	w.t.Helper()
	w.systemConfig = w.t.TempDir()
	w.check(os.Mkdir(filepath.Join(w.systemConfig, "codex"), 0o755))
	w.Write(filepath.Join(w.systemConfig, "codex", "config.toml"), "openai_base_url = "+strconv.Quote(w.Native.URL)+"\n")
}

// Turn is how one run of `codex exec` went.
type Turn struct {
	Result
	Thread string
	Answer string // the last message
	Error  string // why the turn failed
}

// TryExec runs `codex exec` with the arguments, the last of which is the prompt, however it ends.
func (w *World) TryExec(args ...string) Turn {
	turn := Turn{Result: w.Run(w.CodexCommand(append([]string{"exec", "--json", "--skip-git-repo-check"}, args...)...))}
	for line := range strings.Lines(turn.Stdout) {
		var event struct {
			Type   string `json:"type"`
			Thread string `json:"thread_id"`
			Item   struct {
				Type string `json:"type"`
				Text string `json:"text"`
			} `json:"item"`
			Error struct {
				Message string `json:"message"`
			} `json:"error"`
		}
		_ = json.Unmarshal([]byte(line), &event) // lines of other shapes are of no interest
		switch {
		case event.Type == "thread.started":
			turn.Thread = event.Thread
		case event.Type == "turn.failed":
			turn.Error = event.Error.Message
		case event.Item.Type == "agent_message":
			turn.Answer = event.Item.Text
		}
	}
	return turn
}

// Exec is TryExec for a turn that must succeed.
func (w *World) Exec(args ...string) Turn {
	w.t.Helper()
	turn := w.TryExec(args...)
	if turn.Code != 0 {
		w.t.Fatalf("codex exec %s: %s", strings.Join(args, " "), turn)
	}
	return turn
}

// Resume is Exec for `codex exec resume`.
func (w *World) Resume(thread string, args ...string) Turn {
	w.t.Helper()
	return w.Exec(append([]string{"resume", thread}, args...)...)
}
