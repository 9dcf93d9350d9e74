package settings

import (
	"context"

	"opencodex/settings/ui"
)

// resource is something that is fetched only while it is shown.
type resource[T any] struct {
	value           T
	err             error
	loaded, loading bool
	// next is the newest request that came while one was under way.
	next func(context.Context) (T, error)
}

// load fetches it off the UI thread. The old value stays until the new one is there.
func (r *resource[T]) load(s *screen, fetch func(context.Context) (T, error)) {
	if r.loading {
		r.next = fetch
		return
	}
	r.loading = true
	go func() {
		ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
		defer cancel()
		value, err := fetch(ctx)
		s.onUI(func() {
			next := r.next
			*r = resource[T]{value: value, err: err, loaded: true}
			if next != nil {
				r.load(s, next)
			}
		})
	}()
}

// pending returns what to show in place of the value, or nil if that is there.
func (r *resource[T]) pending(s *screen) ui.Node {
	switch {
	case !r.loaded:
		return ui.Center(ui.Pad(0, 24, ui.Label(s.T("Loading…")).Color(ui.Muted)))
	case r.err != nil:
		return emptyState(ui.Alert, s.T("This could not be loaded"), s.Error(r.err), nil)
	}
	return nil
}
