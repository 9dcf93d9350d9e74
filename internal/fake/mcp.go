package fake

import (
	"io"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// MCPTool is the one tool of the MCP server. It takes {"note-id": text} and answers "note <text> says: remember the milk".
// With a server's prefix its name is over 64 characters, and its schema has what providers commonly refuse.
const MCPTool = "look_up_a_note_in_the_shared_notebook_of_the_whole_team"

const mcpSchema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
		"required":["note-id"],"additionalProperties":false,
"properties":{"note-id":{"type":"string"},"limit":{"type":["integer","null"],"exclusiveMinimum":0},
"filter":{"$ref":"#/$defs/filter","description":"Narrows the search."},"order":{"oneOf":[{"const":"new"},{"const":"old"}]}},
"$defs":{"filter":{"type":"object","properties":{"tags":{"type":"array"},"not":{"$ref":"#/$defs/filter"}}}}}`

// StartMCP runs an MCP server over HTTP until the test ends, and returns its URL.
func StartMCP(t testing.TB) string {
	t.Helper()
	return StartLargeMCP(t, 1)
}

func serveMCP(w http.ResponseWriter, in *http.Request, otherTools []jsontext.Value) {
	var call struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
		Params struct {
			Version   string `json:"protocolVersion"`
			Arguments struct {
				Note string `json:"note-id"`
			} `json:"arguments"`
		} `json:"params"`
	}
	body, _ := io.ReadAll(in.Body) // a short read fails to decode
	if in.Method != http.MethodPost || decode(body, &call, "") != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if call.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	member := "result"
	value := jsontext.Value(nil)
	switch call.Method {
	case "initialize":
		value = fill(`{"protocolVersion":%s,"capabilities":{"tools":{}},"serverInfo":{"name":"notes","version":"1"}}`, call.Params.Version)
	case "tools/list":
		tool := fill(`{"name":%s,"description":"Looks up a note.","annotations":{"readOnlyHint":true},"inputSchema":%s}`,
			MCPTool, jsontext.Value(mcpSchema))
		value = fill(`{"tools":%s}`, append([]jsontext.Value{tool}, otherTools...))
	case "tools/call":
		value = fill(`{"content":[{"type":"text","text":%s}]}`, "note "+call.Params.Arguments.Note+" says: remember the milk")
	default:
		member = "error"
		value = fill(`{"code":-32601,"message":"Method not found"}`)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(fill(`{"jsonrpc":"2.0","id":%s,%s:%s}`, call.ID, member, value))
}
