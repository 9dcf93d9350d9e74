package e2e_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/e2e/rig"
)

// teamCase is a spawn whose verdict is held against what Codex does.
type teamCase struct {
	name string
	// settings are members of config.json, and files are by their path in the project, or after ~/ in Codex's home.
	settings string
	files    map[string]string
	// link, in Codex's home, gets .toml as a symbolic link to its .txt.
	link string
	// trusted has config.toml trust the project.
	trusted                      bool
	parent, child, role, profile string
	worst                        messages.ID
}

func teamCases() []teamCase {
	const (
		claude   = "anthropic/claude-sonnet-5"
		onV1     = `"multiAgentMode":"v1",`
		reviewer = `"subagentRoles":{"reviewer":{"model":"anthropic/claude-sonnet-5","effort":"high"}}`
		enforced = `"subagentPolicy":"enforce","injectionModel":"chat/coder","injectionEffort":"low"`
		flagOn   = "[features]\nmulti_agent_v2 = true\n"
	)
	type files = map[string]string
	return []teamCase{
		{name: "a role on v1", settings: onV1 + reviewer, parent: liteNative, role: "reviewer"},
		{name: "a role under a cap", settings: onV1 + `"subagentEffortCap":"low",` + reviewer, parent: liteNative, role: "reviewer"},
		{name: "a role on native v2", settings: reviewer, parent: liteNative, role: "reviewer", worst: messages.RoleUnreadableTask},
		{
			name: "plain tasks", settings: `"plainV2Tasks":true,` + reviewer, parent: plainModel, role: "reviewer",
			worst: messages.PlainTasksUntried,
		},
		{
			name: "plain tasks on another model", settings: `"plainV2Tasks":true,` + reviewer, parent: liteNative, role: "reviewer",
			worst: messages.RoleUnreadableTask,
		},
		{
			name: "the user's own plain tasks", settings: reviewer, parent: liteNative, role: "reviewer",
			files: files{"~/config.toml": "[features.multi_agent_v2]\nnon_code_mode_only = false\n"},
		},
		{name: "no such role", settings: onV1 + reviewer, parent: plainNative, role: "tester", worst: messages.RoleUnknown},
		{
			name: "a role whose model is gone", settings: `"subagentRoles":{"worker":{"model":"gone/model"}}`, parent: plainNative, role: "worker",
			worst: messages.RoleModelGone,
		},
		{
			name: "a role on a model with no efforts", parent: plainNative, role: "worker",
			settings: `"subagentRoles":{"worker":{"model":"chat/flat"}},"customModels":[{"provider":"chat","modelId":"flat","reasoningEfforts":[]}]`,
			files:    files{"~/config.toml": "model_reasoning_effort = 'high'\n"},
		},
		{
			name: "the user's role with no effort", parent: plainNative, role: "mine", worst: messages.RoleEffortFails,
			settings: `"customModels":[{"provider":"chat","modelId":"flat","reasoningEfforts":[]}]`,
			files:    files{"~/agents/mine.toml": "name = 'mine'\ndescription = 'd'\ndeveloper_instructions = 'i'\nmodel = 'chat/flat'\n"},
		},
		{
			name: "a role with only an effort", settings: `"subagentRoles":{"worker":{"effort":"ultra"}}`, parent: "gpt-5.6-luna", role: "worker",
			worst: messages.RoleEffortFails,
		},
		{
			name: "the default role", settings: `"subagentRoles":{"default":{"model":"chat/coder"}}`, parent: plainNative, child: claude,
			worst: messages.RoleOverrides,
		},
		{
			name: "the user's role wins", settings: reviewer, parent: plainNative, role: "reviewer", worst: messages.OwnRoleWins,
			files: files{"~/agents/mine.toml": ownRole("reviewer", "chat/coder", "low")},
		},
		{
			name: "the user's broken role", parent: plainNative, role: "mine", worst: messages.RoleBroken,
			files: files{"~/agents/mine.toml": "name = 'mine'\nmodel = 'chat/coder'\n"},
		},
		{
			name: "the user's linked role", parent: plainNative, role: "mine", worst: messages.RoleLinked,
			files: files{"~/agents/mine.txt": ownRole("mine", "chat/coder", "low")}, link: "agents/mine",
		},
		{name: "enforce", settings: enforced, parent: plainNative, child: claude, worst: messages.MovedToTeam},
		{name: "enforce on native v2", settings: enforced, parent: liteNative, child: liteNative, worst: messages.UnreadableTask},
		{
			name: "a trusted project's flag", settings: onV1 + reviewer, parent: liteNative, child: claude, trusted: true,
			files: files{".codex/config.toml": flagOn}, worst: messages.LayerUnreadable,
		},
		{
			name: "an untrusted project's flag", settings: onV1 + reviewer, parent: liteNative, child: claude,
			files: files{".codex/config.toml": flagOn, "~/config.toml": "[projects.PROJECT]\ntrust_level = 'untrusted'\n"},
		},
		{
			name: "a project that nobody has judged", settings: onV1 + reviewer, parent: liteNative, child: claude,
			files: files{".codex/config.toml": flagOn},
		},
		{
			name: "a profile's flag and model", settings: onV1 + reviewer, profile: "work", role: "reviewer",
			files: files{"~/work.config.toml": "model = 'gpt-5.6-sol'\n" + flagOn}, worst: messages.LayerUnreadable,
		},
		{
			name: "a project over a profile", settings: onV1 + reviewer, profile: "work", parent: liteNative, role: "reviewer", trusted: true,
			files: files{"~/work.config.toml": flagOn, ".codex/config.toml": "[features]\nmulti_agent_v2 = false\n"},
		},
		{
			name: "a project's default and role", settings: onV1 + reviewer, parent: plainNative, role: "reviewer", trusted: true,
			files: files{".codex/agents/r.toml": ownRole("reviewer", "chat/coder", "low")}, worst: messages.OwnRoleWins,
		},
		{
			name: "a project's default child", parent: plainNative, trusted: true, worst: messages.UserDefaultsWin,
			settings: `"injectionModel":"chat/coder","syncCodexSubagentDefaults":true`,
			files:    files{".codex/config.toml": "[agents]\ndefault_subagent_model = 'anthropic/claude-sonnet-5'\n"},
		},
	}
}

