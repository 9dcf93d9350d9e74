package protocol

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"opencodex/proxy/provider"
)

func TestWhereTheCloudsAreAsked(t *testing.T) {
	const (
		claude = "/publishers/anthropic/models/claude-sonnet-5:streamRawPredict"
		gemini = "/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse"
		global = "https://aiplatform.googleapis.com"
		in     = "/v1/projects/mine/locations/"
	)
	for _, c := range []struct{ name, base, model, want string }{
		{"vertex", global + in + "global", "claude-sonnet-5", global + in + "global" + claude},
		{"vertex", global + in + "us-east5", "claude-sonnet-5", "https://us-east5-aiplatform.googleapis.com" + in + "us-east5" + claude},
		{"vertex", global + in + "eu", "gemini-3.8-flash", "https://aiplatform.eu.rep.googleapis.com" + in + "eu" + gemini},
		{"vertex-express", "", "gemini-3.8-flash", global + "/v1" + gemini},
		{"bedrock", "https://host.example", "arn:aws:bedrock:r:1:profile/x", "https://host.example/model/" +
			"arn%3Aaws%3Abedrock%3Ar%3A1%3Aprofile%2Fx/invoke-with-response-stream"},
	} {
		target := configured(t, c.name, `{"baseUrl":"`+c.base+`"}`).Target(c.model)
		if got := Adapter(target.Protocol).Endpoint.AnswerURL(target); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestClaudeIsKnownByTheCloudsNames(t *testing.T) {
	const vertex = `{"baseUrl":"https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5","adapter":"vertex-google"}`
	const bedrock = `{"baseUrl":"https://bedrock-runtime.us-east-1.amazonaws.com","adapter":"bedrock"}`
	for _, c := range []struct{ settings, model, want string }{
		{bedrock, "global.anthropic.claude-sonnet-5-6", `bedrock "" 1000000 priced true`},
		{bedrock, "us.anthropic.claude-haiku-4-5-20251001-v1:0", `bedrock "budget" 200000 priced true`},
		{vertex, "claude-opus-5-6", `vertex-anthropic "" 1000000 priced false`},
		{vertex, "claude-sonnet-4@20250514", `vertex-anthropic "budget" 200000 priced false`},
	} {
		target := configured(t, "mine", c.settings).Target(c.model)
		got := fmt.Sprintf("%s %q %d priced %t", target.Protocol, target.Traits.Thinking, target.Traits.ContextWindow, target.Price() != nil)
		if got != c.want {
			t.Errorf("%s: got %s", c.model, got)
		}
	}
}

// The requests here are only signed, and never sent.
func TestALoginSignsOnlyForItsOwnCloud(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "made-up")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "made-up")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", t.TempDir())
	const refused = "needs a key of its own"
	for _, c := range []struct {
		protocol      provider.Protocol
		address, want string
	}{
		{provider.Bedrock, "https://bedrock-runtime.eu-west-3.amazonaws.com", "/eu-west-3/bedrock/"},
		{provider.Bedrock, "https://vpce-1.bedrock-runtime.us-west-2.vpce.amazonaws.com", "/us-west-2/bedrock/"},
		{provider.BedrockMessages, "https://bedrock-mantle.us-east-1.api.aws", "/us-east-1/bedrock-mantle/"},
		{provider.Bedrock, "http://bedrock-runtime.eu-west-3.amazonaws.com", refused},
		{provider.Bedrock, "https://bedrock-runtime.eu-west-3.amazonaws.com.example", refused},
		{provider.VertexGoogle, "https://googleapis.com.example", refused},
		{provider.VertexAnthropic, "https://gateway.example", refused},
	} {
		request := httptest.NewRequestWithContext(t.Context(), "POST", c.address, nil)
		err := Adapter(c.protocol).Sign(t.Context(), request, &provider.Config{}, "")
		if got := fmt.Sprint(request.Header.Get("Authorization"), err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", c.address, got)
		}
	}
}
