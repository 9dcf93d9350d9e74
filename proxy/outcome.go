package proxy

import (
	"opencodex/proxy/llm"
	"opencodex/proxy/route"
)

// Outcome is news of a request that its record may not hold, because it can quote the prompt.
type Outcome struct {
	// Destination, unless it is zero, is a model that the request is done with, and Failure
	// is nil if that answered.
	route.Destination
	Failure *llm.Error

	// Message, if set, is what the caller was told when the whole request failed.
	Message             string
	RequestID, ThreadID string
}

// noteModel reports how a candidate did, once no more attempts will be made at it.
func (x *exchange) noteModel(d route.Destination, err error) {
	if x.proxy.OnOutcome == nil {
		return
	}
	outcome := Outcome{Destination: d}
	if err != nil {
		outcome.Failure = llm.AsError(err)
	}
	x.proxy.OnOutcome(outcome)
}

func (x *exchange) noteMessage(message string) {
	if x.proxy.OnOutcome != nil {
		x.proxy.OnOutcome(Outcome{Message: message, RequestID: x.record.ID, ThreadID: x.record.ThreadID})
	}
}
