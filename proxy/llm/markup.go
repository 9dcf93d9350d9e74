package llm

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
)

// markup is how one family of models writes a call. Every pattern is anchored.
type markup struct {
	// head captures the tool's name.
	head *regexp.Regexp
	// argument opens a value and captures its name, and valueEnd closes it. Without
	// them, or where a brace follows the head, the arguments are one JSON object.
	argument, valueEnd *regexp.Regexp
	tail               *regexp.Regexp
	// bareKeys means that the object is in Gemma's notation.
	bareKeys bool
}

type callSyntax struct {
	// wrappers matches what stands around and between calls.
	wrappers *regexp.Regexp
	markups  []markup
	// objectHead captures the name in a call that is one JSON object, or a list of them.
	objectHead *regexp.Regexp
	// gemmaToken captures one of: a string in Gemma's quotes, a bare key, or a token of JSON.
	gemmaToken *regexp.Regexp
}

var syntax = sync.OnceValue(func() callSyntax {
	const (
		dsml = `(?:[｜|]+DSML[｜|]+ ?)?`
		name = `([\w.-]+)`
	)
	start := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`^\s*(?:` + pattern + `)`) }
	return callSyntax{
		wrappers: start(`(?:\s|</?` + dsml + `(?:\w+:)?(?:tool_calls?|function_calls)>|\[TOOL_CALLS\]|</s>|<\|start\|>assistant|` +
			`<\|tool_(?:call|response)>|<tool_call\|>|` +
			`<[｜|](?:tool.calls?.(?:section.)?(?:begin|end)|python_tag|call|im_end|eo[mt]_id|end.of.sentence)[｜|]>)*`),
		objectHead: start(`\[?\s*\{\s*"name"\s*:\s*"` + name + `"`),
		gemmaToken: start(`(?s)<\|"\|>(.*?)<\|"\|>|` + name + `\s*:|("(?:[^"\\]|\\.)*"|[\w.+-]+|[{}\[\],:])`),
		markups: []markup{
			{ // DeepSeek 3.2 and later, MiniMax, Claude
				head:     start(`<` + dsml + `invoke name="` + name + `"\s*>`),
				argument: start(`<` + dsml + `parameter name="([^"]+)"(?: string="(true|false)")?\s*>`),
				valueEnd: regexp.MustCompile(`</` + dsml + `parameter>`),
				tail:     start(`</` + dsml + `invoke>`),
			},
			{ // Qwen Coder, MiMo, Nemotron, Seed, Llama
				head:     start(`<function=` + name + `>`),
				argument: start(`<parameter=([^>\s]+)>(?:\r?\n)?`),
				valueEnd: regexp.MustCompile(`(?:\r?\n)?</parameter>`),
				tail:     start(`</function>`),
			},
			// Kimi
			{head: start(name + `(?::\d+)?\s*<\|tool_call_argument_begin\|>`), tail: start(``)},
			// DeepSeek 3, and 3.1
			{head: start(`function<｜tool▁sep｜>` + name + "\\s*```json"), tail: start("```")},
			{head: start(name + `<｜tool▁sep｜>`), tail: start(``)},
			// Mistral
			{head: start(name + `(?:\[CALL_ID\]\w+)?\[ARGS\]`), tail: start(``)},
			// gpt-oss
			{head: start(`<\|channel\|>commentary to=` + name + `\s*(?:<\|constrain\|>)?\w*<\|message\|>`), tail: start(``)},
			// Gemma
			{head: start(`call:` + name), bareKeys: true, tail: start(``)},
			{ // GLM. It comes last, because a bare name is its head.
				head:     start(name),
				argument: start(`<arg_key>([^<]+)</arg_key>\s*<arg_value>`),
				valueEnd: regexp.MustCompile(`</arg_value>`),
				tail:     start(`</tool_call>`),
			},
		},
	}
})

// CallsIn reads the end of an answer as calls. There are none unless the text is
// nothing but calls of declared tools: an example has words after it, or a made-up
// tool. The error is for a call of a declared tool that breaks off.
func (box *Toolbox) CallsIn(text rawjson.Text) ([]Event, error) {
	if len(text) == 0 || box.quotable.holds(text) {
		return nil, nil
	}
	r := markupReader{rest: text.Bytes()}
	for r.take(syntax().wrappers); len(r.rest) > 0; r.take(syntax().wrappers) {
		whole := r.call()
		if !whole && r.cut && box.declares(r.name) {
			return nil, HalfACall()
		}
		if !whole {
			return nil, nil
		}
	}
	for _, call := range r.calls {
		if !box.declares(call.Name) {
			return nil, nil
		}
	}
	return r.calls, nil
}

