package api

import (
	"context"
	"net/http"

	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
)

// The providers that models have besides the user's own.
const (
	NativeProvider = "openai"
	ComboProvider  = "combo"
)

// Model is one row of GET /api/models.
type Model struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`
	// Slug is the name in Codex's catalog, which settings use.
	Slug        string `json:"namespaced"`
	DisplayName string `json:"displayName"`
	Disabled    bool   `json:"disabled"`
	Native      bool   `json:"native,omitzero"`
	Custom      bool   `json:"custom,omitzero"`
	// Default marks what a new thread runs on.
	Default bool `json:"default,omitzero"`
	// Surface is what a new thread on the model gets: "v1", "v2", "v3" or "none".
	Surface string `json:"surface"`
	// ContextWindow is what Codex is told, and RealContextWindow what the model
	// has, or 0 if that is unknown.
	ContextWindow     int      `json:"contextWindow"`
	RealContextWindow int      `json:"realContextWindow,omitzero"`
	ContextCap        int      `json:"contextCap,omitzero"`
	ContextCapped     bool     `json:"contextCapped,omitzero"`
	Efforts           []string `json:"reasoningEfforts"`
	InputModalities   []string `json:"inputModalities"`
}

// Models returns every model, disabled ones too, with each provider's together.
func (c *Client) Models(ctx context.Context) ([]Model, error) {
	return get[[]Model](ctx, c, "/api/models")
}

// ModelList is a body that replaces a list of models.
type ModelList struct {
	Models Field[[]string] `json:"models,omitzero"`
}

// Visibility is the body of PUT /api/model-visibility.
type Visibility struct {
	// Scope is "models", or "provider" for all of the provider's, with no Targets needed.
	Scope    string             `json:"scope"`
	Provider string             `json:"provider"`
	Enabled  Field[bool]        `json:"enabled,omitzero"`
	Targets  []VisibilityTarget `json:"targets,omitempty"`
}

// VisibilityTarget names a model by its provider's id for it.
type VisibilityTarget struct {
	ID     string `json:"id"`
	Native bool   `json:"native,omitzero"`
}

// VisibilityResult is the answer of PUT /api/model-visibility and /api/disabled-models.
type VisibilityResult struct {
	Outcome
	Scope    string   `json:"scope,omitzero"`
	Provider string   `json:"provider,omitzero"`
	Enabled  *bool    `json:"enabled,omitzero"`
	Disabled []string `json:"disabled"`
}

// SetVisibility shows models in Codex's picker, or hides them.
func SetVisibility(v Visibility) Call {
	return newCall(http.MethodPut, "/api/model-visibility", v)
}

// CustomModel is a model that the user added by hand.
type CustomModel struct {
	Provider      string `json:"provider"`
	ModelID       string `json:"modelId"`
	DisplayName   string `json:"displayName,omitzero"`
	ContextWindow int    `json:"contextWindow,omitzero"`
}

// AddModel adds a model that its provider does not list.
func AddModel(m CustomModel) Call {
	return newCall(http.MethodPost, "/api/custom-models", m)
}

// RemoveModel removes a model that was added by hand, named as provider/id.
func RemoveModel(id string) Call {
	return newCall(http.MethodDelete, "/api/custom-models"+query("id", id), nil)
}

// ContextCaps is the answer of GET /api/provider-context-caps.
type ContextCaps struct {
	// Cap is the default value, and Value the user's.
	Cap   int `json:"cap"`
	Value int `json:"value"`
	// Caps has an entry for each provider whose switch is on.
	Caps map[string]int `json:"caps"`
}

// ContextCapsUpdate is the body of PUT /api/provider-context-caps: Provider with
// Enabled, or SetAll, and with either or alone, Value.
type ContextCapsUpdate struct {
	Provider Field[string]  `json:"provider,omitzero"`
	Enabled  Field[bool]    `json:"enabled,omitzero"`
	Value    Field[float64] `json:"value,omitzero"`
	SetAll   Field[bool]    `json:"setAll,omitzero"`
}

// GetContextCaps returns the context cap and who has it.
func GetContextCaps(ctx context.Context, c *Client) (ContextCaps, error) {
	return get[ContextCaps](ctx, c, "/api/provider-context-caps")
}

// UpdateContextCaps changes the context cap or who has it.
func UpdateContextCaps(update ContextCapsUpdate) Call {
	return newCall(http.MethodPut, "/api/provider-context-caps", update)
}

// Combo is a combo as it is listed, with its defaults filled in.
type Combo struct {
	ID string `json:"id"`
	// Model is its slug.
	Model         string         `json:"model"`
	Strategy      combo.Strategy `json:"strategy"`
	StickyLimit   int            `json:"stickyLimit"`
	DefaultEffort Nullable       `json:"defaultEffort"`
	ImageInput    string         `json:"imageInput"`
	Alias         Nullable       `json:"alias"`
	NativeAlias   bool           `json:"nativeAlias"`
	DisplayName   Nullable       `json:"displayName"`
	Targets       []combo.Target `json:"targets"`
}

// Config returns the combo as it is sent back to change it.
func (c Combo) Config() combo.Config {
	return combo.Config{
		Targets: c.Targets, Strategy: c.Strategy, StickyLimit: c.StickyLimit, DefaultEffort: effort.Level(c.DefaultEffort),
		ImageInput: c.ImageInput, Alias: string(c.Alias), NativeAlias: c.NativeAlias, DisplayName: string(c.DisplayName),
	}
}

// Combos is the answer of GET /api/combos.
type Combos struct {
	Combos []Combo `json:"combos"`
}

// ComboUpdate is the body of PUT /api/combos.
type ComboUpdate struct {
	ID         string       `json:"id"`
	Combo      combo.Config `json:"combo"`
	RenameFrom string       `json:"renameFrom,omitzero"`
}

// ComboResult is the answer of PUT and DELETE /api/combos.
type ComboResult struct {
	Outcome
	ID    string `json:"id"`
	Model string `json:"model,omitzero"`
	Combo *Combo `json:"combo,omitzero"`
}

// GetCombos returns the combos, by id.
func GetCombos(ctx context.Context, c *Client) (Combos, error) {
	return get[Combos](ctx, c, "/api/combos")
}

// SetCombo creates, replaces or renames a combo.
func SetCombo(update ComboUpdate) Call {
	return newCall(http.MethodPut, "/api/combos", update)
}

// RemoveCombo deletes a combo.
func RemoveCombo(id string) Call {
	return newCall(http.MethodDelete, "/api/combos"+query("id", id), nil)
}
