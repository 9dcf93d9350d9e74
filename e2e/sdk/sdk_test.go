package sdk_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"opencodex/e2e/sdk"
	"opencodex/internal/fake"
)

const (
	reasoning = "Let me think: ünïcödé."
	text      = "Two \"calls\" follow.\n"
	args      = `{"path":"a.txt"}`
)

func start(t *testing.T, protocol fake.Protocol, flavour fake.Flavour) *fake.Server {
	t.Helper()
	server := fake.Start(t, fake.Config{Protocol: protocol, Flavour: flavour, Script: fake.Sequence(fake.Reply{
		Reasoning: reasoning, Redacted: true, Text: text, Calls: []fake.Call{{Tool: "read", Args: args}, {Tool: "list"}},
		Usage: fake.Usage{Input: 100, Cached: 60, Output: 30, Reasoning: 10}, Split: []int{7, 1, 300},
	})})
	t.Cleanup(func() {
		for _, request := range server.Requests() {
			must(t, sdk.Check(request))
		}
	})
	return server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnthropicSDKReadsAndReplays(t *testing.T) {
	server := start(t, fake.Anthropic, "")
	client := anthropic.NewClient(anthropicoption.WithBaseURL(server.URL), anthropicoption.WithAPIKey(server.Key))
	params := anthropic.MessageNewParams{
		Model:     "claude-opus-5-5",
		MaxTokens: 4096,
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("go"))},
	}
	for range 2 {
		var message anthropic.Message
		stream := client.Messages.NewStreaming(t.Context(), params)
		for stream.Next() {
			must(t, message.Accumulate(stream.Current()))
		}
		must(t, stream.Err())
		blocks := message.Content
		usage := message.Usage
		same(t, []string{blocks[0].Thinking, blocks[1].Type, blocks[2].Text}, reasoning, "redacted_thinking", text)
		same(t, []string{string(blocks[3].Input), string(blocks[4].Input), string(message.StopReason)}, args, "{}", "tool_use")
		same(t, []int64{usage.InputTokens + usage.CacheCreationInputTokens, usage.CacheReadInputTokens, usage.OutputTokens}, 40, 60, 30)
		first := anthropic.NewToolResultBlock(blocks[3].ID, "one", false)
		second := anthropic.NewToolResultBlock(blocks[4].ID, "two", false)
		params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(first, second))
	}
	var listed []fake.Model
	pages := client.Models.ListAutoPaging(t.Context(), anthropic.ModelListParams{})
	for pages.Next() {
		listed = append(listed, fake.Model{ID: pages.Current().ID, Window: int(pages.Current().MaxInputTokens)})
	}
	must(t, pages.Err())
	same(t, listed, server.Models...)
}

func TestGeminiSDKReadsAndReplays(t *testing.T) {
	server := start(t, fake.Gemini, "")
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		APIKey:      server.Key,
		Backend:     genai.BackendGeminiAPI,
		HTTPOptions: genai.HTTPOptions{BaseURL: server.URL, APIVersion: "v1beta"},
	})
	must(t, err)
	history := genai.Text("go")
	for range 2 {
		said := map[bool]string{}
		var calls, results []*genai.Part
		var usage *genai.GenerateContentResponseUsageMetadata
		for chunk, err := range client.Models.GenerateContentStream(t.Context(), server.Model(), history, nil) {
			must(t, err)
			usage = chunk.UsageMetadata
			if usage != nil {
				continue
			}
			for _, part := range chunk.Candidates[0].Content.Parts {
				said[part.Thought] += part.Text
				if part.FunctionCall != nil {
					calls = append(calls, part)
					results = append(results, genai.NewPartFromFunctionResponse(part.FunctionCall.Name, map[string]any{"output": "done"}))
				}
			}
		}
		same(t, []any{said[true], said[false], calls[0].FunctionCall.Args["path"], calls[1].FunctionCall.Name}, reasoning, text, "a.txt", "list")
		same(t, []int32{usage.PromptTokenCount, usage.CachedContentTokenCount, usage.CandidatesTokenCount, usage.ThoughtsTokenCount},
			100, 60, 20, 10)
		history = append(history, genai.NewContentFromParts(calls, genai.RoleModel), genai.NewContentFromParts(results, genai.RoleUser))
	}
	var listed []fake.Model
	for model, err := range client.Models.All(t.Context()) {
		must(t, err)
		if slices.Contains(model.SupportedActions, "generateContent") {
			listed = append(listed, fake.Model{ID: strings.TrimPrefix(model.Name, "models/"), Window: int(model.InputTokenLimit)})
		}
	}
	same(t, listed, server.Models...)
}

