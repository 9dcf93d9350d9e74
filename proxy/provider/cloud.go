package provider

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Dialect returns the vendor's protocol that p carries, which is p itself unless p is a cloud's.
func (p Protocol) Dialect() Protocol {
	switch p {
	case Bedrock, BedrockMessages, VertexAnthropic:
		return Anthropic
	case VertexGoogle:
		return Google
	case Azure:
		return Responses
	default:
		return p
	}
}

// isCloud reports whether requests can be signed with the user's login to a cloud.
func (p Protocol) isCloud() bool {
	return slices.Contains([]Protocol{Bedrock, BedrockMessages, VertexAnthropic, VertexGoogle}, p)
}

// TakesCloudLogin reports whether the provider can do with a login in place of a key.
func (p *Provider) TakesCloudLogin() bool {
	return p.Config.Adapter.isCloud() && (p.preset.ID == "" || p.preset.CloudLogin)
}

// UsesCloudLogin reports whether the provider has no key, and so runs on the user's login.
func (p *Provider) UsesCloudLogin() bool { return p.TakesCloudLogin() && p.Config.APIKey == "" }

// CheckLoginStays fails unless an address is under one of a cloud's domains, or on this machine.
// A login opens far more than models do, and the user never gave it to this provider.
func CheckLoginStays(address *url.URL, domains ...string) error {
	host := strings.ToLower(address.Hostname())
	ip, _ := netip.ParseAddr(host) // a name is no address
	inCloud := slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
	if inCloud && address.Scheme == "https" || ip.IsLoopback() || host == "localhost" {
		return nil
	}
	return fmt.Errorf("your cloud login goes only to https addresses under %s, so %s needs a key of its own",
		strings.Join(domains, ", "), host)
}

type clientKey struct{}

// WithClient gives a Signer the user's network, with its proxy and certificates, to renew a token on.
func WithClient(ctx context.Context, client *http.Client) context.Context {
	return context.WithValue(ctx, clientKey{}, client)
}

// ClientOf returns the client that a Signer was given, or nil.
func ClientOf(ctx context.Context) *http.Client {
	client, _ := ctx.Value(clientKey{}).(*http.Client)
	return client
}

// NoList is the part of an Endpoint whose service has no list of models.
type NoList struct{}

// ModelsURL returns the service's own address. Asking it shows that it can be reached, and that a login works.
func (NoList) ModelsURL(c *Config, _ string) string { return c.Origin() + "/" }
