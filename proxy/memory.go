package proxy

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"opencodex/proxy/combo"
	"opencodex/proxy/provider"
)

// Callers choose the model names that are remembered, so their number is bounded.
const maxRemembered = 4096

// memory is what the proxy learns from one request for the next. None of it is
// stored. The zero value is ready.
type memory struct {
	mu        sync.Mutex // guards the maps
	rotations map[string]*combo.Rotation
	lanes     map[string]*lane
	resting   map[string]time.Time
	lessons   map[string][]*provider.Remedy
}

func store[V any](m *map[string]V, key string, value V) {
	if *m == nil || len(*m) >= maxRemembered {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// rotation starts afresh when the combo's settings change.
func (m *memory) rotation(id string, config combo.Config) *combo.Rotation {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.rotations[id]; r == nil || !reflect.DeepEqual(r.Config, config) {
		store(&m.rotations, id, combo.NewRotation(config))
	}
	return m.rotations[id]
}

// lane starts afresh when the provider's limit, address or key changes.
func (m *memory) lane(p *provider.Provider) *lane {
	m.mu.Lock()
	defer m.mu.Unlock()
	identity := p.Config.BaseURL + "\n" + p.Config.APIKey
	if l := m.lanes[p.Name]; l == nil || cap(l.slots) != p.Config.MaxConcurrency || l.identity != identity {
		store(&m.lanes, p.Name, &lane{identity: identity, slots: make(chan struct{}, p.Config.MaxConcurrency)})
	}
	return m.lanes[p.Name]
}

func (m *memory) rest(model string, d time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	store(&m.resting, model, time.Now().Add(d))
}

func (m *memory) isResting(model string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Now().Before(m.resting[model])
}

func lessonKey(t provider.Target) string { return t.Provider.Config.BaseURL + "\n" + t.Model }

// learned returns the remedies that the model has needed.
func (m *memory) learned(t provider.Target) []*provider.Remedy {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.lessons[lessonKey(t)])
}

// learn keeps the remedies that led to an answer.
func (m *memory) learn(t provider.Target, remedies []*provider.Remedy) {
	m.mu.Lock()
	defer m.mu.Unlock()
	store(&m.lessons, lessonKey(t), slices.DeleteFunc(slices.Clone(remedies), func(r *provider.Remedy) bool { return r.Once }))
}

// lane is the queue in front of one provider.
type lane struct {
	identity string
	// slots has no capacity if any number may run at once.
	slots chan struct{}

	mu        sync.Mutex // guards the rest
	coolUntil time.Time
	// nextTurn spaces out those who waited, so that they do not return as one burst.
	nextTurn time.Time
	served   int
}

// cooling returns how long the provider has asked to be left alone.
func (l *lane) cooling() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(0, time.Until(l.coolUntil))
}

func (l *lane) cool(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(d); until.After(l.coolUntil) {
		l.coolUntil = until
	}
}

// enter waits for a slot and for the end of the cooldown. Leave must follow,
// unless ctx ended.
func (l *lane) enter(ctx context.Context, spacing time.Duration) error {
	if cap(l.slots) > 0 {
		select {
		case l.slots <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for l.cooling() > 0 {
		if err := pause(ctx, l.takeTurn(spacing)); err != nil {
			l.leave(false)
			return err
		}
	}
	return nil
}

func (l *lane) takeTurn(spacing time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.nextTurn = l.nextTurn.Add(spacing); l.nextTurn.Before(l.coolUntil) {
		l.nextTurn = l.coolUntil
	}
	return time.Until(l.nextTurn)
}

func (l *lane) leave(served bool) {
	if cap(l.slots) > 0 {
		<-l.slots
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if served {
		l.served++
	}
}

// progress counts the answers that the provider has given.
func (l *lane) progress() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.served
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
