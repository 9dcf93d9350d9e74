package llm

import "sync"

const memoBytes = 16 << 20

// memo is a cache bounded by bytes. When full it starts afresh: its keys repeat
// on every turn of a thread, so it refills with what is in use.
type memo[V any] struct {
	mu     sync.Mutex // guards values and size
	values map[string]V
	size   int
}

// get returns the value for key, computing it and its size on a miss.
func (m *memo[V]) get(key []byte, compute func() (V, int)) V {
	m.mu.Lock()
	v, ok := m.values[string(key)]
	m.mu.Unlock()
	if ok {
		return v
	}
	v, size := compute()
	size += len(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || m.size+size > memoBytes {
		m.values = map[string]V{}
		m.size = 0
	}
	m.values[string(key)] = v
	m.size += size
	return v
}

func (m *memo[V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values = nil
}

// Release empties the caches.
func (p *Preparer) Release() {
	p.schemas.clear()
	p.images.clear()
}
