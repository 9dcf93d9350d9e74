// Package system is what the desktop app asks of the machine and not of the
// service: running ocx, one instance of each process, help and notifications.
package system

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/internal/console"
	"opencodex/internal/home"
)

// Desktop is one user's desktop. It is safe for concurrent use.
type Desktop struct {
	state home.Dir
	// dir is ours alone, so that watching it does not wake us whenever the service writes.
	dir string
	// page returns a Markdown page of the documentation, or nil.
	page func(name string) []byte
}

// New returns the desktop of the user whose state directory is state.
func New(state home.Dir, page func(name string) []byte) (*Desktop, error) {
	d := &Desktop{state, state.File("desktop"), page}
	return d, os.MkdirAll(d.dir, 0o700)
}

func (d *Desktop) file(name string) string { return filepath.Join(d.dir, name) }

func findOcx() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), "ocx")); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath("ocx")
	if err != nil {
		return "", errors.New("the ocx program is neither beside ocx-desktop nor on PATH; install opencodex again")
	}
	return path, nil
}

// ocx runs ocx and returns what it printed. If it fails, the error is in its own words.
func ocx(ctx context.Context, args ...string) ([]byte, error) {
	path, err := findOcx()
	if err != nil {
		return nil, err
	}
	// Closing the app must not cut an installation short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...) //nolint:gosec // our own program
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	console.Hide(cmd)
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return stdout.Bytes(), errors.New(cmp.Or(strings.TrimSpace(stderr.String()), fmt.Sprintf("ocx %s: %v", strings.Join(args, " "), err)))
	}
	return stdout.Bytes(), nil
}

// StartService starts the service if it is not running, and waits for it.
func (d *Desktop) StartService(ctx context.Context) error {
	if _, running := d.state.Running(); running {
		return nil
	}
	_, err := ocx(ctx, "ensure")
	if _, running := d.state.Running(); running {
		return nil // any failure was about Codex, which the service's status tells better
	}
	return err
}

// Repair unwires Codex if the service has died and left it wired.
func (d *Desktop) Repair(ctx context.Context) error {
	_, err := ocx(ctx, "repair")
	return err
}

// StartsAtLogin reports whether the service and the tray start at login.
func (d *Desktop) StartsAtLogin(ctx context.Context) bool {
	var status struct {
		Installed bool `json:"installed"`
	}
	output, _ := ocx(ctx, "service", "status", "--json") // its exit code is about the service, which may be stopped
	return json.Unmarshal(output, &status) == nil && status.Installed
}

// SetStartAtLogin installs or removes both login items, and leaves the service running.
func (d *Desktop) SetStartAtLogin(ctx context.Context, on bool) error {
	args := []string{"service", "uninstall", "--keep-running"}
	if on {
		args = []string{"service", "install"}
	}
	_, err := ocx(ctx, args...)
	return errors.Join(err, d.signal(LoginChanged, ""))
}

// Introduce reports whether this is the first time that it is called for this user.
func (d *Desktop) Introduce() bool {
	return !d.Introduced() && os.WriteFile(d.file("introduced"), nil, 0o600) == nil
}

// Introduced reports whether the user has seen the window.
func (d *Desktop) Introduced() bool {
	_, err := os.Stat(d.file("introduced"))
	return err == nil
}
