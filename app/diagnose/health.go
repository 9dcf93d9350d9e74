package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/llm"
	"opencodex/proxy/route"
)

// HealthOf returns the health of OpenAI and of each provider that can be used.
func HealthOf(v *state.View) (all []api.ProviderHealth) {
	if !v.Config.NativeDisabled() {
		all = append(all, v.Health.Provider(catalog.NativeProvider))
	}
	for _, p := range v.Snapshot.Providers {
		if p.Usable() {
			all = append(all, v.Health.Provider(p.Name))
		}
	}
	return all
}

// Keychain returns one problem for all the providers whose keys are locked away.
func Keychain(v *state.View) []api.Problem {
	var names []string
	for _, p := range v.Snapshot.Providers {
		if p.Usable() && v.Health.KeyLocked(p.Name) {
			names = append(names, p.Name)
		}
	}
	if names == nil {
		return nil
	}
	fix := messages.WithCall(messages.NewFix(messages.Unlock, "ocx sync"), api.Sync())
	return []api.Problem{messages.New(api.Failure, messages.KeychainLocked, fix, "", strings.Join(names, ", "))}
}

// Traffic returns what requests have shown to be wrong with a provider, or with its models that are on offer.
func Traffic(v *state.View, name string) []api.Problem {
	if v.Health.KeyLocked(name) {
		return nil // that is no fault of the provider's
	}
	if shared := v.Health.Shared(name); shared.State == api.Failing {
		return []api.Problem{failing(v, name, "", shared)}
	}
	var problems []api.Problem
	models := v.Health.Provider(name).Models
	for _, slug := range slices.Sorted(maps.Keys(models)) {
		if row := v.Catalog().Find(slug); models[slug].State == api.Failing && row != nil && v.Catalog().Written(row) {
			problems = append(problems, failing(v, name, slug, models[slug]))
		}
	}
	return problems
}

// Native is Traffic for OpenAI, while that is in use.
func Native(v *state.View) []api.Problem {
	if v.Config.NativeDisabled() {
		return nil
	}
	return Traffic(v, catalog.NativeProvider)
}

// failing words a failure of a model, or with no slug, of a whole provider.
func failing(v *state.View, name, slug string, c api.Condition) api.Problem {
	cause := c.Cause
	if c.Status != 0 {
		cause = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", c.Status, cause), ": ")
	}
	cause = cmp.Or(cause, c.Code)
	p := v.Snapshot.Provider(name)
	var tryIt *api.Fix
	if p != nil {
		command := strings.TrimSuffix("ocx provider test "+name+" --live --model "+slug, " --model ")
		tryIt = messages.WithCall(messages.NewFix(messages.TestLive, command), api.LiveTestCall(name, slug))
	}
	switch {
	case slug != "" && c.Code == string(llm.NotFound):
		return messages.New(api.Warning, messages.ModelMissing, tryIt, slug, cause)
	case slug != "":
		return messages.New(api.Warning, messages.ModelFailing, tryIt, slug, cause)
	case c.Code == string(llm.NoLogin), c.Code == string(llm.Auth) && p != nil && p.UsesCloudLogin():
		return messages.New(api.Failure, messages.CloudLoginFails, tryIt, name, cause)
	case c.Code == string(llm.Auth):
		return messages.New(api.Failure, messages.KeyRefused, messages.NewFix(messages.SetKey, "ocx provider key "+name), name, cause)
	case c.Code == string(llm.Quota):
		return messages.New(api.Failure, messages.CreditSpent, tryIt, name, cause)
	case p == nil:
		return messages.New(api.Failure, messages.ProviderUnreachable, nil, name, cause, "OpenAI")
	}
	again := messages.WithCall(messages.NewFix(messages.TryAgain, "ocx provider test "+name), api.TestProviderCall(name))
	return messages.New(api.Failure, messages.ProviderUnreachable, again, name, cause, p.Config.Origin())
}

// obstacle returns why a destination would fail now, if that is known.
func obstacle(v *state.View, d route.Destination, namedIn string) (api.Problem, bool) {
	name := d.ProviderName()
	condition := v.Health.Model(name, d.Slug)
	switch {
	case v.Health.KeyLocked(name):
		return Keychain(v)[0], true
	case v.Health.Shared(name).State == api.Failing:
		return failing(v, name, "", condition), true
	case condition.State == api.Failing:
		return failing(v, name, d.Slug, condition), true
	case condition.State == api.Untried && !d.Native():
		return notListed(v, d.Provider, d.ID, namedIn)
	}
	return api.Problem{}, false
}

// checkHealth fails a model whose every candidate is known to fail, and warns of some.
func (f *findings) checkHealth(v *state.View, slug string) {
	candidates, _ := v.Snapshot.Resolve(slug) // a name that leads nowhere is a problem of its own
	var found []api.Problem
	for _, c := range candidates {
		if problem, failing := obstacle(v, c.Destination, slug); failing {
			found = append(found, problem)
		}
	}
	for _, problem := range found {
		problem.Severity = api.Failure
		if len(found) < len(candidates) {
			problem.Severity = api.Warning
		}
		if !slices.ContainsFunc(*f, problem.SameAs) {
			*f = append(*f, problem)
		}
	}
}

// ConditionOf returns the health of a model, or of the best of a combo's targets.
func ConditionOf(v *state.View, slug string) api.Condition {
	order := []api.HealthState{api.Working, api.Untried, api.Failing}
	var conditions []api.Condition
	candidates, _ := v.Snapshot.Resolve(slug) // what leads nowhere has not been tried
	for _, c := range candidates {
		conditions = append(conditions, v.Health.Model(c.ProviderName(), c.Slug))
	}
	if conditions == nil {
		return api.Condition{State: api.Untried}
	}
	return slices.MinFunc(conditions, func(a, b api.Condition) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
}
