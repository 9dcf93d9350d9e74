package cli

import (
	"cmp"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxKeyBytes = 16 << 10

// askKey reads a key without echo, or from standard input if that is no terminal.
// With no answer it offers the variable, if that is set.
func (p *program) askKey(name, variable string) (string, error) {
	inShell := strings.TrimSpace(os.Getenv(variable))
	fd := int(p.stdin.Fd())
	if !term.IsTerminal(fd) {
		piped, err := io.ReadAll(transform.NewReader(io.LimitReader(p.stdin, maxKeyBytes), unicode.BOMOverride(transform.Nop)))
		if key := strings.TrimSpace(string(piped)); key != "" || inShell == "" {
			return key, err
		}
		return "${" + variable + "}", nil
	}
	if inShell == "" {
		p.notef("API key for %s: ", name)
	} else {
		p.notef("API key for %s (Enter stores the one in $%s): ", name, variable)
	}
	defer restoreOnInterrupt(fd)()
	typed, err := term.ReadPassword(fd)
	p.notef("\n")
	return cmp.Or(strings.TrimSpace(string(typed)), inShell), err
}

// restoreOnInterrupt keeps Ctrl-C from leaving the terminal without its echo.
func restoreOnInterrupt(fd int) (stop func()) {
	const exitInterrupted = 130
	before, err := term.GetState(fd)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		if _, interrupted := <-interrupts; interrupted && err == nil {
			_ = term.Restore(fd, before) // the program ends either way
			os.Exit(exitInterrupted)
		}
	}()
	return func() {
		signal.Stop(interrupts)
		close(interrupts)
	}
}
