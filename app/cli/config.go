package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/rawjson"
)

func (p *program) configCommand() *cobra.Command {
	var keys []string
	for _, row := range setting.Rows() {
		keys = append(keys, row.Key)
	}
	value := func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		row, _ := setting.Find(args[0]) // an unknown key has no values
		return p.valuesOf(row)(cmd, args, typed)
	}
	return group("config", "Show or change any setting",
		showing(p, "Show them all", api.AllSettings.Get, p.printSettings),
		completing(command("get <key>", "Show one, and what it means", 1, p.getSetting), words(keys...)),
		completing(command("set <key> <value|->", "Change one; - gives it its default", 2, p.setSetting), words(keys...), value),
		command("restore", "Put the last good settings in place of a broken config.json", 0, p.restoreSettings))
}

func findSetting(key string) (setting.Row, error) {
	row, known := setting.Find(key)
	if known {
		return row, nil
	}
	if nearest := setting.Nearest(key); nearest != "" {
		return row, usagef("there is no setting %q; did you mean %s?", key, nearest)
	}
	return row, usagef("there is no setting %q; `ocx config` lists them", key)
}

func (p *program) getSetting(ctx context.Context, args []string) error {
	row, err := findSetting(args[0])
	if err != nil {
		return err
	}
	values, err := api.AllSettings.Get(ctx, p.client)
	if err != nil {
		return err
	}
	if row.Value(&values) == nil {
		return usagef("%s may hold keys, so it is not shown; see `ocx provider`, `ocx combo` and `ocx models`", row.Key)
	}
	return p.report(row.Value(&values), func() {
		p.printf("%s\n", describeSetting(row, &values))
		p.notef("%s (%s)\n", row.Meaning(), row.Takes())
	})
}

func (p *program) setSetting(ctx context.Context, args []string) error {
	row, err := findSetting(args[0])
	if err != nil {
		return err
	}
	value, err := parseSetting(row, args[1])
	if err != nil {
		return err
	}
	return change(ctx, p, api.SetSetting(row.Key, value), func(values setting.Values) {
		p.printf("%s: %s\n", row.Key, describeSetting(row, &values))
	})
}

func (p *program) printSettings(values setting.Values) {
	rows := [][]string{{"file:", p.dir.Config()}}
	for _, row := range setting.Rows() {
		if row.Value(&values) != nil {
			rows = append(rows, []string{row.Key + ":", describeSetting(row, &values)})
		}
	}
	p.table(rows)
}

func describeSetting(row setting.Row, values *setting.Values) string {
	switch value := row.Value(values).(type) {
	case nil:
		return "(saved)"
	case bool:
		return onOff(value)
	case string:
		return orNone(value)
	case []string:
		return orNone(strings.Join(value, ", "))
	default:
		return string(rawjson.Encode(value))
	}
}

func (p *program) restoreSettings(ctx context.Context, _ []string) error {
	outcome, err := p.client.Do(ctx, api.RestoreSettings())
	if err != nil {
		return err
	}
	return p.changed(outcome, outcome, func() { p.printf("The last good settings are back.\n") })
}
