package balance

import (
	"cmp"
	"strings"
	"time"

	"opencodex/proxy/provider"
	"opencodex/proxy/quota"
	"opencodex/proxy/rawjson"
)

// Lengths of windows, in minutes.
const (
	hour  = 60
	day   = 24 * hour
	week  = 7 * day
	month = 30 * day
)

// vendor says how to ask one service.
type vendor struct {
	// base is the start of the base URLs that are the vendor's own, and path follows their origin.
	base, path string
	// bareKey leaves out "Bearer".
	bareKey bool
	// read leaves out whatever the answer lacks, as that of a key with no plan or no cap does.
	read func(answer rawjson.Object) statement
}

var vendors = []vendor{
	{base: "https://openrouter.ai/", path: "/api/v1/key", read: readOpenRouter},
	{base: "https://api.deepseek.com/", path: "/user/balance", read: readDeepSeek},
	{base: "https://api.moonshot.ai/", path: "/v1/users/me/balance", read: moonshotReader("USD")},
	{base: "https://api.moonshot.cn/", path: "/v1/users/me/balance", read: moonshotReader("CNY")},
	{base: "https://api.kimi.com/coding/", path: "/coding/v1/usages", read: readKimi},
	{base: "https://api.z.ai/", path: "/api/monitor/usage/quota/limit", read: readZai},
	{base: "https://open.bigmodel.cn/", path: "/api/monitor/usage/quota/limit", bareKey: true, read: readZai},
	{base: "https://api.minimax.io/", path: "/v1/api/openplatform/coding_plan/remains", read: readMiniMax},
	{base: "https://api.minimaxi.com/", path: "/v1/api/openplatform/coding_plan/remains", read: readMiniMax},
	{base: "https://opencode.ai/inference/go/", path: "/inference/go/v1/usage", read: readOpenCodeGo},
	{base: "https://opencode.ai/zen/go/", path: "/zen/go/v1/usage", read: readOpenCodeGo},
}

// vendorOf goes by the address alone. A preset's name at another address is someone else's relay.
func vendorOf(p *provider.Provider) (vendor, bool) {
	for _, v := range vendors {
		if strings.HasPrefix(strings.ToLower(p.Config.BaseURL)+"/", v.base) {
			return v, true
		}
	}
	return vendor{}, false
}

func number(value rawjson.Value) (float64, bool) { return quota.Number(string(value)) }

// moment reads a time as milliseconds. It is 0 if there is none.
func moment(value rawjson.Value) int64 {
	if when, err := time.Parse(time.RFC3339, value.Text().String()); err == nil {
		return when.UnixMilli()
	}
	milliseconds, _ := number(value)
	return int64(milliseconds)
}

func (s *statement) addBalance(amount rawjson.Value, currency string) {
	if n, stated := number(amount); stated {
		s.balances = append(s.balances, quota.Balance{Amount: n, Currency: currency})
	}
}

func (s *statement) addWindow(usedPercent float64, minutes int, reset rawjson.Value) {
	s.windows = append(s.windows, quota.Window{UsedPercent: usedPercent, Minutes: minutes, ResetsAt: moment(reset)})
}

// readOpenRouter gives what is left of the key's cap, which is not the account's balance.
func readOpenRouter(answer rawjson.Object) (s statement) {
	s.addBalance(answer.Get("data").Object().Get("limit_remaining"), "USD")
	return s
}

func readDeepSeek(answer rawjson.Object) (s statement) {
	for _, info := range answer.Get("balance_infos").Elements() {
		s.addBalance(info.Object().Get("total_balance"), info.Object().Get("currency").Text().String())
	}
	return s
}

func moonshotReader(currency string) func(rawjson.Object) statement {
	return func(answer rawjson.Object) (s statement) {
		s.addBalance(answer.Get("data").Object().Get("available_balance"), currency)
		return s
	}
}

func readKimi(answer rawjson.Object) (s statement) {
	add := func(counts rawjson.Object, minutes int) {
		limit, _ := number(counts.Get("limit"))
		remaining, _ := number(counts.Get("remaining"))
		used, stated := number(counts.Get("used"))
		if !stated {
			used = limit - remaining
		}
		if limit > 0 {
			s.addWindow(100*used/limit, minutes, counts.Get("resetTime"))
		}
	}
	unitMinutes := map[string]int{"MINUTE": 1, "HOUR": hour, "DAY": day}
	for _, entry := range answer.Get("limits").Elements() {
		counts := entry.Object()
		window := counts.Get("window").Object()
		duration, _ := number(window.Get("duration"))
		unit := strings.TrimPrefix(window.Get("timeUnit").Text().String(), "TIME_UNIT_")
		if detail := counts.Get("detail"); detail.Present() {
			counts = detail.Object()
		}
		add(counts, int(duration)*unitMinutes[unit])
	}
	add(answer.Get("usage").Object(), week)
	return s
}

func readZai(answer rawjson.Object) (s statement) {
	unitMinutes := map[string]int{"3": hour, "6": week}
	for _, entry := range answer.Get("data").Object().Get("limits").Elements() {
		limit := entry.Object()
		kind := limit.Get("type").Text()
		used, stated := number(limit.Get("percentage"))
		count, _ := number(limit.Get("number"))
		if stated && (kind.Is("TOKENS_LIMIT") || kind.Is("CREDIT_LIMIT")) {
			s.addWindow(used, int(count)*unitMinutes[string(limit.Get("unit"))], limit.Get("nextResetTime"))
		}
	}
	return s
}

// readMiniMax turns what remains into what is used.
func readMiniMax(answer rawjson.Object) (s statement) {
	for _, entry := range answer.Get("model_remains").Elements() {
		row := entry.Object()
		if !row.Get("model_name").Text().Is("general") {
			continue
		}
		if remaining, stated := number(row.Get("current_interval_remaining_percent")); stated {
			end := moment(row.Get("end_time"))
			start := cmp.Or(moment(row.Get("start_time")), end)
			s.addWindow(100-remaining, int((end-start)/time.Minute.Milliseconds()), row.Get("end_time"))
		}
		if remaining, stated := number(row.Get("current_weekly_remaining_percent")); stated {
			s.addWindow(100-remaining, week, row.Get("weekly_end_time"))
		}
	}
	return s
}

func readOpenCodeGo(answer rawjson.Object) (s statement) {
	add := func(name string, minutes int) {
		window := answer.Get("usage").Object().Get(name).Object()
		if used, stated := number(window.Get("percent")); stated {
			s.addWindow(used, minutes, window.Get("resetsAt"))
		}
	}
	add("rolling", 5*hour)
	add("weekly", week)
	add("monthly", month)
	return s
}
