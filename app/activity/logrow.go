package activity

import (
	"database/sql/driver"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
)

// requestRow is one request as it is stored.
type requestRow struct {
	api.LogRow
	sum cost.Sum
}

// shown returns the row with what follows from its columns.
func (r *requestRow) shown() api.LogRow {
	row := r.LogRow
	row.TotalTokens = row.Usage.Total()
	row.CacheWriteTokens = row.Usage.CacheWrite
	row.Cost = api.CostOf(r.sum, row.TotalTokens)
	if r.sum.PricedTokens == 0 {
		// Attempts from before costs were kept have none, which must not be read as zero.
		for i, attempt := range row.Attempts {
			row.Attempts[i].Cost = api.CostOf(cost.Sum{}, attempt.Usage.Total())
		}
	}
	return row
}

func (r *requestRow) columns() columns {
	return slices.Concat(tokenColumns(&r.Usage), costColumns(&r.sum), columns{
		{name: "id", field: &r.RequestID},
		{name: "started", field: &r.Timestamp},
		{name: "thread", field: &r.ThreadID},
		{name: "child", field: &r.Child},
		{name: "purpose", field: &r.Purpose},
		{name: "requested_model", field: &r.RequestedModel},
		{name: "model", field: &r.Model},
		{name: "provider", field: &r.Provider},
		{name: "requested_effort", field: &r.ChosenEffort},
		{name: "sent_effort", field: &r.EffectiveEffort},
		{name: "status", field: &r.Status},
		{name: "error_code", field: &r.ErrorCode},
		{name: "duration", field: &r.DurationMs},
		{name: "first_output", field: &r.FirstOutputMs},
		{name: "usage_status", field: &r.UsageStatus},
		{name: "attempts", field: (*attemptList)(&r.Attempts)},
	})
}

// logRowOf returns what the log keeps of a record.
func logRowOf(r *record.Record) api.LogRow {
	last := r.Last()
	row := api.LogRow{
		RequestID:       r.ID,
		Timestamp:       r.Started.UnixMilli(),
		ThreadID:        r.ThreadID,
		Child:           r.Child,
		Purpose:         r.Purpose,
		RequestedModel:  r.Model,
		Model:           last.Model,
		Provider:        last.Provider,
		ChosenEffort:    string(r.RequestedEffort),
		EffectiveEffort: string(last.Effort),
		Status:          r.Status,
		ErrorCode:       r.ErrorCode,
		DurationMs:      r.Duration.Milliseconds(),
		FirstOutputMs:   r.FirstOutput.Milliseconds(),
		UsageStatus:     usageStatus(r),
		Usage:           r.Usage(),
	}
	for _, earlier := range r.Attempts[:max(0, len(r.Attempts)-1)] {
		row.Attempts = append(row.Attempts, api.Attempt{
			Provider: earlier.Provider, Model: earlier.Model, Status: earlier.Status, ErrorCode: earlier.ErrorCode, Usage: earlier.Usage,
			Cost: api.CostOf(earlier.Cost, earlier.Usage.Total()),
		})
	}
	return row
}

func usageStatus(r *record.Record) string {
	switch {
	case slices.ContainsFunc(r.Attempts, func(a record.Attempt) bool { return a.Estimated }):
		return "estimated"
	case r.Usage() == llm.Usage{}:
		return "unreported"
	}
	return "reported"
}

// attemptList is stored as JSON, or as "" if it is empty.
type attemptList []api.Attempt

func (list *attemptList) Value() (driver.Value, error) {
	if len(*list) == 0 {
		return "", nil
	}
	text, err := json.Marshal([]api.Attempt(*list), jsontext.AllowInvalidUTF8(true))
	return string(text), err
}

func (list *attemptList) Scan(stored any) error {
	*list = nil
	if text, _ := stored.(string); text != "" {
		_ = json.Unmarshal([]byte(text), (*[]api.Attempt)(list)) // a damaged list should not hide the log
	}
	return nil
}
