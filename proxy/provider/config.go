// Package provider describes an upstream service: its settings, the presets,
// what its models demand, and how its failures are classified. Each protocol is
// a package below this one.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"opencodex/proxy/effort"
)

// Protocol names an adapter.
type Protocol string

// The protocols.
const (
	Chat      Protocol = "openai-chat"
	Anthropic Protocol = "anthropic"
	Google    Protocol = "google"
	Responses Protocol = "openai-responses"
	Azure     Protocol = "azure-openai"

	Bedrock         Protocol = "bedrock"
	BedrockMessages Protocol = "bedrock-messages"
	VertexAnthropic Protocol = "vertex-anthropic"
	VertexGoogle    Protocol = "vertex-google"
)

// Protocols returns every protocol.
func Protocols() []Protocol {
	return []Protocol{Chat, Anthropic, Google, Responses, Azure, Bedrock, BedrockMessages, VertexAnthropic, VertexGoogle}
}

// Title returns the protocol's name as people know it.
func (p Protocol) Title() string {
	titles := map[Protocol]string{
		Chat:      "OpenAI Chat Completions",
		Anthropic: "Anthropic Messages",
		Google:    "Google Gemini",
		Responses: "OpenAI Responses",
		Azure:     "Azure OpenAI",

		Bedrock:         "Bedrock InvokeModel",
		BedrockMessages: "Bedrock Messages",
		VertexAnthropic: "Vertex AI Claude",
		VertexGoogle:    "Vertex AI Gemini",
	}
	return cmp.Or(titles[p], string(p))
}

func (p Protocol) canonical() Protocol {
	if p == "azure" {
		return Azure
	}
	return p
}

// Config is a provider as config.json holds it. A nil list is unknown, and an
// empty one says that there is none.
type Config struct {
	// Adapter and BaseURL are the protocol and the address. A preset's name fills in what is left out.
	Adapter Protocol `json:"adapter,omitzero"`
	BaseURL string   `json:"baseUrl,omitzero"`
	// APIKey is the key, ${NAME} or $NAME for a variable, or the ${keychain:…} that opencodex wrote.
	APIKey string `json:"apiKey,omitzero"`
	// AuthMode "local", or KeyOptional, is for a service that needs no key. "oauth" and "forward" are unsupported.
	AuthMode    string `json:"authMode,omitzero"`
	KeyOptional bool   `json:"keyOptional,omitzero"`
	// APIKeyTransport is "x-api-key" or "bearer" for Anthropic. For Gemini on Vertex, "bearer" sends the key as a token.
	APIKeyTransport string `json:"apiKeyTransport,omitzero"`
	// Headers are sent with each request. They are not for credentials.
	Headers map[string]string `json:"headers,omitempty"`
	// ResponsesPath follows the address, for the Responses protocol.
	ResponsesPath string `json:"responsesPath,omitzero"`
	// Disabled keeps it unused. Note is for yourself.
	Disabled bool   `json:"disabled,omitzero"`
	Note     string `json:"note,omitzero"`
	// AllowPrivateNetwork is not needed: private addresses always work, and cloud metadata addresses never do.
	AllowPrivateNetwork bool `json:"allowPrivateNetwork,omitzero"`
	// MaxConcurrency is how many requests may run at once, or 0 for any number. The others queue.
	MaxConcurrency int `json:"maxConcurrency,omitzero"`

	// AWSProfile and CredentialsFile choose among the user's logins to AWS and to Google, if there is no key.
	AWSProfile      string `json:"awsProfile,omitzero"`
	CredentialsFile string `json:"credentialsFile,omitzero"`

	// Models are offered besides those that it lists, and DefaultModel comes first.
	Models       []string `json:"models,omitzero"`
	DefaultModel string   `json:"defaultModel,omitzero"`
	// SelectedModels, if set, are the only ones in the catalog.
	SelectedModels []string `json:"selectedModels,omitempty"`
	// LiveModels, if false, keeps its list from being read. That is Azure's default.
	LiveModels *bool `json:"liveModels,omitzero"`

	// ContextWindow and ModelContextWindows fill an unknown window, or lower a listed one.
	ContextWindow       int            `json:"contextWindow,omitzero"`
	ModelContextWindows map[string]int `json:"modelContextWindows,omitempty"`
	// ModelMaxInputTokens has Codex compact before that many.
	ModelMaxInputTokens map[string]int `json:"modelMaxInputTokens,omitempty"`
	// DefaultMaxOutputTokens and ModelMaxOutputTokens are the output limit to send.
	DefaultMaxOutputTokens int            `json:"defaultMaxOutputTokens,omitzero"`
	ModelMaxOutputTokens   map[string]int `json:"modelMaxOutputTokens,omitempty"`

	// ReasoningEfforts and ModelReasoningEfforts are the efforts that it takes. NoReasoningModels, like [], take none.
	ReasoningEfforts      []effort.Level            `json:"reasoningEfforts,omitzero"`
	ModelReasoningEfforts map[string][]effort.Level `json:"modelReasoningEfforts,omitempty"`
	NoReasoningModels     []string                  `json:"noReasoningModels,omitzero"`
	// ModelDefaultReasoningEfforts are what Codex starts with.
	ModelDefaultReasoningEfforts map[string]effort.Level `json:"modelDefaultReasoningEfforts,omitempty"`
	// ReasoningEffortMap and ModelReasoningEffortMap say what to send for an effort.
	ReasoningEffortMap      map[effort.Level]string            `json:"reasoningEffortMap,omitempty"`
	ModelReasoningEffortMap map[string]map[effort.Level]string `json:"modelReasoningEffortMap,omitempty"`

	// ModelInputModalities has ["text"] for a model that reads no images.
	ModelInputModalities map[string][]string `json:"modelInputModalities,omitempty"`
	// ModelAdapters give single models another protocol.
	ModelAdapters map[string]Protocol `json:"modelAdapters,omitempty"`
	// ParallelToolCalls, if false, asks for one call at a time.
	ParallelToolCalls *bool `json:"parallelToolCalls,omitzero"`
	// PreserveReasoningContentModels, ThinkingToggleModels and ThinkingBudgetModels are short for the traits replay and thinking.
	PreserveReasoningContentModels []string `json:"preserveReasoningContentModels,omitzero"`
	ThinkingToggleModels           []string `json:"thinkingToggleModels,omitzero"`
	ThinkingBudgetModels           []string `json:"thinkingBudgetModels,omitzero"`

	// ModelCosts are the user's own prices.
	ModelCosts map[string]ModelCost `json:"modelCosts,omitempty"`
	// Plan says whether a subscription covers the provider. Unset, its address decides.
	Plan *bool `json:"plan,omitzero"`

	// Traits are applied last, in order.
	Traits []Rule `json:"traits,omitempty"`

	// Unknown keeps the keys that we do not use.
	Unknown jsontext.Value `json:",embed"`
}

