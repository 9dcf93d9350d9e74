package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// NativeRows reads the "models" of a catalog in Codex's format.
func NativeRows(models []rawjson.Object) ([]Row, error) {
	if len(models) == 0 {
		return nil, errors.New(`it has no "models"`)
	}
	rows := make([]Row, len(models))
	for i, fields := range models {
		rows[i] = nativeRow(fields)
		if rows[i].Slug == "" {
			return nil, fmt.Errorf(`model %d has no "slug"`, i+1)
		}
	}
	return rows, nil
}

// CameFromUs reports whether a row that was read as native is a routed one.
func (r *Row) CameFromUs() bool { return r.native.Get("description").Text().HasPrefix(routedMark) }

func nativeRow(fields rawjson.Object) Row {
	text := func(name string) string { return fields.Get(name).Text().String() }
	number := func(name string) int {
		n, _ := strconv.Atoi(string(fields.Get(name))) // absent is 0
		return n
	}
	row := Row{
		Slug: text("slug"), Provider: NativeProvider, ID: text("slug"), DisplayName: text("display_name"),
		Priority: number("priority"), Visible: text("visibility") == "list", Pin: text("multi_agent_version"),
		DefaultEffort: effort.Level(text("default_reasoning_level")),
		Window:        number("context_window"), RealWindow: number("context_window"),
		Images: fields.Get("input_modalities") == nil || rawjson.Text(fields.Get("input_modalities")).Contains(`"image"`),
		inAPI:  fields.Get("supported_in_api").Kind() != 'f',
		native: fields,
	}
	var levels []effort.Level
	for _, level := range fields.Get("supported_reasoning_levels").Elements() {
		levels = append(levels, effort.Level(level.Object().Get("effort").Text().String()))
	}
	row.RealEfforts = effort.Sorted(levels)
	row.Efforts = row.RealEfforts
	if !slices.Contains(levels, effort.Max) {
		row.Efforts = withTopRungs(row.RealEfforts)
	}
	return row
}

// withTopRungs adds max, so that a spawn may ask for it, and ultra, which turns
// on proactive delegation. Requests are clamped to the real ladder later.
func withTopRungs(levels []effort.Level) []effort.Level {
	if len(levels) == 0 {
		return nil
	}
	return effort.Sorted(slices.Concat(levels, []effort.Level{effort.Max, effort.Ultra}))
}

// NativeEfforts returns the real ladder of a native model, or nil if unknown.
func (c *Catalog) NativeEfforts(id string) []effort.Level {
	// These stop at xhigh, whatever the installed Codex lists.
	for _, family := range []string{"gpt-5.5", "gpt-5.4"} {
		if id == family || strings.HasPrefix(id, family+"-") {
			return effort.UpTo(effort.XHigh)
		}
	}
	if row := c.Find(id); row != nil && row.Native() && len(row.RealEfforts) > 0 {
		return row.RealEfforts
	}
	return nil
}
