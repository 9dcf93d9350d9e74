package responses

import (
	"cmp"
	"net/http"
	"slices"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// Metadata is what Codex says about a request. All of it is optional.
type Metadata struct {
	// SessionID is the thread at the root of the agent tree.
	SessionID      string `json:"session_id"`
	ThreadID       string `json:"thread_id"`
	ParentThreadID string `json:"parent_thread_id"`
	TurnID         string `json:"turn_id"`
	AgentName      string `json:"agent_name"`
	RequestKind    string `json:"request_kind"`
	ThreadSource   string `json:"thread_source"`
	SubagentKind   string `json:"subagent_kind"`
	// Effort is as the user chose it. The body never says ultra.
	Effort effort.Level `json:"reasoning_effort"`
	// CodeModeTools names the tools that are reached from inside exec.
	CodeModeTools rawjson.Value `json:"code_mode_tool_names"`
	// Workspaces has the thread's git repositories, by path.
	Workspaces rawjson.Value `json:"workspaces"`
	// Subagent is the x-openai-subagent header.
	Subagent string `json:"-"`
}

// Purpose is what a request is for.
type Purpose string

// The purposes. Helper covers titles, reviews and memory upkeep.
const (
	Turn       Purpose = "turn"
	Compaction Purpose = "compaction"
	Helper     Purpose = "helper"
	Prewarm    Purpose = "prewarm"
)

// Metadata reads the body's client metadata, falling back on the headers.
func (r *Request) Metadata(header http.Header) Metadata {
	value := func(name string) string {
		return cmp.Or(r.ClientMetadata.Get(name).Text().String(), header.Get(name))
	}
	var m Metadata
	if rawjson.Decode([]byte(value("x-codex-turn-metadata")), &m) != nil {
		m = Metadata{}
	}
	m.Subagent = value("x-openai-subagent")
	m.ParentThreadID = cmp.Or(m.ParentThreadID, value("x-codex-parent-thread-id"))
	m.SessionID = cmp.Or(m.SessionID, value("session_id"), header.Get("session-id"))
	m.ThreadID = cmp.Or(m.ThreadID, value("thread_id"), header.Get("thread-id"), m.SessionID)
	return m
}

// IsChild reports whether the request comes from a spawned sub-agent.
func (m Metadata) IsChild() bool {
	return m.Subagent == "collab_spawn" || m.SubagentKind == "thread_spawn"
}

// IsHelper reports whether the request is one that Codex makes on the side. Any
// kind that we do not know counts as one, since Codex keeps adding them.
func (m Metadata) IsHelper() bool {
	switch {
	case !slices.Contains([]string{"", "turn", "prewarm", "compaction"}, m.RequestKind):
		return true
	case m.ThreadSource == "thread_title":
		return true
	}
	return m.Subagent != "" && m.Subagent != "compact" && !m.IsChild()
}

// Purpose classifies the request.
func (r *Request) Purpose(m Metadata) Purpose {
	switch {
	case r.Prewarm:
		return Prewarm
	case r.WantsCompaction() || m.RequestKind == "compaction" || m.Subagent == "compact":
		return Compaction
	case m.IsHelper():
		return Helper
	}
	return Turn
}
