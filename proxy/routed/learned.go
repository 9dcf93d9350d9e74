package routed

import (
	"slices"
	"sync"

	"opencodex/proxy/provider"
)

// Callers choose the model names that are remembered, so their number is bounded.
const maxLearned = 4096

// learnedTraits remembers the remedies that each model has needed. The zero value is ready.
type learnedTraits struct {
	mu      sync.Mutex // guards byModel
	byModel map[learnedKey][]*provider.Remedy
}

type learnedKey struct{ address, model string }

func keyOf(t provider.Target) learnedKey { return learnedKey{t.Provider.Config.BaseURL, t.Model} }

func (l *learnedTraits) of(t provider.Target) []*provider.Remedy {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byModel[keyOf(t)]
}

// keep stores the remedies that led to an answer, except those for one history alone.
func (l *learnedTraits) keep(t provider.Target, remedies []*provider.Remedy) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byModel == nil || len(l.byModel) >= maxLearned {
		l.byModel = map[learnedKey][]*provider.Remedy{}
	}
	l.byModel[keyOf(t)] = slices.DeleteFunc(slices.Clone(remedies), func(r *provider.Remedy) bool { return r.Once })
}
