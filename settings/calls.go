package settings

import (
	"context"
	"errors"
	"time"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

// callPatience bounds a call, so that a stuck service cannot hold up the changes behind it.
const callPatience = 2 * time.Minute

// later runs the function on the UI thread and redraws. It is how other goroutines come back.
func (w *Window) later(update func()) {
	w.options.Do(func() {
		update()
		w.kit.Render()
	})
}

// change makes a change off the UI thread, after those before it. By the time
// done is called the window has the state that resulted.
func (w *Window) change(change state.Change, done func(api.Outcome, error)) {
	w.toast, w.kit.Saving = nil, true
	refuse := w.kit.Refusal()
	w.queue = append(w.queue, func() {
		ctx, cancel := context.WithTimeout(w.ctx, callPatience)
		defer cancel()
		outcome, err := change(ctx, w.client)
		w.feed.Refresh(ctx)
		w.later(func() {
			w.queue = w.queue[1:]
			if w.kit.Saving = len(w.queue) > 0; w.kit.Saving {
				go w.queue[0]()
			}
			if err != nil {
				refuse()
			}
			// The user must get to see a failure, unless the program is being ended.
			w.closing = w.closing && (err == nil || w.ctx.Err() != nil)
			if done(outcome, err); w.closing {
				w.Close()
			}
		})
	})
	if len(w.queue) == 1 {
		go w.queue[0]()
	}
}

// save makes a change that Codex takes up with its next thread, and says how it went.
func (w *Window) save(change state.Change) { w.saveSaying(w.savedForNewThreads(), change) }

func (w *Window) savedForNewThreads() string { return w.T("Saved. It applies to new Codex threads.") }

func (w *Window) saveSaying(success string, change state.Change) {
	w.change(change, func(outcome api.Outcome, err error) { w.report(success, outcome, err) })
}

func (w *Window) report(success string, outcome api.Outcome, err error) {
	if err = errors.Join(err, state.Undelivered(outcome)); err != nil {
		w.fail(err)
		return
	}
	if w.toast != nil && w.toast.failure != nil {
		return // a change that was queued before this one has failed
	}
	shown := &toast{success: ui.Choose(len(w.queue) == 0, success, "")}
	if problem, ok := state.Worst(outcome.Problems); ok {
		shown.problem = &problem
	}
	w.toast = shown
	time.AfterFunc(3*time.Second, func() { w.later(func() { shown.success = "" }) })
}

func (w *Window) fail(err error) { w.toast = &toast{failure: err} }

// toast is the word on the last change. A failure or a problem stays until it is dismissed.
type toast struct {
	success string
	problem *api.Problem
	failure error
}

func (w *Window) toastView() ui.Node {
	t := w.toast
	if t == nil {
		return nil
	}
	dismiss := func() ui.Node { return w.kit.IconButton("toast/dismiss", ui.Cross, func() { w.toast = nil }) }
	var content ui.Node
	switch {
	case t.failure != nil:
		content = ui.Row(10, ui.Icon(ui.Failed, ui.Bad, 18), ui.Shrink(ui.Paragraph(w.Error(t.failure))), dismiss())
	case t.problem != nil && !w.isOnScreen(*t.problem):
		headline, detail := w.Problem(*t.problem)
		content = ui.Row(10, ui.Icon(ui.Alert, ui.Caution, 18), ui.Shrink(ui.Column(2, ui.Paragraph(headline).Bold(), ui.Note(detail))), w.remedy("toast", *t.problem), dismiss())
	case t.success != "":
		content = ui.Row(8, ui.Icon(ui.Passed, ui.Good, 18), ui.Label(t.success))
	default:
		return nil
	}
	return ui.Pad(40, 18, ui.Bottom(w.kit.Floating("toast", ui.Pad(14, 10, content))))
}

// resource is something that is fetched only while it is shown.
type resource[T any] struct {
	value           T
	err             error
	loaded, loading bool
	// next is the newest request that came while one was under way.
	next func(context.Context) (T, error)
}

// load fetches it off the UI thread. The old value stays until the new one is there.
func (r *resource[T]) load(w *Window, fetch func(context.Context) (T, error)) {
	if r.loading {
		r.next = fetch
		return
	}
	r.loading = true
	go func() {
		ctx, cancel := context.WithTimeout(w.ctx, callPatience)
		defer cancel()
		value, err := fetch(ctx)
		w.later(func() {
			next := r.next
			*r = resource[T]{value: value, err: err, loaded: true}
			if next != nil {
				r.load(w, next)
			}
		})
	}()
}

// pending returns what to show in place of the value, or nil if that is there.
func (r *resource[T]) pending(w *Window) ui.Node {
	switch {
	case !r.loaded:
		return ui.Center(ui.Pad(0, 24, ui.Label(w.T("Loading…")).Color(ui.Muted)))
	case r.err != nil:
		return emptyState(ui.Alert, w.T("This could not be loaded"), w.Error(r.err), nil)
	}
	return nil
}
