package fake

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// gemini is Google's native API.
type gemini struct {
	*Server
	signer
}

const geminiOutputLimit = 65536

func geminiModels() []Model {
	return []Model{
		{"gemini-3.6-flash", 1048576},
		{"gemini-3.1-pro-preview", 1048576},
		{"gemini-2.5-pro", 1048576},
		{"gemini-2.5-flash", 1048576},
	}
}

func (gemini) generates(path string) bool {
	return strings.HasPrefix(path, "/v1beta/models/") && strings.HasSuffix(path, ":streamGenerateContent")
}

func (g gemini) authorize(h http.Header) *refusal {
	if h.Get("X-Goog-Api-Key") != g.Key {
		// Unlike the others, Gemini answers a bad key with a 400.
		return refuse("API key not valid. Please pass a valid API key.").coded("API_KEY_INVALID")
	}
	return nil
}

func (gemini) overflow(tokens, window int) *refusal {
	return refuse("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)
}

func (gemini) errorBody(r *refusal) []byte {
	status := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE",
	}[r.status]
	var details []jsontext.Value
	if r.code == "insufficient_quota" {
		const daily = `{"@type":"type.googleapis.com/google.rpc.QuotaFailure",` +
			`"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}`
		details = append(details, fill(daily))
	} else if r.code != "" {
		details = append(details, fill(`{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":%s}`, r.code))
	}
	if r.retryAfter > 0 {
		delay := fmt.Sprintf("%gs", r.retryAfter.Seconds())
		details = append(details, fill(`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":%s}`, delay))
	}
	return fill(`{"error":{"code":%s,"message":%s,"status":%s,"details":%s}}`, r.status, r.message, cmp.Or(status, "INTERNAL"), details)
}

func (g gemini) other(in *http.Request) []byte {
	if in.URL.Path != "/v1beta/models" {
		return nil
	}
	models, next := g.page(in.URL.Query().Get("pageToken"))
	var rows []jsontext.Value
	for _, m := range models {
		const row = `{"name":%s,"displayName":%s,"inputTokenLimit":%s,"outputTokenLimit":%s,"thinking":true,` +
			`"supportedGenerationMethods":["generateContent","countTokens"]}`
		rows = append(rows, fill(row, "models/"+m.ID, m.ID, m.Window, geminiOutputLimit))
	}
	if next != "" {
		return fill(`{"models":%s,"nextPageToken":%s}`, rows, next)
	}
	const embedding = `{"name":"models/gemini-embedding-001","inputTokenLimit":2048,"outputTokenLimit":1,` +
		`"supportedGenerationMethods":["embedContent"]}`
	return fill(`{"models":%s}`, append(rows, fill(embedding)))
}

func (g gemini) stream(r *Request, reply Reply) *stream {
	out := &stream{
		lineEnd:    "\r\n",
		overloaded: event{data: g.errorBody(refuse("The model is overloaded. Please try again later.").as(http.StatusServiceUnavailable, ""))},
	}
	part := func(template string, values ...any) {
		const chunk = `{"candidates":[{"content":{"role":"model","parts":[%s]},"index":0}],"modelVersion":%s}`
		out.piece("", fill(chunk, fill(template, values...), r.Model))
	}
	for _, piece := range pieces(reply.Reasoning) {
		part(`{"text":%s,"thought":true}`, piece)
	}
	for _, piece := range pieces(reply.Text) {
		part(`{"text":%s}`, piece)
	}
	if reply.Source != "" {
		out.add("", geminiSearch(reply.Source))
	}
	for i, call := range reply.Calls {
		tool, args := r.resolve(call)
		if body := fill(`{"name":%s,"args":%s}`, tool.Name, jsontext.Value(args)); i == 0 {
			part(`{"functionCall":%s,"thoughtSignature":%s}`, body, g.sign(r.Model, tool.Name))
		} else {
			part(`{"functionCall":%s}`, body)
		}
	}
	// An answer without calls is signed on an empty last part.
	last := fill(`{"text":""}`)
	if len(reply.Calls) == 0 && reply.Text != "" {
		last = fill(`{"text":"","thoughtSignature":%s}`, g.sign(r.Model, ""))
	}
	reason := []string{"STOP", "MAX_TOKENS", "SAFETY"}[reply.Stop]
	out.add("", fill(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":%s,"index":0}]}`, last, reason))
	const usage = `{"usageMetadata":{"promptTokenCount":%s,"cachedContentTokenCount":%s,"candidatesTokenCount":%s,` +
		`"thoughtsTokenCount":%s,"totalTokenCount":%s}}`
	u := reply.Usage
	out.add("", fill(usage, u.Input, u.Cached, u.Output-u.Reasoning, u.Reasoning, u.Input+u.Output))
	return out
}
