package codex

import (
	"cmp"
	"fmt"
	"math"

	"opencodex/app/codex/tomledit"
)

// Settings are the user's own: config.toml as it would be with our changes undone.
type Settings struct {
	// Model is the default model, a parked one too.
	Model string
	// Effort is that of a new thread, or "" for its model's default.
	Effort string
	// ModelWithoutUs is the user's model once we have left, or "" for Codex's own default.
	ModelWithoutUs string
	// ModelParked is set while Model is kept out of the file.
	ModelParked bool
	// CatalogPath is the user's own model_catalog_json, made absolute.
	CatalogPath string
	// ForeignRouting says why the routing is not ours to touch, and the remedy.
	// It is empty if we may wire.
	ForeignRouting string
	// V2Flag is features.multi_agent_v2, in either form.
	V2Flag bool
	// ToolsInCode has every model that runs code call the v2 agent tools from there.
	ToolsInCode bool
	// WebSearch is "disabled", "cached" or "live", or "" for Codex's default.
	WebSearch string
	// AgentsDisabled is set by agents.enabled = false.
	AgentsDisabled bool
	// ThreadLimit is the number of children, the root not counted, or 0 if unset.
	ThreadLimit int
	// SubagentModel and SubagentEffort are the user's own defaults for children.
	SubagentModel, SubagentEffort string

	// Wired is set while our routing is in the file, and BaseURL is then its address.
	Wired   bool
	BaseURL string
	// Held means that this routing leads nowhere, to keep a routed default model from OpenAI.
	Held bool
	// Predecessor is the pid of a live TypeScript opencodex that has the file wired, or 0.
	Predecessor int
}

// Read returns the user's settings and writes nothing. A missing file has none.
func (h Home) Read() (Settings, error) {
	d, err := h.load()
	if err != nil {
		return Settings{}, err
	}
	if err := d.checkTypes(); err != nil {
		return Settings{}, err
	}
	s := Settings{Predecessor: d.predecessor.pid}
	if s.Predecessor == 0 {
		// What a dead predecessor left counts too, so that the next command clears it.
		s.BaseURL = cmp.Or(d.baseURL(), d.predecessor.baseURL)
		s.Wired = s.BaseURL != ""
		s.Held = s.BaseURL == nowhere
	}
	d.undoAll()
	s.ForeignRouting = d.foreignRouting()
	s.Model = d.text(keyModel)
	s.ModelWithoutUs = s.Model
	if d.needsUs(s.Model) {
		s.ModelWithoutUs = d.journal.Displaced.Value().Text()
	}
	if parked := d.journal.Parked.Value().Text(); parked != "" && s.ForeignRouting == "" {
		s.Model = parked
		s.ModelParked = true
	}
	s.Effort = d.text(keyEffort)
	s.CatalogPath = h.resolve(d.text(keyCatalog))
	s.V2Flag = d.doc.Get(flagKey(d.doc)) == tomledit.True
	s.ToolsInCode = d.doc.Get(keyDirectToolsOnly) == tomledit.False
	s.WebSearch = d.text(keyWebSearch)
	s.AgentsDisabled = d.doc.Get(keyAgentsEnabled) == tomledit.False
	s.ThreadLimit = cmp.Or(d.doc.Get(keyThreads), d.doc.Get(keyThreadsAlias)).Int()
	if slots := d.doc.Get(keyV2Slots).Int(); slots > 0 {
		s.ThreadLimit = slots - 1
	}
	s.SubagentModel = d.text(keySubagentModel)
	s.SubagentEffort = d.text(keySubagentEffort)
	return s, nil
}

// checkTypes reports a setting of the wrong type, which stops Codex too and must
// not pass for an unset one. Restore and Edit go on regardless.
func (d *draft) checkTypes() error {
	for _, kind := range []struct {
		name string
		fits func(tomledit.Value) bool
		keys []tomledit.Key
	}{
		{"text in quotes", tomledit.Value.IsString, []tomledit.Key{
			keyModel, keyBaseURL, keyProvider, keyCatalog, keySubagentModel, keySubagentEffort,
		}},
		{"true or false, without quotes", tomledit.Value.IsBool, []tomledit.Key{flagKey(d.doc), keyAgentsEnabled}},
		{"a number from 1 up, without quotes", func(v tomledit.Value) bool { return v.Int() > 0 }, []tomledit.Key{
			keyThreads, keyThreadsAlias, keyV2Slots,
		}},
	} {
		for _, key := range kind.keys {
			if value := d.doc.Get(key); value != "" && !kind.fits(value) {
				return fmt.Errorf("%s, line %d: %s must be %s; correct that line and try again", d.home.ConfigPath(), d.doc.LineOf(key), key, kind.name)
			}
		}
	}
	return nil
}

