package route

import (
	"errors"
	"strings"
	"testing"

	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

func listing(name string, ids ...string) *provider.Provider {
	var models []provider.Model
	for _, id := range ids {
		models = append(models, provider.Model{ID: id})
	}
	return provider.New(name, provider.Config{Adapter: provider.Chat, BaseURL: "http://127.0.0.1:1"}, models, nil)
}

// planSettings has two providers, a combo of both, and one that OpenAI leads.
func planSettings() *Settings {
	return &Settings{
		Catalog:         catalog.Build(catalog.Input{}),
		Providers:       []*provider.Provider{listing("local", "small", "gpt-oss-120b", "shared"), listing("cloud", "big", "shared", "x/y")},
		DefaultProvider: catalog.NativeProvider,
		Combos: map[string]combo.Config{
			"both":  {Alias: "worker", Targets: []combo.Target{{Provider: "local", Model: "small"}, {Provider: "cloud", Model: "big"}}},
			"mixed": {Targets: []combo.Target{{Provider: "openai", Model: "gpt-5.5"}, {Provider: "cloud", Model: "big"}}},
		},
	}
}

// outline tells a plan in brief: its refusal's code, or its candidates.
func outline(plan Plan) string {
	if plan.Refusal != nil {
		return "refused: " + plan.Refusal.Code
	}
	var names []string
	for _, c := range plan.Candidates {
		names = append(names, c.ProviderName()+":"+c.ID)
	}
	return strings.Join(names, " ")
}

type planCase struct {
	name   string
	change func(*Settings)
	facts  Facts
	want   string
}

func runPlanCases(t *testing.T, cases []planCase) {
	t.Helper()
	for _, c := range cases {
		settings := planSettings()
		if c.change != nil {
			c.change(settings)
		}
		if got := outline(Make(settings, c.facts)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func signedIn(model string) Facts {
	return Facts{Model: model, Purpose: responses.Turn, HasLogin: true}
}

const notFoundPlan = "refused: " + ModelNotFound

func TestANameLeadsOnlyWhereItWasMeantTo(t *testing.T) {
	localByDefault := func(s *Settings) { s.DefaultProvider = "local" }
	localOff := func(s *Settings) { s.Providers[0].Config.Disabled = true }
	broken := func(s *Settings) { s.BrokenCombos = map[string]error{"gpt-5.5": errors.New("its target is gone")} }
	runPlanCases(t, []planCase{
		{"a slug", nil, signedIn("local/small"), "local:small"},
		{"a slug with a dash for its slash", nil, signedIn("cloud/x-y"), "cloud:x/y"},
		{"a native name", nil, signedIn("gpt-5.5"), "openai:gpt-5.5"},
		{"an alias", nil, signedIn("worker"), "local:small cloud:big"},
		{"an alias that was renamed", nil, signedIn("helper"), notFoundPlan},
		{"open weights that one provider lists", nil, signedIn("gpt-oss-120b"), "local:gpt-oss-120b"},
		{"open weights that nobody lists", nil, signedIn("gpt-oss-20b"), notFoundPlan},
		{"a name that two list", nil, signedIn("shared"), notFoundPlan},
		{"a name that two list, one by default", localByDefault, signedIn("shared"), "local:shared"},
		{"a bare name, with a routed default", localByDefault, signedIn("anything"), "local:anything"},
		{"a removed provider, with a routed default", localByDefault, signedIn("gone/m"), notFoundPlan},
		{"another's name for its own model", nil, signedIn("x/y"), notFoundPlan},
		{"a disabled provider", localOff, signedIn("local/small"), notFoundPlan},
		{"a disabled provider's bare name", localOff, signedIn("gpt-oss-120b"), notFoundPlan},
		{"a combo without its disabled target", localOff, signedIn("combo/both"), "cloud:big"},
		{"a broken combo that has a native name", broken, signedIn("gpt-5.5"), notFoundPlan},
	})
}

func TestRequireLogin(t *testing.T) {
	runPlanCases(t, []planCase{
		{"a native model", nil, Facts{Model: "gpt-5.5"}, "refused: " + LoginRequired},
		{"a combo with a native target", nil, Facts{Model: "combo/mixed"}, "cloud:big"},
		{"a routed model", nil, Facts{Model: "local/small"}, "local:small"},
	})
}

func TestMoveHelper(t *testing.T) {
	chosen := func(s *Settings) { s.HelperModel = "cloud/big" }
	gone := func(s *Settings) { s.HelperModel = "gone/m" }
	chain := func(s *Settings) { s.Fallback = []string{"cloud/big"} }
	standIn := func(s *Settings) { s.DefaultRoutedModel = "local/small" }
	review := func(hasLogin bool, threadModel string) Facts {
		return Facts{Model: "codex-auto-review", Helper: true, HasLogin: hasLogin, ThreadModel: threadModel}
	}
	runPlanCases(t, []planCase{
		{"the user's choice", chosen, review(true, "local/small"), "cloud:big"},
		{"a choice that is gone", gone, review(true, "local/small"), notFoundPlan},
		{"a title on the thread's own model", chosen, Facts{Model: "local/small", Helper: true}, "local:small"},
		{"OpenAI, and then the thread's model", chain, review(true, "local/small"), "openai:codex-auto-review local:small"},
		{"a native thread has the chain", chain, review(true, "gpt-5.5"), "openai:codex-auto-review cloud:big"},
		{"a native thread has no stand-in", standIn, review(true, "gpt-5.5"), "openai:codex-auto-review"},
		{"no login", standIn, review(false, "cloud/big"), "cloud:big"},
		{"no login and no thread", standIn, review(false, ""), "local:small"},
		{"no login, and the thread's provider is gone", chain, review(false, "gone/m"), "refused: " + LoginRequired},
	})
}

func TestAddFallbackChain(t *testing.T) {
	chain := func(s *Settings) {
		s.Fallback = []string{"gone/m", "local/small", "combo/both", "gpt-5.5"}
		s.FallbackByModel = map[string][]string{"local/small": {"cloud/shared"}}
	}
	child := func(model string, encrypted bool) Facts {
		facts := signedIn(model)
		facts.Child = true
		facts.EncryptedTask = encrypted
		return facts
	}
	runPlanCases(t, []planCase{
		{"a parent has none", chain, signedIn("local/small"), "local:small"},
		{"its own first, and nobody twice", chain, child("local/small", false), "local:small cloud:shared cloud:big openai:gpt-5.5"},
		{"a combo is its own chain", chain, child("worker", false), "local:small cloud:big"},
		{"an encrypted task keeps only OpenAI", chain, child("local/small", true), "openai:gpt-5.5"},
		{"an encrypted task with no reader", nil, child("local/small", true), "refused: " + subagent.UnreadableTaskCode},
	})
}

func TestRefuseImagesForCombo(t *testing.T) {
	noImages := func(s *Settings) {
		both := s.Combos["both"]
		both.ImageInput = "disabled"
		s.Combos["both"] = both
	}
	runPlanCases(t, []planCase{
		{"switched off", noImages, Facts{Model: "worker", HasImage: true}, "refused: " + ImagesDisabled},
		{"switched off, with no image", noImages, Facts{Model: "worker"}, "local:small cloud:big"},
		{"as it comes", nil, Facts{Model: "worker", HasImage: true}, "local:small cloud:big"},
	})
}

func TestTheLowerCapHoldsForAChildAndNoneForASummary(t *testing.T) {
	settings := planSettings()
	settings.EffortCap = effort.High
	settings.ChildEffortCap = effort.Low
	v2 := subagent.Offer{Surface: subagent.V2}
	for want, facts := range map[effort.Level]Facts{
		effort.High: {Model: "worker", Purpose: responses.Turn, Offer: v2},
		effort.Low:  {Model: "worker", Purpose: responses.Turn, Offer: v2, Child: true},
		"":          {Model: "worker", Purpose: responses.Compaction, Offer: v2, Child: true},
	} {
		if got := Make(settings, facts).EffortCap; got != want {
			t.Errorf("%+v is capped at %q, want %q", facts, got, want)
		}
	}
}
