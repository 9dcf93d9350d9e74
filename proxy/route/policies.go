package route

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

// resolveModel starts the plan with the model that the caller named, or the one that it was moved to.
func resolveModel(s *Settings, facts Facts, plan *Plan) {
	candidates, err := s.Resolve(cmp.Or(plan.MovedTo, facts.Model))
	plan.Candidates = candidates
	if err != nil && !s.isNativeHelper(facts) {
		plan.Refusal = notFound(err)
	}
}

// isNativeHelper reports whether a side request names one of OpenAI's models, as
// Codex has it do whatever its thread runs on.
func (s *Settings) isNativeHelper(facts Facts) bool {
	if !facts.Helper || s.BrokenCombos[facts.Model] != nil {
		return false
	}
	providerName, _, _ := s.owner(facts.Model) // a name that nobody claims has no provider
	return providerName == catalog.NativeProvider
}

// moveHelper gives a native side request to the user's helper model. Without one it
// stays with OpenAI, and has routed models behind it for when OpenAI cannot serve.
func moveHelper(s *Settings, facts Facts, plan *Plan) {
	if !s.isNativeHelper(facts) {
		return
	}
	if s.HelperModel != "" {
		candidates, err := s.Resolve(s.HelperModel)
		plan.Candidates = candidates
		if err != nil {
			plan.Refusal = notFound(fmt.Errorf("helperModel: %w", err))
		}
		return
	}
	for i := range plan.Candidates {
		plan.Candidates[i].UntilSpent = true
		plan.Candidates[i].Cooldown = s.FallbackCooldown
	}
	plan.Candidates = append(plan.Candidates, s.helperStandIns(facts)...)
	if len(plan.Candidates) == 0 {
		_, err := s.Resolve(facts.Model)
		plan.Refusal = notFound(err)
	}
}

// helperStandIns returns the routed models that may see a side request's text.
func (s *Settings) helperStandIns(facts Facts) Candidates {
	if facts.ThreadModel != "" {
		own, err := s.Resolve(facts.ThreadModel)
		if err != nil {
			return nil // its thread is refused too, and goes to nobody else
		}
		if routed := own.without(Candidate.Native); len(routed) > 0 {
			return routed
		}
	}
	chain := s.extendChain(nil, s.Fallback).without(Candidate.Native)
	onlyRouted := !facts.HasLogin || s.NativeDisabled
	if len(chain) == 0 && onlyRouted && facts.ThreadModel == "" && s.DefaultRoutedModel != "" {
		return s.extendChain(nil, []string{s.DefaultRoutedModel}).without(Candidate.Native)
	}
	return chain
}

// addFallbackChain puts the user's chain behind a child's model. A combo is a chain of its own.
func addFallbackChain(s *Settings, facts Facts, plan *Plan) {
	first := &plan.Candidates[0]
	if !facts.Child || facts.Purpose == responses.Prewarm || first.Combo != "" {
		return
	}
	first.Cooldown = s.FallbackCooldown
	plan.Candidates = s.extendChain(plan.Candidates, slices.Concat(s.chainOf(cmp.Or(plan.MovedTo, facts.Model), first.Slug), s.Fallback))
}

// chainOf returns the chain of one model, under whichever spelling the user filed it.
func (s *Settings) chainOf(model, slug string) []string {
	if chain := s.FallbackByModel[model]; chain != nil {
		return chain
	}
	for name, chain := range s.FallbackByModel {
		if row := s.Catalog.Find(name); row != nil && row.Slug == slug {
			return chain
		}
	}
	return nil
}

// extendChain appends the models that can serve and are not in the chain yet.
func (s *Settings) extendChain(chain Candidates, models []string) Candidates {
	for _, model := range models {
		candidates, err := s.Resolve(model)
		row := s.Catalog.Find(model)
		if err != nil || row != nil && row.Disabled {
			continue
		}
		for _, next := range candidates {
			if slices.ContainsFunc(chain, func(c Candidate) bool { return strings.EqualFold(c.Slug, next.Slug) }) {
				continue
			}
			if next.Combo == "" {
				next.Cooldown = s.FallbackCooldown
			}
			chain = append(chain, next)
		}
	}
	return chain
}

// requireReaderOfEncryptedTask keeps only OpenAI for a task that it encrypted.
func requireReaderOfEncryptedTask(_ *Settings, facts Facts, plan *Plan) {
	if !facts.EncryptedTask || facts.Purpose == responses.Prewarm {
		return
	}
	plan.Candidates = plan.Candidates.without(func(c Candidate) bool { return !c.Native() })
	if len(plan.Candidates) > 0 {
		return
	}
	plan.Refusal = &Refusal{
		Status: http.StatusBadRequest,
		Code:   subagent.UnreadableTaskCode,
		Message: "This sub-agent's task was encrypted by OpenAI for its native v2 parent, and no other provider can read it. " +
			"Spawn a native child, put a native target in the combo, run `ocx v2 mode v1` and start a new thread, " +
			"or send the task as a plain-text agent_message.",
	}
}

// requireLogin keeps the text of a caller with no login from OpenAI, which would only refuse it.
func requireLogin(_ *Settings, facts Facts, plan *Plan) {
	if facts.HasLogin || !plan.Candidates.HasNative() {
		return
	}
	plan.Candidates = plan.Candidates.without(Candidate.Native)
	if len(plan.Candidates) > 0 {
		return
	}
	plan.Refusal = &Refusal{
		Status: http.StatusUnauthorized,
		Code:   LoginRequired,
		Message: fmt.Sprintf("opencodex: the model %q needs an OpenAI login, and Codex has none, so nothing was sent. "+
			"Sign in with `codex login`, or pick a routed model.", facts.Model),
		Plain: true, // Codex would take a 401 for a logout
	}
}

// refuseImagesForCombo drops the combos whose user has switched images off.
func refuseImagesForCombo(s *Settings, facts Facts, plan *Plan) {
	refuses := func(c Candidate) bool { return c.Combo != "" && s.Combos[c.Combo].ImageInput == "disabled" }
	if !facts.HasImage {
		return
	}
	first := plan.Candidates[0]
	plan.Candidates = plan.Candidates.without(refuses)
	if refuses(first) {
		plan.Refusal = &Refusal{
			Status:  http.StatusBadRequest,
			Code:    ImagesDisabled,
			Message: fmt.Sprintf("the combo %q takes no images; set its imageInput to auto", first.Combo),
		}
	}
}

// capEffort applies the user's caps. A summary is exempt: a poor one spoils the whole thread.
func capEffort(s *Settings, facts Facts, plan *Plan) {
	switch {
	case facts.Purpose == responses.Compaction:
	case facts.Child:
		plan.EffortCap = effort.Lower(plan.EffortCap, effort.Lower(s.EffortCap, s.ChildEffortCap))
	case facts.Offer.Surface != subagent.None:
		plan.EffortCap = s.EffortCap
	}
}

// addGuidance tells a parent whom to delegate to. Only its own turns get that.
func addGuidance(s *Settings, facts Facts, plan *Plan) {
	if facts.Purpose == responses.Turn {
		plan.Guidance = subagent.Guidance(s.Delegation, s.Catalog, facts.Offer, facts.Effort)
	}
}
