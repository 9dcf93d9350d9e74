package codex

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// ErrNotFound matches the error of a Find that found no Codex.
var ErrNotFound = errors.New("cannot find Codex")

// Install is a Codex on this machine. The zero Install is none.
type Install struct {
	// Path is the program as the user would run it, which stays the same across updates.
	Path string
	// Identity changes when Codex is updated.
	Identity string
}

// Find returns the Codex that the codexPath setting names, or else the one on
// PATH or in a usual place. It only looks at files, and never runs one.
func Find(codexPath string) (Install, error) {
	if codexPath != "" {
		path, err := exec.LookPath(expandTilde(codexPath))
		if err != nil {
			return Install{}, fmt.Errorf("%w at the codexPath setting (%w); correct or remove the setting", ErrNotFound, err)
		}
		return installAt(path)
	}
	if path, err := exec.LookPath("codex"); err == nil {
		return installAt(path)
	}
	if path := firstProgram(usualPlaces()); path != "" {
		return installAt(path)
	}
	const remedy = "install it with `npm install -g @openai/codex`, or set codexPath"
	return Install{}, fmt.Errorf("%w on PATH or in its usual places; %s", ErrNotFound, remedy)
}

func installAt(path string) (Install, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Install{}, err
	}
	install := Install{Path: path}
	hash := sha256.New()
	for _, file := range install.files() {
		if info, err := os.Stat(file); err == nil {
			_, _ = fmt.Fprintln(hash, file, info.Size(), info.ModTime().UnixNano()) // a hash takes every write
		}
	}
	install.Identity = hex.EncodeToString(hash.Sum(nil)[:12])
	return install, nil
}

// WatchDirs returns the directories whose change may mean an update.
func (i Install) WatchDirs() []string {
	if i.Path == "" {
		return nil
	}
	var dirs []string
	for _, file := range i.files() {
		dirs = append(dirs, filepath.Dir(file))
	}
	if root := i.npmPackage(); root != "" {
		dirs = append(dirs, filepath.Dir(root)) // npm replaces the package's directory whole
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// files lists those of which an update changes at least one.
func (i Install) files() []string {
	files := []string{i.Path, realPath(i.Path), i.binary()}
	if root := i.npmPackage(); root != "" {
		files = append(files, filepath.Join(root, "package.json"))
	}
	if managed := behindShim(i.Path); managed != "" && managed != i.Path {
		files = append(files, Install{Path: managed}.files()...)
	}
	return files
}

// behindShim returns the newest Codex of the version manager that path is a shim
// of. The shim itself stays the same through an update.
func behindShim(path string) string {
	manager := filepath.Dir(filepath.Dir(path))
	if filepath.Base(filepath.Dir(path)) != "shims" && filepath.Base(manager) != ".volta" {
		return ""
	}
	return firstProgram(slices.DeleteFunc(usualPlaces(), func(p place) bool {
		return !strings.HasPrefix(filepath.Join(p.dir, p.pattern), manager+string(filepath.Separator))
	}))
}

// npmPackage returns the directory of @openai/codex, if Path is its launcher.
func (i Install) npmPackage() string {
	target := realPath(i.Path)
	if filepath.Base(target) == "codex.js" {
		return filepath.Dir(filepath.Dir(target))
	}
	if filepath.Ext(target) == ".cmd" { // on Windows the launcher is a script, not a link
		for _, modules := range []string{"node_modules", ".."} {
			root := filepath.Join(filepath.Dir(target), modules, "@openai", "codex")
			if _, err := os.Stat(filepath.Join(root, "package.json")); err == nil {
				return realPath(root)
			}
		}
	}
	return ""
}

// binary returns the program to run. npm's launcher needs node, which a login
// service may not have on its PATH; the native program that it wraps does not.
func (i Install) binary() string {
	root := i.npmPackage()
	if root == "" {
		return i.Path
	}
	system := map[string]string{"linux": "linux", "darwin": "darwin", "windows": "win32"}[runtime.GOOS]
	cpus := [][2]string{{"x64", "x86_64"}, {"arm64", "aarch64"}}
	if runtime.GOARCH == "arm64" {
		slices.Reverse(cpus) // node may be emulated, and then installs the other one
	}
	var places []place
	for _, cpu := range cpus {
		name := "codex-" + system + "-" + cpu[0]
		for _, dir := range []string{filepath.Join(root, "node_modules", "@openai", name), filepath.Join(root, "..", name), root} {
			places = append(places, place{dir, "vendor/" + cpu[1] + "-*" + runtime.GOOS + "*/*/codex" + executableSuffix})
		}
	}
	if path := firstProgram(places); path != "" {
		return path
	}
	return i.Path
}

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
