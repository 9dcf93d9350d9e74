package codex

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/codex/tomledit"
)

// What the TypeScript opencodex leaves in Codex's home.
const (
	oldJournalName   = "opencodex-journal.json"
	oldProfileName   = "opencodex.config.toml"
	oldRoutingMarker = "# Auto-injected by opencodex"
	oldKeyMarker     = "# Managed by opencodex: native subagent default"
	oldTableMarker   = "# Managed by opencodex: native subagent defaults table"
	oldTokenVariable = "OPENCODEX_API_AUTH_TOKEN" //nolint:gosec // a variable's name
)

// ErrPredecessor matches the refusal to touch a config.toml that a running
// TypeScript opencodex has wired.
var ErrPredecessor = errors.New("the TypeScript opencodex is still running")

// predecessor is what the TypeScript opencodex has done to a home.
type predecessor struct {
	journal oldJournal
	// stale is set if it left a journal and is gone.
	stale bool
	// ownsURL and ownsProvider tell which of its two kinds of routing the file has.
	ownsURL, ownsProvider bool
	wired                 bool
	baseURL               string
	// pid is set while it runs and has the file wired.
	pid int
	// cleanup removes its files, once config.toml is free of it.
	cleanup []step
}

type oldJournal struct {
	PID             int    `json:"pid"`
	OriginalConfig  []byte `json:"originalConfig"`
	OriginalProfile []byte `json:"originalProfile"`
	ProfileHash     string `json:"injectedProfileHash"`
	BaseURL         string `json:"injectedOpenaiBaseUrl"`
}

func (h Home) findPredecessor(doc *tomledit.Document, ours journal) predecessor {
	var p predecessor
	alive := false
	if info, err := os.Stat(h.file(oldJournalName)); err == nil {
		// Without a readable journal, its comments still say enough.
		if data, _, err := readFile(h.file(oldJournalName)); err == nil && json.Unmarshal(data, &p.journal) == nil {
			// A process that is younger than the journal has only inherited the number.
			started, exists := processStart(p.journal.PID)
			alive = p.journal.PID > 0 && exists && started.Before(info.ModTime().Add(time.Minute))
			p.stale = !alive
		}
	}
	address := doc.Get(keyBaseURL).Text()
	_, local := localPort(address)
	p.ownsURL = local && doc.Above(keyBaseURL) == oldRoutingMarker ||
		address != "" && address == p.journal.BaseURL && !strings.HasPrefix(doc.Comment(keyBaseURL), noteAdded)
	_, localProvider := localPort(doc.Get(keyProviderURL).Text())
	p.ownsProvider = doc.Above(tableProvider) == oldRoutingMarker ||
		(p.journal.PID > 0 || localProvider) && doc.Get(tomledit.Key{"model_providers", providerID, "env_key"}).Text() == oldTokenVariable
	if p.ownsURL {
		p.baseURL = address
	}
	if p.ownsProvider && doc.Get(keyProvider).Text() == providerID {
		p.baseURL = cmp.Or(doc.Get(keyProviderURL).Text(), p.baseURL)
	}
	// Beside an address of the user's, it sets only the catalog.
	onlyCatalog := len(ours.Changes) == 0 && h.isOurCatalog(doc.Get(keyCatalog).Text(), false)
	p.wired = p.baseURL != ""
	if alive && (p.wired || onlyCatalog) {
		p.pid = p.journal.PID
	}
	return p
}

func (p predecessor) refusal() error {
	if p.pid == 0 {
		return nil
	}
	return fmt.Errorf("%w (pid %d) and has Codex pointing at it, so nothing was changed; "+
		"run its own `ocx service uninstall` and `ocx stop`, then try again", ErrPredecessor, p.pid)
}

// clearPredecessor takes its lines out of the draft. Its catalog key is the same as ours.
func (d *draft) clearPredecessor() {
	unmark := func(key tomledit.Key, marker string) bool {
		marked := d.doc.Above(key) == marker
		if marked {
			d.doc.DeleteAbove(key)
		}
		return marked
	}
	remove := func(key tomledit.Key) {
		d.undo(key)
		d.doc.Delete(key)
	}
	if d.predecessor.ownsURL {
		unmark(keyBaseURL, oldRoutingMarker)
		remove(keyBaseURL)
	}
	if d.predecessor.ownsProvider {
		unmark(tableProvider, oldRoutingMarker)
		remove(tableProvider)
		remove(tomledit.Key{"profiles", providerID})
		for _, key := range []tomledit.Key{keyProvider, {"profile"}} {
			if d.text(key) == providerID {
				remove(key)
			}
		}
	}
	for _, key := range []tomledit.Key{keySubagentModel, keySubagentEffort} {
		if unmark(key, oldKeyMarker) {
			remove(key)
		}
	}
	if unmark(tableAgents, oldTableMarker) {
		d.doc.DeleteHeader(tableAgents)
	}
	if d.predecessor.wired {
		d.reviveDeletedKeys()
	}
}

// reviveDeletedKeys puts back the user's keys that its wiring deletes.
func (d *draft) reviveDeletedKeys() {
	original, err := tomledit.Parse(d.predecessor.journal.OriginalConfig)
	if err != nil {
		return
	}
	for _, key := range []tomledit.Key{{"model_context_window"}, {"model_auto_compact_token_limit"}} {
		if value := original.Get(key); value != "" && d.doc.Get(key) == "" {
			d.doc.Set(key, value)
		}
	}
}

// planPredecessorCleanup removes its journal, and its profile unless the user edited that.
func (d *draft) planPredecessorCleanup() {
	p := &d.predecessor
	if !p.stale {
		return
	}
	profile := d.home.file(oldProfileName)
	data, exists, _ := readFile(profile) // one that we cannot read stays
	if sum := sha256.Sum256(data); exists && hex.EncodeToString(sum[:]) == p.journal.ProfileHash {
		p.cleanup = append(p.cleanup, replaceFile(profile, p.journal.OriginalProfile))
	}
	p.cleanup = append(p.cleanup, replaceFile(d.home.file(oldJournalName), nil))
}
