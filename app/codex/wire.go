package codex

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"opencodex/app/codex/tomledit"
)

// ErrForeign matches the error of a Wire that found Codex routed elsewhere by its user.
var ErrForeign = errors.New("the user has routed Codex elsewhere")

// foreignError is ErrForeign in the words of Settings.ForeignRouting.
type foreignError string

func (e foreignError) Error() string { return string(e) }

func (foreignError) Unwrap() error { return ErrForeign }

// Wiring is all that we want of config.toml while we listen.
type Wiring struct {
	// BaseURL is where Codex reaches us.
	BaseURL string
	// Catalog is the catalog document. With nil, Codex keeps its own list.
	Catalog []byte
	// KeepCatalog stands for a Catalog that is in the file already.
	KeepCatalog bool
	// Slugs are the models in it.
	Slugs []string
	// Provider says whether Codex also gets a provider of our own.
	Provider ProviderUse
	// WebSockets lets that provider use them.
	WebSockets bool
	// DefaultModel, if set, stands in unless the user has a routed model of their own.
	DefaultModel string
	// Routed reports whether a model works only through us. Nil means those with a slash.
	Routed func(slug string) bool
	// SuppressV2Flag turns the user's multi_agent_v2 off, as it would beat a v1 pin.
	SuppressV2Flag bool
	// SubagentModel and SubagentEffort become Codex's defaults for children,
	// unless the user has set either. The effort needs the model.
	SubagentModel, SubagentEffort string
	// Roles must not have the name of one of the user's own.
	Roles []Role
}

// ProviderUse is the part that our own provider plays in a wiring. A thread keeps the
// provider that it began on, so whichever is selected, both must lead to us.
type ProviderUse int

// The uses.
const (
	NoProvider ProviderUse = iota
	// ProviderSelected has new threads begin on it, as it asks for no login.
	ProviderSelected
	// ProviderKept defines it for the threads that began on it, and passes on the user's login.
	ProviderKept
)

// Wire makes config.toml the user's own file plus w, and writes only the files
// that differ. If the routing is the user's, it undoes what is left of ours and
// returns an error that matches ErrForeign.
func (h Home) Wire(w Wiring) (changed bool, err error) {
	if w.BaseURL == "" {
		return false, errors.New("there is no address to point Codex at")
	}
	if !utf8.ValidString(string(h)) {
		return false, fmt.Errorf("%q is not UTF-8, so config.toml cannot name it; set CODEX_HOME to another path", h)
	}
	var foreign string
	changed, err = h.update(func(d *draft) (err error) {
		foreign, err = d.wire(w)
		return err
	})
	if err == nil && foreign != "" {
		err = foreignError(foreign)
	}
	return changed, err
}

// release takes the draft back to the user's own file, with no catalog of ours.
func (d *draft) release() error {
	if err := d.predecessor.refusal(); err != nil {
		return err
	}
	d.undoAll()
	d.planPredecessorCleanup()
	d.dropCatalog = true
	d.roleFiles = map[string][]byte{}
	d.dropEmpty = d.journal.CreatedFile
	d.journal.CreatedFile = false
	d.journal.Aliases = nil
	return nil
}

func (d *draft) wire(w Wiring) (foreign string, err error) {
	if err := d.release(); err != nil {
		return "", err
	}
	if foreign := d.foreignRouting(); foreign != "" {
		return foreign, nil
	}
	if w.Routed == nil {
		w.Routed = hasSlash
	}
	d.journal.CreatedFile = d.loaded.CreatedFile || !d.configExists
	d.wireModel(w)
	d.sideModels = inUse
	d.set(keyBaseURL, tomledit.String(w.BaseURL))
	d.wireProvider(w)
	if w.Catalog != nil || w.KeepCatalog {
		d.set(keyCatalog, tomledit.String(d.home.CatalogPath()))
		d.catalog = w.Catalog
		d.dropCatalog = false
	}
	d.journal.SuppressV2 = w.SuppressV2Flag
	d.suppressFlag()
	if w.SubagentModel != "" && d.doc.Get(keySubagentModel) == "" && d.doc.Get(keySubagentEffort) == "" {
		d.set(keySubagentModel, tomledit.String(w.SubagentModel))
		if w.SubagentEffort != "" {
			d.set(keySubagentEffort, tomledit.String(w.SubagentEffort))
		}
	}
	d.wireRoles(w.Roles)
	d.rememberAliases(w)
	return "", nil
}

func (d *draft) wireProvider(w Wiring) {
	if w.Provider == NoProvider {
		return
	}
	if w.Provider == ProviderKept && d.doc.Get(keyProviderURL) != "" {
		return // the user has a provider of that name
	}
	if w.Provider == ProviderSelected {
		d.set(keyProvider, tomledit.String(providerID))
	}
	d.set(keyProviderName, tomledit.String(providerID))
	d.set(keyProviderURL, tomledit.String(w.BaseURL))
	if w.WebSockets {
		d.set(keyProviderWebSockets, tomledit.True)
	}
	if w.Provider == ProviderKept {
		d.set(keyProviderLogin, tomledit.True)
	}
}

func (d *draft) wireModel(w Wiring) {
	d.unpark()
	model := d.text(keyModel)
	if model != "" && w.Routed(model) {
		return
	}
	// Codex's own picker may put a routed model on this line at any time.
	d.journal.Displaced = d.doc.Line(keyModel[0])
	if w.DefaultModel != "" {
		d.set(keyModel, tomledit.String(w.DefaultModel))
	}
}

func (d *draft) suppressFlag() {
	if key := flagKey(d.doc); d.journal.SuppressV2 && d.doc.Get(key) == tomledit.True {
		d.set(key, tomledit.False)
	}
}

// rememberAliases notes each one that the user has picked or could pick.
func (d *draft) rememberAliases(w Wiring) {
	slugs := slices.Concat(d.sideModelNames(), []string{d.text(keyModel)}, w.Slugs)
	slugs = slices.DeleteFunc(slugs, func(slug string) bool { return slug == "" || hasSlash(slug) || !w.Routed(slug) })
	slices.Sort(slugs)
	d.journal.Aliases = slices.Compact(slugs)
}

func hasSlash(slug string) bool { return strings.Contains(slug, "/") }