// foreignRouting judges a draft whose routing is undone. It does not show the
// address, which may hold a secret.
func (d *draft) foreignRouting() string {
	const remedy = "so opencodex leaves the file alone; to use both, remove that line and add the provider with `ocx provider add`"
	if provider := d.text(keyProvider); provider != "" && provider != "openai" {
		return fmt.Sprintf("%s sets model_provider = %q, %s", d.home.ConfigPath(), provider, remedy)
	}
	if d.text(keyBaseURL) != "" {
		return fmt.Sprintf("%s sets an openai_base_url of your own, %s", d.home.ConfigPath(), remedy)
	}
	return ""
}

// Edit is a change of the user's own settings. A nil field keeps its setting.
type Edit struct {
	V2Flag *bool
	// ThreadLimit is the number of children on either surface; 0 removes the limit.
	ThreadLimit *int
	// Model is the default model; "" removes it.
	Model *string
	// ModelRouted says that Model works only through us although it has no slash.
	// While Codex is not wired, a routed model is parked until it is.
	ModelRouted bool
}

// Edit changes the user's own settings, which stay after Restore. It makes all
// of the changes or none.
func (h Home) Edit(e Edit) error {
	if limit := e.ThreadLimit; limit != nil && (*limit < 0 || *limit >= math.MaxInt32) {
		return fmt.Errorf("the thread limit cannot be %d; give the number of children, or 0 for Codex's default", *limit)
	}
	_, err := h.update(func(d *draft) error { return d.edit(e) })
	return err
}

func (d *draft) edit(e Edit) error {
	if err := d.predecessor.refusal(); err != nil {
		return err
	}
	for _, key := range d.managedKeys() {
		// The journal is about to forget a key that the user took over, so our comment must go too.
		if _, ok := d.ours(key); !ok {
			d.undo(key)
		}
	}
	if e.V2Flag != nil {
		d.editFlag(*e.V2Flag)
	}
	if e.ThreadLimit != nil {
		d.editThreadLimit(*e.ThreadLimit)
	}
	if e.Model != nil {
		d.editModel(*e.Model, e.ModelRouted)
	}
	return nil
}

func (d *draft) editFlag(on bool) {
	key := flagKey(d.doc)
	_, suppressed := d.ours(key)
	d.undo(key)
	if on != (d.doc.Get(key) == tomledit.True) {
		d.doc.Set(key, tomledit.Bool(on))
	}
	d.journal.SuppressV2 = d.journal.SuppressV2 || suppressed
	if d.baseURL() != "" {
		d.suppressFlag()
	}
}

func (d *draft) editThreadLimit(children int) {
	if children == 0 {
		d.doc.Delete(keyThreads)
		d.doc.Delete(keyThreadsAlias)
		d.doc.Delete(keyV2Slots)
		return
	}
	if d.doc.Get(keyThreads) == "" && d.doc.Get(keyThreadsAlias) != "" {
		d.doc.Set(keyThreadsAlias, tomledit.Int(children))
	} else {
		d.doc.Set(keyThreads, tomledit.Int(children))
		d.doc.Delete(keyThreadsAlias)
	}
	// This one wins on v2, and counts the root.
	if d.doc.Get(keyV2Slots) != "" {
		d.doc.Set(keyV2Slots, tomledit.Int(children+1))
	}
}

func (d *draft) editModel(model string, routed bool) {
	standIn, hadStandIn := d.ours(keyModel)
	d.undo(keyModel)
	d.journal.Parked = tomledit.Line{}
	if !d.needsUs(d.text(keyModel)) {
		d.journal.Displaced = d.doc.Line(keyModel[0])
	}
	if model == "" {
		d.journal.Displaced = tomledit.Line{}
		d.doc.Delete(keyModel)
		if hadStandIn {
			d.set(keyModel, standIn.Value)
		}
		return
	}
	if d.text(keyModel) != model {
		d.doc.Set(keyModel, tomledit.String(model))
	}
	switch wired := d.baseURL() != "" || d.predecessor.wired; {
	case wired && routed:
		d.journal.Aliases = append([]string{model}, d.journal.Aliases...)
	case !wired && (routed || hasSlash(model)) && d.foreignRouting() == "":
		d.park()
	}
}
