package feed

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/cost"
	"opencodex/proxy/quota"
)

// wakeCheck is how often the clock is read while a day's end or a reset is awaited.
// A timer stands still while the machine sleeps.
const wakeCheck = 5 * time.Minute

// purse follows the money that each event carries. It is safe for concurrent use, and the zero value is ready.
type purse struct {
	mu     sync.Mutex // guards the rest, and keeps the reports in order
	last   *api.Money
	told   map[topic]bool
	expiry *time.Timer
}

// topic is what the user is told once.
type topic struct {
	limit, thread, window string
	minutes               int
	budget                cost.USD
	reached               bool
}

// topicOf does not tell a thread's 80% from its 100%, which the refusal of a sub-agent announces.
func topicOf(a api.Alert) topic {
	return topic{a.Limit, a.ThreadID, a.Window.Limit, a.Window.Minutes, a.BudgetUSD, a.Reached && a.ThreadID == ""}
}

// untold returns the alerts that are news. What is so at the start is not.
func (p *purse) untold(alerts []api.Alert) (news []api.Alert) {
	told := map[topic]bool{}
	for known := range p.told {
		// A day and a window start over. A thread's alert only comes and goes with its work.
		if known.thread != "" {
			told[known] = true
		}
	}
	for _, alert := range alerts {
		if p.last != nil && !p.told[topicOf(alert)] {
			news = append(news, alert)
		}
		told[topicOf(alert)] = true
	}
	p.told = told
	return news
}

func (f *Feed) noteMoney(ctx context.Context, money api.Money) {
	p := &f.purse
	p.mu.Lock()
	defer p.mu.Unlock()
	if f.OnMoney == nil || reflect.DeepEqual(p.last, &money) {
		return
	}
	news := p.untold(money.Alerts)
	p.last = &money
	f.OnMoney(money, news)
	f.awaitStaleMoney(ctx)
}

// awaitStaleMoney needs the purse's mu.
func (f *Feed) awaitStaleMoney(ctx context.Context) {
	p := &f.purse
	if p.expiry != nil {
		p.expiry.Stop()
	}
	willReset := slices.ContainsFunc(p.last.Windows, func(w quota.Window) bool { return w.ResetsAt != 0 })
	if ctx.Err() != nil || p.last.Today == (api.Cost{}) && !willReset {
		return
	}
	staleAt := time.UnixMilli(p.last.StaleAt)
	p.expiry = time.AfterFunc(min(time.Until(staleAt), wakeCheck), func() {
		if time.Now().Before(staleAt) {
			p.mu.Lock()
			defer p.mu.Unlock()
			f.awaitStaleMoney(ctx)
			return
		}
		// A service that is down sends the money when it comes back.
		if snapshot := load(ctx, f.Client, false); snapshot.Phase == Up {
			f.noteMoney(ctx, snapshot.Money)
		}
	})
}
