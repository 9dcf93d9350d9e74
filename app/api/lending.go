package api

import "opencodex/app/setting"

// Lending is the answer of GET /api/lending.
type Lending struct {
	setting.Lending
	// Available has the models that can do either job.
	Available []ModelChoice `json:"available"`
}

// LendingRoute names the models that lend search and sight.
var LendingRoute = SettingsRoute[Lending]{"/api/lending", map[string]string{
	setting.SearchModelKey: setting.SearchModelKey,
	setting.VisionModelKey: setting.VisionModelKey,
}}

// CanLend reports whether the model can do the job of one of those settings.
func (m ModelChoice) CanLend(key string) bool {
	if key == setting.SearchModelKey {
		return m.Searches
	}
	return m.Sees
}
