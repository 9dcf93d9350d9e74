// Package route decides where a request goes. Make turns the user's settings and
// a request's facts into a Plan, and does no I/O, so the request path and the
// delegation check ask the same function.
//
// settings.go and names.go say what a model name leads to. plan.go lists the
// policies in their order. Each is one function, in policies.go or in a file of its subject.
package route

import (
	"slices"
	"time"

	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/subagent"
)

// Settings are all that a plan depends on. They must not change once in use.
type Settings struct {
	Catalog *catalog.Catalog
	// Providers are the routed ones, usable or not, in the order of the file.
	Providers       []*provider.Provider
	DefaultProvider string
	NativeDisabled  bool
	// Combos are those that can run. BrokenCombos says, by slug, why the others cannot.
	Combos       map[string]combo.Config
	BrokenCombos map[string]error

	// HelperModel is the user's choice for the side requests that name a native model.
	HelperModel string
	// SearchModel and VisionModel, if set, lend a routed model what it lacks.
	SearchModel, VisionModel string
	// DefaultRoutedModel is what a user with no login starts a thread on.
	DefaultRoutedModel string

	Mode           catalog.Mode
	Delegation     subagent.Settings
	Team           Team
	EffortCap      effort.Level
	ChildEffortCap effort.Level

	// Fallback is a child's chain, which follows its model's entry in FallbackByModel.
	Fallback        []string
	FallbackByModel map[string][]string
	// FallbackCooldown is how long a model of a chain is skipped after a failure.
	FallbackCooldown time.Duration

	// QuotaThreshold is the percentage of the plan at which children leave it, or 0.
	QuotaThreshold int
	// NativeCosts are the user's prices for native models.
	NativeCosts map[string]provider.ModelCost
}

// Provider returns the routed provider with that name, or nil.
func (s *Settings) Provider(name string) *provider.Provider {
	for _, p := range s.Providers {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// Destination is one model that a request can be sent to.
type Destination struct {
	// Provider is nil on the native route.
	Provider *provider.Provider
	// ID is the name that the upstream knows, and Slug the one in the catalog.
	ID, Slug string
}

// Native reports whether the destination runs on the caller's own login.
func (d Destination) Native() bool { return d.Provider == nil }

// ProviderName returns the name of the destination's provider.
func (d Destination) ProviderName() string {
	if d.Native() {
		return catalog.NativeProvider
	}
	return d.Provider.Name
}

// Candidate is a destination, with the part that it plays in a plan.
type Candidate struct {
	Destination
	// Combo is the id of the combo that it belongs to, if any, and Target its place there.
	Combo  string
	Target int
	// DefaultEffort stands in for an effort that the request lacks.
	DefaultEffort effort.Level
	// Cooldown is how long it is skipped after a failure that names no delay.
	Cooldown time.Duration
	// UntilSpent means that it gives way to the next only when its quota is gone.
	UntilSpent bool
}

// Candidates is where a model name leads: one destination, or a combo's targets.
type Candidates []Candidate

// HasNative reports whether OpenAI is among them.
func (list Candidates) HasNative() bool { return slices.ContainsFunc(list, Candidate.Native) }

// without returns a copy that lacks the candidates that match.
func (list Candidates) without(matches func(Candidate) bool) Candidates {
	return slices.DeleteFunc(slices.Clone(list), matches)
}
