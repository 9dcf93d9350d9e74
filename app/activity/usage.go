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

// source is what a share of usage belongs to. One field is set, or provider and model,
// or none for what has no role or no project.
type source struct{ provider, model, role, project string }

// shares sums requests by their source.
type shares map[source]tally

func (s shares) add(key source, more tally) { s[key] = s[key].plus(more) }

func (s shares) sum() (all tally) {
	for _, share := range s {
		all = all.plus(share)
	}
	return all
}

// list returns the shares of a whole, largest first. What they leave of it is one more, with no name.
func (s shares) list(whole tally) []api.UsageShare {
	list := make([]api.UsageShare, 0, len(s)+1)
	add := func(key source, share tally) {
		list = append(list, api.UsageShare{
			Provider: key.provider, Model: key.model, Role: key.role, Project: key.project,
			Totals: share.totals(), ShareRatio: float64(share.tokens.Total()) / float64(max(whole.tokens.Total(), 1)),
		})
	}
	for key, share := range s {
		add(key, share)
	}
	if rest := whole.minus(s.sum()); rest != (tally{}) {
		add(source{}, rest)
	}
	slices.SortFunc(list, func(a, b api.UsageShare) int {
		return cmp.Or(cmp.Compare(b.TotalTokens, a.TotalTokens), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Name(), b.Name()))
	})
	return list
}

// breakdown is the usage of a day or a range, in each way that it is grouped.
type breakdown struct{ models, roles, projects shares }

func newBreakdown() breakdown { return breakdown{shares{}, shares{}, shares{}} }

func (b breakdown) add(key source, more tally) {
	switch {
	case key.role != "":
		b.roles.add(key, more)
	case key.project != "":
		b.projects.add(key, more)
	default:
		b.models.add(key, more)
	}
}

func (b breakdown) report() (api.Breakdown, api.Totals) {
	whole := b.models.sum()
	return api.Breakdown{Models: b.models.list(whole), Roles: b.roles.list(whole), Projects: b.projects.list(whole)}, whole.totals()
}

// daily has the breakdown of each local date.
type daily map[string]breakdown

func (d daily) add(day string, key source, more tally) {
	if _, known := d[day]; !known {
		d[day] = newBreakdown()
	}
	d[day].add(key, more)
}

// usageRow is one model's sums on one day.
type usageRow struct {
	day    string
	source source
	tally  tally
}

func (r *usageRow) columns() columns {
	return slices.Concat(r.tally.columns(), columns{
		{"day", &r.day, keep},
		{"provider", &r.source.provider, keep},
		{"model", &r.source.model, keep},
	})
}

// The kinds of namedRow.
const (
	kindRole    = "role"
	kindProject = "project"
)

// namedRow is one role's or one project's sums on one day.
type namedRow struct {
	day, kind, name string
	tally           tally
}

func (r *namedRow) columns() columns {
	return slices.Concat(r.tally.columns(), columns{
		{"day", &r.day, keep},
		{"kind", &r.kind, keep},
		{"name", &r.name, keep},
	})
}

func (r *namedRow) source() source {
	if r.kind == kindRole {
		return source{role: r.name}
	}
	return source{project: r.name}
}

// sumByDay counts each attempt's tokens under its own model, and a request under the last.
// Roles has the role of each child's thread.
func sumByDay(records []*record.Record, roles map[string]string) daily {
	days := daily{}
	for _, r := range records {
		day := dateOf(r.Started)
		for i, attempt := range r.Attempts {
			more := tally{tokens: attempt.Usage, cost: attempt.Cost, saving: attempt.Saving}
			if i == len(r.Attempts)-1 {
				more.requests = 1
			}
			if r.Child {
				more.childTokens = attempt.Usage.Total()
			}
			if more == (tally{}) {
				continue
			}
			days.add(day, source{provider: attempt.Provider, model: attempt.Model}, more)
			if r.Child {
				days.add(day, source{role: cmp.Or(roles[r.ThreadID], defaultRole)}, more)
			}
			if r.Project != "" {
				days.add(day, source{project: r.Project}, more)
			}
		}
	}
	return days
}

