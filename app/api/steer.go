package api

import (
	"cmp"
	"net/http"
	"strings"
)

// ShortIDLength is how many characters a short id has.
const ShortIDLength = 8

// ShortID returns the form of an id that people are shown, and that every call takes.
// It is the end, because ids begin with the time, which siblings share.
func ShortID(threadID string) string {
	id := []rune(threadID)
	return string(id[max(0, len(id)-ShortIDLength):])
}

// Called returns what people know an agent by: its title, its nickname or its task's name, or "".
func (a Agent) Called() string {
	task := a.Name[strings.LastIndexByte(a.Name, '/')+1:]
	if a.Nickname != "" && task != "" {
		return a.Nickname + " · " + task
	}
	return cmp.Or(a.Title, a.Nickname, task)
}

// Steered is the answer to stopping or continuing an agent.
type Steered struct {
	OK bool `json:"ok"`
	// ThreadID is the whole id, in whichever form it was given.
	ThreadID string `json:"threadId"`
	// LimitsLifted means that the call lifted the limits of the agent's tree.
	LimitsLifted bool `json:"limitsLifted,omitzero"`
}

// StopAgent stops an agent and its descendants, or a root's descendants only.
func StopAgent(threadID string) Call {
	return newCall(http.MethodPost, "/api/agents/stop"+query("threadId", threadID), nil)
}
