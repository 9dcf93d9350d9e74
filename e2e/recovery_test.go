package e2e_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// The thread has used too much for Codex to compact it by itself, and one answer alone is over the limit.
func TestAThreadOutlivesRefusalsInUnknownWords(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			p := w.AddProvider("picky", fake.Config{Protocol: fake.Chat})
			p.SetScript(refuseLongBodiesAndUsage)
			w.Start()
			overflowAndGoOn(t, w, p.Slug())
			wantTexts(t, lastRequest(t, p.Server), "go on")
			if learned := w.Ocx("provider", "learned"); strings.Count(learned, "picky") != 1 {
				t.Errorf("only the field should be blamed:\n%s", learned)
			}
		}, version)
	}
}

func refuseLongBodiesAndUsage(r *fake.Request) fake.Reply {
	switch {
	case len(r.Body) > 100_000 || bytes.Contains(r.Body, []byte("stream_options")):
		return fake.Reply{Status: 400, Message: "hibás kérés"}
	case len(r.Tools) == 0:
		return fake.Reply{Text: "SUMMARY of it"}
	case r.Has("SUMMARY of it"):
		return fake.Reply{Text: "there is room again"}
	}
	return fake.Reply{Text: strings.Repeat("a long answer ", 8000)}
}

func TestAGuessedWindowDoesNotOverruleTheUser(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		stated, window, used int
		compacts             bool
	}{{0, 1_000_000, 200_000, false}, {0, 400_000, 300_000, false}, {150_000, 400_000, 300_000, true}} {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{})
			w.Write(w.ConfigTOML(), fmt.Sprintf("model_context_window = %d\nmodel_auto_compact_token_limit = %d\n", c.window, c.window*9/10))
			p := w.AddProvider("own", fake.Config{Protocol: fake.Chat, Models: []fake.Model{{ID: "unheard-of", Window: c.stated}}})
			p.SetScript(fake.Sequence(fake.Reply{Text: "ok", Usage: fake.Usage{Input: c.used, Output: 1}}, fake.Reply{Text: "ok"}))
			w.Start()
			thread := w.AppServer().Thread(p.Slug())
			thread.Say("begin")
			thread.Say("go on")
			if requests := len(p.Requests()); (requests > 2) != c.compacts {
				t.Errorf("two turns took %d requests", requests)
			}
		}, c.stated, c.window)
	}
}

// overflowAndGoOn takes a new thread through a turn that is too large, and the turn after it.
func overflowAndGoOn(t *testing.T, w *rig.World, model string) {
	t.Helper()
	thread := w.AppServer().Thread(model)
	thread.Say("begin")
	if _, failure := thread.TrySay("too much"); !strings.Contains(failure, "contextWindowExceeded") {
		t.Fatalf("Codex did not take the error for an overflow: %s", failure)
	}
	if answer := thread.Say("go on"); answer != "there is room again" {
		t.Errorf("the next turn answered %.80q", answer)
	}
}
