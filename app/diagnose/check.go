package diagnose

import (
	"cmp"
	"slices"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
	"opencodex/proxy/subagent"
)

// Check says whether a spawn would work in a new thread, and with no child or role named, whether each role's
// would too. The view must already be under the query's profile and project. What Codex would do is worked out
// here and in spawn.go. What we would do with each request is the request path's own plan.
func Check(v *state.View, q api.CheckQuery) api.Verdict {
	verdict := api.Verdict{Parent: cmp.Or(q.Parent, v.Codex.DefaultModel), Surface: NoSurface}
	verdict.Child = cmp.Or(q.Child, usualChild(v, q.Role), verdict.Parent)
	for _, layer := range v.Codex.Layers {
		verdict.Layers = append(verdict.Layers, layer.Path)
	}
	f := groundwork(v)
	parent := v.Catalog().Find(verdict.Parent)
	if parent == nil {
		f.unknownModel(api.Failure, v, verdict.Parent)
	} else {
		verdict.Parent = parent.Slug
		verdict.Surface = Surface(v, parent)
		verdict.Guidance = guidanceFor(v, parent)
		f.checkParent(v, parent)
		verdict.Placement = f.checkSpawn(v, parent, cmp.Or(q.Child, namedUnasked(v, q.Role)), q.Role)
	}
	if child := v.Catalog().Find(verdict.Child); child != nil {
		verdict.Child = child.Slug
	}
	if parent != nil && q.Child == "" && q.Role == "" {
		for _, role := range v.Roles {
			result := checkRole(v, parent, role.Name, nil)
			verdict.Roles = append(verdict.Roles, result)
			f = append(f, result.Problems...)
		}
	}
	verdict.Problems, verdict.OK = f.conclude()
	return verdict
}

// CheckRole says what would become of a spawn of the role by Codex's default model.
// It leaves out what is wrong with the parent, which is no fault of the role's.
func CheckRole(v *state.View, name string) api.RoleVerdict {
	f := groundwork(v)
	parent := v.Catalog().Find(v.Codex.DefaultModel)
	if parent == nil {
		return api.RoleVerdict{Role: name, Problems: f}
	}
	return checkRole(v, parent, name, f)
}

func checkRole(v *state.View, parent *catalog.Row, name string, f findings) api.RoleVerdict {
	verdict := api.RoleVerdict{Role: name, Placement: f.checkSpawn(v, parent, "", name)}
	verdict.Problems, verdict.OK = f.conclude()
	return verdict
}

// conclude returns each problem once, the worst first, and whether none is a failure.
func (f *findings) conclude() (problems []api.Problem, ok bool) {
	problems = []api.Problem{}
	for _, p := range Sorted(*f) {
		if !slices.ContainsFunc(problems, func(q api.Problem) bool { return q.Message == p.Message }) {
			problems = append(problems, p)
		}
	}
	return problems, len(problems) == 0 || problems[0].Severity != api.Failure
}

// groundwork returns what makes every spawn fail.
func groundwork(v *state.View) findings {
	f := findings(slices.Concat(Install(v), Catalog(v), Wiring(v)))
	if !v.Live {
		f = append(f, ServiceDown(v))
	}
	if v.Spending.DayBudgetReached {
		f.add(api.Failure, messages.DayBudgetReached, nil, setting.DailyBudget)
	}
	for i := range f {
		f[i].Severity = api.Failure
	}
	for _, layer := range v.Codex.Layers {
		if layer.Fault != "" {
			f.add(api.Failure, messages.LayerBroken, nil, layer.Path, layer.Fault)
		}
		if layer.OwnRouting {
			f.add(api.Failure, messages.LayerBypasses, nil, layer.Path)
		}
	}
	return f
}

// namedUnasked returns the model that a spawn is taken to name when the query has no child.
// A role needs none, and a layer's own default stands in for the delegation model.
func namedUnasked(v *state.View, role string) string {
	if role != "" || slices.ContainsFunc(v.Codex.Layers, func(l codex.Layer) bool { return l.SubagentModel != "" }) {
		return ""
	}
	return v.Config.DelegationModel
}

// usualChild returns the model that is checked when the query has no child, or "" for the parent's.
func usualChild(v *state.View, name string) string {
	role, _ := v.Role(name)
	return cmp.Or(role.Model, namedUnasked(v, name), defaultChild(v))
}

// defaultChild returns the model that Codex's [agents] defaults name, whoever wrote them.
func defaultChild(v *state.View) string {
	return cmp.Or(v.Codex.Settings.SubagentModel, v.Codex.SubagentModel)
}

// turnOn returns the facts of an ordinary turn on a model, in a tree whose root is on parent.
func turnOn(v *state.View, model string, parent *catalog.Row) route.Facts {
	return route.Facts{
		Model:    model,
		Purpose:  responses.Turn,
		HasLogin: true, // a missing login is a problem of its own
		Offer:    subagent.Offer{Surface: subagent.Surface(Surface(v, parent)), ListsModels: v.Codex.ListsModels},
	}
}

func guidanceFor(v *state.View, parent *catalog.Row) string {
	facts := turnOn(v, parent.Slug, parent)
	facts.Effort = parent.DefaultEffort
	return route.Make(&v.Snapshot.Settings, facts).Guidance
}

func (f *findings) checkParent(v *state.View, parent *catalog.Row) {
	if Flag(v) && parent.Surface == string(subagent.V1) {
		f.flagOverrides(api.Warning, v, parent.Slug)
	}
	if parent.PlainTasks {
		f.checkPlainTasks(v, []*catalog.Row{parent})
	}
	if plan := route.Make(&v.Snapshot.Settings, turnOn(v, parent.Slug, parent)); plan.Refusal != nil {
		f.refused(parent.Slug, plan.Refusal)
	}
	f.checkServed(v, parent.Slug)
	f.checkChains(v)
}

func (f *findings) refused(model string, refusal *route.Refusal) {
	if refusal.Code == route.ModelNotFound {
		f.add(api.Failure, messages.UnknownModel, nil, model)
		return
	}
	f.add(api.Failure, messages.RequestRefused, nil, model, refusal.Message)
}

// checkServed checks that a model's providers can be asked, and are not known to fail.
func (f *findings) checkServed(v *state.View, model string) {
	candidates, _ := v.Snapshot.Resolve(model) // the plan refuses what does not resolve
	f.checkKeys(v, candidates)
	f.checkHealth(v, model)
}

// checkKeys fails a combo only if none of its targets has its key.
func (f *findings) checkKeys(v *state.View, candidates route.Candidates) {
	var missing findings
	for _, c := range candidates {
		if c.Native() && v.Codex.Login == codex.NoLogin {
			missing.add(api.Failure, messages.NoLogin, messages.NewFix(messages.SignIn, "codex login"), catalog.NativeProvider, c.ID)
		}
		if !c.Native() && keyFailure(c.Provider) != nil {
			missing.missingKey(api.Failure, c.Provider, keyFailure(c.Provider))
		}
	}
	for _, problem := range missing {
		if len(missing) < len(candidates) {
			problem.Severity = api.Warning
		}
		if !slices.ContainsFunc(*f, problem.SameAs) {
			*f = append(*f, problem)
		}
	}
}
