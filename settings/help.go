package settings

import (
	"opencodex/proxy/catalog"
	"opencodex/settings/ui"
)

func (s *screen) showHelp() {
	d := &dialog{title: s.T("About sub-agent modes"), width: 700, body: s.helpText}
	d.aside = func() ui.Node {
		return s.kit.Button("help/full", ui.Quiet, ui.Elsewhere, s.T("Open the full page"), func() {
			go func() {
				err := s.desktop.OpenHelp()
				s.onUI(func() { d.err = err })
			}()
		})
	}
	s.show(d)
}

func (s *screen) helpText() ui.Node {
	mode := func(mode catalog.Mode, when string) ui.Node {
		return ui.Grow(ui.Box{Fill: ui.Well, Radius: 8, PadX: 12, PadY: 10, Child: ui.Column(4,
			ui.Label(mode.Label()).Size(15).Bold().Color(ui.Link), ui.Paragraph(s.modeSummary(mode)).Small(), ui.Note(when))})
	}
	topic := func(title, text string) ui.Node {
		return ui.Column(3, ui.Label(title).Size(14).Bold().Color(ui.Link), ui.Paragraph(text))
	}
	intro := s.T("Codex has two sets of tools for starting sub-agents. " +
		"The mode decides which set a new thread gets; open threads keep theirs.")
	modes := ui.Columns(8,
		mode(catalog.V1, s.T("Pick it when an OpenAI parent delegates to another provider.")),
		mode(catalog.Base, s.T("Pick it to leave Codex as it is. This is the default.")),
		mode(catalog.V2, s.T("Pick it when the parent is from another provider, or all agents are OpenAI’s.")))
	encryption := s.T("On v2, OpenAI encrypts the tasks that its models write, and only OpenAI can read them. " +
		"A sub-agent from another provider is therefore refused with an error. " +
		"Use v1, choose an OpenAI sub-agent, or add an OpenAI model to the combo.")
	forks := s.T("A v2 sub-agent starts with a copy of its parent’s history, unless the parent passes fork_turns: \"none\". " +
		"Guidance asks for that, with a task that stands alone, whenever it names another model. " +
		"A number such as \"3\" asks for a partial copy, but today Codex copies everything.")
	return ui.Column(14, ui.Paragraph(intro), modes, topic(s.T("Encrypted tasks"), encryption), topic("fork_turns", forks))
}
