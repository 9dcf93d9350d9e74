package feed

import (
	"testing"
	"time"

	"opencodex/app/api"
	"opencodex/app/messages"
)

func TestOneAlarmForEachCause(t *testing.T) {
	with := func(problems ...api.Problem) Snapshot {
		return Snapshot{Phase: Up, State: api.State{Status: api.Status{Problems: problems}}}
	}
	problem := func(id messages.ID, subject string) api.Problem { return messages.New(api.Failure, id, nil, subject) }
	key := problem(messages.KeyRefused, "a")
	var alarms Alarms
	var last Snapshot
	now := time.Now()
	for _, step := range []struct {
		what  string
		after time.Duration
		next  Snapshot
		want  int
	}{
		{"a choice of the user's", 0, with(problem(messages.RoutingOff, "")), 0},
		{"a refused key", 0, with(key), 1},
		{"the same, much later", 2 * alarmGap, with(key), 0},
		{"two models of one provider", 0, with(problem(messages.ModelFailing, "b/1"), problem(messages.ModelFailing, "b/2")), 1},
		{"the key again", 0, with(key), 1},
		{"a restart", 0, Snapshot{Phase: Down}, 0},
		{"the key after the restart", time.Minute, with(key), 0},
	} {
		now = now.Add(step.after)
		if news := alarms.Raised(last, step.next, now); len(news) != step.want {
			t.Errorf("%s: %d alarms, want %d", step.what, len(news), step.want)
		}
		last = step.next
	}
}
