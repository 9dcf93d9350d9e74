package google

import (
	"net/url"
	"strings"

	"opencodex/proxy/provider"
)

// Endpoint takes a base URL with or without its /v1beta.
type Endpoint struct{}

func root(c *provider.Config) string { return strings.TrimSuffix(c.BaseURL, "/v1beta") + "/v1beta" }

// AnswerURL returns the address that a prompt is posted to, which names the model.
func (Endpoint) AnswerURL(t provider.Target) string {
	model := url.PathEscape(strings.TrimPrefix(t.WireModel(), "models/"))
	return root(&t.Provider.Config) + "/models/" + model + ":streamGenerateContent?alt=sse"
}

// ModelsURL returns the address of a page of the model list.
func (Endpoint) ModelsURL(c *provider.Config, cursor string) string {
	address := root(c) + "/models?pageSize=1000"
	if cursor != "" {
		address += "&pageToken=" + url.QueryEscape(cursor)
	}
	return address
}
