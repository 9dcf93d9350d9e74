// Package sysproxy reads the fixed proxy in the settings of Windows and macOS,
// which Codex follows and Go does not. Proxy scripts are not run.
package sysproxy

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// freshFor is short, because people switch a proxy on and off during the day.
const freshFor = 10 * time.Second

// Setting is the system's proxy. The zero value is none.
type Setting struct {
	URL *url.URL
	// bypass holds patterns of the hosts that are reached directly.
	bypass []string
}

// For returns the proxy for a host, or nil. The local network never has one.
func (s Setting) For(host string) *url.URL {
	address, err := netip.ParseAddr(host)
	local := address.IsLoopback() || address.IsPrivate() || err != nil && !strings.Contains(host, ".")
	if local || slices.ContainsFunc(s.bypass, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(host)) // a bad pattern matches nothing
		return matched
	}) {
		return nil
	}
	return s.URL
}

// Cache remembers the setting for a few seconds. The zero value is ready.
type Cache struct {
	mu      sync.Mutex // guards the rest
	read    time.Time
	setting Setting
}

// Setting returns the system's proxy.
func (c *Cache) Setting() Setting {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) > freshFor {
		c.setting = Read()
		c.read = time.Now()
	}
	return c.setting
}

// FromRegistry reads Windows's ProxyServer, which is "host:port" or a list such
// as "http=host:port;https=host:port", and its ProxyOverride.
func FromRegistry(server, override string) Setting {
	byScheme := map[string]string{}
	for entry := range strings.SplitSeq(server, ";") {
		scheme, address, listed := strings.Cut(strings.TrimSpace(entry), "=")
		if !listed {
			scheme, address = "https", scheme
		}
		byScheme[scheme] = cmp.Or(address, byScheme[scheme])
	}
	return newSetting(byScheme["https"], byScheme["socks"], strings.Split(override, ";"))
}

// FromScutil reads the output of macOS's `scutil --proxy`.
func FromScutil(output string) Setting {
	values := map[string]string{}
	var exceptions []string
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " : ")
		if key == "__SCOPED__" {
			break // the settings of single interfaces follow
		}
		values[key] = value
		if strings.Trim(key, "0123456789") == "" {
			exceptions = append(exceptions, value)
		}
	}
	address := func(kind string) string {
		if values[kind+"Enable"] != "1" {
			return ""
		}
		return net.JoinHostPort(values[kind+"Proxy"], values[kind+"Port"])
	}
	return newSetting(address("HTTPS"), address("SOCKS"), exceptions)
}

func newSetting(web, socks string, bypass []string) Setting {
	scheme := "http://"
	address := web
	if web == "" {
		scheme = "socks5://"
		address = socks
	}
	if !strings.Contains(address, "://") {
		address = scheme + address
	}
	if u, err := url.Parse(address); err == nil && u.Hostname() != "" {
		return Setting{u, bypass}
	}
	return Setting{}
}
