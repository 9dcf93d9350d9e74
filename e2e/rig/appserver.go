package rig

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// AppServer is a running `codex app-server`, which is what the TUI and the desktop app talk to.
type AppServer struct {
	world   *World
	process *process
	stdin   io.Writer
	calls   int
	read    int // how much of the output is in messages
	// messages holds the answers and notifications so far.
	messages []rpcMessage
}

type rpcMessage struct {
	ID     int            `json:"id"`
	Method string         `json:"method"`
	Result jsontext.Value `json:"result"`
	Error  jsontext.Value `json:"error"`
	Params struct {
		Thread string `json:"threadId"`
		Item   struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"item"`
		Turn struct {
			Status string         `json:"status"`
			Error  jsontext.Value `json:"error"`
		} `json:"turn"`
	} `json:"params"`
}

// AppServer starts one, with any further arguments. It runs until the test ends.
func (w *World) AppServer(args ...string) *AppServer {
	w.t.Helper()
	cmd := w.CodexCommand(append([]string{"app-server"}, args...)...)
	stdin, err := cmd.StdinPipe()
	w.check(err)
	running, err := launch(cmd)
	w.check(err)
	w.t.Cleanup(func() {
		if result := running.kill(); w.t.Failed() {
			w.t.Logf("codex app-server: %.4000s", result.Stderr)
		}
	})
	a := &AppServer{world: w, process: running, stdin: stdin}
	a.Call("initialize", `{"clientInfo":{"name":"opencodex-tests","version":"1"},"capabilities":{"experimentalApi":true}}`, nil)
	return a
}

// Close ends the app-server before the test does.
func (a *AppServer) Close() { a.process.kill() }

// Call sends a request, which must succeed, and decodes its result into out unless that is nil.
func (a *AppServer) Call(method, params string, out any) {
	w := a.world
	w.t.Helper()
	a.calls++
	_, err := fmt.Fprintf(a.stdin, `{"id":%d,"method":%q,"params":%s}`+"\n", a.calls, method, params)
	w.check(err)
	answer := a.await(method+" is answered", len(a.messages), func(m rpcMessage) bool { return m.ID == a.calls && m.Method == "" })
	if answer.Error != nil {
		w.t.Fatalf("%s: %s", method, answer.Error)
	}
	if out != nil {
		w.check(json.Unmarshal(answer.Result, out))
	}
}

// await returns the first message from the index on that matches.
func (a *AppServer) await(what string, from int, matches func(rpcMessage) bool) rpcMessage {
	t := a.world.t
	t.Helper()
	Eventually(t, what, func() bool {
		if !a.process.running() {
			t.Fatalf("the app-server ended before %s", what)
		}
		for line := range strings.Lines(a.process.stdout.String()[a.read:]) {
			if strings.HasSuffix(line, "\n") {
				var message rpcMessage
				_ = json.Unmarshal([]byte(line), &message) // messages of other shapes are of no interest
				a.messages = append(a.messages, message)
				a.read = a.read + len(line)
			}
		}
		for ; from < len(a.messages); from++ {
			if matches(a.messages[from]) {
				return true
			}
		}
		return false
	})
	return a.messages[from]
}

// Thread is a conversation in an app-server.
type Thread struct {
	ID string
	// Model and Effort go with each turn; change them between turns. An empty effort is left to Codex.
	Model, Effort string

	server *AppServer
}

// Thread starts a thread on the model, or on Codex's default if that is empty.
func (a *AppServer) Thread(model string) *Thread {
	a.world.t.Helper()
	return a.open("thread/start", threadParams{Model: model})
}

// Resume opens a stored thread.
func (a *AppServer) Resume(id string) *Thread {
	a.world.t.Helper()
	return a.open("thread/resume", threadParams{Thread: id})
}

func (a *AppServer) open(method string, params threadParams) *Thread {
	a.world.t.Helper()
	var started struct {
		Thread struct {
			ID string `json:"id"`
		} `json:"thread"`
		Model string `json:"model"`
	}
	a.Call(method, a.world.json(params), &started)
	return &Thread{ID: started.Thread.ID, Model: started.Model, server: a}
}

type threadParams struct {
	Thread string      `json:"threadId,omitempty"`
	Model  string      `json:"model,omitempty"`
	Effort string      `json:"effort,omitempty"`
	Input  []userInput `json:"input,omitempty"`
}

type userInput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// TrySay runs a turn and returns its last message and, if it failed, Codex's account of why.
func (t *Thread) TrySay(prompt string) (answer, failure string) {
	t.server.world.t.Helper()
	turn := threadParams{t.ID, t.Model, t.Effort, []userInput{{"text", prompt}}}
	answer, failure = t.run("turn/start", turn)
	// A running Codex that finds another login in auth.json shuts off its own network,
	// and sends nothing, until the next turn has loaded that account's policy.
	if strings.Contains(failure, "application network policy is unavailable") {
		return t.run("turn/start", turn)
	}
	return answer, failure
}

// Say is TrySay for a turn that must succeed.
func (t *Thread) Say(prompt string) string {
	t.server.world.t.Helper()
	answer, failure := t.TrySay(prompt)
	if failure != "" {
		t.server.world.t.Fatalf("the turn on %s %s", t.Model, failure)
	}
	return answer
}

// Compact has Codex compact the thread, as /compact does.
func (t *Thread) Compact() {
	t.server.world.t.Helper()
	if _, failure := t.run("thread/compact/start", threadParams{Thread: t.ID}); failure != "" {
		t.server.world.t.Fatalf("the compaction on %s %s", t.Model, failure)
	}
}

func (t *Thread) run(method string, params threadParams) (answer, failure string) {
	a := t.server
	a.world.t.Helper()
	from := len(a.messages)
	a.Call(method, a.world.json(params), nil)
	end := a.await("the turn ends", from, func(m rpcMessage) bool {
		if m.Params.Thread == t.ID && m.Params.Item.Type == "agentMessage" {
			answer = m.Params.Item.Text
		}
		return m.Params.Thread == t.ID && m.Method == "turn/completed"
	})
	if turn := end.Params.Turn; turn.Status != "completed" {
		failure = fmt.Sprintf("%s: %s", turn.Status, turn.Error)
	}
	return answer, failure
}
