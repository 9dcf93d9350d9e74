package route

import (
	"cmp"
	"net/http"
	"strings"

	"opencodex/proxy/effort"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

// reviewModel is Codex's name for its approval reviews. A parent can spawn a child on it too, which is no helper.
const reviewModel = "codex-auto-review"

// Facts are what a plan needs to know of a request. They hold none of its text.
type Facts struct {
	// Model is the name that the caller asked for.
	Model   string
	Purpose responses.Purpose
	// Helper marks a side request of Codex's, such as a review, and its prewarm too.
	Helper bool
	// Child marks a spawned sub-agent.
	Child    bool
	HasLogin bool
	Offer    subagent.Offer
	// Effort is the user's choice, which the body may state lower.
	Effort effort.Level
	// EncryptedTask means that only OpenAI can read the task.
	EncryptedTask bool
	// SealedTask is EncryptedTask for a child, and stays so on the later requests of that task.
	SealedTask bool
	HasImage   bool
	// ThreadModel is the model of the thread that a helper works for, if that is known.
	ThreadModel string
	// PlanUsedPercent is that of the fullest window of the caller's ChatGPT plan.
	PlanUsedPercent float64
}

// FactsOf reads a request's facts, all but ThreadModel and PlanUsedPercent.
func FactsOf(request *responses.Request, meta responses.Metadata, header http.Header) Facts {
	return Facts{
		Model:         request.Model,
		Purpose:       request.Purpose(meta),
		Helper:        meta.IsHelper() || request.Model == reviewModel && !meta.IsChild(),
		Child:         meta.IsChild(),
		HasLogin:      HasLogin(header),
		Offer:         subagent.Detect(request, meta),
		Effort:        cmp.Or(meta.Effort, request.EffectiveEffort()),
		EncryptedTask: subagent.Unreadable(request.Input),
		SealedTask:    meta.IsChild() && subagent.Sealed(request.Input),
		HasImage:      request.Input.HasImage(),
	}
}

// HasLogin reports whether the headers carry a credential for OpenAI.
func HasLogin(header http.Header) bool {
	_, credential, _ := strings.Cut(header.Get("Authorization"), " ")
	return strings.TrimSpace(credential) != ""
}
