package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"opencodex/app/setting"
	"opencodex/proxy/rawjson"
)

// CheckTeam refuses what a change has made wrong in the roles and the saved teams. What
// was wrong in the file before is reported elsewhere, and stands in no change's way.
func (c *Config) CheckTeam(old *Config) error {
	switch {
	case len(c.Roles) > max(setting.MaxRoles, len(old.Roles)):
		return fmt.Errorf("there can be at most %d roles; remove one first", setting.MaxRoles)
	case len(c.SavedTeams) > max(setting.MaxTeams, len(old.SavedTeams)):
		return fmt.Errorf("there can be at most %d saved teams; remove one first", setting.MaxTeams)
	case c.EnforcesNothing() && !old.EnforcesNothing():
		return errors.New("the policy enforce needs a delegation model; set one with `ocx agent injection set --model <model>`")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Roles)) {
		if err := checkChangedRole(name, c.Roles[name], old); err != nil {
			return fmt.Errorf("subagentRoles.%.80s: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.SavedTeams)) {
		if _, existed := old.SavedTeams[name]; !existed {
			if err := CheckName("a team's name", name); err != nil {
				return err
			}
		}
	}
	return nil
}

// EnforcesNothing reports whether the policy lacks the model that it would move children to.
func (c *Config) EnforcesNothing() bool {
	return c.Policy == setting.Enforce && c.DelegationModel == ""
}

func checkChangedRole(name string, role setting.Role, old *Config) error {
	was, existed := old.Roles[name]
	if existed && reflect.DeepEqual(was, role) {
		return nil
	}
	for _, field := range rawjson.Value(role.Unknown).Object() {
		if rawjson.Value(was.Unknown).Object().Get(field.Name) == nil {
			return fmt.Errorf("%s is not a known field; a role has model, effort, description and instructions", field.Name)
		}
	}
	return role.Check(name)
}

// SaveTeam keeps the present settings under a name.
func (c *Config) SaveTeam(name string) {
	if c.SavedTeams == nil {
		c.SavedTeams = map[string]setting.SavedTeam{}
	}
	c.SavedTeams[name] = c.AsTeam()
}

// SavedTeam returns the settings of a saved team, or why it cannot be used.
func (c *Config) SavedTeam(name string) (*setting.Values, error) {
	values, err := setting.OfTeam(c.SavedTeams[name])
	if err != nil {
		_, cause := Explain(err)
		return nil, fmt.Errorf("savedTeams.%s in config.json: %s; correct it, or save the team again", name, cause)
	}
	return &values, nil
}
