package settings

import (
	"context"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

// generalPage is the page called Settings.
type generalPage struct {
	*screen
	startsAtLogin bool
}

func (p *generalPage) title() string { return p.T("Settings") }

func (p *generalPage) view() ui.Node {
	network := section(p.T("Network"), "", nil, p.settingRows(setting.InNetwork)...)
	return p.scrollingPage("settings", heading(p.title(), ""), p.generalCard(), p.codexSection(), network, p.serviceSection())
}

func (p *generalPage) readLogin() {
	go func() {
		on := p.desktop.StartsAtLogin(p.ctx)
		p.onUI(func() { p.startsAtLogin = on })
	}()
}

func (p *generalPage) setLogin(on bool) {
	change := func(ctx context.Context) (api.Outcome, error) {
		err := p.desktop.SetStartAtLogin(ctx, on)
		now := p.desktop.StartsAtLogin(ctx)
		p.onUI(func() { p.startsAtLogin = now })
		return api.Outcome{}, err
	}
	p.saver.run(change, func(outcome api.Outcome, err error) { p.saver.report(p.T("Saved."), outcome, err) })
}

func (p *generalPage) generalCard() ui.Node {
	languages := ui.Picker{Options: []ui.Option{{Label: p.T("Same as the system")}}, Value: p.state.Settings.Language}
	languages.Set = func(code string) { p.saveSetting("language", code) }
	for _, language := range words.Languages() {
		languages.Options = append(languages.Options, ui.Option{Value: language.Code, Label: language.Name})
	}
	return card(
		settingRow(p.T("Start at login"), p.T("Starts the service and the tray icon, so that Codex always has your models."),
			p.kit.Switch("login", p.startsAtLogin, p.setLogin)),
		settingRow(p.T("Language"), "", ui.Width(pickerWidth, p.kit.Select("language", languages.Options[0].Label, languages))),
		p.themeRow(),
		p.zoomRow(),
	)
}

func (p *generalPage) themeRow() ui.Node {
	themes := ui.Picker{
		Options: []ui.Option{{Label: p.T("Same as the system")}, {Value: "light", Label: p.T("Light")}, {Value: "dark", Label: p.T("Dark")}},
		Value:   p.state.Settings.Theme,
		Set:     func(name string) { p.saveSetting("theme", name) },
	}
	return settingRow(p.T("Theme"), "", ui.Width(pickerWidth, p.kit.Select("theme", themes.Options[0].Label, themes)))
}

func (p *generalPage) zoomRow() ui.Node {
	zooms := ui.Picker{Value: strconv.Itoa(p.state.Settings.ScalePercent) + "%"}
	for _, percent := range []string{"80%", "90%", "100%", "110%", "125%", "150%", "200%"} {
		zooms.Options = append(zooms.Options, ui.Option{Value: percent, Label: percent})
	}
	zooms.Set = func(chosen string) {
		percent, _ := strconv.Atoi(strings.TrimSuffix(chosen, "%")) // it is one of those
		p.saveSetting("scalePercent", percent)
	}
	return settingRow(p.T("Zoom"), "", ui.Width(pickerWidth, p.kit.Select("zoom", "", zooms)))
}

func (p *generalPage) codexSection() ui.Node {
	codex := p.state.Status.Codex
	sync := func() { p.save(api.Sync()) }
	version := p.T("Version %s", codex.Version)
	if codex.Path == "" {
		version = p.T("Not found")
	}
	setRouting := func(on bool) { p.save(api.UpdateCodex(api.CodexUpdate{Routing: api.Set(on)})) }
	routing := p.kit.Switch("routing", codex.Routing, setRouting)
	refresh := p.kit.Button("sync", ui.Plain, ui.NoGlyph, p.T("Refresh"), sync)
	return section("Codex", "", nil,
		settingRow(p.T("Route Codex through opencodex"), p.T("When this is off, Codex’s config.toml is as it was before."), routing),
		settingRow(p.T("Codex program"), version, p.textField("codexPath", p.T("Automatic"), p.state.Settings.CodexPath)),
		settingRow(p.T("List of models"), p.T("Ask every provider for its models again."), refresh),
		p.releaseRow(),
	)
}

func (p *generalPage) serviceSection() ui.Node {
	stop := p.kit.Button("stop", ui.Danger, ui.NoGlyph, p.T("Stop the service"), func() { p.saveSaying("", api.Stop()) })
	about := settingRow("opencodex "+p.state.Status.Version, p.T("Settings and logs are in %s", p.state.Status.Home), stop)
	return section(p.T("Service"), "", nil, about, p.fileButtons())
}
