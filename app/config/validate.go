package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"opencodex/app/api"
	"opencodex/proxy"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
)

const (
	// A year, which no timeout needs and no arithmetic on one overflows.
	maxMilliseconds = 365 * 24 * 3600 * 1000
	// MaxTokens bounds a context window.
	MaxTokens = 1 << 30
)

// ParseMode accepts a mode in any letter case, and "base" for the default.
func ParseMode(text string) (catalog.Mode, error) {
	switch mode := catalog.Mode(strings.ToLower(text)); mode {
	case catalog.V1, catalog.V2:
		return mode, nil
	case catalog.Base, "base":
		return catalog.Base, nil
	}
	return catalog.Base, fmt.Errorf("multiAgentMode must be v1, default (also called base) or v2, not %q", text)
}

// CheckEffort accepts a rung of the ladder, or none.
func CheckEffort(field string, level effort.Level) error {
	if level == "" || level.OnLadder() {
		return nil
	}
	return fmt.Errorf("%s must be one of low, medium, high, xhigh, max, ultra, not %q", field, level)
}

// CheckRange accepts a number from low to high.
func CheckRange(field string, n, low, high int) error {
	if n < low || n > high {
		return fmt.Errorf("%s must be from %d to %d, not %d", field, low, high, n)
	}
	return nil
}

// CheckPollMs accepts how long a model that is out of quota is skipped.
func CheckPollMs(field string, ms int) error { return CheckRange(field, ms, 5_000, 600_000) }

// CheckModel accepts what can be the name of a model.
func CheckModel(field, slug string) error {
	if !provider.ValidModelID(slug) {
		return fmt.Errorf("%s must be the name of a model, such as anthropic/claude-sonnet-5, not %q", field, slug)
	}
	return nil
}

// CheckName accepts the name of a provider or the id of a combo.
func CheckName(field, name string) error {
	plain := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	odd := func(r rune) bool { return !plain(r) && !strings.ContainsRune("._-", r) }
	if name == "" || len(name) > 64 || strings.ContainsFunc(name, odd) || !plain(rune(name[0])) {
		return fmt.Errorf("%s must be 1 to 64 letters, digits, dots, dashes and underscores, beginning with a letter or a digit, not %q", field, name)
	}
	return nil
}

// Validate returns the first fault that makes the settings unusable. A provider
// or a combo that cannot run is no such fault: it is reported, and left out.
func (c *Config) Validate() error {
	if _, err := ParseMode(cmp.Or(string(c.Mode), "base")); err != nil {
		return err
	}
	faults := []error{
		CheckRange("port", c.ListenPort(), 0, 65535),
		CheckEffort("injectionEffort", c.InjectionEffort), CheckEffort("effortCap", c.EffortCap), CheckEffort("subagentEffortCap", c.ChildEffortCap),
		CheckRange("the length of subagentModels", len(c.Roster), 0, api.MaxRoster),
		CheckPollMs("subagentModelFallbackPollMs", c.PollMs()),
		CheckRange("contextCapValue", c.ContextCap(), 1, MaxTokens),
		CheckRange("subagentTreeLimits.maxAgents", c.TreeLimits.MaxAgents, 0, 1_000_000),
		CheckRange("subagentTreeLimits.maxTokens", c.TreeLimits.MaxTokens, 0, 1<<50),
		CheckRange("modelCacheTtlMs", c.ModelCacheTTLMs, 0, maxMilliseconds), CheckRange("connectTimeoutMs", c.ConnectTimeoutMs, 0, maxMilliseconds),
		CheckRange("stallTimeoutSec", c.StallTimeoutSec, 0, maxMilliseconds/1000), CheckRange("shutdownTimeoutMs", c.ShutdownTimeoutMs, 0, maxMilliseconds),
		checkProxy(c.Proxy),
	}
	if !slices.Contains([]string{"", "en", "zh-Hans", "ja", "ru"}, c.Language) {
		faults = append(faults, fmt.Errorf("language must be en, zh-Hans, ja, ru or empty, not %q", c.Language))
	}
	if c.Default() != catalog.NativeProvider && c.Providers.Find(c.DefaultProvider) == nil {
		faults = append(faults, fmt.Errorf("defaultProvider must be openai or one of providers, not %q", c.DefaultProvider))
	}
	for _, p := range c.Providers {
		faults = append(faults, CheckName("a name in providers", p.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.ContextCaps)) {
		faults = append(faults, CheckRange("providerContextCaps."+name, c.ContextCaps[name], 1, MaxTokens))
	}
	return cmp.Or(faults...)
}

func checkProxy(address string) error {
	if _, referenced := Variable(address); address == "" || referenced {
		return nil
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return errors.New("proxy must be an http, https or socks5 URL, such as http://proxy.example.com:8080")
	}
	return nil
}

// CheckCombo returns why the combo cannot run. The error begins with a field.
func (c *Config) CheckCombo(id string) error {
	config := c.Combos[id]
	if err := cmp.Or(CheckName("id", id), config.Validate()); err != nil {
		return err
	}
	if c.Providers.Find(id) != nil || id == catalog.NativeProvider || c.Providers.Find(catalog.ComboProvider) != nil {
		return fmt.Errorf("id %q clashes with the name of a provider", id)
	}
	for i, target := range config.Targets {
		if target.Provider != catalog.NativeProvider && c.Providers.Find(target.Provider) == nil {
			return fmt.Errorf("targets[%d].provider must be a configured provider, not %q", i, target.Provider)
		}
		if err := CheckModel(fmt.Sprintf("targets[%d].model", i), target.Model); err != nil {
			return err
		}
	}
	if utf8.RuneCountInString(config.DisplayName) > 128 || strings.ContainsFunc(config.DisplayName, unicode.IsControl) {
		return errors.New("displayName must be one line of at most 128 characters")
	}
	return c.checkAlias(id)
}

func (c *Config) checkAlias(id string) error {
	config := c.Combos[id]
	alias := config.Alias
	switch {
	case alias == "":
		return nil
	case CheckModel("", alias) != nil, strings.Count(alias, "/") > 1, strings.Contains(alias, " "), strings.HasPrefix(alias, catalog.ComboProvider+"/"):
		return fmt.Errorf("alias must be a model name with at most one slash, outside combo/, not %q", alias)
	case !strings.Contains(alias, "/") && proxy.IsNativeName(alias) && (!config.NativeAlias || config.DisplayName == ""):
		return fmt.Errorf("alias %q would take the place of a native model; confirm that with nativeAlias and a displayName", alias)
	}
	for other, config := range c.Combos {
		if other != id && config.Alias == alias {
			return fmt.Errorf("alias %q already belongs to the combo %q", alias, other)
		}
	}
	return nil
}
