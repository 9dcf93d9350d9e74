package codex

import (
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opencodex/app/codex/tomledit"
)

// defaultPort marks a local address as ours when nothing else is left to go by.
const defaultPort = "10100"

// recognize returns the changes of ours that the file holds. The journal decides
// for the keys that it lists. The others may be ours all the same: journals get
// deleted, and config.toml gets copied to other machines.
func (d *draft) recognize() []change {
	var changes []change
	for _, key := range d.managedKeys() {
		value := d.doc.Get(key).Canonical()
		if value == "" {
			continue
		}
		listed := func(c change) bool { return slices.Equal(c.Key, key) }
		if i := slices.IndexFunc(d.loaded.Changes, func(c change) bool { return listed(c) && c.Value == value }); i >= 0 {
			changes = append(changes, d.loaded.Changes[i])
		} else if !slices.ContainsFunc(d.loaded.Changes, listed) && d.looksOurs(key) {
			_, prior := d.note(key)
			changes = append(changes, change{Key: key, Value: value, Prior: prior})
		}
	}
	ownsURL := slices.ContainsFunc(changes, func(c change) bool { return slices.Equal(c.Key, keyProviderURL) })
	if !ownsURL && d.doc.Get(keyProviderURL) != "" {
		// Whoever gave the provider another address has made all of it theirs.
		changes = slices.DeleteFunc(changes, func(c change) bool { return c.Key.Under(tableProvider) || slices.Equal(c.Key, keyProvider) })
	}
	return changes
}

// looksOurs judges a key without the journal. Our comment alone is not enough
// where the value could tell, because it stays when somebody changes the value.
func (d *draft) looksOurs(key tomledit.Key) bool {
	note, _ := d.note(key)
	noted := note != ""
	lost := len(d.loaded.Changes) == 0
	text := d.text(key)
	switch {
	case slices.Equal(key, keyBaseURL), slices.Equal(key, keyProviderURL):
		port, local := localPort(text)
		return text == nowhere || local && (noted || port == defaultPort || lost && d.looksOurs(keyCatalog))
	case slices.Equal(key, keyCatalog):
		return d.home.isOurCatalog(text, noted)
	case slices.Equal(key, keyProvider):
		return text == providerID && (d.doc.Get(keyProviderURL) == "" || d.looksOurs(keyProviderURL))
	case key.Under(tableProvider):
		return noted || d.looksOurs(keyProviderURL)
	case slices.Equal(key, keyModel):
		return noted && (strings.Contains(text, "/") || d.looksOurs(keyProvider))
	case key[len(key)-1] == roleFileMember:
		return strings.HasPrefix(text, roleFilePrefix)
	case key.Under(keyFlag):
		return noted && d.doc.Get(key) == tomledit.False
	}
	return noted
}

// localPort returns the port of an address that has the form of ours.
func localPort(address string) (port string, ok bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" || !strings.HasSuffix(parsed.Path, "/v1") {
		return "", false
	}
	host, _ := netip.ParseAddr(parsed.Hostname()) // a name is not a loopback address
	return parsed.Port(), host.IsLoopback()
}

// isOurCatalog tells our catalog, or the path that it had before the home moved,
// from a copy that the user keeps elsewhere.
func (h Home) isOurCatalog(path string, noted bool) bool {
	path = h.resolve(path)
	if filepath.Base(path) != catalogName {
		return false
	}
	if _, err := os.Stat(path); noted || err != nil {
		return true
	}
	dir, err := os.Stat(filepath.Dir(path))
	home, homeErr := os.Stat(string(h))
	return err == nil && homeErr == nil && os.SameFile(dir, home)
}
