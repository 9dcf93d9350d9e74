package llm

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
)

// This file mends the arguments of a call, where what the model meant is beyond doubt.

// HalfACall is the error for an answer that ends inside a call.
func HalfACall() *Error { return Errorf(Broken, "its answer ended in the middle of a tool call") }

// Unfinished reports whether data is the start of a JSON value, and not all of it.
func Unfinished(data []byte) bool {
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	_, err := jsontext.NewDecoder(bytes.NewBuffer(data), options...).ReadValue()
	return errors.Is(err, io.ErrUnexpectedEOF)
}

// IsCut reports whether a call's arguments break off. Those that end in a bracket do
// not: the model has miscounted, and corrects itself when Codex tells it.
func IsCut(arguments []byte) bool {
	arguments = bytes.TrimSpace(arguments)
	return bytes.HasPrefix(arguments, []byte("{")) && !bytes.HasSuffix(arguments, []byte("}")) &&
		!bytes.HasSuffix(arguments, []byte("]")) && Unfinished(arguments)
}

// cleanArguments copies data, mending the habits of gateways and models: nothing at
// all for no arguments, an empty object in front of the real one, a code fence, and
// an object that was encoded again as a string.
func cleanArguments(data []byte) []byte {
	data = bytes.TrimSpace(data)
	if rest, ok := bytes.CutPrefix(data, []byte("{}")); ok {
		data = bytes.TrimSpace(rest)
	}
	if len(data) == 0 || string(data) == "null" || string(data) == `""` {
		return []byte("{}")
	}
	inner := rawjson.Value(withoutFence(data))
	for inner.Kind() == '"' && jsontext.Value(inner).IsValid() {
		inner = bytes.TrimSpace(inner.Text().Bytes())
	}
	if len(inner) < len(data) && inner.IsObject() {
		data = inner
	}
	return bytes.Clone(data)
}

func withoutFence(data []byte) []byte {
	const fence = "```"
	if !bytes.HasPrefix(data, []byte(fence)) {
		return data
	}
	_, inside, _ := bytes.Cut(data, []byte("\n"))
	return bytes.TrimSpace(bytes.TrimSuffix(inside, []byte(fence)))
}

func freeformInput(arguments rawjson.Value) []byte {
	members := arguments.Object()
	text := members.Get(freeformArgument).Text()
	if text == nil && len(members) == 1 {
		text = members[0].Value.Text()
	}
	if text == nil {
		return arguments
	}
	return text.Bytes()
}

// agentTools are Codex's, in whichever namespace. It takes an empty field of theirs as one that was given.
var agentTools = []string{
	"spawn_agent", "send_input", "send_message", "followup_task", "wait_agent", "resume_agent", "close_agent", "interrupt_agent",
	"list_agents",
}

func isAgentTool(tool ToolName) bool {
	return slices.Contains(agentTools, tool.Name) && !strings.HasPrefix(tool.Namespace, "mcp__")
}

// withoutEmptyOptions leaves out the empty members that the schema does not require.
func withoutEmptyOptions(arguments, schema rawjson.Value) rawjson.Value {
	required := schema.Object().Get("required").Elements()
	members := arguments.Object()
	given := len(members)
	members = slices.DeleteFunc(members, func(m rawjson.Member) bool {
		return isEmpty(m.Value) && !slices.ContainsFunc(required, func(name rawjson.Value) bool { return name.Text().Is(m.Name) })
	})
	if len(members) == given {
		return arguments
	}
	return members.Value()
}

func isEmpty(v rawjson.Value) bool {
	switch v.Kind() {
	case '"':
		return v.Text().Blank()
	case '[', '{':
		return len(bytes.TrimSpace(v[1:len(v)-1])) == 0
	}
	return !v.Present()
}
