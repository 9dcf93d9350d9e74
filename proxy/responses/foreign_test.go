package responses

import (
	"strings"
	"testing"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

func TestOpenAIGetsOnlyIDsAndNamesThatItTakes(t *testing.T) {
	long := strings.Repeat("c", 65)
	for name, c := range map[string]struct{ item, want string }{
		"a gateway's message": {`{"type":"message","id":"item_5d1e","role":"assistant"}`, `{"type":"message","role":"assistant"}`},
		"a gateway's call":    {`{"type":"function_call","id":"item_77ab","name":"f"}`, `{"type":"function_call","name":"f"}`},
		"another type's id":   {`{"type":"custom_tool_call","id":"fc_1","name":"f"}`, `{"type":"custom_tool_call","name":"f"}`},
		"an id in base64":     {`{"role":"assistant","id":"msg_a+b="}`, `{"role":"assistant"}`},
		"a gateway's thought": {`{"type":"reasoning","id":"think-1","encrypted_content":"x"}`, ``},
		"a name with spaces": {
			`{"type":"function_call","name":"run shell.command"}`, `{"type":"function_call","name":"` + llm.SafeName("run shell.command") + `"}`,
		},
		"a long call id": {
			`{"type":"function_call_output","call_id":"` + long + `"}`, `{"type":"function_call_output","call_id":"` + llm.SafeName(long) + `"}`,
		},
		"OpenAI's own":    {`{"type": "function_call","id":"fc_1","name":"7z"}`, `{"type": "function_call","id":"fc_1","name":"7z"}`},
		"an unknown type": {`{"type":"new","id":"x.y","name":"a b"}`, `{"type":"new","id":"x.y","name":"a b"}`},
	} {
		rewrite := new(Request).Rewrite(Items{ParseItem(rawjson.Value(c.item))})
		rewrite.RemoveForeign()
		var got string
		for _, item := range rewrite.Input {
			got += string(item.Raw)
		}
		if got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
