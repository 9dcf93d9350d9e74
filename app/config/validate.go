package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"opencodex/app/setting"
	"opencodex/proxy/catalog"
	"opencodex/proxy/route"
)

// CheckName accepts the name of a provider or the id of a combo.
func CheckName(field, name string) error {
	plain := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	odd := func(r rune) bool { return !plain(r) && !strings.ContainsRune("._-", r) }
	if name == "" || len(name) > 64 || strings.ContainsFunc(name, odd) || !plain(rune(name[0])) {
		return fmt.Errorf("%s must be 1 to 64 letters, digits, dots, dashes and underscores, beginning with a letter or a digit, not %q",
			field, name)
	}
	return nil
}

// Validate returns the first fault, beyond those of single settings, that makes them
// unusable. A provider or a combo that cannot run is no such fault: it is reported, and left out.
func (c *Config) Validate() error {
	var faults []error
	if c.DefaultProvider != catalog.NativeProvider && c.Providers.Find(c.DefaultProvider) == nil {
		faults = append(faults, fmt.Errorf("defaultProvider must be openai or one of providers, not %q", c.DefaultProvider))
	}
	for _, p := range c.Providers {
		faults = append(faults, CheckName("a name in providers", p.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.ContextCaps)) {
		faults = append(faults, setting.CheckRange("providerContextCaps."+name, c.ContextCaps[name], 1, setting.MaxTokens))
	}
	return cmp.Or(faults...)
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
		if err := setting.CheckModel(fmt.Sprintf("targets[%d].model", i), target.Model); err != nil {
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
	case setting.CheckModel("", alias) != nil,
		strings.Count(alias, "/") > 1,
		strings.Contains(alias, " "),
		strings.HasPrefix(alias, catalog.ComboProvider+"/"):
		return fmt.Errorf("alias must be a model name with at most one slash, outside combo/, not %q", alias)
	case !strings.Contains(alias, "/") && route.IsNativeName(alias) && (!config.NativeAlias || config.DisplayName == ""):
		return fmt.Errorf("alias %q would take the place of a native model; confirm that with nativeAlias and a displayName", alias)
	}
	for other, config := range c.Combos {
		if other != id && config.Alias == alias {
			return fmt.Errorf("alias %q already belongs to the combo %q", alias, other)
		}
	}
	return nil
}
