package provider

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

func worded(message string) string {
	return `{"error":{"message":` + string(rawjson.String(message)) + `}}`
}

func coded(code string) string { return `{"error":{"code":"` + code + `","message":"否"}}` }

func TestFaults(t *testing.T) {
	type answer struct {
		status int
		body   string
	}
	nextWeek := time.Now().Add(7 * 24 * time.Hour).Format(time.DateTime)
	for fault, answers := range map[llm.Fault][]answer{
		llm.Overflow: {
			{400, coded("1261")}, {400, coded("ContextWindowExceededError")}, {400, worded("prompt too long")},
			{400, worded("Prompt exceeds max length")}, {400, worded("context window exceeds limit")},
			{400, worded("The input is longer than the model's limit")}, {400, worded("exceeds the maximum allowed input length")},
			{500, worded("Context window exceeded")}, {400, worded("Input is too long for requested model")},
			{413, coded("rate_limit_exceeded")}, {429, worded("Request too large on tokens per min: Limit 30000, Requested 45000.")},
		},
		llm.Quota: {
			{429, coded("1308")}, {429, coded("1310")}, {429, `{"type":"error","error":{"type":"1113"}}`}, {429, coded("GoUsageLimitError")},
			{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"contract_spend_limit_reached"}}}`},
			{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`},
			{400, worded("You have reached your specified API usage limits.")}, {400, coded("Arrearage")},
			{429, worded("Лимит сбросится " + nextWeek)}, {403, worded("update your payment method")},
			{429, `{"error":{"message":"failed","metadata":{"raw":"{\"error\":{\"code\":\"1308\"}}"}}}`},
		},
		llm.RateLimited: {
			{429, coded("1302")}, {429, worded("60 per minute, 1000 per day")}, {429, worded("at " + time.Now().Format(time.DateTime))},
			{429, worded("tokens: Limit 30000, Used 29000, Requested 2000")}, {429, worded("Add a payment method. Try again in 20s.")},
		},
		llm.Filtered: {
			{0, coded("bio_policy")}, {0, coded("misalignment_policy_violation")}, {0, coded("data_residency_mismatch")},
			{400, coded("1301")}, {451, ""}, {403, worded("Your input was flagged")},
		},
		llm.NotFound: {{400, worded("Model Not Exist")}, {400, worded("a/b is not a valid model ID")}},
		llm.Auth:     {{400, coded("InvalidApiKey")}, {401, worded("context length")}},
		llm.Rejected: {
			{0, coded("invalid_image")}, {0, coded("image_too_small")},
			{422, `{"detail":[{"loc":["body"],"msg":"extra","input":{"type":"billing","text":"our usage policy"}}]}`},
		},
	} {
		for _, a := range answers {
			if got := Failure(a.status, nil, []byte(a.body)).Fault; got != fault {
				t.Errorf("%d %s: got %s, want %s", a.status, a.body, got, fault)
			}
		}
	}
}

func TestHeadersOutrankWords(t *testing.T) {
	got := Failure(429, http.Header{"Retry-After": {"1"}}, []byte(worded("You also have 1000 per day. Try again in 5 hours.")))
	if got.Fault != llm.RateLimited || got.RetryAfter != time.Second {
		t.Errorf("got %#v", *got)
	}
}

func TestWaits(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"too many requests, retry after 500 milliseconds": 500 * time.Millisecond,
		"try again in 2 minutes":                          2 * time.Minute,
		"please wait 1 hour, 5 mins and 3 secs.":          time.Hour + 5*time.Minute + 3*time.Second,
		"retry after 7 more or less":                      7 * time.Second,
		"try again in 20ms":                               20 * time.Millisecond,
		`{"retry_after": 1.5}`:                            1500 * time.Millisecond,
		"réessayez à 2027-01-04t13:00:30+01:00":           30 * time.Second,
		"at 2027-01-04 12:00:30":                          0,
		"try again later":                                 0,
	} {
		if got := retryAfter(nil, text, now); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	for _, header := range []http.Header{
		{"Retry-After": {"Mon, 04 Jan 2027 12:00:30 GMT"}},
		{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(now.UnixMilli() + 30_000)}},
		{"Anthropic-Ratelimit-Tokens-Remaining": {"0"}, "Anthropic-Ratelimit-Tokens-Reset": {"2027-01-04T12:00:30Z"}},
		{
			"X-Ratelimit-Remaining-Tokens": {"0"}, "X-Ratelimit-Reset-Tokens": {"30s"},
			"X-Ratelimit-Remaining-Requests": {"9"}, "X-Ratelimit-Reset-Requests": {"6h"},
		},
	} {
		if got := retryAfter(header, "try again in 1s", now); got != 30*time.Second {
			t.Errorf("%v: got %s", header, got)
		}
	}
}

func TestAnyErrorCanBeRead(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"{", "}", "[", "]", `"error":`, `"code":`, `"{"`, `"`, ",", "429", "try again in ", "99999999999999999999", "h", "-", "\xff", "NaN",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		header := http.Header{"Retry-After": rapid.SliceOfN(piece, 0, 1).Draw(t, "header")}
		got := Failure(rapid.SampledFrom([]int{0, 400, 429, 500}).Draw(t, "status"), header, []byte(text))
		if got.Fault == "" || got.Message == "" || got.RetryAfter < 0 {
			t.Fatalf("got %#v", *got)
		}
	})
}
