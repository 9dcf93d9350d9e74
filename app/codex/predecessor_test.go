package codex

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"
)

const (
	deadPID    = math.MaxInt32 - 1
	oldURL     = "http://127.0.0.1:18100/v1"
	oldOwn     = "model_context_window = 9000\n\n[agents.reviewer]\ndescription = 'Reviews.'\n"
	oldProfile = "model_provider = 'opencodex'\n"
)

// wiredByPredecessor returns a home as the TypeScript tool leaves it for the file oldOwn.
func wiredByPredecessor(t *testing.T, pid int, withProvider bool) Home {
	t.Helper()
	h := homeWith(t, "")
	routing := oldRoutingMarker + "\nopenai_base_url = \"" + oldURL + "\"\n"
	provider := ""
	if withProvider {
		routing = "model_provider = \"opencodex\"\n"
		provider = oldRoutingMarker + "\n[model_providers.opencodex]\nname = \"Proxy\"\nbase_url = \"" + oldURL + "\"\nenv_key = \"" +
			oldTokenVariable + "\"\n[model_providers.opencodex.http_headers]\na = \"b\"\n[profiles.opencodex]\n" + oldProfile
	}
	put(t, h.ConfigPath(), routing+"model_catalog_json = '"+h.CatalogPath()+"'\n\n"+
		oldTableMarker+"\n[agents]\n"+oldKeyMarker+"\ndefault_subagent_model = \"acme/old\"\n\n"+
		"[agents.reviewer]\ndescription = 'Reviews.'\n"+provider)
	put(t, h.CatalogPath(), "theirs")
	put(t, h.file(oldProfileName), oldProfile)
	put(t, h.file(oldJournalName), fmt.Sprintf(
		`{"version":1,"pid":%d,"originalConfig":%q,"originalProfile":null,"injectedProfileHash":"%x","injectedOpenaiBaseUrl":%q}`,
		pid, base64.StdEncoding.EncodeToString([]byte(oldOwn)), sha256.Sum256([]byte(oldProfile)), oldURL))
	return h
}

func TestADeadPredecessorIsClearedAway(t *testing.T) {
	for _, withProvider := range []bool{false, true} {
		for _, wireFirst := range []bool{false, true} {
			h := wiredByPredecessor(t, deadPID, withProvider)
			if s := read(t, h); s != (Settings{Wired: true, BaseURL: oldURL}) {
				t.Errorf("got %+v", s)
			}
			if wireFirst {
				wire(t, h, plainWiring())
				expectValue(t, h, "openai_base_url", testURL)
			}
			restore(t, h)
			expectOnlyConfig(t, h, oldOwn)
		}
	}
}

func TestAPredecessorWithoutCommentsOrJournal(t *testing.T) {
	for _, withProvider := range []bool{false, true} {
		for _, lose := range []func(Home){
			func(h Home) { reformat(t, h) },
			func(h Home) { must(t, os.Remove(h.file(oldJournalName))) },
			func(h Home) { reformat(t, h); must(t, os.Remove(h.file(oldJournalName))) },
		} {
			h := wiredByPredecessor(t, deadPID, withProvider)
			lose(h)
			wire(t, h, fullWiring())
			restore(t, h)
			if config := configOf(t, h); strings.Contains(config, "opencodex") || strings.Contains(config, oldURL) {
				t.Errorf("left behind:\n%s", config)
			}
		}
	}
}

func TestAPredecessorsRoutedModelAndEditedProfileAreKept(t *testing.T) {
	h := wiredByPredecessor(t, deadPID, false)
	rewrite(t, h, "model_catalog_json", "model = 'acme/large'\nmodel_catalog_json")
	put(t, h.file(oldProfileName), "edited = true")
	restore(t, h)
	expectConfig(t, h, oldOwn)
	if read(t, h).Model != "acme/large" || !exists(h.file(oldProfileName)) {
		t.Error("something of the user's is lost")
	}
}

func TestALivePredecessorIsNotFought(t *testing.T) {
	h := wiredByPredecessor(t, os.Getpid(), false)
	config := configOf(t, h)
	if s := read(t, h); s != (Settings{Predecessor: os.Getpid()}) {
		t.Errorf("got %+v", s)
	}
	_, wireErr := h.Wire(plainWiring())
	_, restoreErr := h.Restore()
	for _, err := range []error{wireErr, restoreErr, h.Edit(Edit{V2Flag: new(true)})} {
		if !errors.Is(err, ErrPredecessor) {
			t.Errorf("got %v", err)
		}
	}
	expectConfig(t, h, config)
	if exists(h.JournalPath()) || !holds(h.CatalogPath(), []byte("theirs")) {
		t.Error("its files changed")
	}

	// After a reboot, its number may belong to any process.
	must(t, os.Chtimes(h.file(oldJournalName), time.Time{}, time.Now().Add(-24*time.Hour)))
	restore(t, h)
	expectOnlyConfig(t, h, oldOwn)
}
