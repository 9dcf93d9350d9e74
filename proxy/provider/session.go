package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"

	"opencodex/proxy/llm"
)

// Encode returns the codec's request, with the header by which some gateways keep a
// conversation on one host, and so in its cache.
func (a Adapter) Encode(t Target, prompt *llm.Prompt) Request {
	request := a.Codec.Encode(t, prompt)
	if t.Traits.SessionHeader == "" {
		return request
	}
	if request.Header == nil {
		request.Header = http.Header{}
	}
	request.Header.Set(t.Traits.SessionHeader, sessionOf(prompt))
	return request
}

// sessionOf is the same for each request of a conversation. It is a digest because a caller's
// key may hold what a header cannot. A caller with no key is known by its first message.
func sessionOf(prompt *llm.Prompt) string {
	name := []byte(prompt.CacheKey)
	if len(name) == 0 {
		name = prompt.Turns[0].Blocks[0].Text
	}
	digest := sha256.Sum256(name)
	return hex.EncodeToString(digest[:16])
}
