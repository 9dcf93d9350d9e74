package retry

import (
	"testing"
	"time"

	"opencodex/proxy/llm"
)

func TestWhatEachFaultLeadsTo(t *testing.T) {
	for fault, want := range map[llm.Fault]struct{ retried, hops, cools bool }{
		llm.Rejected:    {},
		llm.Overflow:    {},
		llm.OutputLimit: {},
		llm.Filtered:    {},
		llm.Auth:        {hops: true, cools: true},
		llm.NotFound:    {hops: true, cools: true},
		llm.Quota:       {hops: true, cools: true},
		llm.Stalled:     {hops: true, cools: true},
		llm.RateLimited: {retried: true, hops: true, cools: true},
		llm.Unavailable: {retried: true, hops: true, cools: true},
		llm.Empty:       {retried: true, hops: true},
	} {
		rule := For(fault)
		if Worthwhile(&llm.Error{Fault: fault}, 0) != want.retried || rule.Hops != want.hops || rule.Cools != want.cools {
			t.Errorf("%s has %+v, want %+v", fault, rule, want)
		}
	}
	for fault, rule := range rules {
		if rule.Status < 400 || rule.Advice == "" || Worthwhile(&llm.Error{Fault: fault}, rule.Retries) {
			t.Errorf("%s lacks a status or advice, or is retried for ever: %+v", fault, rule)
		}
	}
}

func TestAProvidersOwnWordEndsTheRetries(t *testing.T) {
	for name, failure := range map[string]llm.Error{
		"it says not to":       {Fault: llm.Unavailable, Final: true},
		"its wait is too long": {Fault: llm.RateLimited, RetryAfter: MaxWait + time.Second},
	} {
		if Worthwhile(&failure, 0) {
			t.Errorf("%s, and is asked again", name)
		}
	}
}
