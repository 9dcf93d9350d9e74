package settings

import (
	"context"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

func (w *Window) settingsView() ui.Node {
	return w.scrollingPage(heading(w.T("Settings"), ""), w.generalCard(), w.codexSection(), w.networkSection(), w.serviceSection())
}

func (w *Window) saveSettings(update api.SettingsUpdate) {
	w.change(func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		result, err := c.UpdateSettings(ctx, update)
		return result.Outcome, err
	}, func(outcome api.Outcome, err error) { w.report(w.T("Saved."), outcome, err) }) // in the language that may just have been chosen
}

func (w *Window) generalCard() ui.Node {
	languages := ui.Picker{Options: []ui.Option{{Label: w.T("Same as the system")}}, Value: w.s.Settings.Language}
	languages.Set = func(code string) { w.saveSettings(api.SettingsUpdate{Language: api.Set(code)}) }
	for _, language := range words.Languages() {
		languages.Options = append(languages.Options, ui.Option{Value: language.Code, Label: language.Name})
	}
	setLogin := func(on bool) {
		w.saveSaying(w.T("Saved."), func(ctx context.Context, _ *api.Client) (api.Outcome, error) {
			err := w.options.Desktop.SetStartAtLogin(ctx, on)
			now := w.options.Desktop.StartsAtLogin(ctx)
			w.later(func() { w.startsAtLogin = now })
			return api.Outcome{}, err
		})
	}
	return card(
		setting(w.T("Start at login"), w.T("Starts the service and the tray icon, so that Codex always has your models."), w.kit.Switch("login", w.startsAtLogin, setLogin)),
		setting(w.T("Language"), "", ui.Width(pickerWidth, w.kit.Select("language", languages.Options[0].Label, languages))))
}

// textSetting is a row with a field for a path or an address.
func (w *Window) textSetting(id, title, note, placeholder, value string, update func(api.Field[string]) api.SettingsUpdate) ui.Node {
	return setting(title, note, ui.Width(360, w.kit.Setting(id, placeholder, value, func(text string) {
		if text = strings.TrimSpace(text); text != value {
			w.saveSettings(update(api.Set(text)))
		}
	})))
}

func (w *Window) codexSection() ui.Node {
	codex := w.s.Status.Codex
	sync := func() {
		w.save(func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.Sync(ctx)
			return result.Outcome, err
		})
	}
	return section("Codex", "", nil,
		setting(w.T("Route Codex through opencodex"), w.T("When this is off, Codex’s config.toml is as it was before."),
			w.kit.Switch("routing", codex.Routing, func(on bool) { w.save(state.ChangeCodex(api.CodexUpdate{Routing: api.Set(on)})) })),
		w.textSetting("codex-path", w.T("Codex program"), ui.Choose(codex.Path == "", w.T("Not found"), w.T("Version %s", codex.Version)), w.T("Automatic"), w.s.Settings.CodexPath,
			func(path api.Field[string]) api.SettingsUpdate { return api.SettingsUpdate{CodexPath: path} }),
		setting(w.T("List of models"), w.T("Ask every provider for its models again."), w.kit.Button("sync", ui.Plain, ui.NoGlyph, w.T("Refresh"), sync)))
}

func (w *Window) networkSection() ui.Node {
	s := w.s.Settings
	return section(w.T("Network"), "", nil,
		setting("WebSockets", w.T("Lets Codex keep one connection per thread, which is faster."),
			w.kit.Switch("websockets", s.WebSockets, func(on bool) { w.saveSettings(api.SettingsUpdate{WebSockets: api.Set(on)}) })),
		w.textSetting("proxy", w.T("Proxy"), w.T("For requests to providers."), "http://proxy.example:8080", s.Proxy,
			func(proxy api.Field[string]) api.SettingsUpdate { return api.SettingsUpdate{Proxy: proxy} }),
		w.textSetting("ca-file", w.T("Extra certificates"), w.T("The path of a PEM file to trust."), w.T("Optional"), s.CAFile,
			func(file api.Field[string]) api.SettingsUpdate { return api.SettingsUpdate{CAFile: file} }))
}

func (w *Window) serviceSection() ui.Node {
	stop := func() {
		w.saveSaying("", func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			_, err := c.Stop(ctx)
			return api.Outcome{}, err
		})
	}
	return section(w.T("Service"), "", nil,
		setting("opencodex "+w.s.Status.Version, w.T("Settings and logs are in %s", w.s.Status.Home), w.kit.Button("stop", ui.Danger, ui.NoGlyph, w.T("Stop the service"), stop)))
}
