package vision

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"opencodex/proxy/rawjson"
	"opencodex/proxy/route"
)

const (
	// maxBytes holds some thousands of descriptions. Past it, the half that was used longest ago goes.
	maxBytes = 8 << 20
	// entryBytes is about what an entry takes besides its words.
	entryBytes = 300
	// failureLasts spares each step of a turn the wait for a model that has just failed on an image.
	failureLasts = time.Minute
)

// Memory keeps descriptions. It is safe for concurrent use, and the zero value is ready.
type Memory struct {
	mu      sync.Mutex // guards the rest, and the entries' times
	entries map[key]*entry
	bytes   int
}

type key struct {
	model string
	image imageID
}

type entry struct {
	// done is closed once words is final. They stay nil if the request that was to get them could not.
	done  chan struct{}
	words rawjson.Text
	used  time.Time
	// expires is set on a failure.
	expires time.Time
}

// wordsFor calls describe unless the words are known, or another request is already getting them.
func (m *Memory) wordsFor(ctx context.Context, k key, describe func() (string, error)) rawjson.Text {
	for ctx.Err() == nil {
		e, isNew := m.claim(k)
		if isNew {
			description, err := describe()
			return m.settle(ctx, k, e, description, err)
		}
		select {
		case <-e.done:
			if e.words != nil {
				return e.words
			}
		case <-ctx.Done():
		}
	}
	return failed(ctx.Err())
}

// claim returns an image's entry. Whoever gets a new one must settle it.
func (m *Memory) claim(k key) (e *entry, isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	e = m.entries[k]
	if e != nil && (e.expires.IsZero() || now.Before(e.expires)) {
		e.used = now
		return e, false
	}
	m.forget(k)
	if m.entries == nil {
		m.entries = map[key]*entry{}
	}
	e = &entry{done: make(chan struct{}), used: now}
	m.entries[k] = e
	return e, true
}

func (m *Memory) settle(ctx context.Context, k key, e *entry, description string, err error) rawjson.Text {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer close(e.done)
	_, refused := errors.AsType[*route.Refusal](err)
	switch {
	case err == nil:
		e.words = described(description)
	case refused || ctx.Err() != nil:
		// That is this request's own trouble, such as its budget. The next one may do better.
		m.forget(k)
		return failed(err)
	default:
		e.words = failed(err)
		e.expires = time.Now().Add(failureLasts)
	}
	m.bytes += e.size()
	if m.bytes > maxBytes {
		m.forgetOldest()
	}
	return e.words
}

func (e *entry) size() int {
	if e == nil || e.words == nil {
		return 0
	}
	return entryBytes + len(e.words)
}

func (m *Memory) forget(k key) {
	m.bytes -= m.entries[k].size()
	delete(m.entries, k)
}

func (m *Memory) forgetOldest() {
	byLastUse := func(a, b key) int { return m.entries[a].used.Compare(m.entries[b].used) }
	for _, k := range slices.SortedFunc(maps.Keys(m.entries), byLastUse) {
		if m.bytes > maxBytes/2 && m.entries[k].words != nil {
			m.forget(k)
		}
	}
}
