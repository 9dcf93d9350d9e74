package control

import (
	"cmp"
	"net/http"
	"strconv"

	"opencodex/app/api"
	"opencodex/proxy/effort"
)

func (a *API) logs(r *http.Request) (api.Logs, error) {
	values := r.URL.Query()
	var bad error
	number := func(name string) int {
		n, err := strconv.Atoi(cmp.Or(values.Get(name), "0"))
		if err != nil {
			bad = refuse(http.StatusBadRequest, "%s must be a whole number, not %q", name, values.Get(name))
		}
		return n
	}
	query := api.LogQuery{
		Provider: values.Get("provider"), Status: values.Get("status"), ConversationID: values.Get("conversationId"),
		Limit: cmp.Or(number("limit"), number("tail")), Offset: number("offset"), After: int64(number("after")),
	}
	if bad != nil {
		return api.Logs{}, bad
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
