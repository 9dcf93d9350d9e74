package api

import (
	"context"
	"net/http"
	"reflect"

	"opencodex/proxy/provider"
)

// Provider is one row of GET /api/providers. It never holds a key or the value
// of a header.
type Provider struct {
	Name    string            `json:"name"`
	Adapter provider.Protocol `json:"adapter"`
	BaseURL string            `json:"baseUrl"`
	// Native marks "openai", which runs on the Codex login and has no settings.
	Native    bool   `json:"native,omitzero"`
	IsDefault bool   `json:"isDefault"`
	Disabled  bool   `json:"disabled"`
	Note      string `json:"note,omitzero"`
	// Unsupported says why the provider cannot run, if it cannot.
	Unsupported string `json:"unsupported,omitzero"`

	AuthMode  string `json:"authMode,omitzero"`
	HasAPIKey bool   `json:"hasApiKey"`
	NeedsKey  bool   `json:"needsKey"`
	// CloudLogin means that it has no key, and runs on the user's login to its cloud.
	CloudLogin      bool   `json:"cloudLogin,omitzero"`
	AWSProfile      string `json:"awsProfile,omitzero"`
	CredentialsFile string `json:"credentialsFile,omitzero"`
	// KeySource is "keychain", "file", "environment" or empty.
	KeySource string `json:"keySource,omitzero"`
	// KeyVariable names the variable when the source is the environment.
	KeyVariable         string   `json:"keyVariable,omitzero"`
	APIKeyTransport     string   `json:"apiKeyTransport,omitzero"`
	HeaderNames         []string `json:"headerNames,omitempty"`
	HasHeaders          bool     `json:"hasHeaders"`
	AllowPrivateNetwork bool     `json:"allowPrivateNetwork"`
	MaxConcurrency      int      `json:"maxConcurrency,omitzero"`

	LiveModels bool `json:"liveModels"`
	// Models are those that the user named, and ModelCount counts all that are offered.
	Models              []string       `json:"models"`
	ModelCount          int            `json:"modelCount"`
	DefaultModel        string         `json:"defaultModel,omitzero"`
	ContextWindow       int            `json:"contextWindow,omitzero"`
	ModelContextWindows map[string]int `json:"modelContextWindows,omitempty"`
	Discovery           Discovery      `json:"discovery,omitzero"`
	Health              Condition      `json:"health"`
	// Learned is how requests are changed for the models that refused them.
	Learned []Lesson `json:"learned,omitempty"`
}

// Discovery is how the last reading of a provider's model list went.
type Discovery struct {
	// Status is "pending", "ok" or "failed".
	Status string `json:"status"`
	Error  string `json:"error,omitzero"`
}

// Providers returns the providers, in the order of the file.
func (c *Client) Providers(ctx context.Context) ([]Provider, error) {
	return get[[]Provider](ctx, c, "/api/providers")
}

// Preset is a known service.
type Preset struct {
	ID      string            `json:"id"`
	Name    string            `json:"name"`
	Adapter provider.Protocol `json:"adapter"`
	// BaseURL may hold a {placeholder} that the user must fill in.
	BaseURL     string `json:"baseUrl"`
	KeyVariable string `json:"keyVariable,omitzero"`
	KeyOptional bool   `json:"keyOptional"`
	// CloudLogin means that with no key the user's login to the cloud is used.
	CloudLogin bool `json:"cloudLogin,omitzero"`
}

// Presets is the answer of GET /api/provider-presets.
type Presets struct {
	Presets []Preset `json:"presets"`
}

// KnownPresets returns the known services, which are the same for every user.
func KnownPresets() (list Presets) {
	for _, p := range provider.Presets() {
		list.Presets = append(list.Presets, Preset{
			ID: p.ID, Name: p.Name, Adapter: p.Adapter, BaseURL: p.BaseURL, KeyVariable: p.KeyVariable, KeyOptional: p.KeyOptional,
			CloudLogin: p.CloudLogin,
		})
	}
	return list
}

// NewProvider is the body of POST /api/providers. A name that is a preset's id
// needs no adapter or URL.
type NewProvider struct {
	Name       string          `json:"name"`
	Provider   provider.Config `json:"provider"`
	SetDefault bool            `json:"setDefault,omitzero"`
	// CreateOnly refuses to replace a provider of that name.
	CreateOnly bool `json:"createOnly,omitzero"`
}

// ProviderResult is the answer to a change of a provider.
type ProviderResult struct {
	Outcome
	Name      string `json:"name"`
	Disabled  bool   `json:"disabled"`
	HasAPIKey bool   `json:"hasApiKey"`
	// KeySource is where the key is: "keychain", "file", "environment" or empty.
	KeySource       string `json:"keySource,omitzero"`
	DefaultProvider string `json:"defaultProvider"`
}

