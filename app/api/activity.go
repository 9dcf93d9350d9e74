package api

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"opencodex/proxy/llm"
)

// AgentState is what an agent is doing.
type AgentState string

// The states.
const (
	// Running means in a request, or in the tool calls between two.
	Running AgentState = "running"
	Done    AgentState = "done"
	Failed  AgentState = "failed"
	// Interrupted means that its work broke off: Codex or the service went away in the middle of it.
	Interrupted AgentState = "interrupted"
	// Limited means that its last request was refused by a tree limit.
	Limited AgentState = "limited"
	// AgentStopped means that the user stopped it, or an agent above it.
	AgentStopped AgentState = "stopped"
)

// Agent is one thread of a tree. Its counts are its own, except TotalTokens and Whole.
type Agent struct {
	ThreadID string `json:"threadId"`
	Name     string `json:"name"`
	// Title and Project are a root's, and Role and Nickname a child's, where Codex knows them.
	Title    string `json:"title,omitzero"`
	Project  string `json:"project,omitzero"`
	Role     string `json:"role,omitzero"`
	Nickname string `json:"nickname,omitzero"`
	// Surface is as it was seen on the wire.
	Surface string `json:"surface"`
	// Model is what was asked for, and ServedModel what answered.
	Model           string `json:"model"`
	ServedModel     string `json:"servedModel"`
	Provider        string `json:"provider"`
	RequestedEffort string `json:"requestedEffort"`
	SentEffort      string `json:"sentEffort"`
	// State is "running", "done", "failed", "interrupted", "limited" or "stopped".
	State    AgentState `json:"state"`
	Requests int        `json:"requests"`
	// Searches and Descriptions count what other models have done for it. Its requests, tokens and cost include them.
	Searches     int `json:"searches,omitzero"`
	Descriptions int `json:"descriptions,omitzero"`
	llm.Usage
	// TotalTokens is input and output, with those of all descendants.
	TotalTokens int `json:"totalTokens"`
	Cost
	Whole TotalCost `json:",embed"`
	// Saving is set on a root.
	Saving *Saving `json:",embed"`
	// CacheMisses counts its last turns that missed the cache, once it keeps missing.
	CacheMisses int `json:"cacheMisses,omitzero"`
	// Error is the code of the last request's failure.
	Error Nullable `json:"error"`
	// Message is what Codex was told of that, while the service remembers it.
	Message string `json:"message,omitzero"`
	// Inherited marks a child that runs on its parent's model although
	// PreferredModel was the delegation model.
	Inherited      bool   `json:"inherited,omitzero"`
	PreferredModel string `json:"preferredModel,omitzero"`
	// OffTeam marks a child that runs outside the team. MovedTo is the team's model that one was given instead.
	OffTeam bool   `json:"offTeam,omitzero"`
	MovedTo string `json:"movedTo,omitzero"`
	// Stopped marks the agent that the user named in a stop, which may be a root.
	Stopped bool `json:"stopped,omitzero"`
	// LimitReached, on a root, is the name of a limit or a budget once its children
	// have been refused. LimitsLifted means that the user let it continue.
	LimitReached string `json:"limitReached,omitzero"`
	LimitsLifted bool   `json:"limitsLifted,omitzero"`
	// StartedAt and UpdatedAt are in milliseconds since 1970.
	StartedAt int64   `json:"startedAt"`
	UpdatedAt int64   `json:"updatedAt"`
	Children  []Agent `json:"children"`
}

// Held reports whether a limit holds the tree of this root back.
func (a Agent) Held() bool { return a.LimitReached != "" && !a.LimitsLifted }

// Agents is the answer of GET /api/agents.
type Agents struct {
	// Trees has the most recent ones, newest first.
	Trees []Agent `json:"trees"`
	// More means that older trees are stored.
	More bool `json:"more"`
	// Estimated is always true: no amount of money here is a bill.
	Estimated bool `json:"costsAreEstimates"`
}

// Agents returns the recent agent trees.
func (c *Client) Agents(ctx context.Context) (Agents, error) {
	return get[Agents](ctx, c, "/api/agents")
}

