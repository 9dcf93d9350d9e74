package chat

import "opencodex/proxy/provider"

// Endpoint finds the calls directly under the base URL, whatever its version.
type Endpoint struct{}

// AnswerURL returns the address that a prompt is posted to.
func (Endpoint) AnswerURL(t provider.Target) string {
	return t.BaseURL() + "/chat/completions"
}

// ModelsURL returns the address of a page of the model list.
func (Endpoint) ModelsURL(c *provider.Config, cursor string) string {
	return provider.OpenAIListPage(c.BaseURL+"/models", cursor)
}
