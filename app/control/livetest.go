package control

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/app/state"
	"opencodex/internal/localcall"
	"opencodex/proxy/catalog"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// The exchange of a live test. The word is new each time, so that only the tool's result can tell it.
const (
	liveTimeout = 100 * time.Second
	liveTask    = `{"role":"user","content":"Call get_word, and then reply with only the word that it returned."}`
	liveTool    = `{"type":"function","name":"get_word","description":"Returns a word.","parameters":{"type":"object","properties":{}}}`
)

// liveTest has a model call a tool and use its result, by way of the whole request path.
func (a *API) liveTest(r *http.Request) (api.LiveTest, error) {
	slug, err := modelToTry(a.Store.AwaitModels(r.Context(), r.URL.Query().Get("name")), r.URL.Query())
	if err != nil {
		return api.LiveTest{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), liveTimeout)
	defer cancel()
	trial := liveTrial{proxy: a.Proxy, thread: llm.NewID("test"), result: api.LiveTest{Model: slug}}
	if err := trial.run(ctx); err != nil {
		trial.result.Error = err.Error()
	}
	logs, _ := a.Activity.Logs(r.Context(), api.LogQuery{ConversationID: trial.thread}) // without a log there are no figures
	return withFigures(trial.result, logs.Logs), nil
}

// modelToTry returns the model that was named, or else the provider's that matters most.
func modelToTry(v *state.View, query url.Values) (string, error) {
	name := query.Get("name")
	if name == catalog.NativeProvider {
		return "", refuse(http.StatusBadRequest, "openai runs on the login that Codex sends, so only a Codex thread can try it")
	}
	if v.Snapshot.Provider(name) == nil {
		return "", noSuchProvider(v.Config, name)
	}
	if model := query.Get("model"); model != "" {
		return name + "/" + strings.TrimPrefix(model, name+"/"), nil
	}
	rows := []*catalog.Row{v.Catalog().Find(v.Config.DelegationModel), v.Catalog().Find(v.Codex.DefaultModel)}
	for _, row := range append(rows, v.Catalog().Ranked()...) {
		if row != nil && row.Provider == name {
			return row.Slug, nil
		}
	}
	return "", refuse(http.StatusBadRequest, "%s has no model to try; name one, or see `ocx provider test %[1]s`", name)
}

type liveTrial struct {
	proxy  http.Handler
	thread string
	result api.LiveTest
}

func (t *liveTrial) run(ctx context.Context) error {
	first, err := t.ask(ctx, []rawjson.Value{rawjson.Value(liveTask)})
	if err != nil {
		return err
	}
	t.result.Answered = true
	word := strings.ToLower(rand.Text()[:8])
	history := append([]rawjson.Value{rawjson.Value(liveTask)}, first...)
	for _, item := range first {
		switch fields := item.Object(); fields.Get("type").Text().String() {
		case "reasoning":
			t.result.Reasons = true
		case "function_call":
			t.result.CallsTools = true
			history = append(history, fmt.Appendf(nil, `{"type":"function_call_output","call_id":%s,"output":%q}`, fields.Get("call_id"), word))
		}
	}
	if !t.result.CallsTools {
		return errors.New("it answered without calling the tool, so it cannot work as an agent; try another model")
	}
	second, err := t.ask(ctx, history)
	if err != nil {
		return err
	}
	t.result.UsesResult = slices.ContainsFunc(second, func(item rawjson.Value) bool {
		return bytes.Contains(bytes.ToLower(item.Object().Get("content")), []byte(word))
	})
	if !t.result.UsesResult {
		return errors.New("it called the tool, but did not use the result; try another model")
	}
	t.result.OK = true
	return nil
}

// ask returns the items of one answer.
func (t *liveTrial) ask(ctx context.Context, history []rawjson.Value) ([]rawjson.Value, error) {
	var body rawjson.Builder
	body.Raw(`{"model":`).String(t.result.Model).Raw(`,"tools":[` + liveTool + `],"input":[`)
	for _, item := range history {
		body.Next().Value(item)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "/v1/responses", bytes.NewReader(body.Raw(`]}`).Bytes()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Codex-Turn-Metadata", `{"request_kind":"provider_test","thread_id":"`+t.thread+`"}`)
	response := localcall.Serve(t.proxy, request)
	defer response.Body.Close()
	var answer struct {
		Output []jsontext.Value `json:"output"`
		Error  struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if err := json.UnmarshalRead(response.Body, &answer); err != nil {
		return nil, fmt.Errorf("it gave no answer within %.0f seconds", liveTimeout.Seconds())
	}
	if answer.Error.Message != "" {
		return nil, errors.New(strings.TrimPrefix(answer.Error.Message, "opencodex: "))
	}
	var items []rawjson.Value
	for _, item := range answer.Output {
		items = append(items, rawjson.Value(item))
	}
	return items, nil
}

func withFigures(result api.LiveTest, rows []api.LogRow) api.LiveTest {
	var sum cost.Sum
	for _, row := range rows {
		result.FirstOutputMs = cmp.Or(result.FirstOutputMs, row.FirstOutputMs)
		result.DurationMs += row.DurationMs
		result.Usage = result.Usage.Plus(row.Usage)
		sum.Paid += row.CostUSD.Known()
		sum.PlanValue += row.PlanValueUSD.Known()
		sum.PricedTokens += row.TotalTokens - row.UnpricedTokens
		sum.UnvaluedTokens += row.UnvaluedTokens
	}
	result.Cost = api.CostOf(sum, result.Usage.Total())
	return result
}
