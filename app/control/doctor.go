package control

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/diagnose"
	"opencodex/app/messages"
	"opencodex/app/state"
)

func (a *API) doctor(r *http.Request) (api.Doctor, error) {
	var reaching sync.WaitGroup
	reaching.Go(func() { a.Store.ReachAll(r.Context()) })
	v, _ := a.Store.Sync(r.Context())
	reaching.Wait()
	c := &v.Codex
	service := "not running"
	wiring := "Codex does not go through opencodex"
	if v.Live {
		service = fmt.Sprintf("opencodex %s on port %d", a.Version, a.Port)
	}
	if c.Wired {
		wiring = c.Home.ConfigPath()
	}
	checks := []api.DoctorCheck{
		{Name: "service", Detail: service, Problems: a.serviceProblems(v)},
		{Name: "settings", Detail: a.Dir.Config(), Problems: diagnose.Settings(v)},
		{Name: "codex", Detail: c.Version + " " + c.Install.Path, Problems: diagnose.Install(v)},
		{Name: "login", Detail: string(c.Login), Problems: loginProblems(v)},
		{Name: "wiring", Detail: wiring, Problems: diagnose.Wiring(v)},
		{
			Name:     "catalog",
			Detail:   fmt.Sprintf("%d models", len(v.Catalog().Ranked())),
			Problems: slices.Concat(catalogProblems(r, v), diagnose.DefaultModel(v)),
		},
		{Name: "app-server", Problems: staleServers(r, v)},
		{Name: "proxy-variables", Problems: diagnose.ProxyVariables(c.Home)},
		{Name: "delegation", Detail: cmp.Or(v.Config.DelegationModel, "no delegation model"), Problems: diagnose.Delegation(v)},
	}
	if problems := diagnose.Keychain(v); problems != nil {
		checks = append(checks, api.DoctorCheck{Name: "keychain", Problems: problems})
	}
	for _, known := range diagnose.HealthOf(v) {
		check := api.DoctorCheck{Name: "provider", Detail: known.Provider, Health: known.Condition, Problems: diagnose.Native(v)}
		if p := v.Snapshot.Provider(known.Provider); p != nil {
			check.Problems = diagnose.Provider(v, p)
		} else if known.State == api.Untried {
			continue // OpenAI, whose login has a check of its own
		}
		checks = append(checks, check)
	}
	return api.NewDoctor(checks), nil
}

func loginProblems(v *state.View) []api.Problem {
	if v.Codex.Login != codex.NoLogin || v.Snapshot.DefaultRoutedModel != "" {
		return nil
	}
	return []api.Problem{messages.New(api.Warning, messages.NoModel, messages.NewFix(messages.AddProvider, "ocx init"), "")}
}

// catalogProblems has Codex load the very catalog that it is given.
func catalogProblems(r *http.Request, v *state.View) []api.Problem {
	if problems := diagnose.Catalog(v); problems != nil || v.Codex.InstallErr != nil {
		return slices.Clip(problems)
	}
	if err := v.Codex.Install.CheckCatalog(r.Context(), v.Catalog().Document().Bytes()); err != nil {
		fix := messages.NewFix(messages.TurnRoutingOff, "ocx restore")
		return []api.Problem{messages.New(api.Failure, messages.CatalogRejected, fix, v.Codex.Version, err.Error())}
	}
	return nil
}