// OlderAgents returns the trees that come after so many of the most recent.
func (c *Client) OlderAgents(ctx context.Context, offset int) (Agents, error) {
	return get[Agents](ctx, c, "/api/agents"+query("offset", strconv.Itoa(offset)))
}

// ContinueTree undoes a stop. On a root it lifts the limits, unless a stop was all that held the tree.
func ContinueTree(threadID string) Call {
	return newCall(http.MethodPost, "/api/agents/continue"+query("threadId", threadID), nil)
}

// AnyFailure selects every request that failed, unless its caller had left.
const AnyFailure = "failed"

// LogQuery selects rows of the log. Zero values select everything.
type LogQuery struct {
	Provider string
	// Status is a number, a class such as "4xx", or AnyFailure.
	Status string
	// Model is the slug that answered, and Day the local date of the start, like 2027-01-31.
	Model, Day string
	// ConversationID is a thread, or the root of a tree.
	ConversationID string
	// Limit and Offset count from the newest row. Limit is at most 2000, its default.
	Limit, Offset int
	// After leaves out the rows up to that Sequence.
	After int64
}

// Logs is the answer of GET /api/logs.
type Logs struct {
	TimeZone string `json:"timeZone"`
	// Total counts the rows that match.
	Total int `json:"total"`
	// Logs has the oldest row first.
	Logs []LogRow `json:"logs"`
	// Open has the requests that are under way.
	Open []OpenRequest `json:"open,omitempty"`
}

// OpenRequest is what is known of a request before it ends.
type OpenRequest struct {
	RequestID      string `json:"requestId"`
	Timestamp      int64  `json:"timestamp"`
	ThreadID       string `json:"threadId,omitzero"`
	RootID         string `json:"rootId,omitzero"`
	Child          bool   `json:"child"`
	RequestedModel string `json:"requestedModel"`
}

// LogRow is one request.
type LogRow struct {
	Sequence  int64  `json:"sequence"`
	RequestID string `json:"requestId"`
	// Timestamp is its start, in milliseconds since 1970.
	Timestamp      int64  `json:"timestamp"`
	ThreadID       string `json:"threadId,omitzero"`
	Child          bool   `json:"child"`
	Purpose        string `json:"purpose"`
	RequestedModel string `json:"requestedModel"`
	// Model and Provider are what answered.
	Model    string `json:"model"`
	Provider string `json:"provider"`
	// ChosenEffort is the caller's. RequestedEffort is the same, but like "max->high" if it was lowered.
	ChosenEffort    string `json:"chosenEffort,omitzero"`
	RequestedEffort string `json:"requestedEffort,omitzero"`
	EffectiveEffort string `json:"effectiveEffort,omitzero"`
	Status          int    `json:"status"`
	ErrorCode       string `json:"errorCode,omitzero"`
	// Message is what Codex was told of a failure. It is kept in memory, for the latest ones.
	Message       string `json:"message,omitzero"`
	DurationMs    int64  `json:"durationMs"`
	FirstOutputMs int64  `json:"firstOutputMs,omitzero"`
	// UsageStatus is "reported", "estimated" or "unreported".
	UsageStatus      string    `json:"usageStatus"`
	Usage            llm.Usage `json:"usage"`
	TotalTokens      int       `json:"totalTokens"`
	CacheWriteTokens int       `json:"cacheWriteTokens"`
	Cost
	// Attempts lists those that failed before the last. Usage and Cost count them too.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Attempt is a try at a model that failed before another was made.
type Attempt struct {
	Provider  string    `json:"provider"`
	Model     string    `json:"model"`
	Status    int       `json:"status"`
	ErrorCode string    `json:"errorCode"`
	Usage     llm.Usage `json:"usage"`
	Cost
}

// Logs returns rows of the request log.
func (c *Client) Logs(ctx context.Context, q LogQuery) (Logs, error) {
	return get[Logs](ctx, c, "/api/logs?"+url.Values{
		"provider": {q.Provider}, "status": {q.Status}, "conversationId": {q.ConversationID}, "model": {q.Model}, "day": {q.Day},
		"limit": {strconv.Itoa(q.Limit)}, "offset": {strconv.Itoa(q.Offset)}, "after": {strconv.FormatInt(q.After, 10)},
	}.Encode())
}
