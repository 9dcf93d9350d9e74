package activity

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/record"
)

// alertLasts is how long a tree or an agent that is near its budget needs the user.
const alertLasts = time.Hour

// limits is all that a child's request is held to.
type limits struct {
	setting.TreeLimits
	dailyBudgetUSD float64
}

// budget is one limit in money, and what has been spent against it.
type budget struct {
	name string
	// spender begins the sentence of a refusal.
	spender     string
	spent, most cost.USD
}

func newBudget(name, spender string, spent cost.USD, dollars float64) budget {
	most := cost.Dollars(dollars)
	if dollars > 0 {
		most = max(most, 1) // the smallest budget is still one
	}
	return budget{name, spender, spent, most}
}

func (b budget) reached() bool { return b.most > 0 && b.spent >= b.most }

func (b budget) near() bool { return b.most > 0 && b.spent >= b.most*api.WarningPercent/100 }

func (b budget) alert(thread string) api.Alert {
	return api.Alert{Limit: b.name, Reached: b.reached(), ThreadID: thread, SpentUSD: b.spent, BudgetUSD: b.most}
}

func (l limits) forDay(today *dayAccount) budget {
	return newBudget(setting.DailyBudget, "today's work", today.total.cost.Paid, l.dailyBudgetUSD)
}

func (l limits) forTree(t *tree) budget {
	return newBudget(setting.TreeBudget, "its agent tree", t.total.cost.Paid, l.MaxCostUSD)
}

func (l limits) forAgent(a *agent) budget {
	return newBudget(setting.AgentBudget, "it", a.spent.cost.Paid, l.MaxCostUSDPerAgent)
}

// budgetsOf needs mu.
func (s *Store) budgetsOf(a *agent, now time.Time) []budget {
	return []budget{s.limits.forDay(s.today.at(now)), s.limits.forTree(a.tree), s.limits.forAgent(a)}
}

// check returns why a request of the agent is refused, or nil. It needs mu.
func (s *Store) check(a *agent, now time.Time) *refusal {
	if a.isRoot() || a.tree.lifted {
		return nil
	}
	for _, b := range s.budgetsOf(a, now) {
		if b.reached() {
			reason := fmt.Sprintf("%s has cost about %s, and the budget is %s", b.spender, b.spent, b.most)
			return &refusal{root: a.tree.root, limit: b.name, reason: reason}
		}
	}
	return a.check(s.limits.TreeLimits, now)
}

// SetDailyBudget applies from the next request on. Zero is no limit.
func (s *Store) SetDailyBudget(dollars float64) {
	s.changeLimits(func(l *limits) { l.dailyBudgetUSD = dollars })
}

// SetRates says what a model costs, by its slug. A tree's saving needs that of its root.
func (s *Store) SetRates(rateOf func(model string) cost.Rate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rateOf = rateOf
}

// account adds a request that has ended to its tree and its day, and notes in the record what only
// the tree knows. It reports whether a budget is so near that a crash must not lose this. It needs mu.
func (s *Store) account(r *record.Record, now time.Time) (urgent bool) {
	today := s.today.at(now)
	if dateOf(r.Started) == today.date {
		today.total = today.total.plus(accountOf(r))
	}
	a := cmp.Or(s.forest.threads[r.ThreadID], s.forest.threads[r.RootID])
	if a == nil {
		return false
	}
	root := a.tree.agents[a.tree.root]
	r.Project = cmp.Or(r.Project, root.project)
	if !inTree(r) {
		return false
	}
	if r.Child && s.rateOf != nil {
		rootRate := s.rateOf(cmp.Or(root.servedModel, root.model))
		for i, attempt := range r.Attempts {
			r.Attempts[i].Saving = rootRate.SavedBy(attempt.Usage, attempt.Cost)
		}
	}
	a.tree.total = a.tree.total.plus(accountOf(r))
	return r.Cost().Paid > 0 && slices.ContainsFunc(s.budgetsOf(a, now), budget.near)
}

// dayAccount is what all the requests that started on one local day have used.
type dayAccount struct {
	date string
	// stored is the part of total that the database is known to hold.
	total, stored account
	// restored means that what the database held has been merged in.
	restored bool
}

func dateOf(moment time.Time) string { return moment.Local().Format(time.DateOnly) }

// at returns the account, which starts afresh when the day has changed.
func (d *dayAccount) at(now time.Time) *dayAccount {
	if date := dateOf(now); date != d.date {
		*d = dayAccount{date: date}
	}
	return d
}

func (d *dayAccount) noteStored(records []*record.Record) {
	for _, r := range records {
		if dateOf(r.Started) == d.date {
			d.stored = d.stored.plus(accountOf(r))
		}
	}
}

// restoreToday merges in what earlier and other processes have spent today.
func (s *Store) restoreToday(tx *sql.Tx, changedElsewhere bool) error {
	s.mu.Lock()
	today := *s.today.at(time.Now())
	s.mu.Unlock()
	if today.restored && !changedElsewhere {
		return nil
	}
	var row usageRow
	var stored account
	collect := func() { stored = stored.plus(account{tokens: row.tally.tokens.Total(), cost: row.tally.cost}) }
	if err := row.columns().read(tx, collect, `usage WHERE day = ?`, today.date); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.today.date != today.date {
		return nil
	}
	if stored.tokens > s.today.stored.tokens {
		s.today.total = s.today.total.plus(stored.minus(s.today.stored))
		s.today.stored = stored
	}
	s.today.restored = true
	return nil
}

// Money returns today's cost, and the alerts of the budgets.
func (s *Store) Money() api.Money {
	now := time.Now()
	s.mu.Lock()
	restored := s.today.at(now).restored
	s.mu.Unlock()
	if !restored {
		_ = s.withDisk(s.restore) // without the disk there is still what memory holds
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	today := s.today.at(now).total
	midnight := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())
	return api.Money{Today: api.CostOf(today.cost, today.tokens), Alerts: s.alerts(now), StaleAt: midnight.UnixMilli()}
}

// alerts has at most two for a tree: its own, and that of its dearest sub-agent at work. It needs mu.
func (s *Store) alerts(now time.Time) (alerts []api.Alert) {
	if day := s.limits.forDay(s.today.at(now)); day.near() {
		alerts = append(alerts, day.alert(""))
	}
	if s.limits.MaxCostUSD == 0 && s.limits.MaxCostUSDPerAgent == 0 {
		return alerts
	}
	for _, t := range s.forest.byRecency() {
		if t.lifted || now.Sub(time.UnixMilli(t.updated)) > alertLasts {
			continue
		}
		if own := s.limits.forTree(t); own.near() {
			alerts = append(alerts, own.alert(t.root))
		}
		if a := t.dearestAtWork(now); a != nil && s.limits.forAgent(a).near() {
			alerts = append(alerts, s.limits.forAgent(a).alert(a.thread))
		}
	}
	return alerts
}

// dearestAtWork returns the running sub-agent that has cost the most, or nil.
func (t *tree) dearestAtWork(now time.Time) (dearest *agent) {
	for _, a := range t.agents {
		if a.isRoot() || a.state(now) != api.Running {
			continue
		}
		if dearest == nil || cmp.Or(cmp.Compare(a.spent.cost.Paid, dearest.spent.cost.Paid), cmp.Compare(a.thread, dearest.thread)) > 0 {
			dearest = a
		}
	}
	return dearest
}
