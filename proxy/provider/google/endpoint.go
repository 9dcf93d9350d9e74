package google

import (
	"net/url"
	"strings"

	"opencodex/proxy/provider"
)

// Endpoint takes a base URL with or without its version.
type Endpoint struct{}

func root(base string) string {
	if strings.HasSuffix(base, "/v1") {
		return base
	}
	return strings.TrimSuffix(base, "/v1beta") + "/v1beta"
}

// AnswerURL returns the address that a prompt is posted to, which names the model.
func (Endpoint) AnswerURL(t provider.Target) string {
	model := url.PathEscape(strings.TrimPrefix(t.WireModel(), "models/"))
	return root(t.BaseURL()) + "/models/" + model + ":streamGenerateContent?alt=sse"
}

// ModelsURL returns the address of a page of the model list.
func (Endpoint) ModelsURL(c *provider.Config, cursor string) string {
	address := root(c.BaseURL) + "/models?pageSize=1000"
	if cursor != "" {
		address += "&pageToken=" + url.QueryEscape(cursor)
	}
	return address
}
