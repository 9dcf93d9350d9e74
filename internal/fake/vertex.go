package fake

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// The made-up credentials that the fake of Vertex AI takes.
const (
	VertexKey    = "AIza-made-up"
	GoogleToken  = "ya29.made-up"
	refreshToken = "made-up-refresh-token"
)

// Vertex is a running fake of Vertex AI, and of the service that gives Google's tokens.
type Vertex struct {
	// URL is a project's location, and TokenURL where logins are renewed.
	URL, TokenURL string
	// Tokens counts those that were given.
	Tokens atomic.Int32
}

// StartVertex serves fakes of Anthropic and Gemini as Vertex AI does.
func StartVertex(t testing.TB, claude, gemini *Server) *Vertex {
	const location = "/v1/projects/mine/locations/global"
	v := new(Vertex)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /token", v.giveToken)
	routes.HandleFunc("POST "+location+"/publishers/{publisher}/models/{call}", func(w http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body)
		model, method, _ := strings.Cut(in.PathValue("call"), ":")
		call := in.PathValue("publisher") + ":" + method
		hasToken := in.Header.Get("Authorization") == "Bearer "+GoogleToken
		forGemini := call == "google:streamGenerateContent"
		asClaude := unwrapClaude(body, "vertex-2023-10-16", strings.ReplaceAll(model, "@", "-"))
		switch {
		case !hasToken && (!forGemini || in.Header.Get("X-Goog-Api-Key") != VertexKey):
			http.Error(w, `{"error":{"code":401,"message":"Expected OAuth 2 access token.","status":"UNAUTHENTICATED"}}`, http.StatusUnauthorized)
		case forGemini && !strings.Contains(string(body), "includeServerSideToolInvocations"):
			passOn(w, gemini.relay(in, "/v1beta/models/"+in.PathValue("call")+"?"+in.URL.RawQuery, body))
		case call == "anthropic:streamRawPredict" && asClaude != nil:
			passOn(w, claude.relay(in, "/v1/messages", asClaude.bytes()))
		default:
			t.Errorf("the fake of Vertex refused %s", in.URL)
			http.Error(w, `{"error":{"code":400,"status":"INVALID_ARGUMENT"}}`, http.StatusBadRequest)
		}
	})
	origin := startFront(t, routes)
	v.URL = origin + location
	v.TokenURL = origin + "/token"
	return v
}

// UserLogin returns the file that `gcloud auth application-default login` would write.
func (v *Vertex) UserLogin() string {
	return fmt.Sprintf(`{"type":"authorized_user","client_id":"made-up","client_secret":"made-up","quota_project_id":"payer",`+
		`"refresh_token":%q,"token_uri":%q}`, refreshToken, v.TokenURL)
}

func (v *Vertex) giveToken(w http.ResponseWriter, in *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	isServiceAccount := strings.Count(in.FormValue("assertion"), ".") == 2
	if in.FormValue("refresh_token") != refreshToken && !isServiceAccount {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprint(w, `{"error":"invalid_grant","error_description":"Token has been expired or revoked."}`)
		return
	}
	v.Tokens.Add(1)
	_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3599}`, GoogleToken)
}
