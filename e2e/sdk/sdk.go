// Package sdk has each vendor's own Go SDK judge a request that a fake received.
// It is apart from package fake because the SDKs are slow to compile.
package sdk

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"opencodex/internal/fake"
)

// generateContent is the body that genai assembles from its own types.
type generateContent struct {
	Contents          []*genai.Content        `json:"contents"`
	SystemInstruction *genai.Content          `json:"systemInstruction"`
	Tools             []*genai.Tool           `json:"tools"`
	ToolConfig        *genai.ToolConfig       `json:"toolConfig"`
	GenerationConfig  *genai.GenerationConfig `json:"generationConfig"`
	SafetySettings    []*genai.SafetySetting  `json:"safetySettings"`
}

// Check decodes the body into the request type of the protocol's SDK and encodes
// it again. The SDKs skip what they do not understand, so a value that does not
// come back is an error. Extensions names members that the host adds to the protocol.
func Check(r *fake.Request, extensions ...string) error {
	body := r.Body
	var params any
	switch r.Protocol {
	case fake.Chat:
		params = new(openai.ChatCompletionNewParams)
	case fake.Responses, fake.Azure, fake.Native:
		params = new(responses.ResponseNewParams)
	case fake.Anthropic:
		params = new(anthropic.MessageNewParams)
		if r.Header.Get("Anthropic-Beta") != "" {
			params = new(anthropic.BetaMessageNewParams)
		}
	case fake.Gemini:
		// The documented placeholder is base64url, which the service reads and the SDK's []byte does not.
		body = bytes.ReplaceAll(body, []byte("skip_thought_signature_validator"), []byte("c2tpcA=="))
		params = new(generateContent)
	}
	// The SDKs are written for the standard library's encoder.
	if err := stdjson.Unmarshal(body, params); err != nil {
		return fmt.Errorf("%T cannot decode the request: %w", params, err)
	}
	again, err := stdjson.Marshal(params)
	if err != nil {
		return fmt.Errorf("%T cannot encode the request: %w", params, err)
	}
	// The SDKs add "stream" as they send.
	if path := lost(body, again, append([]string{"stream"}, extensions...)); path != "" {
		return fmt.Errorf("%T does not keep %s", params, path)
	}
	return nil
}

// lost gives the path of the first value in sent that is not in kept.
func lost(sent, kept jsontext.Value, skipped []string) string {
	if kind := sent.Kind(); kind != '{' && kind != '[' {
		sent = sent.Clone()
		kept = kept.Clone()
		_, _ = sent.Canonicalize(), kept.Canonicalize() // an absent value stays absent
		// Encoders leave zero values out.
		if bytes.Equal(sent, kept) || len(kept) == 0 && slices.Contains([]string{`""`, "0", "false", "null"}, string(sent)) {
			return ""
		}
		return fmt.Sprintf(" = %.80s", sent)
	}
	before := members(sent)
	after := members(kept)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if path := lost(before[name], after[name], skipped); path != "" && !slices.Contains(skipped, name) {
			return "/" + name + path
		}
	}
	return ""
}

// members takes an object or an array apart. Anything else has none.
func members(value jsontext.Value) map[string]jsontext.Value {
	byName := map[string]jsontext.Value{}
	var list []jsontext.Value
	if json.Unmarshal(value, &list) != nil {
		_ = json.Unmarshal(value, &byName)
	}
	for i, element := range list {
		byName[strconv.Itoa(i)] = element
	}
	return byName
}
