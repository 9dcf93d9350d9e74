package codex

import "opencodex/app/codex/tomledit"

// providerID names the provider that people without an account get.
const providerID = "opencodex"

// The keys of config.toml that we read or write.
var (
	keyModel       = tomledit.Key{"model"}
	keyEffort      = tomledit.Key{"model_reasoning_effort"}
	keyBaseURL     = tomledit.Key{"openai_base_url"}
	keyProvider    = tomledit.Key{"model_provider"}
	keyCatalog     = tomledit.Key{"model_catalog_json"}
	keyWebSearch   = tomledit.Key{"web_search"}
	keyCredentials = tomledit.Key{"cli_auth_credentials_store"}

	tableProvider         = tomledit.Key{"model_providers", providerID}
	keyProviderName       = tomledit.Key{"model_providers", providerID, "name"}
	keyProviderURL        = tomledit.Key{"model_providers", providerID, "base_url"}
	keyProviderWebSockets = tomledit.Key{"model_providers", providerID, "supports_websockets"}
	keyProviderLogin      = tomledit.Key{"model_providers", providerID, "requires_openai_auth"}
	keyProviderVariable   = tomledit.Key{"model_providers", providerID, "env_key"}
	keyProviderAdvice     = tomledit.Key{"model_providers", providerID, "env_key_instructions"}

	keyFlag        = tomledit.Key{"features", "multi_agent_v2"}
	keyFlagEnabled = tomledit.Key{"features", "multi_agent_v2", "enabled"}
	keyV2Slots     = tomledit.Key{"features", "multi_agent_v2", "max_concurrent_threads_per_session"}
	// keyDirectToolsOnly, if false, has the v2 agent tools called from code.
	keyDirectToolsOnly = tomledit.Key{"features", "multi_agent_v2", "non_code_mode_only"}

	tableAgents       = tomledit.Key{"agents"}
	keyAgentsEnabled  = tomledit.Key{"agents", "enabled"}
	keyThreads        = tomledit.Key{"agents", "max_concurrent_threads_per_session"}
	keyThreadsAlias   = tomledit.Key{"agents", "max_threads"}
	keySubagentModel  = tomledit.Key{"agents", "default_subagent_model"}
	keySubagentEffort = tomledit.Key{"agents", "default_subagent_reasoning_effort"}

	// fixedKeys are all that Wire may set, besides those of roles.
	fixedKeys = []tomledit.Key{
		keyModel, keyBaseURL, keyProvider, keyCatalog, keyProviderName, keyProviderURL, keyProviderWebSockets,
		keyProviderLogin, keyProviderVariable, keyProviderAdvice,
		keyFlag, keyFlagEnabled, keySubagentModel, keySubagentEffort,
	}
)

// flagKey returns the key that holds the v2 flag. Codex refuses both forms at once.
func flagKey(doc *tomledit.Document) tomledit.Key {
	if doc.IsTable(keyFlag) {
		return keyFlagEnabled
	}
	return keyFlag
}
