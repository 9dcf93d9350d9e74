package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"opencodex/installer"
)

// openWindow stays a moment, to pass on the words of an app that cannot start.
func (p *program) openWindow(context.Context, []string) error {
	login, err := installer.New(p.dir)
	if err != nil {
		return err
	}
	desktop, err := login.Desktop()
	if err != nil {
		return err
	}
	if err := p.dir.Create(); err != nil {
		return err
	}
	// A pipe would break, and end the app, when this command exits.
	log, err := os.Create(p.dir.File("desktop.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(desktop, "--window")
	cmd.Env = append(os.Environ(), "OPENCODEX_HOME="+string(p.dir), "CODEX_HOME="+string(p.codex))
	cmd.Stderr = log
	if err := installer.Detach(cmd); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err = <-exited:
	case <-time.After(time.Second):
	}
	if err != nil {
		said, _ := os.ReadFile(log.Name()) // the exit code is left to tell
		return fmt.Errorf("the window did not open (%w): %.2000s", err, strings.TrimSpace(string(said)))
	}
	return nil
}
