package feed

import (
	"fmt"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/proxy/quota"
)

func TestEachAlertIsNewsOnce(t *testing.T) {
	var told []string
	f := &Feed{OnMoney: func(_ api.Money, news []api.Alert) {
		for _, alert := range news {
			told = append(told, fmt.Sprint(alert.Limit, ":", alert.Reached))
		}
	}}
	plan := func(percent float64) api.Alert {
		return api.Alert{Limit: "plan", Reached: percent == 100, Window: quota.Window{UsedPercent: percent, Minutes: 300}}
	}
	day := api.Alert{Limit: "day", BudgetUSD: 10}
	agent := api.Alert{Limit: "agent", ThreadID: "a", BudgetUSD: 10}
	spentAgent := api.Alert{Limit: "agent", ThreadID: "a", BudgetUSD: 10, Reached: true}
	for _, step := range []struct {
		why    string
		alerts []api.Alert
		want   string
	}{
		{"what is so at the start", []api.Alert{day}, ""},
		{"a window nears its end", []api.Alert{day, plan(80)}, "plan:false"},
		{"it rises", []api.Alert{day, plan(91)}, ""},
		{"it is spent", []api.Alert{day, plan(100), agent}, "plan:true agent:false"},
		{"it resets, and the agent rests", nil, ""},
		{"both are back", []api.Alert{plan(85), spentAgent}, "plan:false"},
		{"the next day", []api.Alert{plan(85), day}, "day:false"},
	} {
		told = nil
		f.noteMoney(t.Context(), api.Money{Alerts: step.alerts})
		if got := strings.Join(told, " "); got != step.want {
			t.Errorf("%s: told %q, want %q", step.why, got, step.want)
		}
	}
}
