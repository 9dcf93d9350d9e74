// Package diagnose turns the state into findings with remedies: the problems
// that status shows, and the delegation check.
package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/app/state"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
)

// smallWindow is about what Codex's own prompt and tools take.
const smallWindow = 16_000

type findings []api.Problem

func (f *findings) add(severity api.Severity, code api.Code, subject string, fix *api.Fix, format string, args ...any) {
	*f = append(*f, api.Problem{Code: code, Severity: severity, Subject: subject, Message: fmt.Sprintf(format, args...), Fix: fix})
}

func command(label, line string) *api.Fix { return &api.Fix{Label: label, Command: line} }

func putFix(label, line, path, body string) *api.Fix {
	return &api.Fix{Label: label, Command: line, Method: http.MethodPut, Path: path, Body: []byte(body)}
}

// Sorted orders problems with the worst first.
func Sorted(problems []api.Problem) []api.Problem {
	order := []api.Severity{api.Failure, api.Warning, api.Notice}
	slices.SortStableFunc(problems, func(a, b api.Problem) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return problems
}

// All returns every problem of the state.
func All(v *state.View) []api.Problem {
	problems := slices.Concat(Settings(v), Install(v), Catalog(v), Wiring(v), Delegation(v))
	for _, p := range v.Snapshot.Providers {
		problems = append(problems, Provider(v, p)...)
	}
	return Sorted(problems)
}

// Settings returns the problems of our own settings.
func Settings(v *state.View) []api.Problem {
	var f findings
	for _, err := range []error{v.ConfigErr, v.NetworkErr} {
		if err != nil {
			f.add(api.Failure, api.ConfigBroken, "config.json", nil, "%v", err)
		}
	}
	if !slices.Contains([]string{"", "localhost", "127.0.0.1", "::1"}, v.Config.Hostname) {
		f.add(api.Notice, api.ConfigBroken, "config.json", nil, "hostname is %q, but opencodex listens only on loopback. Remove the setting.", v.Config.Hostname)
	}
	var names, reasons []string
	for _, p := range v.Snapshot.Providers {
		if p.Unsupported != "" && !p.Config.Disabled {
			names, reasons = append(names, p.Name), append(reasons, p.Name+" ("+p.Unsupported+")")
		}
	}
	if names != nil {
		f.add(api.Warning, api.ProviderUnsupported, strings.Join(names, ", "), nil,
			"These providers are kept but cannot be used: %s. Edit, disable or remove them.", strings.Join(reasons, "; "))
	}
	for _, id := range slices.Sorted(maps.Keys(v.OmittedCombos)) {
		f.add(api.Warning, api.ComboOmitted, id, nil, "The combo %q is left out of the catalog: %v.", id, v.OmittedCombos[id])
	}
	return f
}

// Install returns the problems of the Codex program.
func Install(v *state.View) []api.Problem {
	var f findings
	if err := v.Codex.InstallErr; errors.Is(err, codex.ErrNotFound) {
		f.add(api.Failure, api.CodexNotFound, "", command("Install Codex", "npm install -g @openai/codex"),
			"%v. Until then no catalog is written, and the mode has no effect.", err)
	} else if err != nil && !errors.Is(err, state.ErrNotAsked) {
		f.add(api.Failure, api.WiringFailed, "", nil, "%v.", err)
	}
	return f
}

// Catalog returns Codex's objection to our catalog, if it has one.
func Catalog(v *state.View) []api.Problem {
	var f findings
	if v.Codex.Rejection != "" {
		f.add(api.Failure, api.CatalogRejected, v.Codex.Version, nil,
			"Codex %s refuses our model catalog (%s), so it has been left unwired. Update opencodex.", v.Codex.Version, v.Codex.Rejection)
	}
	return f
}

// Wiring returns why Codex does not go through us.
func Wiring(v *state.View) []api.Problem {
	var f findings
	switch c := &v.Codex; {
	case c.SettingsErr != nil:
		f.add(api.Failure, api.CodexConfigBroken, c.Home.ConfigPath(), nil, "%v", c.SettingsErr)
	case c.Settings.Predecessor != 0:
		f.add(api.Failure, api.PredecessorRunning, "", nil, "The TypeScript opencodex is still running (pid %d) and has Codex wired. "+
			"Stop it with its own `ocx service uninstall` and `ocx stop`; this one then takes over.", c.Settings.Predecessor)
	case !v.Routing():
		f.add(api.Warning, api.RoutingOff, "", putFix("Route Codex through opencodex", "ocx restore back", "/api/codex", `{"routing":true}`),
			"Codex is not routed through opencodex, so these settings have no effect.")
	case c.Settings.ForeignRouting != "":
		f.add(api.Failure, api.ForeignRouting, c.Home.ConfigPath(), nil, "%s", c.Settings.ForeignRouting)
	case c.WireErr != nil:
		f.add(api.Failure, api.WiringFailed, "", command("Try again", "ocx sync"), "%v", c.WireErr)
	}
	return f
}

// Provider returns the problems of one provider. It does not ask the keychain.
func Provider(v *state.View, p *provider.Provider) []api.Problem {
	var f findings
	if !p.Usable() {
		return nil
	}
	if f.missingKey(api.Warning, p) {
		return f
	}
	if err := v.Lists[p.Name].Err; err != nil {
		// Many services have no list, and work well with the models that the user named.
		if fault, ok := errors.AsType[*llm.Error](err); len(p.Offered()) == 0 || ok && fault.Fault != llm.NotFound {
			f.add(api.Warning, api.ProviderFailed, p.Name, command("Test it", "ocx provider test "+p.Name),
				"The models of %q cannot be read: %v. Check its URL and key, or name its models with `ocx models add`.", p.Name, strings.TrimRight(err.Error(), ". "))
		}
	}
	if p.Preset().LoadedPath != "" {
		for _, m := range v.Lists[p.Name].Models {
			if m.ContextWindow > 0 && m.ContextWindow < smallWindow {
				f.add(api.Warning, api.WindowTooSmall, p.Name+"/"+m.ID, nil, "%s/%s is loaded with a context of %d tokens, which Codex's prompt does not fit in. "+
					"Start the server with OLLAMA_CONTEXT_LENGTH=32768 or more.", p.Name, m.ID, m.ContextWindow)
			}
		}
	}
	return f
}

func (f *findings) missingKey(severity api.Severity, p *provider.Provider) bool {
	if config.KeySource(p.Config.APIKey) == "keychain" {
		return false
	}
	_, err := p.Key()
	if err != nil {
		f.add(severity, api.MissingKey, p.Name, command("Set its key", "ocx provider key "+p.Name), "The provider %q cannot be used: %v.", p.Name, err)
	}
	return err != nil
}
