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
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/app/wiring"
	"opencodex/proxy/provider"
)

func (a *API) status(r *http.Request) (api.Status, error) { return a.statusOf(r, a.Store.View()), nil }

func (a *API) statusOf(r *http.Request, v *state.View) api.Status {
	s := api.Status{
		Running: v.Live, Version: a.Version, Port: cmp.Or(a.Port, v.Config.Port), Home: string(a.Dir), DefaultProvider: v.Config.DefaultProvider,
		Mode: v.Config.Mode, Codex: codexStatus(v),
		Providers: len(slices.DeleteFunc(slices.Clone(v.Snapshot.Providers), func(p *provider.Provider) bool { return !p.Usable() })),
	}
	s.Health = diagnose.HealthOf(v)
	stale := staleServers(r, v)
	s.Codex.RestartNeeded = stale != nil
	s.Problems = diagnose.Sorted(slices.Concat(diagnose.All(v), a.serviceProblems(v), stale))
	if v.Live {
		s.PID = os.Getpid()
		s.RunningAgents = a.Activity.RunningAgents()
	}
	return s
}

func codexStatus(v *state.View) api.CodexStatus {
	c := &v.Codex
	return api.CodexStatus{
		Path: c.Install.Path, Version: c.Version, Home: string(c.Home), Login: string(c.Login),
		Routing: v.Routing(), Wired: c.Wired, Held: c.Settings.Held, DefaultModel: c.DefaultModel,
		DefaultModelChosen: c.Settings.Model != "",
	}
}

func (a *API) serviceProblems(v *state.View) []api.Problem {
	if !v.Live {
		return []api.Problem{diagnose.ServiceDown(v)}
	}
	if err := a.Activity.Problem(); err != nil {
		return []api.Problem{messages.New(api.Warning, messages.ActivityUnavailable, nil, "", err.Error())}
	}
	return nil
}

// staleServers reports a Codex that read its catalog before it changed. One that
// can list models to an agent reads it again for each thread, but not for its
// picker. An older one never does.
func staleServers(r *http.Request, v *state.View) []api.Problem {
	since := v.PickerChanged
	problem := messages.New(api.Notice, messages.PickerStale, messages.NewFix(messages.RestartCodex, "codex app-server daemon restart"), "")
	if !v.Codex.ListsModels {
		since = v.CatalogChanged
		fix := messages.NewFix(messages.RestartCodex, "ocx sync --restart-codex")
		problem = messages.New(api.Warning, messages.CatalogStale, fix, v.Codex.Version)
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
	result := api.Synced{
		Outcome:        outcome(v, v, diagnose.All),
		Status:         "applied",
		CatalogPath:    v.Codex.Home.CatalogPath(),
		CatalogWritten: changed,
	}
	_, err := os.Stat(result.CatalogPath)
	result.CatalogExists = err == nil
	result.CatalogRefresh.Changed = changed
	for _, row := range v.Catalog().Rows {
		if !row.Native() && row.Visible {
			result.Added++
		}
	}
	result.Message = fmt.Sprintf("Codex goes through opencodex, with %d routed models.", result.Added)
	if !v.Codex.Wired {
		result.Status = "skipped"
		result.Message = fmt.Sprintf("%d routed models are known. Codex was not wired: %s.", result.Added, result.CatalogRefresh.Reason)
	}
	if i := slices.IndexFunc(result.Problems, func(p api.Problem) bool { return p.Code == messages.UserDefaultsWin.Code() }); i >= 0 {
		result.NativeSubagentDefaultsWarning = result.Problems[i].Message
	}
	return result, nil
}

func (a *API) restoreSettings(*http.Request) (api.Outcome, error) {
	v, err := a.Store.RestoreLastGood()
	if err != nil {
		return api.Outcome{}, err
	}
	out := outcome(v, v, nil)
	out.Warnings = append([]string{"The broken file is kept as " + a.Dir.File(config.BrokenFile) + "."}, out.Warnings...)
	return out, nil
}

func wiringRefusal(v *state.View) error {
	err := v.Codex.WireErr
	if errors.Is(err, codex.ErrForeign) || errors.Is(err, codex.ErrPredecessor) || errors.Is(err, wiring.ErrRival) {
		return refuse(http.StatusConflict, "%v", err)
	}
	if problems := diagnose.Catalog(v); problems != nil && v.Live && v.Routing() {
		return errors.New(problems[0].Message)
	}
	return err
}

func (a *API) stop(r *http.Request) (api.Stopped, error) {
	v := a.Store.View()
	switch {
	case a.Stop == nil:
		return api.NewStopped("opencodex was not running. Codex is not wired to it.", diagnose.Takeover(v)), v.Codex.WireErr
	case r.URL.Query().Get("handover") == "true":
		if err := a.Stop(wiring.HandOver); err != nil {
			return api.Stopped{}, fmt.Errorf("opencodex keeps running, because it could not start again: %w", err)
		}
		return api.NewStopped("opencodex has stopped, and Codex waits for it to start again.", ""), nil
	}
	if err := a.Stop(wiring.Restore); err != nil {
		return api.Stopped{}, fmt.Errorf("opencodex keeps running, because Codex could not be restored: %w", err)
	}
	return api.NewStopped("opencodex has stopped, and Codex is restored.", diagnose.Takeover(v)), nil
}

func (a *API) updateCodex(_ *http.Request, in api.CodexUpdate) (api.Changed[api.CodexStatus], error) {
	v, out, err := a.update(nil, func(change *state.Change) error {
		in.Routing.Apply(&change.Config.Integrations.Codex)
		if slug := in.DefaultModel.Value; slug != "" {
			row := change.Before.Catalog().Find(slug)
			if err := setting.CheckModel("defaultModel", slug); err != nil {
				return err
			} else if row == nil || !row.Visible {
				return fmt.Errorf("defaultModel must be a model that `ocx models` shows "+
					"as on, not %q.%s", slug, diagnose.Suggestion(change.Before, slug))
			}
			change.Codex.Model = &row.Slug
			change.Codex.ModelRouted = change.Before.Routed(row.Slug)
		} else if in.DefaultModel.Present {
			change.Codex.Model = new("")
		}
		return notNull("routing", in.Routing, trueOrFalse)
	})
	if err == nil && in.Routing.Present {
		err = wiringRefusal(v)
	}
	if err != nil {
		return api.Changed[api.CodexStatus]{}, err
	}
	if takeover := diagnose.Takeover(v); in.Routing.Present && !v.Routing() && takeover != "" {
		out.Warnings = append([]string{takeover}, out.Warnings...)
	}
	return api.Changed[api.CodexStatus]{Outcome: out, Value: codexStatus(v)}, nil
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
