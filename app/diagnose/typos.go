package diagnose

import (
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/internal/suggest"
	"opencodex/proxy/combo"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// predecessorKeys are the TypeScript opencodex's keys that look like slips for ours.
var predecessorKeys = []string{"apiKeys", "model", "provider"}

var placeholder = regexp.MustCompile(`\{\{[^{}]{1,40}\}\}`)

// Typos returns the words in the settings that are close to ones which would have an effect.
func Typos(v *state.View) []api.Problem {
	var f findings
	c := v.Config
	f.mistypedKeys("", c.Unknown, outerKeys(setting.Rows()))
	f.mistypedInTeam("", c.AsWritten())
	for _, name := range slices.Sorted(maps.Keys(c.SavedTeams)) {
		f.mistypedKeys("savedTeams."+name+".", c.SavedTeams[name], outerKeys(setting.TeamRows()))
		f.mistypedInTeam("savedTeams."+name+".", rawjson.Value(c.SavedTeams[name]).Object())
	}
	for i, model := range c.CustomModels {
		f.mistypedKeys("customModels."+strconv.Itoa(i)+".", model.Unknown, keysOf[config.CustomModel]())
	}
	for _, p := range c.Providers {
		f.mistypedKeys("providers."+p.Name+".", p.Unknown, keysOf[provider.Config]())
		f.tinySize("providers."+p.Name+".contextWindow", p.ContextWindow)
		f.checkPrices("providers."+p.Name+".modelCosts.", p.ModelCosts)
	}
	f.tinySize("contextCapValue", c.ContextCap)
	for _, id := range slices.Sorted(maps.Keys(c.Combos)) {
		f.mistypedKeys("combos."+id+".", c.Combos[id].Unknown, keysOf[combo.Config]())
		for i, target := range c.Combos[id].Targets {
			f.mistypedKeys("combos."+id+".targets."+strconv.Itoa(i)+".", target.Unknown, keysOf[combo.Target]())
			f.unlisted(v, target.Provider, target.Model, "combos."+id)
		}
	}
	for _, p := range c.Providers {
		f.unlisted(v, p.Name, p.DefaultModel, "providers."+p.Name+".defaultModel")
	}
	for _, typed := range placeholder.FindAllString(c.Prompt, -1) {
		if nearest := suggest.Within(2, typed, []string{"{{model}}", "{{effort}}", "{{roster}}"}); nearest != "" && nearest != typed {
			f.add(api.Warning, messages.MistypedPlaceholder, nil, typed, nearest)
		}
	}
	return f
}

// mistypedInTeam looks inside the limits and the roles, of the file or of a saved team.
func (f *findings) mistypedInTeam(place string, team rawjson.Object) {
	f.mistypedKeys(place+"subagentTreeLimits.", jsontext.Value(team.Get("subagentTreeLimits")), keysOf[setting.TreeLimits]())
	for _, role := range team.Get("subagentRoles").Object() {
		f.mistypedKeys(place+"subagentRoles."+role.Name+".", jsontext.Value(role.Value), keysOf[setting.Role]())
	}
}

// checkPrices finds those that are passed over, which leaves their model outside every budget.
func (f *findings) checkPrices(place string, prices map[string]provider.ModelCost) {
	for _, id := range slices.Sorted(maps.Keys(prices)) {
		f.mistypedKeys(place+id+".", prices[id].Unknown, keysOf[provider.ModelCost]())
		if err := prices[id].Check(); err != nil {
			f.add(api.Warning, messages.PriceUnusable, nil, place+id, err.Error())
		}
	}
}

func outerKeys(rows []setting.Row) (keys []string) {
	for _, row := range rows {
		outer, _, _ := strings.Cut(row.Key, ".")
		keys = append(keys, outer)
	}
	return keys
}

func keysOf[T any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// mistypedKeys passes over keys that are like none of ours: another program may know them.
func (f *findings) mistypedKeys(place string, object jsontext.Value, known []string) {
	for _, member := range rawjson.Value(object).Object() {
		nearest := suggest.Within(min(2, (len(member.Name)+1)/3), member.Name, known)
		if nearest != "" && nearest != member.Name && (place != "" || !slices.Contains(predecessorKeys, member.Name)) {
			f.add(api.Warning, messages.MistypedKey, nil, place+member.Name, nearest)
		}
	}
}

// tinySize finds a number of tokens that was meant in thousands.
func (f *findings) tinySize(key string, tokens int) {
	if tokens > 0 && tokens < setting.LeastSensibleWindow {
		f.add(api.Warning, messages.SizeTooSmall, nil, key, strconv.Itoa(tokens))
	}
}

// Unlisted returns the problem of a model that a setting names and its provider does not list, if it is one.
func Unlisted(v *state.View, name, id, namedIn string) []api.Problem {
	var f findings
	f.unlisted(v, name, id, namedIn)
	return f
}

func (f *findings) unlisted(v *state.View, name, id, namedIn string) {
	p := v.Snapshot.Provider(name)
	if p == nil || !p.Usable() || id == "" || v.Health.Model(name, name+"/"+id).State == api.Working {
		return
	}
	if problem, found := notListed(v, p, id, namedIn); found {
		*f = append(*f, problem)
	}
}

// Listed returns the ids that a provider's own list or its user's `models` vouch for. It
// is empty while they cannot tell.
func Listed(v *state.View, p *provider.Provider) []string {
	if p.Discovers() && p.Discovered() == 0 {
		return nil
	}
	ids := slices.Clone(p.Config.Models)
	for _, m := range v.Lists[p.Name].Models {
		ids = append(ids, m.ID)
	}
	return ids
}

func notListed(v *state.View, p *provider.Provider, id, namedIn string) (api.Problem, bool) {
	ids := Listed(v, p)
	spelled := func(listed string) bool { return listed == id || strings.ReplaceAll(listed, "/", "-") == id }
	if len(ids) == 0 || slices.ContainsFunc(ids, spelled) {
		return api.Problem{}, false
	}
	nearest := suggest.Within(math.MaxInt, id, ids)
	return messages.New(api.Warning, messages.NotListed, listModels(), p.Name+"/"+id, namedIn, p.Name+"/"+nearest), true
}
