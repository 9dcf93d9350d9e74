package balance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/provider"
)

const key = "sk-made-up-key-for-balances"

// vendorStub answers in memory, so that no vendor's address is ever dialled.
type vendorStub struct {
	address, body string
	asked         atomic.Int32
}

func (v *vendorStub) RoundTrip(r *http.Request) (*http.Response, error) {
	v.asked.Add(1)
	answer := httptest.NewRecorder()
	if r.URL.String() != v.address || !strings.HasSuffix(r.Header.Get("Authorization"), key) {
		http.Error(answer, `{"error":{"message":"Who is `+key+`?"}}`, http.StatusUnauthorized)
	} else {
		_, _ = answer.WriteString(v.body)
	}
	return answer.Result(), nil
}

// look returns what one who looks at the provider is shown.
func look(t *testing.T, book *Book, base string, vendor *vendorStub) string {
	t.Helper()
	config := provider.Config{Adapter: provider.Chat, BaseURL: base, APIKey: key}
	providers := []*provider.Provider{provider.New("deepseek", config, nil, func() (string, error) { return key, nil })}
	book.Refresh(t.Context(), &http.Client{Transport: vendor}, providers)
	var report api.Quota
	book.AddTo(&report, providers, time.UnixMilli(0))
	var parts []string
	for _, window := range report.Windows {
		parts = append(parts, fmt.Sprintf("%v%% of %dm until %d", window.UsedPercent, window.Minutes, window.ResetsAt))
	}
	for _, balance := range report.Balances {
		parts = append(parts, balance.String())
	}
	for _, failure := range report.Failures {
		parts = append(parts, "failed: "+failure.Error)
	}
	return strings.Join(parts, "; ")
}

func TestEachVendorsAnswer(t *testing.T) {
	for _, c := range []struct{ base, address, body, want string }{
		{"https://openrouter.ai/api/v1", "https://openrouter.ai/api/v1/key", `{"data":{"limit":10,"limit_remaining":2.5}}`, "2.50 USD"},
		{"https://openrouter.ai/api/v1", "https://openrouter.ai/api/v1/key", `{"data":{"limit":null,"limit_remaining":null}}`, ""},
		{"https://api.deepseek.com", "https://api.deepseek.com/user/balance",
			`{"balance_infos":[{"currency":"CNY","total_balance":"110.00"}]}`, "110.00 CNY"},
		{"https://api.moonshot.cn/v1", "https://api.moonshot.cn/v1/users/me/balance", `{"data":{"available_balance":49.5}}`, "49.50 CNY"},
		{"https://api.kimi.com/coding/v1", "https://api.kimi.com/coding/v1/usages",
			`{"usage":{"limit":"200","remaining":"150","resetTime":"1970-01-01T00:00:09Z"},` +
				`"limits":[{"window":{"duration":300,"timeUnit":"TIME_UNIT_MINUTE"},"detail":{"limit":"50","used":"5"}}]}`,
			"10% of 300m until 0; 25% of 10080m until 9000"},
		{"https://api.z.ai/api/coding/paas/v4", "https://api.z.ai/api/monitor/usage/quota/limit",
			`{"data":{"limits":[{"type":"TIME_LIMIT","percentage":9},` +
				`{"type":"TOKENS_LIMIT","unit":3,"number":5,"percentage":41,"nextResetTime":7}]}}`,
			"41% of 300m until 7"},
		{"https://api.minimax.io/v1", "https://api.minimax.io/v1/api/openplatform/coding_plan/remains",
			`{"model_remains":[{"model_name":"general","current_interval_remaining_percent":70,"start_time":1,"end_time":18000001}]}`,
			"30% of 300m until 18000001"},
		{"https://opencode.ai/zen/go/v1", "https://opencode.ai/zen/go/v1/usage",
			`{"usage":{"weekly":{"percent":120}}}`, "100% of 10080m until 0"},
		{"https://api.deepseek.com", "https://api.deepseek.com/user/balance", `<html>`, "failed: its answer could not be read"},
	} {
		if got := look(t, new(Book), c.base, &vendorStub{address: c.address, body: c.body}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.base, got, c.want)
		}
	}
}

func TestOnlyAVendorsOwnAddressIsAsked(t *testing.T) {
	vendor := new(vendorStub)
	for _, base := range []string{"http://127.0.0.1:1/v1", "http://api.deepseek.com", "https://api.deepseek.com.example/v1"} {
		if got := look(t, new(Book), base, vendor); got != "" || vendor.asked.Load() != 0 {
			t.Errorf("%s was asked: %q", base, got)
		}
	}
}

func TestAVendorIsAskedOnceAMinuteAndItsRefusalHidesTheKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		vendor := new(vendorStub)
		var book Book
		for range 7 {
			if got := look(t, &book, "https://api.deepseek.com", vendor); !strings.HasPrefix(got, "failed: ") || strings.Contains(got, key) {
				t.Fatalf("a refusal is shown as %q", got)
			}
			<-time.After(10 * time.Second)
		}
		if asked := vendor.asked.Load(); asked != 2 {
			t.Errorf("it was asked %d times in 70 seconds", asked)
		}
	})
}
