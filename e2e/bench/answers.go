//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
)

// answer is what the model says, in pieces that are already escaped for JSON.
type answer struct {
	reasoning, text []string
	// calls has the fragments of each call's arguments.
	calls [][]string
}

func newAnswer(w workload, words *wordSource) (a answer) {
	pieces := func(n int) (out []string) {
		for range n {
			out = append(out, words.word()+" ")
		}
		return out
	}
	a.text = pieces(w.deltas)
	if w.calls > 0 {
		a.reasoning = pieces(w.deltas)
	}
	for range w.calls {
		a.calls = append(a.calls, slices.Concat([]string{`{\"path\":\"`}, pieces(w.deltas/w.calls), []string{`\",\"limit\":10}`}))
	}
	return a
}

func (a answer) events() map[string][]string {
	return map[string][]string{
		"completions":           a.chat(),
		"messages":              a.anthropic(),
		"streamGenerateContent": a.gemini(),
		"responses":             a.responses(),
	}
}

type eventList []string

func (e *eventList) add(format string, args ...any) { *e = append(*e, fmt.Sprintf(format, args...)) }

func (e *eventList) each(format string, pieces []string) {
	for _, piece := range pieces {
		e.add(format, piece)
	}
}

func (a answer) chat() (e eventList) {
	const head = `{"id":"chatcmpl-8f2c1d","object":"chat.completion.chunk","created":1800000000,"model":"m","choices":[{"index":0,"delta":`
	const tail = `,"finish_reason":null}]}`
	e.each(head+`{"reasoning_content":"%s"}`+tail, a.reasoning)
	e.each(head+`{"content":"%s"}`+tail, a.text)
	for i, fragments := range a.calls {
		e.add(head+`{"tool_calls":[{"index":%d,"id":"call_new%[1]d","type":"function","function":{"name":"tool_0","arguments":""}}]}`+tail, i)
		e.each(head+fmt.Sprintf(`{"tool_calls":[{"index":%d,`, i)+`"function":{"arguments":"%s"}}]}`+tail, fragments)
	}
	e.add(head + `{},"finish_reason":"stop"}],"usage":{"prompt_tokens":900,"completion_tokens":90,"total_tokens":990}}`)
	return append(e, "[DONE]")
}

func (a answer) anthropic() (e eventList) {
	e.add(`{"type":"message_start","message":{"id":"msg_1","role":"assistant","content":[],"usage":{"input_tokens":900,"output_tokens":1}}}`)
	index := 0
	block := func(start, delta string, pieces []string) {
		if len(pieces) > 0 {
			e.add(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start)
			e.each(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, delta), pieces)
			e.add(`{"type":"content_block_stop","index":%d}`, index)
			index++
		}
	}
	block(`{"type":"thinking","thinking":"","signature":"c2lnbmVk"}`, `{"type":"thinking_delta","thinking":"%s"}`, a.reasoning)
	block(`{"type":"text","text":""}`, `{"type":"text_delta","text":"%s"}`, a.text)
	for i, fragments := range a.calls {
		use := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"tool_0","input":{}}`, i)
		block(use, `{"type":"input_json_delta","partial_json":"%s"}`, fragments)
	}
	return append(e, `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":90}}`, `{"type":"message_stop"}`)
}

func (a answer) gemini() (e eventList) {
	const head, tail = `{"candidates":[{"content":{"role":"model","parts":[`, `]},"index":0}],"modelVersion":"m","responseId":"8f2c1d"}`
	e.each(head+`{"thought":true,"text":"%s"}`+tail, a.reasoning)
	e.each(head+`{"text":"%s"}`+tail, a.text)
	for _, fragments := range a.calls {
		args := strings.ReplaceAll(strings.Join(fragments, ""), `\"`, `"`)
		e.add(head+`{"functionCall":{"name":"tool_0","args":%s},"thoughtSignature":"c2lnbmVk"}`+tail, args)
	}
	return append(e, `{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":900,"candidatesTokenCount":90}}`)
}

func (a answer) responses() (e eventList) {
	e.add(`{"type":"response.created","response":{"id":"resp_1","status":"in_progress","output":[]}}`)
	var items []string
	item := func(deltaType, whole string, pieces []string) {
		if len(pieces) > 0 {
			const delta = `{"type":"response.%s.delta","sequence_number":1000,"item_id":"item_8f2c1d","output_index":%d,"delta":"%%s"}`
			e.each(fmt.Sprintf(delta, deltaType, len(items)), pieces)
			items = append(items, fmt.Sprintf(whole, strings.Join(pieces, "")))
			e.add(`{"type":"response.output_item.done","item":%s}`, items[len(items)-1])
		}
	}
	item("reasoning_summary_text",
		`{"type":"reasoning","id":"rs_1","encrypted_content":"c2lnbmVk","summary":[{"type":"summary_text","text":"%s"}]}`, a.reasoning)
	item("output_text", `{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"%s"}]}`, a.text)
	for i, fragments := range a.calls {
		call := fmt.Sprintf(`{"type":"function_call","call_id":"call_new%d","name":"tool_0","arguments":"%%s"}`, i)
		item("function_call_arguments", call, fragments)
	}
	e.add(`{"type":"response.completed","response":{"id":"resp_1","output":[%s],"usage":{"input_tokens":900,"output_tokens":90,`+
		`"total_tokens":990}}}`, strings.Join(items, ","))
	return e
}
