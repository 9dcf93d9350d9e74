package llm

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
)

// Toolbox maps between Codex's tools and the flat functions that a provider
// sees. It holds no part of the request, so it may outlive it.
type Toolbox struct {
	byWireName map[string]*boxedTool
	byName     map[ToolName]*boxedTool
	// usedIDs has the thread's call ids as its keys.
	usedIDs   map[string]int32
	forbidden bool // the request lets no tool be called
	quotable  quotable
}

type boxedTool struct {
	ToolName
	kind     ToolKind
	wireName string
	schema   *loweredSchema
}

// ToolCall is a call as Codex must receive it.
type ToolCall struct {
	ToolName
	Kind ToolKind
	ID   string
	// Input is a Freeform tool's text, or any other tool's JSON arguments.
	Input []byte
}

func (p *Preparer) newToolbox(req *Request, dialect Dialect) (*Toolbox, []Declaration) {
	declarations := make([]Declaration, 0, len(req.Tools))
	box := &Toolbox{
		byWireName: make(map[string]*boxedTool, len(req.Tools)),
		byName:     make(map[ToolName]*boxedTool, len(req.Tools)),
		usedIDs:    map[string]int32{},
		forbidden:  req.Choice == NoTool,
	}
	boxed := make([]boxedTool, len(req.Tools))
	var key []byte
	for i, t := range req.Tools {
		if box.byName[t.ToolName] != nil || req.ForcedTool.Name != "" && t.ToolName != req.ForcedTool {
			continue
		}
		if t.Kind == Freeform {
			t.Schema, t.Description = rawjson.Value(freeformSchema), describeFreeform(t)
		}
		key = append(append(key[:0], dialect...), t.Schema...)
		tool := &boxed[i]
		*tool = boxedTool{ToolName: t.ToolName, kind: t.Kind, wireName: box.freeName(t.ToolName)}
		tool.schema = p.schemas.get(key, func() (*loweredSchema, int) {
			s := lowerSchema(bytes.Clone(t.Schema), dialect)
			return &s, len(s.original) + len(s.wire)
		})
		box.byWireName[tool.wireName] = tool
		box.byName[t.ToolName] = tool
		declarations = append(declarations, Declaration{
			Name: tool.wireName, Description: t.Description, Schema: tool.schema.wire, HasParameters: tool.schema.hasParameters,
		})
	}
	return box, declarations
}

func (box *Toolbox) freeName(t ToolName) string {
	name := safeName(flatName(t), "_-")
	if box.byWireName[name] != nil {
		return hashedName(name, t.Namespace+"\x00"+t.Name, "_-")
	}
	return name
}

// lowerCall gives a past call the name and arguments under which it is replayed.
func (box *Toolbox) lowerCall(b *Block) {
	var renames map[string]string
	if tool := box.byName[b.Tool]; tool != nil {
		b.Tool = ToolName{Name: tool.wireName}
		renames = tool.schema.toWire
	} else {
		b.Tool = ToolName{Name: SafeName(flatName(b.Tool))}
	}
	if b.Freeform {
		b.Arguments = rawjson.Value(`{"` + freeformArgument + `":"` + string(b.Text) + `"}`)
		return
	}
	written := b.Text.Bytes()
	arguments := rawjson.Value(bytes.TrimSpace(written))
	// A repeated name counts as broken too: some providers' parsers refuse it, on every later turn.
	if arguments.Kind() != '{' || !jsontext.Value(arguments).IsValid() {
		b.Arguments = rawjson.Value("{}")
		return
	}
	b.Arguments = renameMembers(arguments, renames)
	b.verbatim = len(renames) == 0 && len(arguments) == len(written)
}

// Resolve turns a Called event into the call that Codex expects. A call to an
// unknown tool, or with unreadable arguments, is passed on: Codex then tells
// the model, which can correct itself.
func (box *Toolbox) Resolve(ev Event) ToolCall {
	tool := box.find(ev.Name)
	call := ToolCall{ToolName: tool.ToolName, Kind: tool.kind, ID: ev.CallID, Input: cleanArguments(ev.Data)}
	if _, used := box.usedIDs[call.ID]; used || !validID(call.ID) {
		call.ID = NewID("call")
	}
	box.usedIDs[call.ID] = none
	arguments := rawjson.Value(call.Input)
	switch {
	case tool.kind == Freeform && tool.Name == patchTool:
		call.Input = mendPatch(freeformInput(arguments))
	case tool.kind == Freeform:
		call.Input = freeformInput(arguments)
	case arguments.IsObject():
		call.Input = coerce(renameMembers(arguments, tool.schema.fromWire), tool.schema.original)
		if isAgentTool(tool.ToolName) {
			call.Input = withoutEmptyOptions(call.Input, tool.schema.original)
		}
	case tool.kind == Search:
		call.Input = []byte("{}")
	}
	return call
}

// Callable reports whether the model may call any tool.
func (box *Toolbox) Callable() bool { return box != nil && len(box.byName) > 0 && !box.forbidden }

func (box *Toolbox) declares(name string) bool { return box.find(name).wireName != "" }

// find also accepts the spellings that Codex's prompts use, such as
// "functions.collaboration.spawn_agent" and a bare "spawn_agent".
func (box *Toolbox) find(name string) *boxedTool {
	if tool := box.byWireName[name]; tool != nil {
		return tool
	}
	// Some servers leave the model's next token on the name, as in "exec_command<|channel|>commentary".
	bare, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(name), "functions."), "<|")
	var matches []*boxedTool
	for _, tool := range box.byName {
		if bare == tool.Name || bare == tool.Namespace+"."+tool.Name || bare == flatName(tool.ToolName) {
			matches = append(matches, tool)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	// The name enters the history, which any provider may get later.
	return &boxedTool{ToolName: ToolName{Name: SafeName(name)}, schema: new(loweredSchema)}
}

func renameMembers(object rawjson.Value, names map[string]string) rawjson.Value {
	if len(names) == 0 {
		return object
	}
	members := object.Object()
	for i, m := range members {
		if name, ok := names[m.Name]; ok {
			members[i].Name = name
		}
	}
	return members.Value()
}
