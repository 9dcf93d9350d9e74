package retry

import "sync"

// Overflows remembers the threads whose latest request was too long for their model.
// It is safe for concurrent use, and the zero value is ready.
type Overflows struct {
	mu     sync.Mutex // guards turnOf
	turnOf map[string]string
}

// Repeats notes an overflow, and reports whether an earlier turn of the thread ended on one too.
// It then starts afresh, so that it is true at most once in a turn.
func (o *Overflows) Repeats(thread, turn string) bool {
	if thread == "" || turn == "" {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if earlier := o.turnOf[thread]; earlier != "" && earlier != turn {
		delete(o.turnOf, thread)
		return true
	}
	if o.turnOf == nil || len(o.turnOf) >= maxRemembered {
		o.turnOf = map[string]string{}
	}
	o.turnOf[thread] = turn
	return false
}

// NoteServed notes that a request of the thread has been answered.
func (o *Overflows) NoteServed(thread string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.turnOf, thread)
}
