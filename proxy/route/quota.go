package route

// keepPlanForRoot moves a child to the routed models of its chain once the plan is used up
// to the user's threshold. A child with no routed model to go to stays where it is.
func keepPlanForRoot(s *Settings, facts Facts, plan *Plan) {
	reached := s.QuotaThreshold > 0 && facts.PlanUsedPercent >= float64(s.QuotaThreshold)
	if !reached || !facts.Child || facts.EncryptedTask || facts.SealedTask {
		return
	}
	routed := plan.Candidates.without(Candidate.Native)
	if len(routed) == 0 {
		// A combo and a prewarm have had no chain added.
		routed = s.extendChain(nil, s.Fallback).without(Candidate.Native)
	}
	if len(routed) > 0 {
		plan.Candidates = routed
	}
}
