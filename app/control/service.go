package control

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/state"
	"opencodex/proxy/provider"
)

func (a *API) status(r *http.Request) (api.Status, error) {
	v := a.Store.View()
	s := api.Status{
		Running: v.Live, Version: a.Version, Port: cmp.Or(a.Port, v.Config.ListenPort()), Home: string(a.Dir), DefaultProvider: v.Config.Default(),
		Mode: api.Mode(v.Config.CurrentMode()), Codex: codexStatus(v),
		Providers: len(slices.DeleteFunc(slices.Clone(v.Snapshot.Providers), func(p *provider.Provider) bool { return !p.Usable() })),
	}
	stale := staleServers(r, v)
	s.Codex.RestartNeeded, s.Problems = stale != nil, diagnose.Sorted(slices.Concat(diagnose.All(v), a.serviceProblems(v), stale))
	if v.Live {
		s.PID, s.RunningAgents = os.Getpid(), a.Activity.RunningAgents()
	}
	return s, nil
}

func codexStatus(v *state.View) api.CodexStatus {
	c := &v.Codex
	return api.CodexStatus{
		Path: c.Install.Path, Version: c.Version, Home: string(c.Home), Login: string(c.Login), Routing: v.Routing(), Wired: c.Wired, DefaultModel: c.DefaultModel,
	}
}

func (a *API) serviceProblems(v *state.View) []api.Problem {
	if !v.Live {
		return []api.Problem{{
			Code: api.ServiceDown, Severity: api.Warning, Message: "opencodex is not running, so Codex goes straight to OpenAI.",
			Fix: &api.Fix{Label: "Start it now and at every login", Command: "ocx service install"},
		}}
	}
	if err := a.Activity.Problem(); err != nil {
		return []api.Problem{{Code: api.ActivityUnavailable, Severity: api.Warning, Message: err.Error()}}
	}
	return nil
}

// staleServers reports a Codex that read its catalog before it changed. One that
// can list models to an agent reads it again for each thread, but not for its
// picker. An older one never does.
func staleServers(r *http.Request, v *state.View) []api.Problem {
	since, problem := v.PickerChanged, api.Problem{
		Code: api.RestartNeeded, Severity: api.Notice, Fix: &api.Fix{Label: "Restart Codex", Command: "codex app-server daemon restart"},
		Message: "A running Codex still shows its old list of models. New threads use the new settings; restart Codex to refresh its picker.",
	}
	if !v.Codex.ListsModels {
		since, problem.Severity, problem.Subject = v.CatalogChanged, api.Warning, v.Codex.Version
		problem.Message = "Codex " + v.Codex.Version + " reads its models only when it starts, so the one that is running has not seen the change. Restart it, or update Codex."
		problem.Fix.Command = "ocx sync --restart-codex"
	}
	if !v.Codex.Wired || v.Codex.Version == "" || len(v.Codex.Home.AppServers(r.Context(), since)) == 0 {
		return nil
	}
	return []api.Problem{problem}
}

func (a *API) sync(r *http.Request) (api.Synced, error) {
	v, changed := a.Store.Sync(r.Context())
	if err := cmp.Or(v.ConfigErr, v.Codex.SettingsErr); err != nil {
		return api.Synced{}, err
	}
	if err := wiringRefusal(v); err != nil {
		return api.Synced{}, err
	}
	result := api.Synced{Outcome: outcome(v, v, diagnose.All), Status: "applied", CatalogPath: v.Codex.Home.CatalogPath(), CatalogWritten: changed}
	_, err := os.Stat(result.CatalogPath)
	result.CatalogExists, result.CatalogRefresh.Changed = err == nil, changed
	for _, row := range v.Catalog().Rows {
		if !row.Native() && row.Visible {
			result.Added++
		}
	}
	result.Message = fmt.Sprintf("Codex goes through opencodex, with %d routed models.", result.Added)
	if !v.Codex.Wired {
		result.Status, result.Message = "skipped", fmt.Sprintf("%d routed models are known. Codex was not wired: %s.", result.Added, result.CatalogRefresh.Reason)
	}
	if i := slices.IndexFunc(result.Problems, func(p api.Problem) bool { return p.Code == api.UserDefaultsWin }); i >= 0 {
		result.NativeSubagentDefaultsWarning = result.Problems[i].Message
	}
	return result, nil
}

