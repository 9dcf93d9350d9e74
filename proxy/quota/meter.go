package quota

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	maxWindows = 32
	// forgetAfter is how long after its reset a window is still shown, for a user who may have left the plan.
	forgetAfter = 7 * 24 * time.Hour
)

// Reading is all that is known of one account's plan.
type Reading struct {
	// Account is a digest of the account's id.
	Account string   `json:"account"`
	Windows []Window `json:"windows"`
	Credits float64  `json:"credits,omitzero"`
}

// Meter remembers what OpenAI last reported. It is safe for concurrent use, and the zero value is ready.
type Meter struct {
	// OnChange, if set, is told when the reading has changed. It must not block.
	OnChange func()

	mu      sync.Mutex // guards reading, whose slice is replaced and never edited
	reading Reading
}

func accountOf(caller http.Header) string {
	digest := sha256.Sum256([]byte(caller.Get("Chatgpt-Account-Id")))
	return hex.EncodeToString(digest[:8])
}

// Note takes a report that was made to a caller.
func (m *Meter) Note(caller http.Header, report Report) {
	if len(report.Windows) == 0 && report.Credits == nil {
		return
	}
	account := accountOf(caller)
	m.mu.Lock()
	old := m.reading
	next := old.with(account, report)
	m.reading = next
	m.mu.Unlock()
	same := next.Account == old.Account && next.Credits == old.Credits && slices.Equal(next.Windows, old.Windows)
	if !same && m.OnChange != nil {
		m.OnChange()
	}
}

// with replaces the windows of each limit that the report names.
func (r Reading) with(account string, report Report) Reading {
	if account != r.Account {
		r = Reading{Account: account}
	}
	if report.Credits != nil {
		r.Credits = *report.Credits
	}
	kept := slices.DeleteFunc(slices.Clone(r.Windows), func(old Window) bool {
		return slices.ContainsFunc(report.Windows, func(w Window) bool { return w.Limit == old.Limit })
	})
	r.Windows = append(kept, report.Windows...)
	slices.SortStableFunc(r.Windows, func(a, b Window) int {
		return cmp.Or(cmp.Compare(a.Limit, b.Limit), cmp.Compare(a.Minutes, b.Minutes), cmp.Compare(a.ResetsAt, b.ResetsAt))
	})
	r.Windows = r.Windows[:min(len(r.Windows), maxWindows)]
	return r
}

// Reading returns what is known, as it stands now.
func (m *Meter) Reading(now time.Time) Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	reading := m.reading
	reading.Windows = make([]Window, 0, len(m.reading.Windows))
	for _, window := range m.reading.Windows {
		if window.ResetsAt == 0 || now.Sub(time.UnixMilli(window.ResetsAt)) < forgetAfter {
			reading.Windows = append(reading.Windows, window.At(now))
		}
	}
	return reading
}

// Restore starts the meter from what an earlier process knew.
func (m *Meter) Restore(reading Reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reading = reading
}

// Used returns the percentage of the fullest window of the caller's plan, or 0 if none is known.
func (m *Meter) Used(caller http.Header, now time.Time) float64 {
	reading := m.Reading(now)
	if reading.Account != accountOf(caller) {
		return 0
	}
	return reading.Used()
}

// Used returns the percentage of the fullest window. A further limit does not count:
// it says nothing of what is left for other models.
func (r Reading) Used() (percent float64) {
	for _, window := range r.Windows {
		if window.Limit == "" {
			percent = max(percent, window.UsedPercent)
		}
	}
	return percent
}
