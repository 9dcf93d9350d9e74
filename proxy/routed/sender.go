// Package routed asks a provider other than OpenAI. It converts the request to the
// neutral model, has the provider's codec write it, and translates the answer back.
package routed

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"opencodex/proxy/effort"
	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/protocol"
	"opencodex/proxy/provider"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
	"opencodex/proxy/subagent"
	"opencodex/proxy/upstream"
)

const maxShrinks = 6

// Shared is what the senders of all requests have in common. The zero value is ready.
type Shared struct {
	preparer llm.Preparer
	learned  learnedTraits
}

// Release frees the caches, for when the proxy is idle.
func (s *Shared) Release() { s.preparer.Release() }

// Job is one call, and the model that is to answer it.
type Job struct {
	Call        *front.Call
	Destination route.Destination
	Purpose     responses.Purpose
	Efforts     route.Efforts
	Client      upstream.Client
}

// Sender does a job, in as many attempts as it is asked for. It keeps no part of the
// request: each attempt is written afresh from the call's body.
type Sender struct {
	Job
	shared  *Shared
	adapter provider.Adapter
	form    form
	// known counts the form's remedies that were learned before this request.
	known int
}

// form is how the request is written, which a refusal may change.
type form struct {
	// target has the traits that the remedies led to.
	target   provider.Target
	remedies []*provider.Remedy
	// shrinks is how often the history was halved.
	shrinks int
}

func (f form) with(remedy *provider.Remedy) form {
	f.target.Traits = f.target.Traits.With(remedy.Then)
	f.remedies = append(slices.Clip(f.remedies), remedy)
	return f
}

// NewSender returns the sender of a job, with what its model is known to need.
func (s *Shared) NewSender(job Job) *Sender {
	learned := form{target: job.Destination.Provider.Target(job.Destination.ID)}
	for _, remedy := range s.learned.of(learned.target) {
		learned = learned.with(remedy)
	}
	return &Sender{Job: job, shared: s, adapter: protocol.Adapter(learned.target.Protocol), form: learned, known: len(learned.remedies)}
}

// Send makes one attempt. Its error is an *llm.Error that holds no secret.
func (s *Sender) Send(ctx context.Context) (record.Spent, error) {
	key, err := s.Destination.Provider.Key()
	if err != nil {
		return record.Spent{}, err
	}
	spent, err := s.send(ctx, key)
	if err != nil {
		return spent, s.Destination.Provider.Scrubbed(llm.AsError(err), key)
	}
	if len(s.form.remedies) > s.known {
		s.shared.learned.keep(s.form.target, s.form.remedies)
	}
	return spent, nil
}

func (s *Sender) send(ctx context.Context, key string) (record.Spent, error) {
	prompt, request, err := s.write(s.form)
	if err != nil {
		return record.Spent{}, err
	}
	// These outlive the prompt, which points into the body.
	spent := record.Spent{Effort: record.Clip(effort.Level(prompt.Effort))}
	inputEstimate := prompt.EstimateTokens()
	toolbox := prompt.Toolbox

	response, err := s.post(ctx, request, key)
	if err != nil {
		return spent, err
	}
	defer response.Close()
	if response.StatusCode != http.StatusOK {
		return spent, provider.Refusal(response.Response)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return spent, llm.Errorf(llm.NotFound, "it answered with a web page, so its base URL is probably wrong")
	}

	s.Call.Answer.BeginAttempt(s.form.target.Issuer(), toolbox)
	stream := translation{
		from:          response,
		decoder:       s.adapter.Codec.Decoder(s.form.target.Traits),
		to:            s.Call.Answer,
		inputEstimate: inputEstimate,
	}
	err = stream.run()
	spent.Usage, spent.Estimated = stream.usage(err)
	return spent, err
}

// write returns the provider's request in a form.
func (s *Sender) write(f form) (*llm.Prompt, provider.Request, error) {
	body := s.Call.Body
	neutral := body.Request.ToNeutral(subagent.HideCiphertext(body.Input))
	for range f.shrinks {
		neutral = neutral.Shrunk()
		if neutral == nil {
			return nil, provider.Request{}, llm.Errorf(llm.Overflow, "the history cannot be made any shorter")
		}
	}
	rules := f.target.Rules()
	if s.Purpose == responses.Compaction {
		rules.Origin = "" // signatures are bound to the tools, which a summary lacks
	}
	prompt, err := s.shared.preparer.Prepare(neutral, rules)
	if err != nil {
		return nil, provider.Request{}, err
	}
	ladder := f.target.Traits.Ladder()
	level := s.Efforts.Wanted(body.Request.EffectiveEffort(), ladder)
	prompt.Effort = f.target.Traits.WireEffort(s.Efforts.Capped(level, ladder))
	return prompt, s.adapter.Codec.Encode(f.target, prompt), nil
}

func (s *Sender) post(ctx context.Context, request provider.Request, key string) (*upstream.Response, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	maps.Copy(header, request.Header)
	return s.Client.Post(ctx, upstream.Request{
		URL:      s.adapter.Endpoint.AnswerURL(s.form.target),
		Header:   header,
		Size:     request.Body.Len(),
		OpenBody: s.Call.Body.Upload(request.Body),
		Sign: func(ctx context.Context, post *http.Request) error {
			return s.Destination.Provider.Sign(ctx, post, s.adapter, key)
		},
		Framing:    s.adapter.Framing,
		BeforeWait: s.Call.BeforeWait,
	})
}

// Adapt changes the request in answer to a refusal, and reports whether it could.
func (s *Sender) Adapt(err error) bool {
	alternatives := s.alternatives(llm.AsError(err))
	if len(alternatives) == 0 {
		return false
	}
	_, refused, err := s.write(s.form)
	if err != nil {
		return false // the refusal was our own
	}
	refusedBody := refused.Body.Bytes()
	for _, alternative := range alternatives {
		_, request, err := s.write(alternative)
		if err == nil && !bytes.Equal(request.Body.Bytes(), refusedBody) {
			s.form = alternative
			return true
		}
	}
	return false
}

// alternatives returns the forms that might avoid a refusal, the mildest first.
func (s *Sender) alternatives(refusal *llm.Error) (forms []form) {
	for _, remedy := range s.form.target.Remedies(refusal) {
		if !slices.Contains(s.form.remedies, remedy) {
			forms = append(forms, s.form.with(remedy))
		}
	}
	// Shrinking makes a summary possible when the history is already too long.
	if refusal.Fault == llm.Overflow && s.Purpose == responses.Compaction && s.form.shrinks < maxShrinks {
		shorter := s.form
		shorter.shrinks++
		forms = append(forms, shorter)
	}
	return forms
}