func wiringRefusal(v *state.View) error {
	err := v.Codex.WireErr
	if errors.Is(err, codex.ErrForeign) || errors.Is(err, codex.ErrPredecessor) || errors.Is(err, state.ErrRival) {
		return refuse(http.StatusConflict, "%v", err)
	}
	if problems := diagnose.Catalog(v); problems != nil && v.Live && v.Routing() {
		return errors.New(problems[0].Message)
	}
	return err
}

func (a *API) stop(*http.Request) (api.Stopped, error) {
	if a.Stop == nil {
		return api.Stopped{Success: true, Message: "opencodex was not running. Codex is not wired to it."}, a.Store.View().Codex.WireErr
	}
	if err := a.Stop(); err != nil {
		return api.Stopped{}, fmt.Errorf("opencodex has stopped, but Codex could not be restored: %w", err)
	}
	return api.Stopped{Success: true, Message: "opencodex has stopped, and Codex is restored."}, nil
}

func (a *API) updateCodex(_ *http.Request, in api.CodexUpdate) (api.CodexResult, error) {
	v, out, err := a.update(nil, func(change *state.Change) error {
		if in.Routing.Present {
			change.Config.Integrations.Codex = config.Switch(in.Routing.Value)
		}
		if slug := in.DefaultModel.Value; slug != "" {
			row := change.Before.Catalog().Find(slug)
			if err := config.CheckModel("defaultModel", slug); err != nil {
				return err
			} else if row == nil || !row.Visible {
				return fmt.Errorf("defaultModel must be a model that `ocx models` shows as on, not %q.%s", slug, diagnose.Suggestion(change.Before, slug))
			}
			change.Codex.Model, change.Codex.ModelRouted = &row.Slug, change.Before.Routed(row.Slug)
		} else if in.DefaultModel.Present {
			change.Codex.Model = new("")
		}
		return notNull("routing", in.Routing, trueOrFalse)
	})
	if err == nil && in.Routing.Present {
		err = wiringRefusal(v)
	}
	if err != nil {
		return api.CodexResult{}, err
	}
	return api.CodexResult{Outcome: out, CodexStatus: codexStatus(v)}, nil
}

// withoutSecrets hides the parts of a URL where people put credentials.
func withoutSecrets(address string) string {
	if !strings.ContainsAny(address, "@?") {
		return address
	}
	u, err := url.Parse(address)
	if err != nil {
		return "(not a URL)"
	}
	if u.User != nil {
		u.User = url.User("xxxxx")
	}
	if u.RawQuery != "" {
		u.RawQuery = "xxxxx"
	}
	return u.String()
}

func settingsOf(v *state.View) api.Settings {
	c := v.Config
	return api.Settings{Language: c.Language, WebSockets: config.On(c.WebSockets), Proxy: withoutSecrets(c.Proxy), CAFile: c.CAFile, CodexPath: c.CodexPath}
}

func (a *API) updateSettings(_ *http.Request, in api.SettingsUpdate) (api.SettingsResult, error) {
	v, out, err := a.update(nil, func(change *state.Change) error {
		c := change.Config
		in.Language.Apply(&c.Language)
		in.CAFile.Apply(&c.CAFile)
		in.CodexPath.Apply(&c.CodexPath)
		if in.Proxy.Value != withoutSecrets(c.Proxy) {
			in.Proxy.Apply(&c.Proxy)
		}
		if in.WebSockets.Present {
			c.WebSockets = config.Switch(in.WebSockets.Value || in.WebSockets.Null)
		}
		if in.CodexPath.Value != "" {
			_, err := codex.Find(c.CodexPath)
			return err
		}
		return nil
	})
	if err != nil {
		return api.SettingsResult{}, err
	}
	return api.SettingsResult{Outcome: out, Settings: settingsOf(v)}, nil
}
