package feed

import (
	"slices"
	"strings"
	"time"

	"opencodex/app/api"
	"opencodex/app/messages"
)

// alarmGap keeps a cause that comes and goes from being announced each time.
const alarmGap = time.Hour

// Alarms picks the problems that are worth a notification: one for each cause. The zero value is ready.
type Alarms struct {
	raised map[string]time.Time
}

// causeOf is the same for a provider's models that fail alike. It is empty for a
// problem that follows from a choice, of which the user was told as they made it.
func causeOf(p api.Problem) string {
	unasked := []api.Code{messages.KeyRefused.Code(), messages.ModelFailing.Code(), messages.KeychainLocked.Code()}
	if !slices.Contains(unasked, p.Code) && messages.Of(p) != messages.ConfigBroken {
		return ""
	}
	provider, _, _ := strings.Cut(p.Subject, "/")
	return string(messages.Of(p)) + " " + provider
}

// Raised returns the problems that have come up since the last snapshot.
func (a *Alarms) Raised(last, next Snapshot, now time.Time) (news []api.Problem) {
	if a.raised == nil {
		a.raised = map[string]time.Time{}
	}
	for _, problem := range next.Status.Problems {
		cause := causeOf(problem)
		known := slices.ContainsFunc(last.Status.Problems, func(old api.Problem) bool { return causeOf(old) == cause })
		if cause != "" && !known && now.Sub(a.raised[cause]) > alarmGap {
			a.raised[cause] = now
			news = append(news, problem)
		}
	}
	return news
}

// HasFailingProvider reports whether the last word on any provider in use is a failure.
func (s Snapshot) HasFailingProvider() bool {
	return slices.ContainsFunc(s.Status.Health, func(h api.ProviderHealth) bool { return h.State == api.Failing })
}
