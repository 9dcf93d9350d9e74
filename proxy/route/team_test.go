package route

import (
	"fmt"
	"strings"
	"testing"

	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

func teamSettings() *Settings {
	config := provider.Config{Adapter: "openai-chat", BaseURL: "http://127.0.0.1:1/v1"}
	return &Settings{
		Catalog:   catalog.Build(catalog.Input{}),
		Providers: []*provider.Provider{provider.New("p", config, nil, func() (string, error) { return "key", nil })},
		Combos: map[string]combo.Config{
			"inside": {Targets: []combo.Target{{Provider: "p", Model: "role"}, {Provider: "p", Model: "cheap"}}},
			"mixed":  {Targets: []combo.Target{{Provider: "p", Model: "cheap"}, {Provider: "p", Model: "dear"}}},
		},
		Delegation:      subagent.Settings{Model: "p/cheap", Effort: effort.Low, Roster: []string{"p/listed"}},
		Team:            Team{Enforced: true, RoleModels: []string{"p/role", "gone/model"}},
		FallbackByModel: map[string][]string{"p/cheap": {"p/spare"}, "p/spare": {"p/dear"}, "p/dear": {"p/dearer"}},
	}
}

func sketchTeamPlan(plan Plan) string {
	if plan.Refusal != nil {
		return plan.Refusal.Code
	}
	var words []string
	for _, candidate := range plan.Candidates {
		words = append(words, candidate.Slug)
	}
	if plan.EffortCap != "" {
		words = append(words, "<="+string(plan.EffortCap))
	}
	if plan.OffTeam {
		words = append(words, "off")
	}
	return strings.Join(words, " ")
}

func TestTeamPolicy(t *testing.T) {
	suggests := func(s *Settings, _ *Facts) { s.Team.Enforced = false }
	nativeMember := func(s *Settings, _ *Facts) { s.Delegation.Roster = []string{"p/listed", "gpt-small", "gpt-other"} }
	sealed := func(_ *Settings, f *Facts) { f.SealedTask = true }
	encrypted := func(_ *Settings, f *Facts) { f.EncryptedTask = true }
	type changes = []func(*Settings, *Facts)
	for _, c := range []struct {
		name, model, want string
		changes           changes
	}{
		{"another model", "p/dear", "p/cheap p/spare <=low", nil},
		{"a native one", "gpt-big", "p/cheap p/spare <=low", nil},
		{"a name that nobody claims", "no/such", "p/cheap p/spare <=low", nil},
		{"a combo with one target outside", "combo/mixed", "p/cheap p/spare <=low", nil},
		{"a combo of members", "combo/inside", "p/role p/cheap", nil},
		{"a member keeps its effort", "p/role", "p/role", nil},
		{"a member that is gone", "gone/model", ModelNotFound, nil},
		{"a fallback's own chain", "p/spare", "p/spare", nil},
		{"a compaction", "p/dear", "p/cheap p/spare <=low", changes{func(_ *Settings, f *Facts) { f.Purpose = responses.Compaction }}},
		{"a prewarm", "gpt-big", "p/cheap <=low", changes{func(_ *Settings, f *Facts) { f.Purpose = responses.Prewarm }}},
		{"a root", "p/dear", "p/dear", changes{func(_ *Settings, f *Facts) { f.Child = false }}},
		{"an encrypted task", "gpt-big", subagent.UnreadableTaskCode, changes{sealed, encrypted}},
		{"an encrypted task and a native member", "gpt-big", "gpt-small <=low", changes{sealed, encrypted, nativeMember}},
		{"that child's next request", "gpt-big", "gpt-small <=low", changes{sealed, nativeMember}},
		{"an encrypted task for a native member", "gpt-other", "gpt-other", changes{sealed, encrypted, nativeMember}},
		{"suggest", "p/dear", "p/dear p/dearer off", changes{suggests}},
		{"suggest, on the team", "p/listed", "p/listed", changes{suggests}},
		{"no team", "p/role", "p/role", changes{func(s *Settings, _ *Facts) {
			s.Delegation = subagent.Settings{}
			s.Team = Team{}
		}}},
	} {
		settings := teamSettings()
		facts := Facts{Model: c.model, Purpose: responses.Turn, Child: true, HasLogin: true}
		for _, change := range c.changes {
			change(settings, &facts)
		}
		if got := sketchTeamPlan(Make(settings, facts)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEffortCapsHoldOnEverySurface(t *testing.T) {
	for _, surface := range []subagent.Surface{subagent.None, subagent.V1, subagent.V2, subagent.V3} {
		settings := teamSettings()
		settings.EffortCap = effort.High
		settings.ChildEffortCap = effort.Medium
		facts := Facts{Model: "p/role", Purpose: responses.Turn, Offer: subagent.Offer{Surface: surface}}
		root := Make(settings, facts).EffortCap
		facts.Child = true
		want := "high medium"
		if surface == subagent.None {
			want = " medium"
		}
		if got := fmt.Sprint(root, " ", Make(settings, facts).EffortCap); got != want {
			t.Errorf("surface %q: the caps are %q, want %q", surface, got, want)
		}
	}
}

func BenchmarkChildPlan(b *testing.B) {
	for _, enforced := range []bool{false, true} {
		b.Run(fmt.Sprint("enforced=", enforced), func(b *testing.B) {
			settings := teamSettings()
			settings.Team.Enforced = enforced
			for b.Loop() {
				Make(settings, Facts{Model: "p/dear", Purpose: responses.Turn, Child: true})
			}
		})
	}
}
