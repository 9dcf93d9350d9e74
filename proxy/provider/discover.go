package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

const (
	maxPageBytes = 32 << 20
	maxPages     = 500
	// MaxModels is the most models that one provider may list.
	MaxModels = 20_000
)

// Discover reads the service's own list of models, to its end. Errors never
// hold the key.
func (p *Provider) Discover(ctx context.Context, client *http.Client, adapter Adapter) ([]Model, error) {
	key, err := p.Key()
	if err != nil {
		return nil, err
	}
	listing := p.Config
	listing.BaseURL = p.beside(p.preset.ModelsPath)
	var models []Model
	for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
		if pages == maxPages || len(models) > MaxModels {
			return nil, fmt.Errorf("its model list is over %d models or %d pages; turn liveModels off and name the models", MaxModels, maxPages)
		}
		page, err := p.get(ctx, client, adapter, key, adapter.Endpoint.ModelsURL(&listing, cursor))
		if err != nil {
			return nil, err
		}
		found, next, err := adapter.Codec.ParseModels(page)
		if err != nil {
			address := adapter.Endpoint.ModelsURL(&listing, "")
			return nil, fmt.Errorf("%s did not answer with a model list; check the base URL and the adapter", address)
		}
		models = append(models, found...)
		cursor = next
	}
	models = slices.DeleteFunc(models, func(m Model) bool { return !ValidModelID(m.ID) || matchesAny(known().NotForChat, m.ID) })
	loaded := p.loadedWindows(ctx, client, adapter, key)
	for i := range models {
		models[i].ContextWindow = cmp.Or(loaded[models[i].ID], models[i].ContextWindow)
	}
	return models, nil
}

func (p *Provider) get(ctx context.Context, client *http.Client, adapter Adapter, key, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if err := p.Sign(WithClient(ctx, client), req, adapter, key); err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, p.Scrubbed(Unreachable(err), key)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, p.Scrubbed(Refusal(resp), key)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxPageBytes))
}

// Refusal reads and classifies an answer whose status is not a success.
func Refusal(resp *http.Response) *llm.Error {
	if resp.StatusCode < http.StatusBadRequest {
		return &llm.Error{
			Fault:   llm.NotFound,
			Status:  resp.StatusCode,
			Message: "it answered with a redirect, which a key never follows; set its base URL to the final address",
		}
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, MaxErrorBytes)) // the status says enough
	return Failure(resp.StatusCode, resp.Header, body)
}

// Unreachable is the error for a request that got no answer.
func Unreachable(err error) *llm.Error {
	failure := llm.Errorf(llm.Unavailable, "it cannot be reached: %v", err)
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		failure.Unreachable = cause.Op == "dial" || cause.Op == "proxyconnect"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		failure.Final = true
		failure.Message = failure.Message + "; if your network inspects TLS, name its certificate with `ocx config set caFile`"
	}
	return failure
}

// Scrubbed returns failure fit to be shown: short, and without the key or the
// values of the user's headers, which services like to echo.
func (p *Provider) Scrubbed(failure *llm.Error, key string) *llm.Error {
	const maxMessageBytes, minSecretBytes = 1500, 6
	clean := *failure
	hide := func(secret string) {
		if len(secret) >= minSecretBytes {
			clean.Message = strings.NewReplacer(secret, "[hidden]", string(rawjson.Escape(secret)), "[hidden]").Replace(clean.Message)
		}
	}
	hide(key)
	clean.Message, _, _ = strings.Cut(clean.Message, "x-amz-security-token:") // AWS quotes a request whose signature it refuses
	for _, value := range p.Config.Headers {
		hide(value)
		_, token, _ := strings.Cut(value, " ") // a service quotes a token without its scheme
		hide(token)
	}
	if len(clean.Message) > maxMessageBytes {
		clean.Message = strings.ToValidUTF8(clean.Message[:maxMessageBytes], "") + "…"
	}
	return &clean
}
