package catalog

import (
	"cmp"
	"slices"
	"strings"

	"opencodex/proxy/effort"
)

// UnknownWindow is assumed for a model whose window nobody stated.
const UnknownWindow = 128_000

// Routed describes a provider's model or a combo.
type Routed struct {
	Provider, ID string
	// Alias, if set, is the slug in place of provider/id.
	Alias       string
	DisplayName string
	// Window and InputLimit are 0 if unknown. Cap is 0 if there is none.
	Window, InputLimit, Cap int
	// Assumed marks a Window that neither the provider nor the user stated.
	Assumed bool
	// Efforts is nil if unknown, and empty for a model with no effort control.
	Efforts       []effort.Level
	DefaultEffort effort.Level
	Images        bool
	// Searches and Sees are what it does by itself. Images may count on a lender.
	Searches, Sees bool
}

// Slug returns the name that the model gets in the catalog unless another has it.
// Codex reads what follows a slash as a native slug, so there is only one.
func (m Routed) Slug() string {
	return cmp.Or(m.Alias, m.Provider+"/"+strings.ReplaceAll(m.ID, "/", "-"))
}

// CappedWindow returns the window that Codex is told. A cap never raises one.
func (m Routed) CappedWindow() int {
	window := cmp.Or(m.Window, UnknownWindow)
	return min(window, cmp.Or(m.Cap, window))
}

// ceiling returns the most that Codex's own model_context_window may make of the
// window, or 0 for no limit. What we only assume never overrules the user.
func (m Routed) ceiling() int {
	if m.Window == 0 || m.Assumed {
		return m.Cap
	}
	return m.CappedWindow()
}

func (c *Catalog) addRouted(m Routed, priority int) {
	spelledOut := m.Provider + "/" + m.ID
	slug := m.Slug()
	if taken := c.bySlug[slug]; taken != nil && (taken.Native() || m.Alias != "") {
		// An alias takes the place of the row that had its name.
		c.Rows = slices.DeleteFunc(c.Rows, func(r *Row) bool { return r == taken })
		priority = taken.Priority
	} else if taken != nil {
		for slug = spelledOut; c.bySlug[slug] != nil; {
			slug += "-"
		}
	}
	row := newRoutedRow(m, slug, priority)
	c.add(row)
	if c.bySlug[spelledOut] == nil {
		c.bySlug[spelledOut] = row
	}
}

func newRoutedRow(m Routed, slug string, priority int) *Row {
	row := &Row{
		Slug: slug, Provider: m.Provider, ID: m.ID, DisplayName: cmp.Or(m.DisplayName, slug), Priority: priority, Visible: true,
		RealEfforts: m.Efforts, Efforts: withTopRungs(m.Efforts),
		Window: m.CappedWindow(), RealWindow: m.Window, Images: m.Images, Searches: m.Searches, Sees: m.Sees,
		ceiling: m.ceiling(), inputLimit: m.InputLimit, inAPI: true,
	}
	if m.Efforts == nil {
		row.Efforts = effort.Ladder()
	}
	switch {
	case m.DefaultEffort != "":
		row.DefaultEffort = row.SpawnEffort(m.DefaultEffort)
	case slices.Contains(row.Efforts, effort.Medium):
		row.DefaultEffort = effort.Medium
	default:
		row.DefaultEffort = row.SpawnEffort(effort.High)
	}
	return row
}

// Combine returns what a combo can promise: what all of its members can do.
func Combine(members []Routed) Routed {
	combo := Routed{Provider: ComboProvider, Assumed: true, Images: true}
	reasons := false
	for _, m := range members {
		combo.Window = min(m.CappedWindow(), cmp.Or(combo.Window, m.CappedWindow()))
		if m.ceiling() > 0 {
			combo.Cap = min(m.ceiling(), cmp.Or(combo.Cap, m.ceiling()))
		}
		if m.InputLimit > 0 {
			combo.InputLimit = min(m.InputLimit, cmp.Or(combo.InputLimit, m.InputLimit))
		}
		combo.Images = combo.Images && m.Images
		reasons = reasons || m.Efforts == nil || len(m.Efforts) > 0
		if common := slices.DeleteFunc(slices.Clone(m.Efforts), func(l effort.Level) bool {
			return combo.Efforts != nil && !slices.Contains(combo.Efforts, l)
		}); len(common) > 0 {
			combo.Efforts = common
		}
	}
	if !reasons {
		combo.Efforts = []effort.Level{}
	}
	return combo
}
