package settings

import (
	"context"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

type activityPage struct {
	*screen
	// tab is "usage" or "log".
	tab, period string
	// grouping is one of api.Groupings. chosenMeasure is empty until the user picks one.
	grouping, chosenMeasure string
	// day is the date of the selected bar, or empty.
	day    string
	usage  resource[api.Usage]
	filter api.LogQuery
	log    resource[api.Logs]
}

// logRows is how many of the newest requests the page lists.
const logRows = 500

func (p *activityPage) load() {
	period := p.period
	query := p.filter
	query.Limit = logRows
	if p.tab == "log" {
		p.log.load(p.screen, func(ctx context.Context) (api.Logs, error) { return p.client.Logs(ctx, query) })
	} else {
		p.usage.load(p.screen, func(ctx context.Context) (api.Usage, error) { return p.client.Usage(ctx, period) })
	}
}

// reloading returns a setter of the variable that also reloads the page.
func (p *activityPage) reloading(variable *string) func(string) {
	return func(value string) { *variable = value; p.load() }
}

func (p *activityPage) title() string { return p.T("Activity") }

func (p *activityPage) view() ui.Node {
	tabs := []ui.Option{{Value: "usage", Label: p.T("Usage")}, {Value: "log", Label: p.T("Requests")}}
	tabSwitch := p.kit.Segments("activity", false, tabs, p.tab, p.reloading(&p.tab))
	top := heading(p.title(), p.T("Only counts and timings are kept, never what was said."), tabSwitch)
	if p.tab == "log" {
		return fixedPage(top, p.logFilters(), ui.Grow(p.logTable()))
	}
	if pending := p.usage.pending(p.screen); pending != nil {
		return fixedPage(top, ui.Grow(pending))
	}
	return p.scrollingPage("activity", top, p.usageView(p.usage.value))
}
