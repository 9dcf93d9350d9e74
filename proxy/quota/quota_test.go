package quota

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"
)

func TestEveryFormOfReportSaysTheSame(t *testing.T) {
	want := []Window{{Provider: "openai", UsedPercent: 42.5, Minutes: 10080, ResetsAt: 1_800_000_000_000}}
	for form, report := range map[string]Report{
		"headers": FromHeader(http.Header{
			"X-Codex-Primary-Used-Percent": {"42.5"}, "X-Codex-Primary-Window-Minutes": {"10080"}, "X-Codex-Primary-Reset-At": {"1800000000"},
			"X-Codex-Secondary-Used-Percent": {"0"}, "X-Codex-Tertiary-Used-Percent": {"NaN"}, "X-Used-Percent": {"1"},
		}),
		"an event": FromEvent([]byte(`{"rate_limits":{"primary":null,` +
			`"secondary":{"used_percent":42.5,"window_minutes":10080,"reset_at":1800000000}},"metered_limit_name":"codex"}`)),
		"an error frame": FromError([]byte(`{"status":429,"headers":{"x-codex-primary-used-percent":"42.5",` +
			`"x-codex-primary-window-minutes":10080,"x-codex-primary-reset-at":"1800000000"}}`)),
	} {
		if !slices.Equal(report.Windows, want) {
			t.Errorf("%s: got %+v", form, report.Windows)
		}
	}
	for _, event := range []string{``, `[]`, `{"rate_limits":7,"credits":"x"}`, `{"rate_limits":{"primary":{"used_percent":-1}}}`} {
		if report := FromEvent([]byte(event)); report.Windows != nil || report.Credits != nil {
			t.Errorf("%s gave %+v", event, report)
		}
	}
}

func TestOnlyTheCallersOwnLiveWindowsCount(t *testing.T) {
	now := time.Now()
	mine := http.Header{"Chatgpt-Account-Id": {"mine"}}
	var meter Meter
	meter.Note(mine, Report{Windows: []Window{{UsedPercent: 90, Minutes: 300, ResetsAt: now.Add(time.Hour).UnixMilli()}, {UsedPercent: 40}}})
	meter.Note(mine, Report{Windows: []Window{{Limit: "codex_other", UsedPercent: 100}}})
	meter.Note(mine, Report{})
	got := []float64{meter.Used(mine, now), meter.Used(mine, now.Add(time.Hour)), meter.Used(http.Header{"Chatgpt-Account-Id": {"new"}}, now)}
	if !slices.Equal(got, []float64{90, 40, 0}) {
		t.Errorf("now, after the reset, and on another account: %v", got)
	}
	if left := meter.Reading(now.Add(time.Hour + forgetAfter)).Windows; len(left) != 2 {
		t.Errorf("long after the reset there are %+v", left)
	}
}

func TestAWindowIsNamedByItsLength(t *testing.T) {
	for minutes, want := range map[int]string{
		0: "0 minute", 45: "45 minute", 90: "90 minute", 299: "5 hour", 300: "5 hour", 10079: "7 day", 10080: "7 day", 43200: "30 day",
	} {
		count, unit := Window{Minutes: minutes}.Length()
		if got := fmt.Sprint(count, " ", unit); got != want {
			t.Errorf("%d minutes are %s, want %s", minutes, got, want)
		}
	}
}
