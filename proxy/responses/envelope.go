package responses

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// These marks begin the encrypted_content that we leave in Codex's threads.
// Threads outlive releases, so a mark's format must never change.
const (
	// ocxr2:<origin>:<base64 of the adapter's JSON>
	reasoningMark = "ocxr2:"
	// ocx1:<base64 of the summary>, which the TypeScript opencodex also writes.
	summaryMark = "ocx1:"
	// Every reasoning mark begins so, the TypeScript opencodex's too.
	anyReasoningMark = "ocxr"
)

func encodeState(origin string, data []byte) rawjson.Text {
	return base64.StdEncoding.AppendEncode([]byte(reasoningMark+origin+":"), data)
}

// decodeState returns nil for anything but our own intact envelope.
func decodeState(encrypted rawjson.Text) *llm.State {
	if !encrypted.HasPrefix(reasoningMark) {
		return nil
	}
	origin, encoded, _ := bytes.Cut(encrypted.Bytes()[len(reasoningMark):], []byte(":"))
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil || len(data) > 0 && !jsontext.Value(data).IsValid() {
		return nil
	}
	return &llm.State{Origin: string(origin), Data: data}
}

func encodeSummary(summary rawjson.Text) rawjson.Text {
	return base64.StdEncoding.AppendEncode([]byte(summaryMark), summary.Bytes())
}

func isCompaction(item *Item) bool {
	return item.Type.Is("compaction") || item.Type.Is("compaction_summary") || item.Type.Is("context_compaction")
}

// decodeSummary returns the text of a user message that stands for our summary.
func decodeSummary(encrypted rawjson.Text) (rawjson.Text, bool) {
	if !encrypted.HasPrefix(summaryMark) {
		return nil, false
	}
	summary, err := base64.StdEncoding.AppendDecode(nil, encrypted.Bytes()[len(summaryMark):])
	if err != nil {
		return rawjson.Escape(missingContext), true
	}
	return slices.Concat(rawjson.Escape(summaryPreface), rawjson.Escape(summary)), true
}

const (
	summaryPreface = "The earlier part of this thread was replaced by the notes below, to save space. Carry on from them; " +
		"do not redo finished work.\n\n"
	missingContext = "[The earlier part of this thread was compacted into a form that this model cannot read, so that context is missing. " +
		"Tell the user so in your next reply, and look at the workspace or ask before relying on earlier decisions.]"
	summaryRequest = "Stop working now and call no tool. " +
		"This thread is about to be replaced by notes that you write for whoever continues it, " +
		"who will see the user's messages and your notes and nothing else. Cover: the goal and its constraints; decisions and their reasons; " +
		"what is done, with exact paths, names and commands; sub-agents that are still running, with their ids; what failed; " +
		"and the next steps in order. " +
		"Reply with the summary alone."
)
