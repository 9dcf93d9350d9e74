// Package installer makes the service and the tray start at login, for one user
// and with no administrator's rights.
//
// A login entry names only ocx and the state directory. The rest of what the
// service needs from the user's shell is in a private file there.
package installer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"opencodex/internal/home"
)

// role is what an entry starts. It is also the subcommand of `ocx service` that does so.
type role string

const (
	serviceRole role = "run"
	trayRole    role = "tray"
	reloadRole  role = "reload"
)

// entry is one thing that the system starts at login.
type entry interface {
	store
	// describe names its kind and its place.
	describe() string
	// render returns the text that runs the command.
	render(command []string) (string, error)
	// quote returns an argument as it stands in that text.
	quote(argument string) string
}

// managed is an entry that a login manager can also start now.
type managed interface {
	// reachable reports whether the manager answers this process.
	reachable(ctx context.Context) bool
	start() error
}

// Login is the login entries of one state directory. A user has one set of
// entries, so installing for one directory takes them from any other.
type Login struct {
	dir home.Dir
	// Program is the path of ocx.
	Program string
	// services are the ways to start the service here, the best first.
	services []entry
	tray     entry
}

// New returns the login entries that would run this program on the directory.
func New(dir home.Dir) (*Login, error) {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find the ocx program: %w", err)
	}
	l := &Login{dir: dir, Program: program}
	l.services, l.tray, err = systemEntries()
	return l, err
}

func (l *Login) command(r role) []string {
	return []string{l.Program, "service", string(r), "--home", string(l.dir)}
}

func (l *Login) owns(e entry) bool { return strings.Contains(e.read(), e.quote(string(l.dir))) }

func (l *Login) entries() []entry { return append(slices.Clone(l.services), l.tray) }

func (l *Login) installed() entry {
	if i := slices.IndexFunc(l.services, l.owns); i >= 0 {
		return l.services[i]
	}
	return nil
}

// Status says what starts at login.
type Status struct {
	Installed bool `json:"installed"`
	// Entry names the kind and the place of the service's entry.
	Entry string `json:"entry,omitzero"`
	Tray  bool   `json:"tray"`
}

// Status reads the entries. It runs no program.
func (l *Login) Status() Status {
	s := Status{Tray: l.owns(l.tray)}
	if e := l.installed(); e != nil {
		s.Installed = true
		s.Entry = e.describe()
	}
	return s
}

// Install records the environment and writes the entries, but starts nothing. It
// returns a function that puts back what was there, or nil if nothing changed.
// After an error all is as it was.
func (l *Login) Install(ctx context.Context, env Environment) (undo func() error, err error) {
	wanted, err := l.plan(ctx)
	if err != nil {
		return nil, err
	}
	var steps []func() error
	rollBack := func() (err error) {
		for _, step := range slices.Backward(steps) {
			err = errors.Join(err, step())
		}
		return err
	}
	change := func(s store, text string) error {
		before := s.read()
		if before == text {
			return nil
		}
		steps = append(steps, func() error { return put(s, before) })
		return put(s, text)
	}
	record, err := env.encode(l.dir)
	if err == nil {
		err = change(recordFile(l.dir), record)
	}
	for _, e := range l.entries() {
		if err == nil {
			err = change(e, wanted[e])
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the login service was not installed: %w", err), rollBack())
	} else if steps == nil {
		return nil, nil
	}
	return rollBack, nil
}

// plan returns the text of each entry that should exist.
func (l *Login) plan(ctx context.Context) (wanted map[entry]string, err error) {
	for _, path := range []string{l.Program, string(l.dir)} {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
			return nil, fmt.Errorf("a login entry cannot hold the path %q; use one with no control characters", path)
		}
	}
	best := l.services[len(l.services)-1]
	if m, ok := l.services[0].(managed); ok && m.reachable(ctx) {
		best = l.services[0]
	}
	wanted = map[entry]string{}
	if wanted[best], err = best.render(l.command(serviceRole)); err != nil {
		return nil, err
	}
	if _, missing := l.Desktop(); missing == nil {
		wanted[l.tray], err = l.tray.render(l.command(trayRole))
	}
	return wanted, err
}

// Uninstall removes the entries and the recorded environment. It stops nothing.
func (l *Login) Uninstall() (err error) {
	for _, e := range l.entries() {
		if l.owns(e) {
			err = errors.Join(err, e.remove())
		}
	}
	return errors.Join(err, recordFile(l.dir).remove())
}

// Start starts the supervisor, by the login manager if that can be reached and
// would run this very program. The caller has seen that no supervisor runs.
func (l *Login) Start(ctx context.Context, codexHome string) error {
	command := l.command(serviceRole)
	e := l.installed()
	if m, ok := e.(managed); ok && strings.Contains(e.read(), e.quote(l.Program)) && m.reachable(ctx) {
		return m.start()
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "CODEX_HOME="+codexHome)
	return Detach(cmd)
}

// Desktop returns the path of ocx-desktop: beside ocx, or else on PATH.
func (l *Login) Desktop() (string, error) {
	for _, name := range []string{filepath.Join(filepath.Dir(l.Program), "ocx-desktop"), "ocx-desktop"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("ocx-desktop is neither beside ocx nor on PATH; install a package of opencodex that has it, or run `make install`")
}

// Detach starts a program that outlives this one, its terminal and its directory.
func Detach(cmd *exec.Cmd) error {
	cmd.SysProcAttr = detached()
	cmd.Dir = filepath.VolumeName(cmd.Path) + string(filepath.Separator)
	return cmd.Start()
}
