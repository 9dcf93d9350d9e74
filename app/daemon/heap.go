package daemon

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// heapSlack is the garbage that may pile up between collections, or else
	// minGCPercent of what is live if that is more.
	heapSlack    = 4 << 20
	minGCPercent = 20
	// The runtime never aims below this, times the percentage.
	runtimeHeapFloor = 4 << 20
)

// paceCollector sets the collector's pace after each collection, until ctx ends.
// One fixed percentage suits neither end: a small heap would be collected at
// every request, and a large one, which is mostly request bodies and so cheap to
// scan, would double.
func paceCollector(ctx context.Context) {
	if ctx.Err() != nil || os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	live := max(runtimeHeapFloor*3/4, heap[0].Value.Uint64())
	// A collection costs what it has to scan, as with a history of very many items.
	slack := max(heapSlack, heap[1].Value.Uint64())
	debug.SetGCPercent(max(minGCPercent, int(100*slack/live)))
	// A pointer keeps the object out of the allocator's shared blocks, so it dies in the next collection.
	runtime.AddCleanup(new(*byte), paceCollector, ctx)
}
