package route

import (
	"cmp"
	"slices"

	"opencodex/proxy/effort"
	"opencodex/proxy/subagent"
)

// Team says which models the user has chosen for children, besides the delegation model and the roster.
type Team struct {
	// Enforced moves every other child to the delegation model.
	Enforced bool
	// RoleModels are the models of the roles, in the order of their names.
	RoleModels []string
}

// TeamModels returns the names of the team's models: the delegation model, the roster,
// the roles' models, and then their fallback.
func (s *Settings) TeamModels() []string {
	members := slices.Concat([]string{s.Delegation.Model}, s.Delegation.Roster, s.Team.RoleModels)
	members = slices.DeleteFunc(members, func(model string) bool { return model == "" })
	if len(members) == 0 {
		return nil
	}
	models := slices.Clone(members)
	for _, member := range members {
		slug := member
		if row := s.Catalog.Find(member); row != nil {
			slug = row.Slug
		}
		models = append(models, s.chainOf(member, slug)...)
	}
	return append(models, s.Fallback...)
}

// teamCandidates returns where the team's names lead. Membership goes by that, so no
// other spelling of a model, and no combo, gets round it.
func (s *Settings) teamCandidates() (team Candidates) {
	for _, model := range s.TeamModels() {
		candidates, _ := s.resolve(model) // one that is gone leads nowhere
		team = append(team, candidates...)
	}
	return team
}

func (list Candidates) lacks(wanted Candidate) bool {
	return !slices.ContainsFunc(list, func(c Candidate) bool { return c.Provider == wanted.Provider && c.ID == wanted.ID })
}

// isOffTeam is false for a member that is gone, which must be refused and not replaced.
func (s *Settings) isOffTeam(model string) bool {
	names := s.TeamModels()
	if len(names) == 0 || slices.Contains(names, model) {
		return false
	}
	asked, err := s.resolve(model)
	return err != nil || slices.ContainsFunc(asked, s.teamCandidates().lacks)
}

// enforces reports whether the request must stay on the team.
func (s *Settings) enforces(facts Facts) bool {
	return s.Team.Enforced && s.Delegation.Model != "" && facts.Child && !s.isNativeHelper(facts)
}

// moveChildToTeam marks a child that asks for a model outside the team, or under
// enforce gives it the delegation model. It comes before any name is resolved.
func moveChildToTeam(s *Settings, facts Facts, plan *Plan) {
	if !facts.Child {
		return
	}
	offTeam := s.isOffTeam(facts.Model)
	if !s.enforces(facts) {
		plan.OffTeam = offTeam
		return
	}
	if offTeam {
		plan.MovedTo = s.Delegation.Model
	}
	if facts.SealedTask {
		plan.MovedTo = cmp.Or(s.nativeInPlaceOf(cmp.Or(plan.MovedTo, facts.Model)), plan.MovedTo)
	}
	if plan.MovedTo != "" {
		plan.EffortCap = effort.Lower(plan.EffortCap, s.Delegation.Effort)
	}
}

// nativeInPlaceOf returns the team's first native model, if the given one is wholly routed.
func (s *Settings) nativeInPlaceOf(model string) string {
	if own, err := s.resolve(model); err != nil || own.HasNative() {
		return ""
	}
	for _, candidate := range s.teamCandidates() {
		if candidate.Native() {
			return candidate.Slug
		}
	}
	return ""
}

// keepChainOnTeam drops what a chain has added from outside the team. A child whose task
// only OpenAI can read stays there for all its requests, or it would go on without its task.
func keepChainOnTeam(s *Settings, facts Facts, plan *Plan) {
	if !s.enforces(facts) {
		return
	}
	plan.Candidates = plan.Candidates.without(s.teamCandidates().lacks)
	if facts.SealedTask && plan.Candidates.HasNative() {
		plan.Candidates = plan.Candidates.without(func(c Candidate) bool { return !c.Native() })
	}
	if plan.MovedTo == "" {
		return
	}
	// With no effort in the request, the model's own default could be above the delegation effort.
	for i, candidate := range plan.Candidates {
		plan.Candidates[i].DefaultEffort = cmp.Or(s.Delegation.Effort, candidate.DefaultEffort)
	}
}

// notePlainTasks lets a refusal of OpenAI's be told apart from its others.
func notePlainTasks(s *Settings, facts Facts, plan *Plan) {
	if facts.Offer.Surface == subagent.V2 {
		row := s.Catalog.Find(facts.Model)
		plan.PlainTasks = row != nil && row.PlainTasks
	}
}
