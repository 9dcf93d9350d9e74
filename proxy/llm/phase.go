package llm

import "opencodex/proxy/rawjson"

// Phase is what a message of the assistant is for. Codex folds away commentary, and
// OpenAI's models work worse if their history has lost the label.
type Phase uint8

// The phases.
const (
	Unlabelled Phase = iota
	Commentary
	FinalAnswer
)

// ParsePhase reads the Responses API's word for a phase.
func ParsePhase(word rawjson.Text) Phase {
	for _, phase := range []Phase{Commentary, FinalAnswer} {
		if word.Is(phase.String()) {
			return phase
		}
	}
	return Unlabelled
}

// String returns the Responses API's word.
func (p Phase) String() string { return [...]string{"", "commentary", "final_answer"}[p] }
