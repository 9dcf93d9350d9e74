package messages

// The problems of providers, combos and models.
const (
	ProviderUnsupported ID = "provider_unsupported"
	ProviderFailed      ID = "provider_failed"
	MissingKey          ID = "missing_key"
	NoLogin             ID = "missing_key/no_login"
	WindowTooSmall      ID = "window_too_small"
	ComboOmitted        ID = "combo_omitted"
	UnknownModel        ID = "unknown_model"
	MistypedModel       ID = "unknown_model/mistyped"
	DefaultModelGone    ID = "unknown_model/default"
	WorkerGone          ID = "unknown_model/worker"
	KeysLeft            ID = "keys_left_in_keychain"
)

var modelWords = map[ID]Wording{
	ProviderUnsupported: {"Not supported: %[1]s", "They are kept but cannot be used: %[2]s. Edit, disable or remove them."},
	ProviderFailed: {
		"The models of %[1]s could not be listed",
		"Check its URL and key, or name its models with `ocx models add`. The cause: %[2]s",
	},
	MissingKey: {"%[1]s has no API key", "Its models will fail until you add one: %[2]s"},
	NoLogin:    {"Codex is not signed in", "Native models such as %[2]s need an OpenAI login. Sign in with `codex login`."},
	WindowTooSmall: {
		"The context window of %[1]s is too small for Codex",
		"It is loaded with %[2]s tokens. Start the server with OLLAMA_CONTEXT_LENGTH=32768 or more.",
	},
	ComboOmitted:     {"The combo %[1]s is not offered to Codex", "%[2]s"},
	UnknownModel:     {"%[1]s is not available", "Its provider is off, or no longer lists it. Choose another model."},
	MistypedModel:    {"%[1]s is not available", `Did you mean "%[2]s"?`},
	DefaultModelGone: {"Codex’s default model, %[1]s, is not available", "New threads are refused until you choose another. %[2]s"},
	WorkerGone:       {"The delegation model, %[1]s, is not available", "Sub-agents are refused until you choose another. %[2]s"},
	KeysLeft:         {"Old keys are still in the keychain", "They are deleted at the next change or `ocx sync` after you unlock it."},
}

// Their fixes.
const (
	AddProvider  FixID = "add_provider"
	TestProvider FixID = "test_provider"
	SetKey       FixID = "set_key"
	SignIn       FixID = "sign_in"
	ListModels   FixID = "list_models"
	ShowModel    FixID = "show_model"
)

var modelFixes = map[FixID]string{
	AddProvider:  "Add provider",
	TestProvider: "Test",
	SetKey:       "Set its key",
	SignIn:       "Sign in",
	ListModels:   "List the models",
	ShowModel:    "Show it",
}
