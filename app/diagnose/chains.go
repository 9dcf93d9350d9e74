package diagnose

import (
	"maps"
	"slices"

	"opencodex/app/api"
	"opencodex/app/state"
)

// checkChains warns of the entries of fallback chains that lead nowhere, or that their provider does not list.
func (f *findings) checkChains(v *state.View) {
	f.checkChain(v, v.Config.Fallback, "subagentModelFallback")
	for _, model := range slices.Sorted(maps.Keys(v.Config.FallbackByModel)) {
		f.checkChain(v, v.Config.FallbackByModel[model], "subagentModelFallbackByModel."+model)
	}
}

func (f *findings) checkChain(v *state.View, chain []string, namedIn string) {
	for _, entry := range chain {
		if v.Catalog().Find(entry) != nil {
			continue
		}
		candidates, err := v.Snapshot.Resolve(entry)
		switch {
		case err != nil || candidates[0].Native():
			f.unknownModel(api.Warning, v, entry)
		case candidates[0].Combo == "":
			f.unlisted(v, candidates[0].ProviderName(), candidates[0].ID, namedIn)
		}
	}
}
