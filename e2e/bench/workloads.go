//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"time"
)

// lastWords end every history, so that the upstream can see that it came whole.
const lastWords = "that-is-the-end-of-the-history"

// workload is one shape of traffic. Zero fields take the values of "small".
type workload struct {
	name string
	// The history has that many calls with their results, and about that many bytes.
	steps, bytes  int
	tools, images int
	deltas, calls int
	pace          time.Duration
	// Each client makes its requests one after another.
	clients, requests     int
	zstd, socket, compact bool
}

// workloads has the largest last, because each peak includes what the earlier left.
func workloads() []workload {
	const kb, mb = 1 << 10, 1 << 20
	list := []workload{
		{name: "small", requests: 100},
		{name: "stream", deltas: 5000, requests: 8},
		{name: "reasoning and calls", deltas: 600, calls: 6, requests: 20},
		{name: "700 tools", tools: 700, requests: 15},
		{name: "long", bytes: mb, steps: 150, requests: 20},
		{name: "long, zstd", bytes: mb, steps: 150, requests: 20, zstd: true},
		{name: "long, WebSocket", bytes: mb, steps: 150, requests: 30, socket: true},
		{name: "compaction", bytes: mb, steps: 150, requests: 15, compact: true},
		{name: "2,000 tiny items", steps: 1000, bytes: 20 * kb, requests: 15},
		{name: "images", images: 8, requests: 8},
		{name: "swarm", bytes: 400 * kb, steps: 60, deltas: 200, pace: 10 * time.Millisecond, clients: 64},
		{name: "huge", bytes: 10 * mb, steps: 1500, requests: 4},
		{name: "10x deltas", deltas: 50_000},
		{name: "10x tools", tools: 7000, requests: 3},
		{name: "10x items", steps: 10_000, bytes: 200 * kb, requests: 3},
		{name: "10x clients", deltas: 20, pace: 10 * time.Millisecond, clients: 640},
	}
	for i, w := range list {
		w.steps = cmp.Or(w.steps, 4)
		w.bytes = cmp.Or(w.bytes, 8*kb)
		w.tools = cmp.Or(w.tools, 15)
		w.deltas = cmp.Or(w.deltas, 50)
		w.clients = cmp.Or(w.clients, 1)
		w.requests = cmp.Or(w.requests, 1)
		list[i] = w
	}
	return list
}

// wordSource makes text with the escapes and scripts of a real session.
type wordSource struct{ *rand.Rand }

func (s *wordSource) word() string {
	word := make([]byte, 2+s.IntN(8))
	for i := range word {
		word[i] = "etaoinshrdlucmfw"[s.IntN(16)]
	}
	return string(word)
}

// text returns about n bytes, escaped for JSON.
func (s *wordSource) text(n int) string {
	var vocabulary [200]string
	for i := range min(len(vocabulary), n/8+1) {
		vocabulary[i] = s.word()
	}
	separators := []string{" ", " ", " ", " ", " ", ".", "(", ") ", " := ", ", ", `\n`, `\n\t`, ` {\n\t\t`, `\"`, " — ", " 値 "}
	var text strings.Builder
	for text.Len() < n {
		text.WriteString(vocabulary[s.IntN(min(len(vocabulary), n/8+1))] + separators[s.IntN(len(separators))])
	}
	return text.String()
}

func (s *wordSource) image() string {
	picture := image.NewGray(image.Rect(0, 0, 640, 400))
	for i := range picture.Pix {
		picture.Pix[i] = byte(s.IntN(256))
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // into memory
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())
}

// conversation is a v2 thread as Codex sends it.
type conversation struct{ history, newest, rest string }

func message(role, text string) string {
	return fmt.Sprintf(`{"type":"message","role":%q,"content":[{"type":"input_text","text":"%s"}]}`, role, text)
}

func newConversation(w workload, words *wordSource) conversation {
	items := []string{
		message("developer", words.text(18<<10)),
		message("developer", "<multi_agent_mode>Ask first.</multi_agent_mode>"),
		message("user", words.text(300)),
	}
	for i := range w.steps {
		call := fmt.Sprintf(`{"type":"function_call","call_id":"call_%d","name":"tool_%d","arguments":"{\"path\":\"%s.go\",\"limit\":200}"}`,
			i, i%w.tools, words.word())
		output := fmt.Sprintf(`{"type":"function_call_output","call_id":"call_%d","output":"%s"}`, i, words.text(w.bytes/w.steps))
		items = append(items, call, output)
	}
	for range w.images {
		items = append(items, `{"type":"message","role":"user","content":[{"type":"input_image","image_url":"`+words.image()+`"}]}`)
	}
	c := conversation{history: strings.Join(items, ","), newest: message("user", lastWords)}
	if w.compact {
		c.newest += `,{"type":"compaction_trigger"}`
	}
	tool := func(name string) string {
		return fmt.Sprintf(`{"type":"function","name":%q,"description":"%s","strict":false,"parameters":{"type":"object","properties":{`+
			`"path":{"type":"string","description":"%s"},"limit":{"type":"integer"},%q:{"type":"array","items":{"type":"string"}}},`+
			`"required":["path"],"additionalProperties":false}}`,
			name, words.text(300), words.text(80), "x"+words.word())
	}
	tools := []string{
		`{"type":"namespace","name":"collaboration","description":"Agents.","tools":[` + tool("spawn_agent") + "," + tool("send_message") + `]}`,
		tool("list_agent_models"),
	}
	for i := range w.tools {
		tools = append(tools, tool(fmt.Sprint("tool_", i)))
	}
	c.rest = `"tools":[` + strings.Join(tools, ",") + `],` +
		`"tool_choice":"auto","parallel_tool_calls":true,"reasoning":{"effort":"high","summary":"auto"},` +
		`"store":false,"stream":true,"include":["reasoning.encrypted_content"],"prompt_cache_key":"root",` +
		`"client_metadata":{"x-codex-turn-metadata":"{\"session_id\":\"root\",\"thread_id\":\"root\",\"request_kind\":\"turn\",` +
		`\"reasoning_effort\":\"high\"}"}`
	return c
}

// request returns the whole request, after the members in front.
func (c conversation) request(front, model string) []byte {
	return fmt.Appendf(nil, `{%s"model":%q,"input":[%s,%s],%s}`, front, model, c.history, c.newest, c.rest)
}

// continuation returns the frame that adds one message to a response.
func (c conversation) continuation(model, previous string) []byte {
	const frame = `{"type":"response.create","previous_response_id":%q,"model":%q,"input":[%s],%s}`
	return fmt.Appendf(nil, frame, previous, model, c.newest, c.rest)
}
