// Package protocol is the one table of how each protocol is spoken.
package protocol

import (
	"opencodex/proxy/provider"
	"opencodex/proxy/provider/anthropic"
	"opencodex/proxy/provider/bedrock"
	"opencodex/proxy/provider/chat"
	"opencodex/proxy/provider/google"
	"opencodex/proxy/provider/openai"
	"opencodex/proxy/provider/vertex"
)

var adapters = map[provider.Protocol]provider.Adapter{
	provider.Chat: {
		Codec:    chat.Codec{},
		Endpoint: chat.Endpoint{},
		Framing:  provider.ServerSentEvents,
		Sign:     provider.Bearer,
	},
	provider.Anthropic: {
		Codec:    anthropic.Codec{},
		Endpoint: anthropic.Endpoint{},
		Framing:  provider.ServerSentEvents,
		Sign:     anthropic.Sign,
	},
	provider.Google: {
		Codec:    google.Codec{},
		Endpoint: google.Endpoint{},
		Framing:  provider.ServerSentEvents,
		Sign:     provider.KeyInHeader("X-Goog-Api-Key", ""), // so that it is in no URL
	},
	provider.Responses: {
		Codec:    openai.Codec{},
		Endpoint: openai.Endpoint{DefaultPath: "/v1"},
		Framing:  provider.ServerSentEvents,
		Sign:     provider.Bearer,
	},
	provider.Azure: {
		Codec:    openai.Codec{},
		Endpoint: openai.Endpoint{DefaultPath: "/openai/v1"}, // the portal shows the address without it
		Framing:  provider.ServerSentEvents,
		Sign:     provider.KeyInHeader("Api-Key", ""),
	},
	provider.Bedrock: {
		Codec:    anthropic.Codec{Host: anthropic.Bedrock},
		Endpoint: bedrock.Endpoint{},
		Framing:  bedrock.EventStream,
		Sign:     bedrock.Sign,
	},
	provider.BedrockMessages: {
		Codec:    anthropic.Codec{},
		Endpoint: anthropic.Endpoint{},
		Framing:  provider.ServerSentEvents,
		Sign:     bedrock.SignMessages,
	},
	provider.VertexAnthropic: {
		Codec:    anthropic.Codec{Host: anthropic.Vertex},
		Endpoint: vertex.Endpoint{Publisher: "anthropic", Call: "streamRawPredict"},
		Framing:  provider.ServerSentEvents,
		Sign:     vertex.SignClaude,
	},
	provider.VertexGoogle: {
		Codec:    google.Codec{},
		Endpoint: vertex.Endpoint{Publisher: "google", Call: "streamGenerateContent?alt=sse"},
		Framing:  provider.ServerSentEvents,
		Sign:     vertex.SignGemini,
	},
}

// Adapter returns the adapter of one of provider.Protocols. A provider that names
// any other protocol is unsupported, and is never asked.
func Adapter(protocol provider.Protocol) provider.Adapter { return adapters[protocol] }
