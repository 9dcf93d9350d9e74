package catalog

import (
	"cmp"
	_ "embed"
	"reflect"
	"slices"
	"strconv"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// routedMark begins the description of each routed row.
const routedMark = "Routed via opencodex"

//go:embed instructions.md
var instructions string

// Document returns the catalog in Codex's format, for the file and for the live
// answer alike. The same catalog always gives the same bytes.
func (c *Catalog) Document() *rawjson.Builder {
	b := new(rawjson.Builder).Raw(`{"models":[`)
	natives := unpacked{}
	for _, row := range c.Rows {
		switch {
		case row.native != nil:
			b.Next().Raw("\n").Object(row.nativeFields(natives.whole(row)))
		case !row.Disabled:
			c.writeRouted(b.Next().Raw("\n"), row)
		}
	}
	for _, row := range c.unlisted {
		c.writeRouted(b.Next().Raw("\n"), row)
	}
	return b.Raw("\n]}\n")
}

// SameDocument reports whether the two catalogs are sure to have the same Document.
func (c *Catalog) SameDocument(other *Catalog) bool {
	return c.account == other.account && reflect.DeepEqual(c.Rows, other.Rows) && reflect.DeepEqual(c.unlisted, other.unlisted)
}

// WrittenSlugs returns the slugs of the Document.
func (c *Catalog) WrittenSlugs() []string {
	slugs := make([]string, 0, len(c.Rows))
	for _, row := range slices.Concat(c.Rows, c.unlisted) {
		if c.Written(row) {
			slugs = append(slugs, row.Slug)
		}
	}
	return slugs
}

// nativeFields edits the row that Codex wrote.
func (r *Row) nativeFields(original rawjson.Object) rawjson.Object {
	fields := original.With("priority", rawjson.Value(strconv.Itoa(r.Priority)))
	if !r.Visible && fields.Get("visibility").Text().Is("list") {
		fields = fields.With("visibility", rawjson.String("hide"))
	}
	if len(r.Efforts) > len(r.RealEfforts) {
		levels := fields.Get("supported_reasoning_levels").Elements()
		for _, level := range r.Efforts {
			if !slices.Contains(r.RealEfforts, level) {
				levels = append(levels, levelJSON(level))
			}
		}
		fields = fields.With("supported_reasoning_levels", rawjson.Array(levels))
	}
	if r.PlainTasks {
		fields = withPlainTasks(fields)
	}
	if r.Surface == "" {
		return fields.With("multi_agent_version", nil)
	}
	return fields.With("multi_agent_version", rawjson.String(r.Surface))
}

// writeRouted builds a row from scratch: most fields of a native row would
// switch on features that only OpenAI's models have.
func (c *Catalog) writeRouted(b *rawjson.Builder, r *Row) {
	b.Raw(`{"slug":`).String(r.Slug).Key("display_name").String(r.DisplayName)
	b.Key("description").String(routedMark + " → " + r.Provider)
	b.Key("priority").Int(r.Priority)
	if r.Visible {
		b.Raw(`,"visibility":"list"`)
	} else {
		b.Raw(`,"visibility":"hide"`)
	}
	b.Raw(`,"supported_in_api":true,"shell_type":"unified_exec","apply_patch_tool_type":"freeform",` +
		`"support_verbosity":false,"supports_parallel_tool_calls":true,"supports_reasoning_summaries":true,"experimental_supported_tools":[],` +
		`"truncation_policy":{"mode":"tokens","limit":10000},"supported_reasoning_levels":[`)
	for _, level := range r.RoleEfforts() {
		b.Next().Value(levelJSON(level))
	}
	b.Raw("]")
	if r.DefaultEffort != "" {
		b.Key("default_reasoning_level").String(string(r.DefaultEffort))
	}
	r.writeWindow(b)
	b.Raw(`,"input_modalities":["text"`)
	if r.Images {
		b.Raw(`,"image"`)
	}
	b.Raw(`],"supports_search_tool":true`)
	if r.Provider == ComboProvider {
		b.Raw(`,"owned_by":"combo"`)
	}
	if c.account == NoAccount {
		b.Key("auto_review_model_override").String(r.Slug)
	}
	if r.Surface != "" {
		b.Key("multi_agent_version").String(r.Surface)
	}
	b.Key("base_instructions").Text(Instructions()).Raw("}")
}

// writeWindow leaves out the limits that nobody stated. Codex then compacts at nine
// tenths of the window in force, which may be the user's own.
func (r *Row) writeWindow(b *rawjson.Builder) {
	b.Key("context_window").Int(r.Window)
	compactAt := r.inputLimit
	if r.ceiling > 0 {
		b.Key("max_context_window").Int(r.ceiling)
		nearlyFull := r.ceiling * 9 / 10
		compactAt = min(nearlyFull, cmp.Or(compactAt, nearlyFull))
	}
	if compactAt > 0 {
		b.Key("auto_compact_token_limit").Int(compactAt)
	}
}

func levelJSON(level effort.Level) rawjson.Value {
	var description string
	switch level {
	case effort.None:
		description = "This model does not reason"
	case effort.Low:
		description = "Quick answers, little thinking"
	case effort.Medium:
		description = "Enough thinking for everyday work"
	case effort.High:
		description = "More thinking, for hard problems"
	case effort.XHigh:
		description = "Much more thinking, where the model has it"
	case effort.Max:
		description = "The most that this model offers"
	default:
		description = "The most, and it delegates without being asked"
	}
	return rawjson.Value(`{"effort":"` + string(level) + `","description":"` + description + `"}`)
}
