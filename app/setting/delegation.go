package setting

import (
	"errors"
	"fmt"
	"strings"

	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
)

// MaxRoster is the most models that the roster holds.
const MaxRoster = 5

// Delegation says how Codex hands work to sub-agents.
type Delegation struct {
	Mode               catalog.Mode        `json:"multiAgentMode"`
	KeepNativeOnV1     bool                `json:"keepNativeChatGptOnV1"`
	DelegationModel    string              `json:"injectionModel"`
	DelegationEffort   effort.Level        `json:"injectionEffort"`
	Prompt             string              `json:"injectionPrompt"`
	Guidance           bool                `json:"multiAgentGuidanceEnabled"`
	SyncDefaults       bool                `json:"syncCodexSubagentDefaults"`
	Roster             []string            `json:"subagentModels"`
	Fallback           []string            `json:"subagentModelFallback"`
	FallbackByModel    map[string][]string `json:"subagentModelFallbackByModel"`
	FallbackCooldownMs int                 `json:"subagentModelFallbackPollMs"`
	HelperModel        string              `json:"helperModel"`
}

var delegationRows = []Row{
	{
		Key: "multiAgentMode", Kind: Choice, Choices: []string{"v1", "default", "v2"}, Default: "default", Check: spellMode,
		Help: "Which agent tools a new thread gets. People see `default` as base.",
	},
	{
		Key: "keepNativeChatGptOnV1", Kind: Switch, Section: InAdvanced,
		Title: "Keep OpenAI models on v1",
		Help:  "In mode v2, OpenAI’s models stay on v1, so that they can still delegate to other providers.",
	},
	{Key: "injectionModel", Kind: Model, Help: "The delegation model. Clearing it clears its effort and the defaults sync."},
	{Key: "injectionEffort", Kind: Effort, Help: "The delegation model's effort."},
	{
		Key: "injectionPrompt", Kind: Prose, Check: notBlank,
		Help: "Your own guidance, with `{{model}}`, `{{effort}}` and `{{roster}}`.",
	},
	{Key: "multiAgentGuidanceEnabled", Kind: Switch, Default: true, Help: "Send guidance to parents."},
	{Key: "syncCodexSubagentDefaults", Kind: Switch, Help: "Write the delegation model and effort to Codex's `[agents]`."},
	{Key: "subagentModels", Kind: ModelList, Max: MaxRoster, Help: "The roster: the models that guidance offers a v2 parent."},
	{Key: "subagentModelFallback", Kind: ModelList, Help: "Where a child moves when its model fails, in order."},
	{Key: "subagentModelFallbackByModel", Kind: Structure, Help: "A chain for each model, which comes before that one."},
	{
		Key: "subagentModelFallbackPollMs", Kind: Number, Default: 60_000, Min: 5_000, Max: 600_000,
		Help: "How long a model of a chain is skipped after a failure.",
	},
	{
		Key: "helperModel", Kind: Model, Section: InAdvanced,
		Title: "Model for side requests",
		Help:  "Serves the approval reviews and memories that Codex would send to an OpenAI model.",
	},
}

// NeedsV1 reports whether some rows must be v1, which Codex's flag would undo.
func (d *Delegation) NeedsV1() bool {
	return d.Mode == catalog.V1 || d.Mode == catalog.V2 && d.KeepNativeOnV1
}

// spellMode accepts a mode in any letter case, and "base" for the default.
func spellMode(text string) (string, error) {
	switch mode := catalog.Mode(strings.ToLower(text)); mode {
	case catalog.V1, catalog.V2:
		return string(mode), nil
	case catalog.Base, "base":
		return string(catalog.Base), nil
	}
	return "", fmt.Errorf("must be v1, default (also called base) or v2, not %q", text)
}

func notBlank(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("must hold some text, or be null for the built-in guidance")
	}
	return text, nil
}