type markupReader struct {
	rest  []byte
	calls []Event
	// name is the tool of the call being read, and cut means that the text ends inside it.
	name string
	cut  bool
}

// take consumes a match and returns its groups, or nil.
func (r *markupReader) take(pattern *regexp.Regexp) [][]byte {
	groups := pattern.FindSubmatch(r.rest)
	if groups != nil {
		r.rest = r.rest[len(groups[0]):]
	}
	return groups
}

// call reads one call, or one list of them, and reports whether it was whole.
func (r *markupReader) call() bool {
	for _, m := range syntax().markups {
		head := r.take(m.head)
		if head == nil {
			continue
		}
		r.name = string(head[1])
		arguments := r.arguments(m)
		if arguments == nil {
			return false
		}
		r.calls = append(r.calls, Event{Kind: Called, Name: r.name, Data: arguments})
		r.cut = len(bytes.TrimSpace(r.rest)) == 0
		return r.take(m.tail) != nil
	}
	return r.objects()
}

// objects reads {"name":…,"arguments":…}, as Qwen, Hermes and Llama write it, or a list of those.
func (r *markupReader) objects() bool {
	r.name = ""
	if head := syntax().objectHead.FindSubmatch(r.rest); head != nil {
		r.name = string(head[1])
	}
	value := r.json()
	list := value.Elements()
	if len(list) == 0 {
		list = []rawjson.Value{value}
	}
	for _, element := range list {
		fields := element.Object()
		arguments := fields.Get("arguments")
		if arguments == nil {
			arguments = fields.Get("parameters")
		}
		r.calls = append(r.calls, Event{Kind: Called, Name: fields.Get("name").Text().String(), Data: arguments})
	}
	return value != nil
}

func (r *markupReader) json() rawjson.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(r.rest), jsontext.AllowDuplicateNames(true))
	value, err := decoder.ReadValue()
	if err != nil {
		r.cut = Unfinished(r.rest)
		return nil
	}
	r.rest = r.rest[decoder.InputOffset():]
	return rawjson.Value(bytes.Clone(value))
}

// gemmaObject reads an object such as {cmd:<|"|>ls<|"|>,lines:[1,2]}.
func (r *markupReader) gemmaObject() rawjson.Value {
	var object rawjson.Value
	for depth := 0; depth > 0 || object == nil; {
		token := r.take(syntax().gemmaToken)
		if token == nil {
			r.cut = !bytes.Contains(r.rest, []byte("<tool_call|>"))
			return nil
		}
		text, key, plain := token[1], token[2], token[3]
		switch {
		case text != nil:
			object = append(object, rawjson.String(string(text))...)
		case key != nil:
			object = append(append(object, rawjson.String(string(key))...), ':')
		default:
			object = append(object, plain...)
		}
		switch string(plain) {
		case "{":
			depth++
		case "}":
			depth--
		}
	}
	if !object.IsObject() {
		return nil
	}
	return object
}

func (r *markupReader) arguments(m markup) rawjson.Value {
	if m.bareKeys {
		return r.gemmaObject()
	}
	if m.argument == nil || rawjson.Value(r.rest).Kind() == '{' {
		return r.json()
	}
	var members rawjson.Object
	for opened := r.take(m.argument); opened != nil; opened = r.take(m.argument) {
		text, closed := r.value(m)
		if !closed {
			return nil
		}
		// Values are strings unless the markup says otherwise; the tool's schema mends the rest.
		value := rawjson.String(string(text))
		if len(opened) > 2 && string(opened[2]) == "false" && jsontext.Value(text).IsValid() {
			value = bytes.TrimSpace(text)
		}
		members = append(members, rawjson.Member{Name: string(opened[1]), Value: value})
	}
	return members.Value()
}

// value ends at the first closing tag that more of the call follows, since a value may hold that tag.
func (r *markupReader) value(m markup) (text []byte, closed bool) {
	for from := 0; ; {
		tag := m.valueEnd.FindIndex(r.rest[from:])
		if tag == nil {
			r.cut = len(bytes.TrimSpace(r.rest[from:])) == 0 || from == 0
			return nil, false
		}
		text = r.rest[:from+tag[0]]
		from += tag[1]
		if after := r.rest[from:]; m.argument.Match(after) || m.tail.Match(after) {
			r.rest = after
			return text, true
		}
	}
}
