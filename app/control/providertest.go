package control

import (
	"fmt"
	"net/http"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/catalog"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
)

func (a *API) testProvider(r *http.Request) (api.ProviderTest, error) {
	v := a.Store.View()
	name := r.URL.Query().Get("name")
	p := v.Snapshot.Provider(name)
	switch {
	case name == catalog.NativeProvider:
		return api.ProviderTest{
			OK:         true,
			Applicable: new(false),
			Reason:     "native",
			Message:    "It runs on your Codex login, so there is nothing of ours to test.",
		}, nil
	case p == nil:
		return api.ProviderTest{}, noSuchProvider(v.Config, name)
	case p.Unsupported != "":
		return api.ProviderTest{Error: p.Unsupported}, nil
	case !p.Discovers():
		_, err := p.Key()
		if err == nil {
			err = a.Store.Reach(r.Context(), v, p)
		}
		if err != nil {
			return api.ProviderTest{Error: describeFailure(p, err)}, nil // it is the test's finding
		}
		return api.ProviderTest{
			OK:         true,
			Applicable: new(false),
			Reason:     "static_catalog",
			Message:    "It can be reached. Its model list is not used, and no model was tried.",
		}, nil
	}
	started := time.Now()
	models, err := a.Store.Test(r.Context(), v, p)
	result := api.ProviderTest{OK: err == nil, LatencyMs: time.Since(started).Milliseconds(), Models: len(models)}
	if err != nil {
		result.Error = describeFailure(p, err)
	} else {
		result.Message = fmt.Sprintf("It answered in %d ms, with %d models. None of them was tried.", result.LatencyMs, len(models))
	}
	return result, nil
}

// describeFailure adds what a bare answer such as {} leaves out.
func describeFailure(p *provider.Provider, err error) string {
	if status := llm.AsError(err).Status; status != 0 {
		return fmt.Sprintf("%s answered HTTP %d: %v", withoutSecrets(p.Config.BaseURL), status, err)
	}
	return err.Error()
}
