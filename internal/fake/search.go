package fake

import "github.com/go-json-experiment/json/jsontext"

// This file has what each service adds to a stream when its own web search has run. Reply.Source is the page found.

const (
	sourceTitle = "A page"
	searchQuery = "what the model searched for"
)

func anthropicSearch(source string, block func(start jsontext.Value, deltaTemplate, text string, last ...jsontext.Value)) {
	id := newID("srvtoolu_")
	use := fill(`{"type":"server_tool_use","id":%s,"name":"web_search","input":{}}`, id)
	block(use, `{"type":"input_json_delta","partial_json":%s}`, string(fill(`{"query":%s}`, searchQuery)))
	result := fill(`{"type":"web_search_result","url":%s,"title":%s,"encrypted_content":"AAAA","page_age":null}`, source, sourceTitle)
	block(fill(`{"type":"web_search_tool_result","tool_use_id":%s,"content":[%s]}`, id, result), "", "")
}

func geminiSearch(source string) jsontext.Value {
	chunk := fill(`{"web":{"uri":%s,"title":%s}}`, source, sourceTitle)
	return fill(`{"candidates":[{"groundingMetadata":{"webSearchQueries":[%s],"groundingChunks":[%s]},"index":0}]}`, searchQuery, chunk)
}

func (s responseStream) search() {
	const item = `{"type":"web_search_call","id":%s,"status":%s,"action":{"type":"search","query":%s}}`
	id := newID("ws_")
	s.item(fill(item, id, "in_progress", searchQuery), fill(item, id, "completed", searchQuery), func() {})
}

func responsesCitations(source string) jsontext.Value {
	if source == "" {
		return fill(`[]`)
	}
	return fill(`[{"type":"url_citation","url":%s,"title":%s,"start_index":0,"end_index":1}]`, source, sourceTitle)
}

func (s chatStream) search(source string) {
	citation := fill(`{"type":"url_citation","url_citation":{"url":%s,"title":%s,"start_index":0,"end_index":1}}`, source, sourceTitle)
	s.add("", s.chunk(`[{"index":0,"delta":{"annotations":[%s]},"finish_reason":null}]`, citation))
}
