package setting

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/suggest"
	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// The limits on roles and teams. A parent is sent every role's description with each request.
const (
	MaxRoles        = 32
	MaxTeams        = 32
	maxDescription  = 4 << 10
	maxInstructions = 256 << 10
)

// Policy says what becomes of a child that asks for a model outside the team.
type Policy string

// The policies.
const (
	Suggest Policy = "suggest"
	Enforce Policy = "enforce"
)

// Team says who does which work.
type Team struct {
	Roles      map[string]Role      `json:"subagentRoles"`
	Policy     Policy               `json:"subagentPolicy"`
	PlainTasks bool                 `json:"plainV2Tasks"`
	SavedTeams map[string]SavedTeam `json:"savedTeams"`
}

var teamRows = []Row{
	{Key: "subagentRoles", Kind: Structure, Help: "The `model`, `effort`, `description` and `instructions` of each role, by its name."},
	{
		Key: "subagentPolicy", Kind: Choice, Choices: []string{string(Suggest), string(Enforce)}, Default: string(Suggest),
		Help: "`enforce` moves a child that is outside the team to the delegation model.",
	},
	{
		Key: "plainV2Tasks", Kind: Switch,
		Help: "Have the OpenAI models that can do so write v2 tasks as plain text. Not tried on OpenAI's backend.",
	},
	{Key: "savedTeams", Kind: Structure, Help: "The settings that `ocx team save` has kept, by the team's name."},
}

// Role is one kind of sub-agent. Every field is optional.
type Role struct {
	Model  string       `json:"model,omitzero"`
	Effort effort.Level `json:"effort,omitzero"`
	// Description is for the parent, and Instructions are for the child.
	Description  string         `json:"description,omitzero"`
	Instructions string         `json:"instructions,omitzero"`
	Unknown      jsontext.Value `json:",embed"`
}

// A role's name is also in the name of a file, and some file systems ignore letter case.
var roleName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Check returns why the role cannot be given to Codex under that name.
func (r Role) Check(name string) error {
	switch {
	case !roleName.MatchString(name):
		return fmt.Errorf("a role's name must be 1 to 64 small letters, digits, dashes and underscores, such as reviewer, not %.80q", name)
	case r.Effort != "" && !r.Effort.OnLadder():
		nearest := suggest.Question(string(r.Effort), Efforts())
		return fmt.Errorf("effort must be one of %s, not %.80q.%s", strings.Join(Efforts(), ", "), r.Effort, nearest)
	case len(r.Description) > maxDescription:
		return fmt.Errorf("description is over the limit of %d KiB; put the detail in instructions", maxDescription>>10)
	case len(r.Instructions) > maxInstructions:
		return fmt.Errorf("instructions is over the limit of %d KiB", maxInstructions>>10)
	}
	return CheckModel("model", cmp.Or(r.Model, "-"))
}

// SavedTeam is a part of config.json: those of TeamRows that do not have their default.
type SavedTeam = jsontext.Value

// TeamRows returns the settings that a saved team holds. The daily budget is not among
// them: it is over all trees, and no change of team may lift it.
func TeamRows() []Row {
	others := []string{
		"multiAgentMode", "keepNativeChatGptOnV1", "plainV2Tasks", "multiAgentGuidanceEnabled", "syncCodexSubagentDefaults", "effortCap",
	}
	return slices.DeleteFunc(Rows(), func(row Row) bool {
		return !strings.HasPrefix(row.Key, "subagent") && !strings.HasPrefix(row.Key, "injection") && !slices.Contains(others, row.Key)
	})
}

// AsTeam returns the values as a saved team. The same values give the same bytes.
func (v *Values) AsTeam() SavedTeam {
	team := rawjson.Object{}
	for _, row := range TeamRows() {
		if !row.isDefault(v) {
			value, _ := json.Marshal(row.Value(v), json.Deterministic(true)) // it was read from JSON
			outer, inner, nested := strings.Cut(row.Key, ".")
			if nested {
				value = team.Get(outer).Object().With(inner, value).Value()
			}
			team = team.With(outer, value)
		}
	}
	return SavedTeam(team.Value())
}

// OfTeam returns the values that a saved team holds, and the default of every other.
func OfTeam(team SavedTeam) (Values, error) {
	var values Values
	if team.Kind() != '{' {
		return values, fmt.Errorf("it must be an object of settings, not %.40s", team)
	}
	if err := json.Unmarshal(team, &values); err != nil {
		return values, err
	}
	err := values.Complete(rawjson.Value(team).Object())
	return values, err
}

// TakeTeam replaces all of TeamRows with those of the other values.
func (v *Values) TakeTeam(other *Values) {
	for _, row := range TeamRows() {
		row.field(v).Set(row.field(other))
	}
}

// eachRoleModel writes only what visit changes, as others may be reading the roles.
func (t *Team) eachRoleModel(visit func(slug *string)) {
	for name, role := range t.Roles {
		visit(&role.Model)
		if role.Model != t.Roles[name].Model {
			t.Roles[name] = role
		}
	}
}

func (t *Team) replaceInSavedTeams(replace func(slug string) string) {
	for name, saved := range t.SavedTeams {
		values, err := OfTeam(saved)
		before := values.AsTeam()
		values.ReplaceModels(replace)
		if after := values.AsTeam(); err == nil && !bytes.Equal(before, after) {
			t.SavedTeams[name] = after
		}
	}
}
