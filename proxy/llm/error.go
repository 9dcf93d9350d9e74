package llm

import (
	"errors"
	"fmt"
	"time"
)

// Fault classifies a failure. Retries, hops and what Codex is told are all
// decided on it, never on a message.
type Fault string

// The faults.
const (
	Rejected    Fault = "invalid_request"   // the provider will never take this request
	Auth        Fault = "authentication"    // the key is missing, wrong or not allowed
	NoLogin     Fault = "cloud_login"       // the login to a cloud gave no credentials, so nothing was sent
	NotFound    Fault = "not_found"         // no such model or endpoint
	Quota       Fault = "quota_exhausted"   // waiting minutes will not help
	RateLimited Fault = "rate_limited"      // waiting will help
	Unavailable Fault = "unavailable"       // overloaded, failing or out of reach
	Stalled     Fault = "stalled"           // silent for too long
	Broken      Fault = "broken_stream"     // cut short or unreadable
	Empty       Fault = "empty_answer"      // finished with no text and no call
	Overflow    Fault = "context_overflow"  // the history does not fit
	SmallWindow Fault = "window_too_small"  // a local server has loaded too small a window for any turn
	OutputLimit Fault = "max_output_tokens" // the answer did not fit
	Filtered    Fault = "content_filter"    // withheld by the provider's policy
	Locked      Fault = "keychain_locked"   // our keychain would not give the key, so nothing was sent
)

// Error is a provider's failure.
type Error struct {
	Fault Fault
	// Status is the HTTP status, or 0 if the failure came in a stream.
	Status int
	// Message is the cause, often in the provider's words. It may quote the
	// request, so it is shown to the caller but never stored.
	Message string
	// RetryAfter is how long the provider asked us to wait, or 0.
	RetryAfter time.Duration
	// Final means that the provider asked us not to retry.
	Final bool
	// Unreachable means that no connection could be made.
	Unreachable bool
	// Usage is what the failed answer cost, where that is known.
	Usage Usage
}

// Errorf returns an Error with a formatted message.
func Errorf(fault Fault, format string, args ...any) *Error {
	return &Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error in err. Any other failure counts as a broken stream.
func AsError(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	return Errorf(Broken, "%v", err)
}

func (e *Error) Error() string { return e.Message }
