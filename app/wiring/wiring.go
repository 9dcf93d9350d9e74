// Package wiring is what the service knows of the user's Codex, and when Codex may
// be pointed at us and back. The package codex does the editing.
package wiring

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/internal/home"
)

// ErrRival reports that Codex is wired to a service of another state directory.
var ErrRival = errors.New("another opencodex has Codex wired")

// Files returns the names of what this package keeps in the state directory.
func Files() []string { return []string{probeFile, accountFile, standInFile, workerFile} }

// Leaving is what becomes of Codex's wiring when no service is behind it.
type Leaving int

// The ways to leave.
const (
	// Hold keeps a routed default model from OpenAI. It follows an end that nobody asked for.
	Hold Leaving = iota
	// Restore gives Codex back as it was.
	Restore
	// HandOver leaves the wiring to the service that comes next.
	HandOver
)

// Leave settles Codex's wiring, unless a running service other than the one at ownURL has it.
func Leave(codexHome codex.Home, ownURL string, how Leaving) (changed bool, err error) {
	settings, _ := codexHome.Read() // the edit reports what matters to it
	switch {
	case how == HandOver, settings.Predecessor != 0, Rival(settings, ownURL) != nil:
		return false, nil
	case how == Hold:
		return codexHome.Hold()
	}
	return codexHome.Restore()
}

// AfterFailure returns how to leave when the service of dir has died or cannot start.
func AfterFailure(dir home.Dir) Leaving {
	if settings, err := config.Load(dir.Config()); err == nil && !settings.Integrations.Codex {
		return Restore
	}
	return Hold
}

// Rival returns an ErrRival if another service has Codex wired and still answers. That
// keeps two of them from undoing each other's wiring for ever.
func Rival(settings codex.Settings, ownURL string) error {
	wired, err := url.Parse(settings.BaseURL)
	if err != nil || !settings.Wired || settings.Predecessor != 0 || wired.Hostname() != "127.0.0.1" {
		return nil // what is no URL is no rival
	}
	if own, err := url.Parse(ownURL); err == nil && own.Host == wired.Host {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+wired.Host+"/healthz", nil)
	if err != nil {
		return nil // likewise
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil // it is gone
	}
	defer resp.Body.Close()
	var health api.Health
	if json.UnmarshalRead(http.MaxBytesReader(nil, resp.Body, 4096), &health) == nil && health.Service == "opencodex" {
		return fmt.Errorf("%w (pid %d, at %s); stop that one, or give this one a CODEX_HOME of its own", ErrRival, health.PID, wired.Host)
	}
	return nil
}
