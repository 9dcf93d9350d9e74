package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"opencodex/app/setting"
	"opencodex/proxy/rawjson"
)

// Patch is a change of some of config.json's keys: a merge patch (RFC 7386) whose
// values the table of settings has accepted.
type Patch struct {
	keys    []string
	changes []rawjson.Object
}

// NewPatch checks any subset of config.json. A key may also be given with its dots.
func NewPatch(fields rawjson.Object) (*Patch, error) {
	patch := new(Patch)
	return patch, patch.setAll("", fields)
}

func (p *Patch) setAll(prefix string, fields rawjson.Object) error {
	for _, field := range fields {
		key := prefix + field.Name
		inner := rowsInside(key)
		var err error
		switch {
		case len(inner) == 0:
			err = p.Set(key, key, field.Value)
		case field.Value.Kind() == '{':
			err = p.setAll(key+".", field.Value.Object())
		case field.Value.Present():
			err = fmt.Errorf("%s must be an object", key)
		default:
			for _, row := range inner {
				err = errors.Join(err, p.Set(row.Key, row.Key, field.Value))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func rowsInside(key string) []setting.Row {
	return slices.DeleteFunc(setting.Rows(), func(row setting.Row) bool { return !strings.HasPrefix(row.Key, key+".") })
}

// Set adds one key to the patch. An error calls it by name.
func (p *Patch) Set(key, name string, value rawjson.Value) error {
	row, known := setting.Find(key)
	if !known {
		if nearest := setting.Nearest(key); nearest != "" {
			return fmt.Errorf("%s is not a known field; did you mean %s?", name, nearest)
		}
		return fmt.Errorf("%s is not a known field; `ocx config` lists the settings", name)
	}
	accepted, err := row.Accept(name, value)
	p.keys = append(p.keys, key)
	p.changes = append(p.changes, setting.Nest(key, accepted))
	return err
}

// Has reports whether the patch names any of the keys.
func (p *Patch) Has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(p.keys, key) })
}

// Get returns what the patch has for a key that is in no object, or nil.
func (p *Patch) Get(key string) rawjson.Value {
	for _, change := range slices.Backward(p.changes) {
		if value := change.Get(key); value != nil {
			return value
		}
	}
	return nil
}

// Apply makes the patch's changes, and those that follow from them.
func (c *Config) Apply(patch *Patch) error {
	fields, err := c.fields()
	if err != nil {
		return err
	}
	for _, change := range patch.changes {
		fields = fields.Merge(change)
	}
	patched, _, err := decode(fields.Value())
	if err != nil {
		return err
	}
	patched.stored = c.stored
	*c = *patched

	if patch.Has("contextCapValue") {
		for name := range c.ContextCaps {
			c.ContextCaps[name] = c.ContextCap
		}
	}
	if c.DelegationModel == "" && patch.Has("injectionModel", "injectionEffort", "syncCodexSubagentDefaults") {
		if patch.Get("syncCodexSubagentDefaults").Kind() == 't' {
			return errors.New("syncCodexSubagentDefaults needs a model; set the delegation model too")
		}
		c.DelegationEffort = ""
		c.SyncDefaults = false
		if !patch.Has("subagentPolicy") {
			c.Policy = setting.Suggest
		}
	}
	return nil
}
