// Package vertex has what Google's Vertex AI puts around Claude's and Gemini's own
// protocols: an address for each model, and Google's tokens.
package vertex

import (
	"net/url"
	"strings"

	"opencodex/proxy/provider"
)

// Endpoint is where one publisher's models are, under a base URL that ends in a
// project's location, or in the version for express mode.
type Endpoint struct {
	provider.NoList
	Publisher string
	// Call is the method, with any query.
	Call string
}

// AnswerURL returns the address that a prompt is posted to, which names the model.
func (e Endpoint) AnswerURL(t provider.Target) string {
	return root(t) + "/publishers/" + e.Publisher + "/models/" + url.PathEscape(t.WireModel()) + ":" + e.Call
}

// root moves a location to the host that serves it, so that the user names it only once.
func root(t provider.Target) string {
	const globalOrigin = "https://aiplatform.googleapis.com"
	base := t.BaseURL()
	if base == t.Provider.Config.Origin() {
		return base + "/v1"
	}
	path, isGlobal := strings.CutPrefix(base, globalOrigin+"/")
	_, location, _ := strings.Cut(path, "/locations/")
	switch {
	case !isGlobal, location == "", location == "global", strings.Trim(location, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return base
	case location == "us", location == "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com/" + path
	default:
		return "https://" + location + "-aiplatform.googleapis.com/" + path
	}
}
