package route

import (
	"fmt"
	"net/http"

	"opencodex/proxy/responses"
)

// Unable is the code of an errand whose model cannot do it.
const Unable = "model_unable"

// Lender returns the model that the user has named for a kind of errand, or "".
func (s *Settings) Lender(purpose responses.Purpose) string {
	if purpose == responses.Search {
		return s.SearchModel
	}
	return s.VisionModel
}

// CheckLender returns why a model cannot run a kind of errand, or nil if it can.
func (s *Settings) CheckLender(purpose responses.Purpose, model string) *Refusal {
	return Make(s, Facts{Model: model, Purpose: purpose, HasLogin: true, HasImage: purpose == responses.Vision}).Refusal
}

// CanLend reports whether a model can run a kind of errand.
func (s *Settings) CanLend(purpose responses.Purpose, model string) bool {
	return s.CheckLender(purpose, model) == nil
}

// Can reports whether a destination searches, or sees, by itself.
func (s *Settings) Can(d Destination, purpose responses.Purpose) bool {
	var searches, sees bool
	switch row := s.Catalog.Find(d.Slug); {
	case d.Native():
		searches = true
		sees = row == nil || row.Images
	case row != nil && row.Provider == d.Provider.Name && row.ID == d.ID:
		// The window asks this of every row, and working out a model's traits is slow.
		searches = row.Searches
		sees = row.Sees
	default:
		traits := d.Provider.Target(d.ID).Traits
		searches = traits.WebSearch != nil
		sees = traits.Images
	}
	if purpose == responses.Search {
		return searches
	}
	return sees
}

// keepAbleLenders drops the models that would answer an errand without doing it.
func keepAbleLenders(s *Settings, facts Facts, plan *Plan) {
	if !facts.Purpose.IsErrand() {
		return
	}
	plan.Candidates = plan.Candidates.without(func(c Candidate) bool { return !s.Can(c.Destination, facts.Purpose) })
	if len(plan.Candidates) > 0 {
		return
	}
	lack := "reads only text"
	if facts.Purpose == responses.Search {
		lack = "has no web search of its own"
	}
	plan.Refusal = &Refusal{
		Status:  http.StatusBadRequest,
		Code:    Unable,
		Message: fmt.Sprintf("%s %s; `ocx lend status` lists those that can do the job", facts.Model, lack),
	}
}