func TestOpenAISDKReadsChat(t *testing.T) {
	// The other flavours stray from OpenAI's format on purpose.
	for _, flavour := range []fake.Flavour{fake.Plain, fake.DeepSeek, fake.Kimi, fake.Groq, fake.OpenRouter} {
		t.Run(string(flavour), func(t *testing.T) {
			server := start(t, fake.Chat, flavour)
			client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey(server.Key))
			stream := client.Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
				Model: server.Model(), Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("go")},
				StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
			})
			var whole openai.ChatCompletionAccumulator
			for stream.Next() {
				same(t, []bool{whole.AddChunk(stream.Current())}, true)
			}
			must(t, stream.Err())
			message := whole.Choices[0].Message
			same(t, []string{message.Content, whole.Choices[0].FinishReason}, text, "tool_calls")
			same(t, []string{message.ToolCalls[0].Function.Arguments, message.ToolCalls[1].Function.Name}, args, "list")
			same(t, []int64{whole.Usage.PromptTokens, whole.Usage.CompletionTokens}, 100, 30)
			models, err := client.Models.List(t.Context())
			must(t, err)
			same(t, []string{models.Data[0].ID}, server.Model())
		})
	}
}

func TestOpenAISDKReadsResponses(t *testing.T) {
	for protocol, path := range map[fake.Protocol]string{fake.Responses: "", fake.Azure: "/v1", fake.Native: ""} {
		t.Run(string(protocol), func(t *testing.T) {
			server := start(t, protocol, "")
			client := openai.NewClient(option.WithBaseURL(server.URL+path), option.WithAPIKey(server.Key), option.WithHeader("api-key", server.Key))
			input := responses.ResponseNewParamsInputUnion{OfString: openai.String("go")}
			stream := client.Responses.NewStreaming(t.Context(), responses.ResponseNewParams{Model: server.Model(), Input: input})
			var thought, said string
			var items []responses.ResponseOutputItemUnion
			var usage responses.ResponseUsage
			for stream.Next() {
				switch event := stream.Current().AsAny().(type) {
				case responses.ResponseReasoningSummaryTextDeltaEvent:
					thought += event.Delta
				case responses.ResponseTextDeltaEvent:
					said += event.Delta
				case responses.ResponseOutputItemDoneEvent:
					items = append(items, event.Item)
				case responses.ResponseCompletedEvent:
					usage = event.Response.Usage
				case nil:
					t.Errorf("the SDK does not know %s", stream.Current().RawJSON())
				}
			}
			must(t, stream.Err())
			same(t, []string{thought, said, items[1].AsMessage().Content[0].Text}, reasoning, text, text)
			same(t, []string{items[2].AsFunctionCall().Arguments, items[3].AsFunctionCall().Name}, args, "list")
			same(t,
				[]int64{usage.InputTokens, usage.InputTokensDetails.CachedTokens, usage.OutputTokens, usage.OutputTokensDetails.ReasoningTokens},
				100, 60, 30, 10)
		})
	}
}

func TestCheckFindsWhatAnSDKWouldDrop(t *testing.T) {
	for protocol, body := range map[fake.Protocol]string{
		fake.Chat:      `{"model":"m","messages":[{"role":"user","content":"hi","stray":1}]}`,
		fake.Responses: `{"model":"m","input":[{"type":"function_call","call_id":"c","name":"n","arguments":"{}","stray":1}]}`,
		fake.Anthropic: `{"model":"m","max_tokens":1,"messages":[{"role":"user","content":[{"type":"text","text":"hi","stray":1}]}]}`,
		fake.Gemini:    `{"contents":[{"role":"user","parts":[{"text":"hi","stray":1}]}]}`,
	} {
		request := &fake.Request{Protocol: protocol, Body: []byte(body)}
		if err := sdk.Check(request); err == nil || !strings.Contains(err.Error(), "/stray") {
			t.Errorf("%s: %v", protocol, err)
		}
		must(t, sdk.Check(request, "stray"))
	}
}
