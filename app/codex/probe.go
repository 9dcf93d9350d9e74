package codex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/codex/tomledit"

	"opencodex/internal/console"
)

// runTimeout leaves room for a virus scanner to read a new Codex first.
const runTimeout = 30 * time.Second

// scratchConfig keeps Codex away from the network and the keyring.
const scratchConfig = `check_for_update_on_startup = false
cli_auth_credentials_store = "file"
analytics.enabled = false
`

// Probe is what an installed Codex says of itself.
type Probe struct {
	// Version is the bare number, such as 0.177.4.
	Version string
	// Models is the catalog that it was built with.
	Models []byte
	// ListsModels is set if it gives parents the list_agent_models tool.
	ListsModels bool
}

// Probe asks Codex about itself, in a scratch home and without the network.
func (i Install) Probe(ctx context.Context) (Probe, error) {
	scratch, err := newScratch(nil)
	if err != nil {
		return Probe{}, err
	}
	defer scratch.remove()
	var answers [3][]byte
	for n, args := range [][]string{{"--version"}, {"debug", "models", "--bundled"}, {"features", "list"}} {
		stdout, stderr, err := i.run(ctx, scratch, args...)
		if err != nil {
			return Probe{}, i.failure(args, stderr, err)
		}
		answers[n] = stdout
	}
	version := strings.Fields(string(answers[0]))
	if len(version) == 0 || !jsontext.Value(answers[1]).IsValid() {
		return Probe{}, fmt.Errorf("%s does not answer as Codex does; set codexPath to the real one", i.Path)
	}
	probe := Probe{Version: version[len(version)-1], Models: answers[1]}
	for line := range strings.Lines(string(answers[2])) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "model_catalog_lookup" {
			probe.ListsModels = fields[len(fields)-1] == "true"
		}
	}
	return probe, nil
}

// RejectedError is Codex's refusal of a catalog.
type RejectedError struct {
	// Reason is in Codex's words.
	Reason string
}

func (e *RejectedError) Error() string { return "Codex rejects the model catalog: " + e.Reason }

// CheckCatalog has Codex load a catalog, in a scratch home and without the
// network. A refusal is a *RejectedError; other errors say nothing of the catalog.
func (i Install) CheckCatalog(ctx context.Context, document []byte) error {
	scratch, err := newScratch(append([]byte{}, document...))
	if err != nil {
		return err
	}
	defer scratch.remove()
	args := []string{"debug", "models"}
	_, stderr, err := i.run(ctx, scratch, args...)
	if err == nil {
		return nil
	}
	if reason := complaint(stderr); strings.Contains(reason, catalogName) {
		return &RejectedError{Reason: strings.ReplaceAll(reason, scratch.CatalogPath(), catalogName)}
	}
	return i.failure(args, stderr, err)
}

// newScratch makes a home with no login, and with the catalog unless that is nil.
func newScratch(catalog []byte) (Home, error) {
	dir, err := os.MkdirTemp("", "ocx-codex-")
	if err != nil {
		return "", fmt.Errorf("cannot make a scratch home for Codex: %w", err)
	}
	scratch := Home(dir)
	config := scratchConfig
	if catalog != nil {
		config += fmt.Sprintf("%s = %s\n", keyCatalog, tomledit.String(scratch.CatalogPath()))
		err = os.WriteFile(scratch.CatalogPath(), catalog, 0o600)
	}
	if err = errors.Join(err, os.WriteFile(scratch.ConfigPath(), []byte(config), 0o600)); err != nil {
		scratch.remove()
		return "", fmt.Errorf("cannot make a scratch home for Codex: %w", err)
	}
	return scratch, nil
}

func (h Home) remove() { _ = os.RemoveAll(string(h)) } // the system clears its temporary files too

// run runs Codex on a home, away from any project's settings and any key in the environment.
func (i Install) run(ctx context.Context, h Home, args ...string) (stdout, stderr []byte, err error) {
	if i.Path == "" {
		return nil, nil, ErrNotFound
	}
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, i.binary(), args...) //nolint:gosec // the user's own Codex
	cmd.Dir = string(h)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "CODEX_") || strings.HasPrefix(variable, "OPENAI_")
	})
	cmd.Env = append(cmd.Env, "CODEX_HOME="+string(h), "RUST_BACKTRACE=0", "RUST_LIB_BACKTRACE=0")
	// A launcher that we cannot see through usually has its node beside it.
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(i.Path)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	var out, errs bytes.Buffer
	cmd.Stdout = &out
	cmd.Stderr = &errs
	cmd.WaitDelay = time.Second
	console.Hide(cmd)
	err = cmd.Run()
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return out.Bytes(), errs.Bytes(), err
}

func (i Install) failure(args []string, stderr []byte, err error) error {
	if reason := complaint(stderr); reason != "" {
		err = fmt.Errorf("%w: %s", err, reason)
	}
	return fmt.Errorf("`%s %s` failed (%w); update or reinstall Codex", i.Path, strings.Join(args, " "), err)
}

// complaint returns Codex's error on one short line, without its warnings.
func complaint(stderr []byte) string {
	var words []string
	for line := range strings.Lines(string(stderr)) {
		if !strings.HasPrefix(line, "WARNING:") {
			words = append(words, strings.Fields(strings.TrimPrefix(line, "Error:"))...)
		}
	}
	return fmt.Sprintf("%.600s", strings.Join(words, " "))
}
