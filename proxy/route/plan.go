package route

import (
	"net/http"

	"opencodex/proxy/effort"
)

// Plan is what is to be done with one request.
type Plan struct {
	// Refusal, if set, is the whole answer, and nothing is sent anywhere.
	Refusal *Refusal
	// Candidates may serve the request, the most wanted first.
	Candidates Candidates
	// EffortCap is the highest effort that may be sent, or "" for any.
	EffortCap effort.Level
	// OffTeam marks a child that is left on a model outside the team.
	OffTeam bool
	// MovedTo is the team's model that takes the place of the one that a child asked for.
	MovedTo string
	// PlainTasks marks a request that has the v2 agent tools in code because the user asked us for that.
	PlainTasks bool
	// Guidance is the developer message to inject, or "" for none.
	Guidance string
}

// StartsNatively reports whether OpenAI is to be asked first, and not as one of a combo.
func (p *Plan) StartsNatively() bool {
	return len(p.Candidates) > 0 && p.Candidates[0].Native() && p.Candidates[0].Combo == ""
}

// A policy is one rule of routing. It edits the plan that the earlier ones made.
type policy func(*Settings, Facts, *Plan)

// policies run in this order, until one refuses. Those that add candidates come
// before those that remove some.
var policies = []policy{
	moveChildToTeam,
	resolveModel,
	moveHelper,
	addFallbackChain,
	keepChainOnTeam,
	keepPlanForRoot,
	keepAbleLenders,
	requireReaderOfEncryptedTask,
	requireLogin,
	refuseImagesForCombo,
	capEffort,
	addGuidance,
	notePlainTasks,
}

// Make returns the plan for a request.
func Make(settings *Settings, facts Facts) Plan {
	var plan Plan
	for _, apply := range policies {
		apply(settings, facts, &plan)
		if plan.Refusal != nil {
			return Plan{Refusal: plan.Refusal}
		}
	}
	return plan
}

// Refusal is an answer of our own, in place of any provider's.
type Refusal struct {
	Status  int
	Code    string
	Message string
	// Plain asks for the form of error that Codex shows as it is and does not retry.
	Plain bool
}

func (r *Refusal) Error() string { return r.Message }

// The codes of the policies' refusals. An encrypted task's is subagent.UnreadableTaskCode.
const (
	ModelNotFound  = "model_not_found"
	LoginRequired  = "authentication"
	ImagesDisabled = "image_input_disabled"
)

func notFound(err error) *Refusal {
	return &Refusal{Status: http.StatusNotFound, Code: ModelNotFound, Message: err.Error()}
}
