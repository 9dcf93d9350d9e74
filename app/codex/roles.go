package codex

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opencodex/app/codex/tomledit"
)

// A role of ours is a file, and a table in config.toml that points to it:
//
//	[agents.opencodex-reviewer]
//	config_file = "opencodex-role-reviewer.toml"
//
// A file in agents/ would need no table, but must have instructions, and those take the place
// of the user's own. The role's name is in the file, so none can clash with a key of [agents].
const (
	roleTablePrefix = "opencodex-"
	roleFilePrefix  = "opencodex-role-"
	roleFileSuffix  = ".toml"
	roleFileHeader  = "# Written by opencodex, which undoes any edit. Change it with `ocx agent role set`.\n"
	roleFileMember  = "config_file"
)

// Role is one kind of sub-agent that Codex offers a parent.
type Role struct {
	Name, Description, Instructions string
	Model, Effort                   string
}

// DefaultRole applies to a spawn that names no role, unless that is a full fork.
const DefaultRole = "default"

// BuiltInRoles returns the roles that Codex has by itself. None sets a model.
func BuiltInRoles() []string { return []string{DefaultRole, "explorer", "worker"} }

func (r Role) fileName() string { return roleFilePrefix + r.Name + roleFileSuffix }

func (r Role) text() []byte {
	text := roleFileHeader
	for _, pair := range [][2]string{
		{"name", r.Name},
		{"description", r.Description},
		{"model", r.Model},
		{"model_reasoning_effort", r.Effort},
		{"developer_instructions", r.Instructions},
	} {
		// Codex drops a role that has a blank text.
		if strings.TrimSpace(pair[1]) != "" {
			text += pair[0] + " = " + string(tomledit.String(pair[1])) + "\n"
		}
	}
	return []byte(text)
}

// IsRoleFile reports whether a path is one that Codex may read a role from.
func (h Home) IsRoleFile(path string) bool {
	return path == h.RolesDir() || strings.HasPrefix(path, h.RolesDir()+string(filepath.Separator)) ||
		strings.HasPrefix(path, h.file(roleFilePrefix)) && strings.HasSuffix(path, roleFileSuffix)
}

// RolesDir returns the directory of the user's own role files.
func (h Home) RolesDir() string { return h.file("agents") }

func (d *draft) wireRoles(roles []Role) {
	for _, role := range roles {
		d.set(tomledit.Key{"agents", roleTablePrefix + role.Name, roleFileMember}, tomledit.String(role.fileName()))
		d.roleFiles[role.fileName()] = role.text()
	}
}

// roleTables returns the tables in config.toml that have the name of one of ours.
func (d *draft) roleTables() (tables []tomledit.Key) {
	for _, name := range d.doc.Members(tableAgents) {
		if strings.HasPrefix(name, roleTablePrefix) {
			tables = append(tables, tomledit.Key{"agents", name})
		}
	}
	return tables
}

// managedKeys returns all the keys of this file that Wire may have set.
func (d *draft) managedKeys() []tomledit.Key {
	keys := slices.Clone(fixedKeys)
	for _, table := range d.roleTables() {
		keys = append(keys, append(table, roleFileMember))
	}
	return keys
}

// roleSteps returns the writes that config.toml is about to need, and the removals that may follow it.
func (d *draft) roleSteps() (writes, removals []step) {
	if d.roleFiles == nil {
		return nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.roleFiles)) {
		if !holds(d.home.file(name), d.roleFiles[name]) {
			writes = append(writes, replaceFile(d.home.file(name), d.roleFiles[name]))
		}
	}
	present, _ := fs.Glob(os.DirFS(string(d.home)), roleFilePrefix+"*"+roleFileSuffix) // the pattern is well formed
	for _, name := range present {
		if d.roleFiles[name] == nil {
			removals = append(removals, replaceFile(d.home.file(name), nil))
		}
	}
	return writes, removals
}
