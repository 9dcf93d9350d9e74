package state

import (
	"strings"

	"opencodex/app/codex"
	"opencodex/proxy/catalog"
)

// buildCatalog makes the catalog, and settles the models that Codex's settings will name.
//
// Those depend on each other. The default model decides whether featured rows may be
// ranked first, and it, the worker and the roles need a row even when hidden or gone. So a first
// catalog serves to choose them, and a second is built if the choice changes anything.
func (v *View) buildCatalog() {
	in := catalog.Input{
		Natives:        v.Codex.Natives,
		Routed:         v.routedModels(),
		Mode:           v.Config.Mode,
		KeepNativeOnV1: v.Config.KeepNativeOnV1,
		PlainTasks:     v.Config.PlainTasks,
		Disabled:       v.Config.DisabledModels,
		Featured:       append([]string{v.Config.DelegationModel}, v.Config.Roster...),
		KeepDefault:    true,
	}
	if v.Codex.Login == codex.APIKey {
		in.Account = catalog.APIKey
	}
	if v.Config.NativeDisabled() {
		in.Account = catalog.NoAccount
	}
	v.Snapshot.Catalog = catalog.Build(in)

	named := v.chooseDefaultModel()
	v.chooseWorker()
	v.chooseRoles()
	if v.routedOnly() {
		in.Account = catalog.NoAccount
	}
	in.KeepDefault = !named
	for _, slug := range append([]string{v.Codex.DefaultModel, v.Codex.SubagentModel}, v.Snapshot.Team.RoleModels...) {
		if row := v.Catalog().Find(slug); v.Routed(slug) && (row == nil || row.Disabled) {
			in.Chosen = append(in.Chosen, slug)
		}
	}
	in.OfRoles = v.Snapshot.Team.RoleModels
	if named || len(in.Chosen) > 0 || len(in.OfRoles) > 0 {
		v.Snapshot.Catalog = catalog.Build(in)
	}
}

// chooseDefaultModel settles what a new thread runs on, and reports whether config.toml
// will name it. The user's own choice stands even if it is gone: its threads are then
// refused, which is better than being sent to a provider that nobody chose.
func (v *View) chooseDefaultModel() (named bool) {
	own := v.Codex.Settings.Model
	standIn := v.standIn()
	v.Snapshot.DefaultRoutedModel = standIn
	if v.Routed(own) {
		v.Snapshot.DefaultRoutedModel = own
	}
	switch {
	case v.Routed(own), own != "" && !v.routedOnly():
		v.Codex.DefaultModel = own
	case v.routedOnly():
		v.Codex.DefaultModel = standIn
		v.memory.StandIn = standIn
	default:
		if ranked := v.Catalog().Ranked(); len(ranked) > 0 {
			v.Codex.DefaultModel = ranked[0].Slug
		}
		return false
	}
	v.memory.OwnProviderUsed = v.memory.OwnProviderUsed || v.routedOnly()
	return true
}

// standIn returns the model for people who have no other, or "". Unless the user names
// one it stays the last, however the providers and their lists change.
func (v *View) standIn() string {
	var best *catalog.Row
	for _, row := range v.Catalog().Rows {
		if !row.Native() && row.Visible && (best == nil || v.standInMerit(row) > v.standInMerit(best)) {
			best = row
		}
	}
	last := v.memory.StandIn
	lastRow := v.Catalog().Find(last)
	switch {
	case best == nil && len(v.Snapshot.Providers) == 0:
		v.memory.StandIn = "" // a fresh start, with Codex's own login screen
		return ""
	case best == nil:
		return last
	case last != "" && (lastRow == nil || !lastRow.Visible) && best.Provider != v.Config.DefaultProvider:
		return last
	}
	return best.Slug
}

// standInMerit puts the default provider first, then a provider's default model, then the last stand-in.
func (v *View) standInMerit(row *catalog.Row) (merit int) {
	lastProvider, _, _ := strings.Cut(v.memory.StandIn, "/")
	if row.Provider == v.Config.DefaultProvider {
		merit += 8
	}
	if row.Provider == lastProvider || row.Slug == v.memory.StandIn {
		merit += 4
	}
	if p := v.Snapshot.Provider(row.Provider); p != nil && p.Config.DefaultModel == row.ID {
		merit += 2
	}
	if row.Slug == v.memory.StandIn {
		merit++
	}
	return merit
}

// chooseWorker settles Codex's defaults for children. Without them a child would run on
// its parent's model, so a worker that is hidden, out of reach or gone is written too.
// Only a name that has never been a model is not: it would break every spawn for a typo.
func (v *View) chooseWorker() {
	slug := v.Config.DelegationModel
	if !v.Config.SyncDefaults || slug == "" || v.OwnAgentDefaults() || !v.writesCatalog() {
		return
	}
	switch row := v.Catalog().Find(slug); {
	case row != nil && row.Surface != "disabled":
		v.Codex.SubagentModel = row.Slug
		v.Codex.SubagentEffort = row.SpawnEffort(v.Config.DelegationEffort)
	case row == nil && v.Routed(slug) && (slug == v.memory.Worker || v.mayExist(slug)):
		v.Codex.SubagentModel = slug
		v.Codex.SubagentEffort = v.Config.DelegationEffort
	default:
		return
	}
	v.memory.Worker = slug
}

// mayExist reports whether a model that is not in the catalog belongs to a provider or a
// combo that cannot say so now, or that has it and does not offer it.
func (v *View) mayExist(slug string) bool {
	providerName, id, _ := strings.Cut(slug, "/")
	p := v.Snapshot.Provider(providerName)
	if p == nil {
		return v.Snapshot.BrokenCombos[slug] != nil
	}
	for _, known := range p.Known() {
		if known == id || strings.ReplaceAll(known, "/", "-") == id {
			return true
		}
	}
	return p.Discovers() && p.Discovered() == 0
}
