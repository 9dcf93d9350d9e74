package config

import "strings"

// RenameModel carries a model's new slug into the settings that name the old.
func (c *Config) RenameModel(old, slug string) {
	c.ReplaceModels(func(named string) string {
		if named == old {
			return slug
		}
		return named
	})
}

// RenameProvider carries a provider's new name into the settings that have the old.
func (c *Config) RenameProvider(old, name string) {
	rename := func(provider *string) {
		if *provider == old {
			*provider = name
		}
	}
	rename(&c.Providers.Find(old).Name)
	rename(&c.DefaultProvider)
	for i := range c.CustomModels {
		rename(&c.CustomModels[i].Provider)
	}
	for _, combo := range c.Combos {
		for i := range combo.Targets {
			rename(&combo.Targets[i].Provider)
		}
	}
	if tokens, capped := c.ContextCaps[old]; capped {
		delete(c.ContextCaps, old)
		c.ContextCaps[name] = tokens
	}
	c.ReplaceModels(func(slug string) string {
		if id, isItsModel := strings.CutPrefix(slug, old+"/"); isItsModel {
			return name + "/" + id
		}
		return slug
	})
}
