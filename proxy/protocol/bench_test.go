package protocol

import (
	"fmt"
	"strings"
	"testing"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
)

// requestOf returns a request with so many calls, each with a result of that size, and so many tools.
func requestOf(steps, resultBytes, tools int) []byte {
	const line = `func (s *store) get(key string) \"値\" {\n\t`
	text := func(size int) string { return strings.Repeat(line, size/len(line)+1) }
	body := fmt.Appendf(nil, `{"model":"m","input":[{"type":"message","role":"user","content":[{"type":"input_text","text":"%s"}]}`,
		text(18<<10))
	for i := range steps {
		body = fmt.Appendf(body, `,{"type":"function_call","call_id":"call_%d","name":"tool_1",`+
			`"arguments":"{\"path\":\"a.go\",\"limit\":200}"}`, i)
		body = fmt.Appendf(body, `,{"type":"function_call_output","call_id":"call_%d","output":"%s"}`, i, text(resultBytes))
	}
	body = append(body, `],"tools":[{"type":"web_search"}`...)
	for i := range tools {
		body = fmt.Appendf(body, `,{"type":"function","name":"tool_%d","description":"%s","strict":false,"parameters":{"type":"object",`+
			`"properties":{"path":{"type":"string","description":"%s"},"limit_%[1]d":{"type":"integer"}},"required":["path"]}}`,
			i, text(300), text(80))
	}
	return append(body, "]}"...)
}

// BenchmarkTranslate times the way from Codex's bytes to a provider's, with no network.
func BenchmarkTranslate(b *testing.B) {
	for _, shape := range []struct {
		name string
		body []byte
	}{
		{"small", requestOf(4, 2000, 15)}, {"long", requestOf(150, 7000, 15)},
		{"items", requestOf(10_000, 20, 15)}, {"tools", requestOf(4, 2000, 7000)},
	} {
		for _, name := range []provider.Protocol{provider.Chat, provider.Anthropic} {
			b.Run(shape.name+"/"+string(name), func(b *testing.B) {
				target := provider.New("p", provider.Config{Adapter: name}, nil, nil).Target("m")
				var preparer llm.Preparer
				b.ReportAllocs()
				b.SetBytes(int64(len(shape.body)))
				for b.Loop() {
					request, err := responses.Parse(shape.body)
					if err != nil {
						b.Fatal(err)
					}
					prompt, err := preparer.Prepare(request.ToNeutral(request.Input), target.Rules())
					if err != nil {
						b.Fatal(err)
					}
					Adapter(name).Encode(target, prompt)
				}
			})
		}
	}
}

type discarded struct{}

func (discarded) Send(string, []byte) {}

// BenchmarkDelta times the way of one piece of text, from a provider's event to Codex's.
func BenchmarkDelta(b *testing.B) {
	for name, event := range map[provider.Protocol]string{
		provider.Chat: `{"id":"chatcmpl-8f2c1d","object":"chat.completion.chunk","created":1800000000,"model":"m",` +
			`"choices":[{"index":0,"delta":{"content":"a word "},"finish_reason":null}]}`,
		provider.Anthropic: `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a word "}}`,
		provider.Google:    `{"candidates":[{"content":{"role":"model","parts":[{"text":"a word "}]},"index":0}],"modelVersion":"m"}`,
		provider.Responses: `{"type":"response.output_text.delta","sequence_number":1000,"item_id":"i","output_index":0,"delta":"a word "}`,
	} {
		b.Run(string(name), func(b *testing.B) {
			request, _ := responses.Parse(requestOf(1, 20, 15))
			prompt, _ := new(llm.Preparer).Prepare(request.ToNeutral(request.Input), llm.Rules{})
			decoder := Adapter(name).Codec.Decoder(provider.Traits{})
			encoder := responses.NewEncoder(discarded{}, request)
			encoder.Attempt("", prompt.Toolbox)
			data := []byte(event)
			var events []llm.Event
			b.ReportAllocs()
			for b.Loop() {
				events, _ = decoder.Decode(data, events[:0])
				if len(events) != 1 || encoder.Write(events[0]) != nil {
					b.Fatal(events)
				}
			}
		})
	}
}
