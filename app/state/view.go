package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/app/discovery"
	"opencodex/app/health"
	"opencodex/app/setting"
	"opencodex/app/wiring"
	"opencodex/internal/filestamp"
	"opencodex/proxy"
	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/route"
	"opencodex/proxy/subagent"
)

// View is the state at one moment. It is immutable.
type View struct {
	// Config is the last good one if ConfigErr says that the file is broken.
	Config     *config.Config
	ConfigErr  error
	NetworkErr error
	Snapshot   *proxy.Snapshot
	// Restorable means that the file is broken, and RestoreLastGood can mend it.
	Restorable bool
	// Lists has the outcome of reading each provider's models.
	Lists map[string]discovery.Listing
	// OmittedCombos says why a combo is not in the catalog.
	OmittedCombos map[string]error
	Codex         Codex
	// Roles are ours and the user's own, by name.
	Roles []Role
	// Health is the one part that goes on changing: it is the store's own board.
	Health *health.Board
	// Spending is known only in a view that Having has made.
	Spending Spending
	// StaleKeys counts the old keys that a locked keychain still holds.
	StaleKeys int
	// Live means that a service is listening.
	Live bool
	// Changed means that this sync wrote to Codex's files.
	Changed bool
	// PickerChanged is when the list of models that Codex shows last changed, and
	// CatalogChanged when anything in it did.
	PickerChanged, CatalogChanged time.Time

	// memory is the store's, as it will be once this view is wired.
	memory wiring.Memory
	// catalogFile is Codex's catalog as this sync left it.
	catalogFile filestamp.Stamp
	// described has the models of each provider that can be used.
	described map[string]described
}

// Codex is the user's Codex, and what we have made of its settings.
type Codex struct {
	wiring.Facts

	// Wired means that Codex points at this service. WireErr is why it does not,
	// or why the last change did not reach it.
	Wired   bool
	WireErr error
	// DefaultModel is what a new thread runs on.
	DefaultModel string
	// SubagentModel and SubagentEffort are the [agents] defaults that are ours.
	SubagentModel  string
	SubagentEffort effort.Level

	// Layers lie over config.toml, in a view that Under has made. FlagLayer and DefaultsLayer
	// are the paths of those that set the v2 flag and the [agents] defaults, if any does.
	Layers                   []codex.Layer
	FlagLayer, DefaultsLayer string
}

// Catalog returns the catalog.
func (v *View) Catalog() *catalog.Catalog { return v.Snapshot.Catalog }

// Routing reports whether the user wants Codex to go through us.
func (v *View) Routing() bool { return v.Config.Integrations.Codex }

// OwnAgentDefaults reports whether the user's own [agents] defaults win.
func (v *View) OwnAgentDefaults() bool {
	return v.Codex.Settings.SubagentModel != "" || v.Codex.Settings.SubagentEffort != ""
}

// Routed reports whether a name works only through us, so that Codex must never send it to OpenAI.
func (v *View) Routed(slug string) bool {
	if slug == "" {
		return false
	}
	candidates, err := v.Snapshot.Resolve(slug)
	switch {
	case err != nil:
		return !route.IsNativeName(slug) && !v.isNative(slug)
	case candidates[0].Combo != "":
		return !v.Config.Combos[candidates[0].Combo].NativeAlias
	}
	return !candidates[0].Native() || candidates[0].ID != slug
}

// routedOnly reports whether the user has a routed model and cannot use a native one.
func (v *View) routedOnly() bool {
	return v.Snapshot.DefaultRoutedModel != "" && (v.Codex.Login == codex.NoLogin || v.Config.NativeDisabled())
}

// ownProvider reports whether Codex needs a provider that asks for no login.
func (v *View) ownProvider() bool { return v.routedOnly() && v.Codex.Login == codex.NoLogin }

// writesCatalog is false where our catalog would hide native models that we do not know.
func (v *View) writesCatalog() bool { return len(v.Codex.Natives) > 0 || v.ownProvider() }

