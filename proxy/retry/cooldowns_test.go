package retry

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"opencodex/proxy/provider"
	"opencodex/proxy/route"
)

func modelsOfOneProvider(ids ...string) (candidates route.Candidates) {
	p := provider.New("p", provider.Config{Adapter: provider.Chat, BaseURL: "http://127.0.0.1:1"}, nil, nil)
	for _, id := range ids {
		candidates = append(candidates, route.Candidate{Destination: route.Destination{Provider: p, ID: id}})
	}
	return candidates
}

func TestWhoIsReady(t *testing.T) {
	start := time.Now()
	all := modelsOfOneProvider("a", "b", "c")
	a := all[0].Destination
	b := all[1].Destination
	c := all[2].Destination
	var cooldowns Cooldowns
	for _, step := range []struct {
		name   string
		second time.Duration
		happen func(now time.Time)
		want   string
	}{
		{"one is limited", 0, func(now time.Time) { cooldowns.HoldOff(a, 10*time.Second, now) }, "b c"},
		{"its wait is over", 10, func(time.Time) {}, "a b c"},
		{"one fails", 11, func(now time.Time) { cooldowns.Avoid(b, time.Minute, now) }, "a c"},
		{"another fails", 12, func(now time.Time) { cooldowns.Avoid(a, time.Minute, now) }, "c"},
		{"all have failed: the earliest first", 13, func(now time.Time) { cooldowns.Avoid(c, time.Hour, now) }, "b a c"},
		{"one answers", 14, func(time.Time) { cooldowns.NoteServed(a) }, "a"},
		{"none is skipped for over ten minutes", 614, func(time.Time) {}, "a b c"},
	} {
		now := start.Add(step.second * time.Second)
		step.happen(now)
		var ready []string
		for _, candidate := range cooldowns.Ready(all, now) {
			ready = append(ready, candidate.ID)
		}
		if got := strings.Join(ready, " "); got != step.want {
			t.Errorf("%s: %q are ready, want %q", step.name, got, step.want)
		}
	}
}

func TestTwoLimitedModelsMakeTheWholeProviderWait(t *testing.T) {
	now := time.Now()
	all := modelsOfOneProvider("a", "b", "c")
	var cooldowns Cooldowns
	cooldowns.HoldOff(all[0].Destination, 30*time.Second, now)
	if wait := cooldowns.Wait(all[2].Destination, now); wait != 0 {
		t.Errorf("one limited model holds another back for %v", wait)
	}
	cooldowns.HoldOff(all[1].Destination, 5*time.Second, now)
	if wait := cooldowns.Wait(all[2].Destination, now); wait != 5*time.Second {
		t.Errorf("the third waits for %v", wait)
	}
}

func TestWaitingOutALimitTakesNoSlot(t *testing.T) {
	limiter := &Limiter{slots: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(t.Context())
	waiting := make(chan struct{})
	ended := make(chan error)
	go func() {
		ended <- limiter.Enter(ctx, func() time.Duration {
			close(waiting)
			return time.Hour
		}, 0)
	}()
	<-waiting
	if taken := len(limiter.slots); taken != 0 {
		t.Errorf("%d slots are taken", taken)
	}
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the wait ended in %v", err)
	}
}
