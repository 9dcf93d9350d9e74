package state

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
	"opencodex/proxy"
	"opencodex/proxy/catalog"
)

// ErrRival reports that Codex is wired to a service of another state directory.
var ErrRival = errors.New("another opencodex has Codex wired")

// sync rebuilds the view, and makes Codex's files agree with it. The caller holds the lock.
func (s *Store) sync() {
	facts, natives := s.inspectCodex()
	v, old := s.build(facts, natives), s.View()
	if s.wire(v); v.Codex.Wired && v.ownProvider() {
		s.standIn.keep(s.options.Dir, v.standIn(s.standIn.slug))
	}
	if v.PickerChanged = time.Now(); old != nil && old.Codex.Wired == v.Codex.Wired && samePicker(old.Catalog(), v.Catalog()) {
		v.PickerChanged = old.PickerChanged
	}
	if v.CatalogChanged = time.Now(); old != nil && !v.Changed {
		v.CatalogChanged = old.CatalogChanged
	}
	s.publish(v)
	if v.Live {
		s.discover(v, func(_ string, l Listing) bool { return l.Checked.IsZero() })
	}
}

func (s *Store) publish(v *View) {
	s.view.Store(v)
	if s.options.OnChange != nil {
		s.options.OnChange(v)
	}
}

func samePicker(a, b *catalog.Catalog) bool {
	return slices.EqualFunc(a.Rows, b.Rows, func(a, b *catalog.Row) bool { return a.Slug == b.Slug && a.Visible == b.Visible })
}

// wire points Codex at us only while we listen and it can load our catalog.
func (s *Store) wire(v *View) {
	c := &v.Codex
	if !v.Live || !v.Routing() || c.Rejection != "" {
		if c.Settings.Wired || c.SettingsErr != nil {
			v.Changed, c.WireErr = Unwire(c.Home, s.options.BaseURL)
		}
		return
	}
	if c.WireErr = rival(c.Settings, s.options.BaseURL); c.WireErr != nil {
		return
	}
	wiring := codex.Wiring{
		BaseURL: s.options.BaseURL, OwnProvider: v.ownProvider(), WebSockets: v.Snapshot.WebSockets, Routed: v.Routed, Serves: v.serves,
		SuppressV2Flag: v.Config.NeedsV1(), SubagentModel: c.SubagentModel, SubagentEffort: string(c.SubagentEffort),
	}
	if wiring.OwnProvider || v.Config.NativeDisabled() && v.Snapshot.HelperModel != "" {
		wiring.DefaultModel = c.DefaultModel
		wiring.Serves = func(slug string) bool { return v.serves(slug) && v.Routed(slug) }
	}
	// A catalog without the native rows would hide them, from those who can use them.
	if len(v.natives) > 0 || wiring.OwnProvider {
		wiring.Catalog = v.Catalog().Document().Bytes()
	} else {
		wiring.SubagentModel, wiring.SubagentEffort, c.SubagentModel, c.SubagentEffort = "", "", "", ""
	}
	if s.options.SecretURL {
		_ = os.Chmod(c.Home.ConfigPath(), 0o600) // a file that we create is private anyway
	}
	v.Changed, c.WireErr = c.Home.Wire(wiring)
	c.Wired = c.WireErr == nil || c.Settings.Wired && c.Settings.BaseURL == s.options.BaseURL && !errors.Is(c.WireErr, codex.ErrForeign)
}

// Unwire restores Codex, unless a running service other than the one at ownURL
// has wired it.
func Unwire(codexHome codex.Home, ownURL string) (changed bool, err error) {
	settings, _ := codexHome.Read() // Restore reports what matters to it
	if settings.Predecessor != 0 || rival(settings, ownURL) != nil {
		return false, nil
	}
	return codexHome.Restore()
}

// rival keeps two services from undoing each other's wiring for ever.
func rival(settings codex.Settings, ownURL string) error {
	wired, err := url.Parse(settings.BaseURL)
	if err != nil || !settings.Wired || settings.Predecessor != 0 || wired.Hostname() != "127.0.0.1" {
		return nil // what is no URL is no rival
	}
	if own, err := url.Parse(ownURL); err == nil && own.Host == wired.Host {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+wired.Host+"/healthz", nil)
	if err != nil {
		return nil // likewise
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil // it is gone
	}
	defer resp.Body.Close()
	var health api.Health
	if json.UnmarshalRead(http.MaxBytesReader(nil, resp.Body, 4096), &health) == nil && health.Service == "opencodex" {
		return fmt.Errorf("%w (pid %d, at %s); stop that one, or give this one a CODEX_HOME of its own", ErrRival, health.PID, wired.Host)
	}
	return nil
}

const standInFile = "stand-in-model"

// standInMemory holds the model that a user with no account last started with.
type standInMemory struct{ slug string }

func (m *standInMemory) load(dir home.Dir) {
	slug, _ := os.ReadFile(dir.File(standInFile)) // without it, the first model is taken
	m.slug = string(slug)
}

func (m *standInMemory) keep(dir home.Dir, slug string) {
	if slug != m.slug {
		m.slug = slug
		_ = atomicfile.WritePrivate(dir.File(standInFile), []byte(slug)) // likewise
	}
}

// networkCache keeps connections alive across changes of other settings.
type networkCache struct {
	proxy, caFile string
	network       *proxy.Network
}

// get fails closed: with an error, the network that it returns reaches nothing.
func (n *networkCache) get(c *config.Config, secrets *config.Secrets) (*proxy.Network, error) {
	if n.network != nil && n.proxy == c.Proxy && n.caFile == c.CAFile {
		return n.network, nil
	}
	address, err := secrets.Resolve(c.Proxy)
	if err != nil {
		err = fmt.Errorf("proxy: %w", err)
		return proxy.NoNetwork(err), err
	}
	network, err := proxy.NewNetwork(address, c.CAFile)
	if err != nil {
		return proxy.NoNetwork(err), err
	}
	*n = networkCache{c.Proxy, c.CAFile, network}
	return network, nil
}