// Unsupported returns why we cannot run the provider, or "".
func (c Config) Unsupported() string {
	switch {
	case !slices.Contains(Protocols(), c.Adapter.canonical()):
		return fmt.Sprintf("the adapter %q is not one of %v", c.Adapter, Protocols())
	case c.AuthMode == "oauth":
		return `it signs in with a subscription; give it an API key and set its authMode to "key"`
	case c.AuthMode == "forward":
		return "it would receive your Codex login, which goes only to OpenAI; give it a key of its own"
	}
	if err := c.Validate(); err != nil {
		return err.Error()
	}
	return ""
}

// Validate returns the first problem, which begins with the name of its field.
func (c Config) Validate() error {
	if err := validateBaseURL(c.BaseURL); err != nil {
		return fmt.Errorf("baseUrl %w", err)
	}
	if !slices.Contains([]string{"", "key", "local"}, c.AuthMode) {
		return fmt.Errorf("authMode must be key or local, not %q", c.AuthMode)
	}
	if !slices.Contains([]string{"", "x-api-key", "bearer"}, c.APIKeyTransport) {
		return fmt.Errorf("apiKeyTransport must be x-api-key or bearer, not %q", c.APIKeyTransport)
	}
	if !httpguts.ValidHeaderFieldValue(c.APIKey) {
		return errors.New("apiKey holds a line break or a control character; paste the key alone")
	}
	if c.CredentialsFile != "" && !filepath.IsAbs(c.CredentialsFile) {
		return errors.New("credentialsFile must be a full path")
	}
	if c.ResponsesPath != "" && !strings.HasPrefix(c.ResponsesPath, "/") {
		return errors.New("responsesPath must begin with a slash")
	}
	if min(c.ContextWindow, c.DefaultMaxOutputTokens, c.MaxConcurrency) < 0 {
		return errors.New("contextWindow, defaultMaxOutputTokens and maxConcurrency must not be negative")
	}
	for id, window := range c.ModelContextWindows {
		if window < 1 {
			return fmt.Errorf("modelContextWindows: the window of %q must be at least 1", id)
		}
	}
	for _, id := range slices.Concat(c.Models, c.SelectedModels, []string{cmp.Or(c.DefaultModel, "none")}) {
		if !ValidModelID(id) {
			return fmt.Errorf("models: %q must be 1 to %d printable characters, without quotes", id, maxModelIDBytes)
		}
	}
	for i, rule := range c.Traits {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("traits[%d]: %w", i, err)
		}
	}
	return validateHeaders(c.Headers)
}

func validateBaseURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case strings.ContainsAny(text, "{}"):
		return errors.New("still has a {placeholder}; put your own value in its place")
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return errors.New("must be an http or https URL, such as https://api.example.com/v1")
	case u.User != nil, u.RawQuery != "", u.ForceQuery, u.Fragment != "":
		return errors.New("must have no user name, query or fragment; a key goes in apiKey")
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name is no address
	if IsMetadataAddress(address) || strings.EqualFold(strings.TrimSuffix(u.Hostname(), "."), "metadata.google.internal") {
		return errors.New("is a cloud metadata address, which is never a provider")
	}
	return nil
}

// IsMetadataAddress reports whether a cloud keeps a machine's credentials there.
func IsMetadataAddress(address netip.Addr) bool {
	text := address.Unmap().String()
	return strings.HasPrefix(text, "169.254.169.") || text == "169.254.170.2" || text == "100.100.100.200" || text == "fd00:ec2::254"
}

func validateHeaders(headers map[string]string) error {
	secret := []string{"authorization", "cookie", "set-cookie", "proxy-authorization", "x-api-key", "x-goog-api-key", "x-amz-security-token"}
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("headers: %q must be a plain name with a value of one line", name)
		}
		if slices.Contains(secret, strings.ToLower(name)) {
			return fmt.Errorf("headers: %q carries a credential; put the key in apiKey", name)
		}
	}
	return nil
}

// Origin returns the scheme, host and port that the provider's key belongs to.
func (c Config) Origin() string {
	u, err := url.Parse(c.BaseURL)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Scheme + "://" + u.Host)
}
