package api

import (
	"context"
	"net/http"
	"net/url"
)

// Lesson is a change of its requests that a model was found to need.
type Lesson struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Remedy is a topic, a slash and a name. Change says the same in words.
	Remedy string `json:"remedy"`
	Change string `json:"change"`
	// LearnedAt is in Unix milliseconds.
	LearnedAt int64 `json:"learnedAt"`
}

// Learned is the answer of GET /api/providers/learned.
type Learned struct {
	Lessons []Lesson `json:"lessons"`
}

// Learned returns what one provider's models were found to need, or with no name, every provider's.
func (c *Client) Learned(ctx context.Context, name string) (Learned, error) {
	return get[Learned](ctx, c, "/api/providers/learned"+query("name", name))
}

// Forgotten is the answer of DELETE /api/providers/learned.
type Forgotten struct {
	Outcome
	Forgotten int `json:"forgotten"`
}

// Forget drops what was learned of one of a provider's models, or with no model, of all.
func Forget(name, model string) Call {
	return newCall(http.MethodDelete, "/api/providers/learned?"+url.Values{"name": {name}, "model": {model}}.Encode(), nil)
}
