package proxy

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/record"
)

// hopRule says which faults another destination is waiting for. Those are not
// worth waiting out.
type hopRule func(llm.Fault) bool

func neverHops(llm.Fault) bool { return false }

// outOfQuota moves a child along its fallback chain.
func outOfQuota(fault llm.Fault) bool { return fault == llm.Quota || fault == llm.RateLimited }

// anotherMayServe moves a combo to its next target. The other faults are the
// request's own.
func anotherMayServe(fault llm.Fault) bool {
	return slices.Contains([]llm.Fault{llm.Auth, llm.NotFound, llm.Quota, llm.RateLimited, llm.Unavailable, llm.Stalled, llm.Broken, llm.Empty}, fault)
}

// tryChain tries a child's models in order, skipping those that are out of quota.
func (x *exchange) tryChain(ctx context.Context, chain []Route) (f *failure) {
	if len(chain) == 1 {
		return x.tryRoute(ctx, chain[0], neverHops)
	}
	routes := slices.DeleteFunc(slices.Clone(chain), func(r Route) bool {
		return x.proxy.memory.isResting(r.name()) || r.Combo == "" && r.Destinations[0].Native() && !x.hasLogin()
	})
	if len(routes) == 0 {
		routes = chain[:1]
	}
	for i, route := range routes {
		hops := hopRule(outOfQuota)
		if i == len(routes)-1 {
			hops = neverHops
		}
		x.noteHop(f)
		if f = x.tryRoute(ctx, route, hops); f == nil || !outOfQuota(f.Fault) {
			return f
		}
		if x.proxy.memory.rest(route.name(), x.snapshot.FallbackRest); x.answer.committed() {
			break
		}
	}
	return f
}

func (x *exchange) tryRoute(ctx context.Context, route Route, hops hopRule) (f *failure) {
	if x.comboEffort = ""; route.Combo == "" {
		return x.try(ctx, route.Destinations[0], hops)
	}
	config := x.snapshot.Combos[route.Combo]
	if config.ImageInput == "disabled" && x.input.HasImage() {
		return refusal(http.StatusBadRequest, "image_input_disabled", fmt.Sprintf("the combo %q takes no images; set its imageInput to auto", route.Combo))
	}
	x.comboEffort = config.DefaultEffort
	rotation := x.proxy.memory.rotation(route.Combo, config)
	var untried []int
	for i, d := range route.Destinations {
		if d.ID != "" && (d.Native() || !x.sealed) {
			untried = append(untried, i)
		}
	}
	for ready := rotation.Ready(untried, time.Now()); len(ready) > 0; ready = rotation.Ready(untried, time.Now()) {
		target, rule := rotation.Pick(ready), hops
		if len(ready) > 1 {
			rule = anotherMayServe
		}
		x.noteHop(f)
		if f = x.try(ctx, route.Destinations[target], rule); f == nil || ctx.Err() != nil || !anotherMayServe(f.Fault) {
			return f
		}
		// After a broken answer Codex retries at once, so the last target stays open.
		if len(ready) > 1 || !x.answer.committed() {
			rotation.Cool(target, f.RetryAfter, time.Now())
		}
		if x.answer.committed() {
			return f
		}
		untried = slices.DeleteFunc(untried, func(i int) bool { return i == target })
	}
	if f == nil {
		return refusal(http.StatusServiceUnavailable, "combo_unavailable",
			fmt.Sprintf("every target of the combo %q is disabled or resting after a failure; see `ocx logs`, and try again in a minute", route.Combo))
	}
	return f
}

func (x *exchange) try(ctx context.Context, d Destination, hops hopRule) (f *failure) {
	x.record.Provider, x.record.ServedModel, x.record.SentEffort = d.ProviderName(), clip(d.Slug), ""
	if d.Native() {
		f = x.tryNative(ctx, d, hops)
	} else {
		f = x.tryRouted(ctx, d, hops)
	}
	if f != nil {
		f.from = d
	}
	return f
}

func (x *exchange) noteHop(f *failure) {
	if f != nil {
		x.record.Failed = append(x.record.Failed, record.Attempt{Provider: f.from.ProviderName(), Model: clip(f.from.Slug), Status: f.status(), ErrorCode: string(f.Fault)})
	}
}
