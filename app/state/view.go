package state

import (
	"maps"
	"slices"
	"time"

	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/proxy"
	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/subagent"
)

// View is the state at one moment. It is immutable.
type View struct {
	// Config is the last good one if ConfigErr says that the file is broken.
	Config     *config.Config
	ConfigErr  error
	NetworkErr error
	Snapshot   *proxy.Snapshot
	// Lists has the outcome of reading each provider's models.
	Lists map[string]Listing
	// OmittedCombos says why a combo is not in the catalog.
	OmittedCombos map[string]error
	Codex         Codex
	// Live means that a service is listening.
	Live bool
	// Changed means that this sync wrote to Codex's files.
	Changed bool
	// PickerChanged is when the list of models that Codex shows last changed, and
	// CatalogChanged when anything in it did.
	PickerChanged, CatalogChanged time.Time

	natives []catalog.Row
}

// Codex is what is known of the user's Codex.
type Codex struct {
	Home    codex.Home
	Install codex.Install
	// InstallErr says why Codex's own models are unknown.
	InstallErr  error
	Version     string
	ListsModels bool
	// Rejection is why this Codex refuses our catalog, if it does.
	Rejection string
	Login     codex.Login
	// Settings are the user's own, unless SettingsErr says why they cannot be read.
	Settings    codex.Settings
	SettingsErr error
	// Wired means that Codex points at this service. WireErr is why it does not,
	// or why the last change did not reach it.
	Wired   bool
	WireErr error
	// DefaultModel is what a new thread runs on.
	DefaultModel string
	// SubagentModel and SubagentEffort are the [agents] defaults that are ours.
	SubagentModel  string
	SubagentEffort effort.Level
}

// Catalog returns the catalog.
func (v *View) Catalog() *catalog.Catalog { return v.Snapshot.Catalog }

// Routing reports whether the user wants Codex to go through us.
func (v *View) Routing() bool { return config.On(v.Config.Integrations.Codex) }

// OwnAgentDefaults reports whether the user's own [agents] defaults win.
func (v *View) OwnAgentDefaults() bool {
	return v.Codex.Settings.SubagentModel != "" || v.Codex.Settings.SubagentEffort != ""
}

// serves reports whether a thread on the model can be answered.
func (v *View) serves(slug string) bool {
	_, err := v.Snapshot.Resolve(slug)
	return err == nil
}

// Routed reports whether the model works only through us.
func (v *View) Routed(slug string) bool {
	route, err := v.Snapshot.Resolve(slug)
	if err == nil && route.Combo != "" {
		return !v.Config.Combos[route.Combo].NativeAlias
	}
	return err != nil && !proxy.IsNativeName(slug) || err == nil && (!route.Destinations[0].Native() || route.Destinations[0].ID != slug)
}

// build makes the view of the store's settings, with natives as Codex's models.
func (s *Store) build(facts Codex, natives []catalog.Row) *View {
	c := s.config
	v := &View{Config: c, ConfigErr: s.configErr, Codex: facts, Live: s.options.BaseURL != "", Lists: map[string]Listing{}, OmittedCombos: map[string]error{}}
	v.Snapshot = &proxy.Snapshot{
		DefaultProvider: c.Default(), NativeDisabled: c.NativeDisabled(), Combos: map[string]combo.Config{},
		Mode: c.CurrentMode(), EffortCap: c.EffortCap, ChildEffortCap: c.ChildEffortCap,
		Delegation: subagent.Settings{Enabled: config.On(c.Guidance), Model: c.InjectionModel, Effort: c.InjectionEffort, Prompt: c.InjectionPrompt, Roster: c.Roster},
		Fallback:   c.Fallback, FallbackByModel: c.FallbackByModel, FallbackRest: time.Duration(c.PollMs()) * time.Millisecond,
		WebSockets: config.On(c.WebSockets), NativeURL: s.options.NativeURL, HeaderTimeout: c.HeaderTimeout(), StallTimeout: c.StallTimeout(),
	}
	v.Snapshot.Network, v.NetworkErr = s.network.get(c, &s.secrets)
	for _, p := range c.Providers.Routed() {
		v.Lists[p.Name] = s.lists.of(p)
		key := func() (string, error) { return s.secrets.Resolve(p.APIKey) }
		v.Snapshot.Providers = append(v.Snapshot.Providers, provider.New(p.Name, withCustomModels(p, c.CustomModels), v.Lists[p.Name].Models, key))
	}
	v.natives = natives
	v.buildCatalog(s.standIn.slug)
	return v
}

func (v *View) buildCatalog(lastStandIn string) {
	c, own := v.Config, v.Codex.Settings.Model
	in := catalog.Input{
		Natives: v.natives, Routed: v.routedModels(), Mode: c.CurrentMode(), KeepNativeOnV1: c.KeepNativeOnV1,
		Disabled: c.DisabledModels, Featured: append([]string{c.InjectionModel}, c.Roster...), KeepDefault: true,
	}
	if v.Codex.Login == codex.APIKey {
		in.Account = catalog.APIKey
	}
	if c.NativeDisabled() {
		in.Account = catalog.NoAccount
	}
	v.Snapshot.Catalog = catalog.Build(in)
	first := v.standIn(lastStandIn)
	if v.Snapshot.HelperModel = first; first != "" && v.Codex.Login == codex.NoLogin {
		in.Account = catalog.NoAccount
	}
	if own != "" && (!v.serves(own) || in.Account == catalog.NoAccount && !v.Routed(own)) {
		own = ""
	}
	if own == "" && in.Account == catalog.NoAccount {
		own = first
	}
	if own != "" {
		in.KeepDefault = false
		v.Snapshot.Catalog = catalog.Build(in)
	} else if ranked := v.Catalog().Ranked(); len(ranked) > 0 {
		own = ranked[0].Slug
	}
	if v.Codex.DefaultModel = own; v.Routed(own) {
		v.Snapshot.HelperModel = own
	}
	if row := v.Catalog().Find(c.InjectionModel); c.SyncDefaults && row != nil && (row.Native() || !row.Disabled) && row.Surface != "disabled" && !v.OwnAgentDefaults() {
		v.Codex.SubagentModel, v.Codex.SubagentEffort = row.Slug, row.SpawnEffort(c.InjectionEffort)
	}
}

// standIn returns the model for people who have no other, or "". Unless the user
// names one it stays the last, however the providers' lists change.
func (v *View) standIn(last string) string {
	var best *catalog.Row
	merit := func(row *catalog.Row) (n int) {
		p := v.Snapshot.Provider(row.Provider)
		for _, holds := range []bool{row.Provider == v.Config.Default(), p != nil && p.Config.DefaultModel == row.ID, row.Slug == last} {
			if n *= 2; holds {
				n++
			}
		}
		return n
	}
	for _, row := range v.Catalog().Rows {
		if !row.Native() && row.Visible && (best == nil || merit(row) > merit(best)) {
			best = row
		}
	}
	if best == nil {
		return ""
	}
	return best.Slug
}

// ownProvider reports whether Codex needs a provider that asks for no login.
func (v *View) ownProvider() bool {
	return v.Codex.Login == codex.NoLogin && v.Snapshot.HelperModel != ""
}

// withCustomModels says in a provider's own settings what customModels says.
func withCustomModels(p *config.Provider, custom []config.CustomModel) provider.Config {
	c := p.Config
	for _, m := range custom {
		if m.Provider != p.Name || !provider.ValidModelID(m.ModelID) {
			continue
		}
		if c.Models = append(slices.Clip(c.Models), m.ModelID); len(c.SelectedModels) > 0 {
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
