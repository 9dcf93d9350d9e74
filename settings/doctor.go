package settings

import (
	"cmp"
	"context"
	"strconv"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/settings/ui"
)

type doctorPage struct {
	*screen
	doctor resource[api.Doctor]
}

func (p *doctorPage) load() { p.doctor.load(p.screen, p.client.Doctor) }

func (p *doctorPage) title() string { return p.T("Doctor") }

func (p *doctorPage) view() ui.Node {
	label := p.T("Check again")
	if p.doctor.loading {
		label = p.T("Checking…")
	}
	again := p.kit.Button("doctor/run", ui.Plain, ui.NoGlyph, label, p.load)
	report := p.kit.Button("doctor/report", ui.Quiet, ui.Sheets, p.T("Copy a bug report"), p.copyReport)
	top := heading(p.title(), p.T("Checks the service, Codex and each provider. No tokens are spent."), report, again)
	if !p.doctor.loaded {
		return fixedPage(top, ui.Grow(emptyState(ui.Pulse, p.T("Checking…"), p.T("A slow provider can make this take half a minute."), nil)))
	} else if pending := p.doctor.pending(p.screen); pending != nil {
		return fixedPage(top, ui.Grow(pending))
	}
	var troubled, fine []ui.Node
	untried := 0
	for i, check := range p.doctor.value.Checks {
		row := ui.Column(8, p.checkLine(check), p.problems("doctor/"+strconv.Itoa(i), check.Problems))
		if check.OK() {
			fine = append(fine, row)
		} else {
			troubled = append(troubled, row)
		}
		if check.Health.State == api.Untried {
			untried++
		}
	}
	summary := banner(passed, p.T("Everything is in order."), "", nil)
	if len(troubled) > 0 {
		summary = card(troubled...)
	} else if untried > 0 {
		detail := p.N(untried, "%s provider has not been seen to answer yet.", "%s providers have not been seen to answer yet.")
		summary = banner(api.Notice, p.T("Nothing was found to be wrong."), detail, nil)
	}
	return p.scrollingPage("doctor", top, summary, ui.If(len(fine) > 0, card(fine...)))
}

func (p *doctorPage) checkLine(check api.DoctorCheck) ui.Node {
	severity := passed
	if worst, found := feed.Worst(check.Problems); found {
		severity = worst.Severity
	} else if check.Health.State == api.Untried {
		severity = api.Notice
	}
	glyph, ink, _ := severityLook(severity)
	detail := ui.Paragraph(p.checkDetail(check)).Small().Color(ui.Muted)
	return ui.Row(10, ui.Icon(glyph, ink, 18), ui.Width(200, ui.Label(p.checkName(check.Name))), ui.Grow(ui.Right(detail)))
}

func (p *doctorPage) copyReport() {
	var report api.BugReport
	fetch := func(ctx context.Context) (_ api.Outcome, err error) {
		report, err = p.client.BugReport(ctx)
		return api.Outcome{}, err
	}
	p.saver.run(fetch, func(_ api.Outcome, err error) {
		if err != nil {
			p.saver.fail(err)
			return
		}
		p.copy(report.Text)
	})
}

// checkDetail says in the user's language what the service says in English.
func (p *doctorPage) checkDetail(check api.DoctorCheck) string {
	switch status := p.state.Status; check.Name {
	case "service":
		return p.T("Running on port %d", status.Port)
	case "codex":
		found := joined(status.Codex.Version, status.Codex.Path)
		if status.Codex.Path == "" {
			found = p.T("Not found")
		}
		return found
	case "wiring":
		wiring := p.T("Not connected")
		if status.Codex.Wired {
			wiring = check.Detail
		}
		return wiring
	case "delegation":
		return cmp.Or(p.state.Settings.DelegationModel, p.T("Same as the parent"))
	case "app-server", "proxy-variables":
		detail := ""
		if len(check.Problems) == 0 {
			detail = p.T("Nothing to fix")
		}
		return detail
	case "provider":
		_, seen := p.condition(check.Health)
		return joined(check.Detail, seen)
	case "login":
		return p.login(status.Codex.Login)
	case "catalog":
		return p.N(len(p.state.Models), "%s model", "%s models")
	}
	return check.Detail
}

func (p *doctorPage) checkName(name string) string {
	return cmp.Or(map[string]string{
		"service": p.T("Service"), "settings": p.T("Settings"), "codex": "Codex", "login": p.T("Sign-in"),
		"wiring": p.T("Connection to Codex"), "catalog": p.T("List of models"), "app-server": p.T("Running copies of Codex"),
		"proxy-variables": p.T("Proxy variables"), "delegation": p.T("Sub-agent delegation"), "provider": p.T("Provider"),
		"keychain": p.T("Keychain"),
	}[name], name)
}
