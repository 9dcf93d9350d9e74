package messages

// The problems of roles, the policy, plain tasks, and profiles and projects.
const (
	RoleUnreadableTask ID = "unreadable_encrypted_agent_task/role"
	RoleModelGone      ID = "role_model_unavailable"
	RoleModelUnlisted  ID = "role_model_unavailable/unlisted"
	RoleModelMistyped  ID = "role_model_unavailable/mistyped"
	RoleEffortLowered  ID = "effort_off_ladder/role"
	RoleEffortDropped  ID = "effort_off_ladder/role_none"
	RoleEffortFails    ID = "effort_off_ladder/role_fails"
	RoleBroken         ID = "role_broken"
	RoleLinked         ID = "role_broken/linked"
	RoleUnknown        ID = "role_unknown"
	OwnRoleWins        ID = "own_role_wins"
	RoleOverrides      ID = "role_overrides_model"
	MovedToTeam        ID = "moved_to_team"
	MovedOffPlan       ID = "moved_off_plan"
	DayBudgetReached   ID = "daily_budget_reached"
	PolicyLacksModel   ID = "policy_needs_model"
	PlainTasksUntried  ID = "plain_tasks_untried"
	PlainTasksNoModel  ID = "plain_tasks_unsupported"
	PlainTasksRefused  ID = "plain_tasks_refused"
	LayerBroken        ID = "codex_layer_broken"
	LayerBypasses      ID = "codex_layer_bypasses"
	LayerFlag          ID = "flag_overrides_pin/layer"
	LayerUnreadable    ID = "unreadable_encrypted_agent_task/layer"
)

var teamWords = map[ID]Wording{
	RoleUnreadableTask: {
		"The role %[1]s cannot read v2 tasks from OpenAI models",
		"It runs on %[2]s, and OpenAI encrypts the tasks that a parent such as %[3]s writes. On v1 they are plain text.",
	},
	RoleModelGone:     {"The role %[1]s is refused", "%[2]s"},
	RoleModelUnlisted: {"The role %[1]s names a model that is not listed", "Its requests go out as %[2]s, and may fail."},
	RoleModelMistyped: {"The role %[1]s names a model that is not listed", "It says %[2]s. Did you mean %[3]s?"},
	RoleEffortLowered: {"The role %[1]s cannot have effort “%[2]s”", "%[3]s lacks it, and is asked for %[4]s instead."},
	RoleEffortDropped: {"The role %[1]s cannot have effort “%[2]s”", "%[3]s has no efforts to choose from."},
	RoleEffortFails: {
		"The role %[1]s cannot have effort “%[2]s”",
		"%[3]s lacks it, so the spawn fails. Give the role an effort that it has.",
	},
	RoleBroken: {"Codex cannot use the role %[1]s", "In %[2]s: %[3]s"},
	RoleLinked: {
		"Codex cannot use the role %[1]s",
		"%[2]s is a symbolic link, which this Codex lists and then refuses. Put a copy in its place.",
	},
	RoleUnknown:      {"There is no role %[1]s", "Codex refuses a spawn that names it."},
	OwnRoleWins:      {"Your own role %[1]s wins", "%[2]s defines it, and opencodex leaves that alone. Remove one of the two."},
	RoleOverrides:    {"The role %[1]s sets the model", "A spawn that asks for %[2]s runs on %[3]s."},
	MovedToTeam:      {"%[1]s is not on the team", "The policy is enforce, so a sub-agent that asks for it runs on %[2]s."},
	MovedOffPlan:     {"The plan has reached your threshold", "Until its window resets, a sub-agent that asks for %[1]s runs on %[2]s."},
	DayBudgetReached: {"Today’s budget is spent", "Sub-agents are refused until midnight, or until you raise %[1]s."},
	PolicyLacksModel: {"The policy enforce is not in force", "It needs a delegation model to move sub-agents to."},
	PlainTasksUntried: {
		"Plain v2 tasks have not been tried on OpenAI’s backend",
		"They are on for %[1]s. Mode v1 is still the recommended way.",
	},
	PlainTasksNoModel: {"No model offers plain v2 tasks", "Update Codex, or use mode v1."},
	PlainTasksRefused: {
		"OpenAI refused a request of %[1]s",
		"Plain v2 tasks are on for it, and may be the cause. Mode v1 does not need them.",
	},
	LayerBroken: {"Codex cannot read %[1]s", "%[2]s"},
	LayerBypasses: {
		"%[1]s bypasses opencodex",
		"It names a provider, an address or a catalog of its own, so your models and your team may not apply.",
	},
	LayerFlag: {"%[2]s turns Codex’s multi_agent_v2 flag on", "It overrides the v1 pin of %[1]s, and gives v2 instead."},
	LayerUnreadable: {
		"%[1]s cannot read v2 tasks from OpenAI models",
		"%[3]s turns multi_agent_v2 on, so OpenAI encrypts the tasks of %[2]s in every mode. Remove that line.",
	},
}
