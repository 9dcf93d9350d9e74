// Package record is what the proxy reports about each request. A record holds
// only metadata: never a prompt, an answer, a key or a provider's own words.
package record

import (
	"time"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
)

// Statuses of requests that did not end with an HTTP status of their own.
const (
	// StatusAbandoned means that the caller left before the end.
	StatusAbandoned = 499
)

// Record describes one request. Its strings come from the caller, so they can
// be anything, but none is longer than 512 bytes.
type Record struct {
	ID      string
	Started time.Time
	// WebSocket is false for HTTP.
	WebSocket bool
	// Purpose is "turn", "compaction" or "helper". Prewarms are not recorded.
	Purpose string

	// RootID is the thread at the root of the agent tree. All three ids are
	// empty for a caller that is not Codex.
	RootID, ThreadID, ParentID string
	AgentName                  string
	// Child marks a spawned sub-agent.
	Child bool
	// Surface is "v1", "v2", "v3", or empty if the request offered no agent tools.
	Surface string
	// Model is what the caller asked for.
	Model           string
	RequestedEffort effort.Level
	// Preferred is the catalog slug of the user's delegation model, if any.
	Preferred string

	// The rest is set only at the end.

	// Provider and ServedModel, a catalog slug, are those of the last attempt.
	Provider, ServedModel string
	SentEffort            effort.Level
	// Status is 200 for a whole answer, and otherwise what the failure amounts to.
	Status    int
	ErrorCode string
	// CallsTools means that the agent's turn goes on after this answer.
	CallsTools bool
	Usage      llm.Usage
	// Estimated marks a Usage that the provider did not report.
	Estimated bool
	// FirstOutput is 0 if there was none.
	FirstOutput, Duration time.Duration
	// Failed lists the earlier targets that failed.
	Failed []Attempt
}

// Attempt is a target that failed before another was tried.
type Attempt struct {
	Provider, Model string
	Status          int
	ErrorCode       string
}

// Sink takes records. Its methods run on the request path, many at once, and
// must not block.
type Sink interface {
	// Begin admits a request, and must not keep r. An error refuses it for
	// good, with the error's text.
	Begin(r *Record) error
	// End follows every Begin, a refused one too, and may keep r.
	End(r *Record)
}
