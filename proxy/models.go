package proxy

import (
	"io"
	"net/http"
	"slices"

	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/front"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/route"
)

type listedModel struct {
	ID             string         `json:"id"`
	Object         string         `json:"object"`
	Created        int            `json:"created"`
	OwnedBy        string         `json:"owned_by"`
	SupportsEffort bool           `json:"supports_reasoning_effort,omitzero"`
	Effort         effort.Level   `json:"reasoning_effort,omitzero"`
	Efforts        []listedEffort `json:"reasoning_efforts,omitempty"`
}

type listedEffort struct {
	Value   effort.Level `json:"value"`
	Label   effort.Level `json:"label"`
	Default bool         `json:"default,omitzero"`
}

// serveModels answers Codex with its catalog, and anyone else in OpenAI's format.
func serveModels(w http.ResponseWriter, r *http.Request, models *catalog.Catalog) {
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Query().Has("client_version") {
		// The answer would replace Codex's own list.
		if route.HasLogin(r.Header) && !slices.ContainsFunc(models.Rows, (*catalog.Row).Native) {
			const message = "opencodex has not found Codex, so it does not know the native models; see `ocx doctor`"
			front.WriteError(w, http.StatusServiceUnavailable, "codex_not_found", message)
			return
		}
		_, _ = io.Copy(w, struct{ io.Reader }{models.Document().Reader()}) // in blocks, not in pieces; the caller may be gone
		return
	}
	list := struct {
		Object string        `json:"object"`
		Data   []listedModel `json:"data"`
	}{Object: "list"}
	for _, row := range models.Rows {
		if !row.Visible {
			continue
		}
		m := listedModel{ID: row.Slug, Object: "model", OwnedBy: row.Provider, SupportsEffort: len(row.Efforts) > 0, Effort: row.DefaultEffort}
		if !row.Native() && row.Provider != catalog.ComboProvider {
			m.ID = row.Provider + "/" + row.ID
		}
		for _, level := range row.Efforts {
			m.Efforts = append(m.Efforts, listedEffort{level, level, level == row.DefaultEffort})
		}
		list.Data = append(list.Data, m)
	}
	_, _ = w.Write(rawjson.Encode(list)) // the caller may be gone
}
