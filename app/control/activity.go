package control

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"opencodex/app/api"
	"opencodex/proxy/effort"
)

// numberReader reads the numbers of a query, of which an absent one is 0.
type numberReader struct {
	values url.Values
	// err refuses the last one that was bad.
	err error
}

func (r *numberReader) read(name string) int {
	n, err := strconv.Atoi(cmp.Or(r.values.Get(name), "0"))
	if err != nil {
		r.err = refuse(http.StatusBadRequest, "%s must be a whole number, not %q", name, r.values.Get(name))
	}
	return n
}

func (a *API) logs(r *http.Request) (api.Logs, error) {
	values := r.URL.Query()
	numbers := numberReader{values: values}
	query := api.LogQuery{
		Provider: values.Get("provider"), Status: values.Get("status"), ConversationID: values.Get("conversationId"),
		Model: values.Get("model"), Day: values.Get("day"),
		Limit: cmp.Or(numbers.read("limit"), numbers.read("tail")), Offset: numbers.read("offset"), After: int64(numbers.read("after")),
	}
	if numbers.err != nil {
		return api.Logs{}, numbers.err
	}
	var err error
	query.ConversationID, err = a.Activity.WholeID(query.ConversationID)
	if err != nil {
		return api.Logs{}, err
	}
	logs, err := a.Activity.Logs(r.Context(), query)
	failures := &a.Store.View().Health.Failures
	for i, row := range logs.Logs {
		logs.Logs[i].RequestedEffort = row.ChosenEffort
		if row.ErrorCode != "" {
			logs.Logs[i].Message = failures.Of(row.RequestID)
		}
		if sent := effort.Level(row.EffectiveEffort); sent.OnLadder() && effort.Level(row.ChosenEffort).Above(sent) {
			logs.Logs[i].RequestedEffort += "->" + row.EffectiveEffort
		}
	}
	return logs, err
}

func (a *API) usage(r *http.Request) (api.Usage, error) {
	return a.Activity.Usage(r.Context(), r.URL.Query().Get("range"))
}
