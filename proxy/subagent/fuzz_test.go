package subagent_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

// FuzzTask puts any text around a token in a task. The token must never reach a
// routed provider, OpenAI must still get it, and no readable word may be lost.
func FuzzTask(f *testing.F) {
	const envelope = "Message Type: NEW_TASK\nTask name: /root/a\nSender: /root\nPayload:\n"
	f.Add(envelope, "", "", uint8(0))
	f.Add("", "[CXC-HOOK] note\n\n", "\r\n", uint8(2))
	f.Add("read this", "and \"this\"\\", "é\x00", uint8(1))
	f.Fuzz(func(t *testing.T, text, before, after string, blocks uint8) {
		token := base64.URLEncoding.EncodeToString(append([]byte{0x80}, bytes.Repeat([]byte{blocks}, 72+16*int(blocks%8))...))
		task := func(slot string) responses.Items {
			return responses.Items{responses.ParseItem(fmt.Appendf(nil,
				`{"type":"agent_message","content":[{"type":"input_text","text":%s},{"type":"encrypted_content","encrypted_content":%s}]}`,
				rawjson.String(text), rawjson.String(slot)))}
		}
		sealed := task(before + " " + token + " " + after)
		revealed := subagent.RevealPlain(sealed)
		if raw := revealed[0].Raw; !jsontext.Value(raw).IsValid() || !bytes.Contains(raw, []byte(`"encrypted_content":"`+token+`"`)) {
			t.Fatalf("OpenAI would get %s", raw)
		}
		if again := subagent.RevealPlain(revealed); !again[0].Equal(revealed[0]) {
			t.Fatalf("revealing twice gives %s, and once %s", again[0].Raw, revealed[0].Raw)
		}
		if got := routedText(sealed); strings.Contains(got, token) && !strings.Contains(text+before+after, token) {
			t.Fatalf("a routed provider would get the token: %q", got)
		}
		const words = "\n\nfix the build\n\n"
		readable := task(before + words + after)
		if subagent.Unreadable(readable) || !strings.Contains(routedText(readable), words) {
			t.Fatalf("a readable task is refused or lost: %q", routedText(readable))
		}
		if (text == envelope || strings.TrimSpace(text) == "") && !subagent.Unreadable(task(token)) {
			t.Fatal("a task of nothing but ciphertext is taken for readable")
		}
		if subagent.Unreadable(slices.Concat(sealed, responses.Items{responses.NewMessage("user", rawjson.Escape(text))})) {
			t.Fatal("ciphertext earlier in the history is taken for the task")
		}
	})
}

func routedText(input responses.Items) (text string) {
	for _, block := range new(responses.Request).ToNeutral(subagent.HideCiphertext(subagent.RevealPlain(input))).History {
		text += block.Text.String()
	}
	return text
}
