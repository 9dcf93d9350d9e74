package words

import (
	"cmp"

	"opencodex/app/api"
	"opencodex/app/messages"
)

// Problem returns a headline, and what else the user needs to know.
func (w Words) Problem(p api.Problem) (headline, detail string) { return messages.Say(p, w.Translate) }

// Fix returns the label of a fix.
func (w Words) Fix(fix api.Fix) string { return messages.Label(fix, w.Translate) }

// Exclusion says why guidance leaves a model of the roster out.
func (w Words) Exclusion(e api.Exclusion) string {
	wording, known := messages.Wordings()[messages.LeftOut(e.Reason)]
	if !known {
		return e.Message
	}
	return w.Translate(wording.Detail)
}

// Limit says what it means that a tree has reached a limit.
func (w Words) Limit(tree api.Agent) (headline, detail string) {
	headline = cmp.Or(w.budgetReached(tree.LimitReached), w.T("An agent tree reached its token limit"))
	if tree.LimitReached == "maxAgents" {
		headline = w.T("An agent tree reached its limit of sub-agents")
	}
	return headline, w.T("Its parent, on %s, goes on. Sub-agents past the limit are refused.", tree.Model)
}
