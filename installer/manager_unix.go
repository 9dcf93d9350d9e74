//go:build unix

package installer

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/kardianos/service"
)

// manager is one job of systemd's or launchd's.
type manager struct{ system, name string }

// open hands the text over as data, because as a template its paths would be read for braces.
func (m manager) open(text string) (service.Service, error) {
	systems := service.AvailableSystems()
	i := slices.IndexFunc(systems, func(s service.System) bool { return s.String() == m.system })
	if i < 0 {
		return nil, fmt.Errorf("this build does not support %s", m.system)
	}
	const template = "{{range Arguments}}{{.}}{{end}}"
	return systems[i].New(nil, &service.Config{
		Name: m.name, Arguments: []string{text},
		Option: service.KeyValue{"UserService": true, "SystemdScript": template, "LaunchdConfig": template},
	})
}

// install replaces the job's file, which the library will not do.
func (m manager) install(path file, text string) error {
	job, err := m.open(text)
	if err != nil {
		return err
	}
	if err := path.remove(); err != nil {
		return err
	}
	return job.Install()
}

// start stops the job first, because the manager may not have seen its last supervisor exit yet.
func (m manager) start() error {
	job, err := m.open("")
	if err != nil {
		return err
	}
	_ = job.Stop() // launchd complains of a job that is not loaded
	if err := job.Start(); err != nil {
		return fmt.Errorf("%s could not start %s: %w", m.system, m.name, err)
	}
	return nil
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Become gives this process's place to the program.
func Become(program string, args ...string) error {
	return syscall.Exec(program, append([]string{program}, args...), os.Environ())
}
