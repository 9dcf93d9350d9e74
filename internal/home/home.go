// Package home is opencodex's state directory: its paths, its locks, its token,
// and how a client finds the running service.
package home

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"opencodex/internal/atomicfile"
)

// Dir is the absolute path of a state directory, which need not exist yet.
type Dir string

// Default returns $OPENCODEX_HOME, or ~/.opencodex.
func Default() (Dir, error) {
	path, err := FromEnvironment("OPENCODEX_HOME", ".opencodex")
	return Dir(path), err
}

// FromEnvironment returns the directory that variable names, where a leading ~
// is the user's home, or else the one called name in that home.
func FromEnvironment(variable, name string) (string, error) {
	path := os.Getenv(variable)
	if path == "" {
		path = "~/" + name
	}
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		userHome, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set %s to a directory", err, variable)
		}
		path = userHome + rest
	}
	return filepath.Abs(path)
}

// Create makes the directory, private to its user, if it is missing.
func (d Dir) Create() error { return os.MkdirAll(string(d), 0o700) }

// File returns the path of a file in the directory.
func (d Dir) File(name string) string { return filepath.Join(string(d), name) }

// Config returns the path of the settings.
func (d Dir) Config() string { return d.File("config.json") }

// Log returns the path that a service in the background writes its messages to.
func (d Dir) Log() string { return d.File("service.log") }

// RuntimeFile returns the path of the file that holds the Runtime.
func (d Dir) RuntimeFile() string { return d.File("runtime-port.json") }

// Runtime says where the service listens.
type Runtime struct {
	PID  int `json:"pid"`
	Port int `json:"port"`
	// CodexHome is the Codex that the service wires.
	CodexHome string `json:"codexHome"`
}

// URL returns the service's address.
func (r Runtime) URL() string { return "http://" + net.JoinHostPort("127.0.0.1", strconv.Itoa(r.Port)) }

// Announce records the service's address. The caller holds the service lock.
func (d Dir) Announce(r Runtime) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(d.RuntimeFile(), data)
}

// Running returns the address of the service. It trusts the recorded one only
// while the service holds its lock: after a crash, anyone may have the port.
func (d Dir) Running() (Runtime, bool) {
	var r Runtime
	data, err := os.ReadFile(d.RuntimeFile())
	if err != nil || json.Unmarshal(data, &r) != nil {
		return r, false
	}
	return r, Locked(d.File("service.lock"))
}

// The locks of those who start the service.
const (
	// LaunchLock is held by a command that starts, restarts or removes it.
	LaunchLock = "launch.lock"
	// SupervisorLock is held by the process that starts it again when it ends.
	SupervisorLock = "supervisor.lock"
)

// Attended reports whether somebody is about to start the service, if it is not running.
// Codex's wiring is then theirs to settle. To rely on a no, hold the state lock.
func (d Dir) Attended() bool {
	// In this order, because a supervisor that is replaced leaves only once the launch lock is taken.
	return Locked(d.File(SupervisorLock)) || Locked(d.File(LaunchLock))
}

// Locked reports whether a process holds the lock at path.
func Locked(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Close() // nothing was written
	return err == nil && !free
}

// CheckWritable reports why a service could not keep its files in the directory.
func (d Dir) CheckWritable() error {
	err := d.Create()
	if err == nil {
		path := d.File(".write-test")
		err = os.WriteFile(path, []byte("opencodex\n"), 0o600)
		_ = os.Remove(path) // it may not have been made
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s cannot be written to (%w); make it writable, free some space, or set OPENCODEX_HOME", d, failure.Err)
	}
	return err
}

// ErrRunning reports that a service already runs on the directory.
var ErrRunning = errors.New("opencodex is already running")

// LockService makes the caller the one service of the directory until it calls
// the returned function. The caller holds the state lock.
func (d Dir) LockService() (unlock func(), err error) {
	if _, running := d.Running(); running {
		return nil, ErrRunning
	}
	if err := os.Remove(d.RuntimeFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// Running holds the lock for an instant, so it is worth waiting for.
	release, err := d.lock(context.Background(), "service.lock", 2*time.Second)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrRunning
	} else if err != nil {
		return nil, err
	}
	return func() {
		_ = os.Remove(d.RuntimeFile()) // a stale one is never trusted
		release()
	}, nil
}

// LockState waits until nobody else is changing settings offline, or starting
// or stopping the service.
func (d Dir) LockState(ctx context.Context) (unlock func(), err error) {
	unlock, err = d.lock(ctx, "state.lock", 2*time.Minute)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("another ocx command has held %s for too long; end it and try again", d.File("state.lock"))
	}
	return unlock, err
}

func (d Dir) lock(ctx context.Context, name string, patience time.Duration) (func(), error) {
	if err := d.Create(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(d.File(name))
	if _, err := lock.TryLockContext(ctx, 3*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // nothing was written
}

// Token returns the admin token: $OPENCODEX_ADMIN_AUTH_TOKEN, or else the one
// in the directory, which is made on first use.
func (d Dir) Token() (string, error) {
	if token := strings.TrimSpace(os.Getenv("OPENCODEX_ADMIN_AUTH_TOKEN")); token != "" {
		return token, nil
	}
	return d.Secret("admin-api-token", "ocx_admin_")
}

// Secret returns the random text in the named file, making it on first use.
func (d Dir) Secret(name, prefix string) (string, error) {
	data, err := os.ReadFile(d.File(name))
	if secret := strings.TrimSpace(string(data)); secret != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	var random [32]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	secret := prefix + base64.RawURLEncoding.EncodeToString(random[:])
	return secret, atomicfile.WritePrivate(d.File(name), []byte(secret+"\n"))
}
