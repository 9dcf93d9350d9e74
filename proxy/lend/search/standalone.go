package search

import (
	"slices"
	"sync"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// RemoveStandaloneTool takes away the search tool that Codex runs itself, for when nobody would answer it.
func RemoveStandaloneTool(request *llm.Request) {
	standalone := llm.ToolName{Namespace: "web", Name: "run"}
	request.Tools = slices.DeleteFunc(request.Tools, func(t llm.Tool) bool { return t.ToolName == standalone })
}

// Standalone is a call of that tool. Its body also holds part of the conversation, which is never read.
type Standalone struct {
	Thread   string `json:"id"`
	Model    string `json:"model"`
	Commands struct {
		Searches []struct {
			Query string `json:"q"`
		} `json:"search_query"`
		Opens []struct {
			Page string `json:"ref_id"`
		} `json:"open"`
	} `json:"commands"`
	Settings struct {
		Live    bool `json:"external_web_access"`
		Filters struct {
			Domains []string `json:"allowed_domains"`
		} `json:"filters"`
	} `json:"settings"`
}

// Scope returns what the call may reach.
func (s *Standalone) Scope() Scope {
	return Scope{Live: s.Settings.Live, Domains: s.Settings.Filters.Domains}
}

// Queries returns what the call asks for. A page to open is searched for by its address.
func (s *Standalone) Queries() (queries []string) {
	for _, command := range s.Commands.Searches {
		queries = append(queries, command.Query)
	}
	for _, command := range s.Commands.Opens {
		queries = append(queries, command.Page)
	}
	return queries
}

// StandaloneAnswer returns the body that gives Codex a call's result.
func StandaloneAnswer(result string) []byte {
	return new(rawjson.Builder).Raw(`{"output":`).String(result).Raw("}").Bytes()
}

// maxTurns is how many turns are counted at once. Past it the counts start afresh.
const maxTurns = 4096

// Turns counts the standalone searches of each turn, since those come with no history
// to count them in. It is safe for concurrent use, and the zero value is ready.
type Turns struct {
	mu   sync.Mutex // guards used
	used map[string]int
}

// Add counts n more searches, and returns how many came before them.
func (t *Turns) Add(turn string, n int) (before int) {
	if turn == "" {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.used == nil || len(t.used) >= maxTurns {
		t.used = map[string]int{}
	}
	before = t.used[turn]
	t.used[turn] += n
	return before
}
