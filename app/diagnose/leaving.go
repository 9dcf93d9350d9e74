package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/messages"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
)

// modelWithoutUs returns what a new thread runs on once Codex is restored, if that is known.
func modelWithoutUs(v *state.View) string {
	if own := v.Codex.Settings.ModelWithoutUs; own != "" && !v.Routed(own) {
		return own
	}
	for _, row := range catalog.Build(catalog.Input{Natives: v.Codex.Natives}).Ranked() {
		if row.Visible {
			return row.Slug
		}
	}
	return ""
}

// ServiceDown says what Codex does while no service runs.
func ServiceDown(v *state.View) api.Problem {
	fix := messages.NewFix(messages.StartService, "ocx service install")
	model := modelWithoutUs(v)
	switch {
	case v.Codex.Settings.Held:
		return messages.New(api.Failure, messages.CodexHeld, fix, v.Codex.DefaultModel)
	case model == "", v.Codex.Login == codex.NoLogin, v.Codex.Settings.ForeignRouting != "":
		return messages.New(api.Warning, messages.CodexOnItsOwn, fix, "")
	}
	return messages.New(api.Warning, messages.ServiceDown, fix, model)
}

// Takeover tells a user who has just restored Codex where their text goes now. It is
// empty if that is where it went before.
func Takeover(v *state.View) string {
	var sentences []string
	before := v.Codex.DefaultModel
	switch {
	case !v.Routed(before), v.Codex.Settings.ForeignRouting != "":
	case v.Codex.Login == codex.NoLogin:
		sentences = append(sentences, fmt.Sprintf("%s needs opencodex, so Codex now asks for an OpenAI login.", before))
	default:
		after := cmp.Or(modelWithoutUs(v), "Codex's own default model")
		sentences = append(sentences, fmt.Sprintf("New and resumed threads now go to OpenAI: %s takes over from %s.", after, before))
	}
	sentences = append(sentences, rolesWithoutUs(v)...)
	parked, readOnly := v.Codex.Home.ParkedProfiles()
	if parked != nil {
		sentences = append(sentences, "These profiles do without their routed models, and go to OpenAI: "+strings.Join(parked, ", ")+".")
	}
	if readOnly != nil {
		sentences = append(sentences, "These profiles are read-only, and would ask OpenAI for a routed model: "+strings.Join(readOnly, ", ")+".")
	}
	return strings.Join(sentences, " ")
}

// rolesWithoutUs says what becomes of the roles that name a routed model.
func rolesWithoutUs(v *state.View) (sentences []string) {
	var ours, own []string
	for _, role := range v.Roles {
		switch {
		case !v.Routed(role.Model), v.Codex.Settings.ForeignRouting != "":
		case role.File == "":
			ours = append(ours, role.Name)
		default:
			own = append(own, role.Name)
		}
	}
	if ours != nil {
		sentences = append(sentences, "These roles are off, and their work goes to the parent's model: "+strings.Join(ours, ", ")+".")
	}
	if own != nil {
		sentences = append(sentences, "These roles are in your own files, and would ask OpenAI for a routed model: "+strings.Join(own, ", ")+".")
	}
	return sentences
}
