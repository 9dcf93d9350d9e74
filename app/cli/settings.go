package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
)

// showing returns the command that shows what get returns.
func showing[T any](p *program, short string, get func(context.Context, *api.Client) (T, error), inWords func(T)) *cobra.Command {
	return command("status", short, 0, func(ctx context.Context, _ []string) error {
		reply, err := get(ctx, p.client)
		if err != nil {
			return err
		}
		return p.report(reply, func() { inWords(reply) })
	})
}

// change makes a call, and reports the new values and how it went.
func change[T any](ctx context.Context, p *program, call api.Call, inWords func(T)) error {
	reply, err := api.Send[api.Changed[T]](ctx, p.client, call)
	if err != nil {
		return err
	}
	return p.changed(reply, reply.Outcome, func() { inWords(reply.Value) })
}

// settingFlag is a flag that stands for a field of a route. The table of settings has its type.
type settingFlag struct{ name, field, usage string }

// setCommand returns the command that changes some of a route's fields, by flags.
func setCommand[T, Out any](p *program, short string, route api.SettingsRoute[T], inWords func(Out), flags ...settingFlag) *cobra.Command {
	patch := api.Patch{}
	var names []string
	cmd := command("set", short, 0, func(ctx context.Context, _ []string) error {
		if len(patch) == 0 {
			return usagef("give at least one of %s", strings.Join(names, ", "))
		}
		return change(ctx, p, route.Put(patch), inWords)
	})
	for _, flag := range flags {
		names = append(names, "--"+flag.name)
		p.addSettingFlag(cmd, route.Keys, flag, patch)
	}
	return cmd
}

func (p *program) addSettingFlag(cmd *cobra.Command, keys map[string]string, flag settingFlag, patch api.Patch) {
	row, _ := setting.Find(keys[flag.field]) // a test runs every flag
	cmd.Flags().Var(patchValue{row, flag.field, patch}, flag.name, flag.usage)
	completeFlag(cmd, flag.name, p.valuesOf(row))
}

// patchValue is a flag that fills one field of a patch.
type patchValue struct {
	row   setting.Row
	field string
	patch api.Patch
}

func (v patchValue) String() string { return "" }

func (v patchValue) Type() string {
	if v.row.Kind == setting.Switch {
		return "on|off"
	}
	return string(v.row.Kind)
}

func (v patchValue) Set(text string) (err error) {
	v.patch[v.field], err = parseSetting(v.row, text)
	return err
}

// parseSetting reads a value as it is typed on a command line. It is nil for "-", which clears.
func parseSetting(row setting.Row, text string) (any, error) {
	if text == clearValue {
		return nil, nil
	}
	switch row.Kind {
	case setting.Switch:
		return parseSwitch(text)
	case setting.Number:
		return parseNumber(text)
	case setting.Dollars:
		return parseDollars(text)
	case setting.ModelList:
		return parseList(text)
	case setting.Path:
		return filepath.Abs(text) // the service runs in another directory
	case setting.Structure:
		if !jsontext.Value(text).IsValid() {
			return nil, usagef("the value of %s must be JSON", row.Key)
		}
		return jsontext.Value(text), nil
	}
	return text, nil
}

// valuesOf completes a setting's value.
func (p *program) valuesOf(row setting.Row) cobra.CompletionFunc {
	if row.Section == setting.InLending {
		return p.lenders(row.Key)
	}
	switch row.Kind {
	case setting.Switch:
		return words("on", "off")
	case setting.Model, setting.ModelList:
		return p.slugs()
	}
	return words(row.Options()...)
}
