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
	var known []string
	for _, row := range setting.Rows() {
		outer, _, _ := strings.Cut(row.Key, ".")
		known = append(known, outer)
	}
	f.mistypedKeys("", c.Unknown, known)
	for _, p := range c.Providers {
		f.mistypedKeys("providers."+p.Name+".", p.Unknown, keysOf[provider.Config]())
		f.tinySize("providers."+p.Name+".contextWindow", p.ContextWindow)
	}
	f.tinySize("contextCapValue", c.ContextCap)
	for _, id := range slices.Sorted(maps.Keys(c.Combos)) {
		f.mistypedKeys("combos."+id+".", c.Combos[id].Unknown, keysOf[combo.Config]())
		for _, target := range c.Combos[id].Targets {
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

func keysOf[T any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// mistypedKeys passes over keys that are like none of ours: another program may know them.
func (f *findings) mistypedKeys(place string, unknown jsontext.Value, known []string) {
	for _, member := range rawjson.Value(unknown).Object() {
		nearest := suggest.Within(min(2, len(member.Name)/3), member.Name, known)
		if nearest != "" && (place != "" || !slices.Contains(predecessorKeys, member.Name)) {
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
