// Package llamacpp has the real Codex work through ocx with a real server, llama.cpp's,
// which shares none of our fakes' assumptions.
//
// The model is a script (model_test.go), so a turn takes a second. The server infers
// each family's syntax from a small template in testdata, parses the model's output
// by it, and speaks Chat, Messages and Responses in its own way.
package llamacpp

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	// The command prints the cue without holding it, so only its running can end the turn.
	command   = "echo ran | tee -a runs | sed s/ran/CU/ | sed s/$/E77/"
	cue       = "CUE77"
	arguments = `{"cmd": "` + command + `"}`
	answer    = "The work is over."
	// window is no default of ours or of the server's.
	window = 49152
)

type family struct {
	name, template string
	call, answer   []string
	flags          []string
}

var (
	plainAnswer = []string{"The work", " is over."}
	xmlCall     = []string{"<tool_call>\n<function=exec_command>", "\n<parameter=cmd>\n", command, "\n</parameter>\n</function>\n</tool_call>"}

	families = []family{
		{
			name: "qwen", template: "json",
			call: []string{
				"<think>\nI need", " a shell.\n</think>\n\n", "<tool_call>\n", `{"name": "exec_command", "arguments": `, arguments + "}",
				"\n</tool_call>",
			},
			answer: []string{"<think>\nIt has", " run.\n</think>\n\n", "The work", " is over."},
		},
		{name: "qwen-coder", template: "xml", call: xmlCall, answer: plainAnswer},
		{
			name: "glm", template: "pairs",
			call: []string{
				"<think>I need", " a shell.</think>", "<tool_call>exec_command", "<arg_key>cmd</arg_key><arg_value>", command,
				"</arg_value></tool_call>",
			},
			answer: []string{"<think>It has", " run.</think>", "The work", " is over."},
		},
		{name: "mistral", template: "brackets", call: []string{"[TOOL_CALLS]exec_command[ARGS]", arguments}, answer: plainAnswer},
		{
			name: "gpt-oss", template: "channels",
			call: []string{
				"<|channel|>analysis<|message|>I need a shell.", "<|end|><|start|>assistant<|channel|>commentary",
				" to=functions.exec_command <|constrain|>json<|message|>", arguments,
			},
			answer: []string{
				"<|channel|>analysis<|message|>It has run.", "<|end|><|start|>assistant<|channel|>final<|message|>", "The work", " is over.",
			},
		},
		{ // The server leaves the tags and the call in the text, for ocx to find.
			name: "unparsed", template: "xml", flags: []string{"--skip-chat-parsing"},
			call:   slices.Concat([]string{"<thinking>I need", " a shell.</thinking>\n"}, xmlCall),
			answer: slices.Concat([]string{"<thinking>It has", " run.</thinking>\n"}, plainAnswer),
		},
	}
)

var adapters = []string{"openai-chat", "anthropic", "openai-responses"}

func TestEachFamilyWorksOnEachAdapter(t *testing.T) {
	t.Parallel()
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			w := worldWith(t, f)
			for _, adapter := range adapters {
				checkTurn(t, w, slugOn(adapter))
			}
		})
	}
}

func TestWhatTheServerRefusesIsMended(t *testing.T) {
	t.Parallel()
	w := worldWith(t, families[0])
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32))); err != nil {
		t.Fatal(err)
	}
	w.Write("picture.png", picture.String())
	const unanchored = `"tools":[{"type":"function","name":"find","parameters":{"type":"object",` +
		`"properties":{"id":{"type":"string","pattern":"[a-z]+"}}}}]`
	for _, adapter := range adapters {
		slug := slugOn(adapter)
		checkTurn(t, w, slug, "--image=picture.png")
		if stream := w.Respond(`{"model":"` + slug + `","stream":true,"input":"` + cue + `",` + unanchored + `}`); stream.Text() != answer {
			t.Errorf("%s, with a pattern: %s", slug, stream)
		}
		if stream := w.Ask(slug, strings.Repeat("too long ", window/2)); !strings.Contains(stream.String(), "context_length_exceeded") {
			t.Errorf("%s, past the window: %s", slug, stream)
		}
	}
}

