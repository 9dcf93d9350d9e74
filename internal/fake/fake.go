// Package fake runs strict loopback stand-ins for the services that opencodex
// talks to. Each checks its key, refuses what the real service refuses and in
// its words, and signs the reasoning that it hands out. The package imports
// nothing of the product, so that it can judge it.
//
//	claude := fake.Start(t, fake.Config{Protocol: fake.Anthropic, Script: fake.Say("hello")})
//	// point a provider at claude.URL with claude.Key, ask for claude.Model(), then:
//	claude.Requests()[0].Has("the prompt")
//
// A request that a fake refuses fails the test, unless Config.AllowRejections is set.
package fake

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// Protocol is an upstream's wire format. All but Native are also the names of the adapters.
type Protocol string

// The protocols.
const (
	Chat      Protocol = "openai-chat"
	Anthropic Protocol = "anthropic"
	Gemini    Protocol = "google"
	Responses Protocol = "openai-responses"
	Azure     Protocol = "azure-openai"
	Native    Protocol = "native" // the ChatGPT backend and OpenAI's API, told apart by the login
)

// Model is a model that a fake serves. The rules that differ between models follow from the id.
type Model struct {
	ID     string
	Window int
}

// Config describes a fake. Only Protocol is required.
type Config struct {
	Protocol Protocol
	Flavour  Flavour // Chat only
	Script   Script  // the default says "ok"
	Models   []Model // the default is a few of the vendor's; Native serves any bare name
	Key      string  // the default is random; signatures hold for one key only

	// AllowRejections keeps refused requests from failing the test.
	AllowRejections bool

	RefuseUpgrade int    // Native: the status that answers a WebSocket handshake
	EncryptTasks  bool   // Native: encrypt the messages of v2 agent calls, as the real backend does
	Catalog       []byte // Native: the answer to /models?client_version=; the default is a 404
}

// Server is a running fake. It stops when the test ends.
type Server struct {
	Config        // with the defaults filled in; read-only
	URL    string // the base URL, in the form that the vendor documents

	dialect dialect
	stopped chan struct{}
	plan    atomic.Pointer[[]PlanWindow]

	mu       sync.Mutex // guards the rest
	script   Script
	requests []*Request
	others   []*Request
	open     int
	peak     int
}

// dialect is what differs between the protocols.
type dialect interface {
	// generates reports whether the path is the one that runs the model.
	generates(path string) bool
	authorize(http.Header) *refusal
	// read checks the body against the service's rules and fills in the neutral view.
	read(*Request) *refusal
	overflow(tokens, window int) *refusal
	errorBody(*refusal) []byte
	stream(*Request, Reply) *stream
	// other answers a request that does not run the model, or returns nil for a 404.
	other(*http.Request) []byte
}

// Start runs a fake on a loopback port of its own.
func Start(t testing.TB, config Config) *Server {
	t.Helper()
	s := &Server{Config: config, script: config.Script, stopped: make(chan struct{})}
	s.Key = cmp.Or(s.Key, "sk-"+rand.Text())
	if s.script == nil {
		s.script = Say("ok")
	}
	var base string
	var models []Model
	switch key := signer(s.Key); s.Protocol {
	case Chat:
		s.dialect = chat{s, key}
		base = "/v1"
		models = s.Flavour.models()
	case Anthropic:
		s.dialect = anthropic{s, key}
		models = anthropicModels()
	case Gemini:
		s.dialect = gemini{s, key}
		models = geminiModels()
	case Responses, Native:
		s.dialect = responses{s, key}
		base = "/v1"
		models = responsesModels()
	case Azure:
		s.dialect = responses{s, key}
		base = "/openai"
		models = responsesModels()
	default:
		t.Fatalf("fake: unknown protocol %q", s.Protocol)
	}
	if s.Models == nil {
		s.Models = models
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL + base
	t.Cleanup(func() {
		close(s.stopped)
		server.CloseClientConnections()
		server.Close()
		if rejected := s.Rejections(); len(rejected) > 0 && !s.AllowRejections {
			t.Errorf("the %s %s fake refused %d requests; the first: %s\n%s",
				s.Protocol, s.Flavour, len(rejected), rejected[0].Rejection, rejected[0].Outline())
		}
	})
	return s
}

// Model returns the id of the first model.
func (s *Server) Model() string { return s.Models[0].ID }

// SetScript replaces the script for the requests to come.
func (s *Server) SetScript(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns the requests to run the model so far, refused ones included and prewarms not.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Others returns the rest: model lists, handshakes, prewarms and unknown paths.
func (s *Server) Others() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.others)
}

// Rejections returns the requests that broke a rule. Scripted errors are not among them.
func (s *Server) Rejections() []*Request {
	return slices.DeleteFunc(append(s.Requests(), s.Others()...), func(r *Request) bool { return r.Rejection == "" })
}

// InFlight tells how many answers are under way now, and the most there have been at once.
func (s *Server) InFlight() (now, peak int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open, s.peak
}

func (s *Server) track(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open += change
	s.peak = max(s.peak, s.open)
}

func (s *Server) record(list *[]*Request, r *Request, refused *refusal) Script {
	if refused != nil {
		r.Rejection = refused.message
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, r)
	return s.script
}
