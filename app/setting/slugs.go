package setting

import "slices"

// ReplaceModels puts each model that a setting names through replace.
func (v *Values) ReplaceModels(replace func(slug string) string) {
	v.replaceInSavedTeams(replace)
	v.eachModel(func(_ Row, slug *string) { *slug = replace(*slug) })
	chains := map[string][]string{}
	for slug, chain := range v.FallbackByModel {
		chains[replace(slug)] = chain
	}
	v.FallbackByModel = chains
}

// Naming returns the keys of the settings that put a model to work, for any that matches.
func (v Values) Naming(matches func(slug string) bool) (keys []string) {
	v.eachModel(func(row Row, slug *string) {
		onlyLists := row.Key == "disabledModels" || row.Key == "modelPickerOrder"
		if matches(*slug) && !onlyLists && !slices.Contains(keys, row.Key) {
			keys = append(keys, row.Key)
		}
	})
	return keys
}

// eachModel visits each place that may name a model. A setting whose Kind is Structure must be added here.
func (v *Values) eachModel(visit func(row Row, slug *string)) {
	for _, row := range Rows() {
		field := row.field(v)
		switch {
		case row.Kind == Model:
			visit(row, field.Addr().Interface().(*string))
		case row.Kind == ModelList:
			visitList(row, field.Interface().([]string), visit)
		case row.Key == "subagentRoles":
			v.eachRoleModel(func(slug *string) { visit(row, slug) })
		case row.Key == "subagentModelFallbackByModel":
			for _, chain := range v.FallbackByModel {
				visitList(row, chain, visit)
			}
		}
	}
}

func visitList(row Row, slugs []string, visit func(Row, *string)) {
	for i := range slugs {
		visit(row, &slugs[i])
	}
}
