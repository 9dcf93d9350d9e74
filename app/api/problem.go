package api

// Severity is how much a Problem matters.
type Severity string

// The severities.
const (
	Failure Severity = "error"   // something does not work
	Warning Severity = "warning" // it works, but not as was asked
	Notice  Severity = "info"
)

// Code is the kind of a Problem. The package messages lists them, with their words.
type Code string

// Problem is something that the user should know.
type Problem struct {
	Code Code `json:"code"`
	// Reason tells apart the causes of one code.
	Reason   string   `json:"reason,omitzero"`
	Severity Severity `json:"severity"`
	// Subject is what it is about, such as a model. It and then Args fill in its words.
	Subject string   `json:"subject,omitzero"`
	Args    []string `json:"args,omitempty"`
	// Message is those words in English.
	Message string `json:"message"`
	Fix     *Fix   `json:"fix,omitzero"`
}

// Fix is a remedy: a command, and where one call does the same, that call.
type Fix struct {
	// Code names its words, which Args fill in. Label is them in English.
	Code    string   `json:"code"`
	Args    []string `json:"args,omitempty"`
	Label   string   `json:"label"`
	Command string   `json:"command"`
	Call
}

// SameAs reports whether two problems are about the same thing.
func (p Problem) SameAs(other Problem) bool {
	return p.Code == other.Code && p.Subject == other.Subject
}

// Sentence returns the message and the fix, for a client that shows only text.
func (p Problem) Sentence() string {
	if p.Fix == nil {
		return p.Message
	}
	return p.Message + " " + p.Fix.Label + ": " + p.Fix.Command
}
