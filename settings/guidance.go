package settings

import (
	"cmp"
	"context"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// editPrompt opens the editor of the custom prompt, above the exact guidance that it makes.
func (s *screen) editPrompt() {
	text := s.state.Settings.Prompt
	prompt := func() string {
		if strings.TrimSpace(text) == "" {
			return ""
		}
		return text
	}
	var preview resource[api.Preview]
	reload := func() {
		draft := prompt()
		preview.load(s, func(ctx context.Context) (api.Preview, error) { return s.client.PreviewGuidance(ctx, draft) })
	}
	set := func(typed string) { text = typed; reload() }
	d := &dialog{title: s.T("Guidance text"), width: 640, action: s.T("Save")}
	d.body = func() ui.Node {
		editor := s.kit.Input("prompt/text", ui.FieldStyle{Lines: 6, Placeholder: s.T("Leave this empty for the built-in text.")}, text, set)
		return ui.Column(16,
			ui.Column(6, editor, ui.Note(s.T("{{model}}, {{effort}} and {{roster}} are filled in. Only v2 parents get this text."))),
			s.previewView(&preview, prompt() != ""))
	}
	d.aside = func() ui.Node {
		return s.kit.Button("prompt/reset", ui.Quiet, ui.NoGlyph, s.T("Use the built-in text"), ui.EnabledIf(text != "", func() { set("") }))
	}
	d.prepare = func() (api.Call, error) {
		return api.SetSetting("injectionPrompt", prompt()), nil
	}
	s.show(d)
	s.followers[d.layer] = reload
	reload()
	s.kit.Focus("prompt/text")
}

func (s *screen) previewView(preview *resource[api.Preview], custom bool) ui.Node {
	value := preview.value
	length := ""
	body := preview.pending(s)
	switch {
	case body != nil:
	case value.Guidance == "":
		body = banner(api.Notice, s.T("Nothing is sent until guidance is on and has a delegation model or a roster to name."), "", nil)
	case custom:
		body = quote(value.Guidance)
		length = s.N(value.Length, "%s character", "%s characters")
	default:
		body = quote(value.Guidance)
		length = s.T("%[1]d of %[2]d characters", value.Length, value.Budget)
	}
	return ui.Column(6, ui.Row(8, ui.Grow(ui.Label(s.T("What the parent is told")).Bold()), ui.Note(length)), body)
}

// showCheck opens the delegation check for any parent and child.
func (s *screen) showCheck() {
	parent := s.state.Status.Codex.DefaultModel
	child := cmp.Or(s.state.Settings.DelegationModel, parent)
	var verdict resource[api.Verdict]
	reload := func() {
		query := api.CheckQuery{Parent: parent, Child: child}
		verdict.load(s, func(ctx context.Context) (api.Verdict, error) { return s.client.CheckDelegation(ctx, query) })
	}
	choice := func(id, label string, model *string) ui.Node {
		picker := s.modelPicker("", *model, nil, func(slug string) { *model = slug; reload() })
		picker.ShowValue = true
		return ui.Grow(labelled(label, s.kit.Select(id, "", picker), ""))
	}
	d := &dialog{title: s.T("Delegation check"), width: 640, body: func() ui.Node {
		result := verdict.pending(s)
		if guidance := verdict.value.Guidance; result == nil {
			told := labelled(s.T("What the parent is told"), quote(guidance), "")
			result = ui.Column(14, s.verdict("pair", verdict.value), ui.If(guidance != "", told))
		}
		question := ui.Paragraph(s.T("Could this parent hand work to this sub-agent in a new thread? No tokens are spent.")).Color(ui.Muted)
		pair := ui.Row(10, choice("check/parent", s.T("Parent"), &parent), choice("check/child", s.T("Sub-agent"), &child))
		return ui.Column(14, question, pair, result)
	}}
	s.show(d)
	s.followers[d.layer] = reload
	reload()
}
