package tray

import (
	"context"
	"time"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/app/messages"
	"opencodex/tray/system"
)

// raiseAlarms tells the user of work that has begun to fail.
func (t *tray) raiseAlarms(ctx context.Context, last, next feed.Snapshot) {
	for _, problem := range t.alarms.Raised(last, next, time.Now()) {
		t.notifyOf(ctx, problem)
	}
}

func (t *tray) notifyOf(ctx context.Context, problem api.Problem) {
	headline, detail := t.words.Problem(problem)
	if fix := problem.Fix; fix != nil && fix.Path != "" {
		t.notify(ctx, headline, detail, t.words.Fix(*fix), fix.Call)
	} else {
		t.notify(ctx, headline, detail, "", api.Call{})
	}
}

// afterService settles Codex's wiring, and says what has become of Codex unless the user asked for the stop.
func (t *tray) afterService(ctx context.Context, unasked bool) error {
	if system.Removed() {
		t.quitAll()
		return nil
	}
	if err := t.Desktop.Repair(ctx); err != nil || !unasked {
		return err
	}
	for _, problem := range t.Desktop.Problems(ctx) {
		if problem.Code == messages.ServiceDown.Code() {
			t.post(func() { t.notifyOf(ctx, problem) })
		}
	}
	return nil
}
