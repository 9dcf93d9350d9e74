package control

import (
	"cmp"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/app/state"
)

const requestsInReport = 30

// bugReport is built only of what is known to be safe: codes, numbers, and the names of
// providers and models. A problem's words are left out, as they may hold a path or a prompt.
func (a *API) bugReport(r *http.Request) (api.BugReport, error) {
	doctor, err := a.doctor(r)
	if err != nil {
		return api.BugReport{}, err
	}
	logs, _ := a.Activity.Logs(r.Context(), api.LogQuery{Limit: requestsInReport}) // a check says why there is no log
	v := a.Store.View()
	var text strings.Builder
	section := func(title string, lines []string) {
		fmt.Fprintf(&text, "## %s\n\n```\n%s\n```\n\n", title, cmp.Or(strings.Join(lines, "\n"), "none"))
	}
	section("Versions", []string{
		fmt.Sprintf("opencodex %s on %s/%s, running: %t", a.Version, runtime.GOOS, runtime.GOARCH, v.Live),
		fmt.Sprintf("Codex %s, login: %s, wired: %t", cmp.Or(v.Codex.Version, "not found"), v.Codex.Login, v.Codex.Wired),
	})
	section("Problems", reportedProblems(doctor))
	section("Settings", reportedSettings(&v.Config.Values))
	section("Providers", reportedProviders(v))
	section("Latest requests", reportedRequests(logs.Logs))
	return api.BugReport{Text: text.String()}, nil
}

func reportedProblems(doctor api.Doctor) (lines []string) {
	for _, check := range doctor.Checks {
		for _, problem := range check.Problems {
			lines = append(lines, fmt.Sprintf("%s: %s %s", check.Name, problem.Severity, messages.Of(problem)))
		}
	}
	return lines
}

func reportedSettings(values *setting.Values) (lines []string) {
	defaults := setting.Defaults()
	safe := []setting.Kind{setting.Switch, setting.Number, setting.Choice, setting.Effort, setting.Model, setting.ModelList}
	for _, row := range setting.Rows() {
		value := fmt.Sprint(row.Value(values))
		switch {
		case value == fmt.Sprint(row.Value(&defaults)):
		case slices.Contains(safe, row.Kind):
			lines = append(lines, row.Key+": "+value)
		default:
			lines = append(lines, row.Key+": (set)")
		}
	}
	return lines
}

func reportedProviders(v *state.View) (lines []string) {
	for _, p := range providersOf(v) {
		lines = append(lines, fmt.Sprintf("%s: %s, %d models, key: %s, disabled: %t, %s %s",
			p.Name, p.Adapter, p.ModelCount, cmp.Or(p.KeySource, "none"), p.Disabled, p.Health.State, p.Health.Code))
	}
	return lines
}

func reportedRequests(rows []api.LogRow) (lines []string) {
	for _, row := range rows {
		started := time.UnixMilli(row.Timestamp).UTC().Format(time.DateTime)
		lines = append(lines, fmt.Sprintf("%s %d %s, child: %t, %d ms, %d tokens, %d attempts, %q %s",
			started, row.Status, row.Purpose, row.Child, row.DurationMs, row.TotalTokens, len(row.Attempts)+1, row.Model, row.ErrorCode))
	}
	return lines
}
