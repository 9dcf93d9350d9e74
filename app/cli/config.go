package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) configCommand() *cobra.Command {
	set := command("set <key> <value|->", "Set proxy, caFile, codexPath, websockets or language", 2, func(ctx context.Context, args []string) error {
		update, err := settingsUpdate(args[0], args[1])
		if err != nil {
			return err
		}
		reply, err := p.client.UpdateSettings(ctx, update)
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printSettings(reply.Settings) })
	})
	return group("config", "Show or change the general settings",
		showing(p, "Show them", (*api.Client).Settings, p.printSettings), completing(set, words("proxy", "caFile", "codexPath", "websockets", "language")))
}

func settingsUpdate(key, value string) (u api.SettingsUpdate, err error) {
	switch key {
	case "proxy":
		u.Proxy, err = parseField(value, parseText[string])
	case "language":
		u.Language, err = parseField(value, parseText[string])
	case "caFile": // the service runs in another directory
		u.CAFile, err = parseField(value, filepath.Abs)
	case "codexPath":
		u.CodexPath, err = parseField(value, filepath.Abs)
	case "websockets":
		u.WebSockets, err = parseField(value, parseSwitch)
	default:
		err = usagef("the key must be proxy, caFile, codexPath, websockets or language, not %q; the others are in config.json", key)
	}
	return u, err
}

func (p *program) printSettings(s api.Settings) {
	p.table([][]string{
		{"file:", p.dir.Config()}, {"proxy:", cmp.Or(s.Proxy, "(from the environment)")}, {"caFile:", orNone(s.CAFile)},
		{"codexPath:", cmp.Or(s.CodexPath, "(found by itself)")}, {"websockets:", onOff(s.WebSockets)}, {"language:", cmp.Or(s.Language, "(the system's)")},
	})
}
