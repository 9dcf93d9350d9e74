package control

import (
	"fmt"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
)

func lendersOf(v *state.View) setting.Lending { return v.Config.Lending }

func lendingOf(v *state.View) api.Lending {
	lending := api.Lending{Lending: lendersOf(v)}
	for _, model := range modelChoices(v) {
		if model.Searches || model.Sees {
			lending.Available = append(lending.Available, model)
		}
	}
	return lending
}

// checkLenders refuses a newly named model that cannot do its job. One that is not known yet gets only a warning.
func checkLenders(old *config.Config, change *state.Change, patch *config.Patch) error {
	if patch.Has("providers", "combos", "customModels") {
		return nil // the same change may be what makes it able
	}
	for _, job := range []struct {
		key       string
		purpose   responses.Purpose
		was, next string
	}{
		{setting.SearchModelKey, responses.Search, old.SearchModel, change.Config.SearchModel},
		{setting.VisionModelKey, responses.Vision, old.VisionModel, change.Config.VisionModel},
	} {
		if job.next == "" || job.next == job.was {
			continue
		}
		refusal := change.Before.Snapshot.CheckLender(job.purpose, job.next)
		if refusal != nil && refusal.Code == route.Unable {
			return fmt.Errorf("%s: %s", job.key, refusal.Message)
		}
	}
	return nil
}