// build makes the view of the store's settings.
func (s *Store) build(facts wiring.Facts) *View {
	c := s.config
	v := &View{
		Config:        c,
		ConfigErr:     s.configErr,
		Restorable:    s.configErr != nil && config.HasLastGood(s.options.Dir),
		Codex:         Codex{Facts: facts},
		Live:          s.options.BaseURL != "",
		Lists:         s.lists.Follow(c.Providers.Routed()),
		Health:        s.health,
		StaleKeys:     s.keychain.Stale(),
		OmittedCombos: map[string]error{},
		Snapshot:      &proxy.Snapshot{Settings: routeSettings(c), WebSockets: c.WebSockets, NativeURL: s.options.NativeURL},
		memory:        s.memory,
		described:     map[string]described{},
	}
	last := cmp.Or(s.View(), &View{})
	// A thread that was begun while Codex was held has our provider.
	v.memory.OwnProviderUsed = v.memory.OwnProviderUsed || facts.Settings.Held
	v.Snapshot.Upstream.HeaderTimeout = setting.Milliseconds(c.ConnectTimeoutMs)
	v.Snapshot.Upstream.StallTimeout = time.Duration(c.StallTimeoutSec) * time.Second
	v.Snapshot.Upstream.Network, v.NetworkErr = s.network.get(c, &s.secrets)
	for _, p := range c.Providers.Routed() {
		key := func() (string, error) { return s.keyOf(p) }
		running := provider.New(p.Name, withCustomModels(p, c.CustomModels), v.Lists[p.Name].Models, key)
		v.Snapshot.Providers = append(v.Snapshot.Providers, running)
		if running.Usable() {
			v.described[p.Name] = describeOffered(running, v.Lists[p.Name].Models, last.described[p.Name])
		}
	}
	s.health.Follow(v.Snapshot.Providers)
	v.buildCatalog()
	return v
}

// routeSettings hands the proxy the settings that it takes as they are.
func routeSettings(c *config.Config) route.Settings {
	return route.Settings{
		DefaultProvider: c.DefaultProvider,
		NativeDisabled:  c.NativeDisabled(),
		Combos:          map[string]combo.Config{},
		BrokenCombos:    map[string]error{},
		HelperModel:     c.HelperModel,
		SearchModel:     c.SearchModel,
		VisionModel:     c.VisionModel,
		Mode:            c.Mode,
		Delegation: subagent.Settings{
			Enabled: c.Guidance, Model: c.DelegationModel, Effort: c.DelegationEffort, Prompt: c.Prompt, Roster: c.Roster,
		},
		Team:             route.Team{Enforced: c.Policy == setting.Enforce},
		EffortCap:        c.EffortCap,
		ChildEffortCap:   c.ChildEffortCap,
		Fallback:         c.Fallback,
		FallbackByModel:  c.FallbackByModel,
		FallbackCooldown: setting.Milliseconds(c.FallbackCooldownMs),
		QuotaThreshold:   c.QuotaThreshold,
		NativeCosts:      c.NativeCosts(),
	}
}

// withCustomModels says in a provider's own settings what customModels says.
func withCustomModels(p *config.Provider, custom []config.CustomModel) provider.Config {
	c := p.Config
	for _, m := range custom {
		if m.Provider != p.Name || !provider.ValidModelID(m.ModelID) {
			continue
		}
		c.Models = append(slices.Clip(c.Models), m.ModelID)
		if len(c.SelectedModels) > 0 {
			c.SelectedModels = append(slices.Clip(c.SelectedModels), m.ModelID)
		}
		c.ModelContextWindows = with(c.ModelContextWindows, m.ModelID, m.ContextWindow, m.ContextWindow > 0)
		c.ModelInputModalities = with(c.ModelInputModalities, m.ModelID, m.InputModalities, m.InputModalities != nil)
		c.ModelReasoningEfforts = with(c.ModelReasoningEfforts, m.ModelID, m.Efforts, m.Efforts != nil)
		c.ModelDefaultReasoningEfforts = with(c.ModelDefaultReasoningEfforts, m.ModelID, m.DefaultEffort, m.DefaultEffort != "")
	}
	return c
}

func with[V any](m map[string]V, key string, value V, set bool) map[string]V {
	if !set {
		return m
	}
	copied := map[string]V{}
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}