// AddProvider creates or replaces a provider. It waits a few seconds for its models.
func AddProvider(p NewProvider) Call {
	return newCall(http.MethodPost, "/api/providers", p)
}

// ProviderUpdate is the body of PATCH /api/providers. The two maps are merged,
// and a null in them removes an entry.
type ProviderUpdate struct {
	// Name renames the provider, also in the settings that name its models.
	Name     string                   `json:"name,omitzero"`
	Disabled Field[bool]              `json:"disabled,omitzero"`
	Adapter  Field[provider.Protocol] `json:"adapter,omitzero"`
	// BaseURL needs APIKey beside it if it moves a key to another origin.
	BaseURL             Field[string]      `json:"baseUrl,omitzero"`
	APIKey              Field[string]      `json:"apiKey,omitzero"`
	AuthMode            Field[string]      `json:"authMode,omitzero"`
	APIKeyTransport     Field[string]      `json:"apiKeyTransport,omitzero"`
	AWSProfile          Field[string]      `json:"awsProfile,omitzero"`
	CredentialsFile     Field[string]      `json:"credentialsFile,omitzero"`
	DefaultModel        Field[string]      `json:"defaultModel,omitzero"`
	Models              Field[[]string]    `json:"models,omitzero"`
	Note                Field[string]      `json:"note,omitzero"`
	AllowPrivateNetwork Field[bool]        `json:"allowPrivateNetwork,omitzero"`
	LiveModels          Field[bool]        `json:"liveModels,omitzero"`
	ContextWindow       Field[int]         `json:"contextWindow,omitzero"`
	MaxConcurrency      Field[int]         `json:"maxConcurrency,omitzero"`
	ModelContextWindows map[string]*int    `json:"modelContextWindows,omitzero"`
	Headers             map[string]*string `json:"headers,omitzero"`
	SetDefault          bool               `json:"setDefault,omitzero"`
}

// UpdateProvider changes some of a provider's settings.
func UpdateProvider(name string, update ProviderUpdate) Call {
	return newCall(http.MethodPatch, "/api/providers"+query("name", name), update)
}

// RemoveProvider deletes a provider and its key.
func RemoveProvider(name string) Call {
	return newCall(http.MethodDelete, "/api/providers"+query("name", name), nil)
}

// ProviderTest is the answer of POST /api/providers/test.
type ProviderTest struct {
	OK        bool  `json:"ok"`
	LatencyMs int64 `json:"latencyMs"`
	// Models counts what the provider listed.
	Models  int    `json:"models,omitzero"`
	Message string `json:"message,omitzero"`
	Error   string `json:"error,omitzero"`
	// Applicable is false, with a Reason, for a provider whose list is not read.
	Applicable *bool  `json:"applicable,omitzero"`
	Reason     string `json:"reason,omitzero"`
}

// TestProvider reads the provider's model list with its key. It spends no tokens.
func (c *Client) TestProvider(ctx context.Context, name string) (ProviderTest, error) {
	return Send[ProviderTest](ctx, c, TestProviderCall(name))
}

// TestProviderCall is the call that TestProvider makes.
func TestProviderCall(name string) Call {
	return newCall(http.MethodPost, "/api/providers/test"+query("name", name), nil)
}

// Selections is the answer of GET /api/selected-models, by provider.
type Selections struct {
	Selected        map[string][]string `json:"selected"`
	Available       map[string][]string `json:"available"`
	LiveModelCounts map[string]int      `json:"liveModelCounts"`
}

// Selection is the body of PUT /api/selected-models. No models means all.
type Selection struct {
	Provider string          `json:"provider"`
	Models   Field[[]string] `json:"models,omitzero"`
}

// SelectionResult is the answer of PUT /api/selected-models.
type SelectionResult struct {
	Outcome
	Provider string   `json:"provider"`
	Selected []string `json:"selected"`
}

// Selections returns which of each provider's models go in the catalog.
func (c *Client) Selections(ctx context.Context) (Selections, error) {
	return get[Selections](ctx, c, "/api/selected-models")
}

// Select limits which of a provider's models go in the catalog.
func Select(name string, models []string) Call {
	return newCall(http.MethodPut, "/api/selected-models", Selection{name, Set(models)})
}

// IsEmpty reports whether the update changes nothing.
func (u ProviderUpdate) IsEmpty() bool { return reflect.ValueOf(u).IsZero() }
