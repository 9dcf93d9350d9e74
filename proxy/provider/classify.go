package provider

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// A limit that ends within briefWait is a rate limit, whatever its words say.
const briefWait = 90 * time.Second

// A sign is how services mark one fault.
type sign struct {
	fault llm.Fault
	// stems are parts of a code, in lower case and without separators.
	stems []string
	// numbers are whole codes, of Z.ai and MiniMax.
	numbers []string
	// phrases are read only when neither a code nor the status has decided.
	phrases []string
}

// signs are in order of precedence. Policy and money come first, because such a
// refusal must never be taken for one that a changed request might avoid.
var signs = []sign{
	{
		fault:   llm.Filtered,
		stems:   []string{"policy", "contentfilter", "moderation", "datainspection", "dataresidency", "guardrail", "sensitive", "prohibited"},
		numbers: []string{"1301", "1026", "1027"},
		phrases: []string{
			"usage polic", "content polic", "safety polic", "content management policy", "content filter", "acceptable use", "was flagged",
			"safety system", "inappropriate content", "sensitive content", "content exists risk", "considered high risk", "敏感", "违规",
		},
	},
	{
		fault: llm.Quota,
		stems: []string{
			"insufficientquota", "insufficientbalance", "insufficientfunds", "usagelimit", "spendlimit", "currentquota", "billing", "arrearage",
			"budgetexceeded", "paymentrequired", "perday",
		},
		numbers: []string{"1113", "1304", "1308", "1309", "1310", "1311", "1008", "2056"},
		phrases: []string{
			"insufficient_quota", "credit balance", "insufficient balance", "insufficient credit", "insufficient funds", "out of credits",
			"spending limit", "spend limit", "usage limit", "budget has been exceeded", "payment method", "余额不足", "欠费", "使用上限",
		},
	},
	{
		fault:   llm.Auth,
		stems:   []string{"apikey", "authentication", "unauthenticated", "permissionerror", "permissiondenied"},
		phrases: []string{"incorrect api key", "invalid api key", "api key not valid", "api key expired"},
	},
	{
		fault:   llm.Overflow,
		stems:   []string{"contextlength", "contextwindow", "contextsize", "prompttoolong"},
		numbers: []string{"1261"},
		phrases: []string{
			"context_length_exceeded", "context window", "context length", "context size", "context limit", "maximum prompt length",
			"prompt is too long", "prompt too long", "input is too long", "exceeds max length", "longer than the model",
			"maximum allowed input length", "exceeds the maximum number of tokens", "reduce the length of the messages",
			"exceeded model token limit", "range of input length should be",
		},
	},
	{fault: llm.RateLimited, stems: []string{"ratelimit"}, phrases: []string{"rate_limit_exceeded"}},
	{fault: llm.NotFound, stems: []string{"modelnotfound"}, phrases: []string{
		"model not exist", "not a valid model id", "model identifier is invalid", "on-demand throughput isn",
	}},
	// One bad generation, which the next may not repeat.
	{fault: llm.Unavailable, stems: []string{"toolusefailed"}},
	// A chat template's refusals, which local servers send as a 500.
	{fault: llm.Rejected, phrases: []string{"must be at the beginning", "roles must alternate"}},
}

var requestedOverLimit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`limit:? (\d+), requested:? (\d+)`) })

// evidence is what a service has said of a failure.
type evidence struct {
	status int
	codes  []string
	// words is the message in lower case.
	words string
	wait  time.Duration
}

