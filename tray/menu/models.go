package menu

import (
	"slices"

	"opencodex/app/api"
)

const (
	// perProvider is as many of a provider's models as a menu is good for.
	perProvider = 25
	// maxHandy models come before the providers.
	maxHandy = 8
)

func (b builder) mainModel() Item {
	current := b.Status.Codex.DefaultModel
	choose := func(slug string) api.Call { return api.UpdateCodex(api.CodexUpdate{DefaultModel: api.Set(slug)}) }
	return Item{Label: titled(b.T("Main model"), current), Children: b.models(current, choose)}
}

func (b builder) delegationModel() Item {
	current := b.Settings.DelegationModel
	choose := func(slug string) api.Call { return api.SetSetting("injectionModel", slug) }
	none := check(b.T("Same as the parent"), current == "", choose(""))
	return Item{Label: titled(b.T("Delegation model"), current), Children: append([]Item{none}, b.models(current, choose)...)}
}

func titled(title, value string) string {
	if value == "" {
		return title
	}
	return brief(title + ": " + value)
}

// handy returns the models that the user is likely to want: those in use, the roster, and the recent.
func (b builder) handy(current string) (slugs []string) {
	for _, slug := range slices.Concat([]string{current}, b.Settings.Roster, b.RecentModels, b.Settings.Fallback) {
		available := slices.ContainsFunc(b.Available, func(m api.ModelChoice) bool { return m.Slug == slug })
		if available && !slices.Contains(slugs, slug) && len(slugs) < maxHandy {
			slugs = append(slugs, slug)
		}
	}
	slices.Sort(slugs) // so that a choice moves no entry
	return slugs
}

func (b builder) models(current string, choose func(slug string) api.Call) (items []Item) {
	for _, slug := range b.handy(current) {
		items = append(items, check(brief(slug), slug == current, choose(slug)))
	}
	items = append(items, Item{Separator: true})
	var providers []string
	models := map[string][]api.ModelChoice{}
	for _, model := range b.Available {
		if models[model.Provider] == nil {
			providers = append(providers, model.Provider)
		}
		models[model.Provider] = append(models[model.Provider], model)
	}
	for _, provider := range providers {
		group := Item{Label: provider}
		for _, model := range models[provider][:min(perProvider, len(models[provider]))] {
			group.Children = append(group.Children, check(brief(model.Model), model.Slug == current, choose(model.Slug)))
		}
		if rest := len(models[provider]) - perProvider; rest > 0 {
			more := Item{Label: b.T("%s more in the window…", b.Number(rest)), Command: OpenDashboard}
			group.Children = append(group.Children, Item{Separator: true}, more)
		}
		items = append(items, group)
	}
	return items
}
