package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"opencodex/app/api"
	"opencodex/app/config"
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

// sendKey makes a change that may store a key, and says what it waits for if that takes long.
func (p *program) sendKey(ctx context.Context, call api.Call, key string) (api.ProviderResult, error) {
	if config.KeySource(key) == "file" {
		notice := time.AfterFunc(2*time.Second, func() {
			p.notef("Waiting for the keychain or the provider. If the keychain asks, unlock it.\n")
		})
		defer notice.Stop()
	}
	return api.Send[api.ProviderResult](ctx, p.client, call)
}

// whereKeyIs completes a sentence about a key that was saved.
func (p *program) whereKeyIs(source string) string {
	switch source {
	case "keychain":
		return "in the keychain"
	case "environment":
		return "as the name of a variable"
	}
	return "in " + p.dir.Config() + ", which only you can read"
}

// agreeToDestroy asks on a terminal before keys are lost. A script is taken at its word.
func (p *program) agreeToDestroy(agreed bool, question string) error {
	if agreed || !term.IsTerminal(int(p.stdin.Fd())) {
		return nil
	}
	answer, err := p.ask(question + " [y/N]")
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return errors.New("nothing was changed")
	}
	return nil
}

// hasStoredKey reports whether removing a provider would lose a key.
func hasStoredKey(row api.Provider) bool { return row.HasAPIKey && row.KeyVariable == "" }
