package routed

import (
	"slices"

	"opencodex/proxy/llm"
)

// A guess is a group of remedies that is tried in one request, when a refusal's words
// say nothing that we know. A remedy that would not change the request is left out,
// so a request meets only the guesses that its own content gives cause for.
type guess struct {
	remedies []string
	// adds marks a guess that adds to the request. If it does not help it is taken back,
	// because a strict provider may refuse the addition too.
	adds bool
	// routine marks what is the same in each request, and so is the last to be
	// suspected once the model has answered.
	routine bool
	// efforts, if set, limits the guess to requests with one of them.
	efforts []string
}

var (
	smallerImages = guess{remedies: []string{"size/smaller-images"}}
	latestImage   = guess{remedies: []string{"size/latest-image"}}
	noImages      = guess{remedies: []string{"images/none"}}
	placeholders  = guess{remedies: []string{"history/placeholder-reasoning"}, adds: true}
)

// guesses are in the order of what the model loses by them. Each builds on those
// before it, because a request can have several faults.
var guesses = []guess{
	{remedies: []string{"history/calls-as-text"}},
	{routine: true, remedies: []string{
		"fields/no-caching", "fields/no-web-search", "fields/no-summaries", "fields/no-thinking-binding", "fields/no-stream-usage",
		"fields/format-in-words", "fields/free-choice", "fields/no-deferred-tools", "output/default",
		"fields/whole-calls", "fields/no-kept-thinking",
	}},
	{routine: true, remedies: []string{"effort/three-levels"}, efforts: []string{"xhigh", "max"}},
	{remedies: []string{"schemas/plain"}},
	{remedies: []string{
		"history/no-reasoning", "history/images-after-results", "history/assistant-after-result", "history/short-ids",
		"fields/no-phases",
	}},
	placeholders,
	{routine: true, remedies: []string{"effort/none"}},
	smallerImages,
	latestImage,
	noImages,
}

// guessesFor returns the guesses in the order for one prompt.
func guessesFor(prompt *llm.Prompt, before answered) []guess {
	familiar := before.atOnce && before.effort == prompt.Effort && !prompt.Format.Present() && prompt.Choice == llm.Auto
	var likely, unlikely []guess
	for _, g := range guesses {
		switch {
		case g.efforts != nil && !slices.Contains(g.efforts, prompt.Effort):
		case g.routine && familiar:
			unlikely = append(unlikely, g)
		default:
			likely = append(likely, g)
		}
	}
	// The placeholders come again, for a request that needs one of the later guesses as well.
	return slices.Concat(likely, unlikely, []guess{placeholders})
}
