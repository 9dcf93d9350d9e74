package settings

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/settings/ui"
)

// callTimeout bounds a call, so that a stuck service cannot hold up the changes behind it.
const callTimeout = 2 * time.Minute

// saver makes the user's changes off the UI thread, one at a time and in the order of
// the clicks, and keeps the word on how the last one went.
type saver struct {
	ctx    context.Context
	client *api.Client
	kit    *ui.Kit
	onUI   func(func())
	// refresh loads the state that a change has led to.
	refresh func(context.Context)
	// closeWindow is called again after each change, while closing is set.
	closeWindow func()

	// queue has the changes still to finish. The first is under way.
	queue   []func()
	closing bool
	toast   *toast
}

func (s *saver) busy() bool { return len(s.queue) > 0 }

// send makes a call to the service.
func (s *saver) send(call api.Call, done func(api.Outcome, error)) {
	s.run(func(ctx context.Context) (api.Outcome, error) { return s.client.Do(ctx, call) }, done)
}

// run makes a change after those before it. By the time done is called, the window
// has the state that resulted.
func (s *saver) run(change func(context.Context) (api.Outcome, error), done func(api.Outcome, error)) {
	s.toast = nil
	s.kit.Saving = true
	field := s.kit.FieldBeingSaved()
	s.queue = append(s.queue, func() {
		ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
		defer cancel()
		outcome, err := change(ctx)
		s.refresh(ctx)
		s.onUI(func() {
			s.startNext()
			if err != nil {
				field.Refuse()
				// The user must get to see a failure, unless the program is being ended.
				s.closing = s.closing && s.ctx.Err() != nil
			}
			done(outcome, err)
			if s.closing {
				s.closeWindow()
			}
		})
	})
	if len(s.queue) == 1 {
		go s.queue[0]()
	}
}

func (s *saver) startNext() {
	s.queue = s.queue[1:]
	s.kit.Saving = s.busy()
	if s.busy() {
		go s.queue[0]()
	}
}

// report shows how a change went.
func (s *saver) report(success string, outcome api.Outcome, err error) {
	err = errors.Join(err, feed.Undelivered(outcome))
	if err != nil {
		s.fail(err)
		return
	}
	if s.toast != nil && s.toast.failure != nil {
		return // a change that was queued before this one has failed
	}
	shown := &toast{}
	if !s.busy() {
		shown.success = success
	}
	if problem, ok := feed.Worst(outcome.Problems); ok {
		shown.problem = &problem
	}
	s.toast = shown
	time.AfterFunc(3*time.Second, func() { s.onUI(shown.fade) })
}

// offerUndo adds to the word on a change that went well.
func (s *saver) offerUndo(undo api.Call) {
	if s.toast != nil && s.toast.failure == nil && !s.busy() {
		s.toast.undo = undo
	}
}

// forgetSolved takes back what a change of state has made untrue.
func (s *saver) forgetSolved(last, next feed.Snapshot) {
	if s.toast == nil {
		return
	}
	if s.toast.problem != nil && !slices.ContainsFunc(next.Status.Problems, s.toast.problem.SameAs) {
		s.toast.problem = nil
	}
	settingsChanged := !reflect.DeepEqual(last.Settings, next.Settings)
	cameBack := next.Phase == feed.Up && last.Phase != feed.Up
	if settingsChanged || cameBack {
		s.toast.undo = api.Call{} // it would undo more than its own change
	}
	fewerProblems := len(next.Status.Problems) < len(last.Status.Problems)
	if next.Phase == feed.Up && !s.busy() && (settingsChanged || cameBack || fewerProblems) {
		s.toast.failure = nil
	}
}

func (s *saver) fail(err error) { s.toast = &toast{failure: err} }
