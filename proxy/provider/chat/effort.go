package chat

import (
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// writeEffort writes the effort in the host's own form.
func writeEffort(b *rawjson.Builder, level string, traits *provider.Traits) {
	switch form := traits.Thinking; {
	case level == "":
	case form == provider.EnableEffort, form == provider.EnableBudget:
		writeEnabled(b, level, traits)
	case level == provider.Off:
		b.Raw(`,"thinking":{"type":"disabled"}`)
	case form == provider.Toggle, form == provider.ToggleEffort:
		writeToggle(b, level, traits)
	case form == provider.Budget:
		b.Key("thinking_budget").Int(provider.ThinkingTokens(level))
	case form == provider.Nested:
		b.Raw(`,"reasoning":{"effort":`).String(level).Raw("}")
	default:
		b.Key("reasoning_effort").String(level)
	}
}

func writeToggle(b *rawjson.Builder, level string, traits *provider.Traits) {
	b.Raw(`,"thinking":{"type":"enabled"`)
	if traits.KeepThinking {
		b.Raw(`,"clear_thinking":false`)
	}
	b.Raw("}")
	if traits.Thinking == provider.ToggleEffort {
		b.Key("reasoning_effort").String(level)
	}
}

func writeEnabled(b *rawjson.Builder, level string, traits *provider.Traits) {
	if level == provider.Off || level == string(effort.None) {
		b.Raw(`,"enable_thinking":false`)
		return
	}
	b.Raw(`,"enable_thinking":true`)
	if traits.KeepThinking {
		b.Raw(`,"preserve_thinking":true`)
	}
	if traits.Thinking == provider.EnableBudget {
		b.Key("thinking_budget").Int(provider.ThinkingTokens(level))
	} else {
		b.Key("reasoning_effort").String(level)
	}
}
