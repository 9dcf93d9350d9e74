// Package combo is a model name that stands for several models: its settings,
// and the choice of the next one to try.
package combo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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
	maxWeight      = 10_000
	maxStickyLimit = 100
)

// Config is a combo as config.json holds it.
type Config struct {
	Targets []Target `json:"targets"`
	// Strategy is "failover" or "round-robin".
	Strategy Strategy `json:"strategy,omitzero"`
	// StickyLimit is how many new threads in a row a round-robin gives one target, from 1 to 100.
	StickyLimit int `json:"stickyLimit,omitzero"`
	// DefaultEffort is for a request that has none, where the target is known to take it.
	DefaultEffort effort.Level `json:"defaultEffort,omitzero"`
	// ImageInput is "auto", or "disabled" to refuse images.
	ImageInput string `json:"imageInput,omitzero"`
	// Alias is the combo's slug in place of combo/<id>.
	Alias string `json:"alias,omitzero"`
	// NativeAlias confirms that Alias takes the place of a native model. That needs a DisplayName, the name in the picker.
	NativeAlias bool   `json:"nativeAlias,omitzero"`
	DisplayName string `json:"displayName,omitzero"`

	// Unknown keeps the keys that we do not use.
	Unknown jsontext.Value `json:",embed"`
}

// Target is one member of a combo. Model is the provider's own id.
type Target struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Weight is from 1 to 10000.
	Weight int `json:"weight,omitzero"`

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
