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
	t.Usage = t.Plus(more.Usage)
	t.ChildTokens += more.ChildTokens
	t.TotalTokens = t.Total()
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

// usageRow is one model's totals on one day.
type usageRow struct {
	day    string
	source source
	totals api.Totals
}

func (r *usageRow) columns() columns {
	return slices.Concat(tokenColumns(&r.totals.Usage), columns{
		{"day", &r.day, keep},
		{"provider", &r.source.provider, keep},
		{"model", &r.source.model, keep},
		{"requests", &r.totals.Requests, add},
		{"child_tokens", &r.totals.ChildTokens, add},
	})
}

// writeUsage counts each attempt's tokens under its own model, and a request under the last.
func writeUsage(tx *sql.Tx, records []*record.Record) error {
	days := daily{}
	for _, r := range records {
		day := r.Started.Local().Format(time.DateOnly)
		for i, attempt := range r.Attempts {
			more := api.Totals{Usage: attempt.Usage}
			if i == len(r.Attempts)-1 {
				more.Requests = 1
			}
			if r.Child {
				more.ChildTokens = attempt.Usage.Total()
			}
			if more != (api.Totals{}) {
				days.add(day, source{attempt.Provider, attempt.Model}, more)
			}
		}
	}
	var row usageRow
	usage := row.columns().writer(tx, "usage")
	for day, shares := range days {
		for source, totals := range shares {
			row = usageRow{day, source, totals}
			usage.write()
		}
	}
	return usage.err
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
	models := shares{}
	providers := shares{}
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
		var row usageRow
		collect := func() { days.add(row.day, row.source, row.totals) }
		err := row.columns().read(tx, collect, `usage WHERE day >= ?`, from.Format(time.DateOnly))
		if err != nil {
			clear(days)
		}
		return err
	})
	return days, err
}
