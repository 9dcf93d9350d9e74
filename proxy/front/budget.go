package front

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

const (
	// MaxBodyBytes bounds a request, as sent and once decompressed, and a WebSocket's frame.
	MaxBodyBytes = 256 << 20
	// maxBytesInFlight bounds all bodies together. The largest fits, beside its compressed self.
	maxBytesInFlight = 384 << 20
	// collectFrom is the size of a body whose memory is worth a collection of its own.
	collectFrom = 32 << 20
)

var (
	errTooLarge = fmt.Errorf("the request is over opencodex's limit of %d MiB; compact the thread or start a new one", MaxBodyBytes>>20)
	errBusy     = fmt.Errorf("the requests in flight would pass opencodex's limit of %d MiB; try again in a moment", maxBytesInFlight>>20)
)

// budget is the memory that all bodies in flight share. The zero value has all of it left.
type budget struct{ used atomic.Int64 }

// share is one body's part of a budget.
type share struct {
	budget *budget
	bytes  int64
}

// grow takes more of the budget, or fails at once.
func (s *share) grow(bytes int) error {
	if s.budget.used.Add(int64(bytes)) > maxBytesInFlight {
		s.budget.used.Add(-int64(bytes))
		return errBusy
	}
	s.bytes += int64(bytes)
	return nil
}

// giveBack returns the whole share. A large one is collected first: otherwise the
// next body would come on top of memory that only the budget counts as free.
func (s *share) giveBack() {
	if s.bytes >= collectFrom {
		runtime.GC()
	}
	s.budget.used.Add(-s.bytes)
	s.bytes = 0
}
