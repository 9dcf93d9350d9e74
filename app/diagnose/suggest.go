package diagnose

import (
	"cmp"
	"slices"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
)

// middlingPrice, in dollars for a million tokens of output, ranks a model whose price is unknown.
const middlingPrice = 5

// SuggestTeam returns the settings with a first team: the cheapest provider explores, the dearest
// reviews, and one between them works. It is nil for a user who has a role, a team, or no provider.
func SuggestTeam(v *state.View) *setting.Values {
	if len(v.Config.Roles) > 0 || len(v.Config.SavedTeams) > 0 {
		return nil
	}
	rows := usualModels(v)
	if len(rows) == 0 {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b *catalog.Row) int { return cmp.Compare(outputPrice(v, a), outputPrice(v, b)) })
	worker := cmp.Or(v.Catalog().Find(v.Config.DelegationModel), rows[len(rows)/2])

	values := v.Config.Values
	values.Roles = map[string]setting.Role{}
	suggest := func(name string, row *catalog.Row, level effort.Level) {
		if _, taken := v.Role(name); !taken {
			values.Roles[name] = setting.Role{Model: row.Slug, Effort: row.SpawnEffort(level)}
		}
	}
	suggest("explorer", rows[0], effort.Low)
	suggest("worker", worker, cmp.Or(values.DelegationEffort, effort.Medium))
	suggest("reviewer", rows[len(rows)-1], effort.High)
	values.DelegationModel = worker.Slug
	values.SyncDefaults = !v.OwnAgentDefaults()
	if parent := v.Catalog().Find(v.Codex.DefaultModel); parent != nil && encrypts(v, parent) {
		values.Mode = catalog.V1
	}
	return &values
}

// usualModels returns one model of each provider that is not known to fail: its default, or else its first.
func usualModels(v *state.View) (rows []*catalog.Row) {
	for _, p := range v.Snapshot.Providers {
		var usual *catalog.Row
		for _, row := range v.Catalog().Rows {
			if row.Provider == p.Name && row.Visible && (usual == nil || row.ID == p.Config.DefaultModel) {
				usual = row
			}
		}
		if usual != nil && keyFailure(p) == nil && ConditionOf(v, usual.Slug).State != api.Failing {
			rows = append(rows, usual)
		}
	}
	return rows
}

func outputPrice(v *state.View, row *catalog.Row) float64 {
	price := v.Snapshot.Provider(row.Provider).Rate(row.ID).Price
	if price == nil {
		return middlingPrice
	}
	return price.At(0).Output
}