// worldWith returns a world whose running service knows the family's server by each adapter.
func worldWith(t *testing.T, f family) *rig.World {
	w := rig.New(t, rig.Options{})
	address := serve(t, w, f)
	for _, adapter := range adapters {
		w.Set("providers/llama-"+adapter, struct {
			Adapter   string `json:"adapter"`
			BaseURL   string `json:"baseUrl"`
			MaxOutput int    `json:"defaultMaxOutputTokens"`
		}{adapter, address + "/v1", 100})
	}
	w.Start()
	w.Ocx("sync")
	return w
}

func slugOn(adapter string) string { return "llama-" + adapter + "/scripted" }

func checkTurn(t *testing.T, w *rig.World, slug string, flags ...string) {
	if got := windowOf(t, w, slug); got != window {
		t.Errorf("%s: the catalog has a window of %d, and the server one of %d", slug, got, window)
	}
	w.Write("runs", "")
	turn := w.Exec(append(flags, "-m", slug, "Get to work.")...)
	if runs := w.Read("runs"); runs != "ran\n" {
		t.Errorf("%s: the command left %q: %s", slug, runs, turn)
	}
	if turn.Answer != answer || strings.Count(turn.Stdout, answer) != 1 || strings.Count(turn.Stdout, `"agent_message"`) != 1 {
		t.Errorf("%s: want one message, %q: %s", slug, answer, turn)
	}
}

func windowOf(t *testing.T, w *rig.World, slug string) int {
	var catalog struct {
		Models []struct {
			Slug   string `json:"slug"`
			Window int    `json:"context_window"`
		} `json:"models"`
	}
	if err := json.Unmarshal([]byte(w.Read(filepath.Join(w.CodexHome, "opencodex-catalog.json"))), &catalog); err != nil {
		t.Fatal(err)
	}
	for _, model := range catalog.Models {
		if model.Slug == slug {
			return model.Window
		}
	}
	return 0
}

// serve starts llama-server with the family's model, and returns its origin once it is ready.
func serve(t *testing.T, w *rig.World, f family) string {
	model := filepath.Join(w.Home, "scripted.gguf")
	w.Write(model, string(scriptedModel(f.call, cue, f.answer)))
	port := strconv.Itoa(freePort(t))
	logFile := filepath.Join(w.Home, "llama.log")
	server := w.Command(serverProgram(t), append([]string{
		"--model", model, "--alias", "scripted", "--host", "127.0.0.1", "--port", port, "--offline", "--log-file", logFile,
		"--jinja", "--chat-template-file", filepath.Join(rig.Root(), "e2e", "llamacpp", "testdata", f.template+".jinja"),
		"--ctx-size", strconv.Itoa(window), "--parallel", "1", "--threads", "1", "--predict", "60", "--temp", "0",
	}, f.flags...)...)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // it only ever ends by being killed
		close(exited)
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have ended already
		<-exited
		if log, _ := os.ReadFile(logFile); t.Failed() {
			t.Logf("llama-server: %s", log[max(0, len(log)-2000):])
		}
	})
	origin := fmt.Sprintf("http://127.0.0.1:%s", port)
	rig.Eventually(t, "llama-server is ready", func() bool {
		select {
		case <-exited:
			t.Fatal("llama-server ended before it was ready")
		default:
		}
		health, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, origin+"/health", nil)
		return w.Send(health).Status == http.StatusOK
	})
	return origin
}

// serverProgram prefers the build that `make test` installs to the system's.
func serverProgram(t *testing.T) string {
	for _, name := range []string{filepath.Join(rig.Root(), ".tools", "llama", "bin", "llama-server"), "llama-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("llama-server is not installed: install llama.cpp, or install micromamba and run make test")
	return ""
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).Port
}
