// Package catalog builds the list of models that Codex is given: its rows, their
// order, their surfaces, ladders and windows. It is pure.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// Mode is the global choice of sub-agent surface.
type Mode string

// The modes. People see Base as "base"; it is stored and reported as "default".
const (
	V1   Mode = "v1"
	Base Mode = "default"
	V2   Mode = "v2"
)

// Modes returns them in the order that people are shown them.
func Modes() []Mode { return []Mode{V1, Base, V2} }

// Label returns the mode as people see it.
func (m Mode) Label() string {
	if m == Base {
		return "base"
	}
	return string(m)
}

// The providers that rows have besides the user's own.
const (
	NativeProvider = "openai"
	ComboProvider  = "combo"
)

// spawnableRows is how many models a Codex without list_agent_models offers.
const spawnableRows = 5

// Row is one model of the catalog.
type Row struct {
	Slug string
	// Provider and ID are where requests go, and under which name.
	Provider, ID string
	DisplayName  string
	Priority     int
	// Visible rows are in Codex's picker.
	Visible bool
	// Disabled rows were switched off by the user. They still answer requests.
	Disabled bool
	// Pin is the row's own surface, and Surface the one that Codex is told.
	// Empty leaves the choice to Codex's flag.
	Pin, Surface string
	// Efforts are advertised; RealEfforts are what the model takes, nil if unknown.
	Efforts, RealEfforts []effort.Level
	DefaultEffort        effort.Level
	// Window is advertised; RealWindow is before any cap, 0 if unknown.
	Window, RealWindow int
	Images             bool
	// Searches and Sees are what a routed model does by itself. Images may count on a lender.
	Searches, Sees bool
	// PlainTasks means that we have it call the v2 agent tools from code, which leaves its tasks unencrypted.
	PlainTasks bool

	ceiling    int
	inputLimit int
	inAPI      bool
	ofRole     bool
	// native is the row as Codex wrote it, and nil for a routed one.
	native rawjson.Object
	// packedIn, if set, has it at packedAt, and native lacks its prompts.
	packedIn *packedList
	packedAt int
}

// Native reports whether the row is served on the user's own Codex login.
func (r *Row) Native() bool { return r.Provider == NativeProvider }

// SpawnEffort returns level as a spawn of this row must name it, or "".
func (r *Row) SpawnEffort(level effort.Level) effort.Level {
	if len(r.Efforts) == 0 {
		return ""
	}
	return level.Clamp(r.Efforts)
}

// RoleEfforts returns what a role on this row may name. Codex fails the spawn of a role
// whose effort its model lacks, so a model that has none offers effort.None.
func (r *Row) RoleEfforts() []effort.Level {
	if len(r.Efforts) == 0 && r.ofRole && !r.Native() {
		return []effort.Level{effort.None}
	}
	return r.Efforts
}

// Input is everything that a catalog depends on.
type Input struct {
	// Natives come from NativeRows.
	Natives []Row
	// Routed holds the providers' models and the combos, in order.
	Routed []Routed

	Mode           Mode
	KeepNativeOnV1 bool
	// PlainTasks turns plain v2 tasks on in the rows that offer them.
	PlainTasks bool
	Disabled   []string
	// Featured rows are ranked first, in this order.
	Featured []string
	// Chosen are the routed models that Codex's own settings name. Each gets a hidden row
	// if it has no other, so that Codex asks us for it and does not take another model.
	Chosen []string
	// OfRoles are the models that roles name.
	OfRoles []string
	// KeepDefault keeps the row that Codex would pick ahead of featured ones.
	KeepDefault bool
	Account     Account
}

// Account is what the user's login can reach.
type Account uint8

// The accounts. NoAccount is only for people who have a routed model in its place.
const (
	ChatGPT Account = iota
	APIKey
	NoAccount
)

// Catalog is an immutable list of models.
type Catalog struct {
	// Rows has the native rows in Codex's order, then the routed ones.
	Rows    []*Row
	account Account
	bySlug  map[string]*Row
	// spawnable are the first visible rows that can be v2 children.
	spawnable []*Row
	// unlisted are the hidden rows of chosen models. Only Codex is given them.
	unlisted []*Row
	// prompts are those of the native rows, read when they are first needed.
	prompts func() []prompt
}

