package messages

// The problems of delegation. The reasons why guidance leaves a model out are those of catalog.Exclusion.
const (
	UnreadableTask      ID = "unreadable_encrypted_agent_task"
	NativeFallbackRuns  ID = "unreadable_encrypted_agent_task/fallback"
	LeftOutMissing      ID = "model_not_eligible/missing_catalog_entry"
	LeftOutHidden       ID = "model_not_eligible/picker_hidden"
	LeftOutIncompatible ID = "model_not_eligible/surface_incompatible"
	LeftOutOverLimit    ID = "model_not_eligible/outside_display_limit"
	LeftOutOverBudget   ID = "model_not_eligible/over_budget"
	CannotBeSpawned     ID = "model_not_eligible/not_spawnable"
	LacksV2Pin          ID = "model_not_eligible/unpinned"
	RequestRefused      ID = "model_not_eligible/refused"
	EffortLowered       ID = "effort_off_ladder"
	EffortDropped       ID = "effort_off_ladder/none"
	DefaultEffortFails  ID = "effort_off_ladder/default"
	OwnEffortFails      ID = "effort_off_ladder/own_default"
	FlagOverridesPin    ID = "flag_overrides_pin"
	UserDefaultsWin     ID = "user_defaults_win"
	NoAgentTools        ID = "no_agent_tools"
	NotSteered          ID = "child_not_steered"
)

// LeftOut returns the id for a model that guidance does not name, by the reason.
func LeftOut(reason string) ID { return ID("model_not_eligible/" + reason) }

var delegationWords = map[ID]Wording{
	UnreadableTask: {
		"%[1]s cannot read v2 tasks from OpenAI models",
		"On v2, OpenAI encrypts the tasks that a parent such as %[2]s writes. On v1 they are plain text, which any model can read.",
	},
	NativeFallbackRuns: {
		"%[1]s cannot read v2 tasks from OpenAI models",
		"OpenAI encrypts the tasks of %[2]s, so the child runs on its native fallback instead. On v1 it would not.",
	},
	LeftOutMissing:      {"Guidance does not name %[1]s", "Left out: it is not available."},
	LeftOutHidden:       {"Guidance does not name %[1]s", "Left out: it is hidden from Codex’s picker."},
	LeftOutIncompatible: {"Guidance does not name %[1]s", "Left out: it cannot be a v2 sub-agent in this mode."},
	LeftOutOverLimit:    {"Guidance does not name %[1]s", "Left out: Codex offers only its first five models."},
	LeftOutOverBudget:   {"Guidance does not name %[1]s", "Left out: the guidance has no room for it."},
	CannotBeSpawned:     {"Codex will not spawn %[1]s", "It is hidden from Codex’s picker, or its row forbids sub-agents."},
	LacksV2Pin: {
		"Codex will not spawn %[1]s",
		"In Codex %[2]s, a v2 parent such as %[3]s can spawn only models that are pinned to v2. Update Codex, or set the mode to v1 or v2.",
	},
	RequestRefused: {"Requests for %[1]s are refused", "%[2]s"},
	EffortLowered:  {"%[1]s has no effort “%[2]s”", "Children are asked for %[3]s instead."},
	EffortDropped:  {"%[1]s has no effort “%[2]s”", "Children are asked for no effort."},
	DefaultEffortFails: {
		"%[1]s has no effort “%[2]s”",
		"The delegation effort is also Codex’s default for every child, so a spawn that names no effort fails.",
	},
	OwnEffortFails: {
		"%[1]s has no effort “%[2]s”",
		"That is your own default_subagent_reasoning_effort, so a spawn that names no effort fails. Change it in %[3]s.",
	},
	FlagOverridesPin: {"Codex’s multi_agent_v2 flag is on", "It overrides the v1 pin of %[1]s, and gives v2 instead."},
	UserDefaultsWin: {
		"Your own Codex defaults win",
		"%[2]s sets %[1]s under [agents], and opencodex leaves it alone. Remove that to use the delegation model.",
	},
	NoAgentTools: {"%[1]s has no sub-agent tools", "Codex’s catalog, or enabled = false under [agents] in config.toml, turns them off."},
	NotSteered:   {"Nothing tells Codex to use %[1]s", "Sub-agents will run on their parent’s model unless you ask for this one by name."},
}

// Their fixes.
const (
	SwitchMode   FixID = "switch_mode"
	SyncDefaults FixID = "sync_defaults"
	UseEffort    FixID = "use_effort"
	ClearEffort  FixID = "clear_effort"
	TurnFlagOff  FixID = "turn_flag_off"
)

var delegationFixes = map[FixID]string{
	SwitchMode:   "Switch to %[1]s",
	SyncDefaults: "Use as native Codex defaults",
	UseEffort:    "Use effort %[1]s",
	ClearEffort:  "Clear the effort",
	TurnFlagOff:  "Turn the flag off",
}
