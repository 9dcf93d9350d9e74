// Package effort is the reasoning-effort ladder and the arithmetic on it.
package effort

import "slices"

// Level is a reasoning effort. Codex may send values that are off the ladder.
type Level string

// The ladder from the bottom, after two legal values that lie below it.
const (
	None    Level = "none"
	Minimal Level = "minimal"
	Low     Level = "low"
	Medium  Level = "medium"
	High    Level = "high"
	XHigh   Level = "xhigh"
	Max     Level = "max"
	Ultra   Level = "ultra"
)

var ladder = [...]Level{Low, Medium, High, XHigh, Max, Ultra}

// Ladder returns every rung, lowest first.
func Ladder() []Level { return slices.Clone(ladder[:]) }

// UpTo returns the rungs from Low to top.
func UpTo(top Level) []Level { return Ladder()[:top.rank()] }

// rank counts rungs from 1. It is 0 off the ladder.
func (l Level) rank() int { return slices.Index(ladder[:], l) + 1 }

// OnLadder reports whether l is a rung.
func (l Level) OnLadder() bool { return l.rank() > 0 }

// Above reports whether l is a higher rung than other.
func (l Level) Above(other Level) bool { return l.rank() > other.rank() }

// Wire returns l as a provider may see it: Ultra is Codex's own delegation mode.
func (l Level) Wire() Level {
	if l == Ultra {
		return Max
	}
	return l
}

// Sorted returns the rungs among levels, lowest first, each once.
func Sorted(levels []Level) []Level {
	return slices.DeleteFunc(Ladder(), func(l Level) bool { return !slices.Contains(levels, l) })
}

// Floor returns the highest of levels that is not above l, or "".
func (l Level) Floor(levels []Level) Level {
	var best Level
	for _, candidate := range levels {
		if !candidate.Above(l) && candidate.Above(best) {
			best = candidate
		}
	}
	return best
}

// Clamp returns the highest of levels that is not above l, or the lowest if all
// are. An l off the ladder, or levels with no rung, leave l as it is.
func (l Level) Clamp(levels []Level) Level {
	if !l.OnLadder() {
		return l
	}
	if floor := l.Floor(levels); floor != "" {
		return floor
	}
	if rungs := Sorted(levels); len(rungs) > 0 {
		return rungs[0]
	}
	return l
}

// Lower returns the lower of two caps, where "" is no cap.
func Lower(a, b Level) Level {
	if a == "" || b != "" && a.Above(b) {
		return b
	}
	return a
}
