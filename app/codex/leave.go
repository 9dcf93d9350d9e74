package codex

import (
	"slices"

	"opencodex/app/codex/tomledit"
)

// A held Codex has a provider that needs a variable which nobody sets. It then fails each
// turn at once, sends nothing, and prints the advice.
const (
	unsetVariable = "OPENCODEX_IS_NOT_RUNNING"
	heldAdvice    = "Your default model needs opencodex, so nothing was sent. " +
		"Start it with `ocx ensure`, or give Codex back to OpenAI with `ocx stop`."
	// nowhere is for the threads of OpenAI's provider. Our port will not do: another program may have it.
	nowhere = "opencodex-is-not-running:run-ocx-ensure"
)

// Restore is for a stop that the user asked for. It undoes our changes key by key,
// and parks each model that needs us.
func (h Home) Restore() (changed bool, err error) { return h.update((*draft).restore) }

// Hold is for any other end, and for a start that fails. Where the user's model needs us,
// Codex is made to fail with the remedy, and not to run on OpenAI. Otherwise it is Restore.
func (h Home) Hold() (changed bool, err error) { return h.update((*draft).hold) }

// Forget deletes the journal, and with it a parked model, unless config.toml still holds changes of ours.
func (h Home) Forget() error {
	d, err := h.load()
	if err != nil || len(d.journal.Changes) > 0 {
		return nil //nolint:nilerr // what cannot be read may still be needed
	}
	return replaceFile(h.JournalPath(), nil).run()
}

func (d *draft) wired() bool {
	return d.baseURL() != "" || len(d.loaded.Changes) > 0 || d.predecessor.wired
}

// needsUs judges a model by its name and the journal, as there may be no settings to ask.
func (d *draft) needsUs(model string) bool {
	return hasSlash(model) || slices.Contains(d.loaded.Aliases, model)
}

func (d *draft) restore() error {
	wired := d.wired()
	if err := d.release(); err != nil {
		return err
	}
	if d.foreignRouting() != "" {
		return nil
	}
	d.sideModels = treatment{parks: true, onlyMarked: !wired}
	if wired && d.needsUs(d.text(keyModel)) {
		d.park()
	}
	return nil
}

func (d *draft) hold() error {
	standIn, hasStandIn := d.ours(keyModel)
	if err := d.restore(); err != nil || d.foreignRouting() != "" {
		return err
	}
	d.sideModels.holds = true
	switch {
	case d.journal.Parked.Text != "":
		d.unpark()
	case hasStandIn:
		d.set(keyModel, standIn.Value)
	default:
		return nil
	}
	d.journal.CreatedFile = d.loaded.CreatedFile
	d.journal.Aliases = merge(d.loaded.Aliases, []string{d.text(keyModel)}, func(a, b string) bool { return a == b })
	d.set(keyBaseURL, tomledit.String(nowhere))
	d.set(keyProvider, tomledit.String(providerID))
	d.set(keyProviderName, tomledit.String(providerID))
	d.set(keyProviderURL, tomledit.String(nowhere))
	d.set(keyProviderVariable, tomledit.String(unsetVariable))
	d.set(keyProviderAdvice, tomledit.String(heldAdvice))
	return nil
}

// park moves the model's line to the journal, and gives its place to the line that it displaced.
func (d *draft) park() {
	d.journal.Parked = d.doc.Cut(keyModel[0])
	if displaced := d.journal.Displaced; displaced.Text != "" {
		displaced.Number = d.journal.Parked.Number
		d.doc.Paste(displaced)
	}
}

func (d *draft) unpark() {
	parked := d.journal.Parked
	if parked.Text == "" {
		return
	}
	d.journal.Displaced = d.doc.Cut(keyModel[0])
	if d.journal.Displaced.Text != "" {
		parked.Number = d.journal.Displaced.Number
	}
	d.doc.Paste(parked)
	d.journal.Parked = tomledit.Line{}
}