// fault weighs the evidence: statuses with one meaning, then codes, and words last.
func (e evidence) fault() llm.Fault {
	switch e.status {
	case http.StatusPaymentRequired:
		return llm.Quota
	case http.StatusUnavailableForLegalReasons:
		return llm.Filtered
	case http.StatusRequestEntityTooLarge:
		return llm.Overflow
	}
	coded := firstSign(func(s sign) bool { return slices.ContainsFunc(e.codes, s.hasCode) })
	if coded == llm.RateLimited || e.status == http.StatusTooManyRequests && coded != llm.Quota && coded != llm.Filtered {
		return e.limitFault()
	}
	if coded != "" {
		return coded
	}
	worded := firstSign(func(s sign) bool { return containsAny(e.words, s.phrases...) })
	denied := e.status == http.StatusUnauthorized || e.status == http.StatusForbidden
	switch {
	case denied && worded != llm.Quota && worded != llm.Filtered:
		return llm.Auth
	case worded != "":
		return worded
	case e.status == http.StatusNotFound:
		return llm.NotFound
	case e.status == http.StatusRequestTimeout, e.status == http.StatusConflict, e.status >= http.StatusInternalServerError:
		return llm.Unavailable
	}
	return llm.Rejected
}

// limitFault tells a limit that waiting will end from one that it will not.
func (e evidence) limitFault() llm.Fault {
	switch {
	case e.exceedsWholeAllowance():
		return llm.Overflow
	case e.wait > 0 && e.wait <= briefWait, containsAny(e.words, "per minute", "per second", "per-min"):
		return llm.RateLimited
	case containsAny(e.words, "per day", "per-day", "daily", "weekly", "monthly"), namesDistantTime(e.words, time.Now()),
		firstSign(func(s sign) bool { return containsAny(e.words, s.phrases...) }) == llm.Quota:
		return llm.Quota
	}
	return llm.RateLimited
}

// exceedsWholeAllowance reports whether one request is larger than a minute's allowance of tokens.
func (e evidence) exceedsWholeAllowance() bool {
	match := requestedOverLimit().FindStringSubmatch(e.words)
	if match == nil || !strings.Contains(e.words, "token") {
		return false
	}
	limit, _ := strconv.Atoi(match[1]) // they are digits
	requested, _ := strconv.Atoi(match[2])
	return limit > 0 && requested > limit
}

func firstSign(fits func(sign) bool) llm.Fault {
	if i := slices.IndexFunc(signs, fits); i >= 0 {
		return signs[i].fault
	}
	return ""
}

func (s sign) hasCode(code string) bool {
	return slices.Contains(s.numbers, code) || containsAny(code, s.stems...)
}

// codesIn returns an error's machine-readable names, at any depth. Gateways quote
// their upstream's error as a string, so strings that hold JSON are opened too.
func codesIn(v rawjson.Value, depth int) (codes []string) {
	const maxDepth, maxCodeBytes = 8, 80
	if depth > maxDepth {
		return nil
	}
	if text := v.Text(); text.HasPrefix("{") {
		return codesIn(text.Bytes(), depth+1)
	}
	for _, element := range v.Elements() {
		codes = append(codes, codesIn(element, depth+1)...)
	}
	for _, m := range v.Object() {
		switch m.Name {
		case "code", "type", "status", "reason", "error_code", "error_type", "status_code", "quotaId":
			if len(m.Value) <= maxCodeBytes && !strings.Contains(string(m.Value), " ") {
				codes = append(codes, strings.ToLower(codeSeparators.Replace(string(m.Value))))
			}
		case "input", "body": // the request, quoted back
		default:
			codes = append(codes, codesIn(m.Value, depth+1)...)
		}
	}
	return codes
}

var codeSeparators = strings.NewReplacer(`"`, "", "_", "", "-", "", ".", "")

// impliedStatus returns the status that an error in a stream would have had.
func impliedStatus(codes []string, words string) int {
	for _, code := range codes {
		if status, _ := strconv.Atoi(code); status >= 400 && status < 600 {
			return status
		}
	}
	blamesRequest := func(code string) bool {
		return containsAny(code, "invalid", "unsupported", "badrequest", "validation", "image")
	}
	switch {
	case containsAny(words, "rate_limit", "rate limit"):
		return http.StatusTooManyRequests
	case slices.ContainsFunc(codes, blamesRequest):
		return http.StatusBadRequest
	}
	return http.StatusBadGateway
}
