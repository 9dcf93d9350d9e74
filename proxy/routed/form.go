package routed

import (
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

// form is how the request is written, which a refusal may change.
type form struct {
	// target has the traits that the remedies led to.
	target   provider.Target
	remedies []*provider.Remedy
	// shrinks is how often the history was halved.
	shrinks int
	// excerpt leaves out the history, to find out whether its size is the trouble.
	excerpt bool
	// asTurn asks for a summary with the thread's tools and reasoning, so that it reads the thread's cache.
	asTurn bool
}

func (f form) with(remedies ...*provider.Remedy) form {
	for _, remedy := range remedies {
		f.target.Traits = f.target.Traits.With(remedy.Then)
		f.remedies = append(slices.Clip(f.remedies), remedy)
	}
	return f
}

func (s *Sender) neutral() *llm.Request {
	body := s.Call.Body
	neutral := body.Request.ToNeutral(subagent.HideCiphertext(body.Input))
	neutral.History = withOwnInstructions(neutral.History, s.Catalog)
	return neutral
}

// write returns the provider's request in a form.
func (s *Sender) write(f form) (*llm.Prompt, provider.Request, error) {
	neutral := s.neutral()
	if f.asTurn {
		s.Call.Body.Request.AddTools(neutral)
	}
	s.Loans.Apply(neutral, &f.target.Traits)
	for range f.shrinks {
		neutral = neutral.Shrunk()
		if neutral == nil {
			return nil, provider.Request{}, llm.Errorf(llm.Overflow, "the history cannot be made any shorter")
		}
	}
	if f.excerpt {
		neutral = neutral.Excerpt()
	}
	rules := f.target.Rules()
	if s.Purpose == responses.Compaction && !f.asTurn {
		rules.Origin = "" // signatures are bound to the tools, which a summary lacks
		// Nothing will read this prompt again, and writing it to a cache costs extra.
		f.target.Traits.Caching = false
		f.target.Traits.CacheMarks = false
	}
	for _, remedy := range f.remedies {
		remedy.Simplify.Apply(neutral, &rules)
	}
	prompt, err := s.shared.preparer.Prepare(neutral, rules)
	if err != nil {
		return nil, provider.Request{}, err
	}
	if err := checkErrand(s.Purpose, prompt, &f.target.Traits); err != nil {
		return nil, provider.Request{}, err
	}
	ladder := f.target.Traits.Ladder()
	level := s.Efforts.Wanted(s.Call.Body.Request.EffectiveEffort(), ladder)
	prompt.Effort = f.target.Traits.WireEffort(s.Efforts.Capped(level, ladder))
	return prompt, s.adapter.Encode(f.target, prompt), nil
}
