package menu

import (
	"opencodex/app/api"
	"opencodex/app/feed"
)

// money is today's cost, and the fullest window of the plan.
func (b builder) money() []Item {
	up := b.Phase == feed.Up
	today := b.T("Cost today: %s", b.Paid(b.Spending.Today))
	if b.Spending.Today.OnPlan() {
		today += " · " + b.T("On a plan: %s", b.PlanValue(b.Spending.Today))
	}
	window, known := b.Spending.Fullest()
	fullest := b.T("%[1]s: %[2]d%% used", b.Window(window), window.Percent())
	if window.UsedPercent >= api.WarningPercent {
		fullest = "⚠ " + fullest
	}
	return []Item{
		{Label: today, Command: OpenDashboard, Hidden: !up || b.Spending.Today == api.Cost{}},
		{Label: brief(fullest), Command: OpenDashboard, Hidden: !up || !known},
	}
}
