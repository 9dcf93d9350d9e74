package catalog

import "opencodex/proxy/rawjson"

// OpenAI encrypts a v2 task because the schema of the spawn tool asks it to. Codex has an option
// under which the agent tools are called from code instead, and no schema is sent.
const (
	toolsInCodeField   = "multi_agent_tools_in_code_mode"
	toolsInCodeAbility = `"multi_agent_v2_in_code_mode"`
	// Codex 0.177 goes on telling the model that it cannot make such calls, and no field of a row takes that away.
	toolsInCodeNote = "\nIn this session the agent tools exist only inside `functions.exec`, as `tools.collaboration__spawn_agent` " +
		"and its siblings. Call them there, even if another note says that this cannot be done.\n"
)

// OffersPlainTasks reports whether the model advertises that option.
func (r *Row) OffersPlainTasks() bool {
	return rawjson.Text(r.native.Get("experimental_supported_tools")).Contains(toolsInCodeAbility)
}

// ToolsInCode reports whether the row that Codex is given has that option on, by our choice or by its own.
func (r *Row) ToolsInCode() bool { return r.PlainTasks || r.native.Get(toolsInCodeField).Kind() == 't' }

// RunsCode reports whether the model calls its tools from code, as that option needs.
func (r *Row) RunsCode() bool { return r.native.Get("tool_mode").Text().HasPrefix("code_mode") }

// withPlainTasks turns the option on in a native row.
func withPlainTasks(fields rawjson.Object) rawjson.Object {
	fields = fields.With(toolsInCodeField, rawjson.Value("true"))
	messages := fields.Get("model_messages").Object()
	agents := messages.Get("multi_agent").Object()
	roles := agents.Get("role").Object()
	if roles == nil {
		return fields // a text of ours would take the place of Codex's built-in one
	}
	for _, role := range []string{"root", "subagent"} {
		if text := roles.Get(role).Text().String(); text != "" {
			roles = roles.With(role, rawjson.String(text+toolsInCodeNote))
		}
	}
	agents = agents.With("role", roles.Value())
	return fields.With("model_messages", messages.With("multi_agent", agents.Value()).Value())
}
