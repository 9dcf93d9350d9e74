package messages

// The problems that real requests have shown, and slips of the pen.
const (
	KeyRefused          ID = "provider_failing/key"
	CloudLoginFails     ID = "provider_failing/cloud_login"
	CreditSpent         ID = "provider_failing/quota"
	ProviderUnreachable ID = "provider_failing/unreachable"
	ModelMissing        ID = "model_failing/missing"
	ModelFailing        ID = "model_failing"
	KeychainLocked      ID = "keychain_locked"
	NotListed           ID = "model_not_listed"
	MistypedKey         ID = "mistyped_word/key"
	MistypedPlaceholder ID = "mistyped_word/placeholder"
	PriceUnusable       ID = "price_unusable"
	SizeTooSmall        ID = "window_too_small/setting"
)

var healthWords = map[ID]Wording{
	KeyRefused:      {"%[1]s has refused its key", "Its models fail until it has a good one. The cause: %[2]s"},
	CloudLoginFails: {"%[1]s cannot use your cloud login", "Sign in to the cloud again, or give it a key. The cause: %[2]s"},
	CreditSpent: {"The plan or the credit of %[1]s is spent",
		"Wait for the reset, add credit, or use another model. The cause: %[2]s"},
	ProviderUnreachable: {"%[1]s cannot be reached", "Nothing answers at %[3]s. Start it, or correct its URL. The cause: %[2]s"},
	ModelMissing:        {"The provider of %[1]s does not have it", "Choose another model, or hide this one. The cause: %[2]s"},
	ModelFailing:        {"The last request to %[1]s failed", "This goes when a request works. The cause: %[2]s"},
	KeychainLocked:      {"The keychain is locked", "These providers cannot be used until you unlock it: %[2]s"},
	NotListed:           {"%[1]s is not among its provider’s models", "It is named in %[2]s. The nearest is %[3]s."},
	MistypedKey:         {"%[1]s in config.json has no effect", `Did you mean "%[2]s"?`},
	MistypedPlaceholder: {"%[1]s in the guidance is not filled in", `Did you mean "%[2]s"?`},
	PriceUnusable:       {"%[1]s in config.json has no effect", "The cause: %[2]s"},
	SizeTooSmall:        {"%[1]s is only %[2]s tokens", "Codex’s own prompt is larger than that. Did you mean %[2]s000?"},
}

// Their fixes.
const (
	TestLive FixID = "test_live"
	Unlock   FixID = "unlock_keychain"

	RestoreSettings FixID = "restore_settings"
)

var healthFixes = map[FixID]string{
	TestLive: "Try it, for a few tokens",
	Unlock:   "Unlock",

	RestoreSettings: "Restore the last good settings",
}
