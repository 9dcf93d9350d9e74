package routed

import (
	"context"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
)

// BorrowSight has the images described if the next attempt cannot be sent them, which a refusal may have shown.
func (s *Sender) BorrowSight(ctx context.Context) {
	if !s.form.target.Traits.Images {
		s.Loans.DescribeImages(ctx, s.Call.Body.Input)
	}
}

// checkErrand refuses an errand that has lost its point, as when the image cannot be read or
// the provider has refused its own search. The model would answer all the same, from nothing.
func checkErrand(purpose responses.Purpose, prompt *llm.Prompt, traits *provider.Traits) error {
	switch {
	case purpose == responses.Search && !traits.Searches(prompt):
		return llm.Errorf(llm.Rejected, "it does not take its web search tool")
	case purpose == responses.Vision && !provider.Has(prompt.Turns[0].Blocks, llm.Image):
		return llm.Errorf(llm.Rejected, "it cannot read this image")
	}
	return nil
}
