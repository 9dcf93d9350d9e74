package subagent

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

// UnreadableTaskCode is the error code for a task that only OpenAI can read.
const UnreadableTaskCode = "unreadable_encrypted_agent_task"

const (
	placeholder = "[encrypted by OpenAI; not readable here]"
	// The shortest Fernet token: 73 bytes, in base64.
	minTokenLength = 100
	// A run of base64 this long in an encrypted slot is not taken for plain text.
	minOpaqueLength = 64
)

var (
	taskEnvelope = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^Message Type: *NEW_TASK.*\nTask name:.*\nSender:.*\nPayload:[ \t\r]*$`)
	})
	hookParagraph = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?ims)^\[CXC-[^\]\n]*\].*?(\n[ \t\r]*\n|\z)`)
	})
)

// withoutFraming removes what Codex and its hooks put around a task.
func withoutFraming(text string) string {
	text = taskEnvelope().ReplaceAllString(text, "\n\n")
	return hookParagraph().ReplaceAllString(text, "")
}

// Unreadable reports whether input ends in a task that is nothing but ciphertext.
func Unreadable(input responses.Items) bool {
	for _, item := range slices.Backward(input) {
		if item.Type.Is("compaction_trigger") || item.Type.Is("additional_tools") {
			continue
		}
		return item.Type.Is("agent_message") && onlyCiphertext(item.Content)
	}
	return false
}

// Sealed reports whether the latest task in input is nothing but ciphertext, however much work has followed it.
func Sealed(input responses.Items) bool {
	for _, item := range slices.Backward(input) {
		if !item.Type.Is("agent_message") || len(item.Content) == 0 {
			continue
		}
		hasSlot := slices.ContainsFunc(item.Content, func(p responses.Part) bool { return p.Encrypted != nil })
		if hasSlot && onlyCiphertext(item.Content) {
			return true
		}
		if item.Content[0].Text.Head(64).Contains("NEW_TASK") {
			return false
		}
	}
	return false
}

func onlyCiphertext(parts responses.Parts) bool {
	var readable []string
	encrypted := false
	for _, p := range parts {
		switch string(p.Type) {
		case "input_text", "text":
			readable = append(readable, p.Text.String())
		case "encrypted_content":
			for _, s := range splitTokens(p.Encrypted.String()) {
				encrypted = encrypted || s.token
				if !s.token {
					readable = append(readable, s.text)
				}
			}
		}
	}
	return encrypted && strings.TrimSpace(withoutFraming(strings.Join(readable, "\n\n"))) == ""
}

// RevealPlain turns plain text that sits in an encrypted slot into text, which
// is where Codex puts a routed parent's task if it ignores our marker.
func RevealPlain(input responses.Items) responses.Items {
	return input.Edit(func(item *responses.Item) *responses.Item {
		if !slices.ContainsFunc(item.Content, holdsPlainText) {
			return item
		}
		var content []rawjson.Value
		for _, raw := range item.Raw.Object().Get("content").Elements() {
			var p responses.Part
			if new(rawjson.Reader).Decode(raw, &p) != nil || !holdsPlainText(p) {
				content = append(content, raw)
				continue
			}
			for _, s := range splitTokens(p.Encrypted.String()) {
				part := `{"type":"input_text","text":`
				if s.token {
					part = `{"type":"encrypted_content","encrypted_content":`
				}
				content = append(content, rawjson.Value(part+string(rawjson.String(s.text))+"}"))
			}
		}
		return item.With("content", rawjson.Array(content))
	})
}

func holdsPlainText(p responses.Part) bool {
	return p.Type.Is("encrypted_content") && (len(p.Encrypted) < minOpaqueLength ||
		strings.ContainsFunc(p.Encrypted.String(), func(r rune) bool { return !inToken(r) && r != '+' && r != '/' }))
}

// HideCiphertext replaces, for a routed provider, what OpenAI encrypted: in
// messages between agents, and in the calls that sent them. Tokens anywhere
// else are the user's own data. The result is fit only for ToNeutral.
func HideCiphertext(input responses.Items) responses.Items {
	return input.Edit(func(item *responses.Item) *responses.Item {
		sealed := func(p responses.Part) bool {
			return p.Encrypted != nil || item.Type.Is("agent_message") && mayHoldToken(p.Text)
		}
		switch {
		case slices.ContainsFunc(item.Content, sealed):
			hidden := *item
			hidden.Content = slices.Clone(item.Content)
			for i, p := range hidden.Content {
				if p.Encrypted != nil {
					hidden.Content[i] = responses.Part{Text: rawjson.Text(placeholder)}
				} else {
					hidden.Content[i].Text = hideTokens(p.Text)
				}
			}
			return &hidden
		case item.Name != nil && responses.CarriesTask(string(item.Name)) && mayHoldToken(item.Arguments.Text()):
			hidden := *item
			hidden.Arguments = rawjson.String(hideTokens(item.Arguments.Text()).String())
			return &hidden
		}
		return item
	})
}

func mayHoldToken(text rawjson.Text) bool { return len(text) >= minTokenLength }

func hideTokens(text rawjson.Text) rawjson.Text {
	if !mayHoldToken(text) {
		return text
	}
	var out strings.Builder
	for _, s := range splitTokens(text.String()) {
		if s.token {
			s.text = placeholder
		}
		out.WriteString(s.text)
	}
	return rawjson.Escape(out.String())
}

type segment struct {
	text  string
	token bool
}

// splitTokens cuts text into Fernet tokens and what lies between them.
func splitTokens(text string) []segment {
	var segments []segment
	from := 0
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && inToken(rune(text[end])) {
			end++
		}
		if isToken(text[start:end]) {
			if start > from {
				segments = append(segments, segment{text: text[from:start]})
			}
			segments = append(segments, segment{text[start:end], true})
			from = end
		}
		start = end
	}
	if from < len(text) {
		segments = append(segments, segment{text: text[from:]})
	}
	return segments
}

func inToken(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-' || r == '='
}

// isToken checks Fernet's layout: a version byte, 56 bytes of time, IV and
// signature, and whole cipher blocks.
func isToken(run string) bool {
	const version, overhead, block = 0x80, 57, 16
	if len(run) < minTokenLength {
		return false
	}
	data, err := base64.URLEncoding.Strict().DecodeString(run)
	return err == nil && data[0] == version && len(data) > overhead && (len(data)-overhead)%block == 0
}
