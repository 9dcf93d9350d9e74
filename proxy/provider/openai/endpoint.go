package openai

import (
	"regexp"
	"sync"

	"opencodex/proxy/provider"
)

// Endpoint takes a base URL with or without its /v1.
type Endpoint struct {
	// DefaultPath follows a base URL that has no path of its own.
	DefaultPath string
}

func (e Endpoint) root(c *provider.Config) string {
	if c.BaseURL == c.Origin() {
		return c.BaseURL + e.DefaultPath
	}
	if endsInVersion().MatchString(c.BaseURL) {
		return c.BaseURL
	}
	return c.BaseURL + "/v1"
}

var endsInVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^/]/v\d+((alpha|beta)\d*)?$`) })

// AnswerURL returns the address that a prompt is posted to.
func (e Endpoint) AnswerURL(t provider.Target) string {
	c := &t.Provider.Config
	if c.ResponsesPath != "" {
		return c.BaseURL + c.ResponsesPath
	}
	return e.root(c) + "/responses"
}

// ModelsURL returns the address of a page of the model list.
func (e Endpoint) ModelsURL(c *provider.Config, cursor string) string {
	if c.ResponsesPath != "" {
		return provider.OpenAIListPage(c.BaseURL+"/models", cursor)
	}
	return provider.OpenAIListPage(e.root(c)+"/models", cursor)
}
