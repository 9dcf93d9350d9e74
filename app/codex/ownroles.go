package codex

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opencodex/app/codex/tomledit"
)

// maxRoleEntries bounds the walk of a directory of roles.
const maxRoleEntries = 2000

// OwnRole is a role that the user keeps in Codex's own files. We only read it.
type OwnRole struct {
	Role
	File string
	// Fault says why Codex cannot use it, if it cannot.
	Fault string
	// Linked means that File is a symbolic link.
	Linked bool
}

// OwnRoles returns the user's roles in Codex's home, by name.
func (h Home) OwnRoles() []OwnRole {
	config, _ := readTOML(h.ConfigPath()) // Read reports a broken one
	return rolesOfLayer(config, h.ConfigPath())
}

// readTOML returns an empty document beside any error.
func readTOML(path string) (*tomledit.Document, error) {
	empty, _ := tomledit.Parse(nil) // it cannot fail
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return empty, cmp.Or(err, fs.ErrInvalid) // reading a pipe would never end
	}
	text, _, err := readFile(path)
	if err != nil {
		return empty, err
	}
	doc, err := tomledit.Parse(text)
	return cmp.Or(doc, empty), err
}

// rolesOfLayer returns the roles that a file of settings declares, and those in agents/ beside it.
func rolesOfLayer(config *tomledit.Document, path string) []OwnRole {
	roles := declaredRoles(config, path)
	dir := filepath.Join(filepath.Dir(path), "agents")
	entries := 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error { // most people have none
		entries++
		if entries > maxRoleEntries {
			return fs.SkipAll
		}
		file := filepath.Join(dir, name)
		declared := slices.ContainsFunc(roles, func(r OwnRole) bool { return r.File == file })
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, roleFileSuffix) && !declared {
			roles = append(roles, standaloneRole(file))
		}
		return nil
	})
	// Of two with one name, Codex takes the first that it can use.
	slices.SortStableFunc(roles, func(a, b OwnRole) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Fault, b.Fault)) })
	return slices.CompactFunc(roles, func(a, b OwnRole) bool { return a.Name == b.Name })
}

func declaredRoles(config *tomledit.Document, path string) (roles []OwnRole) {
	for _, name := range config.Members(tableAgents) {
		if strings.HasPrefix(name, roleTablePrefix) || !config.IsTable(tomledit.Key{"agents", name}) {
			continue
		}
		member := func(key string) string { return config.Get(tomledit.Key{"agents", name, key}).Text() }
		role := OwnRole{File: path}
		if file := member(roleFileMember); file != "" {
			role = readRole(Home(filepath.Dir(path)).resolve(file))
		}
		role.Name = cmp.Or(role.Name, name)
		role.Description = cmp.Or(role.Description, member("description"))
		if role.Description == "" {
			role.Fault = cmp.Or(role.Fault, "it has no description")
		}
		roles = append(roles, role)
	}
	return roles
}

func standaloneRole(file string) OwnRole {
	role := readRole(file)
	if role.Name == "" || role.Description == "" || role.Instructions == "" {
		role.Fault = cmp.Or(role.Fault, "it needs name, description and developer_instructions")
	}
	role.Name = cmp.Or(role.Name, strings.TrimSuffix(filepath.Base(file), roleFileSuffix))
	return role
}

func readRole(file string) OwnRole {
	doc, err := readTOML(file)
	if err != nil {
		return OwnRole{File: file, Fault: err.Error()}
	}
	text := func(key string) string { return strings.TrimSpace(doc.Get(tomledit.Key{key}).Text()) }
	_, notLink := os.Readlink(file)
	return OwnRole{File: file, Linked: notLink == nil, Role: Role{
		Name: text("name"), Description: text("description"), Instructions: text("developer_instructions"),
		Model: text("model"), Effort: text("model_reasoning_effort"),
	}}
}
