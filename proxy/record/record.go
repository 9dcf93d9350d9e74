// Package record is what the proxy reports about each request. A record holds
// only metadata: never a prompt, an answer, a key or a provider's own words.
package record

import (
	"strings"
	"time"

	"opencodex/proxy/cost"
	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
)

// The status and the code of a request whose caller left before the end.
const (
	StatusAbandoned = 499
	CodeAbandoned   = "abandoned"
)

// Record describes one request. Its strings come from the caller, so they can
// be anything, but none is longer than 512 bytes.
type Record struct {
	ID      string
	Started time.Time
	// WebSocket is false for HTTP.
	WebSocket bool
	// Purpose is "turn", "compaction" or "helper", or on a request of our own "search" or "vision". Prewarms are not recorded.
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
	// Project is the name of a root's repository or directory. The sink gives it to the rest of the tree.
	Project string
	// OffTeam and MovedTo are those of the request's plan.
	OffTeam bool
	MovedTo string
	// Interrupt, on a child's request, ends it with a Stopped. The sink may keep it until End.
	Interrupt func(cause error)

	// The rest is set only at the end.

	// Attempts has each try at a model, in order. A request that we refused has none.
	Attempts []Attempt
	// Status is 200 for a whole answer, and otherwise what the failure amounts to.
	Status    int
	ErrorCode string
	// CallsTools means that the agent's turn goes on after this answer.
	CallsTools bool
	// FirstOutput is 0 if there was none.
	FirstOutput, Duration time.Duration
}

// Attempt is one try at one model.
type Attempt struct {
	// Model is a catalog slug.
	Provider, Model string
	// Status is 200 for a whole answer, and otherwise what the failure amounts to.
	Status    int
	ErrorCode string
	Spent
	Cost cost.Sum
	// Saving is set by the sink, on a child's attempts.
	Saving cost.Saving
}

// Spent is what one attempt used, whether or not it succeeded.
type Spent struct {
	// Effort is as it was sent.
	Effort effort.Level
	Usage  llm.Usage
	// Estimated marks a Usage that the provider did not report.
	Estimated bool
	// Bill is the cost that the provider reported, if it did.
	Bill cost.Bill
}

// Add notes an attempt. A repeat of the last that cost nothing says nothing new, and
// a request that queues behind a rate limit can make hundreds.
func (r *Record) Add(attempt Attempt) {
	if attempt != r.Last() || attempt.Usage != (llm.Usage{}) {
		r.Attempts = append(r.Attempts, attempt)
	}
}

// Last returns the attempt that decided the outcome, or a zero one.
func (r *Record) Last() Attempt {
	if len(r.Attempts) == 0 {
		return Attempt{}
	}
	return r.Attempts[len(r.Attempts)-1]
}

// Usage sums the tokens of all attempts.
func (r *Record) Usage() (total llm.Usage) {
	for _, attempt := range r.Attempts {
		total = total.Plus(attempt.Usage)
	}
	return total
}

// Cost sums the cost of all attempts.
func (r *Record) Cost() (total cost.Sum) {
	for _, attempt := range r.Attempts {
		total = total.Plus(attempt.Cost)
	}
	return total
}

// Clip returns a caller's string at a length that a record may hold.
func Clip[S ~string](s S) S {
	const maxBytes = 512
	if len(s) <= maxBytes {
		return s
	}
	return S(strings.ToValidUTF8(strings.Clone(string(s[:maxBytes])), ""))
}

// CodeStopped is the code of a request that ended on a Stopped.
const CodeStopped = "agent_stopped"

// Stopped is the error for a request of an agent that the user has stopped.
type Stopped string

func (s Stopped) Error() string { return string(s) }

// Sink takes records. Its methods run on the request path, many at once. Begin
// and End must not block.
type Sink interface {
	// Begin admits a request, and must not keep r. An error refuses it for
	// good, with the error's text.
	Begin(r *Record) error
	// End follows every Begin, a refused one too, and may keep r.
	End(r *Record)
	// ModelOf returns the model that a thread last asked for, or "" if that is
	// unknown. It is asked only for side requests, and may wait for the disk.
	ModelOf(threadID string) string
}
