package settings

import (
	"cmp"
	"strconv"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

func (w *Window) doctorView() ui.Node {
	again := w.kit.Button("doctor/run", ui.Plain, ui.NoGlyph, ui.Choose(w.doctor.loading, w.T("Checking…"), w.T("Check again")), func() { w.doctor.load(w, w.client.Doctor) })
	top := heading(w.T("Doctor"), w.T("Checks the service, Codex and each provider. No tokens are spent."), again)
	if !w.doctor.loaded {
		return fixedPage(top, ui.Grow(emptyState(ui.Pulse, w.T("Checking…"), w.T("A slow provider can make this take half a minute."), nil)))
	} else if pending := w.doctor.pending(w); pending != nil {
		return fixedPage(top, ui.Grow(pending))
	}
	var troubled, fine []ui.Node
	for i, check := range w.doctor.value.Checks {
		worst, bad := state.Worst(check.Problems)
		glyph, ink, _ := severityLook(cmp.Or(worst.Severity, passed))
		row := ui.Column(8, ui.Row(10, ui.Icon(glyph, ink, 18), ui.Width(200, ui.Label(w.checkName(check.Name))), ui.Grow(ui.Right(ui.Paragraph(w.checkDetail(check)).Small().Color(ui.Muted)))),
			w.problems("doctor/"+strconv.Itoa(i), check.Problems))
		if bad {
			troubled = append(troubled, row)
		} else {
			fine = append(fine, row)
		}
	}
	summary := banner(passed, w.T("Everything is in order."), "", nil)
	return w.scrollingPage(top, ui.Choose(len(troubled) == 0, summary, card(troubled...)), ui.If(len(fine) > 0, card(fine...)))
}

// checkDetail says in the user's language what the service says in English.
func (w *Window) checkDetail(check api.DoctorCheck) string {
	switch status := w.s.Status; check.Name {
	case "service":
		return w.T("Running on port %d", status.Port)
	case "codex":
		return ui.Choose(status.Codex.Path == "", w.T("Not found"), joined(status.Codex.Version, status.Codex.Path))
	case "wiring":
		return ui.Choose(status.Codex.Wired, check.Detail, w.T("Not connected"))
	case "delegation":
		return cmp.Or(string(w.s.Delegation.Model), w.T("Same as the parent"))
	case "app-server", "proxy-variables":
		return ui.Choose(len(check.Problems) == 0, w.T("Nothing to fix"), "")
	case "login":
		return w.login(status.Codex.Login)
	case "catalog":
		return w.N(len(w.s.Models), "%s model", "%s models")
	}
	return check.Detail
}

func (w *Window) checkName(name string) string {
	return cmp.Or(map[string]string{
		"service": w.T("Service"), "settings": w.T("Settings"), "codex": "Codex", "login": w.T("Sign-in"),
		"wiring": w.T("Connection to Codex"), "catalog": w.T("List of models"), "app-server": w.T("Running copies of Codex"),
		"proxy-variables": w.T("Proxy variables"), "delegation": w.T("Sub-agent delegation"), "provider": w.T("Provider"),
	}[name], name)
}
