package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// Version is a release of Codex that `make test` installs under .tools.
type Version string

// The releases that the tests run against.
const (
	Current Version = "0.177.4"
	Older   Version = "0.146.0"
)

// path gives the native program, which spares each run the start of npm's Node launcher.
func (v Version) path(t testing.TB) string {
	t.Helper()
	packages := filepath.Join(Root(), ".tools", "codex-"+string(v), "node_modules", "@openai")
	found, _ := filepath.Glob(filepath.Join(packages, "codex-*", "vendor", "*", "bin", program("codex")))
	if len(found) == 0 {
		t.Fatalf("Codex %s is not installed in .tools: run make test", v)
	}
	return found[0]
}

func program(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// Root is the top folder of the project.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "FyneApp.toml")); err == nil {
			break
		}
	}
	return dir
}

func buildDir() string { return filepath.Join(os.TempDir(), fmt.Sprintf("ocx-e2e-%d", os.Getpid())) }

// Main runs a package's tests and then removes the ocx that they built.
func Main(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(buildDir())
}

// MainInNamespace is Main for tests that mount things. They run as the root of a user and
// a mount namespace of their own, so that nobody else sees the mounts.
func MainInNamespace(m *testing.M) {
	const inside = "OCX_E2E_IN_NAMESPACE"
	if os.Getenv(inside) != "" {
		Main(m)
		return
	}
	flags := []string{"--mount", "--map-root-user"}
	if os.Getuid() == 0 {
		flags = flags[:1]
	}
	cmd := exec.Command("unshare", append(flags, os.Args...)...)
	cmd.Env = append(os.Environ(), inside+"=1")
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "in a mount namespace:", err)
		os.Exit(1)
	}
}

var build = sync.OnceValues(func() (string, error) {
	// Listing the sources tells go test's cache that the results depend on them.
	for _, dir := range []string{"cmd", "app", "internal", "proxy", "installer", "assets"} {
		_ = filepath.WalkDir(filepath.Join(Root(), dir), func(string, fs.DirEntry, error) error { return nil })
	}
	if err := os.Mkdir(buildDir(), 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(buildDir(), program("ocx"))
	cmd := exec.Command("go", "build", "-o", path, "./cmd/ocx")
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building ocx: %w\n%s", err, output)
	}
	return path, nil
})

// Binary is the path of ocx: $OCX_BIN, or else a build made once per test binary.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("OCX_BIN"); path != "" {
		return path
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
