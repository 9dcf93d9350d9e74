package settings

import (
	"cmp"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// maxThreadsShown keeps the dialog quick for a long history. The count covers them all.
const maxThreadsShown = 50

// releaseDialog shows the threads that need opencodex, and then how their release went.
type releaseDialog struct {
	*screen
	threads resource[api.ThreadRelease]
}

func (s *screen) releaseRow() ui.Node {
	return settingRow(s.T("Threads without opencodex"), s.T("Lets threads that used a routed model go on in a plain Codex."),
		s.kit.Button("threads", ui.Plain, ui.NoGlyph, s.T("Review…"), s.showRelease))
}

func (s *screen) showRelease() {
	d := &releaseDialog{screen: s}
	d.threads.load(s, s.client.PreviewRelease)
	s.show(&dialog{title: s.T("Threads without opencodex"), width: 560, body: d.body, aside: d.button})
}

func (d *releaseDialog) button() ui.Node {
	pending := d.threads.value.Count(api.ThreadPending)
	switch {
	case pending == 0:
		return nil
	case d.threads.loading:
		return ui.Label(d.T("Working…")).Color(ui.Muted)
	}
	release := func() { d.threads.load(d.screen, d.client.ReleaseThreads) }
	return d.kit.Button("threads/release", ui.Primary, ui.NoGlyph, d.N(pending, "Release %s thread", "Release %s threads"), release)
}

func (d *releaseDialog) body() ui.Node {
	if pending := d.threads.pending(d.screen); pending != nil {
		return pending
	}
	release := d.threads.value
	if len(release.Threads) == 0 {
		return ui.Paragraph(d.T("No thread needs opencodex."))
	}
	parts := []ui.Node{ui.Paragraph(d.T("Other providers’ reasoning is removed, and summaries become plain text. A backup is kept."))}
	if release.Backup != "" {
		parts[0] = ui.Paragraph(d.T("The originals are in %s", release.Backup))
	}
	parts = append(parts, ui.Paragraph(d.T("A released thread goes on with a model of OpenAI, which is then sent its history.")))
	if release.Count(api.ThreadOpen) > 0 {
		parts = append(parts, ui.Paragraph(d.T("Open threads are left alone. Close Codex, and come back here.")))
	}
	// Those that need the user come first, so that none is cut off.
	var rows []ui.Node
	for _, state := range []api.ThreadState{api.ThreadFailed, api.ThreadOpen, api.ThreadPending, api.ThreadReleased} {
		for _, thread := range release.Threads {
			if thread.State == state && len(rows) < maxThreadsShown {
				rows = append(rows, d.threadRow(thread))
			}
		}
	}
	parts = append(parts, card(rows...))
	if more := len(release.Threads) - len(rows); more > 0 {
		parts = append(parts, ui.Label(d.N(more, "and %s more thread", "and %s more threads")).Color(ui.Muted))
	}
	return ui.Column(12, parts...)
}

func (d *releaseDialog) threadRow(thread api.ThreadChange) ui.Node {
	var changes []string
	if thread.RoutedModel != "" {
		changes = append(changes, thread.RoutedModel+" → "+d.threads.value.Model)
	}
	if thread.OwnProvider {
		changes = append(changes, "opencodex → openai")
	}
	if thread.Reasoning > 0 {
		changes = append(changes, d.N(thread.Reasoning, "%s reasoning item", "%s reasoning items"))
	}
	if thread.Summaries > 0 {
		changes = append(changes, d.N(thread.Summaries, "%s summary", "%s summaries"))
	}
	state := map[api.ThreadState]string{
		api.ThreadReleased: d.T("Released"), api.ThreadOpen: d.T("In use"), api.ThreadFailed: d.T("Not released"),
	}[thread.State]
	title := cmp.Or(strings.Join(strings.Fields(thread.Title), " "), thread.ID)
	return settingRow(title, cmp.Or(thread.Error, joined(changes...)), ui.Label(state).Color(ui.Muted))
}
