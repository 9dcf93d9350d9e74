package health

import (
	"slices"
	"strings"
	"sync"
)

const (
	maxFailures     = 500
	maxMessageBytes = 2000
)

// Failures remembers what Codex was told of the latest failed requests, cause and remedy.
// It is safe for concurrent use, and the zero value is ready.
type Failures struct {
	mu sync.Mutex // guards latest
	// latest has the oldest first.
	latest []failure
}

type failure struct{ requestID, threadID, message string }

// Note remembers one, and forgets the oldest if there are many.
func (f *Failures) Note(requestID, threadID, message string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.latest) == maxFailures {
		f.latest = slices.Delete(f.latest, 0, 1)
	}
	// A refusal of ours can quote a model's name of any length.
	message = strings.Clone(strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], ""))
	f.latest = append(f.latest, failure{requestID, threadID, message})
}

// Of returns the message for a request, or the last for a thread, by its id. It is "" if that is forgotten.
func (f *Failures) Of(id string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, known := range slices.Backward(f.latest) {
		if id != "" && (known.requestID == id || known.threadID == id) {
			return known.message
		}
	}
	return ""
}
