package activity

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

// source is a model at a provider, or with no model, the whole provider.
type source struct{ provider, model string }

// shares sums requests by their source.
type shares map[source]api.Totals

func (s shares) add(key source, more api.Totals) { s[key] = sum(s[key], more) }

func sum(t, more api.Totals) api.Totals {
	t.Requests += more.Requests
	t.InputTokens += more.InputTokens
	t.CachedInputTokens += more.CachedInputTokens
	t.OutputTokens += more.OutputTokens
	t.ReasoningOutputTokens += more.ReasoningOutputTokens
	t.ChildTokens += more.ChildTokens
	t.TotalTokens = t.InputTokens + t.OutputTokens
	t.ParentTokens = t.TotalTokens - t.ChildTokens
	return t
}

// list returns the shares, largest first, and their sum.
func (s shares) list() (list []api.UsageShare, all api.Totals) {
	for _, totals := range s {
		all = sum(all, totals)
	}
	list = make([]api.UsageShare, 0, len(s))
	for key, totals := range s {
		ratio := float64(totals.TotalTokens) / float64(max(all.TotalTokens, 1))
		list = append(list, api.UsageShare{Provider: key.provider, Model: key.model, Totals: totals, ShareRatio: ratio})
	}
	slices.SortFunc(list, func(a, b api.UsageShare) int {
		return cmp.Or(cmp.Compare(b.TotalTokens, a.TotalTokens), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
	})
	return list, all
}

// daily has the shares of each local date.
type daily map[string]shares

func (d daily) add(day string, key source, more api.Totals) {
	if d[day] == nil {
		d[day] = shares{}
	}
	d[day].add(key, more)
}

// writeUsage adds the requests that were routed to a provider.
func writeUsage(tx *sql.Tx, records []*record.Record) error {
	days := daily{}
	for _, r := range records {
		if r.Provider == "" {
			continue
		}
		more := api.Totals{Requests: 1, Tokens: api.Tokens{
			InputTokens: r.Usage.Input, CachedInputTokens: r.Usage.CachedInput, OutputTokens: r.Usage.Output, ReasoningOutputTokens: r.Usage.Reasoning,
		}}
		if r.Child {
			more.ChildTokens = r.Usage.Input + r.Usage.Output
		}
		days.add(r.Started.Local().Format(time.DateOnly), source{r.Provider, r.ServedModel}, more)
	}
	add := prepare(tx, `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		requests = requests + excluded.requests, input = input + excluded.input, cached = cached + excluded.cached,
		output = output + excluded.output, reasoning = reasoning + excluded.reasoning, child_tokens = child_tokens + excluded.child_tokens`)
	for day, shares := range days {
		for key, t := range shares {
			add.exec(day, key.provider, key.model, t.Requests, t.InputTokens, t.CachedInputTokens, t.OutputTokens, t.ReasoningOutputTokens, t.ChildTokens)
		}
	}
	return add.err
}

// firstDay returns noon of the first of so many days that end today. Noon is
// safe to count days from: where clocks change at midnight, a day can lack one.
func firstDay(now time.Time, days int) time.Time {
	return time.Date(now.Year(), now.Month(), now.Day()+1-days, 12, 0, 0, 0, now.Location())
}

// Usage sums the tokens of "7d", "30d" (the default) or "all" that is kept.
func (s *Store) Usage(ctx context.Context, period string) (api.Usage, error) {
	period = cmp.Or(period, "30d")
	length, ok := map[string]int{"7d": 7, "30d": 30, "all": s.disk.keep.usageDays}[period]
	if !ok {
		return api.Usage{}, fmt.Errorf("%w: range must be 7d, 30d or all, not %q", ErrBadQuery, period)
	}
	if err := ctx.Err(); err != nil {
		return api.Usage{}, err
	}
	now := time.Now()
	days, err := s.readUsage(firstDay(now, length))
	if err != nil {
		return api.Usage{}, err
	}
	usage := api.Usage{Range: period, GeneratedAt: now.UnixMilli()}
	models, providers := shares{}, shares{}
	for ; length > 0; length-- {
		noon := firstDay(now, length)
		day := api.UsageDay{Date: noon.Format(time.DateOnly)}
		if usage.Days == nil {
			if period == "all" && days[day.Date] == nil && length > 1 {
				continue
			}
			usage.Since = time.Date(noon.Year(), noon.Month(), noon.Day(), 0, 0, 0, 0, noon.Location()).UnixMilli()
		}
		day.Models, day.Totals = days[day.Date].list()
		usage.Days = append(usage.Days, day)
		for key, totals := range days[day.Date] {
			models.add(key, totals)
			providers.add(source{provider: key.provider}, totals)
		}
	}
	usage.Models, usage.Summary = models.list()
	usage.Providers, _ = providers.list()
	return usage, nil
}

func (s *Store) readUsage(from time.Time) (daily, error) {
	days := daily{}
	err := s.query(func(tx *sql.Tx) error {
		var day string
		var key source
		var t api.Totals
		fields := []any{&day, &key.provider, &key.model,
			&t.Requests, &t.InputTokens, &t.CachedInputTokens, &t.OutputTokens, &t.ReasoningOutputTokens, &t.ChildTokens}
		err := each(tx, fields, func() { days.add(day, key, t) }, `SELECT * FROM usage WHERE day >= ?`, from.Format(time.DateOnly))
		if err != nil {
			clear(days)
		}
		return err
	})
	return days, err
}
