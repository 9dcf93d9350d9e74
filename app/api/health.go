package api

import (
	"context"
	"net/http"
	"net/url"

	"opencodex/proxy/llm"
)

// HealthState is what real requests have shown.
type HealthState string

// The states. Reading a list of models never makes anything Working.
const (
	Working HealthState = "working"
	Failing HealthState = "failing"
	Untried HealthState = "untried"
)

// Condition is the health of a provider or of a model: the newest fact about it.
type Condition struct {
	// State is "working", "failing" or "untried".
	State HealthState `json:"state"`
	// At is when that was seen, in milliseconds since 1970.
	At int64 `json:"at,omitzero"`
	// Code and Status are those of the failure.
	Code   string `json:"code,omitzero"`
	Status int    `json:"status,omitzero"`
	// Cause has the provider's own words. They are lost when the service ends.
	Cause string `json:"cause,omitzero"`
}

// Unreachable is the Code of a provider to which no connection could be made.
const Unreachable = "unreachable"

// ProviderHealth is a provider's condition, with that of each of its models that has been tried.
type ProviderHealth struct {
	Provider string `json:"provider"`
	Condition
	Models map[string]Condition `json:"models,omitempty"`
}

// LiveTest is the answer of POST /api/providers/live-test.
type LiveTest struct {
	// OK means that the model called the tool and used its result, as an agent must.
	OK         bool   `json:"ok"`
	Model      string `json:"model"`
	Answered   bool   `json:"answered"`
	CallsTools bool   `json:"callsTools"`
	UsesResult bool   `json:"usesResult"`
	Reasons    bool   `json:"reasons"`
	// FirstOutputMs is that of the first request. The others sum both.
	FirstOutputMs int64     `json:"firstOutputMs"`
	DurationMs    int64     `json:"durationMs"`
	Usage         llm.Usage `json:"usage"`
	Cost
	Error string `json:"error,omitzero"`
}

// LiveTestCall spends a few tokens on one of a provider's models. With no model named, the service picks one.
func LiveTestCall(name, model string) Call {
	return newCall(http.MethodPost, "/api/providers/live-test?"+url.Values{"name": {name}, "model": {model}}.Encode(), nil)
}

// TestLive makes that call.
func (c *Client) TestLive(ctx context.Context, name, model string) (LiveTest, error) {
	return Send[LiveTest](ctx, c, LiveTestCall(name, model))
}
