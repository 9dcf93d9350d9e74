package words

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/quota"
)

// Paid writes what something cost in money. A plus marks an amount that lacks some prices.
func (w Words) Paid(c api.Cost) string {
	if c.CostUSD == cost.Unknown {
		return w.T("No price")
	}
	return c.Paid()
}

// PlanValue writes what plans covered, as Paid does.
func (w Words) PlanValue(c api.Cost) string {
	if c.PlanValueUSD == cost.Unknown {
		return w.T("No price")
	}
	return c.PlanValue()
}

// Unpriced says what a cost lacks, or is empty.
func (w Words) Unpriced(c api.Cost) string {
	if c.UnpricedTokens+c.UnvaluedTokens == 0 {
		return ""
	}
	return w.T("%s tokens have no price, and are not counted.", Short(c.UnpricedTokens+c.UnvaluedTokens))
}

// Saving names a saving, which may be a loss, and writes its size.
func (w Words) Saving(s api.Saving) (name, amount string) {
	switch {
	case s.SavedUSD == cost.Unknown:
		return w.T("Saved by delegating"), w.T("No price")
	case s.SavedUSD < 0:
		return w.T("Lost by delegating"), (-s.SavedUSD).String()
	}
	return w.T("Saved by delegating"), s.SavedUSD.String()
}

// Window names a plan's window by its owner and its length.
func (w Words) Window(window quota.Window) string {
	name := window.Provider
	if name == api.NativeProvider {
		name = "ChatGPT"
	}
	name = strings.TrimSpace(name + " " + window.Limit)
	switch count, unit := window.Length(); {
	case count == 0:
		return name
	case unit == quota.Day:
		return name + " · " + w.N(count, "%s day", "%s days")
	case unit == quota.Hour:
		return name + " · " + w.N(count, "%s hour", "%s hours")
	default:
		return name + " · " + w.N(count, "%s minute", "%s minutes")
	}
}

// Reset says when a window starts over, or is empty.
func (w Words) Reset(window quota.Window) string {
	if window.ResetsAt == 0 {
		return ""
	}
	moment := time.UnixMilli(window.ResetsAt)
	clock := moment.Format("15:04")
	if moment.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return w.T("Resets at %s.", clock)
	}
	return w.T("Resets on %[1]s at %[2]s.", w.T("%[1]d/%[2]d", int(moment.Month()), moment.Day()), clock)
}

// Alert says that a budget or a window is used up, or nearly.
func (w Words) Alert(a api.Alert) (headline, detail string) {
	switch a.Limit {
	case api.PlanThreshold:
		return w.T("Sub-agents have left the ChatGPT plan"), w.Sentences(w.T("They run on the fallback for now."), w.Reset(a.Window))
	case api.PlanWindow:
		return w.T("%[1]s: %[2]d%% used", w.Window(a.Window), a.Window.Percent()), w.Reset(a.Window)
	}
	detail = w.T("About %[1]s of %[2]s is spent.", a.SpentUSD, a.BudgetUSD)
	if a.Reached {
		return w.budgetReached(a.Limit), detail
	}
	headline = w.T("The daily budget is nearly spent")
	switch a.Limit {
	case setting.TreeBudget:
		headline = w.T("An agent tree is near its budget")
	case setting.AgentBudget:
		headline = w.T("A sub-agent is near its budget")
	}
	return headline, w.Sentences(detail, w.T("Past that, sub-agents are refused."))
}

// budgetReached is empty for a limit that is no budget.
func (w Words) budgetReached(limit string) string {
	switch limit {
	case setting.DailyBudget:
		return w.T("The daily budget is spent")
	case setting.TreeBudget:
		return w.T("An agent tree reached its budget")
	case setting.AgentBudget:
		return w.T("A sub-agent reached its budget")
	}
	return ""
}

// Dollars reads an amount as people type it: 2.50, $2.50, or 2,50. Nothing at all is nil.
func (w Words) Dollars(text string) (*float64, error) {
	plain := strings.Trim(width.Narrow.String(text), "$ \u00a0")
	if plain == "" {
		return nil, nil //nolint:nilnil // an empty field is no error
	}
	// In English 1,000 is a thousand, and in Russian it is one.
	ambiguous := regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`).MatchString(plain)
	plain = strings.Replace(plain, ",", ".", 1)
	dollars, err := strconv.ParseFloat(plain, 64)
	if err != nil || ambiguous || strings.Trim(plain, "0123456789.") != "" {
		return nil, errors.New(w.T("“%s” is not an amount of dollars. Type one such as 2.50 or 1000.", text))
	}
	return &dollars, nil
}
