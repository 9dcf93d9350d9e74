// Package diagnose turns the state into problems with remedies: those that status
// shows (status.go, delegation.go), and the delegation check (check.go).
package diagnose

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/app/messages"
	"opencodex/app/state"
	"opencodex/app/wiring"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
)

type findings []api.Problem

func (f *findings) add(severity api.Severity, id messages.ID, fix *api.Fix, subject string, args ...string) {
	*f = append(*f, messages.New(severity, id, fix, subject, args...))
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
	problems := slices.Concat(Settings(v), Install(v), Catalog(v), Wiring(v), DefaultModel(v), Delegation(v), Keychain(v), Native(v))
	for _, p := range v.Snapshot.Providers {
		problems = append(problems, Provider(v, p)...)
	}
	return Sorted(problems)
}

// Settings returns the problems of our own settings.
func Settings(v *state.View) []api.Problem {
	var f findings
	var restore *api.Fix
	if v.Restorable {
		restore = messages.WithCall(messages.NewFix(messages.RestoreSettings, "ocx config restore"), api.RestoreSettings())
	}
	if v.ConfigErr != nil {
		f.add(api.Failure, messages.ConfigBroken, restore, "config.json", v.ConfigErr.Error())
	}
	if v.NetworkErr != nil {
		f.add(api.Failure, messages.ConfigBroken, nil, "config.json", v.NetworkErr.Error())
	}
	if !slices.Contains([]string{"", "localhost", "127.0.0.1", "::1"}, v.Config.Hostname) {
		f.add(api.Notice, messages.HostnameIgnored, nil, "config.json", v.Config.Hostname)
	}
	f = append(f, Typos(v)...)
	if v.StaleKeys > 0 {
		f.add(api.Warning, messages.KeysLeft, messages.NewFix(messages.TryAgain, "ocx sync"), "")
	}
	var names, reasons []string
	for _, p := range v.Snapshot.Providers {
		if p.Unsupported != "" && !p.Config.Disabled {
			names = append(names, p.Name)
			reasons = append(reasons, p.Name+" ("+p.Unsupported+")")
		}
	}
	if names != nil {
		f.add(api.Warning, messages.ProviderUnsupported, nil, strings.Join(names, ", "), strings.Join(reasons, "; "))
	}
	for _, id := range slices.Sorted(maps.Keys(v.OmittedCombos)) {
		f.add(api.Warning, messages.ComboOmitted, nil, id, v.OmittedCombos[id].Error())
	}
	if helper := v.Config.HelperModel; helper != "" && v.Catalog().Find(helper) == nil {
		f.unknownModel(api.Warning, v, helper)
	}
	f.checkLenders(v)
	return f
}

// Install returns the problems of the Codex program.
func Install(v *state.View) []api.Problem {
	var f findings
	switch err := v.Codex.InstallErr; {
	case errors.Is(err, codex.ErrNotFound):
		f.add(api.Failure, messages.CodexNotFound, messages.NewFix(messages.InstallCodex, installCodex), "", err.Error())
	case err != nil && !errors.Is(err, wiring.ErrNotAsked):
		f.add(api.Failure, messages.WiringFailed, nil, "", err.Error())
	}
	return f
}

const installCodex = "npm install -g @openai/codex"

// Catalog returns Codex's objection to our catalog, if it has one.
func Catalog(v *state.View) []api.Problem {
	var f findings
	if v.Codex.Rejection != "" {
		f.add(api.Failure, messages.CatalogRejected, nil, v.Codex.Version, v.Codex.Rejection)
	}
	return f
}

// Wiring returns why Codex does not go through us.
func Wiring(v *state.View) []api.Problem {
	var f findings
	switch c := &v.Codex; {
	case c.SettingsErr != nil:
		f.add(api.Failure, messages.CodexConfigBroken, nil, c.Home.ConfigPath(), c.SettingsErr.Error())
	case c.Settings.Predecessor != 0:
		f.add(api.Failure, messages.PredecessorRunning, nil, "", strconv.Itoa(c.Settings.Predecessor))
	case !v.Routing():
		fix := messages.NewFix(messages.TurnRoutingOn, "ocx restore back")
		f.add(api.Warning, messages.RoutingOff, messages.WithCall(fix, api.UpdateCodex(api.CodexUpdate{Routing: api.Set(true)})), "")
	case c.Settings.ForeignRouting != "":
		f.add(api.Failure, messages.ForeignRouting, nil, c.Home.ConfigPath(), c.Settings.ForeignRouting)
	case c.WireErr != nil:
		f.add(api.Failure, messages.WiringFailed, messages.NewFix(messages.TryAgain, "ocx sync"), "", c.WireErr.Error())
	}
	return f
}

// DefaultModel reports a default model whose threads would be refused.
func DefaultModel(v *state.View) []api.Problem {
	var f findings
	model := v.Codex.DefaultModel
	if _, err := v.Snapshot.Resolve(model); err != nil && v.Routed(model) && v.Codex.Settings.ForeignRouting == "" {
		f.add(api.Failure, messages.DefaultModelGone, listModels(), model, err.Error())
	}
	return f
}

// Provider returns the problems of one provider. It does not ask the keychain.
func Provider(v *state.View, p *provider.Provider) []api.Problem {
	var f findings
	if !p.Usable() {
		return nil
	}
	if err := keyFailure(p); err != nil {
		f.missingKey(api.Warning, p, err)
		return f
	}
	f = Traffic(v, p.Name)
	if v.Health.Shared(p.Name).State == api.Failing {
		return f // which is why its list fails too
	}
	// Many services have no list, and work well with the models that the user named.
	if err := v.Lists[p.Name].Err; err != nil && (len(p.Offered()) == 0 || !isMissingList(err)) {
		fix := messages.NewFix(messages.TestProvider, "ocx provider test "+p.Name)
		f.add(api.Warning, messages.ProviderFailed, fix, p.Name, err.Error())
	}
	for _, m := range v.Lists[p.Name].Models {
		if p.LoadedPath() != "" && m.ContextWindow > 0 && m.ContextWindow < provider.SmallestWindow {
			f.add(api.Warning, messages.WindowTooSmall, nil, p.Name+"/"+m.ID, strconv.Itoa(m.ContextWindow))
		}
	}
	return f
}

func isMissingList(err error) bool {
	fault, classified := errors.AsType[*llm.Error](err)
	return !classified || fault.Fault == llm.NotFound
}

// keyFailure says why a provider has no key, as far as that can be told without the keychain.
func keyFailure(p *provider.Provider) error {
	if config.KeySource(p.Config.APIKey) == "keychain" {
		return nil
	}
	_, err := p.Key()
	return err
}

func (f *findings) missingKey(severity api.Severity, p *provider.Provider, cause error) {
	f.add(severity, messages.MissingKey, messages.NewFix(messages.SetKey, "ocx provider key "+p.Name), p.Name, cause.Error())
}
