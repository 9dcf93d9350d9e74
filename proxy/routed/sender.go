// Package routed asks a provider other than OpenAI. It converts the request to the
// neutral model, has the provider's codec write it, and translates the answer back.
//
// sender.go makes one attempt, in the form of form.go. After a refusal, recovery.go looks for
// a form that passes: by the provider's words if we know them, or else by guesses.go.
// lessons.go remembers what worked.
package routed

import (
	"context"
	"maps"
	"net/http"
	"strings"

	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/front"
	"opencodex/proxy/lend"
	"opencodex/proxy/llm"
	"opencodex/proxy/protocol"
	"opencodex/proxy/provider"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
	"opencodex/proxy/upstream"
)

// Shared is what the senders of all requests have in common. The zero value is ready.
type Shared struct {
	preparer llm.Preparer
	Lessons  Lessons
}

// Release frees the caches, for when the proxy is idle.
func (s *Shared) Release() { s.preparer.Release() }

// Job is one call, and the model that is to answer it.
type Job struct {
	Call        *front.Call
	Destination route.Destination
	Catalog     *catalog.Catalog
	Purpose     responses.Purpose
	HasImage    bool
	// ExtendsTurn marks a summary that may begin just as its thread's turns do.
	ExtendsTurn bool
	Efforts     route.Efforts
	Client      upstream.Client
	Loans       *lend.Loans
}

// Sender does a job, in as many attempts as it is asked for. It keeps no part of the
// request: each attempt is written afresh from the call's body.
type Sender struct {
	Job
	shared  *Shared
	adapter provider.Adapter
	form    form
	recovery
}

// NewSender returns the sender of a job, with what its model is known to need.
func (s *Shared) NewSender(job Job) *Sender {
	target := job.Destination.Provider.Target(job.Destination.ID)
	sender := &Sender{Job: job, shared: s, adapter: protocol.Adapter(target.Protocol), form: form{target: target}}
	sender.form.asTurn = sender.summaryCanReadCache()
	sender.recall()
	return sender
}

// Send makes one attempt. Its error is an *llm.Error that holds no secret.
func (s *Sender) Send(ctx context.Context) (record.Spent, error) {
	key, err := s.Destination.Provider.Key()
	if err != nil {
		return record.Spent{}, err
	}
	spent, err := s.send(ctx, key)
	if err == nil {
		s.learn()
		return spent, nil
	}
	failure := llm.AsError(err)
	if failure.Fault == llm.Auth && s.Destination.Provider.TakesCloudLogin() {
		provider.RenewLogins()
	}
	if s.tooLarge && failure.Fault == llm.Rejected {
		failure = s.overflow()
	}
	return spent, s.Destination.Provider.Scrubbed(failure, key)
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
	wireEffort := prompt.Effort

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
	window := s.form.target.LoadedWindow(ctx, s.Client.HTTP, s.adapter, key)
	if err := window.CheckEstimate(inputEstimate); err != nil {
		return spent, err
	}

	if s.form.excerpt {
		return s.judgeExcerpt(response, spent, inputEstimate)
	}

	s.Call.Answer.BeginAttempt(s.form.target.Issuer(), toolbox)
	stream := translation{
		from:          response,
		decoder:       s.adapter.Codec.Decoder(s.form.target.Traits),
		to:            s.Call.Answer,
		inputEstimate: inputEstimate,
		window:        window,
	}
	if s.form.asTurn {
		stream.summary = &summaryCheck{toolbox: toolbox}
	}
	err = stream.run()
	spent.Usage, spent.Estimated = stream.usage(err)
	if biller, states := stream.decoder.(provider.Biller); states {
		spent.Bill = biller.Bill()
	}
	if err == nil {
		s.shared.Lessons.noteAnswer(s.form.target, answered{
			tokens: inputEstimate, cachedTokens: spent.Usage.CachedInput, effort: wireEffort, atOnce: s.changes == 0,
			image: s.HasImage && s.form.target.Traits.Images,
		})
	}
	return spent, err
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
			return s.Destination.Provider.Sign(provider.WithClient(ctx, s.Client.HTTP), post, s.adapter, key)
		},
		Framing:    s.adapter.Framing,
		BeforeWait: s.Call.BeforeWait,
	})
}
