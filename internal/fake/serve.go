package fake

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
)

func (s *Server) serve(w http.ResponseWriter, in *http.Request) {
	r := &Request{Protocol: s.Protocol, Method: in.Method, Path: in.URL.RequestURI(), Header: in.Header, Done: in.Context().Done()}
	refused := cmp.Or(s.readBody(in, r), s.dialect.authorize(in.Header))
	if in.Method != http.MethodPost || !s.dialect.generates(in.URL.Path) {
		s.record(&s.others, r, refused)
		s.serveOther(w, in, refused)
		return
	}
	s.track(1)
	defer s.track(-1)
	if refused == nil {
		refused = s.dialect.read(r)
	}
	reply, refused := s.answer(r, refused)
	s.addPlanHeaders(w.Header())
	if refused != nil {
		s.refuse(w, refused)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out := s.dialect.stream(r, reply)
	s.play(&eventWriter{w: w, stream: out, split: reply.Split}, out, r, reply)
}

func (s *Server) serveOther(w http.ResponseWriter, in *http.Request, refused *refusal) {
	if refused != nil {
		s.refuse(w, refused)
	} else if native, ok := s.dialect.(responses); ok && s.Protocol == Native && strings.EqualFold(in.Header.Get("Upgrade"), "websocket") {
		native.serveSocket(w, in)
	} else if body := s.dialect.other(in); body != nil {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	} else {
		s.refuse(w, refuse("Not found: %s", in.URL.Path).as(http.StatusNotFound, "not_found"))
	}
}

func (s *Server) readBody(in *http.Request, r *Request) *refusal {
	body, err := io.ReadAll(in.Body)
	switch encoding := in.Header.Get("Content-Encoding"); {
	case err != nil || encoding == "":
	case encoding == "zstd" && s.Protocol == Native:
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(bytes.NewReader(body), zstd.WithDecoderConcurrency(1))
		if err == nil {
			defer decoder.Close()
			body, err = io.ReadAll(decoder)
		}
	default:
		return refuse("Unsupported content encoding: %s", encoding).as(http.StatusUnsupportedMediaType, "")
	}
	if err != nil {
		// A client that left in mid-request broke no rule of the service's.
		panic(http.ErrAbortHandler)
	}
	r.Body = body
	return nil
}

// answer records a request that has been read, and gives the script's reply or the error to send.
func (s *Server) answer(r *Request, refused *refusal) (Reply, *refusal) {
	window := 272000
	if i := slices.IndexFunc(s.Models, func(m Model) bool { return m.ID == r.Model }); i >= 0 {
		window = cmp.Or(s.Models[i].Window, window)
	} else if refused == nil && (s.Protocol != Native || strings.Contains(r.Model, "/")) {
		refused = refuse("The model `%s` does not exist or you do not have access to it.", r.Model).as(http.StatusNotFound, "model_not_found")
	}
	if refused == nil && r.tokens() > window {
		refused = s.dialect.overflow(r.tokens(), window)
	}
	if r.Prewarm {
		s.record(&s.others, r, refused)
		return Reply{}, refused
	}
	script := s.record(&s.requests, r, refused)
	if refused != nil {
		return Reply{}, refused
	}
	reply := script(r)
	reply.Usage = cmp.Or(reply.Usage, Usage{Input: 100, Output: 20})
	switch {
	case reply.Overflow:
		return reply, s.dialect.overflow(window+1000, window)
	case reply.Status != 0:
		return reply, &refusal{reply.Status, reply.Code, cmp.Or(reply.Message, http.StatusText(reply.Status)), reply.RetryAfter}
	}
	return reply, nil
}

func (s *Server) refuse(w http.ResponseWriter, refused *refusal) {
	// Gemini states the delay in the body only.
	if refused.retryAfter > 0 && s.Protocol != Gemini {
		w.Header().Set("Retry-After", strconv.Itoa(int((refused.retryAfter+time.Second-1)/time.Second)))
		if s.Protocol != Chat {
			w.Header().Set("Retry-After-Ms", strconv.FormatInt(refused.retryAfter.Milliseconds(), 10))
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refused.status)
	_, _ = w.Write(s.dialect.errorBody(refused))
}

// page returns the models after the one with the id, and the cursor of the next page.
// Pages are short whatever the client asks for, so that a client must follow the cursor.
func (s *Server) page(after string) (models []Model, next string) {
	const size = 2
	models = s.Models[slices.IndexFunc(s.Models, func(m Model) bool { return m.ID == after })+1:]
	if len(models) > size {
		return models[:size], models[size-1].ID
	}
	return models, ""
}
