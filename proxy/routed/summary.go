package routed

import "opencodex/proxy/llm"

// A summary needs no tools. But they come first in a prompt, so a request without them
// reads nothing from the cache, and pays for the thread's whole history again. Where there
// is a cache to read, the summary is therefore first asked for as one more turn. If the
// model goes on working instead, it is asked again without tools.

// minCachedTokens is the cache read that a model must have reported for that to be worth trying.
const minCachedTokens = 4096

func (s *Sender) summaryCanReadCache() bool {
	return s.ExtendsTurn && s.Call.Body.Request.WantsCompaction() &&
		s.shared.Lessons.answeredBy(s.form.target).cachedTokens >= minCachedTokens
}

// summaryCheck watches the answer of a model that has its tools and was asked for a summary.
type summaryCheck struct {
	toolbox *llm.Toolbox
	scanner llm.CallScanner
	spoke   bool
}

// see fails as soon as the answer is known not to be a summary. A nil check passes all.
func (c *summaryCheck) see(events []llm.Event) error {
	if c == nil {
		return nil
	}
	for _, ev := range events {
		if ev.Kind == llm.TextDelta {
			c.scanner.Pass(ev.Text)
			c.spoke = c.spoke || !ev.Text.Blank()
		}
		if ev.Kind == llm.Called || ev.Kind == llm.Finished && (!c.spoke || ev.Paused || c.wroteCall()) {
			return llm.Errorf(llm.Rejected, "the model went on working when it was asked for a summary")
		}
	}
	return nil
}

func (c *summaryCheck) wroteCall() bool {
	calls, err := c.toolbox.CallsIn(c.scanner.Rest())
	return len(calls) > 0 || err != nil
}
