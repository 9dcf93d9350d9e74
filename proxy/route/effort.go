package route

import (
	"slices"

	"opencodex/proxy/effort"
)

// Efforts works out the effort that one candidate is sent.
type Efforts struct {
	// Cap is the plan's, and Default the candidate's.
	Cap, Default effort.Level
}

// Efforts returns the rules on effort for one of the plan's candidates.
func (p *Plan) Efforts(c Candidate) Efforts {
	return Efforts{Cap: p.EffortCap, Default: c.DefaultEffort}
}

// Wanted returns the request's effort, or else the default if the model is known to take it.
func (e Efforts) Wanted(requested effort.Level, ladder []effort.Level) effort.Level {
	if requested == "" && slices.Contains(ladder, e.Default.Wire()) {
		return e.Default
	}
	return requested
}

// Capped returns level under the cap, or "" if the model has no level that low.
// Ladder is nil if it is unknown.
func (e Efforts) Capped(level effort.Level, ladder []effort.Level) effort.Level {
	level = level.Wire()
	limit := e.Cap
	if limit == "" || !level.OnLadder() {
		return level
	}
	if ladder != nil {
		limit = limit.Floor(ladder)
	}
	if level.Above(limit) {
		return limit
	}
	return level
}