// Build makes the catalog. The mode is its last pass.
func Build(in Input) *Catalog {
	c := &Catalog{account: in.Account, bySlug: make(map[string]*Row, len(in.Natives)+2*len(in.Routed))}
	natives := in.Natives
	c.prompts = sync.OnceValue(func() []prompt { return nativePrompts(natives) })
	priority := 0
	for _, row := range in.Natives {
		row.Visible = row.Visible && in.Account != NoAccount
		c.add(&row)
		priority = max(priority, row.Priority)
	}
	for _, model := range in.Routed {
		priority++
		c.addRouted(model, priority)
	}
	for _, slug := range in.Disabled {
		if row := c.Find(slug); row != nil {
			row.Disabled = true
			row.Visible = false
		}
	}
	for _, slug := range in.OfRoles {
		if row := c.Find(slug); row != nil {
			row.ofRole = true
		}
	}
	c.feature(in)
	for _, row := range c.Rows {
		row.Surface = surface(row, in)
		row.PlainTasks = in.PlainTasks && row.OffersPlainTasks() && row.Surface != string(V1)
	}
	for _, slug := range in.Chosen {
		priority++
		c.addUnlisted(slug, priority, in)
	}
	for _, row := range c.Ranked() {
		if len(c.spawnable) < spawnableRows && row.Surface != string(V1) && row.Surface != "disabled" {
			c.spawnable = append(c.spawnable, row)
		}
	}
	return c
}

func (c *Catalog) addUnlisted(slug string, priority int, in Input) {
	row := c.Find(slug)
	switch {
	case slug == "", row != nil && (row.Native() || !row.Disabled):
		return
	case row == nil:
		providerName, id, _ := strings.Cut(slug, "/")
		row = newRoutedRow(Routed{Provider: providerName, ID: id, Images: true}, slug, priority)
		row.Visible = false
		row.Surface = surface(row, in)
	}
	if !slices.ContainsFunc(c.unlisted, func(other *Row) bool { return other.Slug == row.Slug }) {
		c.unlisted = append(c.unlisted, row)
	}
}

func (c *Catalog) add(row *Row) {
	c.Rows = append(c.Rows, row)
	c.bySlug[row.Slug] = row
}

func surface(row *Row, in Input) string {
	switch {
	case in.Mode == V1, in.Mode == V2 && in.KeepNativeOnV1 && row.Native():
		return string(V1)
	case in.Mode == V2:
		return string(V2)
	}
	return row.Pin
}

// feature ranks rows ahead of all others, leaving those as they are.
func (c *Catalog) feature(in Input) {
	var first []*Row
	for _, slug := range in.Featured {
		if row := c.Find(slug); row != nil && row.Visible && !slices.Contains(first, row) {
			first = append(first, row)
		}
	}
	ranked := c.Ranked()
	if len(first) == 0 || len(ranked) == 0 {
		return
	}
	if in.KeepDefault {
		first = slices.Insert(slices.DeleteFunc(first, func(r *Row) bool { return r == ranked[0] }), 0, ranked[0])
	}
	top := slices.MinFunc(c.Rows, byPriority).Priority
	for i, row := range first {
		row.Priority = top - len(first) + i
	}
}

func byPriority(a, b *Row) int { return cmp.Compare(a.Priority, b.Priority) }

// Ranked returns the rows of the user's picker, in its order. With no model in
// its configuration, Codex uses the first.
func (c *Catalog) Ranked() []*Row {
	rows := slices.DeleteFunc(slices.Clone(c.Rows), func(r *Row) bool { return !c.Listed(r) })
	slices.SortStableFunc(rows, byPriority)
	return rows
}

// Written reports whether Codex is given the row, and so can start a thread or a child on it.
func (c *Catalog) Written(r *Row) bool {
	return r.Native() || !r.Disabled || slices.Contains(c.unlisted, r)
}

// Listed reports whether the user's picker shows the row.
func (c *Catalog) Listed(r *Row) bool { return r.Visible && (r.inAPI || c.account != APIKey) }

// Find returns the row that slug names, in its catalog spelling or as
// provider/id, or nil.
func (c *Catalog) Find(slug string) *Row {
	if row := c.bySlug[slug]; row != nil {
		return row
	}
	if id, ok := strings.CutPrefix(slug, NativeProvider+"/"); ok && c.bySlug[id] != nil && c.bySlug[id].Native() {
		return c.bySlug[id]
	}
	return nil
}

// Exclusion is why a model cannot be named to a v2 parent.
type Exclusion string

// The exclusions.
const (
	Missing      Exclusion = "missing_catalog_entry"
	Hidden       Exclusion = "picker_hidden"
	Incompatible Exclusion = "surface_incompatible"
	OutsideLimit Exclusion = "outside_display_limit"
)

// Eligible returns the row if a v2 parent may be told to spawn it, and
// otherwise why not. ListsModels is whether Codex offers list_agent_models.
func (c *Catalog) Eligible(slug string, listsModels bool) (*Row, Exclusion) {
	switch row := c.Find(slug); {
	case row == nil:
		return nil, Missing
	case !c.Listed(row):
		return nil, Hidden
	case row.Surface == "disabled", !listsModels && row.Surface == string(V1):
		return nil, Incompatible
	case !listsModels && !slices.Contains(c.spawnable, row):
		return nil, OutsideLimit
	default:
		return row, ""
	}
}
