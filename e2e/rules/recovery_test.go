package rules

import (
	"strings"
	"testing"

	"opencodex/internal/fake"
)

func TestWhatWasLearnedOutlivesARestartAndCanBeForgotten(t *testing.T) {
	w := started(t)
	w.a.SetScript(func(r *fake.Request) fake.Reply {
		if strings.Contains(string(r.Body), "stream_options") {
			return fake.Reply{Status: 400, Message: "tuntematon kenttä"}
		}
		return fake.Reply{Text: "ok"}
	})
	requestsFor := func(model string) int {
		before := len(w.a.Requests())
		equal(t, "the answer", w.Ask(model, "go").Text(), "ok")
		return len(w.a.Requests()) - before
	}
	has(t, w.Ocx("provider", "learned"), "No model")
	equal(t, "requests at first", requestsFor("a/big"), 2)
	equal(t, "requests for another model", requestsFor("a/org/small"), 2)
	w.Stop()
	has(t, w.Ocx("provider", "learned", "a"), "big", "org/small", "Usage is not asked for")
	lacks(t, w.Read(w.State+"/learned.json"), "tuntematon", w.a.URL)
	w.Start()
	equal(t, "requests after a restart", requestsFor("a/big"), 1)
	has(t, w.get("/api/state"), `"remedy":"fields/no-stream-usage"`)
	has(t, w.get("/api/providers/learned?name=b"), `"lessons":[]`)

	has(t, w.Ocx("provider", "forget", "a", "--model", "big"), "Forgotten")
	equal(t, "requests once it is forgotten", requestsFor("a/big"), 2)
	equal(t, "requests for the other model", requestsFor("a/org/small"), 1)
	w.refused(404, "DELETE", "/api/providers/learned?name=nobody", "", "nobody")
	w.Stop()
	w.Ocx("provider", "forget", "a")
	w.Start()
	has(t, w.get("/api/providers/learned"), `"lessons":[]`)
}

func TestChildMovesOnInAnOutageAndPastAnEntryThatNobodyLists(t *testing.T) {
	w := newWorldWith(t, true)
	w.start()
	w.Ocx("agent", "fallback", "set", "a/org/smal,gone/model,b/other")
	w.Ocx("config", "set", "subagentModelFallbackByModel", `{"a/big":["a/bgi"]}`)
	check := w.TryOcx("agent", "check").Stdout
	has(t, check, "a/org/smal", "gone/model", "a/bgi")
	lacks(t, check, "b/other")
	for _, failure := range []fake.Reply{{Status: 503}, {Status: 401}, {Status: 429, Code: "1308"}, {Text: "hi", Fault: fake.Cut}} {
		w.a.SetScript(func(r *fake.Request) fake.Reply {
			if r.Model != "big" {
				return fake.Reply{Status: 404}
			}
			return failure
		})
		before := len(w.a.Requests())
		w.seenBy(w.b.Server, request{model: "a/big", child: true})
		equal(t, "requests to the first three", len(w.a.Requests())-before, 3)
		w.Stop() // cooldowns last until the service ends
		w.Start()
	}
}

func TestABlipOrOneBadRequestShutsNoCombo(t *testing.T) {
	w := started(t)
	w.Ocx("combo", "set", "c", "--targets", "a/big,b/other")
	// A fault of one request rests nobody. After an outage all rest, and the one that failed longest ago serves.
	for _, c := range []struct {
		failure fake.Reply
		next    string
	}{{fake.Reply{}, "first"}, {fake.Reply{Status: 400}, "first"}, {fake.Reply{Text: "hi", Fault: fake.Cut}, "second"}} {
		w.a.SetScript(fake.Sequence(c.failure))
		w.b.SetScript(fake.Sequence(c.failure))
		equal(t, "completed", w.Ask("combo/c", "go").Completed(), false)
		w.a.SetScript(fake.Say("first"))
		w.b.SetScript(fake.Say("second"))
		equal(t, "the next answer", w.Ask("combo/c", "go").Text(), c.next)
	}
}
