// Package subagent decides what a request's sub-agents need: which surface it
// is on, what guidance it gets, and whether its task can be read. It is pure.
package subagent

import (
	"bytes"
	"strings"

	"opencodex/proxy/responses"
)

// Surface is the set of agent tools that a request offers.
type Surface string

// The surfaces. None also stands for tools that we do not recognise.
const (
	None Surface = ""
	V1   Surface = "v1"
	V2   Surface = "v2"
	V3   Surface = "v3"
)

// Offer is what a request's tools say about sub-agents.
type Offer struct {
	Surface Surface
	// ListsModels means that the model can look up, and spawn, any visible row.
	ListsModels bool
}

// evidence is what the tools show, before it is weighed.
type evidence struct {
	flatSpawn, namespacedSpawn bool
	companions                 map[Surface]bool
	listsModels                bool
	// indirect means that further tools are behind a search or inside code.
	indirect bool
}

func (e *evidence) add(namespace, name string) {
	switch name {
	case "spawn_agent":
		e.flatSpawn = e.flatSpawn || namespace == ""
		e.namespacedSpawn = e.namespacedSpawn || namespace != ""
	case "send_input", "resume_agent", "close_agent":
		e.companions[V1] = true
	case "send_message", "followup_task", "interrupt_agent", "list_agents":
		e.companions[V2] = true
	case "stop_agent":
		e.companions[V3] = true
	case "list_agent_models":
		e.listsModels = true
	}
}

func (e *evidence) surface() Surface {
	switch {
	case e.flatSpawn == e.namespacedSpawn, e.companions[V1] && (e.companions[V2] || e.companions[V3]):
		return None
	case e.companions[V3]:
		return V3
	case e.companions[V1]:
		return V1
	case e.companions[V2], e.flatSpawn:
		return V2
	}
	return V1
}

// Detect reads the surface from the request alone. A thread keeps its surface
// when the mode changes, so the mode says nothing about it.
func Detect(req *responses.Request, meta responses.Metadata) Offer {
	e := evidence{companions: map[Surface]bool{}}
	var exec *responses.Tool
	searchFindsV1 := false
	for namespace, tool := range req.OfferedTools().All() {
		// An MCP server may well have a send_message of its own.
		if !strings.HasPrefix(namespace, "mcp__") {
			e.add(namespace, string(tool.Name))
		}
		if tool.Name.Is("exec") && exec == nil {
			exec = tool
		}
		searchFindsV1 = searchFindsV1 || tool.Type.Is("tool_search") && tool.Description.Contains("- Multi-agent tools:")
		e.indirect = e.indirect || exec != nil || tool.Type.Is("tool_search")
	}
	if e.flatSpawn || e.namespacedSpawn || !e.indirect {
		return Offer{e.surface(), e.listsModels}
	}
	inCode := func(tool string) bool {
		return exec != nil && exec.Description.Contains(tool) || bytes.Contains(meta.CodeModeTools, []byte(tool))
	}
	offer := Offer{ListsModels: e.listsModels || inCode("list_agent_models")}
	switch {
	case inCode("collaboration__stop_agent"):
		offer.Surface = V3
	case inCode("collaboration__spawn_agent"):
		offer.Surface = V2
	case inCode("multi_agent_v1__spawn_agent"), searchFindsV1, defersV1(req.Input):
		offer.Surface = V1
	}
	return offer
}

func defersV1(input responses.Items) bool {
	for _, item := range input {
		for _, part := range item.Content {
			if item.IsInstruction() && part.Text.HasPrefix("<tools>") && part.Text.Contains("multi_agent_v1") {
				return true
			}
		}
	}
	return false
}
