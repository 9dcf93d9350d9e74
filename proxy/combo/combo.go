// Package combo is a model name that stands for several models: its settings,
// and the choice of the next one to try.
package combo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/effort"
)

// Strategy is how a combo orders its targets.
type Strategy string

// The strategies. The empty one is Failover.
const (
	Failover   Strategy = "failover"
	RoundRobin Strategy = "round-robin"
)

const (
	maxWeight       = 10_000
	maxStickyLimit  = 100
	defaultCooldown = time.Minute
	maxCooldown     = 10 * time.Minute
)

// Config is a combo as config.json holds it.
type Config struct {
	Targets  []Target `json:"targets"`
	Strategy Strategy `json:"strategy,omitzero"`
	// StickyLimit is how many requests in a row a round-robin gives one target.
	StickyLimit   int          `json:"stickyLimit,omitzero"`
	DefaultEffort effort.Level `json:"defaultEffort,omitzero"`
	// ImageInput is "auto" or "disabled".
	ImageInput string `json:"imageInput,omitzero"`
	// Alias is the combo's slug in place of combo/<id>.
	Alias string `json:"alias,omitzero"`
	// NativeAlias confirms that Alias takes the place of a native model.
	NativeAlias bool   `json:"nativeAlias,omitzero"`
	DisplayName string `json:"displayName,omitzero"`

	// Unknown keeps the keys that we do not use.
	Unknown jsontext.Value `json:",embed"`
}

// Target is one member of a combo. Model is the provider's own id.
type Target struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Weight   int    `json:"weight,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// Slug returns the name that Codex knows the combo by.
func (c Config) Slug(id string) string { return cmp.Or(c.Alias, "combo/"+id) }

// Validate checks what does not depend on other settings. The error begins
// with the name of a field.
func (c Config) Validate() error {
	switch {
	case len(c.Targets) == 0:
		return errors.New("targets must name at least one model")
	case c.Strategy != "" && c.Strategy != Failover && c.Strategy != RoundRobin:
		return fmt.Errorf("strategy must be %s or %s, not %q", Failover, RoundRobin, c.Strategy)
	case c.StickyLimit < 0 || c.StickyLimit > maxStickyLimit:
		return fmt.Errorf("stickyLimit must be from 1 to %d", maxStickyLimit)
	case c.DefaultEffort != "" && !c.DefaultEffort.OnLadder():
		return fmt.Errorf("defaultEffort must be one of %v, not %q", effort.Ladder(), c.DefaultEffort)
	case c.ImageInput != "" && c.ImageInput != "auto" && c.ImageInput != "disabled":
		return fmt.Errorf("imageInput must be auto or disabled, not %q", c.ImageInput)
	}
	for i, t := range c.Targets {
		if t.Weight < 0 || t.Weight > maxWeight {
			return fmt.Errorf("targets[%d].weight must be from 1 to %d", i, maxWeight)
		}
		if slices.ContainsFunc(c.Targets[:i], func(earlier Target) bool { return earlier.Provider == t.Provider && earlier.Model == t.Model }) {
			return fmt.Errorf("targets names %s/%s twice", t.Provider, t.Model)
		}
	}
	return nil
}

// Rotation is a combo's memory between requests. It is safe for concurrent use.
type Rotation struct {
	Config Config

	mu        sync.Mutex // guards the rest
	scores    []int
	coolUntil []time.Time
	// current has had streak requests in a row.
	current, streak int
}

// NewRotation returns a rotation that has picked nothing yet.
func NewRotation(c Config) *Rotation {
	return &Rotation{Config: c, scores: make([]int, len(c.Targets)), coolUntil: make([]time.Time, len(c.Targets))}
}

// Ready returns the indexes among candidates that are not cooling down.
func (r *Rotation) Ready(candidates []int, now time.Time) []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return now.Before(r.coolUntil[i]) })
}

// Pick chooses among ready, which must not be empty. A round-robin counts at
// the pick and not at the success, so that a fan-out is spread too.
func (r *Rotation) Pick(ready []int) int {
	if r.Config.Strategy != RoundRobin {
		return ready[0]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.streak > 0 && r.streak < r.Config.StickyLimit && slices.Contains(ready, r.current) {
		r.streak++
		return r.current
	}
	best, total := ready[0], 0
	for _, i := range ready {
		weight := max(1, r.Config.Targets[i].Weight)
		r.scores[i] += weight
		if total += weight; r.scores[i] > r.scores[best] {
			best = i
		}
	}
	r.scores[best] -= total
	r.current, r.streak = best, 1
	return best
}

// Cool rests a target that failed, for retryAfter or else a minute.
func (r *Rotation) Cool(target int, retryAfter time.Duration, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.coolUntil[target] = now.Add(min(cmp.Or(retryAfter, defaultCooldown), maxCooldown))
}
