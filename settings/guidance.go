package settings

import (
	"context"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

// editPrompt opens the editor of the custom prompt, above the exact guidance that it makes.
func (w *Window) editPrompt() {
	text := string(w.s.Delegation.Prompt)
	prompt := func() string { return ui.Choose(strings.TrimSpace(text) == "", "", text) }
	var preview resource[api.Preview]
	reload := func() {
		draft := prompt()
		preview.load(w, func(ctx context.Context) (api.Preview, error) { return w.client.PreviewGuidance(ctx, draft) })
	}
	set := func(typed string) { text = typed; reload() }
	d := &dialog{title: w.T("Guidance text"), width: 640, action: w.T("Save")}
	d.body = func() ui.Node {
		editor := w.kit.Input("prompt/text", ui.FieldStyle{Lines: 6, Placeholder: w.T("Leave this empty for the built-in text.")}, text, set)
		return ui.Column(16,
			ui.Column(6, editor, ui.Note(w.T("{{model}}, {{effort}} and {{roster}} are filled in. Only v2 parents get this text."))),
			w.previewView(&preview, prompt() != ""))
	}
	d.aside = func() ui.Node {
		return w.kit.Button("prompt/reset", ui.Quiet, ui.NoGlyph, w.T("Use the built-in text"), ui.Choose(text == "", nil, func() { set("") }))
	}
	d.prepare = func() (state.Change, error) {
		return state.ChangeDelegation(api.DelegationUpdate{Prompt: api.Set(prompt())}), nil
	}
	w.show(d)
	w.followers[d.layer] = reload
	reload()
	w.kit.Focus("prompt/text")
}

func (w *Window) previewView(preview *resource[api.Preview], custom bool) ui.Node {
	value, length := preview.value, ""
	body := preview.pending(w)
	switch {
	case body != nil:
	case value.Guidance == "":
		body = banner(api.Notice, w.T("Nothing is sent until guidance is on and has a delegation model or a roster to name."), "", nil)
	case custom:
		body, length = quote(value.Guidance), w.N(value.Length, "%s character", "%s characters")
	default:
		body, length = quote(value.Guidance), w.T("%[1]d of %[2]d characters", value.Length, value.Budget)
	}
	return ui.Column(6, ui.Row(8, ui.Grow(ui.Label(w.T("What the parent is told")).Bold()), ui.Note(length)), body)
}

// showCheck opens the delegation check for any parent and child.
func (w *Window) showCheck() {
	parent := w.s.Status.Codex.DefaultModel
	child := ui.Choose(w.s.Delegation.Model == "", parent, string(w.s.Delegation.Model))
	var verdict resource[api.Verdict]
	reload := func() {
		from, to := parent, child
		verdict.load(w, func(ctx context.Context) (api.Verdict, error) { return w.client.CheckDelegation(ctx, from, to) })
	}
	choice := func(id, label string, model *string) ui.Node {
		picker := w.modelPicker("", *model, nil, func(slug string) { *model = slug; reload() })
		picker.ShowValue = true
		return ui.Grow(labelled(label, w.kit.Select(id, "", picker), ""))
	}
	d := &dialog{title: w.T("Delegation check"), width: 640, body: func() ui.Node {
		result := verdict.pending(w)
		if guidance := verdict.value.Guidance; result == nil {
			result = ui.Column(14, w.verdict("pair", verdict.value), ui.If(guidance != "", labelled(w.T("What the parent is told"), quote(guidance), "")))
		}
		return ui.Column(14, ui.Paragraph(w.T("Could this parent hand work to this sub-agent in a new thread? No tokens are spent.")).Color(ui.Muted),
			ui.Row(10, choice("check/parent", w.T("Parent"), &parent), choice("check/child", w.T("Sub-agent"), &child)), result)
	}}
	w.show(d)
	w.followers[d.layer] = reload
	reload()
}
