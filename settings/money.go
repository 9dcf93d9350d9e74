package settings

import (
	"cmp"
	"context"
	"slices"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/quota"
	"opencodex/settings/ui"
)

func (w *Window) setMoney(money api.Money, news []api.Alert) {
	w.spending = money
	for _, alert := range news {
		headline, detail := w.Alert(alert)
		go w.options.Notify(headline, detail)
	}
	w.kit.Render()
}

// moneyCells are the Dashboard's cost and quota.
type moneyCells struct {
	week  resource[api.Usage]
	quota resource[api.Quota]
}

func (m *moneyCells) load(s *screen) {
	m.week.load(s, func(ctx context.Context) (api.Usage, error) { return s.client.Usage(ctx, "7d") })
	m.quota.load(s, s.client.Quota)
}

func (m *moneyCells) view(s *screen) ui.Node {
	return ui.Columns(14, ui.Grow(m.costCell(s)), ui.Grow(m.quotaCell(s)))
}

func amountLine(name, amount string, ink ui.Color) ui.Node {
	return ui.Row(12, ui.Grow(ui.Label(name).Color(ui.Muted)), ui.Label(amount).Color(ink))
}

// gauge is a line of text over a bar that turns to a warning as it fills.
func gauge(name, amount string, percent float64) ui.Node {
	fill := ui.Accent
	switch {
	case percent >= 100:
		fill = ui.Bad
	case percent >= api.WarningPercent:
		fill = ui.Caution
	}
	return ui.Column(4, amountLine(name, amount, ui.Ink), ui.Gauge(percent/100, fill))
}

func (m *moneyCells) costCell(s *screen) ui.Node {
	title := s.T("Estimated cost")
	details := s.kit.Button("cost/details", ui.Quiet, ui.NoGlyph, s.T("Activity"), func() { s.openPage("activity") })
	if !m.week.loaded || m.week.err != nil {
		return cell(title, details, m.todayLine(s), s.failure(m.week.err))
	}
	week := m.week.value.Summary
	saving, saved := s.Saving(week.Saving)
	ink := ui.Ink
	if week.SavedUSD > 0 {
		ink = ui.Good
	} else if week.SavedUSD.Known() < 0 {
		ink = ui.Caution
	}
	return cell(title, details,
		m.todayLine(s),
		amountLine(s.T("Last 7 days"), s.Paid(week.Cost), ui.Ink),
		ui.If(week.OnPlan(), ui.Row(0, ui.Box{W: 12}, ui.Grow(amountLine(s.T("Also, on a plan"), s.PlanValue(week.Cost), ui.Ink)))),
		ui.If(week.ChildTokens > 0, ui.Row(0, ui.Box{W: 12}, ui.Grow(amountLine(saving, saved, ink)))),
		ui.Note(s.Unpriced(week.Cost)))
}

func (m *moneyCells) todayLine(s *screen) ui.Node {
	today := s.spending.Today
	budget := s.state.Settings.DailyBudgetUSD
	if budget == 0 {
		return amountLine(s.T("Today"), s.Paid(today), ui.Ink)
	}
	return gauge(s.T("Today"), s.Paid(today)+" / "+cost.Dollars(budget).String(), 100*today.CostUSD.Known().Float()/budget)
}

func (m *moneyCells) quotaCell(s *screen) ui.Node {
	report := m.quota.value
	// Events keep the ChatGPT plan's windows newer than the report's.
	routed := slices.DeleteFunc(slices.Clone(report.Windows), func(w quota.Window) bool { return w.Provider == api.NativeProvider })
	var lines []ui.Node
	for _, window := range slices.Concat(s.spending.Windows, routed) {
		bar := gauge(s.Window(window), s.T("%d%% used", window.Percent()), window.UsedPercent)
		lines = append(lines, ui.Column(3, bar, ui.Note(s.Reset(window))))
	}
	for _, balance := range report.Balances {
		lines = append(lines, amountLine(balance.Provider, s.T("%s left", balance), ui.Ink))
	}
	for _, failure := range report.Failures {
		lines = append(lines, ui.Note(failure.Provider+": "+failure.Error))
	}
	if len(lines) == 0 {
		none := s.T("A ChatGPT plan appears here once Codex has used it. So do the balances of providers that report one.")
		lines = append(lines, ui.Note(none))
	}
	return cell(s.T("Quota"), nil, append(lines, s.failure(m.quota.err))...)
}

func (s *screen) budgetsSection() ui.Node {
	prices := s.kit.Button("prices", ui.Quiet, ui.NoGlyph, s.T("Prices…"), s.editPrices)
	note := s.T("Past a budget, sub-agents are refused. A parent never is, and what a plan covers does not count.")
	return section(s.T("Budgets"), note, prices, s.settingRows(setting.InBudgets)...)
}

// dollarsField edits a setting that is an amount, which is empty for zero.
func (s *screen) dollarsField(key string, value float64) ui.Node {
	shown := ""
	if value != 0 {
		shown = dollarsText(&value)
	}
	return ui.Width(numberWidth, s.kit.Setting("setting/"+key, s.T("No limit"), shown, func(text string) {
		typed, err := s.Dollars(text)
		if err != nil {
			s.kit.FieldBeingSaved().Refuse()
			s.saver.fail(err)
			return
		}
		if dollars := *cmp.Or(typed, new(0.0)); dollars != value {
			s.saveSetting(key, orCleared(dollars))
		}
	}))
}