func writeUsage(tx *sql.Tx, days daily) error {
	var row usageRow
	var named namedRow
	byModel := row.columns().writer(tx, "usage")
	byName := named.columns().writer(tx, "named_usage")
	for day, usage := range days {
		for key, sums := range usage.models {
			row = usageRow{day, key, sums}
			byModel.write()
		}
		for key, sums := range usage.roles {
			named = namedRow{day, kindRole, key.role, sums}
			byName.write()
		}
		for key, sums := range usage.projects {
			named = namedRow{day, kindProject, key.project, sums}
			byName.write()
		}
	}
	return cmp.Or(byModel.err, byName.err)
}

// firstDay returns noon of the first of so many days that end today. Noon is
// safe to count days from: where clocks change at midnight, a day can lack one.
func firstDay(now time.Time, days int) time.Time {
	return time.Date(now.Year(), now.Month(), now.Day()+1-days, 12, 0, 0, 0, now.Location())
}

// Usage sums the tokens and the cost of "today", "7d", "30d" (the default) or "all" that is kept.
func (s *Store) Usage(ctx context.Context, period string) (api.Usage, error) {
	period = cmp.Or(period, "30d")
	length, ok := map[string]int{"today": 1, "7d": 7, "30d": 30, "all": s.disk.keep.usageDays}[period]
	if !ok {
		return api.Usage{}, fmt.Errorf("%w: range must be today, 7d, 30d or all, not %q", ErrBadQuery, period)
	}
	if err := ctx.Err(); err != nil {
		return api.Usage{}, err
	}
	now := time.Now()
	days, whole, err := s.readUsage(firstDay(now, length), now)
	if err != nil {
		return api.Usage{}, err
	}
	var failures map[string]int
	err = s.query(func(tx *sql.Tx) (err error) {
		failures, err = failuresByDay(tx, dateOf(firstDay(now, length)), dateOf(now))
		return err
	})
	if err != nil {
		return api.Usage{}, err
	}
	usage := api.Usage{Range: period, GeneratedAt: now.UnixMilli(), MissingCache: s.missingCache(now), Estimated: true}
	for ; length > 0; length-- {
		noon := firstDay(now, length)
		day := api.UsageDay{Date: noon.Format(time.DateOnly)}
		sums, used := days[day.Date]
		if usage.Days == nil {
			if period == "all" && !used && length > 1 {
				continue
			}
			usage.Since = time.Date(noon.Year(), noon.Month(), noon.Day(), 0, 0, 0, 0, noon.Location()).UnixMilli()
		}
		day.Breakdown, day.Totals = sums.report()
		day.Failed = failures[day.Date]
		usage.Failed += day.Failed
		usage.Days = append(usage.Days, day)
	}
	usage.Breakdown, usage.Summary = whole.report()
	providers := shares{}
	for key, sums := range whole.models {
		providers.add(source{provider: key.provider}, sums)
	}
	usage.Providers = providers.list(providers.sum())
	return usage, nil
}

// readUsage returns the days from one to another, and their sum.
func (s *Store) readUsage(from, to time.Time) (days daily, whole breakdown, err error) {
	collect := func(day string, key source, sums tally) {
		days.add(day, key, sums)
		whole.add(key, sums)
	}
	err = s.query(func(tx *sql.Tx) error {
		days = daily{}
		whole = newBreakdown()
		const inRange = ` WHERE day BETWEEN ? AND ?`
		var row usageRow
		err := row.columns().read(tx, func() { collect(row.day, row.source, row.tally) }, `usage`+inRange, dateOf(from), dateOf(to))
		if err != nil {
			return err
		}
		var named namedRow
		collectNamed := func() { collect(named.day, named.source(), named.tally) }
		return named.columns().read(tx, collectNamed, `named_usage`+inRange, dateOf(from), dateOf(to))
	})
	return days, whole, err
}
