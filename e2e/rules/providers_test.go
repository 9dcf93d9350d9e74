package rules

import (
	"strings"
	"sync"
	"testing"
	"time"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestPresetNeedsOnlyAKey(t *testing.T) {
	w := started(t)
	claude := fake.Start(t, fake.Config{Protocol: fake.Anthropic, Models: []fake.Model{{ID: "claude-sonnet-5", Window: 900_000}}})
	add := w.Command(rig.Binary(t), "provider", "add", "anthropic", "--base-url", claude.URL)
	add.Stdin = strings.NewReader("\ufeff" + claude.Key + "\r\n")
	equal(t, "the exit code", w.Run(add).Code, 0)
	equal(t, "the discovered window", w.row("anthropic/claude-sonnet-5").Window, 900_000)
	equal(t, "by its bare name", w.Ask("claude-sonnet-5", "go").Text(), "ok")
	lacks(t, w.get("/api/providers")+w.Ocx("provider", "show", "anthropic", "--json")+w.Ocx("provider", "list"), claude.Key)
	has(t, w.Ocx("provider", "test", "anthropic"), "1 model")
	equal(t, "adding it twice", w.TryOcx("provider", "add", "anthropic", "--base-url", claude.URL, "--api-key", "other").Code, 1)
}

func TestKeyStaysWithItsOrigin(t *testing.T) {
	w := started(t)
	w.refused(400, "PATCH", "/api/providers?name=a", `{"baseUrl":"`+w.b.URL+`"}`, "apiKey")
	w.refused(400, "PATCH", "/api/providers?name=a", `{"headers":{"Authorization":"x"}}`, "apiKey")
	w.refused(400, "POST", "/api/providers", `{"name":"azure-openai","provider":{"apiKey":"k"}}`, "placeholder")
	w.refused(400, "POST", "/api/providers", `{"name":"c","provider":{"adapter":"smoke","baseUrl":"`+w.b.URL+`"}}`, "openai-chat")
	w.Ocx("provider", "edit", "a", "--base-url", w.b.URL, "--api-key", w.b.Key)
	w.seenBy(w.b.Server, request{model: "a/other"})
}

func TestMissingVariableIsNamed(t *testing.T) {
	w := newWorld(t)
	w.Set("providers/a/apiKey", "${KEY_OF_A}")
	w.Set("providers/b/apiKey", "$KEY_OF_B")
	w.Env = append(w.Env, "KEY_OF_B="+w.b.Key)
	w.start()
	w.seenBy(w.b.Server, request{model: "b/other"})
	has(t, w.Ask("a/big", "go").Body+w.Ocx("status"), `provider \"a\"`, "KEY_OF_A")
	equal(t, "the exit code of doctor", w.TryOcx("doctor").Code, 1)
	w.Ocx("v2", "mode", "v1")
	has(t, w.Read(w.ConfigJSON()), `"$KEY_OF_B"`)
}

func TestLastGoodListOutlivesAFailureAndARestart(t *testing.T) {
	w := newWorldWith(t, true)
	w.Set("providers/a/models", []string{})
	w.start()
	w.Stop()
	w.Set("providers/a/apiKey", "a-key-that-is-wrong")
	w.start()
	equal(t, "the window", w.row("a/big").Window, 1_000_000)
	test := w.TryOcx("provider", "test", "a")
	equal(t, "the exit code", test.Code, 1)
	lacks(t, test.Stderr, "a-key-that-is-wrong")
	w.Ocx("provider", "selected", "a", "--set", "org/small")
	equal(t, "a model that is not selected", w.row("a/big").Slug, "")
}

func TestThreadOfARemovedProviderGoesNowhere(t *testing.T) {
	w := started(t)
	w.Ocx("models", "default", "b/other")
	w.Ocx("provider", "edit", "b", "--enabled", "off")
	equal(t, "Codex's model", w.codexConfig().Model, "b/other")
	has(t, w.Ask("b/other", "go").Body, "disabled")
	w.Ocx("provider", "edit", "b", "--enabled", "on")
	equal(t, "Codex's model", w.codexConfig().Model, "b/other")
	w.Ocx("provider", "remove", "b")
	equal(t, "the status", w.Ask("b/other", "go").Status, 404)
	equal(t, "requests to OpenAI", len(w.Native.Requests()), 0)
}

func TestErrorsAreOnesThatCodexHandlesWell(t *testing.T) {
	w := started(t)
	for _, c := range []struct {
		fake.Reply
		code, words string
		requests    int
	}{
		{fake.Reply{Status: 401, Message: "bad key " + w.a.Key}, "invalid_prompt", "ocx provider key a", 1},
		{fake.Reply{Status: 400, Message: "the real cause"}, "invalid_prompt", "the real cause", 2},
		{fake.Reply{Overflow: true}, "context_length_exceeded", "compact", 1},
		{fake.Reply{}, "invalid_prompt", "no text and no tool call", 2},
		{fake.Reply{Status: 500}, "invalid_prompt", "HTTP 500", 4},
		{fake.Reply{Text: "half an answer", Fault: fake.EarlyEnd, Late: true}, "server_error", "before the answer was complete", 1},
		{fake.Reply{Status: 429, RetryAfter: time.Hour}, "invalid_prompt", "try again in 3600s", 1},
	} {
		w.a.SetScript(fake.Sequence(c.Reply))
		before := len(w.a.Requests())
		answer := w.Ask("a/big", "go")
		if answer.Status != 200 || len(answer.Endings()) != 1 {
			t.Fatalf("%+v: %v", c.Reply, answer)
		}
		failure := answer.Endings()[0].Response.Error
		equal(t, "the code", failure.Code, c.code)
		has(t, failure.Message, `provider "a"`, c.words)
		lacks(t, answer.Body, w.a.Key)
		equal(t, "requests for "+c.words, len(w.a.Requests())-before, c.requests)
	}
}

func TestFanOutQueuesBehindALimitAndWaitsOutA429(t *testing.T) {
	w := started(t)
	w.Ocx("provider", "edit", "a", "--max-concurrency", "2")
	w.a.SetScript(fake.Sequence(fake.Reply{Status: 429, RetryAfter: time.Second}, fake.Reply{Status: 503}, fake.Reply{Text: "ok"}))
	var children sync.WaitGroup
	for range 12 {
		children.Go(func() { equal(t, "a child's answer", w.Ask("a/big", "go").Text(), "ok") })
	}
	children.Wait()
	equal(t, "requests", len(w.a.Requests()), 14)
}

func TestCallersThatWantNoStream(t *testing.T) {
	w := started(t)
	has(t, w.Respond(`{"model":"a/big","input":"hi"}`).Body, `"object":"response"`, `"status":"completed"`, `"text":"ok"`)
	compacted := w.Send(w.Request("POST", "/v1/responses/compact", `{"model":"a/big","input":[`+message("user", "keep me")+`]}`))
	has(t, compacted.Body, "keep me", `"type":"compaction"`, "ocx1:")
	has(t, w.Respond(`{"model":"a/big","input":"hi","previous_response_id":"resp_1"}`).Body, `"code":"previous_response_not_found"`)
}

func TestHelperModelsWorkWithNoAccount(t *testing.T) {
	w := newWorld(t)
	w.SignIn(rig.NoAccount)
	w.start()
	w.seenBy(w.a.Server, request{model: "codex-auto-review"})
	w.seenBy(w.a.Server, request{model: "gpt-5.6-luna", metadata: `"thread_source":"thread_title"`})
	has(t, w.Read(w.ConfigTOML()), `model_provider = "opencodex"`)
	w.Stop()
	w.Set("providers/a/models", []string{"newer", "big"})
	w.start()
	equal(t, "the default model once the list has changed", w.codexConfig().Model, "a/big")
	w.Ocx("provider", "set-default", "b")
	equal(t, "the default model of the default provider", w.codexConfig().Model, "b/other")
	w.SignIn(rig.ChatGPT)
	rig.Eventually(t, "the wiring follows the sign-in", func() bool { return !strings.Contains(w.Read(w.ConfigTOML()), "model_provider =") })
	has(t, w.Read(w.ConfigTOML()), "[model_providers.opencodex]", "requires_openai_auth")
}

func TestHandEditIsPickedUpAndCompletionKnowsTheModels(t *testing.T) {
	w := started(t)
	w.Set("multiAgentMode", "v1")
	rig.Eventually(t, "the catalog follows the edit", func() bool { return w.row("a/big").Surface == "v1" })
	has(t, w.Ocx("__complete", "agent", "injection", "set", "--model", "a/"), "a/big\n", "a/org-small\n")
	has(t, w.Ocx("__complete", "agent", "roster", "set", "a/big,b"), "a/big,b/other\n")
}
