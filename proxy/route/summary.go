package route

import "opencodex/proxy/responses"

// SummaryExtendsTurn reports whether a request is for a summary that may begin just as its thread's
// turns do. A summary gets no guidance, effort cap or lent search, so the turns must have none either.
func SummaryExtendsTurn(settings *Settings, facts Facts) bool {
	if facts.Purpose != responses.Compaction || settings.SearchModel != "" {
		return false
	}
	facts.Purpose = responses.Turn
	turn := Make(settings, facts)
	return turn.Guidance == "" && (turn.EffortCap == "" || !facts.Effort.Wire().Above(turn.EffortCap))
}