func TestTeamVerdictsAgreeWithCodex(t *testing.T) {
	t.Parallel()
	for _, c := range teamCases() {
		parallel(t, func(t *testing.T) {
			w := c.setUp(t)
			var verdict api.Verdict
			checked := w.TryOcx("agent", "check", "--json", "--parent", c.parent, "--child", c.child, "--role", c.role, "--profile", c.profile)
			if err := json.Unmarshal([]byte(checked.Stdout), &verdict); err != nil || verdict.OK != (checked.Code == 0) {
				t.Fatal(err, checked)
			}
			if worst := worstObstacle(verdict); messages.Of(worst) != c.worst {
				t.Errorf("the worst problem is %+v, want %q", worst, c.worst)
			}

			crew := w.cast(verdict.Surface, map[string][]errand{"lead": {c.errand()}})
			turn := w.Exec(c.execArgs()...)
			ranOn, effort, _ := strings.Cut(crew.of("child"), " ")
			agrees := verdict.OK == (turn.Answer == "DONE-lead.") && verdict.Surface == agentTrees(w.World)[0].Surface
			if verdict.OK {
				agrees = agrees && ranOn == verdict.RunsOn && effort == cmp.Or(verdict.Effort, effort)
			}
			if !agrees {
				t.Errorf("the verdict is %+v\nthe child ran on %q, and Codex answered: %.600s", verdict, crew.of("child"), turn.Answer)
			}
		}, c.name)
	}
}

func (c teamCase) setUp(t *testing.T) crewWorld {
	t.Helper()
	w := newCrewWorld(t, rig.Current)
	var settings map[string]jsontext.Value
	if err := json.Unmarshal([]byte("{"+c.settings+"}"), &settings); err != nil {
		t.Fatal(err)
	}
	for key, value := range settings {
		w.Set(key, value)
	}
	if c.trusted {
		w.Write(w.ConfigTOML(), w.trust())
	}
	for path, content := range c.files {
		w.writeAll(t, path, strings.ReplaceAll(content, "PROJECT", quoted(w.Project)))
	}
	if path := filepath.Join(w.CodexHome, c.link); c.link != "" {
		if err := os.Symlink(path+".txt", path+".toml"); err != nil {
			t.Fatal(err)
		}
	}
	w.Start()
	return w
}

func (c teamCase) errand() errand {
	var args []string
	if c.child != "" {
		args = append(args, `"model":`+quoted(c.child))
	}
	if c.role != "" {
		args = append(args, `"agent_type":`+quoted(c.role))
	}
	return errand{name: "child", args: strings.Join(args, ",")}
}

func (c teamCase) execArgs() (args []string) {
	if c.parent != "" {
		args = append(args, "-m", c.parent)
	}
	if c.profile != "" {
		args = append(args, "-p", c.profile)
	}
	return append(args, "TASK-lead")
}
