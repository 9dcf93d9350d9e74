package settings

import (
	"cmp"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/llm"
	"opencodex/settings/ui"
)

// moment writes a time of day in the layout, after its date unless that is today.
func moment(millis int64, layout string) string {
	when := time.UnixMilli(millis)
	if date := when.Format(time.DateOnly); date != time.Now().Format(time.DateOnly) {
		return date + " " + when.Format(layout)
	}
	return when.Format(layout)
}

func (s *screen) monthAndDay(date time.Time) string {
	return s.T("%[1]d/%[2]d", int(date.Month()), date.Day())
}

// duration writes how long a request took.
func (s *screen) duration(millis int64) string {
	if millis < 1000 {
		return s.T("%d ms", millis)
	}
	return s.T("%.1f s", float64(millis)/1000)
}

// span writes a longer time, in its largest unit.
func (s *screen) span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return s.T("%d s", max(int(d.Seconds()), 0))
	case d < time.Hour:
		return s.T("%d min", int(d.Minutes()))
	}
	return s.T("%.1f h", d.Hours())
}

// became shows what was asked for, and what it turned into if that differs.
func became(asked, got string) string {
	if asked == "" || got == "" || asked == got {
		return cmp.Or(got, asked, "—")
	}
	return asked + " › " + got
}

// priceOf writes a cost in a few characters.
func (s *screen) priceOf(c api.Cost) string {
	if c.OnPlan() && c.CostUSD == 0 {
		return s.T("On the plan")
	}
	return s.Paid(c)
}

// costFact is priceOf with what a plan covered.
func (s *screen) costFact(c api.Cost) ui.Node {
	if !c.OnPlan() {
		return fact(s.T("Estimated cost"), s.Paid(c))
	}
	return fact(s.T("Estimated cost"), joined(s.Paid(c), s.T("On a plan: %s", s.PlanValue(c))))
}

func (s *screen) tokenFacts(tokens llm.Usage) ui.Node {
	return ui.Column(7,
		fact(s.T("Input tokens"), s.T("%[1]s, of which %[2]s cached", s.Number(tokens.Input), s.Number(tokens.CachedInput))),
		fact(s.T("Output tokens"), s.Number(tokens.Output)))
}

func (s *screen) servedFact(model string, answered bool) ui.Node {
	if answered {
		return fact(s.T("Answered by"), model)
	}
	return fact(s.T("Sent to"), model)
}

func (s *screen) threadFact(threadID string) ui.Node {
	return ui.If(threadID != "", ui.TopRow(8, ui.Grow(fact(s.T("Thread"), threadID)), s.copyButton("thread/copy", threadID)))
}

// providerLink leads from a dialog to the provider, or is nil if that is gone.
func (s *screen) providerLink(name string) ui.Node {
	if !slices.ContainsFunc(s.state.Providers, func(p api.Provider) bool { return p.Name == name }) {
		return nil
	}
	return s.kit.Button("dialog/provider", ui.Quiet, ui.NoGlyph, s.T("Provider"), func() {
		s.kit.CloseLayers()
		s.openPage("providers")
		s.kit.Focus("provider/" + name + "/edit")
	})
}
