package codex

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opencodex/app/codex/tomledit"
)

// Layer is a profile's or a project's settings, which Codex lays over config.toml.
// What it does not set is empty or nil.
type Layer struct {
	Path string
	// Fault says why Codex cannot read it, if it cannot.
	Fault                         string
	Model, Effort                 string
	WebSearch                     string
	V2Flag, AgentsEnabled         *bool
	SubagentModel, SubagentEffort string
	// ToolsInCode has every model that runs code call the v2 agent tools from there.
	ToolsInCode *bool
	// OwnRouting means that its threads do not come to us, or do not get our catalog.
	OwnRouting bool
	Roles      []OwnRole
}

// Layers returns those of a thread that is begun in a directory with a profile, the
// weakest first. Either may be "". A project that the user has not trusted has none.
func (h Home) Layers(profile, dir string) (layers []Layer, err error) {
	if profile != "" {
		path := h.file(profile + profileSuffix)
		if _, err := os.Stat(path); err != nil || filepath.Base(profile) != profile {
			return nil, fmt.Errorf("there is no profile %q: Codex would look for it in %s", profile, path)
		}
		doc, layer := readLayer(path)
		provider := doc.Get(keyProvider).Text()
		layer.OwnRouting = layer.OwnRouting || doc.Get(keyBaseURL) != "" || !slices.Contains([]string{"", "openai", providerID}, provider)
		layer.Roles = declaredRoles(doc, path)
		layers = append(layers, layer)
	}
	if dir == "" {
		return layers, nil
	}
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("project must be an absolute path, not %q", dir)
	}
	for _, folder := range h.trustedFolders(realPath(filepath.Clean(dir))) {
		path := filepath.Join(folder, "config.toml")
		doc, layer := readLayer(path)
		layer.Roles = rolesOfLayer(doc, path)
		layers = append(layers, layer)
	}
	return layers, nil
}

func readLayer(path string) (*tomledit.Document, Layer) {
	doc, err := readTOML(path)
	layer := Layer{
		Path:           path,
		Model:          doc.Get(keyModel).Text(),
		Effort:         doc.Get(keyEffort).Text(),
		WebSearch:      doc.Get(keyWebSearch).Text(),
		V2Flag:         optionalBool(doc.Get(flagKey(doc))),
		AgentsEnabled:  optionalBool(doc.Get(keyAgentsEnabled)),
		SubagentModel:  doc.Get(keySubagentModel).Text(),
		SubagentEffort: doc.Get(keySubagentEffort).Text(),
		OwnRouting:     doc.Get(keyCatalog) != "",
	}
	if direct := optionalBool(doc.Get(keyDirectToolsOnly)); direct != nil {
		layer.ToolsInCode = new(!*direct)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		layer.Fault = err.Error()
	}
	return doc, layer
}

func optionalBool(value tomledit.Value) *bool {
	if !value.IsBool() {
		return nil
	}
	return new(value == tomledit.True)
}

// trustedFolders returns the .codex folders that count in dir, from the project's root down.
func (h Home) trustedFolders(dir string) (folders []string) {
	config, _ := readTOML(h.ConfigPath()) // a broken one trusts nothing
	trust := map[string]string{}
	for _, path := range config.Members(tomledit.Key{"projects"}) {
		trust[realPath(path)] = config.Get(tomledit.Key{"projects", path, "trust_level"}).Text()
	}
	root := projectRoot(dir)
	for at := dir; ; at = filepath.Dir(at) {
		folder := filepath.Join(at, ".codex")
		info, err := os.Stat(folder)
		isLayer := err == nil && info.IsDir() && realPath(folder) != realPath(string(h))
		if isLayer && trustOf(trust, at, root, mainCheckout(root)) == "trusted" {
			folders = slices.Insert(folders, 0, folder)
		}
		if at == root {
			return folders
		}
	}
}

// trustOf returns the user's word on the first of the directories that they have judged.
func trustOf(trust map[string]string, dirs ...string) string {
	for _, dir := range dirs {
		if trust[dir] != "" {
			return trust[dir]
		}
	}
	return ""
}

// projectRoot returns the nearest directory that has a .git, or else dir itself.
func projectRoot(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

// mainCheckout returns the repository that root is a worktree of, which shares its trust, or else root.
func mainCheckout(root string) string {
	pointer, _, _ := readFile(filepath.Join(root, ".git")) // a directory, unless this is a worktree
	gitDir, isPointer := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
	worktrees := filepath.Dir(Home(root).resolve(gitDir))
	if !isPointer || filepath.Base(worktrees) != "worktrees" {
		return root
	}
	return realPath(filepath.Dir(filepath.Dir(worktrees)))
}
