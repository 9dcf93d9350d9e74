package anthropic

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"opencodex/proxy/provider"
)

// Endpoint takes a base URL with or without its /v1.
type Endpoint struct{}

func root(base string) string { return strings.TrimSuffix(base, "/v1") + "/v1" }

// AnswerURL returns the address that a prompt is posted to.
func (Endpoint) AnswerURL(t provider.Target) string { return root(t.BaseURL()) + "/messages" }

// ModelsURL returns the address of a page of the model list.
func (Endpoint) ModelsURL(c *provider.Config, cursor string) string {
	address := root(c.BaseURL) + "/models?limit=1000"
	if cursor != "" {
		address += "&after_id=" + url.QueryEscape(cursor)
	}
	return address
}

// Sign adds the key and the version of the API.
func Sign(ctx context.Context, request *http.Request, c *provider.Config, key string) error {
	request.Header.Set("Anthropic-Version", "2023-06-01")
	if c.APIKeyTransport == "bearer" {
		return provider.Bearer(ctx, request, c, key)
	}
	return provider.KeyInHeader("X-Api-Key", "")(ctx, request, c, key)
}
