package anthropic

import (
	"net/http"

	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Host is who serves the API. The clouds take the model in the address, and the version in the body.
type Host uint8

// The hosts.
const (
	Direct Host = iota
	Bedrock
	Vertex
)

// open begins a request's body.
func (h Host) open(t provider.Target) *rawjson.Builder {
	b := new(rawjson.Builder)
	switch h {
	case Bedrock:
		return b.Raw(`{"anthropic_version":"bedrock-2023-05-31"`)
	case Vertex:
		return b.Raw(`{"anthropic_version":"vertex-2023-10-16","stream":true`)
	default:
		return b.Raw(`{"model":`).String(t.WireModel()).Raw(`,"stream":true`)
	}
}

// askFor names a beta in the body or in the headers that it returns.
func (h Host) askFor(b *rawjson.Builder, beta string) http.Header {
	switch {
	case beta == "":
		return nil
	case h == Bedrock:
		b.Key("anthropic_beta").Raw("[").String(beta).Raw("]")
		return nil
	default:
		return http.Header{"Anthropic-Beta": {beta}}
	}
}
